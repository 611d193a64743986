"""The ways to write a list or an object into a query, a form or a header."""

from collections.abc import Iterator, Mapping
from typing import Literal
from urllib.parse import quote

from tools.errors import Failure
from tools.values import Json, as_text, dump

Style = Literal["comma", "space", "pipe", "tab", "spread", "deep", "json"]
Field = tuple[str, list[str], str]  # a name, its values, and what goes between them

_SEPARATORS = {"comma": ",", "space": " ", "pipe": "|", "tab": "\t"}


def encoded(values: Json, styles: Mapping[str, Style]) -> str:
    """A comma between values stays as it is, so that one inside a value can be told from it."""
    return "&".join(
        f"{quote(name, safe='')}={quote(between, safe=',').join(quote(text, safe='') for text in texts)}"
        for name, texts, between in _fields(values, styles)
    )


def pairs(values: Json, styles: Mapping[str, Style]) -> list[tuple[str, str]]:
    return [(name, between.join(texts)) for name, texts, between in _fields(values, styles)]


def in_header(value: Json, style: Style | None) -> str:
    if style == "spread" and isinstance(value, dict):
        return ",".join(f"{name}={as_text(each)}" for name, each in value.items())
    if style == "json":
        return dump(value)
    return _SEPARATORS.get(style, ",").join(_parts(value)) if style else as_text(value)


def _fields(values: Json, styles: Mapping[str, Style]) -> Iterator[Field]:
    if not isinstance(values, dict):
        raise Failure("A query or form must be an object of names and values.")
    for name, value in values.items():
        style = styles.get(name)
        if style == "spread" and isinstance(value, dict):
            # Or a model could add a second value for a field that the admin has fixed.
            if taken := value.keys() & values.keys() - {name}:
                raise Failure(f"{name} cannot hold {min(taken)}, which the request has already.")
            yield from _fields(value, {})
        elif value is not None:
            yield from _styled(name, value, style)


def _styled(name: str, value: Json, style: Style | None) -> Iterator[Field]:
    if style == "json":
        yield name, [dump(value)], ""
    elif style == "deep" and isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _styled(f"{name}[{key}]", each, style)
    elif style in _SEPARATORS:
        if parts := _parts(value):
            yield name, parts, _SEPARATORS[style]
    else:
        each_one = value if isinstance(value, list) else [value]
        yield from ((name, [as_text(each)], "") for each in each_one if each is not None)


def _parts(value: Json) -> list[str]:
    if isinstance(value, dict):
        return [as_text(part) for pair in value.items() if pair[1] is not None for part in pair]
    return [as_text(each) for each in (value if isinstance(value, list) else [value]) if each is not None]
