"""Reading the log of notifications, and sending one again."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tools.base.errors import NotFound
from tools.base.phrases import t
from tools.base.values import dump, shorten
from workflows.actions import audit, releases
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.notify_rule import EventType
from workflows.models import Notification
from workflows.notifications import sending

LONGEST_SHOWN = 10_000

State = Literal["sending", "sent", "failed"]


@dataclass
class NotificationEntry:
    id: UUID
    run_id: UUID
    type: EventType
    tool: str
    arguments: str | None  # as JSON, unless it had to be shortened
    state: State
    attempts: int
    error: str | None
    created_at: datetime
    tried_at: datetime | None
    due_at: datetime | None


def of_workflow(principal: Principal, slug: str, *, only_unsent: bool = False) -> QuerySet[Notification]:
    """The newest first."""
    principal.require(Permission.VIEW_RUNS)
    found = Notification.objects.filter(workflow=releases.workflow_named(principal, slug, "id")).defer("details")
    if principal.slugs is not None:  # a nested workflow's own rules are part of that workflow
        for inside in found.values_list("inside", flat=True).distinct():
            found = found if all(map(principal.reaches, inside)) else found.exclude(inside=inside)
    return (found.exclude(state=Notification.State.SENT) if only_unsent else found).order_by("-created_at", "id")


def entry_for(row: Notification) -> NotificationEntry:
    return NotificationEntry(
        id=row.id,
        run_id=row.run_id,
        type=cast(EventType, row.type),
        tool=row.rule["tool"],
        arguments=None if row.arguments is None else shorten(dump(row.arguments), LONGEST_SHOWN),
        state=cast(State, row.state),
        attempts=row.attempts,
        error=row.error or None,
        created_at=row.created_at,
        tried_at=row.tried_at,
        due_at=row.due_at,
    )


@transaction.atomic
def send_again(principal: Principal, notification_id: UUID) -> Notification:
    """Sends it now, with the same arguments and Idempotency-Key. If it fails, the waits begin again at the shortest."""
    principal.require(Permission.MANAGE_RUNS)
    within_reach = Notification.objects.filter(principal.within_reach("workflow__slug"), id=notification_id)
    if not (row := within_reach.select_for_update(of=["self"]).first()):
        raise NotFound(t("There is no notification {id}.", id=notification_id))
    if row.attempts:  # otherwise its first attempt is about to be made
        row.state, row.attempts_before, row.due_at = Notification.State.SENDING, row.attempts, timezone.now()
        row.save(update_fields=["state", "attempts_before", "due_at"])
        sending.SEND_AGAIN.add(str(row.id), str(row.id))
        audit.record(principal, "notification.sent_again", row.rule["tool"], run=str(row.run_id))
    return row
