"""Links into the builder, for messages that staff read elsewhere. Each needs a login."""

from uuid import UUID

from django.conf import settings


def to_run(run_id: UUID) -> str:
    return f"{settings.PUBLIC_URL}/runs/{run_id}"


def to_conversation(conversation_id: UUID, wait_id: UUID | None = None) -> str:
    """Opens it in the Inbox, at one of its waits. Someone who has no Inbox is sent on to the conversation's runs."""
    return f"{settings.PUBLIC_URL}/inbox/{conversation_id}" + (f"?item={wait_id}" if wait_id else "")


def for_templates(conversation_id: UUID) -> dict[str, dict[str, str]]:
    return {"conversation": {"id": str(conversation_id), "link": to_conversation(conversation_id)}}
