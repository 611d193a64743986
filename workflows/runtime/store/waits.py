"""Waits: unfinished steps that hold a run, but no worker, until somebody or something decides them.

A wait has an audience, who may decide it, and perhaps a `wake_at`. If that time passes first, the sweeper applies the
wait's `on_wake`. A new kind of wait needs a StepKind and a row in KINDS, and no change to a run's lifecycle.
"""

import logging
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from tools.base.values import Json
from workflows.engine.steps import StepKey, StepKind
from workflows.models import Audience, Run, Step

ANSWER_WITHIN = timedelta(hours=24)

# The `on_wake` that ends the run. Any other is recorded as the wait's decision, and the run goes on from there.
GIVE_UP = "give_up"
# The decision that a finished consent makes. Nobody can make it by saying so.
CONNECTED = "connected"
# How a timer can end. People may skip it, or stand in for its event.
TIME_IS_UP, EVENT_CAME, SKIP = "time", "event", "skip"
# How a wait for the end of a hand-over can end.
HANDED_BACK, NOBODY_CAME = "handed_back", "timeout"


@dataclass(frozen=True)
class WaitKind:
    """What all waits of one kind share. The audience, lifetime and `on_wake` are defaults that a step may replace."""

    audience: Audience
    decisions: tuple[str, ...]
    lifetime: timedelta | None = None
    on_wake: str | None = None
    outlives_its_run: bool = False  # whether a run that has failed or was cancelled still waits for it
    # The level and text of a line for the operator's log. It is filled in from the step's request.
    log: tuple[int, str] | None = None
    shown_as: dict[str, str] = field(default_factory=dict)  # what its pending entry has besides the request's fields


KINDS: dict[str, WaitKind] = {
    StepKind.APPROVAL: WaitKind(Audience.USER, ("approve", "reject"), ANSWER_WITHIN, GIVE_UP),
    StepKind.STAFF_APPROVAL: WaitKind(
        Audience.STAFF,
        ("approve", "reject"),
        log=(logging.INFO, "Run {run} waits for staff to approve {tool}."),
        shown_as={"kind": "approval", "by": "staff"},
    ),
    StepKind.UNKNOWN_OUTCOME: WaitKind(
        Audience.STAFF,
        ("done", "retry", "failed"),
        outlives_its_run=True,
        log=(logging.WARNING, "Run {run} waits for staff: the outcome of {tool} is unknown."),
    ),
    StepKind.QUESTION: WaitKind(Audience.USER, ("answer", "reject"), ANSWER_WITHIN, GIVE_UP),
    StepKind.CONNECTION: WaitKind(Audience.USER, ("reject",), ANSWER_WITHIN, GIVE_UP),
    StepKind.TIMER: WaitKind(Audience.SYSTEM, (SKIP, EVENT_CAME), on_wake=TIME_IS_UP),
    StepKind.REMINDER: WaitKind(Audience.SYSTEM, (), on_wake=TIME_IS_UP),
    StepKind.HANDOFF: WaitKind(Audience.SYSTEM, ()),  # workflows/runtime/store/handovers.py decides it
}


def new(step_id: UUID, run_id: UUID, key: StepKey, kind: StepKind, request: Json) -> Step:
    usual = KINDS[kind]
    step = Step(id=step_id, run_id=run_id, key=key, kind=kind, request=request)
    step.audience, step.on_wake = usual.audience, usual.on_wake
    step.wake_at = step.started_at + usual.lifetime if usual.lifetime else None
    return step


def open_for(audience: Audience) -> QuerySet[Step]:
    return Step.objects.filter(audience=audience, finished_at=None)


def open_in(run: Run) -> QuerySet[Step]:
    """The waits that hold the run. A reminder does not: its run ends, or is cancelled, without it."""
    return run.steps.filter(folded=None, audience__isnull=False, finished_at=None).exclude(kind=StepKind.REMINDER)


def for_staff_in(conversation_id: UUID) -> list[UUID]:
    """The ids of a conversation's open waits for staff, the oldest first.

    The audience is tested here and not in SQL, where it would have SQLite read the waits of every conversation.
    """
    runs = Run.objects.filter(conversation=conversation_id, finished_at=None)
    found = Step.objects.filter(run__in=runs, folded=None, finished_at=None).values_list("started_at", "id", "audience")
    return [wait_id for _, wait_id, audience in sorted(found) if audience == Audience.STAFF]


def asked_of_the_user(run: Run) -> QuerySet[Step]:
    return open_for(Audience.USER).filter(run=run)


def ending_with(run: Run) -> QuerySet[Step]:
    """The open waits that are closed unanswered when the run fails or is cancelled."""
    return open_in(run).exclude(kind__in=[name for name, kind in KINDS.items() if kind.outlives_its_run])


def close(waits: QuerySet[Step], decision: str = "reject") -> int:
    """Decides waits in the name of nobody, and returns how many there were."""
    return waits.update(result={"decision": decision, "by": Step.NOBODY}, finished_at=timezone.now(), lock=None)


def reopen_unsent_retries(steps: QuerySet[Step]) -> None:
    """Takes back each decision to retry that was not carried out, as that call's outcome is as unknown as before."""
    steps.filter(kind=StepKind.UNKNOWN_OUTCOME, lock__isnull=False).update(result=None, finished_at=None)


def is_with_staff(run: Run) -> bool:
    """Whether a call waits for staff's approval, or has it and is yet to be sent."""
    steps = run.steps.filter(superseded=None)
    asked = steps.filter(folded=None, kind=StepKind.STAFF_APPROVAL)
    calls = {step.key.call_key for step in asked if not step.result or step.result["decision"] == "approve"}
    return bool(calls) and steps.filter(key__in=calls).count() < len(calls)
