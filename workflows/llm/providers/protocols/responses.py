"""OpenAI's Responses. Nothing is stored at the provider, so reasoning comes encrypted and is sent back."""

from collections.abc import Iterable, Iterator
from typing import Any

from tools.base.parts import text_in
from tools.base.values import Json, as_text, clean
from workflows.engine.history import Message, text_of
from workflows.llm.prompt import CHOICES, Reply
from workflows.llm.providers import quirks
from workflows.llm.providers.protocols.adapter import A_CALL, Adapter, in_places

_ENDINGS = {"max_output_tokens": "length", "content_filter": "content_filter"}


class Responses(Adapter):
    title = "Responses"
    path = "/responses"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._items: list[dict[str, Json]] = []
        self._has_streamed_text = False

    def fields(self) -> dict[str, Json]:
        prompt, choice = self.prompt, self.prompt.tool_choice
        schema = None if quirks.no("response_format") in self.learnt else prompt.native_schema
        # Without `strict: False`, the provider makes the model fill in every optional argument.
        tools = [
            {"type": "function", "name": name, "description": tool.manual, "strict": False}
            | {"parameters": self.parameters(tool)}
            for name, tool in prompt.offered.items()
        ]
        forced = choice if choice in CHOICES else {"type": "function", "name": choice}
        return {
            "instructions": prompt.system or None,
            "input": [item for message in self.history() for item in self._items_of(message)],
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "temperature": prompt.temperature,
            "top_p": prompt.top_p,
            "reasoning": self.endpoint.effort and {"effort": self.endpoint.effort},
            "max_output_tokens": self.endpoint.max_tokens,
            "text": schema and {"format": {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}},
            "tools": tools or None,
            "tool_choice": forced if tools and choice != "auto" else None,
        }

    def _items_of(self, message: Message) -> Iterable[dict[str, Json]]:
        if message["author"] != "user":
            return _items_of_a_reply(message)
        content = self.content(
            message,
            lambda words: {"type": "input_text", "text": words},
            lambda url: {"type": "input_image", "image_url": url, "detail": "auto"},
        )
        return [{"role": "user", "content": content or text_of(message)}]

    def take(self, event: dict[str, Json]) -> None:
        match event.get("type", "").removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                self._has_streamed_text = True
                self.assembler.add_text(event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self.assembler.add_reasoning(event["delta"])
            case "function_call_arguments.delta" | "output_item.added":
                self.assembler.progress += 1
            case "output_item.done":
                self._take_item(event["item"])
            case "completed" | "incomplete" | "failed":
                self._take_the_end(event["response"])
            case "" if "output" in event:
                self._take_the_end(event)

    def _take_item(self, item: dict[str, Json]) -> None:
        self._items.append(clean(item))
        if item["type"] == "function_call":
            was_cut = item.get("status") == "incomplete"
            arguments = item.get("arguments") or ("{" if was_cut else "")
            self.assembler.add_to_call(len(self._items), item.get("call_id"), item["name"], arguments)
        elif item["type"] == "message":
            self.assembler.add_text(("" if self._has_streamed_text else _text_of(item)) + "\n\n")
            self._has_streamed_text = False

    def _take_the_end(self, response: dict[str, Json]) -> None:
        for item in [] if self._items else response.get("output") or []:
            self._take_item(item)
        if usage := response.get("usage"):
            cached = (usage.get("input_tokens_details") or {}).get("cached_tokens")
            self.assembler.count(usage.get("input_tokens"), usage.get("output_tokens"), cached)
        cause = (response.get("incomplete_details") or {}).get("reason")
        endings = {"failed": "error", "incomplete": _ENDINGS.get(str(cause), "error")}
        self.assembler.end(endings.get(response.get("status", ""), "stop"))

    def reply(self) -> Reply:
        reply = super().reply()
        if any(item.get("encrypted_content") or item.get("phase") for item in self._items):
            reply["provider_state"]["items"] = list(filter(None, map(_to_replay, self._items)))
        return reply


def _text_of(message: dict[str, Json]) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in message.get("content") or [])


def _said(text: str) -> dict[str, Json]:
    return {"type": "message", "role": "assistant", "content": text}


def _to_replay(item: dict[str, Json]) -> Json:
    """The output item as it is sent back in later requests, or None to leave it out.

    An id is never sent without its content, as the provider would look it up and has stored nothing.
    """
    if item["type"] == "reasoning" and item.get("encrypted_content"):
        return {name: item.get(name) or [] for name in ("type", "id", "summary", "encrypted_content")}
    if item["type"] == "message" and (text := _text_of(item)):
        return _said(text) | ({"phase": item["phase"]} if item.get("phase") else {})
    return A_CALL if item["type"] == "function_call" else None


def _items_of_a_reply(message: Message) -> Iterator[dict[str, Json]]:
    text = text_of(message)
    calls = [
        {"type": "function_call", "call_id": call["id"], "name": call["name"], "arguments": as_text(call["arguments"])}
        for call in message["calls"]
    ]
    yield from in_places(message["provider_state"].get("items", [text and _said(text)]), calls)
    for call in message["calls"]:
        yield {"type": "function_call_output", "call_id": call["id"], "output": text_in(call["result"])}
