"""Schemas as providers can take them. What comes back is always checked against the original."""

from collections.abc import Callable

from tools.base.languages import SCHEMA_KEYWORDS
from tools.base.values import Json, as_text, dump

MAX_INLINED = 200  # references; past that, a schema is recursive or would grow without bound
A_FILE = "(The id of a file of this conversation, which begins with file_.)"

_ONE_SCHEMA = ("items", "additionalProperties", "not", "if", "then", "else")
_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_UNDERSTOOD = ("type", "description", "enum", "properties", "required", "items", "anyOf")
_UNSAID = ("$schema", "$id", "$defs", "definitions", "$ref", "title", "additionalProperties")


class _Unfit(Exception):
    pass


def _with_parts(schema: dict[str, Json], change: Callable[[Json], Json]) -> dict[str, Json]:
    changed = {name: change(schema[name]) for name in _ONE_SCHEMA if isinstance(schema.get(name), dict)}
    changed |= {name: list(map(change, schema[name])) for name in _LISTS if name in schema}
    if "properties" in schema:
        changed["properties"] = {name: change(each) for name, each in schema["properties"].items()}
    return schema | changed


def for_models(schema: Json) -> Json:
    """The schema without Callboard's own keywords, which are only for showing it to people."""
    if not isinstance(schema, dict):
        return schema
    own = {name: each for name, each in schema.items() if name not in SCHEMA_KEYWORDS}
    if own.get("format") == "file":  # no provider knows this format, and some refuse it
        del own["format"]
        own["description"] = f"{own.get('description', '')} {A_FILE}".strip()
    for place in own.keys() & {"$defs", "definitions"}:
        own[place] = {name: for_models(each) for name, each in own[place].items()}
    return _with_parts(own, for_models)


def inlined(root: dict[str, Json]) -> Json:
    """The schema with each $ref written out in place, as some servers send a referenced object as text."""
    known = {
        f"#/{place}/{name}": each for place in ("$defs", "definitions") for name, each in root.get(place, {}).items()
    }
    if not known:
        return root
    budget = iter(range(MAX_INLINED))

    def expand(schema: Json) -> Json:
        if not isinstance(schema, dict):
            return schema
        own = {name: each for name, each in schema.items() if name not in ("$ref", "$defs", "definitions")}
        if "$ref" not in schema:
            return _with_parts(own, expand)
        if not isinstance(known.get(schema["$ref"]), dict) or next(budget, None) is None:
            raise _Unfit
        return expand(known[schema["$ref"]] | own)

    try:
        return whole if '"$ref":' not in dump(whole := expand(root)) else root
    except (_Unfit, RecursionError):
        return root


def plain(schema: Json) -> Json:
    """The schema with only the keywords that every provider takes. The others are moved into the description."""
    if not isinstance(schema, dict):
        return {"type": "string"}
    given = _with_parts(schema, plain)
    if "const" in given:
        given["enum"] = [given.pop("const")]
    if "oneOf" in given:
        given["anyOf"] = given.pop("oneOf")
    if isinstance(given.get("type"), list):
        given["type"] = next((each for each in given["type"] if each != "null"), "null")
    kept = {name: given[name] for name in _UNDERSTOOD if name in given}
    if "properties" in kept:
        kept.pop("anyOf", None)
    elif "anyOf" in kept and (shared := kept.pop("type", None)):
        kept["anyOf"] = [{"type": shared} | each for each in kept["anyOf"]]
    if "required" in kept:
        kept["required"] = [name for name in kept["required"] if name in kept.get("properties", {})]
    if kept.get("type") == "array" and not isinstance(kept.get("items"), dict):
        kept["items"] = {"type": "string"}
    if rest := {name: schema[name] for name in given.keys() & schema.keys() - {*kept, *_UNSAID, "type", "items"}}:
        kept["description"] = f"{kept.get('description', '')} {as_text(dict(sorted(rest.items())))}".strip()
    return kept


def closed(root: dict[str, Json]) -> Json:
    """The schema with no additional properties allowed, as Anthropic's structured output demands.

    Returns None if that would rule out an answer that fits the original.
    """

    def close(schema: Json) -> Json:
        if not isinstance(schema, dict) or schema.keys() & {"$ref", "allOf", "patternProperties", "prefixItems"}:
            raise _Unfit
        kind = schema.get("type")
        is_open = kind == "object" and (not schema.get("properties") or schema.get("additionalProperties"))
        if is_open or isinstance(kind, list) or (kind == "array" and "items" not in schema):
            raise _Unfit
        inner = _with_parts(schema, close)
        own = plain(schema)
        own |= {name: inner[name] for name in ("properties", "items", "anyOf") if name in own and name in inner}
        return own | ({"additionalProperties": False} if kind == "object" else {})

    try:
        return close(inlined(root))
    except _Unfit:
        return None
