"""The audit log. An entry is written in the transaction of the change that it tells of."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Literal

from django.utils import timezone

from tools.base.values import Json
from tools.models import Versioned
from workflows.actions.principals import Principal
from workflows.models import AuditEntry

Action = Literal[
    "workflow.created",
    "workflow.edited",
    "workflow.imported",
    "workflow.published",
    "workflow.unpublished",
    "workflow.deleted",
    "release.tried",
    "release.made_live",
    "release.withdrawn",
    "trigger.paused",
    "trigger.resumed",
    "trigger.run",
    "tool.switched_off",
    "tool.switched_on",
    "test_set.changed",
    "test_set.deleted",
    "tool.saved",
    "tool.tried",
    "tool.renamed",
    "tool.deleted",
    "model.saved",
    "model.renamed",
    "model.deleted",
    "knowledge.saved",
    "knowledge.deleted",
    "web_source.saved",
    "web_source.deleted",
    "document.saved",
    "document.limited",
    "document.deleted",
    "secret.set",
    "secret.allowed",
    "secret.deleted",
    "secret.rotated",
    "variable.set",
    "variable.deleted",
    "connection.made",
    "connection.ended",
    "backup.restored",
    "retention.set",
    "user.exported",
    "user.erased",
    "key.created",
    "key.revoked",
    "person.invited",
    "person.uninvited",
    "person.joined",
    "person.changed",
    "person.removed",
    "person.let_back_in",
    "person.linked",
    "person.renamed",
    "person.signed_in",
    "person.refused",
    "person.used_a_link",
    "password.offered",
    "password.changed",
    "call.decided",
    "conversation.taken_over",
    "conversation.handed_back",
    "question.answered",
    "claim.taken_over",
    "mark.lifted",
    "notification.sent_again",
    "run.resumed",
    "run.reviewed",
    "runs.exported",
    "sheet.started",
    "sheet.paused",
    "sheet.resumed",
    "sheet.cancelled",
    "sheet.retried",
    "sheet.exported",
    "sheet.deleted",
    "wait.ended",
]

ONE_SITTING = timedelta(minutes=15)


def record(principal: Principal, action: Action, subject: str, **details: Json) -> None:
    AuditEntry.objects.create(actor=principal.name, action=action, subject=subject, details=details)


def record_versions(principal: Principal, action: Action, saved: Iterable[Versioned]) -> None:
    """Records tools or models that were saved together, of which an import can have thousands."""
    AuditEntry.objects.bulk_create(
        AuditEntry(actor=principal.name, action=action, subject=each.name, details={"version": each.version})
        for each in saved
    )


def record_edit(principal: Principal, slug: str) -> None:
    """Records an edit. A draft is saved at every pause in typing, so one person's consecutive saves share one entry."""
    recent = AuditEntry.objects.filter(
        at__gt=timezone.now() - ONE_SITTING, action__startswith="workflow.", subject=slug
    )
    if recent.order_by("-id").values_list("actor", "action").first() != (principal.name, "workflow.edited"):
        record(principal, "workflow.edited", slug)


def has(action: Action, subject: str) -> bool:
    return AuditEntry.objects.filter(action=action, subject=subject).exists()
