"""Deletes conversations from SQL and Redis. Call these in one transaction: lock, check, and then delete."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from workflows.models import MOVING, Conversation, Run, Step
from workflows.runtime import events, sessions


def lock(conversations: QuerySet[Conversation]) -> list[UUID]:
    """No run of theirs can start or change its status until the transaction ends."""
    return list(conversations.select_for_update(of=["self"]).order_by("id").values_list("id", flat=True))


def unsettled_runs() -> QuerySet[Run]:
    """Those that move or wait for staff. Deleting one could lose a write, or free its lock."""
    with_staff = Step.objects.filter(run=OuterRef("id"), kind__in=Step.FOR_STAFF, finished_at=None)
    return Run.objects.filter(Q(status__in=MOVING) | Exists(with_staff))


def delete(conversation_ids: Collection[UUID]) -> None:
    """Redis comes first: if it is away, nothing is deleted."""
    events.forget(*Run.objects.filter(conversation__in=conversation_ids).values_list("id", flat=True))
    sessions.forget(*Conversation.objects.filter(id__in=conversation_ids))
    Conversation.objects.filter(id__in=conversation_ids).delete()
