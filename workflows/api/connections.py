"""OAuth connections for a server with a key, and for a chat's page. The docstrings appear in the OpenAPI document."""

from dataclasses import asdict
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from pydantic import Field, StrictInt
from typing_extensions import TypedDict

from tools.base.definition import Definition
from tools.base.values import Json, clean_text
from workflows.actions import connections, consents
from workflows.api import shapes
from workflows.api.auth import Request
from workflows.api.chat_files import refusing, visitor_of
from workflows.api.routes import MAX_WAIT, Wait, api
from workflows.runtime.store import database, following


class Beginning(Definition):
    id: UUID = Field(description="Of the run's pending entry of kind connection.")
    return_url: str = Field(max_length=2000, description="Your page. It gets the query parameter callboard_code.")


class Begun(TypedDict):
    url: str


class Finishing(Definition):
    code: str = Field(max_length=20_000, description="The callboard_code that came to your return_url.")
    user_id: str | StrictInt = Field(description="Who is signed in to your site, in the browser that brought the code.")


@api.post("/runs/{run_id}/connect", response=Begun)
async def begin_connecting(request: Request, run_id: UUID, body: Beginning) -> Json:
    """Gives the page at which the run's user allows access to their account. It works for 30 minutes."""
    return {"url": await database.aside(consents.begin_for_a_server, request.auth, run_id, body.id, body.return_url)}


@api.post("/connections", response=shapes.Run)
async def finish_connecting(request: Request, body: Finishing, wait: Wait = 0) -> Json:
    """Connects the account, and lets the run go on. Take user_id from your own session, and never from the run."""
    run = await database.aside(consents.finish_for_a_server, request.auth, body.code, str(body.user_id))
    return await following.until_at_rest(run, min(wait, MAX_WAIT))


@api.get("/connections", response=list[connections.Connected])
async def list_connections(request: Request, workflow: str, user_id: str) -> Json:
    """The accounts that a user of this workflow has connected."""
    return await database.run(connections.of_user, request.auth, clean_text(workflow), clean_text(user_id))


@api.delete("/connections/{connection_id}", response={204: None})
async def disconnect(request: Request, connection_id: UUID) -> None:
    """Deletes the tokens, and asks the provider to revoke them."""
    await database.aside(connections.disconnect, request.auth, connection_id)


@require_POST
@refusing
async def visitors_ticket(request: HttpRequest, slug: str, run_id: UUID, step_id: UUID) -> HttpResponseBase:
    ticket = await database.run(lambda: consents.ticket_for_a_wait(visitor_of(request, slug), run_id, step_id))
    return JsonResponse({"ticket": ticket})


@require_GET
@refusing
async def visitors_connections(request: HttpRequest, slug: str) -> HttpResponseBase:
    found = await database.run(lambda: list(connections.within_reach(visitor_of(request, slug))))
    return JsonResponse([asdict(connections.describe(each)) for each in found], safe=False)


@require_http_methods(["DELETE"])
@refusing
async def visitor_disconnects(request: HttpRequest, slug: str, connection_id: UUID) -> HttpResponseBase:
    await database.aside(lambda: connections.disconnect(visitor_of(request, slug), connection_id))
    return JsonResponse({})
