"""Everything that is wrong with a graph, in words that say what to do."""

from collections import ChainMap, Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from graphlib import CycleError
from itertools import islice

from pydantic import ValidationError

from tools import facts, guards, variables
from tools.base.errors import choices, explain, suggest
from tools.base.phrases import t
from tools.base.values import Json, strings
from tools.contract import ToolSpec
from tools.schema import schemas
from tools.templating import templates
from tools.templating.template_source import has_tags, paths
from workflows.engine import forms, leaks, readings, silences
from workflows.engine.contract import NodeKind
from workflows.engine.graph import MAX_NESTED_LOOPS, MAX_NODES, Graph, Node, with_title
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import Plan, configured, inputs_schema, readable, workflows_run_by
from workflows.engine.workflow_tool import MAX_DEPTH

MAX_FINDINGS = 1000
RUN_NAMES = ("message", "inputs", "user", "now", "vars")
RESERVED = (*RUN_NAMES, "args", "secrets")
# A node may have such an id, and then hides the name.
_OCCASIONAL_NAMES = {"conversation": ("id", "link"), "memory": None, "env": None}

Names = dict[str, Collection[str] | None]  # what a template can read, each with its fields if they are known


@dataclass(frozen=True)
class Finding:
    node: str | None  # inside a loop, its path
    text: str
    blocks: bool = True  # whether it keeps the workflow from being published

    def __str__(self) -> str:
        return t("node {node}: {text}", node=self.node, text=self.text) if self.node else self.text

    @property
    def top_node(self) -> str | None:
        return self.node and self.node.partition("/")[0]


@dataclass(frozen=True)
class _Around:
    """What a graph's nodes can read besides each other: the run's names and, in a body, all that its loop can."""

    names: Names
    inputs: Json
    called: set[str]  # the tools that the whole workflow calls
    set_in_loops: set[str]  # the variables whose values cannot be known from one graph alone
    nodes: dict[str, NodeKind] = field(default_factory=dict)  # those among the names that are nodes
    fed: dict[str, list[str]] = field(default_factory=dict)  # for `item` and `previous`, the tools behind them
    loop: Node | None = None


def read_nodes(graph: Graph) -> tuple[dict[str, NodeKind], list[Finding]]:
    """The nodes whose config can be read, and what is wrong with the others."""
    nodes, found = {}, []
    for node in graph.nodes:
        if node.kind not in NodeKind.registry:
            found.append(
                Finding(
                    node.id,
                    t("there is no kind {kind}{hint}", kind=node.kind, hint=choices(node.kind, NodeKind.registry)),
                )
            )
            continue
        try:
            nodes[node.id] = configured(node)
        except ValidationError as error:
            found += [Finding(node.id, line) for line in explain(error)]
    return nodes, found


def all_nodes(graph: Graph) -> dict[str, NodeKind]:
    """The nodes whose config can be read, inside loops too, by their paths."""
    return {path: kind for path, node in graph.walk() for kind in readable([node])}


def readable_inputs(nodes: dict[str, NodeKind]) -> Json:
    starts = (node for path, node in nodes.items() if node.kind == "start" and "/" not in path)
    return next((node.model_dump()["inputs"] for node in starts), None)


def known_outputs(node: NodeKind, plan: Plan) -> dict[str, Json]:
    return readings.known_outputs(node, plan.tools)


def problems(plan: Plan) -> list[str]:
    found = [finding for finding in findings(plan) if finding.blocks]
    names = {path: with_title(path, node.title) for path, node in plan.graph.walk()} if found else {}
    return [str(replace(finding, node=names.get(finding.node or "", finding.node))) for finding in found]


def findings(plan: Plan) -> list[Finding]:
    if excess := next(_excesses(plan.graph), None):
        return [excess]
    nodes = all_nodes(plan.graph)
    called = {name for node in nodes.values() for name in node.tool_names()}
    set_in_loops = {name for path, node in nodes.items() if "/" in path for name in node.variables}
    found = _findings_in(plan, _Around(_run_names(nodes), readable_inputs(nodes), called, set_in_loops))
    return sorted(dict.fromkeys(found), key=lambda finding: not finding.blocks)


def _excesses(graph: Graph) -> Iterator[Finding]:
    for count, (path, node) in enumerate(graph.walk(), 1):
        if count > MAX_NODES:
            yield Finding(None, t("a workflow may have {limit:,} nodes, with those in its loops", limit=MAX_NODES))
        if node.body and path.count("/") >= MAX_NESTED_LOOPS:
            yield Finding(path, t("loops may be nested {limit} deep, and this is deeper", limit=MAX_NESTED_LOOPS))


def _findings_in(plan: Plan, around: _Around) -> list[Finding]:
    graph = plan.graph
    nodes, found = read_nodes(graph)
    if unclear := list(islice(_naming_problems(graph), MAX_FINDINGS)):
        return found + unclear  # nothing more can be said until each name means one node
    found += islice(_wiring_problems(graph, around.loop), MAX_FINDINGS)
    names = around.names
    found += islice((each for node_id in nodes for each in _node_problems(plan, nodes, node_id, names)), MAX_FINDINGS)
    found += islice(_reading_findings(plan, nodes, around), MAX_FINDINGS)
    found += islice((each for node in graph.nodes for each in _warnings(plan, nodes, node, around)), MAX_FINDINGS)
    if not around.loop:
        found += _trigger_findings(graph, all_nodes(graph) if graph.triggers else nodes)
        found += _notify_findings(plan, names)
        found += _unusable_in_no_node(plan, around.called)
    if len(nodes) == len(graph.nodes):  # a node that cannot be read may be the one that answers
        found += islice(_unreachable_sources(plan, nodes, around.called), MAX_FINDINGS)
        found += islice(() if around.loop else _silences(graph, nodes), MAX_FINDINGS)
    for loop in graph.nodes:
        if loop.body and _names_given_by(loop):
            inside = _findings_in(plan.bodies[loop.id], _around_the_body(graph, nodes, loop, around))
            found += [replace(each, node=f"{loop.id}/{each.node}" if each.node else loop.id) for each in inside]
    return found


def _names_given_by(loop: Node) -> tuple[str, ...]:
    return NodeKind.registry[loop.kind].body_names if loop.kind in NodeKind.registry else ()


def _around_the_body(graph: Graph, nodes: dict[str, NodeKind], loop: Node, around: _Around) -> _Around:
    given, earlier = _names_given_by(loop), graph.earlier_than(loop.id)
    hidden = {*given, *(node.id for node in loop.body.nodes)} if loop.body else set()
    names = {name: fields for name, fields in (around.names | _outputs(nodes, earlier)).items() if name not in hidden}
    in_reach = around.nodes | nodes
    kind = nodes.get(loop.id)
    behind = (
        {"item": leaks.tools_quoted_by(kind, in_reach, around.fed), "previous": leaks.tools_within(kind)}
        if kind
        else {}
    )
    return replace(
        around,
        names=names | dict.fromkeys(given),
        nodes={name: node for name, node in in_reach.items() if name in names},
        fed=around.fed | {name: behind.get(name, []) for name in given},
        set_in_loops=set(around.names.get("vars") or ()),
        loop=loop,
    )


def _naming_problems(graph: Graph) -> Iterator[Finding]:
    counts = Counter(node.id for node in graph.nodes)
    for node_id, count in counts.items():
        if count > 1:
            yield Finding(None, t("{count} nodes have the id {node_id}", count=count, node_id=node_id))
    for edge in graph.edges:
        for end in (edge.source, edge.target):
            if end not in counts:
                yield Finding(
                    None,
                    t(
                        "edge {source} → {target}: there is no node {end}{hint}",
                        source=edge.source,
                        target=edge.target,
                        end=end,
                        hint=suggest(end, counts),
                    ),
                )


def _wiring_problems(graph: Graph, loop: Node | None) -> Iterator[Finding]:
    starts = [node.id for node in graph.nodes if node.kind == "start"]
    if len(starts) != 1 and loop:
        yield Finding(None, t("a body needs exactly one start node, and this has {count}", count=len(starts)))
    elif len(starts) != 1:
        yield Finding(None, t("a workflow needs exactly one start node, and this has {count}", count=len(starts)))
    elif len(graph.nodes) > 1 and not graph.edges_from[starts[0]]:
        yield Finding(starts[0], t("no edge leaves the start node, so nothing would run: connect it to the first step"))
    for node in graph.nodes:
        if node.id in RESERVED or (loop and node.id in _names_given_by(loop)):
            yield Finding(node.id, t("templates already use this name, so choose another id"))
        if loop and node.kind == "start" and node.config.get("inputs"):
            yield Finding(node.id, t("a body has no inputs of its own: it reads all that its loop can"))
    for start in starts:
        if graph.sources_of[start]:
            yield Finding(start, t("no edge may lead into the start node"))
    try:
        graph.check_for_cycles()
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        yield Finding(error.args[1][0], t("these nodes form a cycle: {cycle}. Remove one of its edges", cycle=cycle))


def _node_problems(plan: Plan, nodes: dict[str, NodeKind], node_id: str, run_names: Names) -> Iterator[Finding]:
    node = nodes[node_id]
    lines = [
        t("it has no port {port} (its ports: {ports})", port=edge.port, ports=", ".join(node.ports()) or "none")
        for edge in plan.graph.edges_from[node_id]
        if edge.port not in node.ports()
    ]
    missing_tools = [name for name in node.tool_names() if name not in plan.tools]
    lines += [t("there is no tool {name}: choose another, or define it", name=name) for name in missing_tools]
    for name in node.model_names():
        if name not in plan.models:
            lines.append(t("there is no model {name}: choose another, or define one with this name", name=name))
    if not missing_tools:
        lines += node.problems(plan.tools)
        lines += (line for name in node.tool_names() for line in facts.problems(plan.tools[name], plan.tools))
        lines += (line for name in node.tool_names() for line in _nesting_problems(plan, plan.tools[name]))
    if any(map(has_tags, strings(node.templates()))):
        lines += _template_problems(plan.graph, nodes, node_id, run_names)
        if "env" not in nodes and run_names.get("env", ()) is None:  # no node hides the name
            lines += filter(None, [variables.missing(variables.names_in(node.templates()), plan.env)])
    lines += _unusable(map(plan.tools.get, node.tool_names()))
    lines += _unusable(map(plan.models_to_ask.get, node.model_names()))
    return (Finding(node_id, line) for line in dict.fromkeys(lines))


def _unusable(definitions: Iterable[ToolSpec | ModelSpec | None]) -> Iterator[str]:
    """The tools or models that lack a variable, or cannot use its value."""
    for each in definitions:
        if each and each.env_problem:
            yield t("{place}: {message}", place=each.name, message=each.env_problem)


def _unusable_in_no_node(plan: Plan, called: set[str]) -> Iterator[Finding]:
    """Guards and notifications also use tools."""
    return (Finding(None, line) for line in _unusable(tool for name, tool in plan.tools.items() if name not in called))


def _nesting_problems(plan: Plan, tool: ToolSpec) -> Iterator[str]:
    for slug in workflows_run_by([tool]):
        inner = plan.workflows.get(slug)
        chains = [[plan.graph.slug, *chain] for chain in inner.chains()] if inner else [[plan.graph.slug, slug]]
        if circle := next((chain for chain in chains if chain.count(chain[0]) > 1), None):
            yield t("a workflow cannot run itself, as {circle} would", circle=" → ".join(circle))
        elif not inner:
            yield t("the tool {tool} runs the workflow {slug}, which is not published", tool=tool.name, slug=slug)
        elif len(longest := max(chains, key=len)) > MAX_DEPTH + 1:
            yield t(
                "workflows may be nested {limit} deep, and {longest} is deeper",
                limit=MAX_DEPTH,
                longest=" → ".join(longest),
            )
        else:
            inputs = inputs_schema(inner.graph) or {}
            given = dict.fromkeys(schemas.properties(tool.parameters).keys() - {"message"})
            for name in sorted(given.keys() - schemas.declared(inputs, given).keys()) if inputs else ():
                yield t(
                    "the workflow {slug} has no input {name}: rename or remove that parameter of {tool}",
                    slug=slug,
                    name=name,
                    tool=tool.name,
                )
            for name in inputs.get("required", []):
                if name not in schemas.properties(tool.parameters):
                    yield t(
                        "the workflow {slug} needs the input {name}: add it to the parameters of {tool}",
                        slug=slug,
                        name=name,
                        tool=tool.name,
                    )


def _warnings(plan: Plan, nodes: dict[str, NodeKind], node: Node, around: _Around) -> Iterator[Finding]:
    if node.kind != "start" and not plan.graph.sources_of[node.id]:
        yield Finding(node.id, t("no edge leads here, so it never runs: connect it to an earlier node"), blocks=False)
    if (kind := nodes.get(node.id)) and plan.tools.keys() >= set(kind.tool_names()):
        yield from (Finding(node.id, line, blocks=False) for line in kind.warnings(plan.tools))
        leaking = leaks.warnings(plan, ChainMap(nodes, around.nodes), node.id, around.fed)
        yield from (Finding(node.id, line, blocks=False) for line in leaking)
    ports = {edge.port for edge in plan.graph.edges_from[node.id]}
    if node.kind == "repeat" and node.config.get("until") and "out" in ports and "limit" not in ports:
        text = t("if its rounds run out, nothing after it runs: connect the port limit")
        yield Finding(node.id, text, blocks=False)


def _trigger_findings(graph: Graph, nodes: dict[str, NodeKind]) -> Iterator[Finding]:
    for trigger in graph.triggers:
        complaint = t("the inputs of the schedule {name} do not fit the start node", name=trigger.name)
        if trigger.cron and (reason := forms.misfit(readable_inputs(nodes), trigger.inputs, complaint)):
            yield Finding(None, reason)
    if silent := next((trigger for trigger in graph.triggers if not trigger.message), None):
        text = t("the trigger {name} has no message, so the model gets an empty prompt: give it one", name=silent.name)
        reading = (node_id for node_id, node in nodes.items() if getattr(node, "prompt", "") == "{{ message }}")
        yield from (Finding(node_id, text, blocks=False) for node_id in reading)


def _notify_findings(plan: Plan, run_names: Names) -> Iterator[Finding]:
    for number, rule in enumerate(plan.graph.notify, 1):
        lines = list(rule.problems(plan.tools, run_names["inputs"]))
        lines += filter(None, [variables.missing(variables.names_in(rule.arguments), plan.env)])
        if (tool := plan.tools.get(rule.tool)) and isinstance(rule.arguments, dict):
            lines += readings.stray_arguments(tool, rule.arguments)
            lines += readings.missing_arguments(tool, rule.arguments)
        yield from (Finding(None, t("notification {number}: {text}", number=number, text=line)) for line in lines)


def _unreachable_sources(plan: Plan, nodes: dict[str, NodeKind], tools: set[str]) -> Iterator[Finding]:
    """Only a warning, as a workflow that runs this one may make the call."""
    called = {guards.USER, *tools}
    called |= {name for outer in plan.workflows.values() for inner in outer.with_inner() for name in inner.tools}
    for node_id, node in nodes.items():
        for tool in filter(None, map(plan.tools.get, node.tool_names() if node.kind == "llm" else ())):
            for path, sources in tool.taken_from.items():
                if isinstance(sources, list) and called.isdisjoint(sources):
                    text = t(
                        "{tool} takes {path} only from {sources}, which no node calls, so its calls will be refused",
                        tool=tool.name,
                        path=path,
                        sources=", ".join(sources),
                    )
                    yield Finding(node_id, text, blocks=False)


def _reading_findings(plan: Plan, nodes: dict[str, NodeKind], around: _Around) -> Iterator[Finding]:
    known = readings.Readings(around.nodes | nodes, plan.tools, around.inputs, around.set_in_loops)
    for node_id, node in nodes.items():
        yield from (Finding(node_id, line, blocks=is_sure) for line, is_sure in known.unknown_fields(node))
        yield from (Finding(node_id, line) for line in known.impossible_comparisons(node))
        if (tool := plan.tools.get(getattr(node, "tool", ""))) and (
            path := readings.lone_path(getattr(node, "arguments", None))
        ):
            # The arguments are another node's whole output, which may rightly hold more than the tool takes.
            schema = known.schema_at(path)
            if (names := schema.get("properties")) and not schema.get("additionalProperties"):
                is_sure = path[-1] != "result"
                yield from (Finding(node_id, line, is_sure) for line in readings.missing_arguments(tool, names))
                yield from (Finding(node_id, line, blocks=False) for line in readings.stray_arguments(tool, names))


def _silences(graph: Graph, nodes: dict[str, NodeKind]) -> Iterator[Finding]:
    for node_id, port in silences.silent_ports(graph, nodes):
        yield Finding(
            node_id,
            t("after the port {port} the visitor gets no answer: connect it to a reply", port=port),
            blocks=False,
        )


def _outputs(nodes: dict[str, NodeKind], ids: Iterable[str]) -> Names:
    return {each: (*nodes[each].outputs, "error") if each in nodes else None for each in ids}


def _run_names(nodes: dict[str, NodeKind]) -> Names:
    """The names that every node can read."""
    names: Names = dict.fromkeys(RUN_NAMES)
    names["files"] = None
    names |= {name: fields for name, fields in _OCCASIONAL_NAMES.items() if name not in nodes}
    if assigned := {name for node in nodes.values() for name in node.variables}:
        names["vars"] = assigned
    if inputs := readable_inputs(nodes):
        names["inputs"] = schemas.field_names(inputs) or None
    return names


def _template_problems(graph: Graph, nodes: dict[str, NodeKind], node_id: str, run_names: Names) -> list[str]:
    """Most templates read only names that are in reach, so all the earlier nodes are listed only to word a hint."""
    written, own = nodes[node_id].templates(), dict.fromkeys(nodes[node_id].own_names)

    def problems_given(earlier: Iterable[str]) -> list[str]:
        return list(templates.problems(written, run_names | _outputs(nodes, earlier) | own))

    quoted = {str(path[0]) for text in strings(written) for path in paths(text)}
    named = {each for each in quoted if each in graph.sources_of}
    are_earlier = named <= set(graph.sources_of[node_id]) or named <= graph.earlier_than(node_id)
    return [] if are_earlier and not problems_given(named) else problems_given(graph.earlier_than(node_id))
