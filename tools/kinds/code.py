"""A tool that runs sandboxed Python."""

from collections.abc import Collection, Iterator

from tools import sandbox, templates
from tools.contract import ToolCall, ToolKind
from tools.values import Json


class CodeTool(ToolKind):
    kind = "code"

    code: sandbox.Source
    arguments: dict[str, Json] | None = None  # in place of the call's own, as when main needs `user`

    def problems(self, arguments: Collection[str]) -> Iterator[str]:
        return sandbox.signature_problems(self.code, arguments if self.arguments is None else self.arguments)

    def templates(self) -> Json:
        return self.arguments

    async def call(self, call: ToolCall) -> Json:
        if self.arguments is None:
            return await sandbox.run(self.code, call.scope["args"])
        return await sandbox.run(self.code, templates.render(self.arguments, call.scope, optional=["args"]))
