"""Fits a conversation into a model's window."""

import math

from tools.values import Json, dump
from workflows.llm.prompt import Message


def size(messages: Json) -> int:
    return len(dump(messages))


def fitting(turns: list[list[Message]], room: float) -> list[list[Message]]:
    """The latest whole turns that fit in the room.

    Turns give way in strides of a quarter to a half of the room, so that the prompt's start stays the same for a
    while. Providers' caches and the trace's storage both depend on that.
    """
    if room == math.inf:
        return turns
    sizes = [size(turn) for turn in turns]
    stride = 2 ** max(int(max(room, 1)).bit_length() - 2, 0)
    to_drop, first = math.ceil((sum(sizes) - room) / stride) * stride, 0
    while first < len(turns) and to_drop > 0:
        to_drop, first = to_drop - sizes[first], first + 1
    return turns[first:]
