"""Dify's variables as expressions of Callboard's templates, with what is known of each."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from tools.base.values import Json, dump
from tools.templating.template_source import as_path

Style = Literal["prose", "markdown"]  # the filters that write a value as Dify does in a prompt, and in an answer

REFERENCE = re.compile(r"\{\{#([A-Za-z0-9_]{1,50}(?:\.[A-Za-z_][A-Za-z0-9_]{0,29}){1,10})#\}\}")
FILE_FIELDS = {"name": "name", "size": "size", "extension": "extension", "mime_type": "type", "type": "category"}
FILE_FIELDS |= {"related_id": "id"}

_SPACED = json.JSONEncoder(ensure_ascii=False)
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", dict: "object", list: "array"}


@dataclass(frozen=True)
class Value:
    expression: str  # a filter can follow it without brackets
    type: str = ""  # in Dify's words, such as array[string]. Empty if it is not known.
    may_be_null: bool = False
    may_be_missing: bool = False
    known: tuple[Json] | None = None  # the value itself, if no run can change it
    secret: str = ""

    @property
    def whole(self) -> str:
        """The expression in a form that a field, an index or a method can follow."""
        return self.expression if as_path(self.expression) or self.known else f"({self.expression})"

    @property
    def template(self) -> str:
        return f"{{{{ {self.expression} }}}}"

    @property
    def item_type(self) -> str:
        return self.type.removeprefix("array").strip("[]") if self.type.startswith("array") else ""

    def through(self, step: str, type: str = "") -> "Value":  # noqa: A002
        return Value(f"{self.expression} | {step}", type)

    def field(self, name: str) -> "Value":
        return Value(self.whole + step_to(name), may_be_null=True, may_be_missing=True)

    def otherwise(self, other: "Value") -> "Value":
        """This value or, where it is missing, the other."""
        if not self.may_be_missing:
            return self
        if self is NOTHING:
            return other
        kind = self.type if other.type == self.type or other is NULL else ""
        expression = f"{self.expression} | default({other.expression})"
        return Value(expression, kind, self.may_be_null or other.may_be_null, other.may_be_missing)

    def or_null(self) -> "Value":
        return self.otherwise(NULL)

    def only_if(self, condition: str) -> "Value":
        return Value(f"({self.expression} if {condition})", self.type, self.may_be_null, may_be_missing=True)

    def as_text(self, style: Style = "prose") -> "Value":
        if self.type == "string" and not self.may_be_null:
            return self
        if self.type not in ("file", "array[file]"):
            return self.through(style, "string")
        if style == "prose":
            return constant("")
        return self.as_files().through('map(attribute="name") | join("\\n")', "string")

    def as_files(self) -> "Value":
        """A file, several or none, as a list."""
        return Value(f"[{self.or_null().expression}] | flatten | select", "array[file]")


def constant(value: Json, type: str = "") -> Value:  # noqa: A002
    written = dump(value, _SPACED)
    kind = type or next((name for python, name in _TYPES.items() if isinstance(value, python)), "")
    return Value(f"({written})" if written.startswith("-") else written, kind, value is None, known=(value,))


NULL = replace(constant(None), expression="none")
NOTHING = Value("{}.missing", may_be_missing=True)  # a variable that no run has


def step_to(name: str) -> str:
    return f".{name}" if name.isidentifier() else f"[{dump(name)}]"


def escaped(text: str) -> str:
    """Text as a template that gives just that text. A last brace would run into a tag that follows."""
    return re.sub(r"\{[{%#]+|\{\Z", lambda braces: f'{{{{ "{braces[0]}" }}}}', text)


def as_template(pieces: Iterable[str | Value], style: Style = "prose") -> str:
    def printed(value: Value) -> str:
        return (value if value.type == "string" else value.as_text(style)).template

    return "".join(escaped(piece) if isinstance(piece, str) else printed(piece) for piece in pieces)


def joined(pieces: Iterable[str | Value], style: Style = "prose") -> Value:
    """Like `as_template`, as one expression that gives text."""
    texts = [constant(piece) if isinstance(piece, str) else piece.as_text(style) for piece in pieces] or [constant("")]
    return texts[0] if len(texts) == 1 else Value(f"({' ~ '.join(each.expression for each in texts)})", "string")


def given(value: Value) -> Json:
    """A value as it is written in a node's arguments, where what is missing is null."""
    value = value.or_null()
    if value.known and not isinstance(value.known[0], list | dict):
        return escaped(value.known[0]) if isinstance(value.known[0], str) else value.known[0]
    return value.template
