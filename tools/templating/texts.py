"""The ways in which a template makes text. Each asks the budget first, where the text could be far longer."""

import html
import json
import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_HALF_UP, localcontext
from urllib.parse import quote

from jinja2 import Undefined, filters

from tools.base import numbers
from tools.base.phrases import t
from tools.base.values import MAX_DEPTH, Json, dump
from tools.templating import arithmetic, marks
from tools.templating.budget import Absent, current, null_if_absent

_PRINTF = re.compile(r"%(?:\((?P<key>\w+)\))?(?P<flags>[-+ 0#]*)(?P<width>\d*)(?P<places>\.\d+)?(?P<kind>.)", re.DOTALL)
_UNSAFE_IN_HTML = {ord(each): f"\\u{ord(each):04x}" for each in "<>&'"}
_READABLE = json.JSONEncoder(ensure_ascii=False, default=null_if_absent)


def text_of(value: Json) -> str:
    if isinstance(value, str):
        return value
    if type(value) in (Undefined, Absent):  # the first is `x if condition`, when the condition is false
        return ""
    if value is None or isinstance(value, bool):
        return str(value)
    current.get().spend(current.get().size_of(value))
    return dump(value, _READABLE)


def join(items: Iterable[Json], separator: Json = "") -> str:
    values = list(items)
    parts, between = list(map(text_of, values)), text_of(separator)
    current.get().spend(sum(map(len, parts)) + len(between) * len(parts))
    if marks.Marked not in map(type, (between, *parts)):
        return between.join(parts)
    marked: list[str | marks.Printed] = []
    for index, (value, text) in enumerate(zip(values, parts, strict=True)):
        marked += marks.parts_of(between) if index and between else ()
        marked += marks.parts_of(text, "json" if isinstance(value, list | dict) else "text")
        current.get().allow(items=len(marked))
    current.get().spend(len(marked) * 8)
    return marks.Marked(*marked)


def escaped(text: str) -> str:
    current.get().allow(len(text) + 5 * sum(map(text.count, "&<>\"'/")))
    return html.escape(text).replace("/", "&#x2f;")


def trimmed(text: str, chars: str | None = None) -> str:
    current.get().allow_search(text, chars)
    return text.strip(chars)


def replace(text: str, old: Json, new: Json, count: int | None = None) -> str:
    old, new, count = text_of(old), text_of(new), -1 if count is None else count
    found = text.count(old) if count < 0 else min(count, text.count(old))
    current.get().allow(len(text) + found * (len(new) - len(old)))
    return text.replace(old, new, count)


def split(text: str, separator: str | None = None, most: int = -1) -> list[str]:
    current.get().allow(items=len(text) // 8 if separator is None else text.count(separator))
    return ["", *text, ""] if separator == "" else text.split(separator, most)


def lines(text: str, keep_ends: bool = False) -> list[str]:
    current.get().allow(items=text.count("\n") + text.count("\r"))
    return text.splitlines(keep_ends)


def indent(text: str, width: int | str = 4, first: bool = False, blank: bool = False) -> str:
    current.get().allow(len(text) + (len(lines(text)) + 1) * (len(width) if isinstance(width, str) else width))
    return text and filters.do_indent(text.removesuffix("\n"), width, first, blank)


def without_tags(text: str) -> str:
    """The `striptags` filter. Jinja's own takes quadratic time."""
    return " ".join(split(html.unescape(re.sub(r"(?s)<!--.*?(?:-->|\Z)|<[^<>]*>", "", text))))


def to_json(value: Json, indent: int | None = None) -> str:
    return readable_json(value, indent).translate(_UNSAFE_IN_HTML)


def readable_json(value: Json, indent: int | None) -> str:
    width = 2 if indent is True else indent or None
    if width is not None and not (isinstance(width, int) and width <= 8):
        raise ValueError(t("tojson indents by at most 8"))
    current.get().allow(current.get().size_of(value))
    if width:  # each line is indented as deep as the value is nested
        current.get().allow(_depth(value) * width * dump(value, _READABLE).count(",") // 2)
    encoder = json.JSONEncoder(ensure_ascii=False, indent=width, default=null_if_absent)
    return dump(value, encoder)


def _depth(value: Json) -> int:
    level = [value]
    for depth in range(MAX_DEPTH):
        holders = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [each for holder in holders for each in holder]):
            return depth
    raise ValueError(t("it is nested more than {limit} levels deep", limit=MAX_DEPTH))


def url_encoded(value: Json) -> str:
    def encoded(part: Json, safe: str = "") -> str:
        current.get().allow(len(text := text_of(part)) * 9)
        return quote(text, safe=safe)

    if isinstance(value, dict):
        return join((f"{encoded(name)}={encoded(each)}" for name, each in value.items() if each is not None), "&")
    return "" if value is None else encoded(value, "/")


class _Formatter(string.Formatter):
    """str.format, with exact rounding, and with no way from a value to Python's own attributes."""

    def __init__(self, pattern: str) -> None:
        self._pattern, self._latest = pattern, ""
        self.pieces: list[str] = []  # of the pattern and of the values, by turns

    def parse(self, format_string: str) -> Iterator[Json]:
        for literal, name, *rest in super().parse(format_string):
            yield literal, name, *rest
            if format_string is self._pattern:  # and not the options of one of its fields
                self.pieces += [marks.taken_from(self._pattern, literal), *([] if name is None else [self._latest])]

    def get_field(self, field_name: str, args: Sequence[Json], kwargs: Mapping[str, Json]) -> Json:
        first, *keys = (int(key) if key.isdigit() else key for key in re.findall(r"[^.\[\]]+", field_name))
        value = self.get_value(first, args, kwargs)
        for key in keys:
            value = value[key]
        return value, first

    def convert_field(self, value: Json, conversion: str | None) -> Json:
        return text_of(value) if conversion else value

    def format_field(self, value: Json, format_spec: str) -> str:
        self._latest = _in_format(value, format_spec)
        return self._latest


def _in_format(value: Json, options: str) -> str:
    current.get().spend(sum(map(int, re.findall(r"\d+", options))))  # its width and its places
    if not options or options.endswith("s") or type(value) is bool or not isinstance(value, int | float):
        current.get().spend(len(text := text_of(value)))
        # `text` keeps its marks; `padded` has none.
        return text if text == (padded := format(text, options)) else padded
    is_fixed = options[-1] in "fF%"
    if not is_fixed and (isinstance(value, int) or options[-1] in "eEgGn" or re.search(r"\.\d+$", options)):
        return format(value, options)
    with localcontext(rounding=ROUND_HALF_UP):
        return format(numbers.as_decimal(value), options if is_fixed else f"{options}f")


def formatted(pattern: str, /, *values: Json, **named: Json) -> str:
    current.get().allow(items=pattern.count("{") * 5)
    (formatter := _Formatter(pattern)).vformat(pattern, values, named)
    return join(formatter.pieces)


def printf(pattern: str, /, *values: Json, **named: Json) -> str:
    waiting = list(reversed(values))

    def fill(place: re.Match[str]) -> str:
        flags, kind = place["flags"], place["kind"].replace("i", "d")
        if kind == "%":
            return marks.taken_from(pattern, "%")
        if not place["key"] and not waiting:
            raise ValueError(t("format needs a value for each %"))
        value = (named or values[0])[place["key"]] if place["key"] else waiting.pop()
        if kind != "s":
            value = int(arithmetic.exact(value)) if kind in "dxXo" else arithmetic.settled(arithmetic.exact(value))
        align = "<" if "-" in flags else "" if "0" in flags and kind != "s" else ">"
        options = "".join(flag for flag in "+ #0" if flag in flags and kind != "s" and not (flag == "0" and align))
        places = place["places"] or (".6" if kind in "fF" else "")
        return _in_format(value, f"{align}{options}{place['width']}{places}{kind}")

    current.get().allow(items=pattern.count("%") * 5)
    pieces, end, plain = [], 0, str.__str__(pattern)
    for place in _PRINTF.finditer(plain):
        pieces += [marks.taken_from(pattern, plain[end : place.start()]), fill(place)]
        end = place.end()
    return join([*pieces, marks.taken_from(pattern, plain[end:])])
