"""Gets one usable reply from a model: each attempt is a step, and a failed one is remedied where it can be."""

import asyncio
from dataclasses import dataclass, field, replace

from tools import templates
from tools.errors import Failure
from tools.keyring import Keyring
from tools.values import Json, clean_text, shorten
from workflows.engine.contract import AskingContext, Exchange
from workflows.engine.model_spec import ModelSpec
from workflows.llm import chat_completions, local, window
from workflows.llm.chat_request import Endpoint
from workflows.llm.prompt import ModelFault, Prompt, Reply

MAX_RETRIES = 2
MAX_ATTEMPTS = 10
FIRST_WAIT = 0.5
LONGEST_WAIT = 60
MAX_ERROR = 1000


@dataclass
class _Habits:
    """What this process has learnt of an endpoint from its refusals and lapses."""

    ignores_tool_choice: bool
    omit: set[str] = field(default_factory=set)

    def applied_to(self, prompt: Prompt) -> Prompt:
        if not (prompt.must_call and self.ignores_tool_choice):
            return prompt
        order = f"Do not answer yet. First call the tool {' or '.join(prompt.offered)}."
        return replace(prompt, current=[*prompt.current, order])


_habits: dict[tuple[str, str], _Habits] = {}


async def ask(context: AskingContext, key: str, model: ModelSpec, prompt: Prompt, *, speak: bool) -> Reply:
    habits = _habits.setdefault((model.base_url, model.model), _Habits(ignores_tool_choice=model.local))
    limit, retries, wait = window.last_known(prompt), 0, 0.0
    for number in range(1, MAX_ATTEMPTS + 1):
        fitted = window.fitted(habits.applied_to(prompt), limit)
        attempt = _Attempt(context, f"{key}/ask-{number}", model, fitted, habits.omit, wait, speak)
        result = await context.step(attempt.key, "model", attempt.make, attempt.exchange)
        reply: Reply | None = result.get("reply")
        context.say(attempt.key, reply["text"] if reply and speak else "")
        if reply:
            return {**reply, "window": limit}
        fault, wait = result["fault"], 0
        habits.ignores_tool_choice |= fault["remedy"] == "insist"
        if fault["remedy"] == "omit":
            habits.omit.add(fault["omit"])
        elif fault["remedy"] == "shorten" and fitted.earlier:
            limit = int(0.7 * window.size_of(fitted))
        elif fault["remedy"] in ("retry", "insist") and retries < MAX_RETRIES and fault["wait"] <= LONGEST_WAIT:
            retries, wait = retries + 1, max(fault["wait"], FIRST_WAIT * 2**retries)
        else:
            break
    raise Failure(f"The model {model.name} failed: {fault['message']}")


def endpoint_of(model: ModelSpec, keyring: Keyring) -> Endpoint:
    secrets = keyring.reveal(model.secret_names, model.origin)
    api_key = templates.render_text(model.api_key or "", {"secrets": secrets}).strip()
    return Endpoint(model.base_url, model.model, api_key)


@dataclass
class _Attempt:
    context: AskingContext
    key: str
    model: ModelSpec
    prompt: Prompt
    omit: set[str]
    wait: float
    speak: bool
    exchange: Exchange = field(default_factory=Exchange)
    said: list[str] = field(default_factory=list)

    async def make(self) -> dict[str, Json]:
        self.context.say(self.key, "")  # a worker that died may have left half a message
        await asyncio.sleep(self.wait)
        keyring = await self.context.keyring() if self.model.secret_names else Keyring()
        try:
            model, notify = self.model, self.context.notify
            endpoint = await local.endpoint(notify) if model.local else endpoint_of(model, keyring)
            return {"reply": await self._reply(endpoint)}
        except ModelFault as fault:
            message = shorten(clean_text(keyring.redact(fault.record["message"])), MAX_ERROR)
            return {"fault": fault.record | {"message": message}}
        except asyncio.CancelledError:
            if self.said:  # the user stopped the run, and has read this much
                self.context.remember({"node": self.context.node_id, "text": "".join(self.said), "spoken": True})
            raise
        finally:
            self.exchange.raw = keyring.redact(self.exchange.raw)

    async def _reply(self, endpoint: Endpoint) -> Reply:
        reply = await chat_completions.stream(
            endpoint, self.prompt, self.omit, self.model.timeout, self._on_text, self.exchange
        )
        if self.prompt.must_call and not reply["calls"]:
            raise ModelFault(f"it called no tool, though tool_choice is {self.prompt.tool_choice}.", "insist")
        return reply

    def _on_text(self, more: str) -> None:
        if self.speak and not self.prompt.must_call:  # an answer in place of a forced call must not be seen
            self.said.append(more)
            self.context.stream(self.key, more)
