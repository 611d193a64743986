from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar

from pydantic import StrictBool

from tools import schemas, templates
from tools.contract import ToolSpec
from tools.errors import suggest
from tools.forms import shown
from tools.values import Json
from workflows.engine.contract import Explained, NodeKind, Outcome, RunContext


class Tool(NodeKind):
    """Calls one tool, through the same checks as a model's call."""

    kind = "tool"
    outputs: ClassVar[tuple[str, ...]] = ("result",)

    tool: Annotated[str, shown("Tool", widget="tool")]
    arguments: Annotated[dict[str, Json] | str, shown("Arguments", widget="arguments")] = {}
    confirm: Annotated[StrictBool, shown("Ask the end user first", "A tool that is set to ask always does.")] = False

    def templates(self) -> Json:
        return self.arguments

    def tool_names(self) -> list[str]:
        return [self.tool]

    def problems(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        if isinstance(self.arguments, dict):
            parameters = tools[self.tool].parameters
            for name in self.arguments.keys() - schemas.declared(parameters, self.arguments).keys():
                # A mistyped optional argument would be dropped, and the call would mean something else.
                if hint := suggest(name, schemas.properties(parameters).keys() - self.arguments.keys()):
                    yield f"the tool {self.tool} has no argument {name}{hint}"

    def warnings(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        for name in tools[self.tool].parameters.get("required", []):
            if isinstance(self.arguments, dict) and name not in self.arguments:
                yield f"fill in the argument {name}: the tool needs it"

    def output_schemas(self, tools: Mapping[str, ToolSpec]) -> dict[str, Json]:
        return {"result": tools[self.tool].output_schema}

    async def run(self, context: RunContext) -> Outcome:
        arguments = templates.render(self.arguments, context.scope, optional=["inputs"])
        result = await context.call_tool("call", self.tool, arguments, confirm=self.confirm)
        if result.error is not None:
            raise Explained(result.error, result.shown or result.error)
        return Outcome({"result": result.value})
