"""What differs between two plans, piece by piece, as a person would read it."""

from dataclasses import dataclass
from difflib import unified_diff
from typing import Literal

from tools.base.values import Json
from workflows.actions import bundle_file
from workflows.engine.graph import Edge, Graph

Part = Literal[
    "settings", "node", "edges", "notes", "trigger", "tool", "model", "workflow", "variable", "knowledge", "secret"
]
How = Literal["added", "removed", "changed"]
Pieces = dict[tuple[Part, str], Json]
MAX_LINES = 2000  # comparing takes more than linear time
_ONLY_FOR_ADMINS = ("config", "base_url", "api_key")


@dataclass
class Change:
    part: Part
    name: str
    how: How
    lines: list[str]  # each begins with +, - or a space


def between(old: Json, new: Json, *, for_admin: bool) -> list[Change]:
    return of_pieces(_pieces(old), _pieces(new), for_admin=for_admin)


def of_pieces(before: Pieces, after: Pieces, *, for_admin: bool) -> list[Change]:
    found = []
    for part, name in after | before:
        was, now = before.get((part, name)), after.get((part, name))
        if was != now:
            hidden = () if for_admin or part not in ("tool", "model", "workflow") else _ONLY_FOR_ADMINS
            lines = list(unified_diff(_lines(was, hidden), _lines(now, hidden), n=2, lineterm=""))[3:]
            how: How = "added" if was is None else "removed" if now is None else "changed"
            found.append(Change(part, name, how, ["  …" if line.startswith("@@") else line for line in lines]))
    return found


def _pieces(plan: Json) -> Pieces:
    if not plan:
        return {}
    graph = Graph.model_validate(plan["graph"])
    pieces: Pieces = {
        ("settings", ""): graph.model_dump(exclude={"nodes", "edges", "triggers", "notes"}, exclude_defaults=True),
        ("edges", ""): _in_words(graph.edges),
    }
    for path, node in graph.walk():
        inside = {"edges": _in_words(node.body.edges)} if node.body else {}
        pieces["node", path] = {
            **node.model_dump(include={"kind", "title"}, exclude_defaults=True),
            **node.settings,
            **inside,
        }
    if graph.notes:
        pieces["notes", ""] = [note.text for note in graph.notes]
    pieces |= {
        ("trigger", each.name): each.model_dump(exclude={"name"}, exclude_defaults=True) for each in graph.triggers
    }
    pieces |= {("tool", name): spec for name, spec in plan["tools"].items()}
    pieces |= {("model", name): spec for name, spec in plan["models"].items()}
    pieces |= {("variable", name): {"value": value} for name, value in plan.get("env", {}).items()}
    return pieces | {("workflow", slug): {"config": inner} for slug, inner in plan.get("workflows", {}).items()}


def _in_words(edges: list[Edge]) -> list[str]:
    return sorted(f"{edge.source} ({edge.port}) → {edge.target}" for edge in edges)


def _lines(piece: Json, hidden: tuple[str, ...]) -> list[str]:
    if isinstance(piece, dict):
        piece = {name: value for name, value in piece.items() if name not in hidden}
    return bundle_file.write(piece).splitlines()[:MAX_LINES] if piece else []
