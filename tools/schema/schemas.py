"""JSON Schema: checking a schema when it is saved, and a value against it when it is used."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any, TypeVar

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from pydantic import AfterValidator, ValidationInfo
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from tools.base.errors import Failure, suggest
from tools.base.phrases import join, t
from tools.base.values import Json, dump
from tools.schema.checks import TooSlow, check_schema, in_limited_time, search, validator_of
from tools.schema.wording import MAX_REPORTED, describe

MAX_DEPTH = 48
SMALL_SCHEMA, SMALL_VALUE = 4000, 1000  # characters

# With none of these, the time of a check is at most the schema's size times the value's.
_MAY_BE_SLOW = re.compile(r'"(pattern|\$\w*[rR]ef"|unevaluated|regex")')

T = TypeVar("T")


async def without_blocking(check: Callable[..., T], schema: Json, value: Json, *more: object) -> T:
    """Makes a check that may be slow on a thread, so that other runs go on. For others the handover would cost more."""
    text = dump(schema)
    if len(text) <= SMALL_SCHEMA and not _MAY_BE_SLOW.search(text) and _is_small(value):
        return check(schema, value, *more)
    return await asyncio.to_thread(check, schema, value, *more)


def _is_small(value: Json) -> bool:
    """It looks no further into a large value than it must."""
    size, parts = 0, [value]
    for part in parts:  # the loop appends what each part holds
        size += 1 + (len(part) if isinstance(part, str | list | dict) else 0)
        if size > SMALL_VALUE:
            return False
        parts += [*part, *part.values()] if isinstance(part, dict) else part if isinstance(part, list) else []
    return True


def violations(schema: Json, value: Json, is_hidden: Callable[[Json], bool] = lambda _: False) -> str:
    """Each rule that the value breaks, naming its field. Empty when the value fits.

    `is_hidden` picks the parts that stand in for other values, such as a masked address. They break no rule.
    """
    try:
        with in_limited_time():
            found = validator_of(dump(schema)).iter_errors(value)
            errors = list(islice((each for each in found if not _is_excused(each, is_hidden)), MAX_REPORTED))
    except TooSlow as reason:
        return str(reason)
    except (RecursionError, Unresolvable):
        return t("the schema has a reference that leads nowhere, or to itself without end")
    return join("; ", map(describe, errors))


def _is_excused(error: ValidationError, is_hidden: Callable[[Json], bool]) -> bool:
    """An anyOf is excused if all that is wrong with one of its alternatives is."""
    inner = error.context or []
    broken = {tuple(each.relative_schema_path)[:1] for each in inner if not _is_excused(each, is_hidden)}
    return is_hidden(error.instance) or any(tuple(each.relative_schema_path)[:1] not in broken for each in inner)


def broken_places(schema: Json, value: Json) -> list[tuple[tuple[str | int, ...], str, Json]]:
    """Each place inside the value that breaks a rule or is loosely spelled, with that rule's keyword and setting."""
    errors: list[ValidationError] = []
    with suppress(TooSlow, RecursionError, Unresolvable), in_limited_time():
        errors += validator_of(dump(schema), minds_spelling=True).iter_errors(value)
    for error in errors:  # the loop appends the errors of each alternative of an anyOf
        errors += error.context or []
    return [
        (tuple(each.absolute_path), str(each.validator), each.validator_value) for each in errors if each.absolute_path
    ]


def _checked(schema: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    if info.context and info.context.get("stored"):  # it was checked when it was saved, and checking is slow
        return schema
    if _depth(schema) > MAX_DEPTH:
        raise ValueError(t("a schema may be nested at most {limit} levels deep", limit=MAX_DEPTH))
    try:
        check_schema(schema)
        _check_references(schema)
        properties(schema)
    except SchemaError as error:
        if error.path and error.path[-1] in ("title", "description") and isinstance(error.instance, dict):
            raise ValueError(
                t("to write a {path} for each language, put it under x-{path}", path=error.path[-1])
            ) from None
        raise ValueError(t("not a valid JSON Schema: {error}", error=describe(error))) from None
    except (AttributeError, TypeError, OverflowError) as error:
        raise ValueError(t("not a valid JSON Schema of draft 4 or later: {error}", error=error)) from None
    return schema


def _depth(value: Json) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if inner is None else 1 + max(map(_depth, inner), default=0)


def _check_references(schema: Json) -> None:
    dialect = specification_with(schema.get("$schema", ""), default=DRAFT202012)
    pending, followed = [schema], set()
    while pending:
        part = pending.pop()
        if isinstance(part, dict):
            if "$ref" in part and part["$ref"] not in followed:
                followed.add(part["$ref"])
                pending.append(_resolve(schema, part["$ref"]))
            pending += dialect.subresources_of(part)


def _resolve(schema: Json, reference: str) -> Json:
    with suppress(Unresolvable):
        resource = Resource.from_contents(schema, default_specification=DRAFT202012)
        if isinstance(found := Registry().resolver_with_root(resource).lookup(reference).contents, dict | bool):
            return found
    raise ValueError(
        t("the $ref {reference} leads nowhere; only references within the schema work", reference=reference)
    )


Schema = Annotated[dict[str, Any], AfterValidator(_checked)]


def _names_arguments(schema: dict[str, Any]) -> dict[str, Any]:
    """Catches slips that are valid JSON Schema, but would drop or demand the wrong arguments."""
    if schema.get("type", "object") != "object":
        raise ValueError(t("the type must be object, with one property for each argument"))
    named, required = schema.get("properties", {}), set(schema.get("required", []))
    for key in schema.keys() - Draft202012Validator.VALIDATORS.keys() if not named else ():
        if isinstance(schema[key], dict) and isinstance(schema[key].get("type"), str):
            raise ValueError(t("put {key} under `properties`", key=key))
    for name in required - named.keys():
        if hint := suggest(name, named.keys() - required):
            raise ValueError(t("{name} is required, but is not a property{hint}", name=name, hint=hint))
    return schema


Parameters = Annotated[Schema, AfterValidator(_names_arguments)]


def _top_level(schema: Json, root: Json = None) -> list[dict[str, Json]]:
    """The schema, and every part of it that describes the same value. `root` is the schema that holds it."""
    found = [schema]
    for part in found:
        near = [each for keyword in ("allOf", "anyOf", "oneOf") for each in part.get(keyword, [])]
        near += [part.get("then"), part.get("else"), *part.get("dependentSchemas", {}).values()]
        if "$ref" in part:
            near.append(_resolve(root or schema, part["$ref"]))
        found += [each for each in near if isinstance(each, dict) and not any(each is seen for seen in found)]
    return found


def properties(schema: Json) -> dict[str, dict[str, Json]]:
    """The named top-level fields, each with its own schema."""
    parts = _top_level(schema)
    found = {name: each for part in parts for name, each in part.get("properties", {}).items()}
    found |= {name: {} for part in parts for name in part.get("required", []) if name not in found}
    return {name: each if isinstance(each, dict) else {} for name, each in found.items()}


def is_plain(schema: dict[str, Json]) -> bool:
    """Whether it is sure to allow no object and no list."""
    if "enum" in schema:
        return not any(isinstance(each, dict | list) for each in schema["enum"])
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return all(isinstance(each, dict) and is_plain(each) for each in options)
    types = schema.get("type", "object")
    return {"object", "array"}.isdisjoint([types] if isinstance(types, str) else types)


def field_names(schema: Json) -> set[str] | None:
    """The top-level fields, or None when the schema expressly allows more."""
    return None if _open_patterns(schema) else set(properties(schema))


def declared(schema: Json, value: dict[str, Json]) -> dict[str, Json]:
    """The value without the top-level fields that the schema does not declare."""
    names, patterns = properties(schema), _open_patterns(schema)
    try:
        with in_limited_time():
            return {key: each for key, each in value.items() if key in names or any(search(p, key) for p in patterns)}
    except TooSlow as reason:
        raise Failure(t("Invalid arguments: {broken}.", broken=reason)) from None


def _open_patterns(schema: Json) -> list[str]:
    parts = _top_level(schema)
    if any(part.get("additionalProperties", False) is not False for part in parts):
        return [""]
    return [pattern for part in parts for pattern in part.get("patternProperties", {})]


def parts_at(schema: Json, path: str, root: Json = None) -> list[dict[str, Json]]:
    """Every part of a schema that describes the values at a path such as cards.id, which goes through lists.

    It is empty if the schema has no such field.
    """
    root = root or schema
    parts = _top_level(schema if isinstance(schema, dict) else {}, root)
    for part in parts:  # the loop appends what describes a list's items
        items = part.get("items")
        for item in [*part.get("prefixItems", []), *(items if isinstance(items, list) else [items])]:
            if isinstance(item, dict):
                parts += [each for each in _top_level(item, root) if not any(each is seen for seen in parts)]
    if not path:
        return parts
    fields: list[tuple[str, Json]] = [(name, {}) for part in parts for name in part.get("required", [])]
    fields += [field for part in parts for field in part.get("properties", {}).items()]
    found = [
        inner
        for name, field in fields
        if f"{path}.".startswith(f"{name}.")
        for inner in (parts_at(field, path[len(name) + 1 :], root) if field or name == path else ())
    ]
    is_open = any(part.get("additionalProperties") or part.get("patternProperties") for part in parts)
    is_shapeless = (
        schema is not root and not fields and all(part.get("type", "array") in ("object", "array") for part in parts)
    )
    return found or ([{}] if is_open or is_shapeless else [])


def fields_by_path(schema: Json, depth: int = 3) -> dict[str, Json]:
    """The fields that a schema names, nested ones too, as in address.city."""
    found: dict[str, Json] = {}
    for name, field in properties(schema).items() if schema and depth else ():
        if name.isidentifier():
            inner = fields_by_path({"properties": field.get("properties", {})}, depth - 1)
            found |= {name: field, **{f"{name}.{path}": each for path, each in inner.items()}}
    return found
