"""The names that are worked out only for a node or a tool whose templates read them."""

from collections.abc import Collection

from tools.base.values import Json
from workflows.engine.steps import StepKey, StepKind
from workflows.runtime.replay.graph_run import GraphRun
from workflows.runtime.store import links
from workflows.runtime.store.journal import finish


async def as_they_are(graph_run: GraphRun, names: Collection[str]) -> dict[str, Json]:
    shared, found = graph_run.shared, dict[str, Json]()
    if "env" in names:
        found["env"] = graph_run.plan.env
    if "conversation" in names:
        found |= links.for_templates(shared.run.conversation_id)
    if "memory" in names:
        found["memory"] = await shared.remembering.values()
    if "now" in names:
        found["now"] = shared.began.isoformat()
    return found


async def for_node(graph_run: GraphRun, place: StepKey, read: frozenset[str]) -> dict[str, Json]:
    """The names that a node reads at `place`. What may change is recorded, so that a replay takes the same way."""
    shared, key = graph_run.shared, place / "reads"
    names = {name for name in read if not _is_a_nodes_id(graph_run, name)}
    if not shared.can_sleep:  # `now` is then the time of the message throughout
        names.discard("now")
    if (changing := names & {"memory", "now"}) and key not in shared.journal.steps:
        shared.journal.check_may_begin()
        step = shared.journal.new(key, StepKind.MEMORY if "memory" in names else StepKind.CLOCK)
        shared.journal.record_behind(finish(step, await as_they_are(graph_run, changing)))
    return await as_they_are(graph_run, names - changing) | (shared.journal.steps[key].result if changing else {})


def _is_a_nodes_id(graph_run: GraphRun, name: str) -> bool:
    """A body also sees the nodes around its loop. A nested workflow sees only its own."""
    is_a_body = bool(graph_run.path)
    return name in graph_run.plan.nodes or bool(is_a_body and graph_run.outer and _is_a_nodes_id(graph_run.outer, name))
