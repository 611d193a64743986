"""The tool-calling loop: ask the model, run what it calls, and ask again until it answers."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from tools import arguments
from tools.base import languages
from tools.base.errors import Failure
from tools.base.parts import FilePart, files_in, form_parts
from tools.base.phrases import t
from tools.base.values import Json, NotJson, as_text
from tools.contract import ToolSpec
from tools.schema import schemas
from workflows.engine.contract import RunContext
from workflows.engine.handoffs import say_that_nobody_came
from workflows.engine.history import Message, Turn, said, text_of
from workflows.engine.model_spec import ModelSpec
from workflows.llm import attachments, structured
from workflows.llm.asking import Asker
from workflows.llm.offering import Narrowing
from workflows.llm.passages import Given
from workflows.llm.prompt import CHOICES, Prompt, as_seen_by, offered_name
from workflows.llm.providers import wire_schemas
from workflows.llm.toolbox import Toolbox

MAX_CORRECTIONS = 2


@dataclass(frozen=True)
class Task:
    models: list[ModelSpec]  # any after the first are fallbacks
    system: str
    question: str
    tools: list[ToolSpec]
    narrowing: Narrowing | None
    may_ask: bool
    may_remind: bool
    tool_choice: str
    temperature: float | None
    max_rounds: int
    output_schema: Json
    speak: bool
    sees_calls: bool = False  # those of other nodes too
    passages: Given | None = None
    staff_timeout: timedelta | None = None  # set if the model may hand over
    turns: int | None = None  # if set, it sees only what was said in this many earlier turns, and then its question
    lead_in: Sequence[Message] = ()  # what it is shown before the conversation
    files: list[FilePart] | None = None  # in place of those of the user's message
    may_misfit: bool = False  # an answer that does not fit the schema gives no data, and is no failure
    max_tokens: int | None = None
    top_p: float | None = None
    stop: Sequence[str] = ()


@dataclass(frozen=True)
class Ending:
    text: str
    data: Json = None  # the text as data, when there is an output schema
    is_a_question: bool = False
    has_handed_over: bool = False


class Loop:
    def __init__(self, context: RunContext, task: Task) -> None:
        self._context, self._task = context, task
        self._asker = Asker(context, task.models)
        self._toolbox = Toolbox(
            context,
            task.tools,
            task.narrowing,
            may_ask=task.may_ask,
            may_remind=task.may_remind,
            staff_timeout=task.staff_timeout,
        )
        self.calls = self._toolbox.made

    async def run(self) -> Ending:
        task, prompt = self._task, await self._opening_prompt()
        if task.passages:
            prompt = task.passages.added_to(prompt)
        can_see = any(model.vision for model in task.models)
        prompt = await attachments.opened(prompt, self._context.services.files, with_images=can_see)
        for round_number in range(1, task.max_rounds + 1):
            reply = await self._hear(str(round_number), prompt)
            if not reply["calls"]:
                break
            if question := await self._toolbox.answer(str(round_number), reply, prompt):
                return Ending(question, is_a_question=True)
            # The model is not asked again: staff have had the last word, and it must not hand over a second time.
            if (staff_came := self._toolbox.staff_came) is not None:
                return Ending("" if staff_came else await say_that_nobody_came(self._context), has_handed_over=True)
            # A forced tool_choice holds only for the first round. Otherwise the model could never answer.
            choice = "none" if prompt.tool_choice == "none" else "auto"
            prompt = replace(prompt, tools=self._toolbox.offered(round_number + 1), tool_choice=choice)
        else:
            reply = await self._hear("last", replace(prompt, is_closing=True))
            if reply["calls"] and not text_of(reply):
                raise Failure(
                    t(
                        "The model still wanted tools after {max_rounds} rounds, and gave no answer.",
                        max_rounds=task.max_rounds,
                    )
                )
        if task.output_schema is None:
            return Ending(text_of(reply))
        return await self._structured(replace(prompt, is_closing=True), reply)

    async def _opening_prompt(self) -> Prompt:
        task = self._task
        *earlier, current = self._turns_seen()
        await self._toolbox.prepare(earlier, task.question, task.tool_choice)
        system, schema = task.system, wire_schemas.for_models(task.output_schema)
        if schema is not None:
            system += f"\n\nGive your final answer as JSON alone, fitting this JSON Schema:\n{as_text(schema)}"
        return Prompt(
            system=system.strip("\n"),
            earlier=[list(task.lead_in), *earlier] if task.lead_in else earlier,
            current=self._with_the_question(current),
            tools=self._toolbox.offered(1),
            tool_choice=task.tool_choice if task.tool_choice in CHOICES else offered_name(task.tool_choice),
            temperature=task.temperature,
            output_schema=schema,
            max_tokens=task.max_tokens,
            top_p=task.top_p,
            stop=task.stop,
        )

    def _turns_seen(self) -> list[Turn]:
        task, turns, viewer = self._task, self._context.history(), self._context.node_id
        if task.turns is not None:
            turns, viewer = [*turns[-1 - task.turns : -1], turns[-1][:1]], ""  # as a node that wrote none of it
        return [as_seen_by(viewer, turn, with_all_calls=task.sees_calls) for turn in turns]

    def _with_the_question(self, turn: Turn) -> Turn:
        """The turn so far, ending in what the model is to answer."""
        opening, *rest = turn
        if self._task.files is not None:
            asked = said("user", self._task.question)
            asked["parts"] += self._task.files
            return [said("user", text_of(opening)), *rest, asked] if rest else [asked]
        if self._task.question != text_of(opening):
            asked = said("user", self._task.question)
            asked["parts"] += [] if rest else files_in(opening["parts"])
            return [*turn, asked] if rest else [asked]
        # After the user's answer to a node's question, their first message again would read as a new request.
        return turn if turn[-1]["author"] == "user" else [*turn, said("user", text_of(opening))]

    async def _hear(self, key: str, prompt: Prompt) -> Message:
        """Asks once, and adds the reply to the prompt and to the conversation."""
        streams = self._task.speak and self._task.output_schema is None  # a structured answer is checked first
        given = self._task.passages if self._task.output_schema is None else None
        reply = (await self._asker.ask(key, prompt, speak=streams, complete=given.with_marks if given else str)).message
        self._toolbox.note_in(reply)
        prompt.current.append(reply)
        self._context.remember(reply)
        return reply

    async def _structured(self, prompt: Prompt, reply: Message) -> Ending:
        schema = self._task.output_schema
        for correction in range(1, MAX_CORRECTIONS + 2):
            try:
                data = structured.read(text_of(reply))
                wrong = await asyncio.to_thread(schemas.violations, schema, data)
            except NotJson as error:
                wrong = t("it is not JSON ({error})", error=error)
            if not wrong:
                break
            if correction > MAX_CORRECTIONS:
                if self._task.may_misfit:
                    return Ending(text_of(reply))
                raise Failure(t("The model's answer does not fit output_schema: {wrong}.", wrong=wrong))
            again = f"That answer does not fit the schema: {wrong}. Answer again with the JSON alone."
            prompt.current.append(said("user", again))
            reply = await self._hear(f"correction-{correction}", prompt)
        text = text_of(reply)
        if self._task.speak:
            fields = arguments.labelled(schema, data, languages.of_user(self._context.scope["user"]))
            self._context.present("answer", as_text(data), fields=fields)
            reply["seen_by"], reply["parts"] = "all", form_parts(as_text(data), {"fields": fields})
        return Ending(text, data)
