"""Every change of a run's status. Each happens in one transaction, holding the lock of the run's conversation.

queued → running → succeeded | failed | cancelled
   ↑        ↓
   └──── waiting
"""

import logging
from dataclasses import dataclass
from datetime import timedelta
from operator import attrgetter
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Min
from django.dispatch import Signal
from django.utils import timezone

from tools.base.errors import ErrorCode
from tools.base.phrases import t
from tools.base.values import Json
from workflows.engine.history import Turn
from workflows.engine.steps import StepKind
from workflows.engine.transcript import Event, Transcript
from workflows.models import FINISHED, IS_DUE, Audience, Conversation, Run, Status, Step, sources_with
from workflows.runtime.store import (
    call_outcomes,
    journal,
    messages,
    posted_events,
    queue,
    reminders,
    silencing,
    statements,
    waits,
    wakeups,
    withdrawals,
)
from workflows.runtime.store.batch import Batch
from workflows.runtime.store.events import EventId
from workflows.runtime.store.run_status import as_pending, closing_event

logger = logging.getLogger(__name__)

REDISPATCH_AFTER = timedelta(seconds=5)

SUSPECT_AFTER = 3  # a run that has lost this many workers is suspected of crashing them
WORKER_STOPPED = t("The worker stopped while the call was under way.")
# What playing or stopping a run can change. Only these are written, as each indexed column that is set has a cost.
_STATE = ("status", "ending", "fence", "due_at", "recoveries", "finished_at", "user_tokens", "has_failed_calls")
_RESULTS = ("output", "error", "error_code", "variables", "transcript", "last_event")

run_ended = Signal()  # sent with the `run` and its `steps`, inside the transaction that ends it
# Both are sent with the `run`, inside the transaction in which it comes to rest. The first also has the `step`.
reached_a_handoff, left_a_handoff = Signal(), Signal()


@dataclass
class Played:
    """Where a worker got to with a run."""

    turn: Turn
    variables: dict[str, Json]
    transcript: Json
    last_event: EventId
    output: Json
    outcomes: dict[str, Json]
    failure: str
    failure_code: ErrorCode | None
    awaited: list[UUID]  # the waits that it stopped for
    interrupted: bool
    is_left_by_the_user: bool
    is_held: bool  # staff had the conversation when it was claimed
    steps: list[Step]  # as stored
    has_all_steps: bool  # false if some were folded before this replay
    unsaved: Batch


def locked_conversation(conversation_id: UUID) -> Conversation:
    if conversation := statements.locked_conversation(conversation_id):
        return conversation
    raise Conversation.DoesNotExist


def locked(run_id: UUID) -> Run:
    """Locks and returns a run.

    Its nodes' outputs are not loaded, as they can hold many megabytes and would be read each time.
    """
    if run := statements.locked_run(run_id):
        return run
    raise Run.DoesNotExist


def enqueue(run: Run, *, dispatch: bool = True, priority: int = queue.FIRST) -> None:
    run.status, run.due_at = Status.QUEUED, timezone.now() + REDISPATCH_AFTER
    if run._state.adding:
        statements.insert(run)
    else:
        run.save()
    if dispatch:
        queue.dispatch_on_commit(run.id, priority if run.policy.sends_writes and not run.policy.is_bulk else queue.LAST)


@transaction.atomic
def claim(run_id: UUID) -> tuple[Run, list[Step], dict[UUID, int]] | None:
    """Takes the lease, unless the run is not queued or its conversation has another to finish first."""
    run = statements.locked_run(run_id)
    if not run or run.status != Status.QUEUED:
        return None
    if run.conversation.runs_started > 1 and statements.has_a_run_ahead(run):
        return None
    # A run that crashes its worker takes that worker's other runs with it. Suspects run one at a time, so that only the
    # guilty run keeps losing workers.
    if run.recoveries >= SUSPECT_AFTER and _is_a_suspect_running():
        return None
    run.status, run.fence, run.due_at = Status.RUNNING, run.fence + 1, timezone.now() + journal.LEASE
    statements.update(run, "status", "fence", "due_at")
    if run.fence == 1:
        return run, [], {}
    messages.continue_at_the_end(run)
    return run, *journal.load(run)


@transaction.atomic
def give_back(run_id: UUID, fence: int, played: Played) -> tuple[Run, Event | None]:
    """Gives the lease back. Returns the run, and its closing event unless it is queued again."""
    run = locked(run_id)
    if (run.status, run.fence) != (Status.RUNNING, fence):
        raise journal.LeaseLost
    if played.unsaved.steps:
        played.unsaved.save(run)
        run.recoveries = 0
    if played.is_held or run.heard is not None:
        said = silencing.Said(played.transcript, played.turn)
        played.transcript, played.turn = silencing.without_late_words(run, said, played.steps)
    run.transcript, run.last_event = played.transcript, str(played.last_event)
    run.output, run.outcomes = played.output, played.outcomes
    if run.policy.joins_history:
        run.variables = played.variables or None
        _save_turn(run, played)
        messages.note_change(run.conversation)
    run.has_failed_calls |= any(map(call_outcomes.is_a_failure, played.steps))  # some may have been folded just now
    if played.failure and not run.ending:
        run.ending, run.error, run.error_code = Status.FAILED, played.failure, played.failure_code
    if played.awaited and any(step.event and not step.finished_at for step in played.steps):
        posted_events.end_timers(run, waits.open_in(run).exclude(event=None))
    was_decided = bool(played.awaited) and run.steps.filter(id__in=played.awaited, finished_at__isnull=False).exists()
    if played.awaited and not was_decided and _has_a_new_message(run) and waits.asked_of_the_user(run).exists():
        if waits.is_with_staff(run):
            was_decided = bool(waits.close(waits.asked_of_the_user(run)))
        else:
            run.ending = run.ending or Status.CANCELLED
    if played.is_held and not run.conversation.with_staff:  # staff have handed it back meanwhile
        waits.close(waits.open_in(run).filter(kind=StepKind.HANDOFF), waits.HANDED_BACK)
        was_decided = True
    if was_decided or ((played.interrupted or run.heard is not None) and not run.ending):
        run.heard = run.heard if run.ending else None
        enqueue(run)
        return run, None
    if run.heard is not None:  # leaves room for the snapshot that takes back its late words
        run.last_event = str(EventId(fence, played.last_event.number + 1))
    if played.is_left_by_the_user and not played.awaited:
        run.ending = run.ending or Status.CANCELLED
    # Use the worker's steps from memory, as reading them again could take seconds. Only waits and unfinished steps
    # can have changed in the database meanwhile.
    is_all_known = played.has_all_steps and not any(step.is_a_wait or not step.finished_at for step in played.steps)
    return run, _come_to_rest(run, played.steps if is_all_known else None)


def stop(run: Run) -> None:
    """Cancels a locked run. A write that was sent is allowed to finish, and one in doubt still waits for staff."""
    if run.status in FINISHED:
        return
    run.ending = run.ending or Status.CANCELLED
    if run.status == Status.WAITING or run.fence == 0:
        rest_without_a_worker(run)
    else:
        waits.close(waits.ending_with(run))
        run.save(update_fields=["ending"])
        wakeups.send_on_commit(wakeups.STOP, run.id)


def drop_approvals(conversation: Conversation) -> None:
    """A new message ends each run that waits for the end user."""
    if not statements.has_a_wait(conversation.id):
        return
    awaiting_user = waits.open_for(Audience.USER).filter(run__conversation=conversation)
    for run in conversation.runs.select_for_update(no_key=True).filter(id__in=awaiting_user.values("run")):
        give_up_on_the_user(run)


def wake(run: Run) -> None:
    """Applies the outcome of each wait of a locked run whose time has passed. The run waits, or has ended."""
    reminders.deliver_due(run)
    if run.status in FINISHED:
        run.due_at = run.steps.filter(finished_at=None).aggregate(next=Min("wake_at"))["next"]
        statements.update(run, "due_at")
        return
    overdue = waits.open_in(run).filter(wake_at__lte=timezone.now())
    posted_events.end_timers(run, overdue.exclude(event=None))  # one may have come in time, and not been delivered yet
    outcomes = set(overdue.values_list("on_wake", "audience"))
    for decision in {outcome for outcome, _ in outcomes} - {waits.GIVE_UP}:
        waits.close(overdue.filter(on_wake=decision), decision or "reject")
    given_up_on = {audience for outcome, audience in outcomes if outcome == waits.GIVE_UP}
    if given_up_on == {Audience.USER}:
        give_up_on_the_user(run)
    elif given_up_on:
        stop(run)
    else:
        enqueue(run, priority=queue.THIRD)  # behind the messages whose users are looking at the screen


def give_up_on_the_user(run: Run) -> None:
    """Rejects what the end user was asked, and ends the run. A call that is with staff is still seen through."""
    if not waits.is_with_staff(run):
        stop(run)
    elif waits.close(waits.asked_of_the_user(run)) and run.status == Status.WAITING:
        enqueue(run)
    elif run.status == Status.RUNNING:
        wakeups.send_on_commit(wakeups.STOP, run.id)  # it is queued again, and then starts nothing new


def rest_without_a_worker(run: Run) -> None:
    if run.transcript:
        messages.continue_at_the_end(run)
    else:
        messages.withdraw_opening(run)
    _rest_here(run)


def end_unplayed(run: Run) -> None:
    """Ends a locked run that no worker has claimed. Its message stays in the conversation, for staff to answer."""
    messages.note_change(run.conversation)
    _rest_here(run, known_steps=[])


def _rest_here(run: Run, known_steps: list[Step] | None = None) -> None:
    run.fence += 1
    run.last_event = str(EventId(run.fence, 1))  # leaves room for the snapshot that followers are given
    _come_to_rest(run, known_steps)
    wakeups.send_on_commit(wakeups.AT_REST, run.id)
    wakeups.send_on_commit(wakeups.CONVERSATION, run.conversation_id)


def _come_to_rest(run: Run, known_steps: list[Step] | None = None) -> Event:
    if run.ending:
        waits.close(waits.ending_with(run))
        waits.reopen_unsent_retries(run.steps.all())
        if withdrawals.withdraw_from_staff(run):
            messages.note_change(run.conversation)
    in_order = attrgetter("started_at", "key")
    steps = sorted(run.steps.filter(folded=None).defer("raw") if known_steps is None else known_steps, key=in_order)
    unfinished = [step for step in steps if not step.finished_at]
    awaited = [step for step in unfinished if step.is_a_wait and step.kind != StepKind.REMINDER]
    for write in unfinished:
        if write.lock and not write.is_a_wait:
            _, decision = journal.put_in_doubt(write, WORKER_STOPPED)
            journal.store(write)
            journal.store(decision)
            journal.staff_asked.send(Run, run=run, step=decision)
            awaited.append(decision)
    run.due_at = min((step.wake_at for step in unfinished if step.wake_at), default=None)
    run.status = Status.WAITING if awaited else run.ending or Status.SUCCEEDED
    run.finished_at = None if awaited else timezone.now()
    if not awaited and known_steps is None and any(step.kind == StepKind.PROGRESS for step in steps):
        steps = sorted([*steps, *run.steps.filter(folded=True).defer("raw")], key=in_order)
    run.has_failed_calls |= any(map(call_outcomes.is_a_failure, steps))
    if run.status in (Status.SUCCEEDED, Status.CANCELLED):  # a failed run may be resumed
        run.user_tokens = ""

    closing, transcript = closing_event(run, [as_pending(step) for step in awaited]), Transcript(run.transcript)
    transcript.apply(closing)
    last = EventId.parse(run.last_event)
    run.transcript, run.last_event = transcript.saved(), str(EventId(last.fence, last.number + 1))
    statements.update(run, *_STATE, *_RESULTS, *({"outcomes"} - run.get_deferred_fields()))
    if run.status in FINISHED:
        run_ended.send(Run, run=run, steps=steps)
    if run.conversation.with_staff:
        if run.ending:
            left_a_handoff.send(Run, run=run)
    elif handoff := next((step for step in awaited if step.kind == StepKind.HANDOFF), None):
        reached_a_handoff.send(Run, run=run, step=handoff)
    _tell_the_operator(run, awaited)
    _dispatch_next(run)
    return closing


def _tell_the_operator(run: Run, awaited: list[Step]) -> None:
    """Logs why a run failed or waits for staff. A visitor is told no details, so the log is where to find them."""
    log = logging.LoggerAdapter(logger, {"run_id": run.id})
    if run.status == Status.FAILED:
        log.warning("Run %s failed: %r", run.id, run.error)
    for step in awaited:
        if line := waits.KINDS[step.kind].log:
            level, text = line
            log.log(level, text.format_map(step.request | {"run": run.id}))


def _dispatch_next(run: Run) -> None:
    if run.conversation.runs_started > 1 and statements.has_a_queued_run(run.conversation_id):
        queued = run.conversation.runs.filter(status=Status.QUEUED).order_by("number")
        # Dispatch it again, as its Celery message may have come while it could not yet be claimed.
        if following := queued.only("source", "conversation").first():
            queue.dispatch_on_commit(following.id, queue.SECOND if following.policy.sends_writes else queue.LAST)


def _save_turn(run: Run, played: Played) -> None:
    if (added := messages.save_turn(run, played.turn)) and _is_late(played):
        for row in added:
            messages.said_unasked.send(Run, conversation=run.conversation, run=run, row=row)


def _is_late(played: Played) -> bool:
    """Whether the run has gone on after a wait that its user did not end, so that no client need be listening."""
    ended = (step for step in played.steps if step.is_a_wait and step.finished_at and step.kind != StepKind.REMINDER)
    return any(step.audience != Audience.USER for step in ended) or not played.has_all_steps


def _has_a_new_message(run: Run) -> bool:
    return run.conversation.runs.filter(
        number__gt=run.number, fence=0, source__in=sources_with(sends_writes=True)
    ).exists()


def _is_a_suspect_running() -> bool:
    if connection.vendor == "postgresql":  # or two suspects that are claimed at once would not see each other
        connection.cursor().execute("SELECT pg_advisory_xact_lock(hashtext('callboard.suspects'))")
    return Run.objects.filter(IS_DUE, status=Status.RUNNING, recoveries__gte=SUSPECT_AFTER).exists()
