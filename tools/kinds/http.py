"""A tool that makes one HTTP request."""

import re
from collections.abc import Collection, Iterator
from typing import Annotated, Literal, Self
from urllib.parse import quote, urlencode

import httpx2
from pydantic import Field, field_validator, model_validator

from tools import egress, templates
from tools.contract import ToolCall, ToolKind
from tools.errors import Failure, Unavailable
from tools.forms import shown
from tools.values import Json, NotJson, as_text, clean_text, dump, parse

MAX_REDIRECTS = 5

# Marks each place where a value went in, so that a path segment made only of blanks or dots is caught.
_VALUE = "\0"
_URL = templates.environment(
    lambda value: _VALUE + quote(templates.plain(value), safe=""),
    urlencode=lambda value: value,  # already done, and twice would be wrong
)


class HttpTool(ToolKind):
    """Calls a web API."""

    kind = "http"
    title = "HTTP request"

    method: Annotated[Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"], shown("Method")] = "GET"
    url: Annotated[str, shown("URL", widget="template")]
    query: Annotated[dict[str, Json] | str, shown("Query", widget="pairs")] = {}
    headers: Annotated[
        dict[str, Json], shown("Headers", "A credential typed here is stored as a secret.", widget="pairs")
    ] = {}
    body: Annotated[Json, shown("JSON body", widget="fields")] = Field(default=None, alias="json")
    form: Annotated[dict[str, Json] | str | None, shown("Form body", widget="pairs", advanced=True)] = None

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: Json) -> Json:
        return method.upper() if isinstance(method, str) else method

    @model_validator(mode="after")
    def _is_one_request_to_one_origin(self) -> Self:
        self.origin()
        if self.body is not None and self.form is not None:
            raise ValueError("give json or form, not both")
        for name in self.headers:
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                raise ValueError(f"{name!r} is not a valid header name")
        return self

    def origin(self) -> str:
        start = re.match(r"[^/]*/*[^/?#]*", self.url)
        assert start
        if "{" in start[0]:
            raise ValueError("the URL's scheme, host and port must be written out, not come from a template")
        return egress.origin_of(start[0])

    def problems(self, arguments: Collection[str]) -> Iterator[str]:
        for name in re.findall(r"(?<!\{)\{(\w+)\}", self.url):
            yield f"to put an argument in the URL, write {{{{ args.{name} }}}} in place of {{{name}}}"

    def templates(self) -> Json:
        return [self.url, self.query, self.headers, self.body, self.form]

    async def call(self, call: ToolCall) -> Json:
        client = egress.client_for_writes() if call.effect == "write" else egress.client()
        try:
            response = await _send(client, self._request(client, call), call)
            try:
                return await _result(response, call)
            finally:
                await response.aclose()
        except httpx2.InvalidURL as error:
            raise Failure(f"The URL is not valid: {error}.") from None
        except httpx2.HTTPError as error:
            raise Unavailable(egress.describe(error)) from None

    def _request(self, client: httpx2.AsyncClient, call: ToolCall) -> httpx2.Request:
        def fill(template: Json) -> Json:
            return templates.render(template, call.scope, optional=["args"])

        async def note_progress(stage: str, _details: Json) -> None:
            if stage.endswith("send_request_headers.started"):
                call.progress = "sent"

        headers, content = httpx2.Headers(), None
        if self.form is not None:
            headers["Content-Type"], content = "application/x-www-form-urlencoded", _encoded(fill(self.form))
        elif (body := fill(self.body)) is not None:
            headers["Content-Type"], content = "application/json", dump(body)
        headers.update(_header_lines(fill(self.headers)))
        if call.effect != "read":
            headers.setdefault("Idempotency-Key", call.idempotency_key)
        url = _filled_url(self.url, call.scope)
        if query := _encoded(fill(self.query)):
            url += ("&" if "?" in url else "?") + query
        return client.build_request(
            self.method, url, headers=headers, content=content, extensions={"trace": note_progress}
        )


async def _send(client: httpx2.AsyncClient, request: httpx2.Request, call: ToolCall) -> httpx2.Response:
    may_have_acted = False
    for _ in range(MAX_REDIRECTS + 1):
        if call.wire is not None:
            call.wire["request"] = _as_written(
                f"{request.method} {request.url}", request.headers, request.read().decode()
            )
        response = await client.send(request, stream=True)
        status, target = response.status_code, response.next_request
        # After a 301, 302 or 303, a later refusal says nothing about what the first request did.
        may_have_acted |= status in (301, 302, 303) or (status >= 500 and status != 503)
        call.progress = "accepted" if response.is_success else "sent" if may_have_acted else "not acted on"
        if not target:
            return response
        await response.aclose()
        if (target.url.scheme, target.url.netloc) != (request.url.scheme, request.url.netloc):
            raise Failure("The server redirected to another origin, which is never followed.")
        if call.effect != "read" and status in (301, 302) and request.method != "GET":
            # Following would either repeat the call, or drop its body and still end in a 200.
            raise Failure(f"The server answered {status}, a redirect that does not say whether it acted.")
        request = target
    raise Failure(f"The server redirected more than {MAX_REDIRECTS} times.")


def _as_written(first_line: str, headers: httpx2.Headers, body: str) -> str:
    lines = (f"{name.decode()}: {value.decode(errors='replace')}" for name, value in headers.raw)
    return "\n".join([first_line, *lines, "", body]).rstrip()


async def _result(response: httpx2.Response, call: ToolCall) -> Json:
    text = clean_text(await egress.read_text(response))
    if call.wire is not None:
        call.wire["response"] = _as_written(f"{response.status_code} {response.reason_phrase}", response.headers, text)
    body = _parsed(text)
    if not response.is_success:
        raise Failure(f"HTTP {response.status_code}: {as_text(body).strip() or response.reason_phrase}")
    return body


def _parsed(body: str) -> Json:
    try:
        return parse(body)
    except NotJson:
        return body


def _filled_url(template: str, scope: templates.Scope) -> str:
    url = templates.render_text(template, scope, _URL).partition("#")[0]
    for segment in url.partition("?")[0].split("/"):
        if _VALUE in segment and segment.replace(_VALUE, "") in ("", ".", ".."):
            raise Failure("A value in the URL's path cannot be empty, '.' or '..'.")
    return url.replace(_VALUE, "")


def _encoded(fields: Json) -> str:
    if not isinstance(fields, dict):
        raise Failure("A query or form must be an object of names and values.")
    lists = {name: value if isinstance(value, list) else [value] for name, value in fields.items()}
    pairs = [(name, as_text(value)) for name, values in lists.items() for value in values if value is not None]
    return urlencode(pairs, quote_via=quote)


def _header_lines(headers: dict[str, Json]) -> dict[bytes, bytes]:
    texts = {name: as_text(value) for name, value in headers.items() if value is not None}
    for name, text in texts.items():
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text):
            raise Failure(f"The header {name} cannot hold a line break or another control character.")
    return {name.encode(): text.strip().encode() for name, text in texts.items()}
