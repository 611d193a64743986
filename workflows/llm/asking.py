"""Gets one usable reply: a failed attempt is remedied where it can be, and then the next model is asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from tools.errors import Failure
from workflows.engine.contract import AskingContext
from workflows.engine.history import Entry
from workflows.engine.model_spec import ModelSpec
from workflows.llm import habits, window
from workflows.llm.attempt import Attempt
from workflows.llm.prompt import Prompt, Reply

MAX_RETRIES = 2
MAX_ATTEMPTS = 12
FIRST_WAIT = 0.5
LONGEST_WAIT = 60
SHORTEN_TO = 0.7


@dataclass(frozen=True)
class Answer:
    reply: Reply
    entry: Entry  # the reply, as the conversation would remember it


class _GaveUp(Exception):
    pass


class Asker:
    """Serves one node. Once a model has failed it, the rest of its questions go straight to the next."""

    def __init__(self, context: AskingContext, models: Sequence[ModelSpec]) -> None:
        self._context, self._models = context, list(models)

    async def ask(self, key: str, prompt: Prompt, *, speak: bool = False) -> Answer:
        keys, reasons = (f"{key}/ask-{number}" for number in count(1)), []
        for model in list(self._models):
            try:
                return await self._ask(keys, model, prompt, speak=speak)
            except _GaveUp as reason:
                reasons.append(f"The model {model.name} failed: {reason}")
                self._models = self._models[1:] or self._models
        raise Failure(" ".join(reasons))

    async def _ask(self, keys: Iterator[str], model: ModelSpec, prompt: Prompt, *, speak: bool) -> Answer:
        known, tried, limit = habits.of(model.base_url, model.model), set[str](), window.limit_for(model, prompt)
        retries, wait, feedback = 0, 0.0, ""
        lessons = Entry(node=self._context.node_id, text="", spoken=speak)
        for _ in range(MAX_ATTEMPTS):
            fitted = window.fitted(prompt.followed_by(feedback) if feedback else prompt, limit)
            if lessons.get("forgets"):
                fitted = replace(fitted, current=[*fitted.current, lessons])
            attempt = Attempt(self._context, next(keys), model, fitted, frozenset(known | tried), wait, speak)
            result = await self._context.step(attempt.key, "model", attempt.make, attempt.exchange)
            reply: Reply | None = result.get("reply")
            self._context.say(attempt.key, reply["text"] if reply and speak else "")
            if reply:
                known |= tried  # only what has worked, so that a misread error harms no other conversation
                return Answer(reply, _with_reply(lessons, reply))
            fault, wait = result["fault"], 0
            tried |= {fault["habit"]} - {""}
            feedback, remedy = fault["feedback"] or feedback, fault["remedy"]
            if remedy == "shorten":
                limit = int(SHORTEN_TO * window.size_of(fitted))
                lessons["windows"] = {model.name: limit}
                if window.size_of(window.fitted(prompt, limit)) >= window.size_of(fitted):
                    break
            elif remedy == "forget" and not lessons.get("forgets"):
                lessons["forgets"] = True
            elif remedy == "retry" and retries < MAX_RETRIES and fault["wait"] <= LONGEST_WAIT:
                retries, wait = retries + 1, max(fault["wait"], FIRST_WAIT * 2**retries)
            elif remedy != "adapt":
                break
        raise _GaveUp(fault["message"])


def _with_reply(entry: Entry, reply: Reply) -> Entry:
    calls = [call.copy() for call in reply["calls"]]
    return {
        **entry,
        "text": reply["text"],
        "calls": calls,
        "provider_state": reply["provider_state"],
        "source": reply["source"],
    }
