"""Reads a template's source for what the engine does not tell: the paths that it names, and which may be missing."""

import re
from collections.abc import Iterator

from tools.values import dotted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_RAW_OR_TAG = re.compile(r"\{%[-+]?\s*raw\b.*?endraw\s*[-+]?%\}|(?P<tag>\{\{.*?\}\}|\{%.*?%\})", re.DOTALL)
_STEP = re.compile(r"""\.([^\W\d]\w*)|\['([^'\\]*)'\]|\["([^"\\]*)"\]|\[(-?\d+)\]""")
_PATH = re.compile(rf"(?<![\w.\])])(?P<root>[^\W\d]\w*)(?P<steps>(?:{_STEP.pattern})*)")
_TEST = r"\s*(?:\|\s*(?:default|d)|is\s+(?:not\s+)?(?:un)?defined)\b"
_TESTED_PATH = re.compile(rf"{_QUOTED}|{_PATH.pattern}(?={_TEST})")
_BEFORE_A_TESTED_PATH = re.compile(r"\b(?:if|elif|not|and|default)[\s(]+$")
_SLICE = re.compile(r"\[([^\[\]{}]*:[^\[\]{}]*)\]")
_LITERALS = {"true", "false", "none", "True", "False", "None"}

Path = list[str | int]


def has_tags(text: str) -> bool:
    return "{{" in text or "{%" in text


def lone_expression(template: str) -> str | None:
    """What is inside a template that is exactly one {{ … }}."""
    whole = re.fullmatch(r"\{\{[-+]?(.*?)[-+]?\}\}", template, re.DOTALL)
    if not whole:
        return None
    depth = 0
    for brace in re.findall("[{}]", re.sub(_QUOTED, "", whole[1])):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return None
    return whole[1].strip()


def as_path(expression: str) -> Path | None:
    """The keys of an expression such as args.items[0], which does nothing but look a value up."""
    path = _PATH.fullmatch(expression)
    return _keys(path) if path and path["root"] not in _LITERALS else None


def paths(template: str) -> Iterator[Path]:
    return (_keys(path) for tag in _tags(template) for path in _PATH.finditer(tag))


def needed(template: str) -> set[str]:
    """The paths that a template reads without anywhere allowing for their absence."""
    read: set[str] = set()
    tested: set[str] = set()
    for tag in _tags(template):
        for path in _PATH.finditer(tag):
            before, after, keys = tag[: path.start()], tag[path.end() :], _keys(path)
            is_tested = _BEFORE_A_TESTED_PATH.search(before) or re.match(rf"{_TEST}|\s+or\b", after)
            (tested if is_tested else read).update(dotted(keys[: n + 1]) for n in range(len(keys)))
    return read - tested


def names_after(keyword: str, template: str) -> list[str]:
    """The names that follow a keyword or an operator, which is given as a regular expression."""
    return [name for tag in _tags(template) for name in re.findall(rf"{keyword}\s*(\w+)", re.sub(_QUOTED, "", tag))]


def with_chained_defaults(template: str) -> str:
    """Lets `skipped.text | default(…)` work, though reading a field of something undefined is an error elsewhere."""

    def chained(path: re.Match[str]) -> str:
        if not path["root"]:
            return path[0]
        chain = path["root"]
        for step in _STEP.finditer(path["steps"]):
            chain = f"({chain} | default(dict())){step[0]}"
        return chain

    return _RAW_OR_TAG.sub(lambda part: _TESTED_PATH.sub(chained, part[0]) if part["tag"] else part[0], template)


def without_slices(template: str) -> str:
    """For finding names only: the engine's own search overlooks a name that is sliced."""
    return _RAW_OR_TAG.sub(lambda part: _SLICE.sub("[0]", part[0]), template)


def _tags(template: str) -> list[str]:
    return [tag for tag in _RAW_OR_TAG.findall(template) if tag]


def _keys(path: re.Match[str]) -> Path:
    steps = _STEP.findall(path["steps"])
    return [path["root"], *(int(index) if index else "".join(names) for *names, index in steps)]
