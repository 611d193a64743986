"""Private notes on a conversation. Writing one needs no claim, so that colleagues can advise whoever has it."""

from uuid import UUID

from django.db import transaction

from tools.base.errors import Forbidden, Refusal
from tools.base.phrases import t
from tools.base.values import Json, clean_text
from workflows.actions import claims
from workflows.actions.principals import Principal
from workflows.models import StaffNote
from workflows.runtime.store import inbox_news, plans

LONGEST = 10_000


@transaction.atomic
def add(principal: Principal, conversation_id: UUID, text: str) -> None:
    conversation = claims.locked_for(principal, conversation_id)
    if not 0 < len(text := clean_text(text).strip()) <= LONGEST:
        raise Refusal(t("A note holds from 1 to {limit:,} characters.", limit=LONGEST))
    masked = plans.of_release(conversation.release_id).mask(text)
    StaffNote.objects.create(conversation_id=conversation.id, author=principal.name, text=masked)
    inbox_news.send_on_commit(conversation.release_id, conversation.id)


@transaction.atomic
def delete(principal: Principal, conversation_id: UUID, note_id: int) -> None:
    conversation = claims.locked_for(principal, conversation_id)
    note = StaffNote.objects.filter(conversation=conversation.id, id=note_id)
    if note.exclude(author=principal.name).exists():
        raise Forbidden(t("Only a note's author can delete it."))
    note.delete()
    inbox_news.send_on_commit(conversation.release_id, conversation.id)


def exported(conversation_id: UUID) -> list[Json]:
    """For the export of a user's data. Who wrote a note is about staff, and is left out."""
    return list(StaffNote.objects.filter(conversation=conversation_id).order_by("id").values("created_at", "text"))
