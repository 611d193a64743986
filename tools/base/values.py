"""JSON values: every value from outside passes through here once, before it is stored or sent on."""

import hashlib
import json
import marshal
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeAlias

import pydantic_core

from tools.base import numbers
from tools.base.phrases import Phrase, edited, plain, t

Json: TypeAlias = Any

MAX_DEPTH = 64
MAX_VALUES = 2_000_000
MAX_CHARACTERS = 25_000_000
MAX_BITS = 1024

# PostgreSQL refuses NUL, and UTF-8 cannot hold half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_EXPONENT = re.compile(r"e[-+][0-9]{1,2}(?![^\s,\]}])")
_UP_TO_A_FLOAT = re.compile(r'((?:"(?:[^"\\]++|\\.)*+"|[^"0-9-]++|-?[0-9]++(?![.e])|-(?=I))*+)(-?[0-9][-+.e0-9]*+)?')
_SCALARS = (str, int, float)
_TOO_DEEP = t("it is nested more than {limit} levels deep", limit=MAX_DEPTH)


class NotJson(ValueError):
    """A value that JSON cannot hold, or that is past a limit."""


def clean_text(text: str) -> str:
    if isinstance(text, Phrase):
        return edited(text, clean_text)
    if not _UNSTORABLE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")


def clean(value: object, max_values: int = MAX_VALUES, max_characters: int = MAX_CHARACTERS) -> Json:
    """A copy made of plain JSON types. The limits stop a small input that refers to the same parts many times."""
    values = characters = 0
    path: list[str | int] = []

    def copy(item: object, place: str | int | None = None) -> Json:
        nonlocal values, characters
        values, characters = values + 1, characters + _width(item)
        if values > max_values:
            raise NotJson(t("it holds more than {max_values:,} values", max_values=max_values))
        if characters > max_characters:
            raise NotJson(t("it holds more than {max_characters:,} characters", max_characters=max_characters))
        if isinstance(item, str):
            return clean_text(plain(item) if isinstance(item, Phrase) else str(item))
        if place is not None:
            path.append(place)
        if isinstance(item, dict | list | tuple):
            if item and len(path) >= MAX_DEPTH:
                raise NotJson(_TOO_DEEP)
            copied = copy_fields(item) if isinstance(item, dict) else [copy(each, n) for n, each in enumerate(item)]
        else:
            copied = _scalar(item, path)
        if place is not None:
            path.pop()
        return copied

    def copy_fields(fields: dict[Json, Json]) -> dict[str, Json]:
        copied = {copy(as_text(key)): copy(each, key) for key, each in fields.items()}
        if len(copied) < len(fields):
            raise NotJson(t("two names in {place} would become one when they are stored", place=dotted(path) or "it"))
        return copied

    return copy(value)


def _scalar(item: object, path: list[str | int]) -> Json:
    if isinstance(item, Decimal):
        try:
            item = numbers.from_decimal(item)
        except ValueError as error:
            raise NotJson(
                t("{place} cannot be used: {error}", place=dotted(path) or "the value", error=error)
            ) from None
    match item:
        case float() if not math.isfinite(item):
            raise NotJson(t("{place} is {item}, which is not a number", place=dotted(path) or "the value", item=item))
        case int() if item.bit_length() > MAX_BITS:
            raise NotJson(t("{place} is too large a number", place=dotted(path) or "the value"))
        case None | int() | float():
            return item
    raise NotJson(
        t("{place} is a {type}, which JSON cannot hold", place=dotted(path) or "the value", type=type(item).__name__)
    )


def _width(item: object) -> int:
    """About how many characters a single value takes when it is written."""
    if isinstance(item, str):
        return len(item)
    if isinstance(item, int):
        return item.bit_length() // 3  # str() refuses a huge one
    return len(str(item)) if isinstance(item, float) else 0


def parse(text: str) -> Json:
    """Strict JSON from outside: exact numbers, no NaN, no infinity, and no key given twice."""
    try:
        value = _STRICT.decode(text)
        return value if len(text) <= MAX_CHARACTERS and not _may_be_unstorable(text) and _fits(value) else clean(value)
    except RecursionError:
        raise NotJson(_TOO_DEEP) from None
    except ValueError as error:
        raise NotJson(str(error)) from None


def json_or_text(text: str) -> Json:
    try:
        return parse(text)
    except NotJson:
        return text


def _may_be_unstorable(text: str) -> bool:
    return bool(_UNSTORABLE_ESCAPE.search(text) or (not text.isascii() and _UNSTORABLE.search(text)))


def _fits(value: Json) -> bool:
    """Whether parsed JSON is within the limits. Going level by level is many times faster than `clean`."""
    level, count = [value], 0
    for _ in range(MAX_DEPTH):
        count, below = count + len(level), []
        for item in level:
            kind = type(item)
            if kind is dict:
                count += len(item)
                below += item.values()
            elif kind is list:
                below += item
            elif (kind is int and item.bit_length() > MAX_BITS) or (kind is float and not math.isfinite(item)):
                return False
        if not (level := below):
            return count <= MAX_VALUES
    return False


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise NotJson(t("{key} is given twice, with different values", key=key))
    return found


_STRICT = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=numbers.read)
_TRUSTING = json.JSONDecoder(parse_float=numbers.read)
_COMPACT = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_READABLE = json.JSONEncoder(ensure_ascii=False, default=str)


def load(text: str | bytes) -> Json:
    """Reads JSON with exact numbers and no other check, as for text that `dump` wrote."""
    return _TRUSTING.decode(text if isinstance(text, str) else text.decode())


def dump(value: Json, encoder: json.JSONEncoder = _COMPACT) -> str:
    """JSON with every number exact, and in digits. The encoder must not sort keys."""
    if encoder is _COMPACT and is_of_built_in_types(value):
        # pydantic_core is four times as fast. The encoder takes over if it refuses the value, or writes NaN or
        # Infinity.
        with suppress(ValueError):
            if "NaN" not in (text := pydantic_core.to_json(value).decode()) and "Infinity" not in text:
                return _without_exponents(text)
    text = encoder.encode(value)
    if long_decimals(value):
        # The encoder has no hook for floats, so each one that it wrote is replaced, in order.
        floats = (each for each in leaves(value, encoder.default) if isinstance(each, float) and math.isfinite(each))
        return _UP_TO_A_FLOAT.sub(lambda found: found[1] + (numbers.in_digits(next(floats)) if found[2] else ""), text)
    return _without_exponents(text)


def _without_exponents(text: str) -> str:
    parts, done, quotes = [], 0, 0
    for found in _EXPONENT.finditer(text):
        before = text[done : found.start()]
        quotes += before.replace("\\\\", "").replace('\\"', "").count('"')
        head = before.rstrip("0123456789.")
        number = before[len(head) :] + found[0]
        parts += [head, number if quotes % 2 else numbers.in_digits(float(number))]  # an odd count: it is in a string
        done = found.end()
    return "".join([*parts, text[done:]])


def is_of_built_in_types(value: Json) -> bool:
    """marshal refuses any subclass, which makes it the quickest way to rule out a LongDecimal or a Phrase."""
    try:
        marshal.dumps(value)
    except ValueError:
        return False
    return True


def long_decimals(value: Json) -> list[float]:
    """The numbers in a value that a library would round. Whatever cannot send them exactly must refuse them."""
    return [] if is_of_built_in_types(value) else [n for n in leaves(value) if isinstance(n, numbers.LongDecimal)]


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else dump(value, _READABLE)


def fingerprint(*values: Json) -> str:
    """Equal for values that JSON calls equal: key order does not count, and 100.0 is 100.

    Stored locks hold fingerprints, so that of a value must never change.
    """
    canonical = json.loads(dump(values), parse_float=_in_one_spelling)
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()


def _in_one_spelling(text: str) -> Json:
    number = numbers.from_decimal(Decimal(text))
    # `clean` removes NUL, so no real object has that key.
    return {"\0": text} if isinstance(number, numbers.LongDecimal) else number


def dotted(path: Iterable[str | int]) -> str:
    """A place in a value, written as items[0].qty."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def strings(value: Json) -> Iterator[str]:
    """Every string in a value, keys aside."""
    return (each for each in leaves(value) if isinstance(each, str))


def map_strings(value: Json, change: Callable[[str], str]) -> Json:
    """A copy with each text changed. The names of fields stay as they are."""
    if isinstance(value, dict):
        return {name: map_strings(each, change) for name, each in value.items()}
    if isinstance(value, list):
        return [map_strings(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def leaves(value: Json, as_json: Callable[[Any], Json] = lambda _: None) -> Iterator[Json]:
    """What is in a value's lists and objects, in order. `as_json` is for an object that JSON has no type for."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if item is None or isinstance(item, _SCALARS):
            yield item
        elif isinstance(item, dict):
            waiting += reversed(item.values())
        else:
            waiting += reversed(item) if isinstance(item, list | tuple) else [as_json(item)]


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    shortened = t(
        "{head}… [shortened: the first {limit:,} of {length:,} characters]",
        head=edited(text, lambda version: version[:limit]),
        limit=limit,
        length=len(text),
    )
    return shortened if isinstance(text, Phrase) else plain(shortened)
