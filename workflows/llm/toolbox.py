"""The tools of one node's loop: which are offered, and what comes of each call that the model makes."""

import asyncio
from datetime import timedelta

from tools import arguments
from tools.base.errors import ErrorCode, Failure
from tools.base.parts import form_parts, text_in
from tools.base.phrases import t
from tools.base.values import Json
from tools.contract import ToolResult, ToolSpec
from workflows.engine.contract import Halt, RunContext
from workflows.engine.history import Call, Message, Turn
from workflows.engine.questions import Question
from workflows.engine.steps import StepKey, StepKind
from workflows.llm.built_in import ASK_USER, HAND_OVER, REMINDERS, SEARCH_TOOLS
from workflows.llm.offering import FOUND, Narrowing
from workflows.llm.prompt import Prompt, offered_name

MAX_CALLS_IN_A_REPLY = 50
ASKED = "The user has been asked. Their next message is the answer."
STAFF_ASKED = "Staff have been asked, as this run has no user."
STAFF_DECLINED = "Staff declined to answer. Do not ask it again."
_TEXT = {"type": "string", "x-title": {"en": "Answer", "zh": "回答"}}
FREE_ANSWER = {"type": "object", "properties": {"answer": _TEXT}, "required": ["answer"]}
ASKS_FIRST = t("The call was not run, as you also asked the user a question. Make it once they have answered.")
HANDS_OVER_FIRST = t("The call was not run, as you also handed the conversation to staff.")
STAFF_CAME, NOBODY_CAME = "Staff took the conversation, and have handed it back.", "Nobody on the staff came."


class Toolbox:
    def __init__(
        self,
        context: RunContext,
        tools: list[ToolSpec],
        narrowing: Narrowing | None,
        *,
        may_ask: bool,
        may_remind: bool,
        staff_timeout: timedelta | None,
    ) -> None:
        """With a `staff_timeout`, the model may hand over."""
        self._staff_timeout = staff_timeout
        self.staff_came: bool | None = None  # set once the model has handed over, and the conversation is back
        self._context, self._narrowing = context, narrowing
        self._own = {offered_name(tool.name): tool for tool in tools}
        options = ((SEARCH_TOOLS, narrowing), (ASK_USER, may_ask), (HAND_OVER, staff_timeout))
        built_in = [tool for tool, is_on in options if is_on]
        built_in += REMINDERS if may_remind else ()
        self._built_in = {tool.name: tool for tool in built_in if tool.name not in self._own}
        self._picked = [tool.name for tool in tools]
        self.made: list[dict[str, Json]] = []  # every call so far, with the result that the model was given

    async def prepare(self, earlier: list[Turn], question: str, tool_choice: str) -> None:
        if self._narrowing:
            self._picked = await self._narrowing.pick(self._context, earlier, question)
            self._add([tool_choice] if tool_choice in self._narrowing.tools else [])

    def offered(self, round_number: int) -> dict[str, ToolSpec]:
        built_in = self._built_in
        if self._staff_timeout and self._context.is_just_back_from_staff(str(round_number)):
            built_in = {name: tool for name, tool in built_in.items() if tool is not HAND_OVER}
        return {(alias := offered_name(name)): self._own[alias] for name in self._picked} | built_in

    def note_in(self, reply: Message) -> None:
        if self._narrowing:
            reply["offered"] = list(self._picked)

    async def answer(self, key: str, reply: Message, prompt: Prompt) -> str | None:
        """Gives each call its result. Returns the question, if the model has put one to the user.

        The calls run at the same time, and one that has to wait holds up none of the others.
        """
        calls, offered = reply["calls"], {} if prompt.tool_choice == "none" else prompt.offered
        asking = next((call for call in calls if offered.get(call["name"]) is ASK_USER), None)
        handing_over = next((call for call in calls if offered.get(call["name"]) is HAND_OVER), None)
        alone = handing_over or asking
        # A tool that was left out only to save tokens may still be called, as one from an earlier turn often is.
        usable = offered | (self._own if prompt.tool_choice in ("auto", "required") else {})
        results: dict[int, ToolResult] = {}

        async def run(number: int, call: Call) -> None:
            refusal = self._refusal(number, call, usable, offered) or (
                Failure(HANDS_OVER_FIRST if handing_over else ASKS_FIRST) if alone and call is not alone else None
            )
            try:
                results[number] = await self._run(StepKey(key).call(number), call, refusal, usable)
                call["result"] = results[number].as_parts()
            except Halt as halt:
                call["result"] = ToolResult(error=halt.meanwhile).as_parts()
                if halt.if_withdrawn:
                    call["if_withdrawn"] = ToolResult(error=halt.if_withdrawn).for_model()
                raise

        for raised in await asyncio.gather(*(run(*each) for each in enumerate(calls, 1)), return_exceptions=True):
            if raised:
                raise raised
        for number, call in enumerate(calls, 1):
            name = usable[call["name"]].name if call["name"] in usable else call["name"]
            is_ok = results[number].error is None
            told = text_in(call["result"])
            self.made.append({"tool": name, "arguments": call["arguments"], "ok": is_ok, "result": told})
            if is_ok and call is asking and not self._context.asks_staff:
                return self._put_to_the_user(**results[number].value)
            if is_ok and usable[call["name"]] is SEARCH_TOOLS:
                self._add(results[number].value)
        return None

    def _refusal(
        self, number: int, call: Call, usable: dict[str, ToolSpec], offered: dict[str, ToolSpec]
    ) -> Failure | None:
        if number > MAX_CALLS_IN_A_REPLY:
            return Failure(
                t("The call was not run: one reply may make at most {limit} calls.", limit=MAX_CALLS_IN_A_REPLY)
            )
        if call["name"] not in usable:
            return Failure(
                t(
                    "There is no tool {name}. The tools are: {offered}.",
                    name=call["name"],
                    offered=", ".join(offered) or "none",
                ),
                code=ErrorCode.NO_SUCH_TOOL,
            )
        if "unreadable" in call:
            return arguments.InvalidArguments(
                t(
                    "The call was not run. {unreadable} Make the call again with one complete JSON object.",
                    unreadable=call["unreadable"],
                )
            )
        return None

    async def _run(self, key: StepKey, call: Call, refusal: Failure | None, usable: dict[str, ToolSpec]) -> ToolResult:
        if not refusal and call["name"] not in self._built_in:
            return await self._context.call_tool(key, usable[call["name"]].name, call["arguments"], by_model=True)

        async def work() -> Json:
            if refusal:
                return {"error": str(refusal), "code": refusal.code}
            tool = self._built_in[call["name"]]
            try:
                given = arguments.check(tool.parameters, call["arguments"], self._context.began.date())[0]
                if tool in REMINDERS:
                    return {"value": await self._context.use_reminders(key, tool.name, given)}
            except Failure as failure:
                return {"error": str(failure), "code": failure.code}
            if tool is ASK_USER:
                return {"value": given, "shown": STAFF_ASKED if self._context.asks_staff else ASKED}
            if tool is HAND_OVER:
                return {"value": given}
            return await self._search(given["query"])

        request = {"tool": call["name"], "arguments": call["arguments"]}
        result = ToolResult(**await self._context.step(key, StepKind.TOOL, work, request))
        if result.error is None and self._built_in[call["name"]] is ASK_USER and self._context.asks_staff:
            return await self._ask_staff(key, **result.value)
        if result.error is None and self._built_in[call["name"]] is HAND_OVER:
            return await self._hand_over(key, **result.value)
        return result

    async def _hand_over(self, key: StepKey, reason: str) -> ToolResult:
        assert self._staff_timeout
        self.staff_came = await self._context.hand_over(key, reason, self._staff_timeout, by_model=True)
        return ToolResult(shown=STAFF_CAME if self.staff_came else NOBODY_CAME)

    async def _ask_staff(self, key: StepKey, question: str, choices: list[str] | None = None) -> ToolResult:
        """No next message will come, so the run waits, and the answer is the call's result."""
        asked = Question(question=question)
        asked |= {"choices": list(dict.fromkeys(choices))} if choices else {"form": FREE_ANSWER}
        if not (given := await self._context.ask_the_user(key, asked)):
            return ToolResult(shown=STAFF_DECLINED)
        answer = given["value"] if choices else given["value"]["answer"]
        return ToolResult(answer, shown=f"Staff answered: {answer}")

    async def _search(self, query: str) -> Json:
        assert self._narrowing
        found = (await asyncio.to_thread(self._narrowing.search, query))[:FOUND]
        words = f"You can now call: {', '.join(map(offered_name, found))}." if found else "No tool matches these words."
        return {"value": found, "shown": words}

    def _add(self, names: list[str]) -> None:
        self._picked = list(dict.fromkeys([*self._picked, *names]))

    def _put_to_the_user(self, question: str, choices: list[str] | None = None) -> str:
        choices = list(dict.fromkeys(choices or []))
        text = "\n\n".join(filter(None, [question, "\n".join(f"- {choice}" for choice in choices)]))
        self._context.present("question", text, question=question, choices=choices)
        parts = form_parts(text, {"question": question, "choices": choices})
        self._context.remember({"author": "assistant", "parts": parts, "seen_by": "all"})
        return text
