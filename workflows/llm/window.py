"""Fits a conversation into a model's window.

The window's size is learnt from the provider's refusal, in characters, and kept in the conversation's own history. Were
it shared, one conversation's dense text would cost the others their memory.
"""

import math
from dataclasses import replace
from itertools import chain

from tools.values import dump
from workflows.llm.prompt import Prompt


def last_known(prompt: Prompt) -> int | None:
    entries = (entry for entry in chain(*prompt.earlier, prompt.current) if isinstance(entry, dict))
    return min((limit for entry in entries if (limit := entry.get("window"))), default=None)


def size_of(prompt: Prompt) -> int:
    tools = [[tool.description, tool.parameters] for tool in prompt.offered.values()]
    return len(dump([prompt.system, tools, prompt.earlier, prompt.current]))


def fitted(prompt: Prompt, limit: int | None) -> Prompt:
    """Without as many of the oldest whole turns as it takes.

    They give way in strides of a quarter to a half of the limit, so that the prompt's start stays the same for a while.
    Providers' caches and the trace's storage both depend on that.
    """
    if not limit:
        return prompt
    stride = 2 ** max(limit.bit_length() - 2, 0)
    to_drop, first = math.ceil((size_of(prompt) - limit) / stride) * stride, 0
    while first < len(prompt.earlier) and to_drop > 0:
        to_drop, first = to_drop - len(dump(prompt.earlier[first])), first + 1
    return replace(prompt, earlier=prompt.earlier[first:])
