"""The filters and tests that a template may use. Jinja's own are replaced where they round or have no limit."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any, NamedTuple

from jinja2 import Environment, Undefined, pass_environment
from jinja2.filters import FILTERS as LIBRARY
from jinja2.filters import do_batch, make_attrgetter, sync_do_slice
from jinja2.tests import TESTS as LIBRARY_TESTS

from tools.base.values import Json
from tools.templating import arithmetic, conversions, texts
from tools.templating.budget import Absent, current, refuse

Filter = Callable[..., Json]


class Group(NamedTuple):
    grouper: Json
    list: list[Json]


def items_of(value: Json) -> Json:
    if isinstance(value, str | list | tuple | dict):
        current.get().allow(items=len(value))
        return value
    return [] if value is None or type(value) in (Undefined, Absent) else refuse(value)


def _or_null(value: Json) -> Json:
    return None if isinstance(value, Undefined) else value


def guarded(function: Filter, takes: Callable[[Json], Json] = _or_null) -> Filter:
    """A filter that accepts no missing value, and keeps to the budget. `takes` prepares what it is applied to."""
    first = int(hasattr(function, "jinja_pass_arg"))  # the library then passes an object of its own before the value

    @wraps(function)
    def guarded_filter(*given: Json, **named: Json) -> Json:
        budget = current.get()
        budget.check_the_time()
        for each in (*given, *named.values()):
            if isinstance(each, Undefined) and type(each) not in (Undefined, Absent):
                refuse(each)
        result = function(*given[:first], takes(given[first]), *given[first + 1 :], **named)
        if isinstance(result, Iterator):
            result = list(result)
        if isinstance(result, str | list):
            budget.spend(len(result) * (1 if isinstance(result, str) else 8))
        return result

    return guarded_filter


def _growing(function: Filter) -> Filter:
    """Counts a filter's result against the budget, for a filter whose list can be larger than its input."""

    @wraps(function)
    def measured(*given: Json, **named: Json) -> Json:
        made = function(*given, **named)
        return current.get().built_from(each if isinstance(each, Absent) else _or_null(each) for each in made)

    return measured


def _in_parts(function: Filter) -> Filter:
    def in_parts(items: Json, count: int, fill_with: Json = None) -> Json:
        current.get().allow(count * current.get().size_of(fill_with), count)
        return function(items, count, fill_with)

    return _growing(in_parts)


def _combining(function: Callable[..., Iterable[Json]]) -> Filter:
    return _growing(lambda *lists: function(*current.get().built_from(map(items_of, lists))))


def _chain(*lists: Json) -> Json:
    if all(isinstance(each, dict) for each in current.get().built_from(lists)):
        return {name: value for each in lists for name, value in each.items()}
    return _combining(itertools.chain)(*lists)


def _fields(jinja: Environment, attribute: Json, default: Json = None) -> Callable[[Json], Json]:
    field = make_attrgetter(jinja, attribute, default=default)
    return lambda item: _or_null(field(item))


def _rank(value: Json, case_sensitive: bool) -> tuple[int, Json]:
    """A sort key that puts null first, then numbers, then text. A list from an API often has a null in it."""
    if isinstance(value, str):
        return 2, value if case_sensitive else value.lower()
    return (0, 0) if value is None else (1, value) if isinstance(value, int | float) else (3, value)


@pass_environment
def _sort(
    jinja: Environment, items: Json, reverse: bool = False, case_sensitive: bool = False, attribute: Json = None
) -> list[Json]:
    fields = [_fields(jinja, name) for name in (attribute.split(",") if isinstance(attribute, str) else [attribute])]
    return sorted(items, key=lambda item: [_rank(field(item), case_sensitive) for field in fields], reverse=reverse)


def _sort_pairs(fields: Json, case_sensitive: bool = False, by: str = "key", reverse: bool = False) -> list[Json]:
    place = ("key", "value").index(by)
    return sorted(fields.items(), key=lambda pair: _rank(pair[place], case_sensitive), reverse=reverse)


def _extreme(choose: Callable[..., Json]) -> Filter:
    @pass_environment
    def extreme(jinja: Environment, items: Json, case_sensitive: bool = True, attribute: Json = None) -> Json:
        field, nothing = _fields(jinja, attribute), jinja.undefined()
        return choose(items, key=lambda item: _rank(field(item), case_sensitive), default=nothing)

    return extreme


@pass_environment
def _group(
    jinja: Environment, items: Json, attribute: Json, default: Json = None, case_sensitive: bool = False
) -> Json:
    field = _fields(jinja, attribute, default)

    def rank(item: Json) -> Json:
        return _rank(field(item), case_sensitive)

    groups = (list(members) for _, members in itertools.groupby(sorted(items, key=rank), rank))
    return [Group(field(members[0]), members) for members in groups]


@pass_environment
def _unique(jinja: Environment, items: Json, case_sensitive: bool = False, attribute: Json = None) -> Iterator[Json]:
    field, seen = _fields(jinja, attribute), set()
    for item in items:
        kind, value = _rank(field(item), case_sensitive)
        if (mark := (kind, texts.text_of(value) if kind == 3 else value)) not in seen:
            seen.add(mark)
            yield item


@pass_environment
def _sum(jinja: Environment, items: Json, attribute: Json = None, start: Json = 0) -> Json:
    """With `start=[]` it joins lists, such as the pages that a loop has read."""
    parts = [start, *(each for each in map(_fields(jinja, attribute), items) if each is not None)]
    return _chain(*parts) if isinstance(start, list) else arithmetic.total(parts)


@pass_environment
def _join(jinja: Environment, items: Json, d: Json = "", attribute: Json = None) -> str:
    return texts.join(map(make_attrgetter(jinja, attribute), items), d)


@pass_environment
def _wrap(jinja: Environment, text: str, *options: Json, **named: Json) -> Json:
    """`wordwrap`, with a lower size limit: it is slow, and one of its options is text added to every line."""
    current.get().allow(len(text) * max(100, current.get().size_of([options, named])))
    return LIBRARY["wordwrap"](jinja, text, *options, **named)


def _text_or_blank(value: Json) -> str:
    return "" if value is None else texts.text_of(value)


def _word_by_word(value: Json) -> str:
    current.get().allow(items=len(text := texts.text_of(value)) // 2)
    return text


def _plural(value: Json, singular: str = "", plural: str = "s") -> str:
    return singular if (value if isinstance(value, int | float) else len(value)) == 1 else plural


def _from_the_library(names: str) -> dict[str, Filter]:
    return {name: LIBRARY[name] for name in names.split()}


_ON_TEXT: dict[str, Filter] = _from_the_library("capitalize lower upper") | {
    **dict.fromkeys(("e", "escape"), texts.escaped),
    "trim": texts.trimmed,
    "string": str,
    "format": texts.printf,
    "indent": texts.indent,
    "lines": texts.lines,
    "replace": texts.replace,
    "split": texts.split,
    "striptags": texts.without_tags,
}
_ON_LISTS: dict[str, Filter] = _from_the_library("list reverse select reject selectattr rejectattr items") | {
    "map": _growing(LIBRARY["map"]),
    "dictsort": _sort_pairs,
    "flatten": _growing(conversions.flattened),
    "batch": _in_parts(do_batch),
    "slice": _in_parts(sync_do_slice),
    "chain": _chain,
    "zip": _combining(zip),
    "groupby": _growing(_group),
    "join": _join,
    "max": _extreme(max),
    "min": _extreme(min),
    "sort": _sort,
    "sum": _sum,
    "unique": _unique,
}
_ON_ANYTHING: dict[str, Filter] = _from_the_library("first last length count filesizeformat") | {
    "abs": lambda number: arithmetic.settled(abs(arithmetic.exact(number))),
    "attr": pass_environment(lambda jinja, value, name: jinja.getitem(value, name)),
    "bool": bool,
    "expect": conversions.expect,
    "float": arithmetic.to_number,
    "fromjson": conversions.from_json,
    "int": arithmetic.to_int,
    "markdown": conversions.as_markdown,
    "pluralize": _plural,
    "pprint": lambda value: texts.to_json(value, 2),
    "prose": conversions.as_prose,
    "round": arithmetic.rounded,
    "safe": lambda value: value,
    "timestamp": conversions.timestamp,
    "tojson": texts.to_json,
    "urlencode": texts.url_encoded,
}
FILTERS: dict[str, Filter] = {
    **_from_the_library("default d"),
    **{name: guarded(LIBRARY[name], _word_by_word) for name in ("title", "wordcount")},
    "truncate": guarded(LIBRARY["truncate"], _text_or_blank),
    "wordwrap": guarded(_wrap, _text_or_blank),
    **{name: guarded(each, texts.text_of) for name, each in _ON_TEXT.items()},
    **{name: guarded(each, items_of) for name, each in _ON_LISTS.items()},
    **{name: guarded(each) for name, each in _ON_ANYTHING.items()},
}


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Json, Json], bool]:
    """Null is less than anything. Text beside a number is an error."""

    def test(left: Json, right: Json) -> bool:
        has_null = [each is None or isinstance(each, Absent) for each in (left, right)]
        return compare(not has_null[0], not has_null[1]) if any(has_null) else compare(left, right)

    return test


def _is_in(part: Json, whole: Json) -> bool:
    return whole is not None and (texts.text_of(part) if isinstance(whole, str) else part) in whole


TESTS: dict[str, Any] = {
    **LIBRARY_TESTS,
    **dict.fromkeys((">", "gt", "greaterthan"), _ordering(operator.gt)),
    **dict.fromkeys((">=", "ge"), _ordering(operator.ge)),
    **dict.fromkeys(("<", "lt", "lessthan"), _ordering(operator.lt)),
    **dict.fromkeys(("<=", "le"), _ordering(operator.le)),
    "in": _is_in,
    "safe": LIBRARY_TESTS["escaped"],
    "divisibleby": lambda number, step: arithmetic.calculate("%", number, step) == 0,
    "even": lambda number: isinstance(number, int | float) and number % 2 == 0,
    "odd": lambda number: isinstance(number, int | float) and number % 2 == 1,
    "int": LIBRARY_TESTS["integer"],
    "number": lambda value: isinstance(value, int | float) and not isinstance(value, bool),
    "sequence": lambda value: isinstance(value, list | tuple),
    "lower": lambda value: isinstance(value, str) and value.islower(),
    "upper": lambda value: isinstance(value, str) and value.isupper(),
    "containing": lambda whole, part: _is_in(part, whole),
    "startingwith": lambda text, start: texts.text_of(text).startswith(texts.text_of(start)),
    "endingwith": lambda text, end: texts.text_of(text).endswith(texts.text_of(end)),
}
