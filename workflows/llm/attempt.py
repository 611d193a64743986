"""One request to a model. It is a step, whose result is the reply or the fault."""

import asyncio
from dataclasses import dataclass, field, replace

from tools import templates
from tools.errors import Failure
from tools.keyring import Keyring
from tools.values import Json, clean_text, shorten
from workflows.engine.contract import AskingContext, Exchange
from workflows.engine.model_spec import ModelSpec
from workflows.llm import habits, local, streaming, window
from workflows.llm.prompt import ModelFault, Prompt, Reply
from workflows.llm.protocols import ADAPTERS
from workflows.llm.protocols.adapter import Endpoint
from workflows.llm.protocols.chat import Chat

MAX_ERROR = 1000


def endpoint_of(model: ModelSpec, keyring: Keyring) -> Endpoint:
    secrets = keyring.reveal(model.secret_names, model.origin)
    api_key = templates.render_text(model.api_key or "", {"secrets": secrets}).strip()
    if not (api_key.isascii() and api_key.isprintable()):
        raise Failure("The API key holds a character that a header cannot carry.")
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
        await asyncio.sleep(self.wait)
        keyring = await self.context.keyring() if self.model.secret_names else Keyring()
        noted = {"model": self.model.name, "habits": sorted(self.learnt)}
        try:
            return {"reply": await self._reply(await self._endpoint(keyring)), **noted}
        except ModelFault as fault:
            message = shorten(clean_text(keyring.redact(fault.record["message"])), MAX_ERROR)
            return {"fault": fault.record | {"message": message}, **noted}
        except asyncio.CancelledError:
            if self.said:  # the user stopped the run, and has read this much
                self.context.remember({"node": self.context.node_id, "text": "".join(self.said), "spoken": True})
            raise
        finally:
            self.exchange.raw = keyring.redact(self.exchange.raw)

    async def _endpoint(self, keyring: Keyring) -> Endpoint:
        model = self.model
        try:
            endpoint = await local.endpoint(self.context.notify) if model.local else endpoint_of(model, keyring)
        except Failure as failure:
            raise ModelFault(str(failure), "none") from None
        return replace(endpoint, effort=model.effort, max_tokens=model.max_tokens)

    async def _reply(self, endpoint: Endpoint) -> Reply:
        prompt, protocol = self.prompt, self.model.protocol
        if protocol == "chat" and habits.RESPONSES in self.learnt:
            protocol = "responses"
        cannot_be_forced = protocol == "text" or self.learnt & {habits.TOLD_TO_CALL, habits.no("tool_choice")}
        if prompt.must_call and (cannot_be_forced or self.model.local):
            prompt = prompt.followed_by(f"Do not answer yet. First call the tool {' or '.join(prompt.offered)}.")
        if prompt.is_closing and habits.KEEPS_TOOLS in self.learnt:
            prompt = replace(prompt, is_closing=False, tool_choice="none")
        if protocol != "chat":
            self.exchange.as_chat = Chat(endpoint, prompt).request()
        adapter = ADAPTERS[protocol](endpoint, prompt, self.learnt, self._on_text)
        if self.model.begins_thinking:
            adapter.assembler.text.add("<think>")
        reply = await streaming.stream(adapter, self.model, self.exchange)
        if prompt.must_call and not reply["calls"]:
            message = f"it called no tool, though tool_choice is {prompt.tool_choice}."
            raise ModelFault(message, habit=habits.TOLD_TO_CALL)
        reply["warnings"] += window.silent_cut(prompt, reply)
        return reply

    def _on_text(self, more: str) -> None:
        if self.speak and not self.prompt.must_call:  # an answer in place of a forced call must not be seen
            self.said.append(more)
            self.context.stream(self.key, more)
