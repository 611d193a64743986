"""Reminders that a model has set for its user.

A reminder is a wait of the run that set it, but does not hold that run. The run's `due_at` stays set after it has
ended, so the sweeper finds a reminder as it finds any other wait.
"""

from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from workflows.engine.history import said
from workflows.engine.steps import StepKind
from workflows.models import FINISHED, Conversation, Run, Step
from workflows.runtime.store import messages, statements, waits

CANCELLED = "cancel"
PUT_OFF_BY = timedelta(minutes=1)  # each time that it comes due while staff have the conversation


def open_for_the_user_of(run: Run) -> QuerySet[Step]:
    """The user's reminders with this workflow. Without a user's id, those of the conversation."""
    runs = Run.objects.filter(conversation__in=_of_the_same_user(run.conversation))
    return Step.objects.filter(run__in=runs, kind=StepKind.REMINDER, finished_at=None).order_by("wake_at", "key")


def _of_the_same_user(conversation: Conversation) -> QuerySet[Conversation]:
    if not conversation.user_id:
        return Conversation.objects.filter(id=conversation.id)
    return Conversation.objects.filter(
        user_id=conversation.user_id,
        tester=conversation.tester,
        key=conversation.key_id,
        release__workflow__releases=conversation.release_id,
    )


def cancel(reminder_id: UUID) -> bool:
    """Returns False if it has been delivered meanwhile."""
    waits.close(Step.objects.filter(id=reminder_id, finished_at=None), CANCELLED)
    # The sweeper then works out when that run is next due. Until it has, retention keeps the run's conversation.
    Run.objects.filter(steps=reminder_id, status__in=FINISHED).update(due_at=timezone.now())
    return bool(Step.objects.get(id=reminder_id).result["decision"] == CANCELLED)


def deliver_due(run: Run) -> None:
    """Says each of a locked run's reminders whose time has come, in the transaction that closes it."""
    due = run.steps.filter(kind=StepKind.REMINDER, finished_at=None, wake_at__lte=timezone.now())
    for reminder in due.order_by("wake_at", "key"):
        conversation = _where_the_user_looks(run.conversation)
        if conversation.with_staff:
            due.filter(id=reminder.id).update(wake_at=timezone.now() + PUT_OFF_BY)
        elif waits.close(due.filter(id=reminder.id), waits.TIME_IS_UP):  # unless it was cancelled just now
            messages.add(conversation, said("assistant", reminder.request["message"]))


def _where_the_user_looks(conversation: Conversation) -> Conversation:
    """A visitor's chat opens on their latest conversation. A program knows which of its own it has to read."""
    if conversation.key_id or conversation.tester:
        return conversation
    latest = _of_the_same_user(conversation).filter(revision__gt=0).order_by("-created_at").first()
    if not latest or latest.id == conversation.id:
        return conversation
    return statements.locked_conversation(latest.id) or conversation
