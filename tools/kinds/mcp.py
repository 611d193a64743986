"""A tool that calls one tool of an MCP server."""

import asyncio
import re
from importlib import import_module
from typing import Annotated

from pydantic import Field, StrictBool

from tools import credentials
from tools.base.forms import shown
from tools.base.values import Json
from tools.contract import ToolCall, ToolKind
from tools.http import formats
from tools.keyring import BLANK
from tools.mcp.address import ServerAddress
from tools.templating.templates import Scope


class McpTool(ServerAddress, ToolKind):
    """Calls a tool of an MCP server."""

    kind = "mcp"
    title = "MCP tool"
    credential_fields = ("token", "client_secret")

    tool: Annotated[str, Field(min_length=1), shown("Name on the server")]
    arguments: Annotated[
        dict[str, Json],
        shown("Fixed arguments", "Added to the call's own, and they win over those.", widget="fields", advanced=True),
    ] = {}
    errors_mean_not_done: Annotated[
        StrictBool,
        shown(
            "The server's errors mean that nothing was done",
            "Many servers report a crash as an error. Without this, staff check each write that answers with one.",
        ),
    ] = False

    def templates(self) -> Json:
        return [super().templates(), self.arguments]

    def target(self, scope: Scope) -> str:
        """The tool and its server for a trace, which shows no credential."""
        if not self.url:
            return f"{self.tool} @ {self.server}"
        hidden, _ = credentials.take_out({"url": self.url}, ())
        return f"{self.tool} @ {re.sub(r'[{][{].*?[}][}]', BLANK, hidden['url'])}"

    async def call(self, call: ToolCall) -> Json:
        own = {name: value for name, value in call.scope["args"].items() if name not in self.arguments}
        arguments = own | formats.render(self.arguments, call.scope)
        client = await asyncio.to_thread(import_module, "tools.mcp.client")  # the SDK is slow to import, and large
        return await client.call_tool(self, arguments, call)
