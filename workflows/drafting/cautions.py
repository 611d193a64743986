"""What a proposal does to a workflow's safeguards. This is read from the two plans, never from the model's summary."""

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError
from typing import NamedTuple

from tools.base.phrases import t
from tools.base.values import as_text, dump
from tools.keyring import BLANK
from workflows.engine import validation
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan

_ASKING = ("ask", "handoff")
_CHOOSING = (*_ASKING, "branch", "classify")

Passed = frozenset[tuple[str, str]]  # nodes that choose or ask, each with a port


class _Use(NamedTuple):
    """One node's use of one tool."""

    is_approved: bool
    passed: Passed  # what every way to the node goes through


def between(old: Plan, new: Plan) -> list[str]:
    found = [*_of_settings(old.graph, new.graph), *_of_people(old.graph, new.graph), *_of_calls(old, new)]
    if dump(new.graph.as_written()).count(BLANK) > dump(old.graph.as_written()).count(BLANK):
        found.append(t("A key was hidden from the model, so {blank} now stands in its place.", blank=BLANK))
    return list(dict.fromkeys(found))


def _of_settings(old: Graph, new: Graph) -> Iterator[str]:
    for rule, written in zip(old.mask, old.model_dump()["mask"], strict=True):
        if rule not in new.mask:
            name = written["pattern"] if isinstance(written, dict) else as_text(written)
            yield t("It removes the mask {name}, so such text would be stored and sent to models.", name=name)
    if old.limits != new.limits:
        yield t("It changes the workflow's limits.")
    for notice in old.notify:
        if notice not in new.notify:
            yield t("It removes or changes a notification through {tool}.", tool=notice.tool)
    for notice in new.notify:
        if notice.tool not in old.notifying_tools:
            yield t("It sends notifications through {tool}, which nobody approves.", tool=notice.tool)
    for trigger in new.triggers:
        if trigger != old.trigger_named(trigger.name):
            yield t("Once published, the trigger {name} starts runs by itself.", name=trigger.name)


def _of_people(old: Graph, new: Graph) -> Iterator[str]:
    nodes = dict(new.walk())
    for path, node in old.walk():
        now = nodes.get(path)
        if node.kind in _ASKING and (not now or now.kind != node.kind):
            yield t("It removes {node}, where a person was asked.", node=path)
        elif node.config.get("hand_over") and not (now and now.config.get("hand_over")):
            yield t("{node} can no longer hand over to staff.", node=path)


def _of_calls(old: Plan, new: Plan) -> Iterator[str]:
    before, nodes_before, nodes = _uses(old), dict(old.graph.walk()), dict(new.graph.walk())
    for tool, uses in _uses(new).items():
        is_a_write = new.tools[tool].effect != "read"
        for path, use in uses.items():
            # A use that moved to another node is compared with all that the tool had.
            others = before.get(tool, {})
            earlier = [others[path]] if path in others else list(others.values())
            if not use.is_approved and any(each.is_approved for each in earlier):
                yield t("It removes an approval: {node} would call {tool} with nobody asked.", node=path, tool=tool)
            elif is_a_write and path not in others and not use.is_approved:
                yield t("{node} would call {tool}, which changes things, with nobody asked.", node=path, tool=tool)
            if not (is_a_write and earlier):
                continue
            for gate, port in sorted(frozenset.intersection(*(each.passed for each in earlier))):
                if (gate, port) not in use.passed:
                    yield t(
                        "{tool} was called only after the port {port} of {node}, and now has another way.",
                        tool=tool,
                        port=port,
                        node=gate,
                    )
                elif nodes[gate].config != nodes_before[gate].config:
                    yield t("It changes {node}, which decides whether {tool} is called.", node=gate, tool=tool)


def _uses(plan: Plan) -> dict[str, dict[str, _Use]]:
    """By tool, and then by the node's path."""
    passed = _passed(plan, "", frozenset())
    found: dict[str, dict[str, _Use]] = {}
    for path, node in validation.all_nodes(plan.graph).items():
        for name in node.tool_names():
            if tool := plan.tools.get(name):
                asks = getattr(node, "confirm", False) or tool.possible_approver(by_model=node.kind == "llm")
                found.setdefault(name, {})[path] = _Use(bool(asks), passed.get(path, frozenset()))
    return found


def _passed(plan: Plan, around: str, outside: Passed) -> dict[str, Passed]:
    """For each node, the ports of choosing nodes that every way to it goes through."""
    graph, found = plan.graph, dict[str, Passed]()
    kinds, ways = {node.id: node.kind for node in graph.nodes}, dict[str, list[Passed]]()
    with suppress(CycleError, KeyError):  # validation reports a circle, and an edge to nowhere
        for name in graph.order:
            path = around + name
            found[path] = frozenset.intersection(*ways.get(name, [outside]))
            for edge in graph.edges_from[name]:
                own = {(path, edge.port)} if kinds[name] in _CHOOSING else set()
                ways.setdefault(edge.target, []).append(found[path] | own)
            if name in plan.bodies:
                found |= _passed(plan.bodies[name], f"{path}/", found[path])
    return found
