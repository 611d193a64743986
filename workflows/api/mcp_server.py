"""An MCP server whose tools are the published workflows. It keeps no session, so any web process can answer."""

from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError

from tools.errors import Refusal, explain
from tools.values import Json, NotJson, as_text, parse
from workflows.actions import releases, runs, unattended
from workflows.actions.callers import Caller
from workflows.api import guard
from workflows.engine.graph import Graph
from workflows.engine.plan import inputs_schema
from workflows.runtime import database, following, plans

USER_HEADER = "x-callboard-user"  # a header, as an argument would let the client's model choose whom it acts for


async def respond(caller: Caller, scope: Json, receive: guard.Receive, send: guard.Send) -> None:
    user = guard.headers_of(scope).get(USER_HEADER, "").encode("latin-1").decode(errors="replace")

    async def list_tools(*_: Any) -> types.ListToolsResult:
        graphs = await database.run(lambda: [plans.of_release(each.id).graph for each in releases.live_for(caller)])
        return types.ListToolsResult(tools=[_as_tool(graph) for graph in graphs])

    async def call_tool(_context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            return await _run(caller, call.name, call.arguments or {}, user)
        except ValidationError as error:
            return _failed("; ".join(explain(error)))
        except (Refusal, NotJson) as refusal:
            return _failed(str(refusal))

    server = Server("Callboard", version=version("callboard"), on_list_tools=list_tools, on_call_tool=call_tool)
    transport = StreamableHTTPSessionManager(server, stateless=True)
    async with transport.run():
        await transport.handle_request(scope, receive, send)


def _as_tool(graph: Graph) -> types.Tool:
    fields: dict[str, Json] = {
        "message": {"type": "string", "description": "What to say to this assistant."},
        "conversation_id": {"type": "string", "description": "From an earlier result, to carry that conversation on."},
    }
    schema: dict[str, Json] = {"type": "object", "properties": fields, "required": ["message"]}
    if inputs := inputs_schema(graph):
        fields["inputs"] = {"type": "object", **inputs}
        schema |= {name: fields["inputs"].pop(name) for name in ("$defs", "definitions") if name in inputs}
        schema["required"] += ["inputs"] if inputs.get("required") else []
    description = graph.description or ". ".join(filter(None, [graph.name or graph.slug, graph.greeting]))
    return types.Tool(name=graph.slug, title=graph.name or None, description=description, input_schema=schema)


async def _run(caller: Caller, slug: str, arguments: dict[str, Json], user: str) -> types.CallToolResult:
    if "message" not in arguments:
        raise Refusal("The argument message is required.")
    fields = {name: arguments[name] for name in ("message", "inputs", "conversation_id") if arguments.get(name)}
    request = runs.RunRequest(**fields, user=parse(user) if user.startswith("{") else {"id": user} if user else {})
    run = await database.run(runs.start, caller, slug, request, unattended=True)
    ending = await following.until_at_rest(run.id, lambda: runs.describe(caller, run.id))
    if reason := unattended.shortfall(run.id, ending):
        return _failed(reason)
    result = {name: ending[name] for name in ("answer", "output", "conversation_id")}
    return types.CallToolResult(content=[types.TextContent(text=as_text(result))], structured_content=result)


def _failed(reason: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=reason)], is_error=True)
