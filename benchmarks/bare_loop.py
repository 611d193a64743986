"""The floor: a loop on the openai package, which checks nothing, stores nothing and serves nobody."""

import json
from collections.abc import Iterator
from typing import Any

import httpx2
from openai import OpenAI

from benchmarks.jobs import DESCRIPTION
from benchmarks.provider import Provider
from tests.support.bundles import parameters

FIND_ORDER = {"name": "find_order", "description": DESCRIPTION, "parameters": parameters(order={"type": "string"})}


class BareLoop:
    def __init__(self, provider: Provider) -> None:
        self._model = OpenAI(base_url=f"{provider.url}/v1", api_key="none", http_client=httpx2.Client(trust_env=False))
        self._shop = httpx2.Client(base_url=provider.url, trust_env=False)

    def answer(self, message: str) -> Iterator[str]:
        messages: list[Any] = [{"role": "user", "content": message}]
        tools: list[Any] = [{"type": "function", "function": FIND_ORDER}]
        while True:
            calls: list[Any] = []  # the provider sends each in one piece
            for chunk in self._model.chat.completions.create(model="m", messages=messages, tools=tools, stream=True):
                delta = chunk.choices[0].delta
                calls += delta.tool_calls or []
                if delta.content:
                    yield delta.content
            if not calls:
                return
            messages.append({"role": "assistant", "tool_calls": [call.to_dict() for call in calls]})
            for call in calls:
                result = self._shop.post(call.function.name, json=json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result.text})
