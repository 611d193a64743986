"""Claims on conversations, which keep two members of staff from answering at once.

Every check and change holds the conversation's lock, as a reply and a decision do. A claim needs no job to end it: it
lapses when its owner has done nothing in the conversation for a while.
"""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tools.base.errors import Conflict, NotFound
from tools.base.phrases import t
from workflows.actions import audit
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.models import Conversation, InboxClaim
from workflows.runtime.store import inbox_news, lifecycle, plans, waits

LASTS = timedelta(minutes=15)


def in_force() -> QuerySet[InboxClaim]:
    return InboxClaim.objects.filter(until__gt=timezone.now())


def conversation_for(principal: Principal, conversation_id: UUID) -> Conversation:
    if found := principal.attended_conversations().filter(id=conversation_id).first():
        return found
    raise NotFound(t("There is no conversation {conversation_id}.", conversation_id=conversation_id))


def locked_for(principal: Principal, conversation_id: UUID) -> Conversation:
    return lifecycle.locked_conversation(conversation_for(principal, conversation_id).id)


@transaction.atomic
def claim(principal: Principal, conversation_id: UUID, taken_from: str = "") -> None:
    """Claims the conversation, or renews one's own claim.

    To take over a colleague's claim, name them. If a third person has it by now, this is refused.
    """
    conversation = locked_for(principal, conversation_id)
    if taken_from and _other_owner(principal, conversation) == taken_from:
        slug = plans.of_release(conversation.release_id).graph.slug
        audit.record(principal, "claim.taken_over", slug, conversation=str(conversation.id), owner=taken_from)
        drop(conversation)
    hold(principal, conversation)


@transaction.atomic
def release(principal: Principal, conversation_id: UUID) -> None:
    conversation = locked_for(principal, conversation_id)
    check(principal, conversation)
    drop(conversation)


def check(principal: Principal, conversation: Conversation) -> None:
    """Refuses to act in a locked conversation that someone else has claimed."""
    principal.require(Permission.DECIDE, Permission.TEST)
    if owner := _other_owner(principal, conversation):
        raise Conflict(t("{owner} has claimed this conversation. Take it over in the Inbox first.", owner=owner))


def hold(principal: Principal, conversation: Conversation) -> None:
    """Checks the claim on a locked conversation, and gives it to a person. A key gets none, as it cannot release it."""
    check(principal, conversation)
    if principal.person_id and principal.can(Permission.DECIDE):
        fields = {"owner": principal.name, "until": timezone.now() + LASTS}
        InboxClaim.objects.update_or_create(conversation_id=conversation.id, defaults=fields)
        inbox_news.send_on_commit(conversation.release_id, conversation.id)


def drop(conversation: Conversation) -> None:
    if InboxClaim.objects.filter(conversation=conversation.id).delete()[0]:
        inbox_news.send_on_commit(conversation.release_id, conversation.id)


def drop_if_done(conversation: Conversation) -> None:
    """Ends the claim once nothing is left to do, so that all staff are told of the conversation's next item."""
    if not conversation.with_staff and not waits.for_staff_in(conversation.id):
        drop(conversation)


def _other_owner(principal: Principal, conversation: Conversation) -> str | None:
    others = in_force().filter(conversation=conversation.id).exclude(owner=principal.name)
    return others.values_list("owner", flat=True).first()
