"""The review queue."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q

from callboard.builder.paging import Page, page_of
from callboard.builder.routing import Request, route
from tools.base.phrases import edited
from tools.base.values import clean_text, dump
from workflows.actions import reach, traces
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.evaluation import reviews
from workflows.models import Case, Review, Run
from workflows.nodes.llm import Example, ExampleCall
from workflows.runtime.store import call_outcomes, plans, run_status

RESULTS_SHOWN = 10


@dataclass
class Outcome:
    tool: str
    text: str
    failed: bool


@dataclass
class Reviewable:
    run_id: UUID
    workflow: str
    created_at: datetime
    reasons: list[reviews.Reason]
    message: str
    comment: str
    answer: str
    error: str | None
    calls: list[ExampleCall] | None  # the model's first choice, if it had one to make
    results: list[Outcome]
    tools: dict[str, dict[str, Any]]  # the parameters of each tool that the model could have called
    review: reviews.Verdict | None
    was_right: bool | None
    is_a_case: bool


@route("GET", "/reviews", Permission.VIEW_RUNS)
def list_reviews(request: Request, workflow: str = "", done: bool = False, page: int = 1) -> Page[Reviewable]:
    runs = request.auth.principal.visible_runs()
    runs = runs.filter(review__isnull=False) if done else runs & reviews.queue()
    own = Q(release__workflow__slug=clean_text(workflow)) if workflow else Q()
    # Every run in the queue has figures. Their order is the order of ending, and lets the database stop after a page.
    ordered = runs.filter(own).order_by("-created_at" if done else "-figures__id")
    return page_of(ordered, page, partial(_reviewable, request.auth.principal))


@route("GET", "/runs/{run_id}/review", Permission.VIEW_RUNS)
def read_review(request: Request, run_id: UUID) -> Reviewable:
    return _reviewable(request.auth.principal, traces.run_with(request.auth.principal, run_id))


@route("PUT", "/runs/{run_id}/review", Permission.BUILD)
def save_review(request: Request, run_id: UUID, body: reviews.Verdict) -> None:
    reviews.save(request.auth.principal, traces.run_with(request.auth.principal, run_id), body)


@route("POST", "/runs/{run_id}/review/case", Permission.BUILD)
def make_case(request: Request, run_id: UUID) -> None:
    reviews.make_case(request.auth.principal, traces.run_with(request.auth.principal, run_id))


@route("POST", "/runs/{run_id}/review/example", Permission.BUILD)
def make_example(request: Request, run_id: UUID, body: Example) -> None:
    reviews.make_example(request.auth.principal, traces.run_with(request.auth.principal, run_id), body)


@route("GET", "/reviews/fine-tuning", Permission.BUILD)
def export_for_fine_tuning(request: Request, workflow: str = "") -> str:
    own = Q(run__release__workflow__slug=clean_text(workflow)) if workflow else Q()
    wanted = Review.objects.filter(own, request.auth.principal.within_reach("run__release__workflow__slug"))
    return "".join(f"{dump(each)}\n" for each in reviews.for_fine_tuning(wanted))


def _reviewable(principal: Principal, run: Run) -> Reviewable:
    decision, review = reviews.decision_in(run), Review.objects.filter(run=run).first()
    calls = [call for call in call_outcomes.calls_of(run) if reach.sees(principal, call.key)]
    steps = [step for call in calls for step in call.attempts if step.result][:RESULTS_SHOWN]
    results = [
        Outcome(
            step.request["tool"],
            edited(traces.error(step) or dump(step.result.get("value")), lambda text: text[:500]),
            bool(traces.error(step)),
        )
        for step in steps
    ]
    return Reviewable(
        run_id=run.id,
        workflow=plans.of_release(run.release_id).graph.slug,
        created_at=run.created_at,
        reasons=reviews.reasons_for(run),
        message=run.message,
        comment=run.comment,
        answer=run_status.outcome(run)["answer"],
        error=run.error or None,
        calls=decision.calls if decision else None,
        results=results,
        tools={name: decision.plan.tools[name].parameters for name in decision.tool_names} if decision else {},
        review=reviews.Verdict(calls=review.calls, answer=review.answer) if review else None,
        was_right=review.was_right if review else None,
        is_a_case=Case.objects.filter(source=run).exists(),
    )
