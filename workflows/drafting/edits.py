"""The edit that a model writes, and the graph that results from it.

A model lists only what changes. So whatever it does not name stays exactly as it was, and a small change to a large
workflow is a short reply.
"""

from copy import deepcopy

from pydantic import ValidationError

from tools.base.definition import Definition
from tools.base.errors import explain, suggest
from tools.base.languages import Text
from tools.base.phrases import t
from tools.base.values import Json, NotJson
from workflows.engine.contract import NodeKind
from workflows.engine.graph import Body, Edge, Graph, written_nodes
from workflows.llm import structured

# Who may use a workflow, and from which sites, is left to people.
SETTINGS = ("name", "description", "greeting", "suggestions", "timezone", "limits", "mask", "triggers", "notify")


class Unusable(Exception):
    """No graph can be made from the reply."""

    def __init__(self, *problems: str) -> None:
        self.problems = list(problems)


class NodeEdit(Definition):
    id: str  # inside a loop, its path
    kind: str | None = None
    title: Text | None = None
    config: dict[str, Json] = {}


class Edit(Definition):
    summary: str = ""
    left_to_do: str = ""
    settings: dict[str, Json] = {}
    remove: list[str] = []
    nodes: list[NodeEdit] = []
    disconnect: list[Edge] = []
    connect: list[Edge] = []


def json_in(reply: str) -> Json:
    try:
        return structured.read(reply)
    except NotJson as error:
        raise Unusable(t("the reply is not one JSON object: {error}", error=error)) from None


def read(reply: str) -> Edit:
    written = json_in(reply)
    if isinstance(written, dict) and "edges" in written and "connect" not in written:  # as the draft is shown to it
        written["connect"] = written.pop("edges")
    try:
        return Edit.model_validate(written)
    except ValidationError as error:
        raise Unusable(*explain(error)) from None


def applied(edit: Edit, graph: Graph, shown: Json, model: str) -> Graph:
    """`shown` is the graph as the model saw it. A new node that names no model gets `model`.

    A value that the model repeats as it was shown keeps its real content, in which a key may have been blanked.
    """
    if others := sorted(edit.settings.keys() - {*SETTINGS}):
        raise Unusable(t("only a person can change the setting {name}", name=others[0]))
    written = deepcopy(graph.as_written())
    _merge(written, edit.settings, shown.get("settings", {}))
    try:
        seen = dict(written_nodes(shown))
        for edge in edit.disconnect:
            _disconnect(written, edge)
        for path in sorted(set(edit.remove), key=len, reverse=True):  # a body's nodes before their loop
            _remove(written, path)
        for node in edit.nodes:
            _put(written, node, seen.get(node.id, {}))
        for edge in edit.connect:
            _connect(written, edge)
        _fill_in_the_model(written, model, known=seen)
        return Graph.model_validate(written)
    except ValidationError as error:
        raise Unusable(*explain(error)) from None


def _merge(target: dict[str, Json], fields: dict[str, Json], seen: dict[str, Json]) -> None:
    for name, value in fields.items():
        if value is None:
            target.pop(name, None)
        elif name not in target or value != seen.get(name):
            target[name] = value


def _level_of(graph: Json, path: str) -> tuple[dict[str, Json], str]:
    """The graph or the loop's body that a path is in, and the node's id there."""
    *loops, name = path.split("/")
    for loop in loops:
        node = _find(graph, loop)
        if not node or not _is_a_loop(node["kind"]):
            raise Unusable(t("{path} is inside no loop: add the loop first", path=path))
        graph = node.setdefault("config", {})["body"] = node.get("config", {}).get("body") or {}
        Body.model_validate(graph)  # a draft may hold anything there
    graph["nodes"], graph["edges"] = graph.get("nodes") or [], graph.get("edges") or []
    return graph, name


def _is_a_loop(kind: str) -> bool:
    return kind in NodeKind.registry and bool(NodeKind.registry[kind].body_names)


def _find(level: Json, name: str) -> Json:
    return next((node for node in level.get("nodes") or [] if node["id"] == name), None)


def _no_such_node(level: Json, path: str) -> Unusable:
    hint = suggest(path.rpartition("/")[2], [node["id"] for node in level["nodes"]])
    return Unusable(t("there is no node {path}{hint}", path=path, hint=hint))


def _remove(graph: Json, path: str) -> None:
    level, name = _level_of(graph, path)
    if not _find(level, name):
        raise _no_such_node(level, path)
    level["nodes"] = [node for node in level["nodes"] if node["id"] != name]
    level["edges"] = [edge for edge in level["edges"] if name not in (edge["from"], edge["to"])]


def _put(graph: Json, edit: NodeEdit, seen: Json) -> None:
    level, name = _level_of(graph, edit.id)
    if not (node := _find(level, name)):
        if not edit.kind:
            raise Unusable(t("the new node {path} needs a kind", path=edit.id))
        level["nodes"].append(node := {"id": name, "kind": edit.kind})
    elif edit.kind and edit.kind != node["kind"]:
        node |= {"kind": edit.kind, "config": {}}
    if edit.title and edit.title != seen.get("title"):
        node["title"] = edit.title
    config, before = dict(edit.config), seen.get("config", {})
    if (body := config.get("body")) is not None and _is_a_loop(node["kind"]):
        if body != before.get("body"):
            raise Unusable(t("write each node inside {path} by its own path, as in {path}/start", path=edit.id))
        del config["body"]
    if config:
        _merge(node.setdefault("config", {}), config, before)


def _edge_in(graph: Json, edge: Edge) -> tuple[dict[str, Json], Edge]:
    (level, source), (other, target) = _level_of(graph, edge.source), _level_of(graph, edge.target)
    if level is not other:
        raise Unusable(
            t("the edge from {source} to {target} crosses a loop's frame", source=edge.source, target=edge.target)
        )
    for path, name in ((edge.source, source), (edge.target, target)):
        if not _find(level, name):
            raise _no_such_node(level, path)
    return level, Edge.model_validate({"from": source, "to": target, "port": edge.port})


def _disconnect(graph: Json, edge: Edge) -> None:
    level, own = _edge_in(graph, edge)
    kept = [each for each in level["edges"] if Edge.model_validate(each) != own]
    if len(kept) == len(level["edges"]):
        raise Unusable(
            t(
                "there is no edge from the port {port} of {source} to {target}",
                port=edge.port,
                source=edge.source,
                target=edge.target,
            )
        )
    level["edges"] = kept


def _connect(graph: Json, edge: Edge) -> None:
    level, own = _edge_in(graph, edge)
    if own not in (Edge.model_validate(each) for each in level["edges"] if each["from"] == own.source):
        level["edges"].append(own.model_dump(by_alias=True, exclude_defaults=True))


def _fill_in_the_model(graph: Json, model: str, known: dict[str, Json]) -> None:
    for path, node in written_nodes(graph):
        kind = NodeKind.registry.get(node["kind"])
        if kind and "model" in kind.model_fields and known.get(path, {}).get("kind") != node["kind"]:
            node.setdefault("config", {}).setdefault("model", model)
