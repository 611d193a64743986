"""Where an MCP server is: at a URL, or behind a name that the operator has given to a command."""

import re
from functools import cached_property
from typing import Annotated, Self
from urllib.parse import quote

from pydantic import model_validator

from tools.base.definition import Definition
from tools.base.errors import matching
from tools.base.forms import shown
from tools.base.phrases import t
from tools.base.values import Json
from tools.connections.service import CONNECT_HINT, Connect, Service, ServiceName
from tools.http import egress, headers
from tools.templating import templates
from tools.templating.templates import Scope

_URL = templates.environment(lambda value: quote(templates.plain(value), safe=""))

ServerName = Annotated[str, matching(r"[\w.-]{1,128}", t("give a name from CALLBOARD_MCP_SERVERS, not a command"))]
HeaderName = Annotated[str, matching(f"(?a){headers.NAME.pattern}", t("it is not a valid header name"))]


class ServerAddress(Definition):
    url: Annotated[str | None, shown("URL", "The server's Streamable HTTP address.", widget="template")] = None
    token: Annotated[str | None, shown("Bearer token", "It is stored as a secret.", widget="template")] = None
    connect: Annotated[Connect, shown("Connect an account", CONNECT_HINT, widget="account")] = None
    server: Annotated[
        ServerName | None, shown("Local server", "In place of a URL: a name that the operator has set up.")
    ] = None
    headers: Annotated[
        dict[HeaderName, Json],
        shown("Headers", "A credential typed here is stored as a secret.", widget="pairs", advanced=True),
    ] = {}
    issuer: Annotated[
        str,
        shown("OAuth2 issuer", "Needed only with a client ID: the provider where that is registered.", advanced=True),
    ] = ""
    client_id: Annotated[str, shown("OAuth2 client ID", widget="template", advanced=True)] = ""
    client_secret: Annotated[str, shown("OAuth2 client secret", widget="template", advanced=True)] = ""
    scope: Annotated[str, shown("OAuth2 scope", "By default, what the server asks for.", advanced=True)] = ""
    service_name: ServiceName = ""

    @model_validator(mode="after")
    def _is_one_server(self) -> Self:
        if bool(self.url) == bool(self.server):
            raise ValueError(t("give either a url, or the name of a local server"))
        if self.server and (self.token or self.headers):
            raise ValueError(t("a local server takes no token or headers: the operator sets its environment"))
        if any(templates.problems([self.url, self.token], {"secrets": None})):
            raise ValueError(t("only a secret can be put into the URL or the token: send other values in headers"))
        self.origin()
        return self

    @model_validator(mode="after")
    def _signs_in_one_way(self) -> Self:
        if not (service := self.oauth_service):
            if self.connect or self.issuer or self.client_id or self.client_secret or self.scope:
                raise ValueError(
                    t("OAuth needs the server's url, and either connect or a client_id and a client_secret")
                )
            return self
        if self.token or "authorization" in map(str.lower, self.headers):
            raise ValueError(t("give only one of a token, OAuth and an Authorization header"))
        if (self.client_secret or self.client_id) and not (service.client_document or (self.client_id and self.issuer)):
            raise ValueError(t("a registered client needs its client_id, and the issuer that it is registered with"))
        return self

    @cached_property
    def oauth_service(self) -> Service | None:
        account = self.connect or ("client" if self.client_secret else None)
        return Service.of(self, account, self.url) if account and self.url else None

    def further_origins(self, secret: str) -> set[str]:
        return self.oauth_service.further_origins(secret) if self.oauth_service else set()

    def origin(self) -> str | None:
        if not self.url:
            return None
        start = re.split(r"(?<![:/])[/?#]", self.url, maxsplit=1)[0]
        if "{" in start:
            raise ValueError(t("the URL's scheme, host and port must be written out, not come from a template"))
        return egress.origin_of(start)

    def templates(self) -> Json:
        return [self.url, self.token, self.headers, self.client_id, self.client_secret]

    def filled_url(self, scope: Scope) -> str:
        return templates.render_text(self.url or "", scope, _URL)

    def filled_headers(self, scope: Scope) -> dict[bytes, bytes]:
        lines = {name.lower(): text for name, text in headers.filled(self.headers, scope, {}).items()}
        if token := headers.filled({"Authorization": self.token}, scope, {}).get(b"Authorization"):
            lines[b"authorization"] = token if b" " in token else b"Bearer " + token
        return lines
