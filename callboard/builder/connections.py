"""Routes for the accounts that are connected by OAuth: an admin's for everyone, users' own, and those of tests."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from pydantic import Field

from callboard.accounts.models import Person
from callboard.builder.paging import Page, page_of
from callboard.builder.routing import Request, route
from tools.base.definition import Definition
from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.base.values import clean_text
from tools.connections.service import Service
from workflows.actions import connections, consents, library, mcp_import, trying
from workflows.actions.connections import Connected
from workflows.actions.permissions import Permission
from workflows.models import OAuthRecord


@dataclass
class Ticket:
    ticket: str


@route("POST", "/runs/{run_id}/tickets/{step_id}", Permission.TEST)
def ticket_for_a_test(request: Request, run_id: UUID, step_id: UUID) -> Ticket:
    return Ticket(consents.ticket_for_a_wait(request.auth.principal, run_id, step_id))


class TypedService(Definition):
    """A tool as it stands in its editor, or an MCP server whose tools are to be imported."""

    tool: dict[str, Any] | None = None
    secrets: dict[str, str] = {}
    server: dict[str, str] = {}
    prefix: str = Field(default="", max_length=40)


def _service(typed: TypedService) -> tuple[Service, dict[str, str]]:
    if typed.tool is None:
        address, unsaved = mcp_import.server_as_typed(typed.server, typed.prefix)
        service = address.oauth_service
    else:
        tool, unsaved = library.tool_as_typed({"name": "unnamed"} | typed.tool, typed.secrets)
        service = trying.as_it_is_now(tool).implementation.oauth_service
    if not service:
        raise Refusal(t("Choose whose account to connect."))
    return service, unsaved


@dataclass
class ServiceStanding:
    provider: str | None  # its part of the redirect URI, if that has to be registered
    connected: Connected | None
    missing_scopes: list[str]


@route("POST", "/connections/look", Permission.MANAGE_TOOLS)
def look_for_a_connection(request: Request, body: TypedService) -> ServiceStanding:
    service, _ = _service(body)
    found = connections.to_service(request.auth.principal, service)
    missing = [scope for scope in service.scope.split() if found and scope not in found.scopes]
    return ServiceStanding(service.provider, found, missing)


@route("POST", "/connections/ticket", Permission.MANAGE_TOOLS)
def ticket_for_a_service(request: Request, body: TypedService) -> Ticket:
    service, unsaved = _service(body)
    return Ticket(consents.ticket_for_a_service(request.auth.principal, connections.with_every_scope(service), unsaved))


@dataclass
class ConnectionRow:
    connection: Connected
    workflow: str | None
    user_id: str
    tester: str | None  # their email address


@route("GET", "/connections", Permission.TEST)
def list_connections(request: Request, user_id: str = "", own: bool = False, page: int = 1) -> Page[ConnectionRow]:
    """All of them for an admin, unless they ask for their `own`. Anyone else sees only those of their own tests."""
    found = connections.within_reach(request.auth.principal).select_related("workflow").defer("workflow__draft")
    found = found.filter(tester=request.auth.pk) if own else found
    found = found.filter(user_id=clean_text(user_id)) if user_id else found
    emails = dict(Person.objects.values_list("pk", "email"))

    def row(record: OAuthRecord) -> ConnectionRow:
        slug = record.workflow.slug if record.workflow else None
        return ConnectionRow(connections.describe(record), slug, record.user_id, emails.get(record.tester or 0))

    return page_of(found, page, row)


@route("DELETE", "/connections/{connection_id}", Permission.TEST)
def disconnect(request: Request, connection_id: UUID) -> None:
    connections.disconnect(request.auth.principal, connection_id)
