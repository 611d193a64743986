"""An MCP server whose tools are the published workflows. It keeps no session, so any web process can answer."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from importlib.metadata import version
from itertools import count
from typing import Any
from uuid import UUID

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError

from tools.base import languages
from tools.base.errors import Refusal, explain
from tools.base.values import Json, NotJson, as_text, parse
from workflows.actions import releases, runs, starting, unattended
from workflows.actions.principals import Principal
from workflows.api import guard
from workflows.engine.plan import inputs_schema
from workflows.models import MOVING, Run, Source
from workflows.runtime.store import database, plans

USER_HEADER = "x-callboard-user"  # a header, as an argument would let the client's model choose whom it acts for
PROGRESS_SECONDS = 15  # clients give up on a call that reports no progress for a minute


async def respond(principal: Principal, scope: Json, receive: guard.Receive, send: guard.Send) -> None:
    headers = guard.headers_of(scope)

    async def list_tools(*_: Any) -> types.ListToolsResult:
        tools = await database.run(lambda: [_as_tool(each.id) for each in releases.live_for(principal)])
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            written = parse((await context.request.body()).decode())  # the SDK's own reading rounds long numbers
            request = _request(written["params"].get("arguments") or {}, headers.get(USER_HEADER, ""))
            run = await starting.start(
                principal, call.name, request, headers.get("idempotency-key", ""), Source.UNATTENDED
            )
            return await _result(run, context.session.report_progress)
        except ValidationError as error:
            return _failed("; ".join(explain(error)))
        except (Refusal, NotJson) as refusal:
            return _failed(str(refusal))

    server = Server("Callboard", version=version("callboard"), on_list_tools=list_tools, on_call_tool=call_tool)
    transport = StreamableHTTPSessionManager(server, stateless=True)
    async with transport.run():
        await transport.handle_request(scope, receive, send)


@lru_cache(maxsize=4096)
def _as_tool(release_id: UUID) -> types.Tool:
    """Kept apart from the plans, as there may be more live workflows than their cache holds."""
    graph = plans.of_release(release_id).graph
    fields: dict[str, Json] = {
        "message": {"type": "string", "description": "What to say to this assistant."},
        "conversation_id": {"type": "string", "description": "From an earlier result, to carry that conversation on."},
    }
    schema: dict[str, Json] = {"type": "object", "properties": fields, "required": ["message"]}
    if inputs := inputs_schema(graph):
        fields["inputs"] = {"type": "object", **inputs}
        schema |= {name: fields["inputs"].pop(name) for name in ("$defs", "definitions") if name in inputs}
        schema["required"] += ["inputs"] if inputs.get("required") else []
    description = graph.description or ". ".join(filter(None, [graph.name_in(), languages.pick(graph.greeting)]))
    return types.Tool(
        name=graph.slug, title=languages.pick(graph.name) or None, description=description, input_schema=schema
    )


def _request(arguments: dict[str, Json], user_header: str) -> runs.RunRequest:
    if "message" not in arguments:
        raise Refusal("The argument message is required.")
    try:
        user = user_header.encode("latin-1").decode()
    except UnicodeDecodeError:
        raise Refusal("The header X-Callboard-User must be UTF-8.") from None
    fields = {name: arguments[name] for name in ("message", "inputs", "conversation_id") if arguments.get(name)}
    return runs.RunRequest(**fields, user=parse(user) if user.startswith("{") else {"id": user} if user else {})


async def _result(run: Run, report: Callable[[float], Awaitable[None]]) -> types.CallToolResult:
    for beat in count(1):
        ending = await unattended.until_answered(run, PROGRESS_SECONDS)
        if ending["status"] not in MOVING:
            break
        await report(beat)
    if reason := unattended.shortfall(run.id, ending):
        return _failed(reason)
    if run.was_for_staff:
        return _failed("Staff have this conversation, and were given the message. Their answers do not come here.")
    result = {name: ending[name] for name in ("answer", "output", "conversation_id")}
    return types.CallToolResult(content=[types.TextContent(text=as_text(result))], structured_content=result)


def _failed(reason: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=reason)], is_error=True)
