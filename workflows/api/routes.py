"""The REST API. Every route needs a key. The docstrings appear in its OpenAPI document."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from importlib.metadata import version
from io import BytesIO
from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja.params import functions as params
from pydantic import Field

from tools.base.definition import Definition
from tools.base.errors import Refusal
from tools.base.values import Json, dump
from tools.files import described
from workflows.actions import (
    bundle_file,
    bundles,
    conversations,
    dry_runs,
    files,
    handing_over,
    inbox,
    marks,
    posting_events,
    resuming,
    run_export,
    run_list,
    runs,
    starting,
    traces,
)
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.api import downloads, shapes
from workflows.api.auth import KeyThatCan, Request
from workflows.api.json_api import event_stream, file_in, json_api
from workflows.models import Status
from workflows.runtime.store import database, following
from workflows.runtime.store.events import EventId

MAX_WAIT = 300
INBOX_SHOWN = MARKS_SHOWN = 100
NO_FIELDS = runs.RunRequest()


class Decision(Definition):
    id: UUID
    decision: str = Field(
        description="approve or reject; done, failed or retry for an unknown outcome; answer for a question; "
        "skip or event for a timer."
    )
    value: Any = Field(
        default=None,
        description="With answer: one of the choices, or the form's fields. With done: the call's result. "
        "With event: its data.",
    )
    reason: str = Field(default="", max_length=runs.MAX_REASON, description="The model is told it.")
    arguments: dict[str, Any] | None = Field(
        default=None, description="With staff's approve: all the arguments to send, in place of those asked for."
    )


api = json_api(
    "Callboard",
    KeyThatCan(Permission.RUN),
    version=version("callboard"),
    description="Runs workflows. Keep the key on your server.",
)
Wait = Annotated[
    float, Field(ge=0, allow_inf_nan=False, description="Seconds to wait while the run is queued or running.")
]


@api.post("/workflows/{slug}/runs", response=shapes.Run)
async def start_run(
    request: Request,
    slug: str,
    body: runs.RunRequest = NO_FIELDS,
    wait: Wait = 0,
    idempotency_key: str = params.Header("", alias="Idempotency-Key"),
) -> HttpResponse:
    """The same Idempotency-Key from the same key within 24 hours gives the same run. Another request is refused."""
    run = await starting.start(request.auth, slug, body, idempotency_key)
    described = await following.until_at_rest(run, min(wait, MAX_WAIT), is_new=run.fence == 0)
    return api.create_response(request, described, status=200)  # it has its shape already, so Ninja need not copy it


@api.get("/runs", response=shapes.RunPage)
async def list_runs(
    request: Request,
    workflow: str = "",
    status: Status | None = None,
    conversation_id: UUID | None = None,
    cursor: str = "",
    limit: Annotated[int, Field(ge=1, le=100)] = 50,
) -> Json:
    """The newest first. A runner's key gets its own runs, and an admin's all. A page's `next` is the next `cursor`."""
    return await database.aside(run_list.page, request.auth, workflow, status, cursor, limit, conversation_id)


@api.get("/runs.csv", openapi_extra={"responses": {200: {"description": "The runs.", "content": {"text/csv": {}}}}})
async def export_runs(
    request: Request,
    workflow: str = "",
    status: Status | None = None,
    conversation_id: UUID | None = None,
    since: run_export.Since | None = None,
) -> StreamingHttpResponse:
    """All the runs that GET /runs would list, as CSV that is safe to open in a spreadsheet."""
    table = await database.run(run_list.table, request.auth, workflow, status, conversation_id, since)
    return downloads.as_csv("runs.csv", table)


@api.get("/runs/{run_id}", response=shapes.Run)
async def read_run(request: Request, run_id: UUID, wait: Wait = 0) -> Json:
    return await _after_waiting(request.auth, run_id, wait)


@api.get("/runs/{run_id}/events", openapi_extra=shapes.EVENT_STREAM)
async def read_events(
    request: Request, run_id: UUID, last_seen: str = params.Header("", alias="Last-Event-ID")
) -> StreamingHttpResponse:
    """Server-sent events from the first, or from after Last-Event-ID. They end with run.finished."""
    await database.run(runs.get, request.auth, run_id, "id")
    try:
        after = EventId.parse(last_seen or "0-0")
    except ValueError:
        raise Refusal("Last-Event-ID must be the id of an event, such as 1-12.") from None

    async def lines() -> AsyncIterator[str]:
        async with aclosing(following.follow(run_id, after)) as events:
            async for event_id, event in events:
                yield f"id: {event_id}\ndata: {dump(event)}\n\n" if event else ": waiting\n\n"

    return event_stream(lines())


@api.post("/runs/{run_id}/decisions", response=shapes.Run)
async def decide(request: Request, run_id: UUID, body: Decision, wait: Wait = 0) -> Json:
    """Answers an entry of the run's `pending`. The first decision stands."""
    in_a_thread = database.run if body.arguments is None else database.aside
    await in_a_thread(
        runs.decide, request.auth, run_id, body.id, body.decision, body.value, body.reason, body.arguments
    )
    return await _after_waiting(request.auth, run_id, wait)


@api.post("/runs/{run_id}/cancel", response=shapes.Run)
async def cancel(request: Request, run_id: UUID, wait: Wait = 0) -> Json:
    """A write that was already sent still finishes."""
    await database.run(runs.cancel, request.auth, run_id)
    return await _after_waiting(request.auth, run_id, wait)


@api.post("/runs/{run_id}/resume", response=shapes.Run)
async def resume(request: Request, run_id: UUID, wait: Wait = 0) -> Json:
    """Takes a failed run up again at the step that failed."""
    await database.aside(resuming.resume, request.auth, run_id)
    return await _after_waiting(request.auth, run_id, wait)


@api.put("/runs/{run_id}/feedback", response=runs.Feedback)
async def rate(request: Request, run_id: UUID, body: runs.Feedback) -> Json:
    """Stores the end user's rating and comment with the run, in place of any earlier ones."""
    await database.run(runs.rate, request.auth, run_id, body)
    return body


@api.get("/runs/{run_id}/steps", auth=KeyThatCan(Permission.VIEW_RUNS), response=list[dict[str, Any]])
async def read_steps(request: Request, run_id: UUID) -> Json:
    """The trace. Needs an admin's key."""
    run = await database.run(traces.run_with, request.auth, run_id)
    return await database.aside(traces.in_full, run, run.steps.order_by("started_at", "key"))


@api.get("/conversations", response=shapes.ConversationPage)
async def list_conversations(
    request: Request,
    workflow: str = "",
    user_id: str = "",
    conversation_key: str = "",
    owner: Literal["assistant", "staff"] | None = params.Query(None, alias="with"),
    cursor: str = "",
    limit: Annotated[int, Field(ge=1, le=100)] = 50,
) -> Json:
    """The newest first. A runner's key gets its own, and an admin's all. A page's `next` is the next `cursor`."""
    wanted = conversations.Wanted(workflow, user_id, conversation_key, owner == "staff" if owner else None)
    return await database.aside(conversations.page, request.auth, wanted, cursor, limit)


@api.get("/conversations/{conversation_id}", response=shapes.Conversation)
async def read_conversation(request: Request, conversation_id: UUID) -> Json:
    """What the user wrote and what they were told, in the order that they saw it."""
    return await database.aside(conversations.describe, request.auth, conversation_id)


@api.post("/conversations/{conversation_id}/messages", auth=KeyThatCan(Permission.DECIDE), response=shapes.Conversation)
async def write_as_staff(
    request: Request,
    conversation_id: UUID,
    body: handing_over.StaffMessage,
    idempotency_key: str = params.Header("", alias="Idempotency-Key"),
) -> Json:
    """Takes the conversation over, if staff do not have it. That stops a run under way. Needs an admin's key."""
    await database.run(handing_over.say, request.auth, conversation_id, body.text, body.name, idempotency_key)
    return await database.aside(conversations.describe, request.auth, conversation_id)


@api.post(
    "/conversations/{conversation_id}/hand-back", auth=KeyThatCan(Permission.DECIDE), response=shapes.Conversation
)
async def hand_back(request: Request, conversation_id: UUID) -> Json:
    """Returns the conversation to the assistant. It does nothing if the assistant has it. Needs an admin's key."""
    await database.run(handing_over.hand_back, request.auth, conversation_id)
    return await database.aside(conversations.describe, request.auth, conversation_id)


@api.post("/events", auth=KeyThatCan(Permission.MANAGE_RUNS), response=shapes.PostedEvent)
async def post_event(
    request: Request, body: posting_events.NewEvent, idempotency_key: str = params.Header("", alias="Idempotency-Key")
) -> Json:
    """Ends the waits for this name in every run that has begun, even if it waits only later. Needs an admin's key."""
    event = await database.aside(posting_events.post, request.auth, body, idempotency_key)
    return {"id": event.pk, "name": event.name}


@api.post("/files", response=shapes.File, openapi_extra=shapes.FILE_BODY)
async def upload_file(request: Request, name: str, workflow: str = "") -> Json:
    """The body is the file, of at most 20 MB. With `workflow`, a slug, that workflow's limits apply instead."""
    file = await database.aside(lambda: files.upload(request.auth, workflow, name, BytesIO(file_in(request))))
    return described(file.as_part())


@api.get("/files/{file_id}", openapi_extra=shapes.FILE_CONTENT)
async def download_file(request: Request, file_id: str) -> StreamingHttpResponse:
    """A file that this key uploaded, or that one of its conversations has. An admin's key can fetch any other's."""
    return downloads.response(*await database.aside(files.opened, request.auth, file_id))


@api.get("/inbox", auth=KeyThatCan(Permission.DECIDE), response=list[inbox.Entry])
async def read_inbox(request: Request, offset: Annotated[int, Field(ge=0, lt=2**31)] = 0) -> Json:
    """The calls that wait for staff, 100 at a time and the oldest first. Needs an admin's key."""
    return await database.aside(
        lambda: list(map(inbox.describer(request.auth), inbox.waiting(request.auth)[offset : offset + INBOX_SHOWN]))
    )


@api.get("/marks", auth=KeyThatCan(Permission.DECIDE), response=list[marks.MarkEntry])
async def list_marks(request: Request, tool: str, offset: Annotated[int, Field(ge=0, lt=2**31)] = 0) -> Json:
    """The marks that a tool's once_per has left, 100 at a time and the newest first. Needs an admin's key."""
    found = await database.run(lambda: marks.of_tool(request.auth, tool)[offset : offset + MARKS_SHOWN])
    return await database.aside(lambda: list(map(marks.entry_for, found)))


@api.post("/marks/search", auth=KeyThatCan(Permission.DECIDE), response=list[marks.MarkEntry])
async def search_marks(request: Request, body: marks.MarkSearch) -> Json:
    """The marks that would stop a call with these arguments. Needs an admin's key."""
    return await database.aside(marks.search, request.auth, body)


@api.delete("/marks/{mark_id}", auth=KeyThatCan(Permission.DECIDE), response={204: None})
async def lift_mark(request: Request, mark_id: UUID) -> None:
    """Lets the thing be done once more, and notes that in the audit log. Needs an admin's key."""
    await database.run(marks.lift, request.auth, mark_id)


@api.get("/metrics", auth=KeyThatCan(Permission.VIEW_METRICS), include_in_schema=False)
async def read_metrics(request: HttpRequest) -> HttpResponse:
    from workflows.monitoring import prometheus  # noqa: PLC0415  (its library is loaded only where it is scraped)

    return HttpResponse(await prometheus.exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")


@api.post("/bundles", auth=KeyThatCan(Permission.BUILD), response=shapes.Imported, openapi_extra=shapes.BUNDLE_BODY)
async def import_bundle(request: Request, publish: bool = False, dry_run: bool = False) -> Json:
    """All or nothing. With `dry_run` it changes nothing, and answers with a `diff`. Needs an admin's key."""
    bundle = await asyncio.to_thread(bundle_file.read, request.body)
    action = dry_runs.of_import if dry_run else bundles.import_bundle
    return await database.aside(action, request.auth, bundle, publish=publish)


@api.get("/workflows/{slug}/bundle", auth=KeyThatCan(Permission.BUILD), response=dict[str, Any])
async def export_bundle(request: Request, slug: str) -> Json:
    """The draft, with its tools and models. Needs an admin's key."""
    return await database.aside(bundles.export, request.auth, slug)


def openapi() -> dict[str, Json]:
    document = dict(api.get_openapi_schema(path_prefix="/api/"))
    for operation in (each for methods in document["paths"].values() for each in methods.values()):
        operation["operationId"] = re.sub("^workflows_api_[a-z]+_", "", operation["operationId"])
        operation["responses"]["4XX"] = shapes.REFUSAL
    return document


async def _after_waiting(principal: Principal, run_id: UUID, seconds: float) -> Json:
    run = await database.run(runs.get, principal, run_id, "id")
    return await following.until_at_rest(run, min(seconds, MAX_WAIT))
