"""Everything that keeps a graph from being published, in words that say what to do."""

from collections import Counter
from collections.abc import Collection, Iterator
from graphlib import CycleError
from itertools import islice

from pydantic import ValidationError

from tools import schemas, templates
from tools.errors import choices, explain, suggest
from workflows.engine.contract import NodeKind
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan, configured, inputs_schema

MAX_PROBLEMS = 100
RUN_NAMES = ("message", "inputs", "user", "now", "vars")
RESERVED = (*RUN_NAMES, "args", "secrets")


def read_nodes(graph: Graph) -> tuple[dict[str, NodeKind], list[str]]:
    """The nodes whose config can be read, and what is wrong with the others."""
    nodes, found = {}, []
    for node in graph.nodes:
        if node.kind not in NodeKind.registry:
            found.append(f"node {node.id}: there is no kind {node.kind}{choices(node.kind, NodeKind.registry)}")
            continue
        try:
            nodes[node.id] = configured(node)
        except ValidationError as error:
            found += [f"node {node.id}: {line}" for line in explain(error)]
    return nodes, found


def problems(plan: Plan) -> list[str]:
    nodes, found = read_nodes(plan.graph)
    found += islice(_naming_problems(plan.graph), MAX_PROBLEMS)
    if found:
        return found
    try:
        plan.graph.check_for_cycles()
    except CycleError as cycle:
        return [f"these nodes form a cycle: {' → '.join(cycle.args[1])}"]
    lines = (f"node {node_id}: {line}" for node_id in nodes for line in _node_problems(plan, node_id))
    return list(islice(lines, MAX_PROBLEMS))


def _naming_problems(graph: Graph) -> Iterator[str]:
    counts = Counter(node.id for node in graph.nodes)
    for node_id, count in counts.items():
        if count > 1:
            yield f"{count} nodes have the id {node_id}"
        if node_id in RESERVED:
            yield f"node {node_id}: templates already use this name, so choose another id"
    starts = [node.id for node in graph.nodes if node.kind == "start"]
    if len(starts) != 1:
        yield f"a workflow needs exactly one start node, and this has {len(starts)}"
    elif len(counts) > 1 and not any(edge.source == starts[0] for edge in graph.edges):
        yield f"no edge leaves the start node, so nothing would run: add {{from: {starts[0]}, to: …}} to `edges`"
    for edge in graph.edges:
        for end in (edge.source, edge.target):
            if end not in counts:
                yield f"edge {edge.source} → {edge.target}: there is no node {end}{suggest(end, counts)}"
        if edge.target in starts:
            yield f"edge {edge.source} → {edge.target}: no edge may lead into the start node"


def _node_problems(plan: Plan, node_id: str) -> Iterator[str]:
    node = plan.nodes[node_id]
    for edge in plan.graph.edges_from[node_id]:
        if edge.port not in node.ports():
            yield f"it has no port {edge.port} (its ports: {', '.join(node.ports()) or 'none'})"
    missing_tools = [name for name in node.tool_names() if name not in plan.tools]
    yield from (f"there is no tool {name}: define it under `tools`" for name in missing_tools)
    for name in node.model_names():
        if name not in plan.models:
            yield f"there is no model {name}: define it under `models`, and use the `name` that you give it"
    if not missing_tools:
        yield from node.problems(plan.tools)
    yield from templates.problems(node.templates(), _names_in_reach(plan, node_id))


def _names_in_reach(plan: Plan, node_id: str) -> dict[str, Collection[str] | None]:
    names: dict[str, Collection[str] | None] = dict.fromkeys(RUN_NAMES)
    if inputs := inputs_schema(plan.graph):
        names["inputs"] = schemas.field_names(inputs) or None
    return names | {each: (*plan.nodes[each].outputs, "error") for each in plan.graph.earlier_than(node_id)}
