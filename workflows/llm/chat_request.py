"""Writes a prompt as a Chat Completions request, and reads a recorded one back."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from tools.contract import ToolResult, ToolSpec
from tools.values import Json, as_text, parse
from workflows.engine.history import Call, Entry
from workflows.llm.prompt import CHOICES, Message, Prompt, offered_name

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
    tools, choice = [offer(name, tool) for name, tool in prompt.offered.items()], prompt.tool_choice
    if choice not in CHOICES:
        return {"tools": tools, "tool_choice": {"type": "function", "function": {"name": choice}}}
    return {"tools": tools} if choice == "auto" else {"tools": tools, "tool_choice": choice}


def offer(name: str, tool: ToolSpec) -> Json:
    """A tool as the model sees it."""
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


def read(body: dict[str, Json], source: str, known: Iterable[ToolSpec]) -> Prompt:
    """The prompt that a request was built from."""

    def state(holder: dict[str, Json], *own: str) -> dict[str, Json]:
        return {name: value for name, value in holder.items() if name not in own}

    system, history, calls = "", list[Message](), dict[str, Call]()
    for message in body["messages"]:
        if message["role"] == "system":
            system = message["content"]
        elif message["role"] == "user":
            history.append(message["content"])
        elif message["role"] == "tool":
            calls[message["tool_call_id"]]["result"] = message["content"]
        else:
            calls = {
                made["id"]: Call(
                    id=made["id"],
                    name=made["function"]["name"],
                    arguments=parse(made["function"]["arguments"]),
                    provider_state=state(made, "id", "type", "function"),
                )
                for made in message.get("tool_calls", [])
            }
            entry = Entry(
                node="", text=message["content"] or "", spoken=True, calls=list(calls.values()), source=source
            )
            entry["provider_state"] = state(message, "role", "content", "tool_calls")
            history.append(entry)
    by_name = {offered_name(tool.name): tool for tool in known}
    tools = {(name := each["function"]["name"]): by_name[name] for each in body.get("tools", [])}
    choice = body.get("tool_choice", "auto")
    choice = choice if isinstance(choice, str) else choice["function"]["name"]
    return Prompt(system, [], history, tools, choice, body.get("temperature"))
