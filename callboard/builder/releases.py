"""A workflow's releases: their history, trials, and a shadow release's differences."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Exists, OuterRef
from pydantic import Field

from callboard.builder.paging import Page, page_of
from callboard.builder.routing import Request, route
from tools.base import languages
from tools.base.definition import Definition, Name
from tools.base.errors import NotFound
from tools.base.phrases import t
from tools.base.values import clean_text
from workflows.actions import changes, library, releases, rollout
from workflows.actions.permissions import Permission
from workflows.actions.rollout import Trial
from workflows.evaluation import comparisons
from workflows.evaluation.comparisons import MadeCall
from workflows.models import Comparison, Run, Status
from workflows.monitoring import figures
from workflows.monitoring.dashboard import ReleaseFigures
from workflows.runtime.store import run_status

Number = Annotated[int, Field(ge=0, lt=2**31)]
Verdict = Literal["live", "candidate", "both", "neither"]


@dataclass
class ReleaseRow:
    number: int
    note: str
    by: str
    created_at: datetime
    withdrawn: bool
    live_at: datetime | None  # when it last became live
    previous: int | None  # the release that was live before it, or beside it in a trial
    was_shadow: bool  # it ran as a shadow release, so its calls can be compared with the live one's


@dataclass
class Releases:
    name: str
    live: int | None
    candidate: int | None
    trial: Trial | None
    trial_began_at: datetime | None
    page: Page[ReleaseRow]


@route("GET", "/workflows/{slug}/releases", Permission.VIEW_WORKFLOWS)
def list_releases(request: Request, slug: str, page: int = 1) -> Releases:
    workflow = releases.workflow_named(request.auth.principal, slug)
    numbered = workflow.releases.exclude(number=None).order_by("-number")
    was_shadow = Exists(Comparison.objects.filter(candidate__release=OuterRef("id")))
    rows = numbered.annotate(was_shadow=was_shadow).values(*ReleaseRow.__annotations__)
    return Releases(
        languages.pick(workflow.draft.get("name"), languages.of_request(request.headers)) or workflow.slug,
        workflow.live.number if workflow.live else None,
        workflow.candidate.number if workflow.candidate else None,
        Trial.model_validate({"kind": workflow.trial, "share": workflow.share}) if workflow.candidate else None,
        workflow.trial_began_at if workflow.candidate else None,
        page_of(rows, page, lambda row: ReleaseRow(**row)),
    )


@route("GET", "/workflows/{slug}/changes", Permission.VIEW_WORKFLOWS)
def read_changes(request: Request, slug: str, release: Number = 0, since: Number = 0) -> list[changes.Change]:
    """Of the draft, unless a release is named, since the live release, unless another is."""
    workflow = releases.workflow_named(request.auth.principal, slug)
    new = rollout.numbered(workflow, release).plan if release else releases.draft_plan(workflow).as_written()
    old = rollout.numbered(workflow, since) if since else workflow.live
    principal = request.auth.principal
    found = changes.between(old and old.plan, new, for_admin=principal.can(Permission.MANAGE_TOOLS))
    return [change for change in found if change.part != "workflow" or principal.reaches(change.name)]


@route("GET", "/workflows/{slug}/trial", Permission.VIEW_WORKFLOWS)
def read_trial_figures(request: Request, slug: str) -> list[ReleaseFigures]:
    """Of the live release, then of the one on trial, both since the trial began."""
    workflow = releases.workflow_named(request.auth.principal, slug)
    sides, since = filter(None, (workflow.live, workflow.candidate)), workflow.trial_began_at
    return [ReleaseFigures(each.id, workflow.slug, each.number, figures.of_release(each.id, since)) for each in sides]


@route("POST", "/workflows/{slug}/releases/{number}/live", Permission.PUBLISH)
@transaction.atomic
def make_live(request: Request, slug: str, number: Number, confirmed: bool = False) -> None:
    workflow = releases.locked_workflow(request.auth.principal, slug)
    rollout.make_live(request.auth.principal, workflow, rollout.numbered(workflow, number), confirmed=confirmed)


@route("POST", "/workflows/{slug}/releases/{number}/trial", Permission.PUBLISH)
@transaction.atomic
def put_on_trial(request: Request, slug: str, number: Number, body: Trial) -> None:
    workflow = releases.locked_workflow(request.auth.principal, slug)
    rollout.put_on_trial(request.auth.principal, workflow, rollout.numbered(workflow, number), body)


@route("POST", "/workflows/{slug}/releases/{number}/withdrawal", Permission.PUBLISH)
@transaction.atomic
def withdraw(request: Request, slug: str, number: Number) -> None:
    workflow = releases.locked_workflow(request.auth.principal, slug)
    rollout.withdraw(request.auth.principal, workflow, rollout.numbered(workflow, number))


@dataclass
class Side:
    run_id: UUID
    calls: list[MadeCall]
    answer: str
    failed: bool


@dataclass
class Difference:
    id: int
    message: str
    live: Side
    candidate: Side
    verdict: str


@dataclass
class Differences:
    compared: int
    verdicts: dict[str, int]  # how many differing comparisons have each verdict; "" counts the unmarked
    page: Page[Difference]


@route("GET", "/workflows/{slug}/releases/{number}/differences", Permission.VIEW_RUNS)
def list_differences(request: Request, slug: str, number: Number, page: int = 1) -> Differences:
    def side(run: Run) -> Side:
        return Side(run.id, comparisons.calls_of(run), run_status.outcome(run)["answer"], run.status == Status.FAILED)

    def row(each: Comparison) -> Difference:
        return Difference(each.id, each.live.message, side(each.live), side(each.candidate), each.verdict)

    own = comparisons.of_release(rollout.numbered(releases.workflow_named(request.auth.principal, slug), number).id)
    differing = own.filter(differs=True)
    verdicts = dict(differing.values_list("verdict").annotate(Count("id")).order_by())
    return Differences(own.exclude(differs=None).count(), verdicts, page_of(differing.order_by("-id"), page, row))


class Marking(Definition):
    id: Number
    verdict: Verdict


@route("PUT", "/difference", Permission.BUILD)
def mark_difference(request: Request, body: Marking) -> None:
    own = Comparison.objects.filter(request.auth.principal.within_reach("live__release__workflow__slug"))
    if not own.filter(id=body.id).update(verdict=body.verdict):
        raise NotFound(t("That comparison is no longer there."))


class Switch(Definition):
    name: Name
    on: bool


@route("PUT", "/tool/switch", Permission.MANAGE_TOOLS)
def switch_tool(request: Request, body: Switch) -> None:
    library.switch(request.auth.principal, clean_text(body.name), on=body.on)
