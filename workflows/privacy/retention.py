"""Deletes conversations that have been silent for longer than an admin chose to keep them."""

import asyncio
import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.base.values import Json
from workflows.actions import audit
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.files import records
from workflows.models import FINISHED, Case, Conversation, Message, Notification, Retention, Run
from workflows.privacy import deleting
from workflows.runtime.store import budgets, connections, database, jobs, memories, posted_events
from workflows.sheets import managing as sheets
from workflows.triggers import managing

logger = logging.getLogger(__name__)

MAX_DAYS = 36_500
BATCH = 50
SECONDS_BETWEEN_BATCHES = 0.2  # lets runs write, as SQLite has one writer at a time


def days() -> int | None:
    return Retention.objects.values_list("days", flat=True).first()


@transaction.atomic
def choose(principal: Principal, new_days: int | None) -> None:
    principal.require(Permission.MANAGE_DATA)
    if new_days is None:
        Retention.objects.all().delete()
    elif 1 <= new_days <= MAX_DAYS:
        Retention.objects.update_or_create(id=1, defaults={"days": new_days})
    else:
        raise Refusal(t("Keep conversations for 1 to {limit} days.", limit=MAX_DAYS))
    audit.record(principal, "retention.set", str(new_days or "∞"))


async def _delete_old_data(_: list[Json]) -> None:
    count = 0
    while (deleted := await database.aside(delete_a_batch)) is not None:
        count += deleted
        await asyncio.sleep(SECONDS_BETWEEN_BATCHES)
    await database.aside(_forget_old_users)
    await database.aside(delete_old_sheets)
    if count:
        logger.info("Conversations deleted for their age: %s.", count)
    await database.aside(managing.forget_old_firings)
    await database.aside(records.delete_left_over)
    await database.aside(connections.forget_expired)
    for work in (budgets.forget_past_shares, jobs.forget_given_up, posted_events.forget_old, deleting.SCRUB_FILES.add):
        await database.aside(work)


DELETE_OLD_DATA = jobs.JobKind("delete old data", _delete_old_data)


def _forget_old_users() -> None:
    if kept := days():
        memories.forget_older_than(cutoff := timezone.now() - timedelta(days=kept))
        connections.forget_older_than(cutoff)


def delete_old_sheets() -> None:
    if kept := days():
        sheets.delete_older_than(timezone.now() - timedelta(days=kept))


def delete_a_batch() -> int | None:
    """Returns how many conversations it deleted, or None if none is old enough."""
    if not (kept := days()) or not (found := list(_expired(kept).values_list("id", flat=True)[:BATCH])):
        return None
    deleting.forget_copies(Conversation.objects.filter(id__in=found))
    with transaction.atomic():
        locked = deleting.lock(Conversation.objects.filter(id__in=found))
        still_expired = list(_expired(kept).filter(id__in=locked).values_list("id", flat=True))
        deleting.delete(still_expired)
    return len(still_expired)


def _expired(kept: int) -> QuerySet[Conversation]:
    """The conversations that are old enough to delete.

    One that a test case was made from stays, because erasing its user finds the case only through it.
    """
    cutoff = timezone.now() - timedelta(days=kept)
    is_a_source = Exists(Case.objects.filter(source=OuterRef("id")))
    is_open = ~Q(status__in=FINISHED) | Q(due_at__isnull=False)  # a run that has ended may still have a reminder
    is_being_told = Exists(Notification.objects.filter(run=OuterRef("id"), state=Notification.State.SENDING))
    needed = Run.objects.filter(is_open | Q(finished_at__gte=cutoff) | is_a_source | is_being_told)
    recent = Message.objects.filter(run=None, created_at__gte=cutoff)
    has_none = [~Exists(rows.filter(conversation=OuterRef("id"))) for rows in (needed, recent)]
    return Conversation.objects.filter(*has_none, created_at__lt=cutoff)
