"""What a model is asked and what it answers, in no provider's format."""

import re
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal, TypeAlias, TypedDict

from tools.contract import ToolSpec
from tools.values import Json, fingerprint
from workflows.engine.history import Call, Entry, Turn

CHOICES = ("auto", "none", "required")

Message: TypeAlias = str | Entry  # the user's words, or the assistant's


@dataclass(frozen=True)
class Prompt:
    system: str
    earlier: list[list[Message]]  # whole turns, which give way when the window is full
    current: list[Message]
    tools: dict[str, ToolSpec] = field(default_factory=dict)  # by the name that the model sees
    tool_choice: str = "auto"
    temperature: float | None = None
    output_schema: Json = None
    is_closing: bool = False  # the model has had its rounds of calls

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in ("auto", "none")

    @property
    def offered(self) -> dict[str, ToolSpec]:
        """A named choice is offered alone, because some servers ignore the name."""
        if self.is_closing:
            return {}
        is_named = self.tool_choice not in CHOICES
        return {name: tool for name, tool in self.tools.items() if name == self.tool_choice or not is_named}

    @property
    def native_schema(self) -> Json:
        """Only without tools: a server that holds a reply to a schema often leaves it no way to make a call."""
        is_object = self.output_schema is not None and self.output_schema.get("type") == "object"
        return self.output_schema if is_object and not self.offered else None

    @property
    def messages(self) -> list[Message]:
        return [*chain(*self.earlier), *self.current]

    def followed_by(self, words: str) -> "Prompt":
        return replace(self, current=[*self.current, words])


class Reply(TypedDict):
    text: str
    calls: list[Call]
    reasoning: str  # for the trace
    provider_state: dict[str, Json]
    source: str
    usage: Json  # prompt_tokens and completion_tokens, in any protocol
    warnings: list[str]


def usage_of(reply: Reply) -> tuple[int, int]:
    """The tokens in and out, as the provider counted them."""

    def count(name: str) -> int:
        value = reply["usage"].get(name) if isinstance(reply["usage"], dict) else None
        return value if isinstance(value, int) and 0 < value < 10**9 else 0

    return count("prompt_tokens"), count("completion_tokens")


def tokens_of(reply: Reply) -> int | None:
    return sum(usage_of(reply)) or None


Remedy = Literal["retry", "adapt", "shorten", "forget", "none"]


class ModelFault(Exception):
    """One attempt gave no usable reply. The remedy says what could make the next one work."""

    def __init__(
        self, message: str, remedy: Remedy = "retry", *, wait: float = 0, habit: str = "", feedback: str = ""
    ) -> None:
        """`habit` is to be learnt of the endpoint, and `feedback` is for the model."""
        self.record: dict[str, Json] = {"message": message, "remedy": remedy, "wait": wait}
        self.record |= {"habit": habit, "feedback": feedback}


def offered_name(name: str) -> str:
    """The tool's name, or a stable alias when providers would refuse it."""
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        return name
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_0123456789")[:50]
    return f"{readable or 'tool'}_{fingerprint(name)[:6]}"


def as_seen_by(node_id: str, turn: Turn) -> list[Message]:
    """A node sees what was said, and its own calls and results."""
    messages: list[Message] = [turn["message"]]
    for entry in turn["entries"]:
        if entry["node"] == node_id:
            messages.append(entry)
        elif entry["spoken"] and entry["text"]:
            messages.append({"node": entry["node"], "text": entry["text"], "spoken": True})
    return messages
