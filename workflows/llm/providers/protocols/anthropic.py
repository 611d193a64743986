"""Anthropic's Messages, with thinking blocks sent back as they came, and prompt caching."""

from collections.abc import Iterator
from typing import Any

from tools.base.parts import text_in
from tools.base.values import Json, clean
from tools.contract import ERROR_BEGINS
from workflows.engine.history import Call, text_of
from workflows.llm.prompt import CHOICES, Reply
from workflows.llm.providers import quirks, wire_schemas
from workflows.llm.providers.protocols.adapter import A_CALL, Adapter, in_places

VERSION = "2023-06-01"  # the one that other providers' Messages endpoints also speak
USUAL_MAX_TOKENS = 16_000  # the protocol demands a figure, and thinking counts towards it
SMALL_MAX_TOKENS = 4096  # every model takes this many
CACHED = {"type": "ephemeral"}

_THINKING = ("thinking", "redacted_thinking")
_ENDINGS = {
    "max_tokens": "length",
    "model_context_window_exceeded": "model_context_window_exceeded",
    "refusal": "content_filter",
    "schema_enforcement_failed": "error",
}


class Anthropic(Adapter):
    title = "Anthropic Messages"
    path = "/messages"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._blocks: dict[int, dict[str, Json]] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}
        self._usage: dict[str, Json] = {}
        self._is_in_a_block = False

    @classmethod
    def headers(cls, api_key: str) -> dict[str, str]:
        return {"anthropic-version": VERSION} | ({"x-api-key": api_key} if api_key else {})

    def fields(self) -> dict[str, Json]:
        prompt, effort = self.prompt, self.endpoint.effort
        schema = prompt.native_schema and quirks.no("response_format") not in self.learnt
        closed = wire_schemas.closed(prompt.native_schema) if schema else None
        output = self.kept({"effort": effort, "format": closed and {"type": "json_schema", "schema": closed}})
        # There are two cache marks. The one on the system prompt caches the tools and instructions for all
        # conversations. The top-level one caches this conversation up to its last message.
        caching = self.kept({"cache_control": CACHED})
        return {
            "system": [{"type": "text", "text": prompt.system, **caching}] if prompt.system else None,
            "messages": _merged(self._messages()),
            "max_tokens": self.endpoint.max_tokens
            or (SMALL_MAX_TOKENS if quirks.SMALLER_LIMIT in self.learnt else USUAL_MAX_TOKENS),
            "temperature": prompt.temperature,
            "top_p": prompt.top_p,
            "stop_sequences": [*prompt.stop] or None,
            "thinking": effort and {"type": "adaptive"},
            "output_config": output or None,
            **caching,
            **self._tool_fields(),
        }

    def request(self) -> dict[str, Json]:
        request = super().request()
        request.setdefault("max_tokens", min(self.endpoint.max_tokens or SMALL_MAX_TOKENS, SMALL_MAX_TOKENS))
        return request

    def _tool_fields(self) -> dict[str, Json]:
        """Tools that may no longer be called stay in the request: the cache and the thinking are bound to them."""
        offered = self.prompt.tools if self.prompt.is_closing else self.prompt.offered
        choice = "none" if self.prompt.is_closing else self.prompt.tool_choice
        tools = [
            {"name": name, "description": tool.manual, "input_schema": self.parameters(tool)}
            for name, tool in offered.items()
        ]
        forced = {"type": choice.replace("required", "any")} if choice in CHOICES else {"type": "tool", "name": choice}
        is_free = choice == "auto" or (choice != "none" and quirks.NO_FORCING in self.learnt)
        return {"tools": tools, "tool_choice": None if is_free else forced} if tools else {}

    def _messages(self) -> Iterator[tuple[str, list[Json]]]:
        for message in self.history():
            words = _text(text_of(message))
            if message["author"] == "user":
                yield "user", self.content(message, _text, _image) or [words]
                continue
            made = [
                {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["arguments"]}
                for call in message["calls"]
            ]
            yield "assistant", in_places(message["provider_state"].get("blocks", [words]), made)
            if made:
                yield "user", [_result(call) for call in message["calls"]]

    def take(self, event: dict[str, Json]) -> None:
        match event.get("type"):
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._begin(event["index"], event["content_block"])
            case "content_block_delta":
                self._continue(event["index"], event["delta"])
            case "content_block_stop":
                self._is_in_a_block = False
            case "ping" if self._is_in_a_block:  # all that is sent while a model thinks without showing it
                self.assembler.progress += 1
            case "message_delta":
                self._end(event["delta"].get("stop_reason"), event.get("usage"))
            case "message":
                for index, block in enumerate(event["content"]):
                    self._begin(index, block)
                self._end(event.get("stop_reason") or "end_turn", event.get("usage"))

    def _begin(self, index: int, block: dict[str, Json]) -> None:
        self._blocks[index], self._is_in_a_block = dict(block), True
        self.assembler.progress += 1
        if block["type"] == "tool_use":
            self.assembler.add_to_call(index, block.get("id"), block["name"], block.get("input") or "")
        else:
            self._continue(index, block)

    def _continue(self, index: int, delta: dict[str, Json]) -> None:
        for name in delta.keys() & {"text", "thinking", "signature"}:
            self._pieces.setdefault((index, name), []).append(delta[name] or "")
        self.assembler.add_text(delta.get("text") or "")
        self.assembler.add_reasoning(delta.get("thinking") or "")
        if delta.get("partial_json") and self._blocks[index]["type"] == "tool_use":
            self.assembler.add_to_call(index, None, None, delta["partial_json"])

    def _end(self, reason: str | None, usage: Json) -> None:
        self._count(usage)
        if reason:
            self.assembler.end(_ENDINGS.get(reason, "stop"))

    def _count(self, usage: Json) -> None:
        self._usage |= {name: count for name, count in (usage or {}).items() if isinstance(count, int)}
        read = sum(count for name, count in self._usage.items() if name.endswith("input_tokens"))
        if self._usage:
            self.assembler.count(read, self._usage.get("output_tokens"), self._usage.get("cache_read_input_tokens"))

    def reply(self) -> Reply:
        reply = super().reply()
        for (index, name), pieces in self._pieces.items():
            self._blocks[index][name] = "".join(pieces)
        if any(block["type"] in _THINKING for block in self._blocks.values()):
            reply["provider_state"]["blocks"] = clean(list(filter(None, map(_to_replay, self._blocks.values()))))
        return reply


def _text(text: str) -> Json:
    return {"type": "text", "text": text} if text.strip() else None


def _image(url: str) -> Json:
    heading, _, data = url.partition(",")
    media_type = heading.removeprefix("data:").removesuffix(";base64")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _result(call: Call) -> dict[str, Json]:
    text = text_in(call["result"])
    failed = {"is_error": True} if text.startswith(ERROR_BEGINS) else {}
    return {"type": "tool_result", "tool_use_id": call["id"], "content": text, **failed}


def _to_replay(block: dict[str, Json]) -> Json:
    if block["type"] in _THINKING:
        return block
    return A_CALL if block["type"] == "tool_use" else _text(block.get("text", ""))


def _merged(messages: Iterator[tuple[str, list[Json]]]) -> list[dict[str, Json]]:
    merged: list[dict[str, Json]] = []
    for role, blocks in messages:
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += blocks
        else:
            merged.append({"role": role, "content": blocks})
    return merged
