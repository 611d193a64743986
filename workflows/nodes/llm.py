from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field, StrictBool

from tools import templates, users
from tools.contract import ToolSpec
from tools.forms import shown
from tools.schemas import Schema
from tools.values import Json
from workflows.engine.contract import NodeKind, Outcome, RunContext
from workflows.llm.loop import Task, converse
from workflows.llm.prompt import CHOICES

STARTER_PROMPT = """You are a helpful assistant. Use the tools to look things up and to act.
If something that a tool needs is missing or unclear, ask. Never guess.
If a message holds several requests, handle each of them.
Answer briefly, in the user's language."""

REASON_FIRST = (
    "Before you answer or call a tool, reason step by step between <think> and </think>, at the very start of your "
    "reply. The user does not see that part."
)


class Llm(NodeKind):
    """Asks a model, and runs the tools that it calls until it has an answer."""

    kind = "llm"
    title = "LLM"
    starter = {"system": STARTER_PROMPT, "temperature": 0}
    outputs = ("text", "data")

    model: Annotated[str, shown("Model", widget="model")]
    tools: Annotated[list[str], shown("Tools", widget="tools")] = []
    system: Annotated[str, shown("Instructions", widget="prompt")] = ""
    reason_first: Annotated[
        StrictBool, shown("Reason step by step first", "The trace shows the reasoning. The end user does not see it.")
    ] = False
    temperature: Annotated[float | None, shown("Temperature", "0 makes tool calls the most consistent.")] = Field(
        default=None, ge=0, le=2
    )
    prompt: Annotated[str, shown("Prompt", widget="prompt", advanced=True)] = "{{ message }}"
    tool_choice: Annotated[str, shown("Tool choice", widget="tool_choice", advanced=True)] = "auto"
    max_rounds: Annotated[int, shown("Most rounds of calls", advanced=True)] = Field(default=8, ge=1, le=50)
    output_schema: Annotated[
        Schema | None,
        shown("Structured output", "Later nodes read these fields under data.", widget="schema", advanced=True),
    ] = None
    speak: Annotated[
        StrictBool | None,
        shown("Show the answer to the end user", "By default yes, unless the output is structured.", advanced=True),
    ] = None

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

    def output_schemas(self, tools: Mapping[str, ToolSpec]) -> dict[str, Json]:
        return {"data": self.output_schema}

    async def run(self, context: RunContext) -> Outcome:
        # Only the day, and last, so that providers' caches keep the rest of the prompt.
        today = f"Today is {context.began:%A, %Y-%m-%d}, in the time zone {context.began.tzinfo}."
        parts = [templates.render_text(self.system, context.scope), REASON_FIRST if self.reason_first else "", today]
        allowed = [name for name in self.tools if users.belongs_to(context.tools[name].only_for, context.scope["user"])]
        can_be_forced = self.tool_choice in allowed or (self.tool_choice in CHOICES and allowed)
        task = Task(
            model=context.models[self.model],
            system="\n\n".join(filter(None, parts)),
            question=templates.render_text(self.prompt, context.scope),
            tools=[context.tools[name] for name in allowed],
            tool_choice=self.tool_choice if can_be_forced else "auto",
            temperature=self.temperature,
            max_rounds=self.max_rounds,
            output_schema=self.output_schema,
            speak=self.output_schema is None if self.speak is None else self.speak,
        )
        text, data = await converse(context, task)
        return Outcome({"text": text, "data": data})
