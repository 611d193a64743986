"""A tool's own conditions on a call: its business rules, and when it asks for approval."""

import re
from collections.abc import Iterable
from contextlib import suppress

from pydantic import Field, model_validator

from tools.base import languages
from tools.base.definition import Definition
from tools.base.errors import ErrorCode, Failure
from tools.base.phrases import join, t
from tools.base.values import Json
from tools.conditions import TESTS, Condition, are_numbers, can_be_equal
from tools.masking import is_a_placeholder
from tools.templating import templates

_QUOTED = r"""'[^']*'|"[^"]*\""""
_OPERATOR = re.compile(
    rf"{_QUOTED}|(?P<op>[<>=!]=|[<>]|(?<=\s)(?:{'|'.join(filter(str.isidentifier, TESTS))}|and|or)(?!\S))"
)
_ARGUMENT = re.compile(
    rf"{_QUOTED}|\|\s*\w+|(?<![\w.])(?P<name>(?!(?:args|user|now|true|false|none)\b|(?:facts|conversation|memory|env)[.\[])[^\W\d]\w*)"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\S+)?")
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
            raise ValueError(t("write one comparison, such as amount > 100"))
        sides = {"left": given[: found[0].start()].strip(), "right": given[found[0].end() :].strip()}
        return {"op": found[0]["op"], **{name: _as_template(side) for name, side in sides.items() if side}}

    def verdict(self, scope: templates.Scope) -> bool | None:
        """Whether the check holds. None when a value is missing, null, masked or of the wrong type."""
        with suppress(Failure):
            if self.op.endswith("empty"):
                return self.holds(scope, optional=scope)
            left, right = (templates.render(side, scope) for side in (self.left, self.right))
            if is_a_placeholder(left) or is_a_placeholder(right):  # two different addresses would seem equal
                return None
            if left is None or right is None or (self.op in ("==", "!=") and not can_be_equal(left, right)):
                return None
            return TESTS[self.op if are_numbers(left, right) else _IN_TIME.get(self.op, self.op)](left, right)
        return None


def _as_template(side: str) -> str:
    if side.startswith("{{") or _DATE.fullmatch(side):  # in a template, a date would be a subtraction
        return side
    return f"{{{{ {_ARGUMENT.sub(lambda part: 'args.' + part[0] if part['name'] else part[0], side)} }}}}"


class Rule(Definition):
    check: Check
    message: languages.Text = Field(min_length=1)


def enforce(rules: Iterable[Rule], scope: templates.Scope) -> None:
    """Raises Failure with the message of each broken rule. A rule that cannot be checked counts as broken."""
    broken = []
    for rule in rules:
        if not (verdict := rule.check.verdict(scope)):
            message = languages.pick(rule.message, languages.of_user(scope["user"]))
            with suppress(Failure):
                message = templates.render_text(message, scope)
            broken.append(
                message
                if verdict is False
                else t("{message} (A value that this rule needs is missing or unusable.)", message=message)
            )
    if broken:
        raise Failure(
            t("Not sent, as the call breaks a rule: {broken}", broken=join(" ", broken)), code=ErrorCode.BROKEN_RULE
        )
