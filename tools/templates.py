"""Jinja templates over JSON values. A template is rendered once: a value is never read as a template."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from minijinja import Environment, TemplateError

from tools import template_source
from tools.errors import Failure, suggest
from tools.values import Json, NotJson, as_text, clean, dotted, strings

Scope = Mapping[str, Json]

FUEL = 500_000
MAX_OUTPUT = 2_000_000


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
    expression = template_source.lone_expression(template)
    if expression is None:
        return render_text(template, scope)
    path = template_source.as_path(expression)
    return _look_up(path, scope, optional) if path else _evaluate(expression, scope)


def render_text(template: str, scope: Scope, jinja: Environment = _TEXT) -> str:
    if not template_source.has_tags(template):
        return template
    text: str = _run(template, scope, lambda source, names: jinja.render_str(source, **names))
    return text


def _look_up(path: template_source.Path, scope: Scope, optional: Collection[str]) -> Json:
    value: Json = scope
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        if path[0] in optional:
            return _OMITTED
        raise Undefined(dotted(path)) from None
    return value


def _evaluate(expression: str, scope: Scope) -> Json:
    def evaluate(source: str, names: dict[str, Json]) -> Json:
        inner = source[2:-2]
        value = _TEXT.eval_expr(inner, **names)
        return _OMITTED if value is None and _TEXT.eval_expr(f"({inner}) is undefined", **names) else clean(value)

    value = _run(f"{{{{ {expression} }}}}", scope, evaluate)
    # `x if condition` is undefined on purpose when the condition is false.
    if value is _OMITTED and not re.search(r"\bif\b", expression):
        raise Undefined(expression)
    return value


def _run(template: str, scope: Scope, engine: Callable[[str, dict[str, Json]], Json]) -> Json:
    misses: list[str] = []
    try:
        source, words, needed = _prepare(template)
        value = engine(source, {name: _expose(scope[name], (name,), misses) for name in words if name in scope})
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
    words = set(re.findall(r"\w+", template)) - {"self"}  # the engine takes no variable of that name
    return template_source.with_chained_defaults(template), words, template_source.needed(template)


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
    paths = (path for text in strings(template) for path in template_source.paths(text))
    return {str(path[1]) for path in paths if path[0] == root and len(path) > 1}


def problems(template: Json, names: Mapping[str, Collection[str] | None]) -> Iterator[str]:
    """What is wrong with the templates in a value. `names` maps each name in reach to its fields, where known."""
    for text in filter(template_source.has_tags, strings(template)):
        try:
            paths = _TEXT.undeclared_variables_in_str(template_source.without_slices(text), nested=True)
        except TemplateError as error:
            yield f"check that each {{{{ in {text[:60]!r} has its }}}}, with one name between them ({_reason(error)})"
            continue
        for name in template_source.names_after(r"\|", text):
            if not _TEXT.eval_expr("name is filter", name=name):
                yield f"there is no template filter called {name}"
        own = {*_TEXT.globals, *template_source.names_after(r"\bset\s", text)}
        for path in sorted(paths):
            root, _, rest = path.partition(".")
            field, fields = rest.partition(".")[0], names.get(root)
            if root not in names and root not in own:
                owners = (f" (did you mean {name}.{root}?)" for name, known in names.items() if root in (known or ()))
                hint = next(owners, None) or suggest(root, names)
                yield f"{root} is not in reach of this template{hint}"
            elif field and fields is not None and field not in fields and f"{root}.{field}(" not in text:
                yield f"{root} has no field {field}{suggest(field, fields)}"
