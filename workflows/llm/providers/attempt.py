"""One request to a model. It is a step, whose result is the reply or the fault."""

import re
from asyncio import CancelledError, sleep
from dataclasses import asdict, dataclass, field, replace
from random import uniform

from tools.base.errors import Failure
from tools.base.phrases import t
from tools.base.values import Json, clean_text, shorten
from tools.keyring import Keyring
from tools.templating import templates
from workflows.engine.contract import AskingContext, Exchange
from workflows.engine.history import said
from workflows.engine.model_spec import ModelSpec
from workflows.llm import attachments, local, window
from workflows.llm.prompt import TOO_LONG, ModelFault, Prompt, Reply, usage_of
from workflows.llm.providers import guessing, quirks, streaming
from workflows.llm.providers.protocols import ADAPTERS
from workflows.llm.providers.protocols.adapter import Adapter, Endpoint
from workflows.llm.providers.protocols.chat import Chat

MAX_ERROR = 1000
JITTER = 0.25  # so that runs which were refused together do not all come back together
LOOPS_WHEN_COLD = re.compile(r"gemini-[3-9]", re.IGNORECASE)
TOO_COLD = t("Gemini 3 may repeat itself without end at a temperature below 1. Leave the temperature empty.")


def endpoint_of(model: ModelSpec, keyring: Keyring) -> Endpoint:
    if model.env_problem:
        raise Failure(t("{name} will not work: {problem}.", name=model.name, problem=model.env_problem))
    secrets = keyring.reveal(model.secret_names, model.origin)
    api_key = templates.render_text(model.api_key or "", {"secrets": secrets}).strip()
    if not (api_key.isascii() and api_key.isprintable()):
        raise Failure(t("The API key holds a character that a header cannot carry."))
    return Endpoint(model.base_url, model.model, api_key)


@dataclass
class Attempt:
    context: AskingContext
    key: str
    model: ModelSpec
    prompt: Prompt
    learnt: frozenset[str]
    wait: float
    speak: bool
    exchange: Exchange = field(default_factory=Exchange)
    said: list[str] = field(default_factory=list)

    async def make(self) -> dict[str, Json]:
        self.context.say(self.key, "")  # a worker that died may have left half a message
        await sleep(self.wait * uniform(1, 1 + JITTER))  # noqa: S311
        keyring = await self.context.services.keyring(self.model.secret_names)
        noted = {"model": self.model.name, "quirks": sorted(self.learnt)}
        try:
            return {"reply": await self._reply(await self._endpoint(keyring)), **noted}
        except ModelFault as fault:
            message = shorten(clean_text(keyring.redact(fault.record["message"])), MAX_ERROR)
            return {"fault": fault.record | {"message": message}, "code": fault.code, **noted}
        except CancelledError:
            if self.said:  # the user stopped the run, and has read this much
                self.context.remember(said("assistant", "".join(self.said)))
            raise
        finally:
            self.exchange.raw = keyring.redact(self.exchange.raw)

    async def _endpoint(self, keyring: Keyring) -> Endpoint:
        model = self.model
        try:
            endpoint = await local.endpoint(self.context.notify) if model.local else endpoint_of(model, keyring)
        except Failure as failure:
            raise ModelFault(str(failure), "none") from None
        limit = min(filter(None, (model.max_tokens, self.prompt.max_tokens)), default=None)
        return replace(endpoint, effort=model.effort, max_tokens=limit)

    async def _reply(self, endpoint: Endpoint) -> Reply:
        adapter = self._adapter(endpoint)
        try:
            reply = await streaming.stream(adapter, self.model, self.exchange)
        except ModelFault as fault:
            if fault.record["remedy"] == "guess":
                fault.record["guess"] = asdict(guessing.next_guess(self.model, adapter))
            raise
        guessing.note_accepted(self.model, adapter)
        cut = window.silent_cut(adapter.prompt, reply)
        # Other servers' counts can be low for other reasons, so only Ollama's are acted on.
        if cut and adapter.is_ollama and window.can_be_shortened(self.prompt):
            read = usage_of(reply).read
            limit = max(read, window.OLLAMA_WINDOW) * window.BYTES_A_TOKEN
            raise ModelFault(
                t("{cause} (Ollama read only {read} tokens).", cause=TOO_LONG, read=read), "shorten", limit=limit
            )
        if adapter.prompt.must_call and not reply["calls"]:
            message = t(
                "it called no tool, though tool_choice is {tool_choice}.", tool_choice=adapter.prompt.tool_choice
            )
            raise ModelFault(message, quirk=quirks.TOLD_TO_CALL)
        is_too_cold = LOOPS_WHEN_COLD.search(endpoint.model) and (self.exchange.request or {}).get("temperature", 1) < 1
        reply["warnings"] += [*cut, TOO_COLD] if is_too_cold else cut
        return reply

    def _adapter(self, endpoint: Endpoint) -> Adapter:
        prompt, protocol = self.prompt, self.model.protocol
        if prompt.images and not self.model.vision:
            prompt = attachments.without_images(prompt)
        if protocol == "chat" and quirks.RESPONSES in self.learnt:
            protocol = "responses"
        unforced = self.learnt & {quirks.TOLD_TO_CALL, quirks.NO_FORCING, quirks.no("tool_choice")}
        if prompt.must_call and (unforced or protocol == "text" or self.model.local):
            prompt = prompt.followed_by(f"Do not answer yet. First call the tool {' or '.join(prompt.offered)}.")
        if prompt.is_closing and quirks.KEEPS_TOOLS in self.learnt:
            prompt = replace(prompt, is_closing=False, tool_choice="none")
        if self.model.local and prompt.temperature is None:  # so small a model needs 0 to call tools reliably
            prompt = replace(prompt, temperature=0)
        if protocol != "chat":
            self.exchange.as_chat = Chat(endpoint, prompt).request()
        adapter = ADAPTERS[protocol](endpoint, prompt, self.learnt, self._on_text)
        if self.model.begins_thinking:
            adapter.assembler.text.add("<think>")
        return adapter

    def _on_text(self, more: str) -> None:
        if self.speak and not self.prompt.must_call:  # an answer in place of a forced call must not be seen
            self.said.append(more)
            self.context.stream(self.key, more)
