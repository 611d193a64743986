"""What a run begins with: its conversation so far and, for a node that is run alone, an earlier run's values."""

from dataclasses import dataclass, field

from tools.base.values import Json
from workflows.engine.history import Message, Turn
from workflows.models import Run, Source
from workflows.runtime.store import database, messages, plans, session_state


@dataclass(frozen=True)
class PriorState:
    turns: list[Turn]
    variables: dict[str, Json] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)  # those of the nodes that lead to the one that is run alone
    outputs: dict[str, Json] = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)  # nodes that were skipped or failed
    only_node: str | None = None  # the node that is run alone


async def stood_for(run: Run) -> Run:
    """The run whose conversation this one sees. That is itself, unless it is a copy or runs one node alone."""
    if run.source not in (Source.CANDIDATE, Source.NODE_TEST):
        return run
    runs = Run.objects.select_related("conversation")
    if run.source == Source.CANDIDATE:  # the real conversation may have been erased
        return await database.run(runs.filter(comparison__candidate=run).first) or run
    return await database.run(runs.get, id=run.origin["run"])


async def of(run: Run) -> PriorState:
    if run.source != Source.NODE_TEST:
        return PriorState(*await _conversation_before(await stood_for(run)))
    tested = await stood_for(run)
    before = set(run.origin["before"])
    outcomes = {node_id: outcome for node_id, outcome in (tested.outcomes or {}).items() if node_id in before}
    nodes = (await database.run(plans.of_release, tested.release_id)).nodes
    turns, variables = await _conversation_before(tested)
    said = await database.run(lambda: [message for message, _ in messages.for_models(tested.messages.all())])
    return PriorState(
        only_node=run.origin["node"],
        turns=turns,
        messages=[message for message in said if message.get("node", "").partition("/")[0] in before],
        outputs={node_id: outcome["output"] for node_id, outcome in outcomes.items()},
        missing=before - {node_id for node_id, outcome in outcomes.items() if outcome["port"] != "error"},
        variables=variables
        | {
            name: value
            for node_id, outcome in outcomes.items()
            if nodes[node_id].variables and outcome["port"] == "out"
            for name, value in outcome["output"]["values"].items()
        },
    )


async def _conversation_before(run: Run) -> tuple[list[Turn], dict[str, Json]]:
    return (run.history, {}) if run.history else await session_state.before(run)
