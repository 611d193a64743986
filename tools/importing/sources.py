"""What an API document or an MCP server has to offer, before an admin picks from it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from tools.base.definition import Definition
from tools.connections.service import Connect


@dataclass
class Candidate:
    place: str  # as its source names it, such as "GET /pets"
    tool: dict[str, Any] | None  # as it would be written in a bundle; None when it cannot be supported
    remarks: list[str] = field(default_factory=list)  # why it cannot be supported, or what is left out of it
    name: str = ""  # the tool's name, set only when `tool` is None


class Source(Definition):
    """Where tools came from, and with what settings. The next import of the same API starts from these."""

    kind: Literal["openapi", "mcp"]
    title: str  # a document's own, or an MCP server's address without its query
    address: str  # where calls go: a base URL, or an MCP server's URL or name
    prefix: str = Field(max_length=40)
    token_url: str = ""
    audience: str = ""
    connect: Connect = None  # of a document's tools
    credentials: dict[str, str] = {}  # for each credential that the source asks for, how the tools refer to its secret
