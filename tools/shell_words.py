"""Splits a pasted command into words, as the shell that it was written for would. A variable becomes {{NAME}}."""

import codecs
import re
import shlex

from tools.errors import Refusal
from tools.values import clean_text

_CURLY_QUOTES = str.maketrans("‘’“”", "''\"\"")
_VARIABLE = r"\$\([^()]*\)|\$\{(?P<braced>\w+)\}|\$(?:env:)?(?P<bare>[A-Za-z_]\w*)|%(?P<cmd>[A-Z_]{3}\w*)%"
_PART = re.compile(
    rf"""\\.|\$'(?P<ansi>(?:[^'\\]|\\.)*)'|'[^']*'|(?P<expands>"(?:[^"\\]|\\.)*"|{_VARIABLE})"""
    r"|(?P<space>\xa0)|(?P<rest>(?:[|;]|&&|\s\d?>).*)",
    re.DOTALL,
)


def split(command: str) -> list[str]:
    """Only the first command of a pipeline or a list."""
    text = command.replace("\r\n", "\n").strip("\ufeff \t\n")
    text = re.sub(r"\A(?:```\w*\n)?(?:#.*\n)*(?:[$>%] +)?|\n```\Z", "", text)
    if re.match(r"""[^'"]*?\s[‘“]""", text):  # a word processor has curled them
        text = text.translate(_CURLY_QUOTES)
    if re.match(r"""[^'"]*\^"|[^']*? \^\n""", text):  # Windows's cmd, where $ is no variable
        text = re.sub(r"\^\n\n|\^\n|\^(.)", lambda escape: escape[1] or " ", text).replace("$", r"\$")
    text = re.sub(r"[\\`][ \t]*\n", " ", text)
    try:
        return [clean_text(word) for word in shlex.split(_PART.sub(_for_shlex, text))]
    except ValueError:
        raise Refusal("A quotation mark in the command is never closed.") from None


def _for_shlex(part: re.Match[str]) -> str:
    if part["ansi"] is not None:  # bash's $'…', which browsers use when they copy a request
        return shlex.quote(codecs.decode(part["ansi"].encode("latin-1", "backslashreplace"), "unicode_escape"))
    if part["expands"]:
        return re.sub(rf"\\\$|\\.|{_VARIABLE}", _as_placeholder, part[0])
    return " " if part["space"] or part["rest"] else part[0]


def _as_placeholder(found: re.Match[str]) -> str:
    if found[0].startswith("\\"):
        return found[0].replace(r"\$", "$")
    return f"{{{{{found['braced'] or found['bare'] or found['cmd'] or 'TOKEN'}}}}}"
