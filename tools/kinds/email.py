"""A tool that sends one email."""

import asyncio
import ssl
from contextlib import suppress
from importlib import import_module
from ipaddress import IPv6Address
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tools.base.errors import Failure, matching
from tools.base.forms import shown
from tools.base.phrases import t
from tools.base.values import Json, strings
from tools.contract import ToolCall, ToolKind
from tools.http import egress, oauth
from tools.mail import addresses
from tools.mail.invitation import Invitation
from tools.templating import templates
from tools.templating.template_source import has_tags, paths

USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def _are_recipients(written: list[str]) -> list[str]:
    try:
        addresses.recipients([each for each in written if not has_tags(each)], {})
    except Failure as failure:
        raise ValueError(str(failure)) from None
    return written


def _is_a_sender(written: str) -> str:
    addresses.sender(written)
    return written


def _is_a_certificate(text: str) -> str:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (ssl.SSLError, ValueError, TypeError):
        raise ValueError(t("paste a certificate in PEM form, from its BEGIN line to its END line")) from None
    return text


Host = Annotated[str, matching(r"(?a)[\w.-]+|[\da-fA-F]*(:[\da-fA-F.]*){2,7}", t("write only the host's name"))]
Recipients = Annotated[
    list[str],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    AfterValidator(_are_recipients),
]


class EmailTool(ToolKind):
    """Sends an email, with attachments or a calendar invitation if you wish."""

    kind = "email"
    title = "Email"
    effects = ("write",)
    credential_fields = ("password", "client_secret")
    address_fields = ("host", "token_url")

    host: Annotated[Host, shown("SMTP server", "Such as smtp.example.com.")]
    security: Annotated[Literal["starttls", "tls", "none"], shown("Encryption")] = "starttls"
    port: Annotated[
        int | None, Field(ge=1, le=65535), shown("Port", "By default 587 for starttls, 465 for tls and 25 for none.")
    ] = None
    username: Annotated[str | None, shown("Username")] = None
    password: Annotated[str | None, shown("Password", "It is stored as a secret.", widget="template")] = None
    sender: Annotated[str, AfterValidator(_is_a_sender), shown("Sender", "Such as Shop <help@shop.example>.")]
    to: Annotated[Recipients, Field(min_length=1), shown("Recipients", "One address or template on each line.")]
    subject: Annotated[str, shown("Subject", widget="template")]
    body: Annotated[str, shown("Text", widget="prompt")]
    attachments: Annotated[
        list[str],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        shown("Attachments", "On each line an argument that is a file, such as {{ args.photo }}."),
    ] = []
    cc: Annotated[Recipients, shown("Copies", advanced=True)] = []
    bcc: Annotated[Recipients, shown("Blind copies", advanced=True)] = []
    reply_to: Annotated[Recipients, shown("Replies go to", advanced=True)] = []
    invitation: Annotated[
        Invitation | None,
        shown(
            "Calendar invitation",
            "Give start, and end or minutes. You may add time_zone, title and location.",
            widget="pairs",
            advanced=True,
        ),
    ] = None
    certificate: Annotated[
        Annotated[str, AfterValidator(_is_a_certificate)] | None,
        shown("Certificate to trust", "In PEM form, for a server with a private one.", widget="prompt", advanced=True),
    ] = None
    token_url: Annotated[
        str, shown("OAuth2 token URL", "In place of a password, as Microsoft 365 needs.", advanced=True)
    ] = ""
    client_id: Annotated[str, shown("OAuth2 client ID", widget="template", advanced=True)] = ""
    client_secret: Annotated[str, shown("OAuth2 client secret", widget="template", advanced=True)] = ""
    scope: Annotated[str, shown("OAuth2 scope", advanced=True)] = ""

    @model_validator(mode="after")
    def _keeps_its_password_safe(self) -> Self:
        oauth.check_settings(self.token_url, self.client_id, self.client_secret, self.scope)
        if self.token_url and (self.password or not self.username):
            raise ValueError(t("with OAuth2, give the mailbox as the username, and no password"))
        if bool(self.username) != bool(self.password or self.token_url):
            raise ValueError(t("give both username and password, or neither"))
        if self.username and self.security == "none":
            raise ValueError(t("a password is never sent unencrypted: set security to starttls or tls"))
        if any(templates.problems(self._login_templates(), {"secrets": None})):
            raise ValueError(t("only a secret can be put into the username or password"))
        if any(path[0] == "secrets" for text in strings(self._letter_templates()) for path in paths(text)):
            raise ValueError(t("a secret cannot be put into the message"))
        self.origin()
        return self

    @property
    def port_in_use(self) -> int:
        return self.port or USUAL_PORTS[self.security]

    def origin(self) -> str:
        host = self.host
        with suppress(ValueError):
            host = f"[{IPv6Address(host)}]"
        return egress.origin_of(f"smtp://{host}:{self.port_in_use}", any_scheme=True)

    def further_origins(self, secret: str) -> set[str]:
        return oauth.origins(secret, self.token_url, self.client_id, self.client_secret)

    def templates(self) -> Json:
        return [self._login_templates(), self._letter_templates()]

    def _login_templates(self) -> Json:
        return [self.username, self.password, self.client_id, self.client_secret]

    def _letter_templates(self) -> Json:
        invitation = self.invitation and self.invitation.as_written()
        return [self.to, self.cc, self.bcc, self.reply_to, self.subject, self.body, self.attachments, invitation]

    async def call(self, call: ToolCall) -> Json:
        smtp = await asyncio.to_thread(import_module, "tools.mail.smtp")  # its libraries load only when needed
        return await smtp.send(self, call)
