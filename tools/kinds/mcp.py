"""A tool that calls one tool of an MCP server."""

import asyncio
from importlib import import_module
from typing import Annotated

from pydantic import Field

from tools import templates
from tools.contract import ToolCall, ToolKind
from tools.forms import shown
from tools.mcp.address import ServerAddress
from tools.values import Json


class McpTool(ServerAddress, ToolKind):
    """Calls a tool of an MCP server."""

    kind = "mcp"
    title = "MCP tool"
    credential_fields = ("token",)

    tool: Annotated[str, Field(min_length=1), shown("Name on the server")]
    arguments: Annotated[
        dict[str, Json],
        shown("Fixed arguments", "Added to the call's own, and they win over those.", widget="fields", advanced=True),
    ] = {}

    def templates(self) -> Json:
        return [super().templates(), self.arguments]

    async def call(self, call: ToolCall) -> Json:
        own = {name: value for name, value in call.scope["args"].items() if name not in self.arguments}
        arguments = own | templates.render(self.arguments, call.scope, optional=["args"])
        client = await asyncio.to_thread(import_module, "tools.mcp.client")  # the SDK is slow to import, and large
        return await client.call_tool(self, self.tool, arguments, call)
