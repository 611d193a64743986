"""A request for a run, and reading the run, deciding what it waits for, and cancelling it."""

from typing import Any, Literal, Self
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field, StrictBool, field_validator, model_validator

from tools.base.definition import Definition
from tools.base.errors import Conflict, Forbidden, NotFound, Refusal
from tools.base.phrases import t, translated_as
from tools.base.values import Json, clean, clean_text, dump
from tools.users import checked_time_zone
from workflows.actions import amending, audit, claims, files, masking
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine import questions
from workflows.engine.file_settings import MAX_FILES
from workflows.engine.steps import StepKind
from workflows.models import Audience, Run, RunFigures, Status, Step
from workflows.runtime.store import call_outcomes, inbox_news, journal, lifecycle, marks, plans, run_status, waits

MAX_MESSAGE = 100_000
MAX_VALUES = 20_000  # in the inputs, and in the user
MAX_SUPPLIED_RESULT = 100_000
MAX_REASON = 2000


class RunRequest(Definition):
    message: str = Field(default="", max_length=MAX_MESSAGE)
    files: list[str] = Field(default=[], max_length=MAX_FILES, description="Ids that POST /api/files gave.")
    inputs: dict[str, Any] = {}
    conversation_id: UUID | None = None
    conversation_key: str = Field(
        default="",
        max_length=255,
        description="In place of conversation_id, your own name for the conversation. Its first use begins one.",
    )
    user: dict[str, Any] = {}
    shadow: StrictBool = False

    @field_validator("message", "files", "inputs", "user", mode="before")
    @classmethod
    def _storable(cls, value: Json) -> Json:
        return clean(value, MAX_VALUES)

    @field_validator("user")
    @classmethod
    def _is_usable(cls, user: dict[str, Json]) -> dict[str, Json]:
        user_id = user.get("id")
        if user_id is not None and (type(user_id) not in (str, int) or len(str(user_id)) > 256):
            raise ValueError(t("id must be a whole number, or text of at most 256 characters"))
        if "\ufffd" in str(user_id):  # cleaning turns any unstorable character into this one, so two ids would merge
            raise ValueError(t("id cannot hold a NUL, half of a surrogate pair, or the replacement character"))
        checked_time_zone(user.get("timezone"))
        return user

    @model_validator(mode="after")
    def _names_one_conversation(self) -> Self:
        if self.conversation_key and self.conversation_id:
            raise ValueError(t("give conversation_id or conversation_key, and not both"))
        if "\ufffd" in clean_text(self.conversation_key):  # cleaning would merge different keys
            raise ValueError(
                t("conversation_key cannot hold a NUL, half of a surrogate pair, or the replacement character")
            )
        return self

    @property
    def user_id(self) -> str:
        return "" if self.user.get("id") is None else str(self.user["id"])


class Feedback(Definition):
    rating: Literal["up", "down"] | None
    comment: str = Field(default="", max_length=2000)


def get(principal: Principal, run_id: UUID, *fields: str) -> Run:
    return _among(principal.runs(), run_id, *fields)


def _among(runs: QuerySet[Run], run_id: UUID, *fields: str) -> Run:
    try:
        return (runs.only(*fields) if fields else runs.defer("variables", "outcomes", "history")).get(id=run_id)
    except Run.DoesNotExist:
        raise run_status.no_such_run(run_id) from None


def decide(
    principal: Principal,
    run_id: UUID,
    step_id: UUID,
    decision: str,
    value: Json = None,
    reason: str = "",
    arguments: dict[str, Json] | None = None,
) -> None:
    """`value` is the answer to a question, the result of a call that took effect, or an event's data.

    Checking other `arguments` may wait for a worker, so with those call it through `database.aside`.
    """
    run = _among(principal.attended_runs() if principal.can(Permission.DECIDE) else principal.runs(), run_id)
    more = {"reason": clean_text(reason).strip()} if reason.strip() else dict[str, Json]()
    if arguments is not None:
        amended = amending.checked(run, _wait_to_decide(principal, run, step_id), decision, arguments)
        more |= {} if amended is None else {"arguments": amended}
    with transaction.atomic():
        run = lifecycle.locked(run.id)
        step = _wait_to_decide(principal, run, step_id)
        made = _decision_on(step, decision, value) | more
        if decision == "answer" and "form" in step.request:
            files.take_for_an_answer(principal, run, step.request["form"], made["value"])
        _record_decision(principal, run, step, masking.decision(run, step, made))


def _wait_to_decide(principal: Principal, run: Run, step_id: UUID) -> Step:
    step = run.steps.filter(id=step_id, audience__isnull=False).exclude(kind=StepKind.REMINDER).first()
    if not step:
        raise NotFound(t("The run has no pending entry {step_id}.", step_id=step_id))
    if step.kind == StepKind.UNKNOWN_OUTCOME and not principal.can(Permission.DECIDE):
        raise Forbidden(t("Only an admin or an agent can settle an unknown outcome."))
    if step.audience == Audience.SYSTEM:
        if not may_end_timers(principal, run):
            raise Forbidden(t("Only an admin can end a wait early."))
    elif step.audience != Audience.USER and not principal.can(Permission.DECIDE):
        raise Forbidden(t("Only an admin or an agent can give this approval."))
    if step.audience == Audience.USER and principal.person_id and run.conversation.tester != principal.person_id:
        raise Forbidden(t("Only the person in the conversation can answer this."))
    return step


def may_end_timers(principal: Principal, run: Run) -> bool:
    is_their_test = principal.person_id is not None and run.conversation.tester == principal.person_id
    return is_their_test or principal.can(Permission.MANAGE_RUNS)


def _record_decision(principal: Principal, run: Run, step: Step, made: dict[str, Json]) -> None:
    decision = made["decision"]
    if step.result:
        if step.result == made | {"by": step.result["by"]}:
            return
        raise Conflict(t("This was already decided: {decision}.", decision=step.result["decision"]))
    if step.wake_at and step.wake_at < timezone.now():
        raise Conflict(translated_as(f"This {step.kind} has expired.", t("This request has expired.")))
    if decision == "retry" and run.ending:
        raise Conflict(t("The run was stopped, so the call is not sent again. Decide done or failed."))
    # A key's decision is a program's, which does not wait for people.
    if step.audience == Audience.STAFF and principal.person_id:
        claims.check(principal, run.conversation)
    # The lock is kept, so that equal calls stay blocked until this one has been sent.
    lock = step.lock if decision in ("retry", "approve") else None
    journal.finish(step, made | {"by": principal.name}).lock = lock
    journal.store(step)
    if decision in ("done", "failed"):
        marks.settle(run.id, step.key.call_key, took_effect=decision == "done")
    if step.kind in call_outcomes.KINDS:
        # The log outlasts an erasure, so it gets only the names of what was changed.
        changed = {"changed": amending.changed_names(step)} if "arguments" in made else {}
        audit.record(principal, "call.decided", step.request["tool"], decision=decision, run=str(run.id), **changed)
    if step.kind == StepKind.QUESTION and step.audience == Audience.STAFF:
        slug = plans.of_release(run.release_id).graph.slug
        audit.record(principal, "question.answered", slug, decision=decision, run=str(run.id))
    if step.kind == StepKind.TIMER and not run.policy.is_test:
        audit.record(principal, "wait.ended", plans.of_release(run.release_id).graph.slug, run=str(run.id))
    if step.audience == Audience.STAFF:
        claims.drop_if_done(run.conversation)
        inbox_news.send_on_commit(run.release_id, run.conversation_id)
    if run.status == Status.WAITING:
        lifecycle.enqueue(run)


def _decision_on(step: Step, decision: str, value: Json) -> dict[str, Json]:
    if decision not in waits.KINDS[step.kind].decisions:
        raise Refusal(
            t("This takes the decision {decisions}.", decisions=" or ".join(waits.KINDS[step.kind].decisions))
        )
    if decision == "answer":
        return {"decision": decision, "value": questions.checked_answer(step.request, value)}
    if decision not in ("done", waits.EVENT_CAME) or value is None:
        return {"decision": decision}
    if len(dump(value)) > MAX_SUPPLIED_RESULT:
        raise Refusal(t("A result that is supplied may hold at most {limit:,} characters.", limit=MAX_SUPPLIED_RESULT))
    return {"decision": decision, "value": value}


@transaction.atomic
def cancel(principal: Principal, run_id: UUID) -> None:
    lifecycle.stop(lifecycle.locked(get(principal, run_id).id))


@transaction.atomic
def rate(principal: Principal, run_id: UUID, feedback: Feedback) -> None:
    run = lifecycle.locked(get(principal, run_id).id)
    run.rating, run.comment = feedback.rating, plans.of_release(run.release_id).mask(feedback.comment)
    run.save(update_fields=["rating", "comment"])
    RunFigures.objects.filter(run=run).update(rating=run.rating)
