import re
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, StrictBool

from tools import arguments, users
from tools.base import languages
from tools.base.definition import Definition
from tools.base.errors import Failure, suggest
from tools.base.forms import shown
from tools.base.parts import FilePart
from tools.base.phrases import t
from tools.base.values import Json, as_text, dump
from tools.contract import ToolSpec
from tools.kinds.knowledge import KnowledgeTool
from tools.schema import schemas
from tools.schema.schemas import Schema
from tools.search.catalogue import LIKELY, Catalogue
from tools.templating import templates
from workflows.engine.contract import NodeKind, Outcome, RunContext
from workflows.engine.handoffs import LONGEST_SILENCE
from workflows.engine.history import said
from workflows.llm import passages
from workflows.llm.loop import Loop, Task
from workflows.llm.offering import Narrowing
from workflows.llm.prompt import CHOICES, offered_name
from workflows.nodes.reply import Joins

STARTER_PROMPT = """You are a helpful assistant. Use the tools to look things up and to act.
If something that a tool needs is missing or unclear, ask. Never guess.
If a message holds several requests, handle each of them.
Answer briefly, in the user's language."""

HANDED_OVER = t("It stopped, as it handed the conversation to staff. That is over now: do not call it again for this.")
MOST_STOPS = 4  # which is all that OpenAI takes
EXAMPLES = "Examples of choosing tools. Their values are not this user's."
REASON_FIRST = (
    "Before you answer or call a tool, reason step by step between <think> and </think>, at the very start of your "
    "reply. The user does not see that part."
)


Words = Annotated[str, BeforeValidator(lambda given: ", ".join(map(str, given)) if isinstance(given, list) else given)]


class ExampleCall(Definition):
    tool: str
    arguments: dict[str, Json] = {}  # with none, it shows only which tool to choose

    def __str__(self) -> str:
        return offered_name(self.tool) + (f" with {as_text(self.arguments)}" if self.arguments else "")

    def problems(self, tool: ToolSpec) -> Iterator[str]:
        """Whatever would be dropped or refused, were a model to make this call."""
        undeclared = self.arguments.keys() - schemas.declared(tool.parameters, self.arguments).keys()
        for name in sorted(undeclared):
            yield t(
                "an example gives {tool} the argument {name}, which it does not have: change it under Examples",
                tool=self.tool,
                name=name,
            )
        if self.arguments and not undeclared:
            try:
                arguments.check(tool.parameters, self.arguments, date.today())  # noqa: DTZ011  (any day will do)
            except Failure as failure:
                yield t(
                    "an example's call of {tool} would be refused: change it under Examples. {failure}",
                    tool=self.tool,
                    failure=failure,
                )


class Example(Definition):
    message: str = Field(min_length=1, max_length=4000)
    calls: list[ExampleCall] = []

    def __str__(self) -> str:
        return f"- For {dump(self.message)}, call {', and '.join(map(str, self.calls)) or 'no tool'}."


class Line(Definition):
    author: Literal["user", "assistant"]
    text: str


class Llm(NodeKind):
    """Asks a model, and runs the tools that it calls until it has an answer."""

    kind = "llm"
    title = "LLM"
    starter = {"system": STARTER_PROMPT}
    outputs = ("text", "data", "calls")

    model: Annotated[str, shown("Model", widget="model")]
    tools: Annotated[list[str], shown("Tools", widget="tools")] = []
    system: Annotated[languages.Text, shown("Instructions", widget="translated")] = ""
    passages_from: Annotated[
        str | None,
        shown(
            "Passages for every message",
            "This tool searches for each message first, so the model need not call it. It suits small models.",
            widget="knowledge_tool",
        ),
    ] = None
    add_citations: Annotated[
        StrictBool,
        shown(
            "Add citations for it",
            "For a model that is too small to cite. Its answer is matched, by its words, to the passages above.",
        ),
    ] = False
    reason_first: Annotated[
        StrictBool, shown("Reason step by step first", "The trace shows the reasoning. The end user does not see it.")
    ] = False
    ask_user: Annotated[
        StrictBool,
        shown("Let it ask the user, with choices", "When it asks, the run ends there. The answer is the next message."),
    ] = False
    see_calls: Annotated[
        StrictBool,
        shown("Let it see other nodes' calls", "With their results, such as an order that another node looked up."),
    ] = False
    reminders: Annotated[
        StrictBool,
        shown("Let it set reminders", "It can also list and cancel them. A reminder arrives in the user's chat."),
    ] = False
    hand_over: Annotated[
        StrictBool,
        shown("Let it hand over to staff", "When the user asks for a person, or it cannot help. The run ends there."),
    ] = False
    temperature: Annotated[
        float | None,
        shown(
            "Temperature",
            "A low one, such as 0, makes calls more consistent. Leave it empty for Gemini 3 and models that reason.",
        ),
    ] = Field(default=None, ge=0, le=2)
    prompt: Annotated[str, shown("Prompt", widget="prompt", advanced=True)] = "{{ message }}"
    turns: Annotated[
        int | None,
        shown(
            "Earlier turns that it sees",
            "By default the whole conversation. With a number, only what was said in those turns, and its prompt.",
            advanced=True,
        ),
    ] = Field(default=None, ge=0, le=1000)
    lead_in: Annotated[
        list[Line],
        shown(
            "Messages before the conversation",
            "Such as a sample exchange. Each has an author, user or assistant, and a text.",
            widget="json",
            advanced=True,
        ),
    ] = Field(default=[], max_length=100)
    files: Annotated[
        str | list[str] | None,
        shown(
            "Files that it is given",
            "By default those of the message. A template that gives files or their ids, or [] for none.",
            widget="json",
            advanced=True,
        ),
    ] = None
    tool_choice: Annotated[str, shown("Tool choice", widget="tool_choice", advanced=True)] = "auto"
    max_rounds: Annotated[int, shown("Most rounds of calls", advanced=True)] = Field(default=8, ge=1, le=50)
    hand_over_timeout: Annotated[
        int,
        shown(
            "Seconds to wait for staff",
            "After it hands over. If nobody has written by then, the user is told so.",
            advanced=True,
        ),
    ] = Field(default=600, ge=1, le=int(LONGEST_SILENCE.total_seconds()))
    examples: Annotated[
        list[Example],
        shown("Examples", "Messages with the calls that they should lead to.", widget="json", advanced=True),
    ] = Field(default=[], max_length=50)
    fallback_model: Annotated[
        str | None, shown("Fallback model", "Asked when the first one fails.", widget="spare_model", advanced=True)
    ] = None
    max_tools: Annotated[
        int, shown("Most tools offered", "With more, the likely ones are picked for each message.", advanced=True)
    ] = Field(default=LIKELY, ge=1, le=1000)
    group_rules: Annotated[
        dict[str, Words],
        shown(
            "Words that pick a group",
            "A group of tools, and its words with commas between.",
            widget="pairs",
            advanced=True,
        ),
    ] = {}
    router_model: Annotated[
        str | None,
        shown(
            "Router model", "A cheap model that picks the group of tools first.", widget="spare_model", advanced=True
        ),
    ] = None
    output_schema: Annotated[
        Schema | None,
        shown("Structured output", "Later nodes read these fields under data.", widget="schema", advanced=True),
    ] = None
    may_misfit: Annotated[
        StrictBool, shown("Carry on if the answer does not fit", "Its data is then null.", advanced=True)
    ] = False
    speak: Annotated[
        StrictBool | None,
        shown("Show the answer to the end user", "By default yes, unless the output is structured.", advanced=True),
    ] = None
    joins: Joins = False
    add_date: Annotated[StrictBool, shown("Tell it today's date", advanced=True)] = True
    max_tokens: Annotated[
        int | None, shown("Most tokens in a reply", "The model's own limit holds too.", advanced=True)
    ] = Field(default=None, gt=0, le=10**7)
    top_p: Annotated[float | None, shown("Top P", advanced=True)] = Field(default=None, ge=0, le=1)
    stop: Annotated[
        list[Annotated[str, Field(min_length=1, max_length=1000)]],
        shown("Stop sequences", "The reply ends before the first of these.", widget="json", advanced=True),
    ] = Field(default=[], max_length=MOST_STOPS)
    keep_calls: Annotated[
        StrictBool,
        shown("Give later nodes its calls", "Under calls: each one's tool, arguments, ok and result.", advanced=True),
    ] = False

    _catalogue: Catalogue | None = PrivateAttr(None)
    _sound_examples: list[Example] | None = PrivateAttr(None)

    @property
    def continues_a_message(self) -> bool:
        return self.joins

    def templates(self) -> Json:
        return [self.system, self.prompt, self.files, *(line.text for line in self.lead_in)]

    def tool_names(self) -> list[str]:
        return list(dict.fromkeys([*self.tools, self.passages_from])) if self.passages_from else self.tools

    def model_names(self) -> list[str]:
        return [self.model, *filter(None, (self.fallback_model, self.router_model))]

    def problems(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        if self.tool_choice not in (*CHOICES, *self.tools):
            yield t(
                "tool_choice is {tool_choice}, but must be {choices} or one of the node's tools",
                tool_choice=self.tool_choice,
                choices=", ".join(CHOICES),
            )
        if self.tool_choice == "required" and not self.tools:
            yield t("tool_choice is required, but the node has no tools")
        if self.passages_from and not isinstance(tools[self.passages_from].implementation, KnowledgeTool):
            yield t("passages come from a knowledge tool, and {name} is not one", name=self.passages_from)
        if self.add_citations and not self.passages_from:
            yield t("citations can be added only to a node that is given passages for every message")
        for name in sorted({call.tool for each in self.examples for call in each.calls} - set(self.tools)):
            yield t("an example calls {name}, which is not one of the node's tools", name=name)
        for call in (call for each in self.examples for call in each.calls if call.tool in self.tools):
            yield from call.problems(tools[call.tool])
        groups = {group for name in self.tools if (group := tools[name].group)}
        for group in sorted(self.group_rules.keys() - groups):
            yield t("none of the node's tools is in the group {group}{hint}", group=group, hint=suggest(group, groups))

    def warnings(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        if (self.router_model or self.group_rules) and len(self.tools) <= self.max_tools:
            yield t("groups are used only above {max_tools} tools, so every tool is offered", max_tools=self.max_tools)
        elif self.router_model and not any(tools[name].group for name in self.tools):
            yield t("the router has nothing to pick from: give the tools groups")

    def output_schemas(self, tools: Mapping[str, ToolSpec]) -> dict[str, Json]:
        return {"data": self.output_schema}

    async def run(self, context: RunContext) -> Outcome:
        # The prompt gives the date but not the time, and gives it last, so that providers' caches keep the rest.
        today = f"Today is {context.began:%A, %Y-%m-%d}, in the time zone {context.began.tzinfo}."
        user = context.scope["user"]
        allowed = [name for name in self.tools if users.belongs_to(context.tools[name].only_for, user)]
        examples = self._examples_that_fit(context.tools) if self.examples else []
        shown_examples = [str(each) for each in examples if all(call.tool in allowed for call in each.calls)]
        parts = [
            templates.render_text(languages.pick(self.system, languages.of_user(user)), context.scope),
            "\n".join([EXAMPLES, *shown_examples]) if shown_examples else "",
            REASON_FIRST if self.reason_first else "",
            today if self.add_date else "",
        ]
        can_be_forced = self.tool_choice in allowed or (self.tool_choice in CHOICES and allowed)
        question = templates.render_text(self.prompt, context.scope)
        may_hand_over = self.hand_over and context.can_hand_over
        task = Task(
            models=[context.models[name] for name in (self.model, self.fallback_model) if name],
            system="\n\n".join(filter(None, parts)),
            question=question,
            passages=await self._passages(context, question) if self.passages_from else None,
            tools=[context.tools[name] for name in allowed],
            narrowing=self._narrowing(context, allowed) if len(allowed) > self.max_tools else None,
            may_ask=self.ask_user,
            may_remind=self.reminders,
            staff_timeout=timedelta(seconds=self.hand_over_timeout) if may_hand_over else None,
            sees_calls=self.see_calls,
            tool_choice=self.tool_choice if can_be_forced else "auto",
            temperature=self.temperature,
            max_rounds=self.max_rounds,
            output_schema=self.output_schema,
            speak=self.output_schema is None if self.speak is None else self.speak,
            turns=self.turns,
            lead_in=[said(line.author, templates.render_text(line.text, context.scope)) for line in self.lead_in],
            files=None if self.files is None else await self._files(context),
            may_misfit=self.may_misfit,
            max_tokens=self.max_tokens,
            top_p=self.top_p,
            stop=self.stop,
        )
        loop = Loop(context, task)
        ending = await loop.run()
        output = {"text": ending.text, "data": ending.data} | ({"calls": loop.calls} if self.keep_calls else {})
        if ending.has_handed_over:
            return Outcome(output, is_final=True, why_final=HANDED_OVER)
        return Outcome(output, is_final=ending.is_a_question)

    async def _files(self, context: RunContext) -> list[FilePart]:
        given = templates.render(self.files, context.scope, optional=context.may_be_missing)
        listed = filter(None, given if isinstance(given, list) else [given])
        ids = [as_text(each.get("id") if isinstance(each, dict) else each) for each in listed]
        return await context.services.files.find(ids) if ids else []

    async def _passages(self, context: RunContext, question: str) -> passages.Given | None:
        return await passages.search_for(context, str(self.passages_from), question, adds_citations=self.add_citations)

    def _examples_that_fit(self, tools: Mapping[str, ToolSpec]) -> list[Example]:
        """The examples whose calls are valid. Publishing refuses invalid ones, but a stored release may hold one."""
        if self._sound_examples is None:
            self._sound_examples = [
                each
                for each in self.examples
                if all(call.tool in tools and not any(call.problems(tools[call.tool])) for call in each.calls)
            ]
        return self._sound_examples

    def _narrowing(self, context: RunContext, allowed: list[str]) -> Narrowing:
        def catalogue() -> Catalogue:
            self._catalogue = self._catalogue or Catalogue([context.tools[name] for name in dict.fromkeys(self.tools)])
            return self._catalogue

        rules = {group: re.findall(r"[^,，、\s][^,，、]*(?<!\s)", words) for group, words in self.group_rules.items()}
        router = context.models[self.router_model] if self.router_model else None
        return Narrowing({name: context.tools[name] for name in allowed}, self.max_tools, catalogue, rules, router)
