"""Keeps Dify's layout, and moves a card or a note only as far as Callboard's own sizes make necessary."""

import math
from dataclasses import dataclass
from unicodedata import east_asian_width

from tools.base.values import Json
from workflows.dify.drawn import Card, Drawing
from workflows.engine.graph import LONGEST_TITLE

# As the builder draws them, in frontend/builder/canvas/frames.ts.
WIDTH, LEAST_HEIGHT, PORT_HEIGHT, PROBLEM_HEIGHT = 208, 68, 24, 72
INSET_LEFT, INSET_TOP, INSET_RIGHT, INSET_BOTTOM = 24, 92, 72, 24
GAP_X, GAP_Y = 48, 32
_NOTE_LINE, _NOTE_MARGIN, _NOTE_COLUMNS = 20, 28, 26


@dataclass
class Box:
    written: dict[str, Json]  # the node or the note, which is given its position last
    x: float
    y: float
    width: float
    height: float
    width_in_dify: float
    notes: list[dict[str, Json]]  # those that go with it, placed from its corner


def laid_out(drawing: Drawing, notes: list[dict[str, Json]]) -> dict[str, Json]:
    """A workflow's nodes, edges and notes."""
    boxes = [*map(_box_of, drawing.cards)]
    boxes += (
        Box(each, **each["position"], width=each["width"], height=each["height"], width_in_dify=each["width"], notes=[])
        for each in notes
    )
    graph, described = _arranged(drawing, boxes)
    return graph | {"notes": [*notes, *described]}


def _arranged(
    drawing: Drawing, boxes: list[Box], corner: tuple[int, int] | None = None
) -> tuple[dict[str, Json], list[Json]]:
    _spread_out(boxes)
    _push_down(boxes)
    left = corner[0] - min(box.x for box in boxes) if corner else 0
    top = corner[1] - min(box.y for box in boxes) if corner else 0
    for box in boxes:
        box.x, box.y = box.x + left, box.y + top
        box.written["position"] = {"x": round(box.x), "y": round(box.y)}
        for note in box.notes:
            note["position"] = {"x": round(note["position"]["x"] + box.x), "y": round(note["position"]["y"] + box.y)}
    edges = [
        {"from": source, **({} if port == "out" else {"port": port}), "to": target}
        for source, port, target in dict.fromkeys(drawing.edges)
    ]
    nodes = [box.written for box in boxes[: len(drawing.cards)]]
    return {"nodes": nodes, "edges": edges}, [note for box in boxes for note in box.notes]


def _box_of(card: Card) -> Box:
    config = {name: each for name, each in card.config.items() if each != "" or name in ("text", "prompt", "code")}
    node = {
        "id": card.id,
        "kind": card.kind,
        **({"title": card.title[:LONGEST_TITLE]} if card.title else {}),
        "config": config,
    }
    box = Box(node, card.x, card.y, WIDTH, LEAST_HEIGHT + PORT_HEIGHT * card.ports, card.width_in_dify, [])
    if card.body:
        inside = [*map(_box_of, card.body.cards)]
        config["body"], box.notes = _arranged(card.body, inside, (INSET_LEFT, INSET_TOP))
        box.width = max(each.x + each.width for each in inside) + INSET_RIGHT
        box.height = max(each.y + each.height for each in inside) + INSET_BOTTOM
    if card.kind == "missing":
        box.height += PROBLEM_HEIGHT
    if card.description:
        height = _height_of(card.description)
        place = {"x": 0, "y": box.height + 8}
        box.notes.append(
            {"text": card.description, "position": place, "width": WIDTH, "height": height, "color": "gray"}
        )
        box.height += 8 + height
    return box


def _height_of(text: str) -> int:
    widths = (sum(1 + (east_asian_width(each) in "WF") for each in line) for line in text[:2000].splitlines())
    return min(_NOTE_MARGIN + _NOTE_LINE * sum(math.ceil(width / _NOTE_COLUMNS) or 1 for width in widths), 240)


def _spread_out(boxes: list[Box]) -> None:
    """Where a box is wider than it was, or is new, all that lay to its right moves along."""
    moved: list[tuple[float, float]] = []  # where each box ended in Dify, and how far what lay beyond has to move
    for box in sorted(boxes, key=lambda box: (box.x, box.width_in_dify)):
        shift = max((far for end, far in moved if end <= box.x), default=0)
        growth = box.width + GAP_X - box.width_in_dify if box.width > box.width_in_dify else 0
        moved.append((box.x + box.width_in_dify, shift + growth))
        box.x += shift


def _push_down(boxes: list[Box]) -> None:
    placed: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.y):
        column = (other for other in placed if other.x < box.x + box.width + 16 and box.x < other.x + other.width + 16)
        for other in sorted(column, key=lambda other: other.y):
            if box.y < other.y + other.height + GAP_Y and other.y < box.y + box.height + GAP_Y:
                box.y = other.y + other.height + GAP_Y
        placed.append(box)
