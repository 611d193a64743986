"""A service that a tool signs in to by OAuth, and where the tokens for it are kept."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, Protocol, Self
from urllib.parse import urlsplit

from pydantic import Field

from tools.base.definition import Definition
from tools.base.errors import ErrorCode, Failure
from tools.base.forms import shown
from tools.base.phrases import t
from tools.base.values import Json, fingerprint
from tools.http import egress
from tools.templating import templates

# The fields that the kinds share.
Connect = Literal["shared", "user"] | None
CONNECT_HINT = "By OAuth: somebody signs in at the service, and allows access."
ServiceName = Annotated[
    str,
    Field(max_length=80),
    shown("Name of the service", "As the Connect card gives it. By default, its host.", advanced=True),
]

_SCOPE = re.compile(r"[ !#-\[\]-~]*")  # RFC 6749, section 3.3


class NotConnected(Failure):
    """There is no token that the service accepts, so it did nothing. Somebody has to sign in."""

    code = ErrorCode.NOT_CONNECTED

    def __init__(self, message: str, challenge: dict[str, str] | None = None) -> None:
        """`challenge` has the parameters of the service's WWW-Authenticate header, if it turned a request down."""
        super().__init__(message)
        self.challenge = challenge


class Service(Definition):
    # Whose tokens a call gets. With `client`, an MCP server's client credentials stand for no person at all.
    account: Literal["shared", "user", "client"]
    url: str  # an MCP server's, or an API's origin. The tokens are sent nowhere else.
    service_name: str = ""
    issuer: str = ""  # only for an MCP server, whose endpoints are discovered
    authorize_url: str = ""  # these three only for an API
    token_url: str = ""
    revoke_url: str = ""
    client_id: str = ""  # these two are templates
    client_secret: str = Field(default="", repr=False)
    scope: str = ""
    audience: str = ""

    @classmethod
    def of(cls, kind: Definition, account: str, url: str) -> Self:
        """From the fields of a kind that have the same names. Raises ValueError."""
        fields: dict[str, Json] = {name: getattr(kind, name, "") for name in cls.model_fields}
        service = cls.model_validate(fields | {"account": account, "url": url})
        service._check()
        return service

    def _check(self) -> None:
        addresses = [self.url, self.issuer, self.authorize_url, self.token_url, self.revoke_url]
        if "{" in "".join([*addresses, self.scope, self.audience]):
            raise ValueError(t("with OAuth, the addresses and the scope must be written out, not come from a template"))
        for address in filter(None, addresses):
            egress.origin_of(address)
        if any(templates.problems([self.client_id, self.client_secret], {"secrets": None})):
            raise ValueError(t("only a secret can be put into client_id or client_secret"))
        if not _SCOPE.fullmatch(self.scope):
            raise ValueError(t("a scope is a list of ASCII words, with spaces between them"))

    @property
    def name(self) -> str:
        return self.service_name or str(urlsplit(self.url).hostname)

    @cached_property
    def key(self) -> str:
        """Tools with the same key share a connection, whatever scopes each needs."""
        return fingerprint(self.url, self.issuer, self.token_url, self.client_id, self.audience)

    @property
    def client_document(self) -> str | None:
        """The URL of a Client ID Metadata Document, if that is what the client ID is."""
        is_one = self.client_id.startswith("https://") and not (self.issuer or self.token_url or self.client_secret)
        return self.client_id if is_one else None

    @property
    def provider(self) -> str | None:
        """The host that is known beforehand to stand behind the sign-in. Only an MCP server may have none."""
        address = self.token_url or self.issuer or (self.url if self.client_document else "")
        return urlsplit(address).hostname

    def further_origins(self, secret: str) -> set[str]:
        """Where this secret goes, if it is one of the client's credentials."""
        is_the_clients = secret in templates.fields_used([self.client_id, self.client_secret], "secrets")
        addresses = filter(None, [self.issuer, self.token_url, self.revoke_url]) if is_the_clients else ()
        return set(map(egress.origin_of, addresses))


def redirect_uri(site: str, provider: str) -> str:
    """Each provider has its own, so that one cannot pass another's code off as its own (RFC 9700, section 4.4.2)."""
    return f"{site}/oauth/{provider}/callback"


@dataclass(frozen=True)
class Standing:
    """What a list of connections shows, which is kept in the clear beside the tokens."""

    scopes: list[str]
    good_until: float | None  # a Unix time, or None while the tokens can be refreshed or never expire


class Records(Protocol):
    """The OAuth client's records for one holder and one service. All workers share them."""

    holder: str  # stands for that holder, and is no user's id

    async def get(self, key: str) -> str | None: ...

    async def replace(
        self, key: str, expected: str | None, value: str | None, seconds: int | None, standing: Standing | None
    ) -> bool:
        """Stores the value, or with None deletes it, if `get` would give `expected`. Returns whether it did.

        The value is kept for `seconds`, or for good. Only a value that holds a person's tokens has a `standing`.
        """
