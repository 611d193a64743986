"""OpenAI's Chat Completions, which most providers also speak, each a little differently."""

from collections.abc import Iterator
from typing import Any

from tools.base.parts import text_in
from tools.base.values import Json, as_text, clean, clean_text
from tools.contract import ToolSpec
from workflows.engine.history import Call, Message, text_of
from workflows.llm.prompt import CHOICES, Prompt, Reply, offered_name
from workflows.llm.providers import quirks
from workflows.llm.providers.protocols.adapter import Adapter, Endpoint

REASONING_FIELDS = ("reasoning_content", "reasoning")
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Chat(Adapter):
    title = "Chat Completions"
    path = "/chat/completions"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._reasoning: dict[str, list[str]] = {}
        self._details: dict[Json, dict[str, Json]] = {}

    def fields(self) -> dict[str, Json]:
        prompt, schema = self.prompt, self.prompt.native_schema
        limit = "max_completion_tokens" if quirks.NEWER_LIMIT in self.learnt else "max_tokens"
        return {
            "messages": _alternating(self.messages()),
            "stream_options": {"include_usage": True},
            "temperature": prompt.temperature,
            "top_p": prompt.top_p,
            "stop": [*prompt.stop] or None,
            "reasoning_effort": self.endpoint.effort,
            limit: self.endpoint.max_tokens,
            "response_format": schema and {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
            **self.tool_fields(),
        }

    def tool_fields(self) -> dict[str, Json]:
        tools, choice = [self.offer(*each) for each in self.prompt.offered.items()], self.prompt.tool_choice
        forced = choice if choice in CHOICES else {"type": "function", "function": {"name": choice}}
        return {"tools": tools, "tool_choice": None if choice == "auto" else forced} if tools else {}

    def offer(self, name: str, tool: ToolSpec) -> Json:
        function = {"name": name, "description": tool.manual, "parameters": self.parameters(tool)}
        return {"type": "function", "function": function}

    def messages(self) -> Iterator[dict[str, Json]]:
        if system := self.system():
            yield {"role": "user" if quirks.NO_SYSTEM in self.learnt else "system", "content": system}
        for message in self.history():
            if message["author"] != "user":
                yield from self.from_assistant(message)
            elif content := self.content(message, lambda words: _text(self.from_user(words)["content"]), _image):
                yield {"role": "user", "content": content}
            else:
                yield self.from_user(text_of(message))

    def system(self) -> str:
        return self.prompt.system

    def from_user(self, words: str) -> dict[str, Json]:
        return {"role": "user", "content": words}

    def from_assistant(self, reply: Message) -> Iterator[dict[str, Json]]:
        state, calls = reply["provider_state"], reply["calls"]
        thought = f"<think>{state['think']}</think>\n\n" if calls and "think" in state else ""
        message = {"role": "assistant", "content": thought + text_of(reply) or self._no_text()}
        message |= self.kept({name: state.get(name) for name in (*REASONING_FIELDS, "reasoning_details")})
        if quirks.NEEDS_REASONING in self.learnt and not message.get("reasoning_content"):
            message["reasoning_content"] = "."
        yield message | ({"tool_calls": [self._made(call) for call in calls]} if calls else {})
        for call in calls:
            yield {"role": "tool", "tool_call_id": call["id"], "content": text_in(call["result"])}

    def _no_text(self) -> str | None:
        return "" if quirks.NO_NULL_CONTENT in self.learnt else None

    def _made(self, call: Call) -> dict[str, Json]:
        function = {"name": call["name"], "arguments": as_text(call["arguments"])}
        stand_in = UNSIGNED if quirks.NEEDS_SIGNATURE in self.learnt else None
        signature = self.kept({"extra_content": call["provider_state"].get("extra_content", stand_in)})
        return {"id": call["id"], "type": "function", "function": function, **signature}

    def take(self, event: dict[str, Json]) -> None:
        choice = (event.get("choices") or [{}])[0]
        if usage := event.get("usage") or choice.get("usage"):  # Kimi puts it in the choice
            self.assembler.usage = clean(usage)
        self._take_delta(choice.get("delta") or choice.get("message") or {})
        if choice.get("finish_reason"):
            self.is_ollama = event.get("system_fingerprint") == "fp_ollama"
            self.assembler.end(choice["finish_reason"])

    def _take_delta(self, delta: dict[str, Json]) -> None:
        content, thoughts = delta.get("content") or delta.get("refusal") or "", []
        if isinstance(content, list):
            thoughts = [each.get("text") for part in content for each in _as_list(part.get("thinking"))]
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        self.assembler.add_text(content)
        for name in REASONING_FIELDS:
            if isinstance(delta.get(name), str):
                self._reasoning.setdefault(name, []).append(delta[name])
                thoughts.append(delta[name])
        for detail in delta.get("reasoning_details") or []:
            self._take_detail(clean(detail))
            thoughts.append(detail.get("text") or detail.get("summary"))
        self.assembler.add_reasoning(next(filter(None, thoughts), ""))  # some servers send it under several names
        for fragment in delta.get("tool_calls") or []:
            function, extra = fragment.get("function") or {}, clean(fragment.get("extra_content"))
            self.assembler.add_to_call(
                fragment.get("index"),
                fragment.get("id"),
                function.get("name"),
                function.get("arguments"),
                {"extra_content": extra} if extra else {},
            )

    def _take_detail(self, detail: dict[str, Json]) -> None:
        place = len(self._details) if "data" in detail else (detail.get("index"), detail.get("type"))
        merged = self._details.setdefault(place, {})
        for name, value in detail.items():
            if value is not None:
                merged[name] = merged.get(name, "") + value if name in ("text", "summary") else value

    def reply(self) -> Reply:
        reply = super().reply()
        state = reply["provider_state"]
        state |= {name: clean_text("".join(parts)) for name, parts in self._reasoning.items()}
        if self._details:
            state["reasoning_details"] = list(self._details.values())
        if thought := self.assembler.text.reasoning:
            state["think"] = thought
        return reply


def as_seen(tool: ToolSpec) -> Json:
    """A tool as most models are offered it."""
    return Chat(Endpoint("", ""), Prompt("", [], [])).offer(offered_name(tool.name), tool)


def _as_list(thinking: Json) -> list[dict[str, Json]]:
    return thinking if isinstance(thinking, list) else [{"text": thinking}]


def _text(words: str) -> Json:
    return {"type": "text", "text": words}


def _image(url: str) -> Json:
    return {"type": "image_url", "image_url": {"url": url}}


def _joined(*contents: Json) -> Json:
    if not any(isinstance(each, list) for each in contents):
        return "\n\n".join(filter(None, contents))
    return [part for each in filter(None, contents) for part in (each if isinstance(each, list) else [_text(each)])]


def _alternating(messages: Iterator[dict[str, Json]]) -> list[dict[str, Json]]:
    """Many chat templates refuse two messages in a row from one role, or a user's straight after a tool's."""
    tidy: list[dict[str, Json]] = []
    for message in messages:
        before = tidy[-1]["role"] if tidy else None
        if before == message["role"] != "tool":
            message["content"] = _joined(tidy.pop()["content"], message["content"])
        elif (before, message["role"]) == ("tool", "user"):
            tidy.append({"role": "assistant", "content": "(interrupted)"})
        tidy.append(message)
    return tidy
