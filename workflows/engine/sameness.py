"""The one test of whether two plans are the same. It compares them as written, which is how releases store them."""

from tools.base.values import Json, dump
from workflows.engine.graph import Graph, Node

# The fields of nodes and of notes that no run reads.
_PLACES = {"position", "width", "height", "color"}
_WORDS = {"title", "text"}


def is_same_plan(one: Json, other: Json, *, with_words: bool = False, with_positions: bool = False) -> bool:
    """Whether two plans would run alike.

    With `with_words`, their titles and notes must also read alike. With `with_positions`, they must look alike in
    every way on the canvas.

    The order of a node's, tool's or model's settings does not count. The order of the keys inside a setting does,
    because a model reads a schema's properties in the order given, and a server gets a body's fields so.
    """
    if dump(one) == dump(other):  # far quicker than reading both graphs, and the usual case in a list of workflows
        return True
    left_out = set() if with_positions else _PLACES if with_words else _PLACES | _WORDS
    return dump(_essence(one, left_out)) == dump(_essence(other, left_out))


def _essence(plan: Json, left_out: set[str]) -> Json:
    graph = Graph.model_validate(plan["graph"])
    nodes = [
        [path, _in_order(node.model_dump(exclude=left_out) | {"config": node.settings}), _inner_edges(node)]
        for path, node in graph.walk()
    ]
    return [
        graph.model_dump(exclude={"nodes", "notes"}),
        [kept for note in graph.notes if (kept := note.model_dump(exclude=left_out))],
        nodes,
        *([_in_order(plan[part][name]) for name in sorted(plan[part])] for part in ("tools", "models")),
        sorted(plan.get("env", {}).items()),
        [_essence(inner, left_out) for _, inner in sorted(plan.get("workflows", {}).items())],
    ]


def _inner_edges(node: Node) -> Json:
    return node.body and [edge.model_dump() for edge in node.body.edges]


def _in_order(definition: dict[str, Json]) -> dict[str, Json]:
    config = {"config": dict(sorted(definition["config"].items()))} if "config" in definition else {}
    return dict(sorted((definition | config).items()))
