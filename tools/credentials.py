"""Finds the credentials that a person has typed or pasted into an HTTP request, so that they can become secrets."""

import re
from collections.abc import Collection
from itertools import count
from urllib.parse import unquote_plus, urlsplit

from tools.template_source import has_tags
from tools.values import Json

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ALWAYS = {
    "authorization",
    "auth",
    "cookie",
    "secret",
    "password",
    "passwd",
    "pwd",
    "apikey",
    "appid",
    "appcode",
    "jwt",
}
_AT_THE_END = {"token", "key", "signature", "sig", "credential", "credentials"}
_HARMLESS = {"page", "next", "continuation", "cursor", "sync", "idempotency", "sort", "partition", "project", "issue"}
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|bot|apikey|api-key|key|appcode) +")


def is_credential(name: str) -> bool:
    words = [word.lower() for word in _WORDS.findall(name)]
    return bool(_ALWAYS.intersection(words) or (_AT_THE_END.intersection(words[-1:]) and _HARMLESS.isdisjoint(words)))


def take_out(config: dict[str, Json], taken: Collection[str]) -> tuple[dict[str, Json], dict[str, str]]:
    """The config with references in place of credentials, and the new secrets. None gets a name that is `taken`."""
    found: dict[str, str] = {}
    labels = (urlsplit(config["url"]).hostname or "").split(".")
    site = labels[-2] if len(labels) > 1 and not labels[-1].isdigit() else "api"

    def hide(name: str, text: str) -> str:
        scheme = begins[0] if (begins := _SCHEME.match(text)) else ""
        field = "token" if name.lower() == "authorization" else re.sub("(?i)^x-", "", name)
        stem = re.sub("[^A-Z0-9]+", "_", f"{site}_{field}".upper()).lstrip("0123456789_")[:100]
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        secret = next(each for each in names if each not in taken and each not in found)
        found[secret] = text.removeprefix(scheme)
        return f"{scheme}{{{{ secrets.{secret} }}}}"

    def search(value: Json, name: str = "") -> Json:
        if isinstance(value, dict):
            return {key: search(each, key) for key, each in value.items()}
        is_written_out = isinstance(value, str) and value.strip() and not has_tags(value)
        return hide(name, value) if is_written_out and is_credential(name) else value

    def in_url(pair: re.Match[str]) -> str:
        return f"{pair[1]}={hide(pair[1], unquote_plus(pair[2]))}" if is_credential(pair[1]) else pair[0]

    url = re.sub(r"(?<=[?&])([\w.-]+)=([^&#{}]+)(?=&|#|$)", in_url, config["url"])
    return search(config) | {"url": url}, found
