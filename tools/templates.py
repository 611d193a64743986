"""Jinja templates over JSON values. A template is rendered once: a value is never read as a template."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from minijinja import Environment, TemplateError

from tools.errors import Failure, suggest
from tools.values import Json, NotJson, as_text, clean, dotted, strings

Scope = Mapping[str, Json]

FUEL = 500_000
MAX_OUTPUT = 2_000_000

_OPENING = re.compile(r"\{[{%]")
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_LONE = re.compile(r"\{\{[-+]?((?:(?!\{\{|\{%|\}\}).)*?)[-+]?\}\}", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_STEP = re.compile(r"""\.([^\W\d]\w*)|\['([^'\\]*)'\]|\["([^"\\]*)"\]|\[(\d+)\]""")
_PATH = re.compile(rf"(?<![\w.\])])(?P<root>[^\W\d]\w*)(?P<steps>(?:{_STEP.pattern})*)")
_TEST = r"\s*(?:\|\s*(?:default|d)|is\s+(?:not\s+)?(?:un)?defined)\b"
_TESTED_PATH = re.compile(rf"{_QUOTED}|{_PATH.pattern}(?={_TEST})")
_AS_CONDITION = re.compile(r"\b(?:if|elif|not|and)[\s(]+$")
_LITERALS = {"true", "false", "none", "True", "False", "None"}


class Undefined(Failure):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} is not defined. Where it may be missing, write {{{{ {path} | default(…) }}}}.")


_OMITTED: Any = object()


def plain(value: Json) -> str:
    return "" if value is None else as_text(value)


def environment(write: Callable[[Json], str] = plain, **filters: Callable[..., Json]) -> Environment:
    """`write` turns each value that a template prints into text."""
    jinja = Environment(
        undefined_behavior="semi_strict",  # type: ignore[call-overload]  # the stubs omit this mode
        fuel=FUEL,
        keep_trailing_newline=True,
        finalizer=lambda value: write(clean(value)),
        filters=filters,
    )
    jinja.remove_global("debug")
    return jinja  # type: ignore[no-any-return]


_TEXT = environment()


def render(template: Json, scope: Scope, optional: Collection[str] = ()) -> Json:
    """Renders every string in a value. A string that is exactly one {{ … }} keeps the value's type.

    Such a string is left out when it names something missing under one of the `optional` names.
    """
    value = _render(template, scope, optional)
    return None if value is _OMITTED else value


def _render(template: Json, scope: Scope, optional: Collection[str]) -> Json:
    if isinstance(template, dict):
        pairs = ((key, _render(each, scope, optional)) for key, each in template.items())
        return {key: value for key, value in pairs if value is not _OMITTED}
    if isinstance(template, list):
        return [value for each in template if (value := _render(each, scope, optional)) is not _OMITTED]
    if not isinstance(template, str):
        return template
    lone = _LONE.fullmatch(template)
    if not lone:
        return render_text(template, scope)
    path = _PATH.fullmatch(lone[1].strip())
    if path and path["root"] not in _LITERALS:
        return _look_up(path, scope, optional)
    return _evaluate(lone[1], scope)


def render_text(template: str, scope: Scope, jinja: Environment = _TEXT) -> str:
    if not _OPENING.search(template):
        return template
    text: str = _run(template, scope, lambda source, names: jinja.render_str(source, **names))
    return text


def _look_up(path: re.Match[str], scope: Scope, optional: Collection[str]) -> Json:
    value: Json = scope
    for key in _keys(path):
        found = key in value if isinstance(value, Mapping) else _has_index(value, key)
        if not found:
            if path["root"] in optional:
                return _OMITTED
            raise Undefined(path[0])
        value = value[key]
    return value


def _has_index(value: Json, key: str | int) -> bool:
    return isinstance(value, list | str) and isinstance(key, int) and key < len(value)


def _keys(path: re.Match[str]) -> list[str | int]:
    steps = _STEP.findall(path["steps"])
    return [path["root"], *(int(index) if index else "".join(names) for *names, index in steps)]


def _evaluate(expression: str, scope: Scope) -> Json:
    def evaluate(source: str, names: dict[str, Json]) -> Json:
        inner = source[2:-2]
        value = _TEXT.eval_expr(inner, **names)
        return _OMITTED if value is None and _TEXT.eval_expr(f"({inner}) is undefined", **names) else clean(value)

    value = _run(f"{{{{ {expression} }}}}", scope, evaluate)
    # `x if condition` is undefined on purpose when the condition is false.
    if value is _OMITTED and not re.search(r"\bif\b", expression):
        raise Undefined(expression.strip())
    return value


def _run(template: str, scope: Scope, engine: Callable[[str, dict[str, Json]], Json]) -> Json:
    misses: list[str] = []
    try:
        source, roots, needed = _prepare(template)
        value = engine(source, {root: _expose(scope[root], (root,), misses) for root in roots if root in scope})
    except TemplateError as error:
        missing = re.search("`(.+)` is undefined", error.message)
        raise (Undefined(missing[1]) if missing else Failure(f"A template failed: {_reason(error)}.")) from None
    except (NotJson, TypeError, AttributeError, LookupError, ValueError) as error:
        raise Failure(f"A template failed: {error}.") from None
    # Some filters, and list and map literals, turn a missing field into a blank without complaint.
    if missed := needed.intersection(misses):
        raise Undefined(min(missed))
    if isinstance(value, str) and len(value) > MAX_OUTPUT:
        raise Failure(f"A template made more than {MAX_OUTPUT:,} characters.")
    return value


def _reason(error: TemplateError) -> str:
    return re.sub(r" \(in <\w+>:(\d+)\)", r" (line \1)", error.message)


@lru_cache(maxsize=4096)
def _prepare(template: str) -> tuple[str, set[str], set[str]]:
    source = _TAG.sub(lambda tag: _TESTED_PATH.sub(_chainable, tag[0]), template)
    return source, _TEXT.undeclared_variables_in_str(template), _needed(template)


def _needed(template: str) -> set[str]:
    """The fields that a template reads without anywhere allowing for their absence."""
    read: set[str] = set()
    tested: set[str] = set()
    for path in _paths(template):
        before, after, keys = path.string[: path.start()], path.string[path.end() :], _keys(path)
        is_tested = _AS_CONDITION.search(before) or re.match(rf"{_TEST}|\s+or\b", after)
        (tested if is_tested else read).update(dotted(keys[: n + 1]) for n in range(len(keys)))
    return read - tested


def _paths(template: str) -> Iterator[re.Match[str]]:
    return (path for tag in _TAG.findall(template) for path in _PATH.finditer(tag))


def _chainable(path: re.Match[str]) -> str:
    """Lets `skipped.text | default(…)` work, though reading a field of something undefined is an error elsewhere."""
    if not path["root"]:
        return path[0]
    chain = path["root"]
    for step in _STEP.finditer(path["steps"]):
        chain = f"({chain} | default(dict())){step[0]}"
    return chain


def _code(template: str) -> str:
    return " ".join(re.sub(_QUOTED, "''", tag) for tag in _TAG.findall(template))


class _Fields(dict[str, Json]):
    """An object as a template sees it. It notes each field that was asked for and is missing."""

    _path: tuple[str | int, ...]
    _misses: list[str]
    _just_missed: object = None

    def __missing__(self, key: str) -> None:
        self._just_missed = key
        self._misses.append(dotted((*self._path, key)))
        raise KeyError(key)

    def __getattribute__(self, name: str) -> Json:
        # After a missing key the engine tries the attribute, and an omitted `args.items` would be dict's method.
        if not name.startswith("_") and name == self._just_missed:
            self._just_missed = None
            raise AttributeError(name)
        return super().__getattribute__(name)


def _expose(value: Json, path: tuple[str | int, ...], misses: list[str]) -> Json:
    if isinstance(value, list):
        return [_expose(each, (*path, index), misses) for index, each in enumerate(value)]
    if not isinstance(value, dict):
        return value
    fields = _Fields({key: _expose(each, (*path, key), misses) for key, each in value.items()})
    fields._path, fields._misses = path, misses
    return fields


def fields_used(template: Json, root: str) -> set[str]:
    """The fields that the templates in a value read from one name, as TOKEN in secrets.TOKEN."""
    paths = (_keys(path) for text in strings(template) for path in _paths(text))
    return {str(keys[1]) for keys in paths if keys[0] == root and len(keys) > 1}


def problems(template: Json, names: Mapping[str, Collection[str] | None]) -> Iterator[str]:
    """What is wrong with the templates in a value. `names` maps each name in reach to its fields, where known."""
    for text in filter(_OPENING.search, strings(template)):
        try:
            paths = _TEXT.undeclared_variables_in_str(text, nested=True)
        except TemplateError as error:
            yield f"the template {text[:60]!r} has a {_reason(error)}"
            continue
        for name in re.findall(r"\|\s*(\w+)", _code(text)):
            if not _TEXT.eval_expr("name is filter", name=name):
                yield f"there is no template filter called {name}"
        for path in sorted(paths):
            root, _, rest = path.partition(".")
            field, fields = rest.partition(".")[0], names.get(root)
            if root not in names and root not in _TEXT.globals:
                yield f"{root} is not in reach of this template{suggest(root, names)}"
            elif field and fields is not None and field not in fields and f"{root}.{field}(" not in text:
                yield f"{root} has no field {field}{suggest(field, fields)}"
