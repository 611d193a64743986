"""Splits a pasted command into words, as the shell that it was written for would."""

import codecs
import re
import shlex

from tools.errors import Refusal

_CURLY_QUOTES = str.maketrans("‘’“”", "''\"\"")
_QUOTED = re.compile(r"""\\.|\$'((?:[^'\\]|\\.)*)'|'[^']*'|"(?:[^"\\]|\\.)*"|(\xa0)""", re.DOTALL)


def split(command: str) -> list[str]:
    text = command.replace("\r\n", "\n").strip("\ufeff \t\n")
    text = re.sub(r"\A(?:```\w*\n)?(?:#.*\n)*(?:[$>%] +)?|\n```\Z", "", text)
    if re.match(r"""[^'"]*?\s[‘“]""", text):  # a word processor has curled them
        text = text.translate(_CURLY_QUOTES)
    if '^"' in text or re.search(r"\^\n", text):  # Windows's cmd
        text = re.sub(r"\^\n\n|\^\n|\^(.)", lambda escape: escape[1] or " ", text)
    text = re.sub(r"[\\`][ \t]*\n", " ", text)
    try:
        return shlex.split(_QUOTED.sub(_for_shlex, text))
    except ValueError:
        raise Refusal("A quotation mark in the command is never closed.") from None


def _for_shlex(part: re.Match[str]) -> str:
    """shlex does not know bash's $'…', which browsers use when they copy a request."""
    if part[1] is None:
        return " " if part[2] else part[0]
    return shlex.quote(codecs.decode(part[1].encode("latin-1", "backslashreplace"), "unicode_escape"))
