"""Routes for importing tools. OpenAPI and MCP each have routes that offer tools, and share the one that saves."""

from dataclasses import dataclass
from typing import Any

from asgiref.sync import async_to_sync
from pydantic import Field

from callboard.builder.routing import Request, route
from tools.base.definition import Definition
from tools.base.values import dump
from tools.connections.service import Connect
from tools.importing.merge import ToolOffer
from tools.importing.openapi import download
from tools.importing.openapi.document import Document
from tools.importing.openapi.operations import Api
from tools.importing.openapi.security import OAuthSettings, Part
from tools.importing.sources import Source
from workflows.actions import mcp_import, openapi_import, sources, typed_addresses
from workflows.actions.permissions import Permission


class PickedTool(Definition):
    tool: dict[str, Any]
    version: int


class Picks(Definition):
    picks: list[PickedTool]
    secrets: dict[str, str] = {}
    source: Source | None = None


@route("POST", "/sources/tools", Permission.MANAGE_TOOLS)
def save_picks(request: Request, body: Picks) -> list[str]:
    """Answers with the secrets that still need a value."""
    picks = [(each.tool, each.version) for each in body.picks]
    return sources.save(request.auth.principal, picks, body.secrets, body.source)


@dataclass
class ApiScheme:
    name: str
    parts: list[Part]
    token_url: str
    can_connect: bool


@dataclass
class ApiDocument:
    json_text: str  # the browser sends it back, which is far quicker to read again than YAML
    address: str
    title: str
    base_url: str
    schemes: list[ApiScheme]
    earlier: list[Source]  # imports of this API, the latest first


@route("POST", "/sources/openapi/document", Permission.MANAGE_TOOLS)
def read_api_document(request: Request, url: str = "") -> ApiDocument:
    """From the URL, or else from the body."""
    document = Document.read(*async_to_sync(download.fetch)(url.strip())) if url else Document.read(request.body)
    api = Api(document)
    schemes = [
        ApiScheme(each.name, list(each.secrets), each.token_url, each.can_connect) for each in api.schemes.values()
    ]
    earlier = [each.source for each in sources.imports("openapi") if each.is_of(api.title, api.server, api.names)]
    return ApiDocument(dump(document.root), document.address, api.title, api.server, schemes, earlier)


class TypedPart(Definition):
    scheme: str
    part: Part
    value: str = ""  # to compare with what is stored; it is saved only with the picks


class ApiSettings(Definition):
    json_text: str
    address: str = ""
    base_url: str = ""
    token_url: str = ""
    audience: str = ""
    connect: Connect = None
    prefix: str = Field(default="", max_length=40)
    typed: list[TypedPart] = []


@dataclass
class ApiOffers:
    offers: list[ToolOffer]
    secret_names: list[str]  # for the typed parts, in their order
    source: Source


@route("POST", "/sources/openapi/offers", Permission.MANAGE_TOOLS)
def offer_operations(request: Request, body: ApiSettings) -> ApiOffers:
    token_url, audience = body.token_url.strip(), body.audience.strip()
    server, tokens = (typed_addresses.filled_in(each) for each in (body.base_url.strip(), token_url))
    oauth = OAuthSettings(tokens, audience, body.connect)
    api = Api(Document.read(body.json_text.encode(), body.address), server, oauth)
    typed = {tokens: token_url, api.server: body.base_url.strip().rstrip("/")}
    address = typed_addresses.as_typed(api.server, typed)
    source = Source(
        kind="openapi",
        title=api.title,
        address=address,
        prefix=body.prefix,
        token_url=token_url,
        audience=audience,
        connect=body.connect,
    )
    source, names = openapi_import.signed_in(api, source, [(each.scheme, each.part, each.value) for each in body.typed])
    found = typed_addresses.put_back(api.candidates(source.credentials.values()), typed)
    return ApiOffers(sources.compare(found, source), names, source)


class McpSettings(Definition):
    address: dict[str, str]
    prefix: str = Field(default="", max_length=40)


@dataclass
class McpOffers:
    offers: list[ToolOffer]
    secrets: dict[str, str]  # what was just typed, under the names that the offers use
    source: Source


@route("GET", "/sources/mcp", Permission.MANAGE_TOOLS)
def list_mcp_imports(request: Request) -> list[Source]:
    return [each.source for each in sources.imports("mcp")]


@route("POST", "/sources/mcp/offers", Permission.MANAGE_TOOLS)
def offer_mcp_tools(request: Request, body: McpSettings) -> McpOffers:
    address, typed = mcp_import.server_as_typed(body.address, body.prefix)
    url = mcp_import.typed_url(body.address)
    source = mcp_import.source_of(address, body.prefix, url)
    found = typed_addresses.put_back(mcp_import.discover(address, typed, request.auth.principal.holder), url)
    return McpOffers(sources.compare(found, source), typed, source)
