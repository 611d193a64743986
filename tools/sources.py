"""What an API document or an MCP server has to offer, before an admin picks from it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Candidate:
    place: str  # as its source names it, such as "GET /pets"
    tool: dict[str, Any] | None  # as it would be written in a bundle; None when it cannot be supported
    remarks: list[str] = field(default_factory=list)  # why not, or what is left out of it
