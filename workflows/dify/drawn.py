"""Callboard's nodes, as an import makes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tools.base.values import Json
from workflows.dify.values import Value
from workflows.dify.wiring import ON_SUCCESS


@dataclass
class Card:
    """A node with its place on the canvas."""

    id: str
    kind: str
    config: dict[str, Json]
    title: Json = ""
    description: str = ""  # it becomes a note under the card
    ports: int = 0  # how many it shows besides `out`
    body: "Drawing | None" = None
    x: float = 0
    y: float = 0
    width_in_dify: float = 0  # 0 for a node that Dify did not have


@dataclass
class Drawing:
    cards: list[Card] = field(default_factory=list)
    edges: list[tuple[str, str, str]] = field(default_factory=list)  # from, port, to


@dataclass
class Made:
    """What one of Dify's nodes becomes."""

    kind: str
    config: dict[str, Json] = field(default_factory=dict)
    outputs: Mapping[str, Value] = field(default_factory=dict)  # by the names that Dify gives them
    ports: Mapping[str, list[str]] = field(default_factory=lambda: {ON_SUCCESS: ["out"]})  # by Dify's handles
    body: Drawing | None = None
    # Nodes that run first, one after another. A branch among them goes on by `else`, and skips this node by `skip`.
    before: list[Card] = field(default_factory=list)
    beside: list[Card] = field(default_factory=list)  # nodes that no edge leads to
