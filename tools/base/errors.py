"""Errors whose message is written for a person or a model to read."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from typing import Any

from pydantic import AfterValidator, ValidationError

from tools.base.phrases import Template, t, translated_as
from tools.base.values import dotted


class ErrorCode(StrEnum):
    """Why a step or a run failed. Code tests and counts these, and never a message's words. The values are stored."""

    FAILED = "failed"  # for a reason that has no code of its own
    TIMED_OUT = "timed_out"
    UNAVAILABLE = "unavailable"
    INTERNAL = "internal"  # a fault in Callboard
    # A call was not sent:
    INVALID_ARGUMENTS = "invalid_arguments"
    NO_SUCH_TOOL = "no_such_tool"
    NOT_ALLOWED = "not_allowed"
    NO_SOURCE = "no_source"  # taken_from
    FACT_UNREAD = "fact_unread"
    BROKEN_RULE = "broken_rule"
    ALREADY_DONE = "already_done"  # once_per
    NO_ONCE_VALUE = "no_once_value"  # once_per, of an argument that is missing
    SWITCHED_OFF = "switched_off"
    REPEATED = "repeated"
    RATE_LIMITED = "rate_limited"
    NOT_APPROVED = "not_approved"
    NOBODY_TO_ASK = "nobody_to_ask"
    NOT_CONNECTED = "not_connected"  # by OAuth
    EQUAL_CALL_WITH_STAFF = "equal_call_with_staff"
    # A write was sent, and may have taken effect:
    OUTCOME_UNKNOWN = "outcome_unknown"
    # A request to a model gave no usable reply:
    PROVIDER_ERROR = "provider_error"  # the provider answered with an error
    MODEL_FAILED = "model_failed"  # for any other reason
    BUDGET_SPENT = "budget_spent"
    INTERRUPTED = "interrupted"
    # A run was given up:
    WORKER_LOST = "worker_lost"


class Failure(Exception):
    """A call or a node could not do its work. Anything else that is raised is a fault in Callboard."""

    code = ErrorCode.FAILED

    def __init__(self, *args: object, code: ErrorCode | None = None, retry_after: float | None = None) -> None:
        """`retry_after` is given if the cause may pass by itself: the least seconds to wait before trying again."""
        super().__init__(*args)
        self.code, self.retry_after = code or self.code, retry_after


class Unavailable(Failure):
    """A failure whose details, such as an address, are for admins. A model would pass them on to the end user."""

    code = ErrorCode.UNAVAILABLE


class Unreachable(Unavailable):
    """A connection could not be made, or broke."""

    def __init__(self, message: str) -> None:
        super().__init__(message, retry_after=0)


class Refusal(Exception):
    """A request that is turned down, with nothing changed."""

    status = 422


class SignedOut(Refusal):
    status = 401


class NotFound(Refusal):
    status = 404


class Forbidden(Refusal):
    status = 403


class Conflict(Refusal):
    status = 409


class Unconfirmed(Refusal):
    """The message says what else a change would affect. The same request goes through once someone has agreed."""

    status = 428


class TooLarge(Refusal):
    status = 413


class TooMany(Refusal):
    status = 429


class Busy(Refusal):
    status = 503


# Pydantic's findings by their type. These are reworded in English too.
_PLAINER = {
    "extra_forbidden": t("this field is not known"),
    "bool_type": t("write true or false"),
    "missing": t("fill this in"),
}
# These keep Pydantic's own English, and are filled in from the finding's context.
_TRANSLATED = {
    "greater_than": Template("Input should be greater than {gt}"),
    "greater_than_equal": Template("Input should be greater than or equal to {ge}"),
    "less_than": Template("Input should be less than {lt}"),
    "less_than_equal": Template("Input should be less than or equal to {le}"),
    "string_pattern_mismatch": Template("Input should match {pattern}"),
    "string_too_short": Template("Input should have at least {min_length} characters"),
    "string_too_long": Template("Input should have at most {max_length} characters"),
    "too_short": Template("Input should have at least {min_length} items"),
    "too_long": Template("Input should have at most {max_length} items"),
    "string_type": Template("Input should be text"),
    **dict.fromkeys(("literal_error", "enum"), Template("Input should be {expected}")),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), Template("Input should be a whole number")),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), Template("Input should be a number")),
    **dict.fromkeys(("list_type", "tuple_type"), Template("Input should be a list")),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), Template("Input should be an object")),
    "bool_parsing": Template("write true or false"),
}


def matching(pattern: str, rule: str) -> AfterValidator:
    """A check whose refusal gives the rule in words."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(t("{text!r} will not do: {rule}", text=text[:80], rule=rule))
        return text

    return AfterValidator(check)


def explain(error: ValidationError) -> list[str]:
    return [finding(found) for found in error.errors()]


def finding(found: Mapping[str, Any]) -> str:
    """One of Pydantic's findings, as a line."""
    message = _message(found["type"], found["msg"], found.get("ctx", {}))
    if found["type"] == "extra_forbidden" and found.get("input", "") is None:
        message += t(" (inside { }, put quotes around text that holds a comma)")
    place = dotted(found["loc"])
    return t("{place}: {message}", place=place, message=message) if place else message


def _message(kind: str, english: str, context: Mapping[str, Any]) -> str:
    if kind == "value_error":  # raised by a check of our own
        return str(context["error"])
    if kind in _TRANSLATED:
        return translated_as(english, _TRANSLATED[kind](**context))
    return _PLAINER.get(kind, english)


def suggest(name: str, known: Iterable[str]) -> str:
    lowered = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name.lower(), lowered, n=1)
    return t(" (did you mean {name}?)", name=lowered[close[0]]) if close else ""


def choices(name: str, known: Collection[str]) -> str:
    """The closest name, or else the first few."""
    return suggest(name, known) or (t(" (there are: {known})", known=", ".join(sorted(known)[:12])) if known else "")
