"""What a template's operators, fields and methods do. A template reaches JSON values, and nothing of Python's."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from jinja2 import StrictUndefined, Undefined
from jinja2.runtime import LoopContext
from jinja2.utils import Cycler, Namespace

from tools.base import numbers
from tools.base.phrases import t
from tools.base.values import Json
from tools.templating import arithmetic, texts
from tools.templating.budget import current, refuse
from tools.templating.filters import FILTERS, TESTS, Group, guarded, items_of

EMPTY_LIST = t("an item of an empty list")

_ATTRIBUTES: dict[type, list[str]] = {
    LoopContext: "index index0 revindex revindex0 first last length depth depth0 previtem nextitem".split(),  # noqa: SIM905
    Group: ["grouper", "list"],
    Cycler: ["current"],
}
_TEXT_METHODS = """upper lower capitalize count find removeprefix removesuffix islower isupper isspace isdigit isnumeric
    isalnum isalpha isascii"""


def _searching(search: Callable[..., Json]) -> Callable[..., Json]:
    def limited(text: str, wanted: Json = None, *bounds: int) -> Json:
        current.get().allow_search(text, wanted)
        return search(text, tuple(wanted) if isinstance(wanted, list) else wanted, *bounds)

    return limited


_METHODS: dict[type, dict[str, Any]] = {
    str: {name: getattr(str, name) for name in _TEXT_METHODS.split()}
    | {name: _searching(getattr(str, name)) for name in ("lstrip", "rstrip", "rfind", "startswith", "endswith")}
    | {"strip": texts.trimmed, "title": FILTERS["title"]}
    | {"format": texts.formatted, "replace": texts.replace, "split": texts.split, "splitlines": texts.lines}
    | {"join": lambda between, items: texts.join(items_of(items), between)},
    dict: {
        "get": dict.get,
        "keys": list,
        "values": lambda each: [*each.values()],
        "items": lambda each: [*each.items()],
    },
    list: {"count": list.count, "index": list.index},
    LoopContext: {"cycle": LoopContext.cycle, "changed": LoopContext.changed},
    Cycler: {"next": Cycler.next, "reset": Cycler.reset},
}
METHOD_NAMES = {name for own in _METHODS.values() for name in own}
_GUARDED_METHODS = {kind: {name: guarded(each) for name, each in own.items()} for kind, own in _METHODS.items()}


class NotDefined(Exception):
    """Its argument is the path of what is missing."""


class Missing(StrictUndefined):
    """Something that is not there. It is false, and has a default, but any other use of it is an error."""

    def __init__(self, hint: str | None = None, obj: Any = None, name: str | None = None, **_: Any) -> None:
        super().__init__(name or EMPTY_LIST, name=name, exc=NotDefined)  # type: ignore[arg-type]

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


def field(holder: Json, key: Json, path: str | None = None, missing: type[Undefined] = Missing) -> Json:
    """`path` is how the template writes it, for an error to quote."""
    if isinstance(present(key), float) and key.is_integer():
        key = int(key)
    if isinstance(key, str) and key in _ATTRIBUTES.get(type(holder), ()):
        return getattr(holder, key)
    if isinstance(holder, dict | list | tuple | str):
        try:
            return holder[key]
        except (LookupError, TypeError):
            pass
    elif type(holder) is Namespace and isinstance(key, str) and not key.startswith("_") and hasattr(holder, key):
        return getattr(holder, key)
    return missing(name=path)


def sliced(whole: Json, *bounds: Json) -> Json:
    part = [] if whole is None else whole[slice(*map(numbers.without_point, bounds))]
    current.get().spend(len(part) * (1 if isinstance(part, str) else 8))
    return part


def method(holder: Json, name: str, /, *values: Json, **named: Json) -> Json:
    if isinstance(holder, Undefined):
        refuse(holder)
    if not (function := _GUARDED_METHODS.get(str if isinstance(holder, str) else type(holder), {}).get(name)):
        raise ValueError(t("there is no method {name} for that value", name=name))
    return function(holder, *values, **named)


def operate(left: Json, sign: str, right: Json) -> Json:
    budget = current.get()
    if sign == "+" and isinstance(left, str) and isinstance(right, str):
        return texts.join([left, right])
    if sign == "+" and isinstance(left, list | tuple) and isinstance(right, list | tuple):
        budget.allow(size := budget.size_of(left) + budget.size_of(right), len(left) + len(right))
        return budget.noted([*left, *right], size)
    if sign == "%" and isinstance(left, str):
        return texts.printf(left, *(right if isinstance(right, tuple) else [right]))
    if sign == "*" and (isinstance(left, str | list) or isinstance(right, str | list)):
        for side in (left, right):
            if isinstance(side, str) and re.fullmatch(r"[-+]?[0-9.]+", side):  # "20" * 100 is not 2,000
                raise TypeError(t('"{side}" is text: read it as a number with | float', side=side[:40]))
        return repeated(left, right)
    return arithmetic.calculate(sign, left, right)


def repeated(left: Json, right: Json) -> Json:
    value, count = (left, right) if isinstance(left, str | list) else (right, left)
    budget, times = current.get(), arithmetic.settled(arithmetic.exact(count))
    if not isinstance(times, int):
        raise TypeError(t("text or a list is repeated a whole number of times"))
    if isinstance(value, str):
        budget.spend(len(value) * max(times, 0))
        return value * times
    budget.allow(size := budget.size_of(value) * max(times, 0), len(value) * times)
    return budget.noted(value * times, size)


def compare(left: Json, test: str, right: Json) -> bool:
    current.get().check_the_time()
    return bool(TESTS[test](present(left), present(right)))


def present(value: Json) -> Json:
    return refuse(value) if isinstance(value, Missing) else value


def built(literal: Json) -> Json:
    """A list or an object that is written out in the template."""

    def parts(given: Iterable[Json]) -> list[Json]:
        return current.get().built_from(None if type(each) is Undefined else each for each in given)

    if isinstance(literal, dict):
        return dict(zip(parts(literal), parts(literal.values()), strict=True))
    return tuple(parts(literal)) if isinstance(literal, tuple) else parts(literal)


def whole_numbers(*bounds: int) -> list[int]:
    current.get().allow(items=len(counted := range(*map(numbers.without_point, bounds))))
    current.get().spend(len(counted) * 8)
    return list(counted)
