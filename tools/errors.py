"""Errors whose message is written for a person or a model to read."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from tools.values import dotted


class Failure(Exception):
    """A call or a node could not do its work. Anything else that is raised is a fault in Callboard."""


class Refusal(Exception):
    """A request that is turned down, with nothing changed."""

    status = 422


class NotFound(Refusal):
    status = 404


class Forbidden(Refusal):
    status = 403


class Conflict(Refusal):
    status = 409


class TooMany(Refusal):
    status = 429


def explain(error: ValidationError) -> list[str]:
    return [finding(found) for found in error.errors()]


def finding(found: Mapping[str, Any]) -> str:
    """One of Pydantic's findings, as a line."""
    message = "this field is not known" if found["type"] == "extra_forbidden" else found["msg"]
    place = dotted(found["loc"])
    return (f"{place}: " if place else "") + str(message).removeprefix("Value error, ")


def suggest(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""
