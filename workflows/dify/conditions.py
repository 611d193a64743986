"""Dify's conditions, which differ from a branch node's in case, null and emptiness, as expressions."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

from tools.base.phrases import t
from tools.base.values import Json, as_text, dump
from workflows.dify import values
from workflows.dify.reading import NotCarried, Place, typed
from workflows.dify.values import Value, constant

SIGNS = {"=": "==", "≠": "!=", ">": ">", "<": "<", "≥": ">=", "≤": "<=", "!=": "!=", ">=": ">=", "<=": "<="}
_OPPOSITES = {"not contains": "contains", "not in": "in", "empty": "not empty"}
_OPPOSITES |= {"null": "not null", "not exists": "not null", "is null": "not null"}
# The types that an operator takes on its left. With any other, Dify fails the node.
_TAKES: dict[str, tuple[str, ...]] = dict.fromkeys(SIGNS, ("number", "boolean"))
_TAKES |= dict.fromkeys(("is", "is not"), ("string", "boolean"))
_TAKES |= {"contains": ("string", "array"), "start with": ("string",), "end with": ("string",)}
# For an item of a list: the template's test, and whether an item that passes it is kept.
_ITEM_TESTS = {sign: (test, True) for sign, test in SIGNS.items()} | {
    "contains": ("containing", True),
    "not contains": ("containing", False),
    "start with": ("startingwith", True),
    "end with": ("endingwith", True),
    "is": ("==", True),
    "is not": ("==", False),
    "in": ("in", True),
    "not in": ("in", False),
}


@dataclass(frozen=True)
class Test:
    expression: str
    holds_if: bool = True
    plain: dict[str, Json] | None = None  # a branch node's own condition, where that is sure to decide the same

    @property
    def as_condition(self) -> dict[str, Json]:
        return self.plain or {"left": f"{{{{ {self.expression} }}}}", "op": "==", "right": self.holds_if}

    @property
    def as_expression(self) -> str:
        return f"({self.expression})" if self.holds_if else f"not ({self.expression})"


def test_for(place: Place, condition: Json) -> Test:
    left, operator = place.value(condition.get("variable_selector")), condition["comparison_operator"]
    if left.type == "array[file]" and operator in ("contains", "not contains", "all of"):
        return _of_files(place, left, condition["sub_variable_condition"])
    if operator in _OPPOSITES:
        return Test(_test(place, left, _OPPOSITES[operator], condition.get("value")).expression, holds_if=False)
    return _test(place, left, operator, condition.get("value"))


def _test(place: Place, left: Value, operator: str, written: Json) -> Test:
    own, is_there = left.expression, f"{left.expression} | bool"  # as in Dify, a missing value fails the node
    if operator == "not empty":
        return Test(is_there)
    if operator in ("not null", "exists", "is not null"):
        return Test(f"{own} is not none")
    right = _right_side(place, left, operator, written)
    checked = _of_a_type(place, left, _TAKES[operator]) if operator in _TAKES else left
    own = checked.expression
    if operator in SIGNS or operator in ("is", "is not"):
        sign = SIGNS.get(operator) or ("==" if operator == "is" else "!=")
        is_sure = not (left.may_be_null or left.may_be_missing or right.may_be_null) and left.type == right.type
        is_sure = is_sure and checked is left
        plain = {"left": left.template, "op": sign, "right": values.given(right)} if is_sure else None
        guard = f"{own} is not none and " if left.may_be_null and (sign != "==" or not right.known) else ""
        return Test(f"{guard}{own} {sign} {right.expression}", plain=plain)
    if operator == "contains":
        test, needs_a_guard = (
            f"{right.expression} in {own}",
            checked is not left or not (right.known and right.known[0]),
        )
    elif operator in ("start with", "end with"):
        test = f"{checked.whole}.{'startswith' if operator == 'start with' else 'endswith'}({right.expression})"
        needs_a_guard = checked is not left or left.may_be_null or not (right.known and right.known[0])
    elif operator == "in":
        test, needs_a_guard = f"{own} in {_of_a_type(place, right, ('array',)).expression}", True
    elif operator == "all of":
        test, needs_a_guard = f'not {_of_a_type(place, right, ("array",)).expression} | reject("in", {own})', True
    else:
        raise NotCarried(t("Its comparison {operator!r} is not known. Write a branch.", operator=operator[:40]))
    return Test(f"{is_there} and {test}" if needs_a_guard else test)


def _of_a_type(place: Place, value: Value, types: tuple[str, ...]) -> Value:
    """A value that is not known to have one of the types is checked in the run."""
    if value.type.partition("[")[0] in types:
        return value
    if value.type:
        place.remark(t("A condition is given a type that its operator does not take. That fails the run, as in Dify."))
    return replace(value, expression=f"{value.expression} | expect({dump(types)[1:-1]})", known=None)


def _right_side(place: Place, left: Value, operator: str, written: Json) -> Value:
    if isinstance(written, list | bool):
        return constant(written)
    pieces = place.pieces(written)
    if operator not in SIGNS and "boolean" not in left.type:
        return values.joined(pieces)
    match pieces:
        case [Value(type="number" | "boolean") as lone]:
            return lone
        case [str(text)] if isinstance(value := typed(text.strip().lower(), "number"), int | float):
            return constant(bool(value) if "boolean" in left.type else value)
        case [str(text)]:
            with suppress(ValueError):  # Dify also reads 007 and .5, which JSON does not
                if math.isfinite(number := float(text)):
                    return constant(number)
    return values.joined(pieces).through("fromjson")


def _of_files(place: Place, files: Value, conditions: Json) -> Test:
    """One file is enough, but a condition with "not" in it has to hold for all of them."""
    tests = []
    for each in conditions.get("conditions") or []:
        passing = files.through(selection(place, "file", each)).through("length").expression
        tests.append(
            f"{passing} == {files.expression} | length" if "not" in each["comparison_operator"] else f"{passing} > 0"
        )
    return Test(any_or_all(tests, conditions.get("logical_operator")))


def any_or_all(expressions: list[str], operator: Json) -> str:
    return (" or " if operator == "or" else " and ").join(expressions) or ("false" if operator == "or" else "true")


def selection(place: Place, item_type: str, condition: Json) -> str:
    """The filter that keeps those items of a list which meet a condition."""
    operator, written, key = condition["comparison_operator"], condition.get("value"), condition.get("key")
    if operator in ("empty", "not empty", "exists", "not exists"):
        keeps, arguments = operator in ("not empty", "exists"), []
    else:
        test, keeps = _ITEM_TESTS[operator]
        if key == "extension" and isinstance(written, str) and written and not values.REFERENCE.search(written):
            written = "." + written.lower().removeprefix(".")
        if key == "type" and isinstance(written, list):
            written = ["other" if each == "custom" else each for each in written]
        arguments = [constant(test).expression, _right_side(place, Value("", item_type), operator, written).expression]
    if key and item_type in ("file", ""):
        arguments.insert(0, constant(file_field(as_text(key))).expression)
        return f"{'selectattr' if keeps else 'rejectattr'}({', '.join(arguments)})"
    return f"{'select' if keeps else 'reject'}({', '.join(arguments)})"


def file_field(key: str) -> str:
    if key not in values.FILE_FIELDS:
        raise NotCarried(t("It tells files apart by their {key}, which they do not have here.", key=key[:40]))
    return values.FILE_FIELDS[key]
