"""A tool that makes one HTTP request."""

import mimetypes
import re
import time
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, partial
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

import httpx2
from pydantic import Field, field_validator, model_validator

from tools import credentials
from tools.base.errors import Failure
from tools.base.forms import shown
from tools.base.phrases import t
from tools.base.values import Json, as_text, clean, clean_text, dump, json_or_text
from tools.connections.service import CONNECT_HINT, Connect, Service, ServiceName
from tools.contract import ToolCall, ToolKind
from tools.files import Content
from tools.http import downloading, egress, formats, headers, oauth, proxy_answers, retry_after, signatures, styles
from tools.http.styles import Style
from tools.keyring import BLANK
from tools.templating import templates
from tools.templating.templates import Scope

MAX_REDIRECTS = 5

_CHARSET = re.compile(r'(?i)charset="?([\w-]+)')
_XML_ENCODING = re.compile(r"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""")

# Marks each place where a value went in, so that a path segment made only of blanks or dots is caught.
_VALUE = "\0"
_URL = templates.environment(
    lambda value: _VALUE + quote(templates.plain(value), safe=""),
    urlencode=lambda value: value,  # every value is already URL-encoded, and must not be encoded twice
)


class HttpTool(ToolKind):
    """Calls a web API."""

    kind = "http"
    title = "HTTP request"
    credential_fields = ("password", "client_secret", "signing_secret")

    method: Annotated[Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"], shown("Method")] = "GET"
    url: Annotated[str, shown("URL", widget="template")]
    query: Annotated[dict[str, Json] | str, shown("Query", widget="pairs")] = {}
    headers: Annotated[
        dict[str, Json], shown("Headers", "A credential typed here is stored as a secret.", widget="pairs")
    ] = {}
    body: Annotated[Json, shown("JSON body", widget="fields")] = Field(default=None, alias="json")
    form: Annotated[dict[str, Json] | str | None, shown("Form body", widget="pairs", advanced=True)] = None
    multipart: Annotated[bool, shown("Send the form as multipart", advanced=True)] = False
    files: Annotated[
        dict[str, str],
        shown("Files", "Each is an argument that is a file, or a text to send as one.", widget="pairs", advanced=True),
    ] = {}
    file_names: Annotated[
        dict[str, str],
        shown(
            "File names",
            "By default a file keeps its name, and a text is named as its field.",
            widget="pairs",
            advanced=True,
        ),
    ] = {}
    text: Annotated[str | None, shown("Text body", widget="prompt", advanced=True)] = None
    styles: Annotated[
        dict[str, Style],
        shown("Styles", "How a list or an object is written, such as query.ids: comma.", widget="pairs", advanced=True),
    ] = {}
    whole_response: Annotated[
        bool,
        shown("Give the whole response", "Its status, headers, and its body as text or as a file.", advanced=True),
    ] = False
    any_status: Annotated[
        bool,
        shown("Accept any status", "A write whose outcome is unknown still waits for staff.", advanced=True),
    ] = False
    retry_any_status: Annotated[
        bool,
        shown(
            "Retry after any error status", "For a read with retries. By default only a busy server's.", advanced=True
        ),
    ] = False
    username: Annotated[str, shown("Basic auth username", widget="template", advanced=True)] = ""
    password: Annotated[str, shown("Basic auth password", widget="template", advanced=True)] = ""
    connect: Annotated[Connect, shown("Connect an account", CONNECT_HINT, widget="account", advanced=True)] = None
    authorize_url: Annotated[
        str, shown("OAuth2 authorization URL", "Where a person signs in to connect an account.", advanced=True)
    ] = ""
    token_url: Annotated[
        str,
        shown("OAuth2 token URL", "With no account to connect, the client credentials grant is used.", advanced=True),
    ] = ""
    client_id: Annotated[str, shown("OAuth2 client ID", widget="template", advanced=True)] = ""
    client_secret: Annotated[str, shown("OAuth2 client secret", widget="template", advanced=True)] = ""
    scope: Annotated[str, shown("OAuth2 scope", advanced=True)] = ""
    audience: Annotated[str, shown("OAuth2 audience", "The API's identifier, which Auth0 needs.", advanced=True)] = ""
    revoke_url: Annotated[
        str, shown("OAuth2 revocation URL", "Disconnecting then also ends the access there.", advanced=True)
    ] = ""
    service_name: ServiceName = ""
    signing_secret: Annotated[
        str, shown("Signing secret", "Signs each request by Standard Webhooks.", widget="template", advanced=True)
    ] = ""

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: Json) -> Json:
        return method.upper() if isinstance(method, str) else method

    @model_validator(mode="after")
    def _is_one_request_to_one_origin(self) -> Self:
        self.origin()
        if self.body is not None and self.form is not None:
            raise ValueError(t("give json or form, not both"))
        if self.text is not None and (self.body is not None or self.form is not None or self.files):
            raise ValueError(t("a text body cannot go with another"))
        if self.files and self.body is not None:
            raise ValueError(t("files go with a form, not with json"))
        for name in self.headers:
            if not headers.NAME.fullmatch(name):
                raise ValueError(t("{name!r} is not a valid header name", name=name))
        for place in self.styles:
            part, _, name = place.partition(".")
            fields = {"query": self.query, "form": self.form, "headers": self.headers}.get(part) or {}
            if isinstance(fields, dict) and name not in fields:
                raise ValueError(t("styles: {place} is not a field of query, form or headers", place=place))
        return self

    @model_validator(mode="after")
    def _signs_in_one_way(self) -> Self:
        if self.connect and not (self.authorize_url and self.token_url and self.client_id):
            raise ValueError(t("connecting an account needs an authorize_url, a token_url and a client_id"))
        if not self.connect and (self.authorize_url or self.revoke_url):
            raise ValueError(t("authorize_url and revoke_url go with connect: write shared or user there"))
        if not self.oauth_service:
            oauth.check_settings(self.token_url, self.client_id, self.client_secret, self.scope, self.audience)
        by_header = "authorization" in map(str.lower, self.headers)
        if sum(map(bool, [self.username or self.password, self.token_url, by_header])) > 1:
            raise ValueError(t("give only one of basic auth, OAuth2 and an Authorization header"))
        return self

    @cached_property
    def oauth_service(self) -> Service | None:
        return Service.of(self, self.connect, self.origin()) if self.connect else None

    def further_origins(self, secret: str) -> set[str]:
        if self.oauth_service:
            return self.oauth_service.further_origins(secret)
        return oauth.origins(secret, self.token_url, self.client_id, self.client_secret)

    def origin(self) -> str:
        start = re.match(r"[^/]*/*[^/?#]*", self.url)
        assert start
        if "{" in start[0]:
            raise ValueError(t("the URL's scheme, host and port must be written out, not come from a template"))
        return egress.origin_of(start[0])

    def problems(self, arguments: Collection[str]) -> Iterator[str]:
        for name in re.findall(r"(?<!\{)\{(\w+)\}", self.url):
            yield t("to put an argument in the URL, write {{ args.{name} }} in place of {{name}}", name=name)

    def templates(self) -> Json:
        sign_in = [self.username, self.password, self.client_id, self.client_secret, self.signing_secret]
        return [self.url, self.query, self.headers, self.body, self.form, self.files, self.text, *sign_in]

    async def call(self, call: ToolCall) -> Json:
        client = egress.client_for_writes() if call.effect == "write" else egress.client()
        may_send_files = self.files or self.text is not None
        stored = {each: await call.services.files.content(each) for each in {*call.file_ids} if may_send_files}
        try:
            response = await self._signed_in(client, self._request(client, call, stored), call)
            try:
                return await _result(response, call, self)
            finally:
                await response.aclose()
        except httpx2.InvalidURL as error:
            raise Failure(t("The URL is not valid: {error}.", error=error)) from None
        except httpx2.HTTPError as error:
            raise egress.as_failure(error) from None

    async def _signed_in(self, client: httpx2.AsyncClient, request: httpx2.Request, call: ToolCall) -> httpx2.Response:
        def fill(template: str) -> str:
            return templates.render_text(template, call.scope)

        if self.signing_secret:
            message_id, now = call.idempotency_key, str(int(time.time()))
            signature = signatures.standard_webhook(fill(self.signing_secret), message_id, now, request.read())
            request.headers.update({"webhook-id": message_id, "webhook-timestamp": now, "webhook-signature": signature})
        if self.username or self.password:
            request.headers["Authorization"] = oauth.basic(fill(self.username), fill(self.password), call.conceal)
        if call.connection:
            send = partial(_send, client, request, call)
            return await call.connection.send(request, send, did_nothing=lambda: call.progress == "not acted on")
        if not self.token_url:
            return await _send(client, request, call)
        grant = oauth.Grant(self.token_url, fill(self.client_id), fill(self.client_secret), self.scope, self.audience)
        token = await oauth.token(grant, call.conceal)
        request.headers["Authorization"] = f"Bearer {token}"
        response = await _send(client, request, call)
        if response.status_code != 401 or call.progress != "not acted on":
            return response
        await response.aclose()  # a token can be revoked before it runs out
        request.headers["Authorization"] = f"Bearer {await oauth.token(grant, call.conceal, refused=token)}"
        return await _send(client, request, call)

    def _styles_of(self, part: str) -> dict[str, Style]:
        return {place.partition(".")[2]: style for place, style in self.styles.items() if place.startswith(f"{part}.")}

    def target(self, scope: Scope) -> str:
        """The method and URL for a trace, which shows no credential."""
        url, query, secrets = self._address_without_credentials
        address = self._address(url, query, {**scope, "secrets": dict.fromkeys(secrets, BLANK)})
        return f"{self.method} {address.replace(quote(BLANK), BLANK)}"

    @cached_property
    def _address_without_credentials(self) -> tuple[str, Json, set[str]]:
        """The URL and query with secrets' names in place of credentials, which a bundle may have written out there."""
        hidden, _ = credentials.take_out({"url": self.url, "query": self.query}, ())
        return hidden["url"], hidden["query"], templates.fields_used(hidden, "secrets")

    def _address(self, url: str, query: Json, scope: Scope) -> str:
        url, encoded = _filled_url(url, scope), styles.encoded(formats.render(query, scope), self._styles_of("query"))
        return f"{url}{'&' if '?' in url else '?'}{encoded}" if encoded else url

    def _request(self, client: httpx2.AsyncClient, call: ToolCall, stored: Mapping[str, Content]) -> httpx2.Request:
        def note_sending() -> None:
            call.progress = "sent"

        sent = httpx2.Headers(headers.filled(self.headers, call.scope, self._styles_of("headers")))
        if sent.get("Accept-Encoding") != "identity":  # one copied from a browser names more than the client can unpack
            sent.pop("Accept-Encoding", None)
        if call.effect != "read":
            sent.setdefault("Idempotency-Key", call.idempotency_key)
        url = self._address(self.url, self.query, call.scope)
        body = self._body(call.scope, sent, stored)
        return client.build_request(self.method, url, headers=sent, extensions={"on_sending": note_sending}, **body)

    def _body(self, scope: Scope, sent: httpx2.Headers, stored: Mapping[str, Content]) -> dict[str, Any]:
        """The body, as httpx2's keyword arguments. It also sets or removes Content-Type in the headers, `sent`."""
        content_type = sent.get("Content-Type", "")
        if self.files or (self.form is not None and self.multipart):
            if content_type.lower().startswith("multipart/form-data"):
                del sent["Content-Type"]  # httpx2 writes it, with a boundary that no value can know
            return {"files": list(self._parts(scope, stored))}
        text = formats.render(self.text, scope, content_type)
        if isinstance(text, str) and (file := stored.get(text)):
            sent.setdefault("Content-Type", file.media_type)
            return {"content": file.data}
        declared = _CHARSET.search(content_type) or _XML_ENCODING.match(templates.plain(text))
        charset = declared[1] if declared else "utf-8"
        try:
            if text is not None:
                usual_type, content = f"text/plain; charset={charset}", as_text(text)
            elif self.form is not None:
                usual_type = "application/x-www-form-urlencoded"
                content = styles.encoded(formats.render(self.form, scope), self._styles_of("form"), charset)
            elif (body := formats.render(self.body, scope)) is not None:
                usual_type, content = "application/json", dump(body)
            else:
                return {}
            sent.setdefault("Content-Type", usual_type)
            return {"content": content.encode(charset)}
        except (UnicodeError, LookupError):
            raise Failure(t("The body cannot be written in its charset, {charset}.", charset=charset)) from None

    def _parts(
        self, scope: Scope, stored: Mapping[str, Content]
    ) -> Iterator[tuple[str, tuple[str | None, str | bytes, str | None]]]:
        """Each field of a multipart form, with its file name, content and type."""
        styled = self._styles_of("form")
        for name, text in styles.pairs(formats.render(self.form or {}, scope), styled):
            yield name, (None, text, "application/json" if styled.get(name) == "json" else None)
        for field, template in self.files.items():
            file_name = self.file_names.get(field, field)
            for name, text in styles.pairs({field: formats.render(template, scope, file_name)}, {}):
                if file := stored.get(text):
                    yield name, (self.file_names.get(field, file.name), file.data, file.media_type)
                else:
                    yield name, (file_name, text, mimetypes.guess_type(file_name)[0] or "application/octet-stream")


async def _send(client: httpx2.AsyncClient, request: httpx2.Request, call: ToolCall) -> httpx2.Response:
    may_have_acted = False
    for _ in range(MAX_REDIRECTS + 1):
        if call.wire is not None:
            call.wire["request"] = _as_written(
                f"{request.method} {request.url}", request.headers, request.read().decode(errors="replace")
            )
        try:
            response = await client.send(request, stream=True)
        except httpx2.ProxyError:
            call.progress = "sent" if may_have_acted else "not acted on"
            raise
        status, target = response.status_code, response.next_request
        # After a 301, 302 or 303, a later refusal says nothing about what the first request did.
        may_have_acted |= status in (301, 302, 303) or (status >= 500 and not proxy_answers.is_busy_server(response))
        call.progress = "accepted" if response.is_success else "sent" if may_have_acted else "not acted on"
        if not target:
            return response
        await response.aclose()
        if (target.url.scheme, target.url.netloc) != (request.url.scheme, request.url.netloc):
            raise Failure(t("The server redirected to another origin, which is never followed."))
        if call.effect != "read" and status in (301, 302) and request.method != "GET":
            # Following would either repeat the call, or drop its body and still end in a 200.
            raise Failure(
                t("The server answered {status}, a redirect that does not say whether it acted.", status=status)
            )
        request = target
    raise Failure(t("The server redirected more than {limit} times.", limit=MAX_REDIRECTS))


def _as_written(first_line: str, fields: httpx2.Headers, body: str) -> str:
    lines = (f"{name.decode()}: {value.decode(errors='replace')}" for name, value in fields.raw)
    return "\n".join([first_line, *lines, "", body]).rstrip()


async def _result(response: httpx2.Response, call: ToolCall, tool: HttpTool) -> Json:
    def show(text: str) -> None:
        if call.wire is not None:
            status_line = f"{response.status_code} {response.reason_phrase}"
            call.wire["response"] = clean_text(_as_written(status_line, response.headers, text))

    show("")
    wait, is_whole = retry_after.of_response(response, any_status=tool.retry_any_status), tool.whole_response
    try:
        text = await (downloading.text_or_file if response.is_success else egress.read_text)(response)
    except Failure as unreadable:
        if response.is_success:
            raise
        raise Failure(f"HTTP {response.status_code}: " + str(unreadable), retry_after=wait) from None
    head = {"status": response.status_code, "headers": clean(dict(response.headers))} if is_whole else {}
    if isinstance(text, Content):
        return head | {"body": "", "file": text} if is_whole else text
    show(text)
    body = text if is_whole else await egress.without_blocking(json_or_text, text)
    is_in_doubt = call.effect != "read" and call.progress == "sent"
    if not response.is_success and (is_in_doubt or not tool.any_status):
        raise Failure(
            f"HTTP {response.status_code}: {as_text(body).strip() or response.reason_phrase}", retry_after=wait
        )
    return head | {"body": body, "file": None} if is_whole else body


def _filled_url(template: str, scope: Scope) -> str:
    url = templates.render_text(template, scope, _URL).partition("#")[0]
    for segment in url.partition("?")[0].split("/"):
        if _VALUE in segment and segment.replace(_VALUE, "") in ("", ".", ".."):
            raise Failure(t("A value in the URL's path cannot be empty, '.' or '..'."))
    return url.replace(_VALUE, "")
