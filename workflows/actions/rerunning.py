"""Running a failed run's message again on the live release, for a fault that a later release has mended."""

from uuid import UUID

from django.db import transaction

from tools.base.errors import Conflict
from tools.base.phrases import t
from workflows.actions import audit, new_runs, resuming, runs
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.plan import Plan, inputs_misfit
from workflows.models import Release, Run, Source, Workflow
from workflows.runtime.store import call_outcomes, lifecycle, plans

# `is_restored` is among them because the message may have been run again already, after the backup was taken.
COPIED = ("user_tokens", "address", "spender", "budget", "history", "origin", "is_restored")


def obstacle(run: Run, live: Release | None) -> str | None:
    if reason := resuming.obstacle(run):
        return reason
    if run.conversation.runs.filter(number__gt=run.number).exists():
        return t("The conversation has gone on, and may have done the same by now. This run cannot be resumed.")
    if run.policy.is_background or run.policy.is_test or not live or live.id == run.release_id:
        return t("There is no other live release to run it on.")
    if run.policy.is_bulk:
        return t("To run this row on the live release, upload its spreadsheet again.")
    if run.policy.sends_writes and may_have_written(plans.of_release(run.release_id), call_outcomes.calls_of(run)):
        return t("A write of this run took effect, and a new run would make it again.")
    return inputs_misfit(plans.of_release(live.id).graph, run.inputs)


def may_have_written(plan: Plan, calls: list[call_outcomes.MadeCall]) -> bool:
    sent = (call for call in calls if call.outcome not in ("failed", "not_sent"))
    return any(plan.at(call.key)[0].tools[call.tool].effect != "read" for call in sent)


def live_release_for(run: Run) -> Release | None:
    live = Workflow.objects.filter(releases=run.release_id).values("live")
    return Release.objects.filter(id__in=live).only("number").first()


@transaction.atomic
def rerun(principal: Principal, run_id: UUID) -> Run:
    """Runs a failed run's message again as a new run.

    The same conversation moves to the live release, so that the user finds the answer where they asked.
    """
    principal.require(Permission.MANAGE_RUNS)
    failed = lifecycle.locked(runs.get(principal, run_id).id)
    conversation, live = failed.conversation, live_release_for(failed)
    if reason := obstacle(failed, live):
        raise Conflict(reason)
    assert live
    run = new_runs.create(Source(failed.source), live.id, conversation, **new_runs.copy_of(failed, *COPIED))
    audit.record(principal, "run.resumed", plans.of_release(live.id).graph.slug, run=str(failed.id), as_run=str(run.id))
    return run
