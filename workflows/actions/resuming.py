"""Taking a failed run up again at the step that failed. What succeeded is replayed, never redone."""

from uuid import UUID

from django.db import transaction

from tools.base.errors import Conflict, ErrorCode
from tools.base.phrases import t
from tools.base.values import Json
from workflows.actions import audit, quotas, releases, runs, traces
from workflows.actions.principals import Principal
from workflows.engine.steps import TOOL_CALL, StepKey, StepKind
from workflows.models import Run, SheetRow, Status, Step, sources_with
from workflows.runtime.store import events, journal, lifecycle, plans


def obstacle(run: Run) -> str | None:
    if run.status != Status.FAILED:
        return t("Only a failed run can be resumed.")
    if run.policy.is_bulk and not SheetRow.objects.filter(run=run, is_replaced=False).exists():
        return t("Its row was uploaded again, or its spreadsheet was deleted. This run cannot be resumed.")
    if run.conversation.with_staff:
        return t("Staff have the conversation. This run cannot be resumed until they hand it back.")
    if run.conversation.runs.filter(number__gt=run.number, source__in=sources_with(sends_writes=True)).exists():
        return t("The conversation has gone on, and may have done the same by now. This run cannot be resumed.")
    if run.steps.filter(error_code=ErrorCode.EQUAL_CALL_WITH_STAFF).exists():
        return t("An equal call was already with staff, and may have taken effect by now. This run cannot be resumed.")
    return None


def resume(principal: Principal, run_id: UUID, release_id: UUID | None = None) -> None:
    """Resumes a failed run, on another release if `release_id` is given.

    This waits for Redis, so call it through `database.aside`.
    """
    if reason := obstacle(runs.get(principal, run_id)):
        raise Conflict(reason)
    # A visitor's Retry counts against their limits, as a new message would.
    if visitor := principal.visitor:
        workflow = releases.workflow_named(principal, visitor.slug, "id")
        quotas.allowance(principal, workflow.id, releases.chat_graph(visitor.slug), visitor.id).spend()
    events.forget(run_id)  # the old events end with run.finished, at which a client would stop reading
    _requeue(principal, run_id, release_id)


@transaction.atomic
def _requeue(principal: Principal, run_id: UUID, release_id: UUID | None) -> None:
    run = lifecycle.locked(run_id)
    if reason := obstacle(run):
        raise Conflict(reason)
    run.release_id = release_id or run.release_id
    queue_again(run)
    audit.record(principal, "run.resumed", plans.of_release(run.release_id).graph.slug, run=str(run.id))


def queue_again(run: Run) -> None:
    """Queues a failed run that is locked, and has no obstacle."""
    # A loop's finished rounds are never done again, and its progress is all that a replay knows of them.
    steps = [step for step in traces.steps(run) if not (step.superseded or step.folded)]
    steps, failed = [step for step in steps if step.kind != StepKind.PROGRESS], _what_failed(run)
    again = [step for node, inner in failed.items() for step in _to_do_again(steps, node, inner)]
    again += [step for step in steps if step.was_left_unanswered and step not in again]  # in other branches
    run.transcript = _without(
        run.transcript, list(failed), {mark for step in again for mark in (step.key, str(step.id))}
    )
    for step in again:
        journal.supersede(step, run.fence)
    run.ending, run.error, run.error_code, run.finished_at, run.recoveries = "", "", None, None, 0
    run.heard = None
    lifecycle.enqueue(run)


def _what_failed(run: Run) -> dict[StepKey, list[StepKey]]:
    """The nodes that failed the run, each with the inner nodes and items that failed it in turn."""
    outcomes = (run.outcomes or {}).items()
    return {StepKey(node): list(map(StepKey, each["failed"])) for node, each in outcomes if "failed" in each}


def _to_do_again(steps: list[Step], place: StepKey, failed: list[StepKey]) -> list[Step]:
    """The steps to repeat on resume.

    `place` is the key of a node or an item, and `failed` has the keys of the inner nodes and items that failed.

    A node that asks a model repeats only its last request. A nested workflow or a loop repeats only the nodes or
    items that failed. Any other node is run again whole, and asks for its approvals again.
    """
    beneath = [step for step in steps if place.covers(step.key)]
    own = [step for step in beneath if step.key.depth == place.depth]
    if requests := [step for step in own if step.kind == StepKind.MODEL]:
        return [step for step in requests if step.key.parent == requests[-1].key.parent]
    inner = [key for key in failed if place.contains(key)]
    outermost = [key for key in inner if not any(other.contains(key) for other in inner)]
    if not inner:
        return own
    # A nested workflow that also ran out of time would otherwise be halted again at once.
    timed_out = [step for step in own if step.key in (place, place / TOOL_CALL) and step.request.get("timed_out")]
    return [*timed_out, *(step for key in outermost for step in _to_do_again(beneath, key, inner))]


def _without(transcript: Json, nodes: list[str], item_ids: set[str]) -> Json:
    return transcript and transcript | {
        "nodes": {path: state for path, state in transcript["nodes"].items() if StepKey(path).top_node not in nodes},
        "items": [
            item for item in transcript["items"] if item["id"] not in item_ids and item.get("state") != "stopped"
        ],
    }
