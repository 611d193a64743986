"""The nodes that begin, steer and end a run."""

from tools.base.phrases import t
from tools.base.values import Json, as_text
from tools.schema import schemas
from workflows.dify import conditions, values
from workflows.dify.drawn import Made
from workflows.dify.reading import Place, references_in, typed
from workflows.dify.values import NULL, Value, constant, step_to
from workflows.dify.wiring import choices_of

DONE = "done"  # the field of a round's result that ends its loop
_FILE = {"type": "string", "format": "file"}
# For each type of input: the variable's type, and the schema of what is given.
_INPUTS: dict[str, tuple[str, dict[str, Json]]] = {
    "number": ("number", {"type": "number"}),
    "checkbox": ("boolean", {"type": "boolean"}),
    "json_object": ("object", {"type": "object"}),
    "file": ("file", _FILE),
    "file-list": ("array[file]", {"type": "array", "items": _FILE}),
}


def start(place: Place) -> Made:
    fields, outputs, required = {}, {}, []
    for each in place.data.get("variables") or []:
        name = as_text(each["variable"])
        kind, schema = _INPUTS.get(each.get("type"), ("string", {"type": "string"}))
        fields[name] = _field(place, each, kind, schema)
        value = Value("inputs" + step_to(name), kind, may_be_missing=not each.get("required"))
        required += [name] if each.get("required") else []
        if kind == "file":
            value = Value(
                f'files | selectattr("id", "==", {value.or_null().expression}) | first | default(none)', kind, True
            )
        elif kind == "array[file]":
            value = Value(f'files | selectattr("id", "in", {value.or_null().expression})', kind)
        blank = constant("") if kind == "string" else NULL  # what Dify's own form sends for a field that is left empty
        outputs[name] = value.otherwise(constant(fields[name]["default"]) if "default" in fields[name] else blank)
    inputs = {"type": "object", "properties": fields} | ({"required": required} if required else {})
    return Made("start", {"inputs": inputs} if fields else {}, outputs)


def _field(place: Place, variable: Json, kind: str, schema: dict[str, Json]) -> dict[str, Json]:
    if kind == "object" and isinstance(own := typed(variable.get("json_schema"), kind), dict):
        schema = schema | {name: each for name, each in own.items() if name != "$schema"}
    field = schema | {"title": as_text(variable.get("label") or variable["variable"])}
    if hint := variable.get("hint") or variable.get("description"):
        field["description"] = as_text(hint)
    if variable.get("type") == "select" and variable.get("options"):
        field["enum"] = list(dict.fromkeys(map(as_text, variable["options"])))
    elif variable.get("max_length") and kind in ("string", "array[file]"):
        field["maxLength" if kind == "string" else "maxItems"] = int(variable["max_length"])
    if "file" in kind:
        place.remark(
            t("A file input takes an upload, not a URL. It takes any type that the workflow does, under Share › Files.")
        )
    elif (default := typed(variable.get("default"), kind)) not in (None, "") and not schemas.violations(field, default):
        field["default"] = default
    if variable.get("hide"):
        place.remark(t("The input {name} was hidden, and the chat's form now shows it.", name=variable["variable"]))
    return field


def end(place: Place) -> Made:
    output = place.arguments(place.data.get("outputs"))
    return Made("end", {"output": output}, ports={})


def loop_end(_place: Place) -> Made:
    return Made("end", {"output": {DONE: True}}, ports={})


def answer(place: Place) -> Made:
    pieces = place.pieces(place.data.get("answer"), "markdown")
    outputs, wiring = {"answer": values.joined(pieces, "markdown")}, place.app.wiring
    if any(isinstance(piece, Value) and "file" in piece.type for piece in pieces):
        place.remark(t("An answer names a file, and does not show it. A tool's file can be downloaded from its card."))
    unspoken = place.app.spoken_for.get(place.node.id)
    if unspoken != "":
        said = place.pieces(unspoken, "markdown") if unspoken else pieces
        sources = (wiring.nodes.get(selector[0]) for selector in references_in(unspoken or place.data.get("answer")))
        if any(node and node.kind in ("llm", "agent") for node in sources):
            place.remark(t("It says a model's text once that is complete. Only one that begins an answer streams."))
        joining = {"joins": True} if unspoken else place.app.joining
        return Made("reply", {"text": values.as_template(said, "markdown")} | joining, outputs)
    if wiring.out_of[place.node.id] or place.node.parent:
        return Made("set", {"keep": "run", "values": {"answer": outputs["answer"].template}}, outputs)
    return Made("end", ports={})


def if_else(place: Place) -> Made:
    handles, cases = choices_of(place.node) or [], list[Json]()
    for number, case in enumerate(place.data.get("cases") or [place.data], 1):
        joiner = "any" if case.get("logical_operator") == "or" else "all"
        tests = [conditions.test_for(place, each).as_condition for each in case.get("conditions") or []]
        if not tests:
            tests = [conditions.Test(conditions.any_or_all([], case.get("logical_operator"))).as_condition]
        cases.append({"port": f"case_{number}", joiner: tests})
    ports = dict(zip(handles, [*(case["port"] for case in cases), "else"], strict=True))
    by_port = constant({port: handle for handle, port in ports.items()})
    outputs = {
        "result": Value(f'({place.id}.port != "else")', "boolean"),
        "selected_case_id": Value(f"{by_port.whole}[{place.id}.port]", "string"),
    }
    return Made("branch", {"cases": cases}, outputs, {handle: [port] for handle, port in ports.items()})
