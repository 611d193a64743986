"""Taking a failed run up again at the step that failed. What succeeded is replayed, never redone."""

from uuid import UUID

from django.db import transaction

from tools.errors import Conflict
from tools.values import Json
from workflows.actions import audit, quotas, releases, runs, traces
from workflows.actions.callers import Caller
from workflows.models import Run, Status, Step
from workflows.runtime import events, journal, lifecycle, plans


def obstacle(run: Run) -> str | None:
    if run.status != Status.FAILED:
        return "Only a failed run can be resumed."
    if run.conversation.runs.filter(number__gt=run.number, shadow=False).exists():
        return "The conversation has gone on, and may have done the same by now. This run cannot be resumed."
    return None


@transaction.atomic
def resume(caller: Caller, run_id: UUID) -> None:
    run = lifecycle.locked(runs.get(caller, run_id).id)
    if reason := obstacle(run):
        raise Conflict(reason)
    if caller.visitor:  # their Retry button costs what a message does
        quotas.admit(caller, releases.chat_graph(caller.visitor.slug), caller.visitor.id)
    steps, failed = traces.steps(run), _nodes_that_failed_it(run)
    again = [step for node_id in failed for step in _to_do_again([s for s in steps if traces.node_of(s) == node_id])]
    again += [step for step in steps if step.was_left_unanswered and step not in again]  # in other branches
    run.transcript = _without(run.transcript, failed, {mark for step in again for mark in (step.key, str(step.id))})
    for step in again:  # kept for the trace, under a key that no replay looks for
        key = f"{step.key}/before-resuming-{run.fence}"
        Step.objects.filter(id=step.id).update(id=journal.step_id(run.id, key), key=key)
    events.forget(run.id)  # they end in run.finished, where followers would stop
    run.ending, run.error, run.finished_at, run.recoveries = "", "", None, 0
    lifecycle.enqueue(run)
    audit.record(caller, "run.resumed", plans.of_release(run.release_id).graph.slug, run=str(run.id))


def _nodes_that_failed_it(run: Run) -> list[str]:
    edges = plans.of_release(run.release_id).graph.edges_from
    failed = (node_id for node_id, state in (run.transcript or {"nodes": {}})["nodes"].items() if state == "failed")
    return [node_id for node_id in failed if not any(edge.port == "error" for edge in edges[node_id])]


def _to_do_again(own: list[Step]) -> list[Step]:
    """A node that asks a model asks its last question again. Any other does its one failed job again, approvals too."""
    own = [step for step in own if "/before-resuming-" not in step.key]
    questions = [step.key.partition("/ask-")[0] for step in own if step.kind == "model"]
    if questions:
        return [step for step in own if step.key.startswith(f"{questions[-1]}/ask-")]
    return own


def _without(transcript: Json, nodes: list[str], item_ids: set[str]) -> Json:
    return transcript and {
        "nodes": {node_id: state for node_id, state in transcript["nodes"].items() if node_id not in nodes},
        "items": [
            item for item in transcript["items"] if item["id"] not in item_ids and item.get("state") != "stopped"
        ],
    }
