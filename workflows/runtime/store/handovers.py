"""Who has a conversation: the assistant, or staff. Every change here needs the conversation's lock.

While staff have it, a new message plays no node, and a run that wakes is held at its next step. Each run that is held,
and the one that handed over, waits in a step of the kind `handoff`. The hand-over's end decides all those steps.
"""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.dispatch import Signal, receiver
from django.utils import timezone

from tools.base.values import Json
from workflows.engine.handoffs import LONGEST_SILENCE
from workflows.engine.history import Mark, Message, mark
from workflows.engine.steps import StepKind
from workflows.models import FINISHED, MOVING, Audience, Conversation, Handover, Run, Status, Step, sources_with
from workflows.runtime.store import database, lifecycle, messages, silencing, statements, waits, wakeups
from workflows.runtime.store.jobs import JobKind

AskedBy, Ending = Handover.AskedBy, Handover.Ending

# Sent with the `handover`, inside the transaction in which it begins or ends, or in which the user or staff write.
changed = Signal()
asked_for = Signal()  # sent with the `run`, its `step` and the `handover`, inside the transaction that hands over


def open_in(conversation: Conversation) -> Handover:
    return conversation.handovers.get(ended_at=None)


def take_over(conversation: Conversation) -> Handover:
    """Staff step in, unless they have the conversation already."""
    if conversation.with_staff:
        return open_in(conversation)
    return _begin(Handover(conversation=conversation, asked_by=AskedBy.STAFF), LONGEST_SILENCE)


def say(conversation: Conversation, message: Message) -> None:
    handover, now = take_over(conversation), timezone.now()
    messages.add(conversation, message)
    handover.answered_at, handover.waiting_since = handover.answered_at or now, None
    _end_by_itself_at(handover, now + LONGEST_SILENCE)
    _save(handover)


def take_message(run: Run) -> None:
    """Ends a new run without playing it, as its message is for staff."""
    lifecycle.end_unplayed(run)
    handover = open_in(run.conversation)
    handover.waiting_since = handover.waiting_since or run.created_at
    _save(handover)


def end(conversation: Conversation, ending: Handover.Ending) -> None:
    """Returns the conversation to the assistant, and lets the runs that waited for that go on."""
    handover = open_in(conversation)
    handover.ended_at, handover.ending, handover.waiting_since = timezone.now(), ending, None
    _give_to(conversation, mark(Mark(ending)))
    _save(handover)
    held = waits.open_for(Audience.SYSTEM).filter(kind=StepKind.HANDOFF)
    is_unanswered = ending in (Ending.TIMEOUT, Ending.WITHDRAWN)
    for run in _unfinished_runs(conversation):
        was_held = waits.close(held.filter(run=run), waits.NOBODY_CAME if is_unanswered else waits.HANDED_BACK)
        if was_held and run.status == Status.WAITING:
            lifecycle.enqueue(run)


@receiver(lifecycle.reached_a_handoff)
def _hand_over(run: Run, step: Step, **_: object) -> None:
    request = step.request
    handover = Handover(conversation=run.conversation, run=run, asked_by=request["asked_by"], reason=request["reason"])
    handover.waiting_since = handover.started_at
    _begin(handover, timedelta(seconds=request["timeout"]))
    asked_for.send(Run, run=run, step=step, handover=handover)


@receiver(lifecycle.left_a_handoff)
def _withdraw(run: Run, **_: object) -> None:
    """Cancelling the run that handed over takes its request back, unless staff have answered."""
    if run.conversation.handovers.filter(run=run, ended_at=None, answered_at=None).exists():
        end(run.conversation, Ending.WITHDRAWN)


def _begin(handover: Handover, patience: timedelta) -> Handover:
    conversation = handover.conversation
    for run in _unfinished_runs(conversation):
        if run.id != handover.run_id:
            _quieten(run)
    began = mark(Mark.BEGAN)
    if handover.run_id:
        began["asked_in"] = str(handover.run_id)
    _give_to(conversation, began)
    _end_by_itself_at(handover, handover.started_at + patience)
    _save(handover)
    return handover


def _quieten(run: Run) -> None:
    """Stops a run that is under way or waits for the user. One that sleeps, or has a call with staff, is kept."""
    if run.status == Status.QUEUED and not run.transcript and not run.fence:
        lifecycle.end_unplayed(run)
        return
    if run.status == Status.QUEUED and _has_just_woken(run):  # it is held when a worker claims it
        return
    if run.status in MOVING:
        silencing.note_what_was_heard(run)
    if run.status in MOVING or waits.asked_of_the_user(run).exists():
        lifecycle.give_up_on_the_user(run)
    if run.status == Status.RUNNING:
        wakeups.send_on_commit(wakeups.STOP, run.id)


def _has_just_woken(run: Run) -> bool:
    """Whether it has done nothing since a time, an event or staff ended its wait, and asks the user nothing."""
    latest = run.steps.filter(folded=None, finished_at__isnull=False).order_by("finished_at").only("audience").last()
    return (
        bool(latest and latest.audience in (Audience.SYSTEM, Audience.STAFF))
        and not waits.asked_of_the_user(run).exists()
    )


def _unfinished_runs(conversation: Conversation) -> list[Run]:
    """Locks them. They share the caller's conversation, so that each change to it builds on the last."""
    unfinished = conversation.runs.exclude(status__in=FINISHED).filter(source__in=sources_with(joins_history=True))
    return list(unfinished.select_for_update(no_key=True).defer("outcomes").order_by("number"))


def _give_to(conversation: Conversation, change: Message) -> None:
    conversation.with_staff = change["handover"] == Mark.BEGAN
    statements.update(conversation, "with_staff")
    messages.add(conversation, change)


def _save(handover: Handover) -> None:
    handover.save()
    changed.send(Handover, handover=handover)


def _end_by_itself_at(handover: Handover, moment: datetime) -> None:
    handover.due_at, key = moment, str(handover.conversation_id)
    END_OVERDUE.add(key, key, after_seconds=max((moment - timezone.now()).total_seconds(), 0))


@transaction.atomic
def end_if_overdue(conversation_id: UUID) -> None:
    conversation = statements.locked_conversation(conversation_id)
    if not conversation or not conversation.with_staff:
        return
    handover = open_in(conversation)
    if handover.due_at > timezone.now():
        _end_by_itself_at(handover, handover.due_at)
    else:
        end(conversation, Ending.SILENCE if handover.answered_at else Ending.TIMEOUT)


async def _end_overdue(conversation_ids: list[Json]) -> None:
    for each in conversation_ids:
        await database.run(end_if_overdue, UUID(each))


END_OVERDUE = JobKind("end overdue hand-overs", _end_overdue, batch=100)
