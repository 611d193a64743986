"""Carries over a Jinja template of Dify's, which names its own variables."""

import re
from collections.abc import Iterator

from jinja2 import Environment, TemplateSyntaxError, meta, nodes

from tools.base.phrases import t
from tools.base.values import Json, as_text
from tools.templating import operations, templates
from workflows.dify import values
from workflows.dify.reading import NotCarried, Place
from workflows.dify.values import Value

_PLAIN = Environment(extensions=["jinja2.ext.loopcontrols", "jinja2.ext.do"])  # noqa: S701  (it only parses)
_OURS = templates.environment()
_LONE_NAME = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")


def pieces_of(place: Place, source: str, variables: Json) -> list[str | Value] | str:
    """Fixed parts and variables, if the template only prints texts. Any other is returned as a template."""
    source = re.sub(r"\r\n?", "\n", source).removesuffix("\n")  # as Jinja does by default
    named = {as_text(each["variable"]): each.get("value_selector") for each in variables or []}
    try:
        _OURS.parse(source)  # which is quick to refuse a huge one
        tree = _PLAIN.parse(source)
        if lacking := sorted(set(_lacking(tree))):
            needs = t("Its template uses {names}, which templates here lack. Rewrite it.", names=", ".join(lacking))
            raise NotCarried(needs)
        read = sorted(meta.find_undeclared_variables(tree))
    except TemplateSyntaxError as error:
        raise NotCarried(t("Its template has an error on line {line}. Rewrite it.", line=error.lineno)) from None
    except RecursionError:
        raise NotCarried(t("a template is nested too deeply")) from None
    given = {name: place.value(named[name]).or_null() for name in read if name in named}
    parts = _LONE_NAME.split(source)
    only_prints = not any(re.search(r"\{[{%#]", part) for part in parts[::2]) and given.keys() == {*read, *parts[1::2]}
    if only_prints and all(each.type == "string" and not each.may_be_null for each in given.values()):
        return [given[part] if number % 2 else part for number, part in enumerate(parts) if part]
    if any(each.name in ("float", "round", "tojson") for each in tree.find_all(nodes.Filter)) or tree.find(nodes.Div):
        place.remark(
            t("Its template writes 2.0 as 2, rounds a half up, and leaves JSON's keys and letters as they are.")
        )
    if any(name in templates.names_used(each.template) for name in given for each in given.values()):
        settings = [f"{', '.join(given)} = {', '.join(each.expression for each in given.values())}"]  # all at once
    else:
        settings = [f"{name} = {each.expression}" for name, each in given.items()]
    settings += [f"{name} = {values.NOTHING.expression}" for name in read if name not in named]
    return "{% lenient %}" + "".join(f"{{% set {each} %}}" for each in settings) + source


def template_for(place: Place, source: str, variables: Json) -> str:
    pieces = pieces_of(place, source, variables)
    return pieces if isinstance(pieces, str) else values.as_template(pieces)


def _lacking(tree: nodes.Template) -> Iterator[str]:
    yield from (each.name for each in tree.find_all(nodes.Filter) if each.name not in _OURS.filters)
    yield from (each.name for each in tree.find_all(nodes.Test) if each.name not in _OURS.tests)
    for call in tree.find_all(nodes.Call):
        if isinstance(call.node, nodes.Getattr) and call.node.attr not in operations.METHOD_NAMES:
            yield f".{call.node.attr}()"
