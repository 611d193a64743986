"""Replies in OpenAI's Responses and Anthropic's Messages, checked against the types in their makers' SDKs."""

import json

from anthropic.types import RawMessageStreamEvent
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.responses import ResponseOutputItem, ResponseTextDeltaEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from tests.support.backend import streamed

_REQUESTS = {"/v1/responses": ResponseCreateParamsStreaming, "/v1/messages": MessageCreateParamsStreaming}
_ITEM, _EVENT = TypeAdapter(ResponseOutputItem), TypeAdapter(RawMessageStreamEvent)


def as_the_sdk_reads(request):
    """The SDK's types drop what they do not know, so a right request comes back equal."""
    reader = TypeAdapter(_REQUESTS[request.path])

    def whole(value):
        if isinstance(value, dict):
            return {name: whole(each) for name, each in value.items()}
        return value if isinstance(value, str) or not hasattr(value, "__iter__") else list(map(whole, value))

    return whole(reader.validate_python(request.json))


def function_call(name, arguments, call_id="call_1", **fields):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"type": "function_call", "id": "fc_1", "call_id": call_id, "name": name, "arguments": text, **fields}


def message(text, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content, **fields}


def response_events(*items, status="completed", **fields):
    for item in items:
        _ITEM.validate_python(item)
        place = {"item_id": "i", "output_index": 0, "content_index": 0, "sequence_number": 0, "logprobs": []}
        for letter in item["content"][0]["text"] if item["type"] == "message" else "":
            yield ResponseTextDeltaEvent(type="response.output_text.delta", delta=letter, **place).model_dump()
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 10, "output_tokens": 2}
    yield {"type": f"response.{status}", "response": {"status": status, "error": None, "usage": usage, **fields}}


def responds(*items, **fields):
    return streamed(*response_events(*items, **fields))


def tool_use(name, arguments, call_id="toolu_1"):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def text(words):
    return {"type": "text", "text": words}


def message_events(*blocks, stop_reason="end_turn", size=3):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 7, "output_tokens": 1}
    begun = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": begun}]
    for index, block in enumerate(blocks):
        streamed_fields = {name: block[name] for name in ("text", "thinking", "signature", "input") if name in block}
        empty = {name: {} if name == "input" else "" for name in streamed_fields}
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        for name, value in streamed_fields.items():
            whole = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            kind, field = ("input_json", "partial_json") if name == "input" else (name, name)
            pieces = [{"type": f"{kind}_delta", field: whole[at : at + size]} for at in range(0, len(whole), size)]
            events += [{"type": "content_block_delta", "index": index, "delta": piece} for piece in pieces]
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 2}})
    for event in events:
        _EVENT.validate_python(event)
    return [*events, {"type": "message_stop"}]


def messages(*blocks, **fields):
    return streamed(*message_events(*blocks, **fields))
