"""Starting a run, reading it, deciding what it waits for, and cancelling it."""

from datetime import timedelta
from typing import Any, Literal
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone
from pydantic import Field, StrictBool, field_validator

from tools import schemas
from tools.definition import Definition
from tools.errors import Conflict, Forbidden, NotFound, Refusal
from tools.users import VISITOR_PREFIX, checked_time_zone
from tools.values import Json, clean, clean_text, fingerprint
from workflows.actions import audit, quotas, releases, rollout
from workflows.actions.callers import Caller
from workflows.engine import questions
from workflows.engine.plan import inputs_schema
from workflows.models import Conversation, Purpose, Run, RunFigures, Status, Step, Workflow
from workflows.runtime import backlog, journal, lifecycle, plans, standing

MAX_MESSAGE = 100_000
MAX_VALUES = 20_000  # in the inputs, and in the user
IDEMPOTENCY_LIFETIME = timedelta(hours=24)


class RunRequest(Definition):
    message: str = Field(default="", max_length=MAX_MESSAGE)
    inputs: dict[str, Any] = {}
    conversation_id: UUID | None = None
    user: dict[str, Any] = {}
    shadow: StrictBool = False

    @field_validator("message", "inputs", "user", mode="before")
    @classmethod
    def _storable(cls, value: Json) -> Json:
        return clean(value, MAX_VALUES)

    @field_validator("user")
    @classmethod
    def _is_usable(cls, user: dict[str, Json]) -> dict[str, Json]:
        user_id = user.get("id")
        if user_id is not None and (type(user_id) not in (str, int) or len(str(user_id)) > 256):
            raise ValueError("id must be a whole number, or text of at most 256 characters")
        checked_time_zone(user.get("timezone"))
        return user

    @property
    def user_id(self) -> str:
        return "" if self.user.get("id") is None else str(self.user["id"])


class Feedback(Definition):
    rating: Literal["up", "down"] | None
    comment: str = Field(default="", max_length=2000)


def start(caller: Caller, slug: str, request: RunRequest, idempotency_key: str = "", **more: Json) -> Run:
    """`more` holds fields of the run that only some ways in set."""
    if caller.slugs is not None and slug not in caller.slugs:
        raise Forbidden(f"This key is limited to other workflows than {clean_text(slug)}.")
    if request.user_id.startswith(VISITOR_PREFIX) and not caller.visitor:
        raise Refusal(f"user.id cannot begin with {VISITOR_PREFIX!r}: such ids belong to anonymous visitors.")
    mark = fingerprint(caller.name, idempotency_key) if idempotency_key else None
    if mark and (earlier := _started_with(mark)):
        return earlier
    try:
        return _start(caller, slug, request, mark, more)
    except IntegrityError:  # the same request, arriving twice at once
        if mark and (earlier := _started_with(mark)):
            return earlier
        raise


def _started_with(mark: str) -> Run | None:
    run = Run.objects.filter(idempotency=mark).first()
    if run and run.created_at < timezone.now() - IDEMPOTENCY_LIFETIME:
        Run.objects.filter(id=run.id).update(idempotency=None)
        return None
    return run


@transaction.atomic
def _start(caller: Caller, slug: str, request: RunRequest, mark: str | None, more: dict[str, Json]) -> Run:
    workflow = releases.workflow_named(slug, "slug", "live", "candidate", "trial", "share")
    if request.conversation_id:
        conversation = _continued(caller, workflow, request.conversation_id, request)
    else:
        release_id = releases.testable_draft_id(slug) if caller.member else _release_for(workflow, request)
        conversation = Conversation.objects.create(
            release_id=release_id, user_id=request.user_id, key=caller.key, tester=caller.tester, runs_started=1
        )
    schema = inputs_schema(plans.of_release(conversation.release_id).graph)
    if schema and (broken := schemas.violations(schema, request.inputs)):
        raise Refusal(f"The inputs do not fit the workflow: {broken}.")
    run = Run(
        conversation=conversation,
        number=conversation.runs_started,
        release_id=conversation.release_id,
        idempotency=mark,
        **request.model_dump(exclude={"conversation_id"}),
        **more,
    )
    is_real = not request.shadow and not caller.member
    priority = backlog.join((workflow.id, conversation.key_id))
    if is_real:
        run.budget = quotas.admit(caller, plans.of_release(workflow.live_id or run.release_id).graph, request.user_id)
    lifecycle.enqueue(run, priority=priority)
    if is_real and not backlog.is_long():
        rollout.copy_to_the_shadow(workflow, run)
    return run


def _release_for(workflow: Workflow, request: RunRequest) -> UUID:
    return rollout.canary_for(workflow, request.user_id, request.inputs) or releases.live_id_of(workflow)


def _continued(caller: Caller, workflow: Workflow, conversation_id: UUID, request: RunRequest) -> Conversation:
    slug, own = workflow.slug, {"user_id": request.user_id, "tester": caller.tester, "purpose": Purpose.LIVE}
    allowed = caller.conversations().filter(id=conversation_id, release__workflow=workflow, **own)
    if (is_withdrawn := allowed.values_list("release__withdrawn", flat=True).first()) is None:
        raise NotFound(f"This user has no conversation {conversation_id} with {slug}.")
    conversation = lifecycle.locked_conversation(id=conversation_id)
    conversation.runs_started += 1
    if caller.member:  # a test follows the draft as it is edited
        conversation.release_id = releases.testable_draft_id(slug)
    elif is_withdrawn:
        conversation.release_id = _release_for(workflow, request)
    conversation.save(update_fields=["runs_started", "release"])
    if not request.shadow:
        lifecycle.drop_approvals(conversation)
    return conversation


def get(caller: Caller, run_id: UUID, *fields: str) -> Run:
    own = caller.runs().only(*fields) if fields else caller.runs().defer("turn", "outcomes", "history")
    try:
        return own.get(id=run_id)
    except Run.DoesNotExist:
        raise NotFound(f"There is no run {run_id}.") from None


def describe(caller: Caller, run_id: UUID) -> dict[str, Json]:
    fields = ("conversation", "status", "fence", "transcript", "output", "error")
    run = get(caller, run_id, *fields)
    pending = standing.pending(run)
    if run.status == Status.WAITING and not pending:  # decided between the two queries
        run = get(caller, run_id, *fields)
        pending = standing.pending(run)
    return {
        "id": str(run.id),
        "conversation_id": str(run.conversation_id),
        **standing.outcome(run),
        "pending": pending,
    }


@transaction.atomic
def decide(caller: Caller, run_id: UUID, step_id: UUID, decision: str, value: Json = None) -> None:
    """`value` is the answer to a question."""
    run = lifecycle.locked(get(caller, run_id).id)
    step = run.steps.filter(id=step_id, kind__in=standing.DECISIONS).first()
    if not step:
        raise NotFound(f"The run has no pending entry {step_id}.")
    if step.kind == Step.UNKNOWN_OUTCOME and not caller.is_admin:
        raise Forbidden("Only an admin can settle an unknown outcome.")
    if step.kind == Step.STAFF_APPROVAL and not caller.is_admin:
        raise Forbidden("Only an admin can give this approval.")
    if step.kind in Step.FOR_USER and caller.member and run.conversation.tester != caller.tester:
        raise Forbidden("Only the person in the conversation can answer this.")
    if decision not in standing.DECISIONS[step.kind]:
        raise Refusal(f"This takes the decision {' or '.join(standing.DECISIONS[step.kind])}.")
    made = {"decision": decision} | (
        {"value": questions.checked_answer(step.request, value)} if decision == "answer" else {}
    )
    if step.result:
        if step.result == made | {"by": step.result["by"]}:
            return
        raise Conflict(f"This was already decided: {step.result['decision']}.")
    if step.kind in Step.FOR_USER and step.started_at < timezone.now() - lifecycle.APPROVAL_LIFETIME:
        raise Conflict(f"This {step.kind} has expired.")
    if decision == "retry" and run.ending:
        raise Conflict("The run was stopped, so the call is not sent again. Decide done or failed.")
    lock = step.lock if decision in ("retry", "approve") else None  # equal calls stay blocked until it has been sent
    journal.finish(step, made | {"by": caller.name}).lock = lock
    journal.store(step)
    if step.kind != Step.QUESTION:
        audit.record(caller, "call.decided", step.request["tool"], decision=decision, run=str(run.id))
    if run.status == Status.WAITING:
        lifecycle.enqueue(run)


@transaction.atomic
def cancel(caller: Caller, run_id: UUID) -> None:
    lifecycle.stop(lifecycle.locked(get(caller, run_id).id))


@transaction.atomic
def rate(caller: Caller, run_id: UUID, feedback: Feedback) -> None:
    run = lifecycle.locked(get(caller, run_id).id)
    run.rating, run.comment = feedback.rating, feedback.comment
    run.save(update_fields=["rating", "comment"])
    RunFigures.objects.filter(run=run).update(rating=run.rating)
