"""Finds the credentials that a person has typed or pasted into an HTTP request, so that they can become secrets.

A secret is blanked out of every result, so taking an ordinary word for one does harm too.
"""

import re
from collections.abc import Collection
from itertools import count
from urllib.parse import unquote_plus, urlsplit

from tools.base.values import Json, fingerprint
from tools.contract import ToolSpec
from tools.templating import templates
from tools.templating.template_source import has_tags, lone_expression

# These are matched against only the letters of a field's name. Outside a header, a name that matches _MAYBE counts only
# if its value looks like a token too.
_SURELY = re.compile("(authorization|cookie|secret|passw(or)?d|pwd|token|jwt|appcode|(api|access|secret|private)key)$")
_MAYBE = re.compile("(key|auth|pass|signature|credentials?|session(id)?|appid)$|^(ak|sk|sig)$")
_NEVER = re.compile("(page|next|continuation|cursor|sync|idempotency)(token|key)$")
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|bot|apikey|api-key|key|appcode) +")
_WEBHOOK_TOKEN = re.compile(r"(?P<before>/bot\d+:|hooks?\b[^?]*/|/services/T\w+/B\w+/)(?P<token>[\w-]{20,})(?=[/?]|$)")

TOKEN_LIKE = re.compile(r"(?<![\w-])(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Za-z])[\w-]{20,}", re.ASCII)


def is_one(name: str, value: Json, *, in_header: bool = False) -> bool:
    letters = re.sub("[^a-z]", "", name.lower())
    if type(value) not in (str, int) or not str(value).strip() or _NEVER.search(letters):
        return False
    return bool(_SURELY.search(letters) or (_MAYBE.search(letters) and (in_header or TOKEN_LIKE.search(str(value)))))


def is_webhook(url: str) -> bool:
    """Whether the address itself is the credential."""
    return bool(_WEBHOOK_TOKEN.search(url))


def webhook_tokens(text: str) -> list[str]:
    """The credentials in the webhooks' addresses that a text holds."""
    addresses = re.findall(r"""https?://[^\s"'`]{1,2000}""", text)
    return [found["token"] for url in addresses if (found := _WEBHOOK_TOKEN.search(url))]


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

    def search(value: Json, name: str, *, in_header: bool) -> Json:
        if isinstance(value, dict):
            return {key: search(each, key, in_header=in_header) for key, each in value.items()}
        if isinstance(value, list):
            return [search(each, name, in_header=in_header) for each in value]
        return (
            hide(name, str(value)) if is_one(name, value, in_header=in_header) and not has_tags(str(value)) else value
        )

    def in_query(pair: re.Match[str]) -> str:
        return f"{pair[1]}={hide(pair[1], unquote_plus(pair[2]))}" if is_one(pair[1], pair[2]) else pair[0]

    url = _WEBHOOK_TOKEN.sub(lambda part: part["before"] + hide("webhook", part["token"]), config["url"])
    url = re.sub(r"(?<=[?&])([\w.-]+)=([^&#{}]+)(?=&|#|$)", in_query, url)
    hidden = {
        part: search(each, part, in_header=part == "headers") for part, each in config.items() if part != "styles"
    }
    return config | hidden | {"url": url}, found


def typed_fields(tool: ToolSpec) -> dict[str, str]:
    """The tool's credential fields that hold the credential itself, and not a reference to a secret."""
    values = {field: tool.config.get(field) for field in tool.implementation.credential_fields}
    return {
        field: typed
        for field, typed in values.items()
        if isinstance(typed, str) and typed and not (lone_expression(typed) or templates.fields_used(typed, "secrets"))
    }


def secret_name(field: str, owner: str, address: str | None) -> str:
    """The name of the secret for a typed credential.

    It depends on the address too, so that an older release cannot send a new value to the old server.
    """
    return re.sub("[^A-Z0-9]", "_", f"{field}_{owner[:64]}_{fingerprint(owner, address)[:8]}".upper())


def without_typed_fields(tool: ToolSpec) -> tuple[ToolSpec, dict[str, str]]:
    """The tool with references in its kind's credential fields, and the secrets that they refer to."""
    config, found = dict(tool.config), {}
    for field, typed in typed_fields(tool).items():
        name = secret_name(field, tool.name, tool.implementation.origin())
        config[field], found[name] = f"{{{{ secrets.{name} }}}}", typed
    return (ToolSpec.model_validate(tool.as_written() | {"config": config}) if found else tool), found
