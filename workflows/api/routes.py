"""The REST API. Every route needs a key."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import asdict
from typing import Annotated
from uuid import UUID

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer
from pydantic import Field

from tools.definition import Definition
from tools.errors import Forbidden, Refusal
from tools.values import Json, dump
from workflows.actions import bundle_file, bundles, inbox, keys, resuming, runs, traces
from workflows.actions.callers import Caller
from workflows.api.json_api import error_response, json_api
from workflows.runtime import database, following
from workflows.runtime.events import EventId

MAX_WAIT = 300
INBOX_SHOWN = 100
NO_FIELDS = runs.RunRequest()


class AnyKey(HttpBearer):
    async def authenticate(self, request: HttpRequest, token: str) -> Caller | None:
        key = await database.run(keys.find, token)
        return Caller(key) if key else None


class AdminKey(AnyKey):
    async def authenticate(self, request: HttpRequest, token: str) -> Caller | None:
        caller = await super().authenticate(request, token)
        if caller and not caller.is_admin:
            raise Forbidden("This needs an admin key: `callboard key create NAME --role admin`.")
        return caller


class Request(HttpRequest):
    auth: Caller


class Decision(Definition):
    id: UUID
    decision: str


api = json_api("Callboard", AnyKey())
Wait = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@api.post("/bundles", auth=AdminKey())
async def import_bundle(request: Request, publish: bool = False) -> Json:
    bundle = await asyncio.to_thread(bundle_file.read, request.body)
    return await database.run(bundles.import_bundle, request.auth, bundle, publish=publish)


@api.get("/workflows/{slug}/bundle", auth=AdminKey())
async def export_bundle(request: Request, slug: str) -> Json:
    return await database.run(bundles.export, request.auth, slug)


@api.post("/workflows/{slug}/runs")
async def start_run(request: Request, slug: str, body: runs.RunRequest = NO_FIELDS, wait: Wait = 0) -> Json:
    run = await database.run(runs.start, request.auth, slug, body, request.headers.get("Idempotency-Key", ""))
    return await _after_waiting(request.auth, run.id, wait)


@api.get("/runs/{run_id}")
async def read_run(request: Request, run_id: UUID, wait: Wait = 0) -> Json:
    if wait:
        await database.run(runs.get, request.auth, run_id)
    return await _after_waiting(request.auth, run_id, wait)


@api.post("/runs/{run_id}/decisions")
async def decide(request: Request, run_id: UUID, body: Decision, wait: Wait = 0) -> Json:
    await database.run(runs.decide, request.auth, run_id, body.id, body.decision)
    return await _after_waiting(request.auth, run_id, wait)


@api.post("/runs/{run_id}/cancel")
async def cancel(request: Request, run_id: UUID, wait: Wait = 0) -> Json:
    await database.run(runs.cancel, request.auth, run_id)
    return await _after_waiting(request.auth, run_id, wait)


@api.post("/runs/{run_id}/resume")
async def resume(request: Request, run_id: UUID, wait: Wait = 0) -> Json:
    await database.run(resuming.resume, request.auth, run_id)
    return await _after_waiting(request.auth, run_id, wait)


@api.get("/inbox", auth=AdminKey())
async def read_inbox(request: Request) -> Json:
    return await database.run(lambda: [asdict(inbox.entry_for(step)) for step in inbox.waiting()[:INBOX_SHOWN]])


@api.get("/runs/{run_id}/steps", auth=AdminKey())
async def read_steps(request: Request, run_id: UUID) -> Json:
    run = await database.run(runs.get, request.auth, run_id)
    return await database.run(traces.in_full, run, run.steps.order_by("started_at", "key"))


@api.get("/runs/{run_id}/events")
async def read_events(request: Request, run_id: UUID) -> StreamingHttpResponse:
    await database.run(runs.get, request.auth, run_id)
    try:
        after = EventId.parse(request.headers.get("Last-Event-ID") or "0-0")
    except ValueError:
        raise Refusal("Last-Event-ID must be the id of an event, such as 1-12.") from None

    async def lines() -> AsyncIterator[str]:
        async with aclosing(following.follow(run_id, after)) as events:
            async for event_id, event in events:
                yield f"id: {event_id}\ndata: {dump(event)}\n\n" if event else ": waiting\n\n"

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(lines(), content_type="text/event-stream; charset=utf-8", headers=headers)


async def _after_waiting(caller: Caller, run_id: UUID, seconds: float) -> Json:
    if seconds:
        await following.until_at_rest(run_id, min(seconds, MAX_WAIT))
    return await database.run(runs.describe, caller, run_id)


@api.exception_handler(AuthenticationError)
def unknown_key(request: HttpRequest, _: AuthenticationError) -> HttpResponse:
    response = error_response(
        401, "Send a valid key, as `Authorization: Bearer KEY`. `callboard key create NAME` makes one."
    )
    response["WWW-Authenticate"] = "Bearer"
    return response
