"""A document's ways to sign in. A credential is sent only when its secrets are at hand."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urljoin

from tools.base.phrases import t
from tools.base.values import Json, fingerprint
from tools.connections.service import Connect
from tools.http import egress, headers
from tools.importing.openapi.document import Document, fields, items, text
from tools.importing.openapi.draft import Draft

Part = Literal["key", "token", "username", "password", "client_id", "client_secret"]


@dataclass(frozen=True)
class OAuthSettings:
    """What the admin adds to a document's OAuth2 schemes."""

    token_url: str = ""
    audience: str = ""
    connect: Connect = None  # whose account signs in, where a scheme has the authorization code flow


@dataclass
class Scheme:
    name: str
    secrets: dict[Part, str]  # the secret that holds each part; none if the scheme is not supported
    grant: dict[str, str]  # the OAuth2 settings that its tools get, apart from the client and the scope
    written: dict[str, Json]

    @property
    def token_url(self) -> str:
        return self.grant.get("token_url", "")

    @property
    def can_connect(self) -> bool:
        return bool(_code_flow(self.written))

    def is_covered_by(self, secrets: Collection[str]) -> bool:
        """Whether `secrets` has all that the scheme needs.

        A password is optional, because many APIs take a key as the username, with no password. A public OAuth2
        client, which only a person can sign in through, has no secret.
        """
        optional = "client_secret" if "connect" in self.grant else "password"
        return bool(self.secrets) and all(name in secrets or part == optional for part, name in self.secrets.items())


def schemes(document: Document, base_url: str, settings: OAuthSettings) -> dict[str, Scheme]:
    """The document's security schemes. If it has none, a bearer token is offered, as many documents omit theirs."""
    declared = document.root.get("securityDefinitions") or fields(document.root.get("components")).get(
        "securitySchemes"
    )
    found = {}
    for name, each in (fields(declared) or {"bearer": {"type": "http", "scheme": "bearer"}}).items():
        written = document.resolved(each)
        grant = _grant(written, base_url, settings)
        # A secret's name depends on where it is sent, so importing this API again finds it, and importing another API
        # does not.
        mark = fingerprint(name, base_url and egress.origin_of(base_url), grant.get("token_url", ""))[:8]
        stem = re.sub("[^A-Z0-9]+", "_", name[:64].upper()).strip("_").lstrip("0123456789_") or "API"
        secrets = {part: f"{stem}_{part}_{mark}".upper() for part in _parts(written, grant)}
        found[name] = Scheme(name, secrets, grant, written)
    return found


def _flow(written: dict[str, Json], name: str, name_in_swagger: str) -> dict[str, Json]:
    flow = written if written.get("flow") == name_in_swagger else fields(fields(written.get("flows")).get(name))
    return flow if text(flow.get("tokenUrl")) else {}


def _code_flow(written: dict[str, Json]) -> dict[str, Json]:
    flow = _flow(written, "authorizationCode", "accessCode")
    return flow if text(flow.get("authorizationUrl")) else {}


def _grant(written: dict[str, Json], base_url: str, settings: OAuthSettings) -> dict[str, str]:
    if settings.connect and (flow := _code_flow(written)):
        grant = {"connect": settings.connect, "authorize_url": urljoin(f"{base_url}/", text(flow["authorizationUrl"]))}
    elif flow := _flow(written, "clientCredentials", "application"):
        grant = {}
    else:
        return {}
    token_url = settings.token_url or urljoin(f"{base_url}/", text(flow["tokenUrl"]))
    return grant | {"token_url": token_url, "audience": settings.audience}


def _parts(written: dict[str, Json], grant: dict[str, str]) -> tuple[Part, ...]:
    match text(written.get("type")).lower(), text(written.get("scheme")).lower():
        case ("basic", _) | ("http", "basic"):
            return "username", "password"
        case "oauth2", _ if grant:
            return "client_id", "client_secret"
        case ("http", "bearer") | ("oauth2" | "openidconnect", _):
            return ("token",)
        case "apikey", _ if written.get("in") == "query" and text(written.get("name")):
            return ("key",)
        case "apikey", _ if written.get("in") in ("header", "cookie") and headers.NAME.fullmatch(
            text(written.get("name"))
        ):
            return ("key",)
    return ()


def add(draft: Draft, wanted: Json, known: dict[str, Scheme], secrets: Collection[str]) -> None:
    """Adds credentials to the draft.

    `wanted` lists the sets of schemes that the operation accepts. Where the document does not say, any one scheme is
    assumed to be enough.
    """
    usable = [name for name, scheme in known.items() if scheme.is_covered_by(secrets)]
    choices = [{name: [] for name in usable[:1]}] if wanted is None else [fields(each) for each in items(wanted)]
    chosen = next((choice for choice in choices if choice and all(name in usable for name in choice)), {})
    if not chosen and choices and all(choices):
        draft.remark(t("It asks for credentials ({choices}), and none are sent.", choices=" + ".join(choices[0])))
    for name, scopes in chosen.items():
        _sign_in(draft, known[name], _scope(known[name], scopes), secrets)


def _scope(scheme: Scheme, wanted: Json) -> str:
    """A provider that offers `offline_access` gives no refresh token without it, and no operation asks for it."""
    scopes = list(map(text, items(wanted)))
    if "connect" in scheme.grant and "offline_access" in fields(_code_flow(scheme.written).get("scopes")):
        scopes.append("offline_access")
    return " ".join(dict.fromkeys(scopes))


def _sign_in(draft: Draft, scheme: Scheme, scope: str, secrets: Collection[str]) -> None:
    filled = {part: f"{{{{ secrets.{name} }}}}" for part, name in scheme.secrets.items() if name in secrets}
    name, place = text(scheme.written.get("name")), scheme.written.get("in")
    if "token" in filled:
        draft.send("headers", "Authorization", f"Bearer {filled['token']}")
    elif "key" not in filled:
        grant = scheme.grant and scheme.grant | {"scope": scope}
        draft.config.update({key: each for key, each in (*grant.items(), *filled.items()) if each})
    elif place == "cookie":
        earlier = draft.config.get("headers", {}).get("Cookie")
        draft.send("headers", "Cookie", "; ".join(filter(None, [earlier, f"{name}={filled['key']}"])))
    else:
        draft.send("query" if place == "query" else "headers", name, filled["key"])
