"""The check that stands between a caller's arguments and a tool."""

import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from datetime import date
from functools import reduce
from operator import getitem

from tools import dates, schemas
from tools.errors import Failure
from tools.values import Json, NotJson, as_text, parse

# Characters that draw nothing or turn text around, with which a card could show other than what is sent.
_DECEPTIVE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_OPENS = {"[": "array", "{": "object"}
MAX_MENDINGS = 3


def check(schema: Json, given: Json, today: date) -> tuple[dict[str, Json], list[str]]:
    """The arguments that may be sent, and the names of the undeclared ones that were dropped."""
    if not isinstance(given, dict):
        raise Failure(f"The arguments must be a JSON object, not {as_text(given)[:80]}.")
    kept = schemas.declared(schema, given)
    broken = schemas.violations(schema, kept)
    for _ in range(MAX_MENDINGS):  # an unpacked object may hold a date in words
        if broken and (mended := _mended(schema, kept, today)) != kept:
            kept, broken = mended, schemas.violations(schema, mended)
        else:
            break
    if broken:
        hint = f" Write a date as YYYY-MM-DD. Today is {today:%A}, {today}." if "is not a 'date'" in broken else ""
        raise Failure(f"Invalid arguments: {broken}.{hint}")
    return kept, [name for name in given if name not in kept]


def _mended(schema: Json, arguments: dict[str, Json], today: date) -> Json:
    """With dates in words written out, and the lists and objects that some providers send as JSON text unpacked."""
    mended: Json = deepcopy(arguments)
    for (*above, last), keyword, setting in schemas.broken_places(schema, arguments):
        holder: Json = reduce(getitem, above, mended)
        if not isinstance(text := holder[last], str):
            continue
        if (keyword, setting) == ("format", "date") and (day := dates.from_words(text, today)):
            holder[last] = day.isoformat()
        elif keyword == "type" and _OPENS.get(text.lstrip()[:1], "-") in setting:
            with suppress(NotJson):
                holder[last] = parse(text)
    return mended


def labelled(schema: Json, arguments: Json) -> list[dict[str, str]]:
    """Every argument, or every field of an answer, as a person reads it on a card."""
    rows = _rows(schema | {"properties": schemas.properties(schema)}, arguments, "")
    return [{"label": visible(label), "value": visible(value)} for label, value in rows] if arguments else []


def _rows(schema: Json, value: Json, label: str) -> Iterator[tuple[str, str]]:
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict) and value:
        for name, each in value.items():
            field = schema.get("properties", {}).get(name)
            title = (field.get("title") if isinstance(field, dict) else None) or in_words(name) or name
            yield from _rows(field, each, f"{label} › {title}" if label else title)
    elif isinstance(value, list) and value:
        for number, each in enumerate(value, 1):
            yield from _rows(schema.get("items"), each, f"{label} {number}".lstrip())
    else:
        yield label, as_text(value)


def visible(text: str) -> str:
    return _DECEPTIVE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def in_words(name: str) -> str:
    words = re.sub("(?<=[a-z])([A-Z])(?=[a-z])", lambda start: f" {start[1].lower()}", name)
    words = words.replace("_", " ").replace("-", " ").strip()
    return words[:1].upper() + words[1:]
