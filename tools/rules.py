"""A tool's own conditions on a call: its business rules, and when it asks for approval."""

import re
from collections.abc import Iterable
from contextlib import suppress

from pydantic import Field, model_validator

from tools import templates
from tools.conditions import TESTS, Condition
from tools.definition import Definition
from tools.errors import Failure
from tools.values import Json

_QUOTED = r"""'[^']*'|"[^"]*\""""
_OPERATOR = re.compile(
    rf"{_QUOTED}|(?P<op>[<>=!]=|[<>]|(?<=\s)(?:{'|'.join(filter(str.isidentifier, TESTS))}|and|or)(?!\S))"
)
_ARGUMENT = re.compile(rf"{_QUOTED}|\|\s*\w+|(?<![\w.])(?P<name>(?!(?:args|user|now|true|false|none)\b)[^\W\d]\w*)")
_IN_TIME = {">": "after", ">=": "not_before", "<": "before", "<=": "not_after"}


class Check(Condition):
    """It may be written on one line, as `amount <= user.limit`."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_line(cls, given: Json) -> Json:
        if not isinstance(given, str):
            return given
        found = [each for each in _OPERATOR.finditer(given) if each["op"]]
        if len(found) != 1 or found[0]["op"] not in TESTS:
            raise ValueError("write one comparison, such as amount > 100")
        op, sides = (
            found[0]["op"],
            {"left": given[: found[0].start()].strip(), "right": given[found[0].end() :].strip()},
        )
        written = {name: _as_template(side) for name, side in sides.items() if side}
        return {"op": _IN_TIME.get(op, op) if "now" in sides.values() else op, **written}

    def verdict(self, scope: templates.Scope) -> bool | None:
        """None when a value is missing, null or of the wrong kind."""
        with suppress(Failure):
            if self.op.endswith("empty"):
                return self.holds(scope, optional=scope)
            if all(templates.render(side, scope) is not None for side in (self.left, self.right)):
                return self.holds(scope)
        return None


def _as_template(side: str) -> str:
    if side.startswith("{{"):
        return side
    return f"{{{{ {_ARGUMENT.sub(lambda part: 'args.' + part[0] if part['name'] else part[0], side)} }}}}"


class Rule(Definition):
    check: Check
    message: str = Field(min_length=1)


def enforce(rules: Iterable[Rule], scope: templates.Scope) -> None:
    """Raises Failure with the message of each rule that is broken. So is a rule that cannot be checked."""
    broken = []
    for rule in rules:
        if not (verdict := rule.check.verdict(scope)):
            message = rule.message
            with suppress(Failure):
                message = templates.render_text(message, scope)
            broken.append(
                message if verdict is False else f"{message} (A value that this rule needs is missing or unusable.)"
            )
    if broken:
        raise Failure(f"Not sent, as the call breaks a rule: {' '.join(broken)}")
