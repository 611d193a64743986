"""Names for what an import makes. The same export always gets the same ones."""

import keyword
import re
from collections.abc import Collection
from itertools import count

from tools.base.values import fingerprint
from workflows.engine.validation import RESERVED

# What a template already reads, or takes for one of its own words.
NOT_FOR_NODES = {*RESERVED, *keyword.kwlist, "files", "memory", "conversation", "env", "facts", "start", "end"}
NOT_FOR_NODES |= {"item", "index", "previous", "result", "true", "false", "none", "null", "loop", "self", "super"}
NOT_FOR_NODES |= {"range", "dict", "cycler", "joiner", "namespace", "caller", "varargs", "kwargs"}


def slug_for(name: str) -> str:
    """A name in another script ends in its hash, or all Chinese names would give one slug."""
    stem = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40].strip("-") or "dify"
    is_lost = len(name) > 40 or any(each.isalnum() and not each.isascii() for each in name)
    return f"{stem}-{fingerprint(name)[:6]}" if is_lost else stem


def identifier(words: str, otherwise: str) -> str:
    """From a title that is written in ASCII."""
    is_readable = all(each.isascii() for each in words if each.isalpha())
    name = "_".join(re.findall("[a-z0-9]+", words.lower())).lstrip("0123456789_")[:32].strip("_")
    return name if is_readable and name else otherwise


def unused(stem: str, taken: Collection[str]) -> str:
    return next(name for number in count(1) if (name := f"{stem}_{number}" if number > 1 else stem) not in taken)
