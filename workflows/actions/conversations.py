"""Reading a conversation, and listing those that a key can follow."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import F

from tools.base.errors import NotFound
from tools.base.parts import text_in
from tools.base.phrases import t
from tools.base.values import Json, clean_text
from workflows.actions import paging, releases
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.models import Conversation, Handover, Message
from workflows.runtime.store import plans


@dataclass(frozen=True)
class Wanted:
    """The filters of a list. A blank one lets everything through."""

    workflow: str = ""
    user_id: str = ""
    conversation_key: str = ""
    with_staff: bool | None = None


def page(principal: Principal, wanted: Wanted, cursor: str, limit: int) -> dict[str, Json]:
    """The newest first, without builders' tests."""
    principal.require(Permission.RUN)
    rows = principal.conversations().filter(paging.after(cursor), tester=None)
    if wanted.workflow:
        rows = rows.filter(release__workflow=releases.workflow_named(principal, wanted.workflow, "id"))
    if wanted.user_id:
        rows = rows.filter(user_id=clean_text(wanted.user_id))
    if wanted.conversation_key:
        rows = rows.filter(conversation_key=clean_text(wanted.conversation_key))
    if wanted.with_staff:  # there are few, and this finds them through an index
        rows = rows.filter(id__in=Handover.objects.filter(ended_at=None).values("conversation"))
    elif wanted.with_staff is not None:
        rows = rows.filter(with_staff=False)
    found = list(rows.annotate(slug=F("release__workflow__slug")).order_by(*paging.NEWEST)[: limit + 1])
    return {
        "conversations": [_about(each, each.slug) for each in found[:limit]],
        "next": paging.cursor_at(found[limit - 1]) if len(found) > limit else None,
    }


def describe(principal: Principal, conversation_id: UUID) -> dict[str, Json]:
    try:
        conversation = principal.conversations().get(id=conversation_id)
    except Conversation.DoesNotExist:
        raise NotFound(t("There is no conversation {conversation_id}.", conversation_id=conversation_id)) from None
    slug = plans.of_release(conversation.release_id).graph.slug
    return _about(conversation, slug) | {"messages": said_in(conversation.id)}


def _about(conversation: Conversation, slug: str) -> dict[str, Json]:
    return {
        "id": str(conversation.id),
        "with": "staff" if conversation.with_staff else "assistant",
        "workflow": slug,
        "user_id": conversation.user_id or None,
        "conversation_key": conversation.conversation_key or None,
        "created_at": conversation.created_at.isoformat(),
    }


def said_in(conversation_id: UUID) -> list[dict[str, Json]]:
    """What the user wrote and what they were told, in order. It holds no call, and no text that a node kept back."""
    rows = Message.objects.filter(conversation=conversation_id).exclude(seen_by="node").defer("details")
    names = dict(rows.filter(author="staff").values_list("id", "details"))
    return [
        {"author": row.author, "text": text_in(row.parts), "parts": row.parts}
        | {"run_id": row.run_id and str(row.run_id), "created_at": row.created_at.isoformat()}
        | ({"name": name} if (name := (names.get(row.pk) or {}).get("name")) else {})
        for row in rows
        if row.parts
    ]
