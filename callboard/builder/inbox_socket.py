"""Tells a builder's page when to read the Inbox again.

No data travels here: the page reads it through the routes, which check who is asking.
"""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import Any
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http.cookie import parse_cookie
from pydantic import BaseModel, ValidationError

from callboard.accounts import logins
from tools.base.values import dump
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.api import guard
from workflows.api.chat_transports import comes_from_our_page
from workflows.runtime.store import database, inbox_news, wakeups

BEAT_SECONDS = 15
PAUSE_SECONDS = 0.5  # changes that come sooner than this after a message share the next one


class Hello(BaseModel):
    """The page says it again whenever it opens another conversation."""

    conversation: UUID | None = None


class InboxSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    _telling: asyncio.Task[None] | None = None

    async def __call__(self, *args: Any) -> None:
        try:
            await super().__call__(*args)
        finally:
            self._stop()

    async def connect(self) -> None:
        await (self.accept() if comes_from_our_page(guard.headers_of(self.scope)) else self.close())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        self._stop()
        try:
            hello = Hello.model_validate_json(text_data or "")
        except ValidationError:
            await self.close()
        else:
            self._telling = asyncio.create_task(self._tell_and_close(hello.conversation))

    def _stop(self) -> None:
        if self._telling:
            self._telling.cancel()

    async def _tell_and_close(self, watched: UUID | None) -> None:
        with suppress(OSError, RuntimeError):  # the page has gone
            with suppress(*database.UNAVAILABLE):  # the page connects again
                await self._tell(watched)
            await self.close()

    async def _tell(self, watched: UUID | None) -> None:
        """Goes on for as long as the person is signed in and may use the Inbox, which it checks before each message."""
        if not (principal := await database.run(self._principal)):
            return
        if watched and not await database.run(principal.attended_conversations().filter(id=watched).exists):
            watched = None
        stale, has_news = set[str](), asyncio.Event()

        def mark(*parts: str) -> None:
            stale.update(parts)
            has_news.set()

        def on_change(slug: str, conversation_id: str) -> None:
            if principal and principal.reaches(slug):
                mark("list", *["conversation"] * (conversation_id == str(watched)))

        async with AsyncExitStack() as listeners:
            await listeners.enter_async_context(inbox_news.receiving(on_change, lambda: mark("list", "conversation")))
            if watched:
                said_more = wakeups.listening(wakeups.CONVERSATION, watched, lambda: mark("conversation"))
                await listeners.enter_async_context(said_more)
            await self.send(dump({"type": "welcome", "stale": ["conversation", "list"]}))
            while True:
                await wakeups.is_set_within(has_news, BEAT_SECONDS)
                before, principal = principal, await database.run(self._principal)
                if not principal or principal != before:
                    return
                message = dump({"type": "news", "stale": sorted(stale)})
                stale.clear()
                has_news.clear()
                await self.send(message)
                await asyncio.sleep(PAUSE_SECONDS)

    def _principal(self) -> Principal | None:
        cookies = parse_cookie(guard.headers_of(self.scope).get("cookie", ""))
        person = logins.person_with_session(cookies.get(settings.SESSION_COOKIE_NAME))
        return person.principal if person and person.principal.can(Permission.DECIDE) else None
