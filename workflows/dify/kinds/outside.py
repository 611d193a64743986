"""What an export names and does not contain. Each becomes a node that blocks publishing and says what to supply."""

import json
from collections.abc import Mapping
from contextlib import suppress

from tools.base.phrases import in_every_language, t
from tools.base.values import Json, as_text, dump
from workflows.dify import keys, naming, values
from workflows.dify.drawn import Card, Made
from workflows.dify.export import MISSHAPEN
from workflows.dify.reading import App, NotCarried, Place, references_in
from workflows.dify.values import Value
from workflows.dify.wiring import choices_of

_INDENTED = json.JSONEncoder(ensure_ascii=False, indent=2)
_ONLY_FOR_THE_EDITOR = {"type", "title", "desc", "selected", "isInIteration", "isInLoop", "iteration_id", "loop_id"}


def _config(app: App, title: str, needs: str, original: Json) -> dict[str, Json]:
    app.report.add("supply", needs, title)
    if (kept := keys.blanked(original)) != original:
        app.report.add(
            "secret", t("What looks like a key was blanked out of what the node keeps for reference."), title
        )
    text = kept if isinstance(kept, str) else dump(kept, _INDENTED)
    return {"needs": in_every_language(needs)} | ({"original": text} if original else {})


def missing(
    place: Place,
    needs: str,
    original: Json = None,
    arguments: Mapping[str, Json] | None = None,
    outputs: Mapping[str, Value] | None = None,
) -> Made:
    made = Made("missing", _config(place.app, place.node.title or place.id, needs, original), outputs or {})
    if arguments:
        made.config["arguments"] = dict(arguments)
    if handles := choices_of(place.node):
        made.ports = {handle: [f"case_{number}"] for number, handle in enumerate(handles, 1)}
        made.config["more_ports"] = [ports[0] for ports in made.ports.values()]
    return made


def unconnected(app: App, title: str, needs: str, original: Json = None) -> Card:
    """For what belongs to a node or to the whole app, and is no step of its own."""
    return Card(app.new_id(naming.identifier(title, "missing")), "missing", _config(app, title, needs, original), title)


def in_place_of(place: Place, needs: str) -> Made:
    """For a node that could not be converted. It keeps the node's settings, and the variables that it read."""
    settings = {name: each for name, each in place.data.items() if name not in _ONLY_FOR_THE_EDITOR}
    if place.node.kind == "http-request":  # a key may be anywhere in its settings
        settings = {}
    arguments = readable_arguments(place, place.data.get("variables"))
    named = [{"variable": selector[-1], "value_selector": selector} for selector in references_in(settings)]
    original = settings.get("template") if isinstance(settings.get("template"), str) else settings
    return missing(place, needs, original, readable_arguments(place, named) | arguments)


def readable_arguments(place: Place, variables: Json) -> dict[str, Json]:
    """Leaves out those that read a secret."""
    found: dict[str, Json] = {}
    for each in variables if isinstance(variables, list) else ():
        with suppress(NotCarried, *MISSHAPEN):
            found |= place.arguments([each])
    return found


def unknown(place: Place) -> Made:
    kind = place.node.kind[:60]
    if kind.startswith("trigger-"):
        needs = t("A trigger. Add a schedule or a webhook under Triggers, read its inputs, and remove this node.")
    elif kind == "human-input":
        needs = t("A question for a person. Put an ask node in its place.")
    elif kind == "external-data":
        needs = t("Data from an API extension, which the export does not contain. Replace it with a tool.")
    else:
        needs = t("A node of the kind {kind}, which Callboard does not have. Replace it with a tool.", kind=kind)
    return in_place_of(place, needs)


def tool_name(tool: Json) -> str:
    provider = as_text(tool.get("provider_show_name") or tool.get("provider_name") or tool.get("provider_id") or "?")
    return f"{as_text(tool.get('tool_name'))} ({provider.rpartition('/')[2]})"[:160]


def plugin(place: Place) -> Made:
    arguments, data = {}, place.data
    for name, each in (data.get("tool_parameters") or {}).items():
        kind, value = (each.get("type"), each.get("value")) if isinstance(each, dict) else ("constant", each)
        with suppress(NotCarried):  # a tool reads its own secrets
            if kind == "variable":
                arguments[name] = values.given(place.value(value))
            elif value is not None:
                value = keys.blanked({name: value})[name]
                arguments[name] = (
                    place.template(value) if isinstance(value, str) else values.given(values.constant(value))
                )
    if data.get("provider_type") == "workflow":
        needs = t(
            "The Dify workflow {name}. Import it too, make a workflow tool of it, and use that.", name=tool_name(data)
        )
    else:
        needs = t("The Dify tool {name}. Make a tool that does the same, and use it here.", name=tool_name(data))
    result = Value(f"{place.id}.result")
    outputs = {
        "text": result.as_text(),
        "json": Value(f"[{result.expression}] | flatten", "array[object]"),
        "files": Value(f'[{result.expression}] | selectattr("category")', "array[file]"),
    }
    return missing(place, needs, data.get("tool_configurations"), arguments, outputs)


def knowledge(place: Place) -> Made:
    needs = t(
        "A Dify dataset. Put its documents in a knowledge base, make a knowledge tool for that, and use it here. "
        "A passage has text and document, where Dify's had content and title."
    )
    settings = {name: each for name, each in place.data.items() if name.startswith(("dataset_", "metadata_filtering"))}
    query = values.given(place.value(place.data.get("query_variable_selector")))
    return missing(
        place, needs, settings, {"query": query}, {"result": Value(f"{place.id}.result.passages", "array[passage]")}
    )
