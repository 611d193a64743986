"""A conversation's messages, as nodes and models work with them. Plain JSON, in no provider's format."""

from enum import StrEnum
from typing import Literal, NotRequired, TypeAlias, TypedDict

from tools.base.parts import FilePart, Part, files_in, text_in, text_parts
from tools.base.values import Json

Author: TypeAlias = Literal["user", "assistant", "staff"]
# "user": the user has seen it, but no model is given it, as with a chart.
# "node": only the model of the node that wrote it is given it, as with a reply that the node does not speak.
SeenBy: TypeAlias = Literal["all", "user", "node"]


class Mark(StrEnum):
    """Where in a conversation staff's time with it began, and how it ended."""

    BEGAN = "began"
    HANDED_BACK = "handed_back"
    TIMEOUT = "timeout"
    SILENCE = "silence"
    WITHDRAWN = "withdrawn"


class Call(TypedDict):
    id: str
    name: str
    arguments: Json
    unreadable: NotRequired[str]  # why the arguments could not be read; they are then {}
    provider_state: NotRequired[dict[str, Json]]
    result: NotRequired[list[Part]]
    if_withdrawn: NotRequired[str]  # replaces the result if the run ends while the call waits for staff's approval


class Message(TypedDict):
    author: Author
    parts: list[Part]
    seen_by: SeenBy
    node: NotRequired[str]  # the node that wrote it or asked for it
    joins: NotRequired[bool]  # it continues the assistant's message before it

    # These belong to staff's messages.
    name: NotRequired[str]  # the writer, as the user sees them
    by: NotRequired[str]  # the writer's principal, which only staff see
    idempotency: NotRequired[str]
    handover: NotRequired[str]  # a Mark, in a message that has no parts
    asked_in: NotRequired[str]  # with the mark `began`, the id of the run that handed over

    # The rest belong to a model's reply. Only its own node's model is given them.
    calls: NotRequired[list[Call]]
    provider_state: NotRequired[dict[str, Json]]  # reasoning, which goes back only to its `source`
    source: NotRequired[str]
    forgets: NotRequired[bool]  # the provider refused the reasoning from before this reply
    windows: NotRequired[dict[str, int]]  # by model name, the size in bytes that the prompt had to be cut to
    offered: NotRequired[list[str]]  # the tools that were offered, if the node has too many to offer all


Turn: TypeAlias = list[Message]  # the user's message that started a run, and all that follows until the next such one


def said(author: Author, text: str) -> Message:
    return {"author": author, "parts": text_parts(text), "seen_by": "all"}


def mark(change: Mark) -> Message:
    return {"author": "staff", "parts": [], "seen_by": "all", "handover": str(change)}


def text_of(message: Message) -> str:
    return text_in(message["parts"])


def files_of(turns: list[Turn] | None) -> list[FilePart]:
    return [part for turn in turns or [] for message in turn for part in files_in(message["parts"])]


def is_spoken(message: Message) -> bool:
    """Whether it is part of the dialogue with the user, which every node's model is given."""
    return message["seen_by"] == "all" and bool(message["parts"])


def turns_of(messages: list[Message]) -> list[Turn]:
    """An answer to a node's question opens no turn. If the user did not speak first, a blank message opens one."""
    turns: list[Turn] = []
    for message in messages:
        if message["author"] == "user" and "node" not in message:
            turns.append([message])
        elif turns:
            turns[-1].append(message)
        else:
            turns.append([said("user", ""), message])
    return turns
