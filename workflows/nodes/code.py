import asyncio

from pydantic import Field

from tools import sandbox, templates
from tools.errors import Failure
from tools.values import Json
from workflows.engine.contract import NodeKind, Outcome, RunContext


class Code(NodeKind):
    """Calls `main` in sandboxed Python, passing the arguments by name."""

    kind = "code"
    outputs = ("result",)

    code: sandbox.Source
    arguments: dict[str, Json] = {}
    timeout: float = Field(default=15, gt=0, le=600)

    def templates(self) -> Json:
        return self.arguments

    async def run(self, context: RunContext) -> Outcome:
        arguments = templates.render(self.arguments, context.scope, optional=context.may_be_missing)

        async def execute() -> Json:
            try:
                async with asyncio.timeout(self.timeout):
                    return await sandbox.run(self.code, arguments)
            except TimeoutError:
                raise Failure(f"The code timed out after {self.timeout:g} seconds.") from None

        return Outcome({"result": await context.step("main", "code", execute, {"arguments": arguments})})
