"""A query that an admin wrote. Each {{ … }} in it becomes a bound parameter, never a piece of its text."""

import re
from dataclasses import dataclass

from tools import templates
from tools.sql.address import Engine
from tools.sql.statement import Statement
from tools.template_source import has_tags

_READS = ("SELECT", "WITH", "VALUES")
_WRITES = ("INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE")

# For each engine: its quoted text, its comments, and its own placeholders.
_SYNTAX = {
    "sqlite": (r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]""", r"--[^\n]*", r"\?|(?<!\w)[:@$]\w+"),
    "postgres": (
        r"""\b[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(?<![\w$])(?P<dollars>\$(?:[^\W\d]\w*)?\$).*?(?P=dollars)""",
        r"--[^\n]*",
        r"(?<!\w)\$\d+",
    ),
    "mysql": (r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`""", r"(?:--(?=\s)|#)[^\n]*", r"\?"),
}


@dataclass(frozen=True)
class FixedQuery:
    engine: Engine
    pieces: list[str]  # SQL and templates by turns
    writes: bool

    @property
    def tags(self) -> list[str]:
        return self.pieces[1::2]

    def bound(self, scope: templates.Scope) -> Statement:
        statement = Statement(self.engine, self.pieces[0])
        for tag, sql in zip(self.tags, self.pieces[2::2], strict=True):
            statement.text += f" {statement.bind(templates.render(tag, scope, optional=['args']))} {sql}"
        return statement


def read(query: str, engine: Engine) -> FixedQuery:
    quotes, comment, placeholder = _SYNTAX[engine]
    token = (
        rf"(?P<tag>\{{\{{.*?\}}\}})|(?P<quoted>{quotes})|(?P<comment>{comment}|/\*.*?\*/)"
        rf"""|(?P<placeholder>{placeholder})|(?P<unclosed>['"`]|/\*|\{{\{{)|\{{%|\w+|."""
    )
    pieces, words, has_ended = [""], [], False
    for part in re.finditer(token, query, re.DOTALL):
        if part["comment"] or part[0].isspace():
            pieces[-1] += " " if part["comment"] else part[0]
        elif has_ended:
            raise ValueError("the query must be one statement")
        elif part[0] == ";":
            has_ended = True
        elif part["tag"]:
            pieces += [part[0], ""]
        else:
            _check(part)
            pieces[-1] += part[0]
            words.append(part[0].upper())
    verb = next((word for word in words if word != "("), "")
    if verb not in _READS + _WRITES:
        raise ValueError("the query must begin with SELECT, WITH, VALUES, INSERT, UPDATE, DELETE, REPLACE or MERGE")
    return FixedQuery(engine, pieces, verb in _WRITES)


def _check(part: re.Match[str]) -> None:
    if part["unclosed"]:
        raise ValueError(f"the query has a {part[0]} that is never closed")
    if part["placeholder"]:
        raise ValueError(f"in place of {part[0]}, write a value such as {{{{ args.name }}}}")
    if part[0] == "{%":
        raise ValueError("a query takes values in {{ }}, but no {% %}")
    if part["quoted"] and has_tags(part[0]) and re.search(r"\b(args|user|now|secrets)\b", part[0]):
        raise ValueError(f"take the quotes from around {part[0][:60]}, as a value is bound and not pasted in")
