"""Filters that turn a value of any type into text, or read one from text."""

from collections.abc import Iterator
from datetime import datetime

from tools.base.phrases import t
from tools.base.values import Json, NotJson, parse
from tools.templating import texts
from tools.templating.budget import current

_NO_DEFAULT = object()
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", dict: "object", list: "array"}


def as_python(value: Json) -> str:
    """As Python prints it, and so as plain Jinja does."""
    if isinstance(value, str):
        return value
    current.get().spend(current.get().size_of(value))
    return str(value)


def as_prose(value: Json) -> str:
    """For a prompt. Null and an empty list are blank, and an object or a list of texts is JSON."""
    if value is None or value == []:
        return ""
    is_mixed = isinstance(value, list) and not all(isinstance(each, str) for each in value)
    return as_python(value) if is_mixed else texts.text_of(value)


def as_markdown(value: Json) -> str:
    """For a reply. A list has a bullet for each item, and an object is indented JSON."""
    if isinstance(value, list):
        return texts.join((f"- {as_python(each)}" for each in current.get().turns(value)), "\n")
    return texts.readable_json(value, 2) if isinstance(value, dict) else as_prose(value)


def from_json(text: Json, default: Json = _NO_DEFAULT) -> Json:
    """A value that is not text is already what it stands for."""
    if not isinstance(text, str):
        return text
    current.get().spend(len(text))
    try:
        return parse(text)
    except NotJson as error:
        if default is not _NO_DEFAULT:
            return default
        raise ValueError(t("{text!r} is not JSON ({error})", text=text[:40], error=error)) from None


def expect(value: Json, *types: str) -> Json:
    """The value itself, if it is null or has one of these types of JSON."""
    if value is None or next((name for kind, name in _TYPES.items() if isinstance(value, kind)), "") in types:
        return value
    shown = as_python(value)[:40]
    raise TypeError(t("{value!r} is not of the type {types}", value=shown, types=" / ".join(types)))


def timestamp(moment: str) -> int:
    parsed = datetime.fromisoformat(moment)
    if not parsed.tzinfo:
        raise ValueError(t("a timestamp needs a time with an offset"))
    return int(parsed.timestamp())


def flattened(items: Json) -> Iterator[Json]:
    for each in items:
        yield from each if isinstance(each, list) else [each]
