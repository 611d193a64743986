"""The check that stands between a caller's arguments and a tool."""

from contextlib import suppress

from tools import schemas
from tools.errors import Failure
from tools.values import Json, NotJson, as_text, parse


def check(schema: Json, given: Json) -> tuple[dict[str, Json], list[str]]:
    """The arguments that may be sent, and the names of the undeclared ones that were dropped."""
    if not isinstance(given, dict):
        raise Failure(f"The arguments must be a JSON object, not {as_text(given)[:80]}.")
    fields = schemas.properties(schema)
    kept = {name: _unpacked(value, fields.get(name, {})) for name, value in schemas.declared(schema, given).items()}
    if broken := schemas.violations(schema, kept):
        raise Failure(f"Invalid arguments: {broken}.")
    return kept, [name for name in given if name not in kept]


def _unpacked(value: Json, schema: Json) -> Json:
    """Some providers send a nested list or object as JSON text."""
    if isinstance(value, str) and schema.get("type") in ("array", "object"):
        with suppress(NotJson):
            return parse(value)
    return value


def labelled(schema: Json, arguments: dict[str, Json]) -> list[dict[str, str]]:
    """Every argument as a person reads it on an approval card."""
    fields = schemas.properties(schema)
    return [
        {"label": fields.get(name, {}).get("title") or in_words(name), "value": as_text(value)}
        for name, value in arguments.items()
    ]


def in_words(name: str) -> str:
    words = name.replace("_", " ").replace("-", " ").strip()
    return words[:1].upper() + words[1:]
