"""Which release serves whom: the live one, a canary or a shadow beside it, going back, and withdrawing."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from tools.base.definition import Definition
from tools.base.errors import Conflict, NotFound, Unconfirmed
from tools.base.phrases import join, t
from tools.base.values import Json, fingerprint, shorten
from tools.masking import TooSlow
from tools.models import Variable
from workflows.actions import audit, new_runs, reach, required_sets, vault
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.plan import Plan, inputs_misfit
from workflows.models import MOVING, Comparison, Conversation, Release, Run, Source, Workflow
from workflows.runtime.store import plans, triggers


class Trial(Definition):
    kind: Literal["canary", "shadow"]
    share: int = Field(ge=1, le=100)


def numbered(workflow: Workflow, number: int) -> Release:
    if not (release := workflow.releases.filter(number=number).first()):
        raise NotFound(t("The workflow {workflow} has no release {number}.", workflow=workflow.slug, number=number))
    return release


def set_live(workflow: Workflow, release: Release | None) -> None:
    """Makes a release live, or unpublishes if it is None.

    Any trial ends, because it was being compared with the release that is now replaced.
    """
    _displace_the_candidate(workflow)
    if release and release.id != workflow.live_id:
        was_live = workflow.releases.filter(live_at__isnull=False).order_by("-live_at", "-number")
        previous = was_live.values_list("number", flat=True).first()
        history = {} if previous == release.number else {"previous": previous}
        workflow.releases.filter(id=release.id).update(withdrawn=False, live_at=timezone.now(), **history)
    workflow.live, workflow.candidate = release, None
    workflow.save(update_fields=["live", "candidate"])
    triggers.follow_the_live_release(workflow)
    vault.drop_old_origins()


def _displace_the_candidate(workflow: Workflow) -> None:
    """Withdraws the release on trial. It was never made live, so its conversations must not stay on it."""
    if workflow.candidate_id:
        workflow.releases.filter(id=workflow.candidate_id).update(withdrawn=True)


def put_on_trial(principal: Principal, workflow: Workflow, release: Release, trial: Trial) -> None:
    principal.require(Permission.PUBLISH)
    if not workflow.live or release.id == workflow.live_id:
        raise Conflict(t("A trial needs another release that is live."))
    reach.check_plan(principal, plans.of_release(release.id))
    if (workflow.candidate_id, workflow.trial) != (release.id, trial.kind):  # a new trial, not just a new share
        if trial.kind == "canary":
            required_sets.check(workflow, plans.of_release(release.id))
        workflow.trial_began_at = timezone.now()
    _displace_the_candidate(workflow)
    workflow.candidate, workflow.trial, workflow.share = release, trial.kind, trial.share
    workflow.save(update_fields=["candidate", "trial", "share", "trial_began_at"])
    # Real users who are still on a release that is now only a shadow must leave it.
    workflow.releases.filter(id=release.id).update(withdrawn=trial.kind == "shadow")
    workflow.releases.filter(id=release.id, live_at=None).update(previous=workflow.live.number)
    audit.record(principal, "release.tried", workflow.slug, release=release.number, kind=trial.kind, share=trial.share)


def make_live(principal: Principal, workflow: Workflow, release: Release, *, confirmed: bool = False) -> None:
    """Makes a release live. A rollback also withdraws the release that was live, as that is presumably at fault.

    Only a release that has been live can be gone back to. Any other has to pass the required test sets.
    """
    principal.require(Permission.PUBLISH)
    if release.id == workflow.live_id:
        return
    replaced, plan = workflow.live, plans.of_release(release.id)
    reach.check_plan(principal, plan)
    is_earlier = replaced and release != workflow.candidate and (replaced.number or 0) > (release.number or 0)
    goes_back = is_earlier and release.live_at
    if not goes_back:
        required_sets.check(workflow, plan)
    if not confirmed and (warnings := list(_out_of_date(release, plan))):
        raise Unconfirmed(join("\n", warnings))
    set_live(workflow, release)
    audit.record(principal, "release.made_live", workflow.slug, release=release.number)
    if replaced and goes_back:
        withdraw(principal, workflow, replaced)


def _out_of_date(release: Release, plan: Plan) -> Iterator[str]:
    if lacking := vault.lacking(plan.destinations()):
        yield t(
            "Release {number} needs secrets that are not set, or may no longer go to its addresses: {lacking}. "
            "Calls that use them will fail until an admin mends that under Secrets.",
            number=release.number,
            lacking=", ".join(lacking),
        )
    frozen = sorted({pair for each in plan.with_inner() for pair in each.env.items()})
    now = Variable.values_of([name for name, _ in frozen])
    if changed := [f"{name} = {shorten(value, 200)}" for name, value in frozen if now.get(name) != value]:
        yield t(
            "Release {number} keeps the values that it was published with, which have changed since: {changed}.",
            number=release.number,
            changed=", ".join(changed),
        )


def withdraw(principal: Principal, workflow: Workflow, release: Release) -> None:
    principal.require(Permission.PUBLISH)
    if release.id == workflow.live_id:
        raise Conflict(t("This release is live. Make another one live, or unpublish the workflow."))
    workflow.releases.filter(id=release.id).update(withdrawn=True)
    Workflow.objects.filter(id=workflow.id, candidate=release).update(candidate=None)
    audit.record(principal, "release.withdrawn", workflow.slug, release=release.number)


def canary_for(workflow: Workflow, user_id: str, inputs: Json) -> UUID | None:
    """The canary's id, if this user falls within its share.

    Each user gets a fixed number from 0 to 99 for each release, so raising the share keeps everyone who was already in
    it.
    """
    if not workflow.candidate_id or workflow.trial != "canary":
        return None
    lot = int(fingerprint(str(workflow.candidate_id), user_id), 16) % 100 if user_id else secrets.randbelow(100)
    return workflow.candidate_id if lot < workflow.share and _takes(workflow.candidate_id, inputs) else None


def copy_to_the_shadow(workflow: Workflow, run: Run) -> None:
    release_id = workflow.candidate_id
    if not release_id or workflow.trial != "shadow" or secrets.randbelow(100) >= workflow.share:
        return
    # While an earlier run is queued or running, the shadow's copy would miss that turn of the history.
    is_early = run.conversation.runs.filter(number__lt=run.number, status__in=MOVING).exists()
    if not is_early and _takes(release_id, run.inputs):
        conversation = Conversation(user_id=run.conversation.user_id)
        with suppress(TooSlow):  # a fault in the shadow's mask must not refuse the real message
            copy = new_runs.create(Source.CANDIDATE, release_id, conversation, **new_runs.copy_of(run, "user_tokens"))
            Comparison.objects.create(live=run, candidate=copy)


def _takes(release_id: UUID, inputs: Json) -> bool:
    """Whether a trial release accepts these inputs.

    It may not, as callers and the chat's form follow the live release's schema.
    """
    return not inputs_misfit(plans.of_release(release_id).graph, inputs)
