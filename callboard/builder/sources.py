"""Importing tools. Each source has its own routes for making offers, and all share the one that saves."""

from dataclasses import dataclass
from typing import Any

from asgiref.sync import async_to_sync
from pydantic import Field

from callboard.accounts.models import Role
from callboard.builder.routing import Request, route
from tools import secrets
from tools.definition import Definition
from tools.errors import Refusal
from tools.offers import ToolOffer
from tools.openapi import download
from tools.openapi.document import Document
from tools.openapi.operations import Api
from tools.openapi.security import Part
from tools.values import dump
from workflows.actions import mcp_import, sources


class PickedTool(Definition):
    tool: dict[str, Any]
    version: int


class Picks(Definition):
    picks: list[PickedTool]
    secrets: dict[str, str] = {}


@route("POST", "/sources/tools", Role.ADMIN)
def save_picks(request: Request, body: Picks) -> list[str]:
    """Answers with the secrets that still need a value."""
    return sources.save(request.auth.caller, [(each.tool, each.version) for each in body.picks], body.secrets)


@dataclass
class ApiScheme:
    name: str
    parts: list[Part]
    token_url: str


@dataclass
class ApiDocument:
    json_text: str  # the browser sends it back, which is far quicker to read again than YAML
    address: str
    title: str
    base_url: str
    schemes: list[ApiScheme]


@route("POST", "/sources/openapi/document", Role.ADMIN)
def read_api_document(request: Request, url: str = "") -> ApiDocument:
    """From the URL, or else from the body."""
    document = Document.read(*async_to_sync(download.fetch)(url.strip())) if url else Document.read(request.body)
    api = Api(document)
    schemes = [ApiScheme(each.name, list(each.secrets), each.token_url) for each in api.schemes.values()]
    return ApiDocument(dump(document.root), document.address, api.title, api.server, schemes)


class TypedPart(Definition):
    scheme: str
    part: Part


class ApiSettings(Definition):
    json_text: str
    address: str = ""
    base_url: str = ""
    token_url: str = ""
    prefix: str = Field(default="", max_length=40)
    typed: list[TypedPart] = []  # their values come only with the picks


@dataclass
class ApiOffers:
    offers: list[ToolOffer]
    secret_names: list[str]  # for the typed parts, in their order


@route("POST", "/sources/openapi/offers", Role.ADMIN)
def offer_operations(request: Request, body: ApiSettings) -> ApiOffers:
    api = Api(Document.read(body.json_text.encode(), body.address), body.base_url.strip(), body.token_url.strip())
    names = {(name, part): secret for name, scheme in api.schemes.items() for part, secret in scheme.secrets.items()}
    typed = [names.get((each.scheme, each.part), "") for each in body.typed]
    at_hand = {*typed, *names.values()}.difference(secrets.unset({*names.values()} - {*typed}))
    for each, name in zip(body.typed, typed, strict=True):
        if not name or not api.schemes[each.scheme].is_covered_by(at_hand):
            raise Refusal(f"Fill in the rest of {each.scheme}, or none of it.")
    return ApiOffers(sources.compare(api.candidates(at_hand), body.prefix), typed)


class McpSettings(Definition):
    address: dict[str, str]
    prefix: str = Field(default="", max_length=40)


@dataclass
class McpOffers:
    offers: list[ToolOffer]
    secrets: dict[str, str]  # what was just typed, under the names that the offers use


@route("POST", "/sources/mcp/offers", Role.ADMIN)
def offer_mcp_tools(request: Request, body: McpSettings) -> McpOffers:
    _, typed = mcp_import.server_as_typed(body.address)
    return McpOffers(sources.compare(mcp_import.discover(body.address), body.prefix), typed)
