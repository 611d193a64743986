"""How a chat's messages travel: over a WebSocket or, where a proxy blocks that, by POST and server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_POST

from tools.base.values import Json, dump
from workflows.api import guard
from workflows.api.chat import Chat
from workflows.api.json_api import error_response, event_stream

LAST_WORDS = ("gone", "away")


class ChatSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    chat: Chat | None = None

    async def __call__(self, *args: Any) -> None:
        try:
            await super().__call__(*args)
        finally:
            if self.chat:
                self.chat.close()

    def new_chat(self, slug: str) -> Chat:
        return Chat(slug, (self.scope.get("client") or [""])[0], self.tell)

    async def connect(self) -> None:
        self.chat = self.new_chat(self.scope["url_route"]["kwargs"]["slug"])
        await (self.accept() if comes_from_our_page(guard.headers_of(self.scope)) else self.close())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        assert self.chat
        await self.chat.receive(text_data or "")

    async def tell(self, message: dict[str, Json]) -> None:
        with suppress(OSError, RuntimeError):  # the visitor has gone
            await self.send(dump(message), close=message["type"] in LAST_WORDS)


@require_POST
async def over_http(request: HttpRequest, slug: str) -> HttpResponseBase:
    """The body is a `hello`. Alone it opens a stream. With another message on the next line, that gets its answers."""
    if not comes_from_our_page({name.lower(): value for name, value in request.headers.items()}):
        return error_response(403, "Only the chat's own page may use this.")
    hello, _, message = request.body.decode(errors="replace").strip().partition("\n")
    told: asyncio.Queue[dict[str, Json]] = asyncio.Queue(0 if message else 100)
    chat = Chat(slug, request.META.get("REMOTE_ADDR", ""), told.put, follows=not message)
    await chat.receive(hello)
    greeting = told.get_nowait()
    if not message:
        return event_stream(_lines(chat, greeting, told))
    if greeting["type"] != "welcome":
        return _as_json([greeting])
    await chat.receive(message)
    return _as_json([told.get_nowait() for _ in range(told.qsize())])


def _as_json(messages: list[dict[str, Json]]) -> HttpResponse:
    return HttpResponse(dump(messages), content_type="application/json")  # JsonResponse would round long decimals


async def _lines(chat: Chat, greeting: dict[str, Json], told: asyncio.Queue[dict[str, Json]]) -> AsyncIterator[str]:
    message = greeting
    try:
        yield f"data: {dump(message)}\n\n"
        while greeting["type"] == "welcome" and message["type"] not in LAST_WORDS:
            yield f"data: {dump(message := await told.get())}\n\n"
    finally:
        chat.close()


def comes_from_our_page(headers: dict[str, str]) -> bool:
    """Checks the Host and Origin headers.

    A browser lets any site's page open a socket, but names that site in Origin.
    """
    host = headers.get("host", "")
    return guard.is_our_host(host) and ("origin" not in headers or headers["origin"].partition("://")[2] == host)
