"""Writes a prompt as a Chat Completions request."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain

from tools.contract import ToolResult, ToolSpec
from tools.values import Json, as_text
from workflows.engine.history import Call, Entry
from workflows.llm.prompt import CHOICES, Message, Prompt

_NOT_RUN = ToolResult(error="The call was not run.").for_model()


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    api_key: str = field(default="", repr=False)

    @property
    def source(self) -> str:
        return f"{self.model} at {self.base_url}"


def build(endpoint: Endpoint, prompt: Prompt, omit: Collection[str]) -> dict[str, Json]:
    """`omit` names the optional fields that this endpoint has refused."""
    system = [{"role": "system", "content": prompt.system}] if prompt.system else []
    history = _alternating(_messages([*chain(*prompt.earlier), *prompt.current], endpoint.source, omit))
    body: dict[str, Json] = {
        "model": endpoint.model,
        "messages": system + history,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if prompt.temperature is not None:
        body["temperature"] = prompt.temperature
    if prompt.tools:
        body |= _tools(prompt)
    return {name: value for name, value in body.items() if name not in omit}


def _tools(prompt: Prompt) -> dict[str, Json]:
    tools, choice = [_tool(name, tool) for name, tool in prompt.offered.items()], prompt.tool_choice
    if choice not in CHOICES:
        return {"tools": tools, "tool_choice": {"type": "function", "function": {"name": choice}}}
    return {"tools": tools} if choice == "auto" else {"tools": tools, "tool_choice": choice}


def _tool(name: str, tool: ToolSpec) -> Json:
    parameters = {"type": "object", "properties": {}} | tool.parameters
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": parameters}}


def _messages(history: list[Message], source: str, omit: Collection[str]) -> Iterator[dict[str, Json]]:
    def state(holder: Entry | Call, entry: Entry) -> dict[str, Json]:
        kept = holder.get("provider_state", {}) if entry.get("source") == source else {}
        return {name: value for name, value in kept.items() if name not in omit}

    for entry in history:
        if isinstance(entry, str):
            yield {"role": "user", "content": entry if entry.strip() else "(no message)"}
        elif calls := entry.get("calls"):
            made = [_call(call) | state(call, entry) for call in calls]
            yield {"role": "assistant", "content": entry["text"] or None, "tool_calls": made, **state(entry, entry)}
            for call in calls:
                yield {"role": "tool", "tool_call_id": call["id"], "content": call.get("result", _NOT_RUN)}
        elif entry["text"].strip():
            yield {"role": "assistant", "content": entry["text"], **state(entry, entry)}


def _call(call: Call) -> dict[str, Json]:
    arguments = as_text(call["arguments"] if isinstance(call["arguments"], dict) else {})
    return {"id": call["id"], "type": "function", "function": {"name": call["name"], "arguments": arguments}}


def _alternating(messages: Iterator[dict[str, Json]]) -> list[dict[str, Json]]:
    """Many chat templates refuse two messages in a row from one role, or a user's straight after a tool's."""
    tidy: list[dict[str, Json]] = []
    for message in messages:
        before = tidy[-1]["role"] if tidy else None
        if before == message["role"] != "tool":
            message["content"] = "\n\n".join(filter(None, (tidy.pop()["content"], message["content"])))
        elif (before, message["role"]) == ("tool", "user"):
            tidy.append({"role": "assistant", "content": "(interrupted)"})
        tidy.append(message)
    return tidy
