"""Listing and calling an MCP server's tools. Each exchange has a session of its own, so users share no state."""

import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from importlib.metadata import version

import httpx2
from mcp import Client, ClientSession, MCPError, types
from mcp.client import Transport
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.inbound import find_invalid_x_mcp_header
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from tools.base.errors import Failure, Unavailable
from tools.base.phrases import join, t
from tools.base.values import Json, clean_text, dump, long_decimals
from tools.connections.client import Connection
from tools.contract import ToolCall
from tools.http import egress
from tools.kinds.mcp import McpTool
from tools.mcp import over_http, over_stdio, results
from tools.mcp.address import ServerAddress
from tools.mcp.raw_answer import RawAnswer
from tools.services import Services

MAX_TOOLS = 5000
MAX_PAGES = 500

_CALLBOARD = types.Implementation(name="Callboard", version=version("callboard"))
# The error codes that mean that the server refused the call. Other codes prove nothing, as the SDK makes them up itself
# for an answer that it could not read.
_TURNED_DOWN = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)

logging.getLogger("mcp.client").setLevel(logging.CRITICAL)  # it quotes answers, which may echo a secret


class _Listing:
    """Takes the tools out of each page before the SDK sees it, because the SDK rejects a page for one bad tool."""

    def __init__(self, wanted: str | None = None) -> None:
        self._wanted = wanted
        self._page: list[Json] = []

    async def intercept(self, message: Json, call_next: Callable[[Json], Awaitable[Json]]) -> Json:
        answer = await call_next(message)
        if message.method != "tools/list" or not isinstance(answer.get("tools"), list):
            return answer
        self._page = [each if isinstance(each, dict) else {} for each in answer["tools"]]
        return answer | {"tools": [each for each in self._page if self._wanted and each.get("name") == self._wanted]}

    async def pages(self, session: ClientSession) -> AsyncIterator[list[Json]]:
        cursor = None
        for _ in range(MAX_PAGES):
            cursor = (await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor))).next_cursor
            yield self._page
            if not cursor:
                return
        raise Unavailable(t("The MCP server's list of tools goes on for more than {limit} pages.", limit=MAX_PAGES))


async def list_tools(
    address: ServerAddress, scope: dict[str, Json], services: Services, connection: Connection | None = None
) -> list[Json]:
    """Each tool as the server wrote it, beside the fault in its x-mcp-header marks, if any."""
    listing = _Listing()

    async def work(session: ClientSession) -> list[Json]:
        tools: list[Json] = []
        async for page in listing.pages(session):
            tools += page
            if len(tools) > MAX_TOOLS:
                raise Failure(t("The MCP server has more than {limit:,} tools.", limit=MAX_TOOLS))
        return [[each, find_invalid_x_mcp_header(each.get("inputSchema"))] for each in tools]

    call = ToolCall(scope, "read", "", math.inf, services, conceal=lambda _: None, connection=connection)
    found: list[Json] = await _exchange(address, call, listing, RawAnswer(), work)
    return found


async def call_tool(tool: McpTool, arguments: dict[str, Json], call: ToolCall) -> Json:
    name = tool.tool
    listing, raw = _Listing(name), RawAnswer()
    if too_long := long_decimals(arguments):
        raise Failure(
            t(
                "{number} has more digits than can be sent to an MCP server. Round it, or send it as text.",
                number=too_long[0],
            )
        )
    meta: Json = None if call.effect == "read" else {"callboard/idempotencyKey": call.idempotency_key}
    if call.wire is not None:
        call.wire["request"] = f"tools/call {name}\n\n{dump(arguments)}"

    async def work(session: ClientSession) -> Json:
        if tool.url and session.protocol_version in MODERN_PROTOCOL_VERSIONS:
            # Only the list tells the SDK which arguments the server also wants as headers.
            async for page in listing.pages(session):
                if any(each.get("name") == name for each in page):
                    break
        try:
            # Not Client.call_tool, which sends the call again after some answers.
            result = await session.call_tool(name, arguments, meta=meta, allow_input_required=True)
        except MCPError as error:
            if error.code not in _TURNED_DOWN:
                raise
            call.progress = "not acted on"
            raise Failure(t("The MCP server refused the call: {message}", message=clean_text(error.message))) from None
        if call.wire is not None:
            call.wire["response"] = result.model_dump_json(by_alias=True, exclude_unset=True)
        # The result is read before the session closes, because time may run out during that.
        return await results.value(tool, result, raw, call)

    return await _exchange(tool, call, listing, raw, work)


async def _exchange(
    address: ServerAddress,
    call: ToolCall,
    listing: _Listing,
    raw: RawAnswer,
    work: Callable[[ClientSession], Awaitable[Json]],
) -> Json:
    link, answers = None, []
    if address.url:
        link = over_http.Link(address.filled_url(call.scope), address.filled_headers(call.scope), call, raw)
    try:
        async with AsyncExitStack() as stack:
            if link:
                client = await stack.enter_async_context(_client(link.transport(), "auto", listing))
            else:
                client = await _local_client(
                    stack, partial(over_stdio.transport, str(address.server), call, raw), listing
                )
            answers.append(await work(client.session))
    except Exception as error:  # noqa: BLE001  (what is not the server's doing is raised again)
        if not answers:  # an error while closing the session does not spoil an answer already received
            raise _in_words(error, link) from None
    return answers[0]


def _client(transport: Transport, mode: str, listing: _Listing) -> Client:
    return Client(
        transport,
        mode=mode,
        client_info=_CALLBOARD,
        middleware=[listing.intercept],
        cache=None,
        validate_tool_results=False,
    )


async def _local_client(stack: AsyncExitStack, start: Callable[[], Transport], listing: _Listing) -> Client:
    """Connects to a local server with the older handshake first.

    A server built on an early SDK crashes on the request that opens the newer protocol.
    """
    try:
        return await stack.enter_async_context(_client(start(), "legacy", listing))
    except* MCPError as refusals:
        if refusals.subgroup(ConnectionClosedError):
            raise
    return await stack.enter_async_context(_client(start(), "auto", listing))


def _in_words(error: Exception, link: over_http.Link | None) -> Exception:
    match error:
        case ExceptionGroup():
            found = [_in_words(each, link) for each in error.exceptions]
            return next((each for each in found if isinstance(each, Failure)), found[0])
        case httpx2.HTTPError():
            return egress.as_failure(error)
        case MCPError():
            refusal, wait = (link.refusal, link.retry_after) if link else ("", None)
            reason = join(": ", filter(None, [refusal, clean_text(str(error))]))
            return Unavailable(t("The MCP server failed: {reason}", reason=reason), retry_after=wait)
        case ValidationError() | RuntimeError():
            return Unavailable(t("The server's answer does not follow a known version of MCP."))
    return error
