"""An installation's variables, which templates read as env.NAME, and how one comes to stand in an address.

An address is filled in before a call, and not by its template, so that publishing knows its origin.
"""

import re
from collections.abc import Collection, Mapping
from urllib.parse import quote

from pydantic import ValidationError

from tools.base.errors import explain
from tools.base.phrases import join, t
from tools.base.values import Json, strings
from tools.templating import templates

Values = Mapping[str, str]

NAME = r"[A-Za-z_][A-Za-z0-9_]{0,127}"

_TAG = re.compile(rf"\{{\{{\s*env\.({NAME})\s*\}}\}}(/?)")


def names_in(template: Json) -> set[str]:
    """The variables that the templates in a value read. A template's own name `env`, as in a loop, is none."""
    reading = [text for text in strings(template) if "env" in text and "env" in templates.names_used(text)]
    return templates.fields_used(reading, "env")


def missing(names: Collection[str], values: Values) -> str | None:
    if not (unset := sorted(set(names) - values.keys())):
        return None
    return t(
        "the variable {name} is not set: an admin sets it under Variables, or with `callboard variable set`",
        name=", ".join(unset),
    )


def filled_in(address: str, values: Values, *, is_url: bool = True) -> str:
    """The address with its variables written out, up to its query. Raises ValueError.

    One that has no value gets a stand-in, so that the rest of the address can be checked.
    """
    before_query, mark, query = address.partition("?")

    def value_of(tag: re.Match[str]) -> str:
        name, slash = tag.groups()
        if (value := values.get(name)) is None:
            return _stand_in(before_query[: tag.start()], before_query[tag.end() :], is_url) + slash
        if is_url and "/" in before_query[: tag.start()].replace("://", "", 1):
            return _in_a_path(name, value) + slash
        # With a brace, the value would be read as a template, and could name a secret.
        if re.search(r"[{}?#\s]", value):
            raise ValueError(t("{name} is part of an address, so it cannot hold a space, a brace, ? or #", name=name))
        return value.rstrip("/") + slash if slash else value

    return _TAG.sub(value_of, before_query) + mark + query


def _in_a_path(name: str, value: str) -> str:
    """Like any other value in a URL, it stays inside its segment."""
    if value in ("", ".", ".."):
        raise ValueError(t("{name} is part of a URL's path, so it cannot be empty, '.' or '..'", name=name))
    return quote(value, safe="")


def _stand_in(before: str, after: str, is_url: bool) -> str:
    if before.endswith(":"):
        return "1"
    if is_url and not before:
        return "https" if after.startswith("://") else "https://variable.invalid"
    return "variable.invalid"


def unusable(names: Collection[str], error: ValueError) -> str:
    reason = join("; ", explain(error)) if isinstance(error, ValidationError) else str(error)
    return t("with the value of {name}: {reason}", name=", ".join(sorted(names)), reason=reason)
