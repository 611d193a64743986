"""The JSON Schema of a bundle, for completion and checks in editors. It is made from the models that read bundles."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from tools.base.values import Json
from tools.contract import ToolKind
from workflows.actions.bundle_file import Bundle
from workflows.engine.contract import NodeKind
from workflows.engine.graph import Body


class _AsPeopleWrite(GenerateJsonSchema):
    """Pydantic describes a value as it is after validation. A bundle may also use the short forms."""

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        """Such a validator lets a list stand for a mapping or a text, and a text for anything else, such as a check."""
        described = super().function_before_schema(schema)
        if schema["function"]["function"].__name__ == "_blank_means_default":
            return described
        is_a_mapping = isinstance(described.get("additionalProperties"), dict)
        return _or("array" if is_a_mapping or described == {"type": "string"} else "string", described)

    def function_plain_schema(self, schema: Any) -> JsonSchemaValue:
        return {}

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """A field that is left blank gets its default."""
        return _or("null", super().default_schema(schema))

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _or(kind: str, described: JsonSchemaValue) -> JsonSchemaValue:
    """The schema, widened to take any value of this type."""
    if "anyOf" in described:
        is_there = {"type": kind} in described["anyOf"]
        return described if is_there else described | {"anyOf": [*described["anyOf"], {"type": kind}]}
    if rules := {name: described[name] for name in ("$ref", "enum", "const") if name in described}:
        rest = {name: value for name, value in described.items() if name not in rules and name != "type"}
        return rest | {"anyOf": [rules, {"type": kind}]}
    if not (kinds := described.get("type")):
        return described
    return described | {"type": list(dict.fromkeys([*([kinds] if isinstance(kinds, str) else kinds), kind]))}


@cache
def schema() -> dict[str, Json]:
    models: list[type[BaseModel]] = [Bundle, Body, *NodeKind.registry.values(), *ToolKind.registry.values()]
    references, whole = models_json_schema([(each, "validation") for each in models], schema_generator=_AsPeopleWrite)
    definitions = whole["$defs"]

    def with_kinds(holder: JsonSchemaValue, kinds: Mapping[str, type[BaseModel]]) -> None:
        """The `kind` of a node or a tool decides what its `config` holds."""
        holder["properties"]["kind"] = {"enum": sorted(kinds)}
        holder["allOf"] = [
            {
                "if": {"properties": {"kind": {"const": name}}, "required": ["kind"]},
                "then": {"properties": {"config": _or("null", references[kinds[name], "validation"])}},
            }
            for name in sorted(kinds)
        ]

    with_kinds(definitions["Node"], NodeKind.registry)
    with_kinds(definitions["ToolSpec"], ToolKind.registry)
    for field in (each for definition in definitions.values() for each in definition.get("properties", {}).values()):
        for name in ("x-widget", "x-advanced"):  # these are for the builder's forms
            field.pop(name, None)
    bundle: dict[str, Json] = definitions.pop("Bundle") | {"title": "Callboard bundle", "$defs": definitions}
    return {"$schema": "http://json-schema.org/draft-07/schema#"} | bundle
