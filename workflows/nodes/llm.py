from collections.abc import Iterator, Mapping

from pydantic import Field, StrictBool

from tools import templates
from tools.contract import ToolSpec
from tools.schemas import Schema
from tools.values import Json
from workflows.engine.contract import NodeKind, Outcome, RunContext
from workflows.llm.loop import Task, converse
from workflows.llm.prompt import CHOICES


class Llm(NodeKind):
    """Asks a model, and runs the tools that it calls until it has an answer."""

    kind = "llm"
    outputs = ("text", "data")

    model: str
    system: str = ""
    prompt: str = "{{ message }}"
    tools: list[str] = []
    tool_choice: str = "auto"  # auto, none, required or a tool's name
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_rounds: int = Field(default=8, ge=1, le=50)
    output_schema: Schema | None = None
    speak: StrictBool | None = None

    def templates(self) -> Json:
        return [self.system, self.prompt]

    def tool_names(self) -> list[str]:
        return self.tools

    def model_names(self) -> list[str]:
        return [self.model]

    def problems(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        if self.tool_choice not in (*CHOICES, *self.tools):
            yield f"tool_choice is {self.tool_choice}, but must be {', '.join(CHOICES)} or one of the node's tools"
        if self.tool_choice == "required" and not self.tools:
            yield "tool_choice is required, but the node has no tools"

    async def run(self, context: RunContext) -> Outcome:
        task = Task(
            model=context.models[self.model],
            system=templates.render_text(self.system, context.scope),
            question=templates.render_text(self.prompt, context.scope),
            tools=[context.tools[name] for name in self.tools],
            tool_choice=self.tool_choice,
            temperature=self.temperature,
            max_rounds=self.max_rounds,
            output_schema=self.output_schema,
            speak=self.output_schema is None if self.speak is None else self.speak,
        )
        text, data = await converse(context, task)
        return Outcome({"text": text, "data": data})
