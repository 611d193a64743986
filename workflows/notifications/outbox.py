"""Adds a notification in the transaction of the event that it tells of, so that a crash cannot come between them."""

import logging
from collections.abc import Callable
from uuid import uuid4, uuid5

from django.db import transaction
from django.dispatch import receiver

from tools import calling
from tools.base.parts import text_in
from tools.base.phrases import translated
from tools.base.values import Json, fingerprint
from workflows.engine.notify_rule import EventType, NotifyRule
from workflows.engine.plan import Plan
from workflows.engine.steps import StepKind
from workflows.models import Conversation, Message, Notification, Release, Run, Status, Step, sources_with
from workflows.notifications import sending
from workflows.runtime.replay.approvals import scope_of
from workflows.runtime.store import database, handovers, journal, lifecycle, messages, plans

logger = logging.getLogger(__name__)

_OF_ENDINGS: dict[str, EventType] = {Status.FAILED: "failed", Status.SUCCEEDED: "finished"}
_OF_WAITS: dict[str, EventType] = {
    StepKind.STAFF_APPROVAL: "staff_approval",
    StepKind.QUESTION: "staff_approval",  # in a run that has no user to ask
    StepKind.UNKNOWN_OUTCOME: "unknown_outcome",
}

Details = Callable[[str], dict[str, Json]]  # in a language


@receiver(lifecycle.run_ended)
def on_ending(run: Run, **_: object) -> None:
    def details(language: str) -> dict[str, Json]:
        return {"error": translated(run.error, language)} if run.status == Status.FAILED else {}

    if run.policy.notifies and not run.was_for_staff and (event := _OF_ENDINGS.get(run.status)):
        # A resumed run that fails again has another fence, and is told of again.
        _add(run, event, str(run.fence), [], plans.of_release(run.release_id), details)


@receiver(journal.staff_asked)
def on_asking_staff(run: Run, step: Step, **_: object) -> None:
    def details(language: str) -> dict[str, Json]:
        request, wait = step.request, {"wait_id": str(step.id)}
        if "tool" not in request:
            return {"title": translated(request.get("question", ""), language), **wait}
        tool = plans.of_release(run.release_id).at(step.key)[0].tools[request["tool"]]
        title = calling.title(tool, scope_of(request, run.user), language or "en")
        error = {"error": translated(request["reason"], language)} if request.get("reason") else {}
        return {"tool": tool.name, "title": title, "arguments": request["arguments"], **error, **wait}

    if run.policy.notifies and (event := _OF_WAITS.get(step.kind)):
        _add_for_a_step(run, event, step, details)


@receiver(handovers.asked_for)
def on_handing_over(run: Run, step: Step, **_: object) -> None:
    if run.policy.notifies:
        _add_for_a_step(run, "handoff", step, lambda _: {"title": step.request["reason"]})


@receiver(messages.said_unasked)
def on_a_message(conversation: Conversation, run: Run | None, row: Message, **_: object) -> None:
    """A message that has no run goes by the rules, and the user, of the conversation's latest."""
    if row.author == "user" or row.seen_by == "node" or not (text := text_in(row.parts)):
        return
    details = {"author": row.author, "name": (row.details or {}).get("name", ""), "text": text}
    runs = conversation.runs.filter(source__in=sources_with(joins_history=True)).only(
        "source", "release", "conversation"
    )
    if (run := run or runs.order_by("number").last()) and run.policy.notifies:
        _add(run, "message", uuid4().hex, [], plans.of_release(run.release_id), lambda _: details)


def _add_for_a_step(run: Run, event: EventType, step: Step, details: Details) -> None:
    """The rules of each workflow that the step is inside apply, as well as the run's own."""
    plan, slugs = plans.of_release(run.release_id), [place.workflow for place in step.key.places if place.workflow]
    for depth in range(len(slugs) + 1):
        _add(run, event, str(step.id), slugs[:depth], plan, details)


def _add(run: Run, event: EventType, occasion: str, inside: list[str], plan: Plan, details: Details) -> None:
    for slug in inside:
        plan = plan.workflows[slug]
    for rule in plan.graph.notify:
        if event in rule.when:
            try:
                with transaction.atomic():
                    _insert(run, event, occasion, inside, rule, details(rule.language))
            except database.UNAVAILABLE:
                raise
            except Exception:  # a run must be able to go on without its notification
                logger.exception("A notification of run %s could not be added.", run.id, extra={"run_id": run.id})


def _insert(run: Run, event: EventType, occasion: str, inside: list[str], rule: NotifyRule, details: Json) -> None:
    """Two rules that would send the same thing, as an inner and an outer workflow's may, give one notification."""
    unique = uuid5(run.id, fingerprint(event, occasion, rule.tool, rule.arguments, rule.language))
    if Notification.objects.filter(id=unique).exists():  # the caller holds the run's lock
        return
    workflow_id = Release.objects.values_list("workflow", flat=True).get(id=run.release_id)
    Notification.objects.create(
        id=unique,
        run_id=run.id,
        workflow_id=workflow_id,
        type=event,
        inside=inside,
        rule=rule.as_written(),
        details=details,
    )
    sending.SEND.add(str(unique), str(unique))
