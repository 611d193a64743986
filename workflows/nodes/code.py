import asyncio
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from tools.base import languages
from tools.base.errors import Failure
from tools.base.forms import shown
from tools.base.phrases import t
from tools.base.values import Json
from tools.contract import ToolSpec
from tools.sandbox import source
from tools.schema import schemas
from tools.schema.schemas import Schema
from tools.templating import templates
from workflows.engine.contract import NodeKind, Outcome, RunContext
from workflows.engine.steps import StepKind
from workflows.llm import local


class Code(NodeKind):
    """Runs Python in a sandbox."""

    kind = "code"
    starter = {"arguments": {"text": "{{ message }}"}, "code": "def main(text):\n    return len(text)\n"}
    outputs = ("result",)

    arguments: Annotated[dict[str, Json], shown("Arguments", widget="fields")] = {}
    code: Annotated[source.Source, shown("Code", "main gets the arguments by name.", widget="python")]
    timeout: Annotated[float, shown("Timeout in seconds", advanced=True)] = Field(default=15, gt=0, le=600)
    output_schema: Annotated[
        Schema | None,
        shown("Shape of the result", "The node fails if its result does not fit.", widget="schema", advanced=True),
    ] = None

    def warnings(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        return source.signature_problems(self.code, self.arguments)

    def templates(self) -> Json:
        return self.arguments

    def output_schemas(self, tools: Mapping[str, ToolSpec]) -> dict[str, Json]:
        return {"result": self.output_schema}

    async def run(self, context: RunContext) -> Outcome:
        arguments = templates.render(self.arguments, context.scope, optional=context.may_be_missing)
        user, meanwhile = context.scope["user"], list[asyncio.Task[None]]()

        def notify(text: languages.Text) -> None:
            context.notify(languages.pick(text, languages.of_user(user)))
            # The sandbox is being built. The local model's first download need not wait for that to end.
            if text and any(model.local for model in context.models.values()):
                meanwhile.append(asyncio.create_task(_start_the_local_model()))

        async def execute() -> Json:
            try:
                return await context.services.run_code(self.code, arguments, self.timeout, user, notify)
            except TimeoutError:
                raise Failure(t("The code timed out after {timeout:g} seconds.", timeout=self.timeout)) from None
            finally:
                for waiting in meanwhile:
                    waiting.cancel()  # the download goes on

        result = await context.step("main", StepKind.CODE, execute, {"arguments": arguments})
        if self.output_schema and (broken := await asyncio.to_thread(schemas.violations, self.output_schema, result)):
            raise Failure(t("The code's result does not fit output_schema: {broken}.", broken=broken))
        return Outcome({"result": result})


async def _start_the_local_model() -> None:
    with suppress(Failure):  # the node that asks the model reports it
        await local.endpoint(lambda *_: None)
