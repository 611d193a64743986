"""JSON values: every value from outside passes through here once, before it is stored or sent on."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any

MAX_DEPTH = 64
MAX_VALUES = 2_000_000
MAX_CHARACTERS = 25_000_000

# PostgreSQL refuses NUL, and UTF-8 cannot hold half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class NotJson(ValueError):
    """A value that JSON cannot hold, or that is past a limit."""


def clean_text(text: str) -> str:
    if not _UNSTORABLE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")


def clean(value: object, max_values: int = MAX_VALUES, max_characters: int = MAX_CHARACTERS) -> Json:
    """A copy made of plain JSON types. The limits stop a small input that refers to the same parts many times."""
    values = characters = 0

    def copy(item: object, path: tuple[str | int, ...]) -> Json:
        nonlocal values, characters
        values, characters = values + 1, characters + _width(item)
        if values > max_values:
            raise NotJson(f"it holds more than {max_values:,} values")
        if characters > max_characters:
            raise NotJson(f"it holds more than {max_characters:,} characters")
        if len(path) > MAX_DEPTH:
            raise NotJson(f"it is nested more than {MAX_DEPTH} levels deep")
        match item:
            case str():
                return clean_text(str(item))
            case float() if not math.isfinite(item):
                raise NotJson(f"{dotted(path) or 'the value'} is {item}, which is not a number")
            case int() if item.bit_length() > 1024:
                raise NotJson(f"{dotted(path) or 'the value'} is too large a number")
            case None | bool() | int() | float():
                return item
            case list() | tuple():
                return [copy(each, (*path, index)) for index, each in enumerate(item)]
            case dict():
                return {copy(as_text(key), path): copy(item[key], (*path, key)) for key in item}
        raise NotJson(f"{dotted(path) or 'the value'} is a {type(item).__name__}, which JSON cannot hold")

    return copy(value, ())


def _width(item: object) -> int:
    """About how many characters a single value takes when it is written."""
    if isinstance(item, int):
        return item.bit_length() // 3  # str() refuses a huge one
    return len(str(item)) if isinstance(item, str | float) else 0


def parse(text: str) -> Json:
    """Strict JSON: no NaN, no infinity, and no key given twice."""
    try:
        return clean(json.loads(text, object_pairs_hook=_without_repeats))
    except RecursionError:
        raise NotJson(f"it is nested more than {MAX_DEPTH} levels deep") from None
    except ValueError as error:
        raise NotJson(str(error)) from None


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise NotJson(f"{key} is given twice, with different values")
        found[key] = value
    return found


def dump(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def fingerprint(*values: Json) -> str:
    """Equal for values that JSON calls equal: key order does not count, and 100.0 is 100."""
    plain = json.loads(dump(values), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def dotted(path: Iterable[str | int]) -> str:
    """A place in a value, written as items[0].qty."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def strings(value: Json) -> Iterator[str]:
    """Every string in a value, keys aside."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [shortened: the first {limit:,} of {len(text):,} characters]"
