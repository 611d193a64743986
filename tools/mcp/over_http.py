"""Streamable HTTP through the guarded clients, watching how far a tool call gets."""

import json
from collections.abc import AsyncGenerator
from functools import partial
from typing import Any

import httpx2
from mcp.client import Transport
from mcp.client.streamable_http import streamable_http_client

from tools.contract import ToolCall
from tools.http import egress, proxy_answers, retry_after
from tools.mcp.raw_answer import RawAnswer

GOODBYE_SECONDS = 2


class Link(httpx2.AsyncClient):
    """The HTTP client that the SDK is given. It has one call's headers, and no connections of its own."""

    def __init__(self, url: str, headers: dict[bytes, bytes], call: ToolCall, raw: RawAnswer) -> None:
        self._guarded = egress.client_for_writes() if call.effect == "write" else egress.client()
        super().__init__(transport=httpx2.AsyncBaseTransport(), timeout=self._guarded.timeout, headers=headers)
        if b"user-agent" not in headers:
            self.headers["User-Agent"] = self._guarded.headers["User-Agent"]
        self._url, self._call, self._raw = url, call, raw
        self.refusal = ""  # the status of the latest request, if it failed: the SDK does not tell it
        self.retry_after: float | None = None  # set if that refusal may pass

    def transport(self) -> Transport:
        return streamable_http_client(self._url, http_client=self, max_sse_event_size=egress.MAX_RESPONSE)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        send = partial(self._send_once, request, options)
        if not self._call.connection:
            return await send()
        return await self._call.connection.send(request, send, did_nothing=lambda: request.method == "POST")

    async def _send_once(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        message = json.loads(await request.aread() or "{}")
        is_the_call = message.get("method") == "tools/call"
        if is_the_call:
            self._raw.clear()
            request.extensions = {**request.extensions, "on_sending": self._note_sending}
            if self._call.effect != "read":
                request.headers.setdefault("Idempotency-Key", self._call.idempotency_key)
        elif request.method == "DELETE":  # it ends the session, and may be sent when the tool's time has run out
            request.extensions = {**request.extensions, "timeout": httpx2.Timeout(GOODBYE_SECONDS).as_dict()}
        try:
            response = await self._guarded.send(request, **options)
        except httpx2.ProxyError:
            if is_the_call:
                self._call.progress = "not acted on"
            raise
        self._keep_bytes_of(response)
        status = response.status_code
        if "id" in message:
            self.refusal = "" if response.is_success else f"HTTP {status}"
            self.retry_after = retry_after.of_response(response)
        if is_the_call and (response.is_client_error or status in (307, 308) or proxy_answers.is_busy_server(response)):
            self._call.progress = "not acted on"
        return response

    def _keep_bytes_of(self, response: httpx2.Response) -> None:
        chunks = response.aiter_bytes

        async def kept(chunk_size: int | None = None) -> AsyncGenerator[bytes, None]:
            async for chunk in chunks(chunk_size):
                self._raw.add(chunk)
                yield chunk

        response.aiter_bytes = kept  # type: ignore[method-assign]

    def _note_sending(self) -> None:
        self._call.progress = "sent"
