"""The nodes that only work out or keep values. Each becomes a set node."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from tools.base.phrases import t
from tools.base.values import Json, as_text
from workflows.dify import conditions, jinja, values
from workflows.dify.drawn import Made
from workflows.dify.export import part_of
from workflows.dify.reading import NotCarried, Place, typed
from workflows.dify.values import NOTHING, Value, constant, step_to

LONGEST_EXPRESSION = 200_000
_SIGNS = {"+=": "+", "-=": "-", "*=": "*", "/=": "/"}
_CLEARED: dict[str, Json] = {"string": "", "number": 0, "integer": 0, "float": 0, "boolean": False, "object": {}}


def _for_this_run(place: Place, worked_out: Mapping[str, Value]) -> Made:
    kept = {name: value.or_null() for name, value in worked_out.items()}
    outputs = {name: replace(value, expression=f"{place.id}.values{step_to(name)}") for name, value in kept.items()}
    return Made("set", {"keep": "run", "values": {name: values.given(each) for name, each in kept.items()}}, outputs)


def template(place: Place) -> Made:
    pieces = jinja.pieces_of(place, place.data.get("template") or "", place.data.get("variables"))
    text = pieces if isinstance(pieces, str) else values.as_template(pieces)
    return Made(
        "set", {"keep": "run", "values": {"output": text}}, {"output": Value(f"{place.id}.values.output", "string")}
    )


def aggregator(place: Place) -> Made:
    def first_of(group: Json) -> Value:
        found = [each for each in map(place.value, group.get("variables") or []) if each is not NOTHING]
        value = reduce(Value.otherwise, found, NOTHING).or_null()
        return replace(value, known=None)

    if not part_of(place.data, "advanced_settings", "group_enabled"):
        return _for_this_run(place, {"output": first_of(place.data)})
    groups = {as_text(each["group_name"]): first_of(each) for each in place.data["advanced_settings"]["groups"]}
    made = _for_this_run(place, groups)
    made.outputs = {name: Value(f'{{"output": {each.expression}}}', "object") for name, each in made.outputs.items()}
    return made


def assigner(place: Place) -> Made:
    data, written = place.data, {}
    items = data.get("items") or []
    if data.get("assigned_variable_selector") and not items:  # version 1
        items = [{"variable_selector": data["assigned_variable_selector"], "operation": data.get("write_mode")}]
        items[0] |= {"input_type": "variable", "value": data.get("input_variable_selector")}
    for item in items:
        owner, name = map(as_text, item["variable_selector"][:2])
        if not (variable := place.variable_for(owner, name)):
            raise NotCarried(
                t("It writes {name}, which is not a variable of the app. Write a set node.", name=name[:80])
            )
        before = place.value([owner, name])
        after = _changed(place, before, item)
        if len(after.expression) > LONGEST_EXPRESSION:
            raise NotCarried(t("a template is nested too deeply"))
        place.overrides[owner, name] = replace(after, type=before.type)  # the next item sees it
        written[variable] = values.given(after)
    return Made("set", {"values": written})


def _changed(place: Place, before: Value, item: Json) -> Value:
    operation, own = item.get("operation") or "over-write", before.expression
    if operation == "clear":
        return constant(_CLEARED.get(before.type, []))
    if operation in ("remove-first", "remove-last"):
        return Value(before.whole + ("[1:]" if operation == "remove-first" else "[:-1]"))
    if item.get("input_type") == "constant":
        value = constant(typed(item.get("value"), before.item_type if operation == "append" else before.type))
    else:
        value = place.value(item.get("value"))
    if operation in ("over-write", "set"):
        after = value
    elif operation in ("append", "extend"):
        after = Value(f"({own} + {f'[{value.expression}]' if operation == 'append' else value.expression})")
    else:
        after = Value(f"({own} {_SIGNS[operation]} {value.expression})")
    if value.may_be_null and not value.known:  # Dify leaves the variable as it is
        after = Value(f"({own} if {value.expression} is none else {after.expression})")
    # Where the value is missing, Dify fails the node. So does a template, unless it is only a lookup.
    return Value(f"({after.expression})") if after.may_be_missing else after


def list_operator(place: Place) -> Made:
    data, source = place.data, place.value(place.data.get("variable"))
    kind = source.type if source.item_type else as_text(data.get("var_type") or "")
    items = replace(source, type=kind)
    item_type = items.item_type
    if part_of(data, "filter_by", "enabled"):
        for each in data["filter_by"].get("conditions") or []:
            items = items.through(conditions.selection(place, item_type, each))
    if part_of(data, "extract_by", "enabled"):  # a number that is out of range fails the node, unless the list is empty
        serial = place.text(data["extract_by"].get("serial") or "1").through("int").expression
        items = Value(f"([{items.whole}[{serial} - 1 if {serial} > 0 else none]] if {source.expression} else [])")
    if part_of(data, "order_by", "enabled"):
        order = [f"reverse={as_text(data['order_by'].get('value') == 'desc')}", "case_sensitive=true"]
        if item_type == "file":
            order.append(f'attribute="{conditions.file_field(data["order_by"].get("key") or "name")}"')
        items = items.through(f"sort({', '.join(order)})")
    if part_of(data, "limit", "enabled"):
        items = Value(f"{items.whole}[:{int(data['limit']['size'])}]")
    made = _for_this_run(place, {"result": items.through("list", kind)})
    result = made.outputs["result"]
    ends = {
        f"{end}_record": Value(f"{result.expression} | {end} | default(none)", item_type, True)
        for end in ("first", "last")
    }
    made.outputs = {"result": result, **ends}
    return made


def document_extractor(place: Place) -> Made:
    source = place.value(place.data.get("variable_selector"))
    place.remark(t("Callboard's own readers get a document's text. A file that they cannot read gives blank text."))
    if source.item_type or (not source.type and place.data.get("is_array_file")):
        return _for_this_run(place, {"text": source.through('map(attribute="text")', "array[string]")})
    return _for_this_run(place, {"text": Value(f"{source.whole}.text", "string")})
