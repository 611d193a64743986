"""What a model is asked and what it answers, in no provider's format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal, NamedTuple, TypedDict

from tools.base.errors import ErrorCode
from tools.base.phrases import t
from tools.base.values import Json, fingerprint
from tools.contract import ToolSpec
from workflows.engine.history import Call, Mark, Message, Turn, is_spoken, said, text_of

CHOICES = ("auto", "none", "required")
TOO_LONG = t("the conversation is too long for it")
BY_ANOTHER_NODE = "(Another part of this workflow made that call.)"
BY_STAFF = "(A member of staff wrote to the user:)"
BY_NAMED_STAFF = "({name}, a member of staff, wrote to the user:)"
_NOT_AGAIN = "Hand over again only if the user asks again, or for a new reason.)"
ASKED_BEFORE_STAFF = "(The next message is from before staff had the conversation. It is no new request for a person.)"
MARKS: dict[str, str] = {
    Mark.BEGAN: "(Staff took over the conversation here.)",
    Mark.HANDED_BACK: f"(Staff have dealt with that, and handed the conversation back to the assistant. {_NOT_AGAIN}",
    Mark.SILENCE: f"(Staff have left, and the conversation is back with the assistant. {_NOT_AGAIN}",
    Mark.TIMEOUT: f"(No member of staff came, and the conversation is back with the assistant. {_NOT_AGAIN}",
    Mark.WITHDRAWN: f"(The request for a person was withdrawn before anyone came. {_NOT_AGAIN}",
}


@dataclass(frozen=True)
class Prompt:
    system: str
    earlier: list[Turn]  # these are shortened or dropped when the context window is full
    current: Turn
    tools: dict[str, ToolSpec] = field(default_factory=dict)  # by the name that the model sees
    tool_choice: str = "auto"
    temperature: float | None = None
    output_schema: Json = None
    is_closing: bool = False  # the model has used up its rounds of calls, and must now answer
    images: dict[str, str] = field(default_factory=dict, repr=False)  # a data URL for the id of each ImagePart
    max_tokens: int | None = None
    top_p: float | None = None
    stop: Sequence[str] = ()

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in ("auto", "none")

    @property
    def offered(self) -> dict[str, ToolSpec]:
        """The tools to send. If tool_choice names a tool, only that one is sent, as some servers ignore the name."""
        if self.is_closing:
            return {}
        is_named = self.tool_choice not in CHOICES
        return {name: tool for name, tool in self.tools.items() if name == self.tool_choice or not is_named}

    @property
    def native_schema(self) -> Json:
        """The output schema for the provider to enforce, if no tools are offered.

        A server that holds a reply to a schema often leaves the model no way to make a call.
        """
        is_object = self.output_schema is not None and self.output_schema.get("type") == "object"
        return self.output_schema if is_object and not self.offered else None

    @property
    def messages(self) -> list[Message]:
        return [*chain(*self.earlier), *self.current]

    def followed_by(self, words: str) -> "Prompt":
        return replace(self, current=[*self.current, said("user", words)])


class Reply(TypedDict):
    text: str
    calls: list[Call]
    reasoning: str  # for the trace
    provider_state: dict[str, Json]
    source: str
    usage: Json  # prompt_tokens and completion_tokens, in any protocol
    warnings: list[str]


class Usage(NamedTuple):
    read: int
    written: int


def usage_of(reply: Reply) -> Usage:
    """The tokens in and out, as the provider counted them. Gemini counts its thinking only in the total."""
    read, written, total = (_count(reply["usage"], f"{name}_tokens") for name in ("prompt", "completion", "total"))
    return Usage(read, max(written, total - read) if read else written)


def cached_tokens_of(reply: Reply) -> int:
    """How many of the tokens that were read came from the provider's cache."""
    usage = reply["usage"] if isinstance(reply["usage"], dict) else {}
    counts = (
        _count(usage.get("prompt_tokens_details"), "cached_tokens"),
        _count(usage, "cached_tokens"),
        _count(usage, "prompt_cache_hit_tokens"),  # DeepSeek's
    )
    return min(max(counts), usage_of(reply).read)


def tokens_of(reply: Reply) -> int | None:
    return sum(usage_of(reply)) or None


def _count(usage: Json, name: str) -> int:
    value = usage.get(name) if isinstance(usage, dict) else None
    return value if isinstance(value, int) and 0 < value < 10**9 else 0


Remedy = Literal["retry", "back off", "back off once", "adapt", "guess", "shorten", "forget", "none"]


class ModelFault(Exception):
    """One attempt gave no usable reply. The remedy says what could make the next one work."""

    def __init__(
        self,
        message: str,
        remedy: Remedy = "retry",
        *,
        wait: float = 0,
        quirk: str = "",
        feedback: str = "",
        limit: int | None = None,
        code: ErrorCode = ErrorCode.MODEL_FAILED,
    ) -> None:
        """`quirk` is to be learnt of the endpoint, `feedback` is for the model, and `limit` is a size to shorten to."""
        self.record: dict[str, Json] = {"message": message, "remedy": remedy, "wait": wait}
        self.record |= {"quirk": quirk, "feedback": feedback, "limit": limit}
        self.code = code


def offered_name(name: str) -> str:
    """The tool's name, or a stable alias when providers would refuse it."""
    return name if re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name) else alias_of(name, "tool")


def alias_of(name: str, if_unreadable: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_0123456789")[:50]
    return f"{readable or if_unreadable}_{fingerprint(name)[:6]}"


def as_seen_by(node_id: str, turn: Turn, *, with_all_calls: bool = False) -> Turn:
    """A turn as one node sees it: everything that was said to or by the user, and its own calls and results.

    With `with_all_calls` it sees other nodes' calls and results too, but never their reasoning or unspoken words.
    """
    seen = turn[:1]
    for message in turn[1:]:
        if message["author"] == "staff":
            seen.append(said("assistant", _told_of_staff(message)))
        elif message.get("node") == node_id and message["seen_by"] != "user":
            seen.append(message)
        elif with_all_calls and message.get("calls"):
            words = message["parts"] if is_spoken(message) else []
            seen.append({"author": "assistant", "parts": words, "seen_by": "all", "calls": message["calls"]})
            # Protocols that need a reply after a result would otherwise fill in that the call was interrupted.
            seen.append(said("assistant", BY_ANOTHER_NODE))
        elif is_spoken(message) and message.get("joins") and _is_plain_reply(seen[-1]):
            seen[-1] = said("assistant", text_of(seen[-1]) + text_of(message))
        elif is_spoken(message):
            seen.append(without_calls(message))
    return seen


def _is_plain_reply(message: Message) -> bool:
    return message["author"] == "assistant" and not message.get("calls")


def _told_of_staff(message: Message) -> str:
    if "handover" in message:
        return MARKS[message["handover"]]
    return f"{BY_NAMED_STAFF.format(name=name) if (name := message.get('name')) else BY_STAFF} {text_of(message)}"


def without_calls(message: Message) -> Message:
    return {"author": message["author"], "parts": message["parts"], "seen_by": "all"}
