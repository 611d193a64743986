import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from tools import templates
from tools.contract import Definition
from tools.errors import Failure
from tools.forms import shown
from tools.values import Json, as_text, dump
from workflows.engine.contract import NodeKind, Outcome, RunContext

_NUMERIC = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,4})?")

Test = Callable[[Json, Json], bool]


def _number(value: Json) -> Decimal | None:
    text = as_text(value).strip()
    return Decimal(text) if _NUMERIC.fullmatch(text) else None


def _equal(left: Json, right: Json) -> bool:
    """Text is read as a number or a truth value only beside one: "007" equals 7, but not "7"."""
    if isinstance(left, bool) or isinstance(right, bool):
        return as_text(left).strip().lower() == as_text(right).strip().lower()
    if isinstance(left, int | float) or isinstance(right, int | float):
        return _number(left) == _number(right)
    return bool(left == right)


def _ordering(compare: Callable[[Decimal, Decimal], bool]) -> Test:
    def test(left: Json, right: Json) -> bool:
        first, second = _number(left), _number(right)
        if first is None or second is None:
            raise Failure(f"Cannot order {dump(left)[:80]} and {dump(right)[:80]}: both must be numbers.")
        return compare(first, second)

    return test


def _folded(value: Json) -> str:
    return templates.plain(value).casefold()


def _contains(left: Json, right: Json) -> bool:
    if isinstance(left, list | dict):
        return any(_equal(each, right) for each in left)
    return left is not None and right is not None and _folded(right) in _folded(left)


def _empty(left: Json, _right: Json) -> bool:
    return (left.strip() if isinstance(left, str) else left) in (None, "", [], {})


def _negated(test: Test) -> Test:
    return lambda left, right: not test(left, right)


TESTS: dict[str, Test] = {
    "==": _equal,
    "!=": _negated(_equal),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    "contains": _contains,
    "not_contains": _negated(_contains),
    "starts_with": lambda left, right: _folded(left).startswith(_folded(right)),
    "ends_with": lambda left, right: _folded(left).endswith(_folded(right)),
    "empty": _empty,
    "not_empty": _negated(_empty),
}


class Condition(Definition):
    left: Json
    op: str = Field(json_schema_extra={"enum": [*TESTS]})
    right: Json = None

    @field_validator("op")
    @classmethod
    def _is_known(cls, op: str) -> str:
        if op not in TESTS:
            raise ValueError(f"{op} is not one of {' '.join(TESTS)}")
        return op

    @model_validator(mode="after")
    def _has_both_sides(self) -> Self:
        if "right" not in self.model_fields_set and not self.op.endswith("empty"):
            raise ValueError("fill in the value to compare with (`right`)")
        return self

    def holds(self, context: RunContext) -> bool:
        # A condition may ask about anything that is missing, and sees null.
        anything = {*context.scope, *context.may_be_missing}
        left, right = (templates.render(side, context.scope, anything) for side in (self.left, self.right))
        return TESTS[self.op](left, right)


class Case(Definition):
    port: Annotated[str, shown("Port", widget="port")] = Field(min_length=1, max_length=64)
    all_of: list[Condition] = Field(default=[], alias="all")
    any_of: list[Condition] = Field(default=[], alias="any")

    @model_validator(mode="after")
    def _has_one_list(self) -> Self:
        if bool(self.all_of) == bool(self.any_of):
            raise ValueError("a case needs conditions under either `all` or `any`")
        return self

    def holds(self, context: RunContext) -> bool:
        combine = all if self.all_of else any
        return combine(condition.holds(context) for condition in self.all_of or self.any_of)


class Branch(NodeKind):
    """Chooses a path by conditions. The first case that holds wins."""

    kind = "branch"
    starter = {"cases": [{"port": "case_1", "all": [{"left": "{{ message }}", "op": "contains"}]}]}
    outputs = ("port",)
    fixed_ports = ("else",)

    cases: Annotated[list[Case], shown("Cases", widget="cases")] = []

    def ports(self) -> list[str]:
        return [*(case.port for case in self.cases), *self.fixed_ports]

    def templates(self) -> Json:
        return [[each.left, each.right] for case in self.cases for each in case.all_of or case.any_of]

    async def run(self, context: RunContext) -> Outcome:
        port = next((case.port for case in self.cases if case.holds(context)), "else")
        return Outcome({"port": port}, port)
