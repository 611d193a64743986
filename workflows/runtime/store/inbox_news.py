"""Tells the open Inboxes, in any process, that something in them has changed. They then read it from SQL."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from uuid import UUID

from workflows.runtime.store import plans, wakeups

_CHANNEL, _EVERYONE = "callboard:inbox", UUID(int=0)


def send_on_commit(release_id: UUID, conversation_id: UUID) -> None:
    wakeups.send_on_commit(_CHANNEL, _EVERYONE, f"{plans.of_release(release_id).graph.slug} {conversation_id}")


def receiving(on_change: Callable[[str, str], None], on_a_gap: Callable[[], None]) -> AbstractAsyncContextManager[None]:
    """`on_change` gets a workflow's slug and a conversation's id. `on_a_gap` is called if news may have been lost."""
    return wakeups.receiving(_CHANNEL, _EVERYONE, lambda news: on_change(*news.split()) if news else on_a_gap())
