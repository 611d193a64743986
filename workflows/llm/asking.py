"""Gets one usable reply from a model: each attempt is a step, and a failed one is remedied where it can be."""

import asyncio
from dataclasses import dataclass, field, replace

from tools import templates
from tools.errors import Failure
from tools.keyring import Keyring
from tools.values import Json
from workflows.engine.contract import Exchange, RunContext
from workflows.engine.model_spec import ModelSpec
from workflows.llm import chat_completions, local, window
from workflows.llm.chat_request import Endpoint
from workflows.llm.prompt import ModelFault, Prompt, Reply

MAX_RETRIES = 2
MAX_ATTEMPTS = 10
FIRST_WAIT = 0.5
LONGEST_WAIT = 60


@dataclass
class _Lessons:
    """What an endpoint's refusals and lapses have taught this process."""

    ignores_tool_choice: bool
    omit: set[str] = field(default_factory=set)
    window: float = float("inf")  # in characters of history

    def applied_to(self, prompt: Prompt) -> Prompt:
        current = prompt.current
        if prompt.must_call and self.ignores_tool_choice:
            current = [*current, f"Do not answer yet. First call the tool {' or '.join(prompt.offered)}."]
        return replace(
            prompt, earlier=window.fitting(prompt.earlier, self.window - window.size(current)), current=current
        )

    def learn_from(self, fault: dict[str, Json]) -> bool:
        """Whether the next request will differ, and so is worth making at once."""
        match fault["remedy"]:
            case "omit":
                self.omit.add(fault["omit"])
            case "shorten":
                self.window = min(self.window, 0.7 * fault["size"])
            case _:
                self.ignores_tool_choice |= fault["remedy"] == "insist"
                return False
        return True


_lessons: dict[tuple[str, str], _Lessons] = {}


async def ask(context: RunContext, key: str, model: ModelSpec, prompt: Prompt, *, speak: bool) -> Reply:
    lessons = _lessons.setdefault((model.base_url, model.model), _Lessons(ignores_tool_choice=model.local))
    retries, wait = 0, 0.0
    for number in range(1, MAX_ATTEMPTS + 1):
        attempt = _Attempt(context, f"{key}/ask-{number}", model, lessons.applied_to(prompt), lessons.omit, wait, speak)
        result = await context.step(attempt.key, "model", attempt.make, attempt.exchange)
        reply: Reply | None = result.get("reply")
        context.say(attempt.key, reply["text"] if reply and speak else "")
        if reply:
            return reply
        fault, wait = result["fault"], 0
        if lessons.learn_from(fault):
            continue
        if fault["remedy"] == "none" or retries == MAX_RETRIES or fault["wait"] > LONGEST_WAIT:
            break
        retries, wait = retries + 1, max(fault["wait"], FIRST_WAIT * 2**retries)
    raise Failure(f"The model {model.name} failed: {fault['message']}")


@dataclass
class _Attempt:
    context: RunContext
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
            return {"reply": await self._reply(await self._endpoint(keyring))}
        except ModelFault as fault:
            record = fault.record | {"size": window.size([self.prompt.earlier, self.prompt.current])}
            if record["remedy"] == "shorten" and not self.prompt.earlier:
                record["remedy"] = "none"
            return {"fault": record | {"message": keyring.redact(record["message"])}}
        except asyncio.CancelledError:
            if self.said:  # the user stopped the run, and has read this much
                self.context.remember({"node": self.context.node_id, "text": "".join(self.said), "spoken": True})
            raise
        finally:
            self.exchange.raw = keyring.redact(self.exchange.raw)

    async def _endpoint(self, keyring: Keyring) -> Endpoint:
        model = self.model
        if model.local:
            return await local.endpoint(self.context.notify)
        secrets = keyring.reveal(model.secret_names, model.origin)
        api_key = templates.render_text(model.api_key or "", {"secrets": secrets}).strip()
        return Endpoint(model.base_url, model.model, api_key)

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
