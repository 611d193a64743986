"""OpenAI's Chat Completions protocol, with a workflow's slug as the model."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any, Literal

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from pydantic import BaseModel, Field, ValidationError

from tools.errors import NotFound, Refusal, explain
from tools.values import Json, as_text, dump
from workflows.actions import releases, runs, unattended
from workflows.actions.callers import Caller
from workflows.api.auth import AnyKey, Request
from workflows.api.json_api import event_stream, json_api
from workflows.engine.history import Turn
from workflows.engine.transcript import Transcript
from workflows.models import Run
from workflows.runtime import database, following, plans
from workflows.runtime.events import EventId

RUN_FELL_SHORT = 424  # a status that no client retries, whether or not it reads the header
WITHDRAWN = "Text that was already sent had to be withdrawn, so the run was cancelled. What it had done stays done."


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        texts: list[Any] = [part.get("text", part.get("refusal")) for part in self.content]
        if not all(isinstance(text, str) for text in texts):
            raise Refusal("A workflow takes only text, and no images, audio or files.")
        return "\n".join(texts)


class Completion(BaseModel):
    """Other fields, such as temperature and tools, are the workflow's to set, and are ignored."""

    model: str
    messages: list[Message] = Field(min_length=1, max_length=2000)
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    n: Literal[1] | None = None
    user: str | dict[str, Any] | None = None
    inputs: dict[str, Any] = {}


def _error(status: int, message: str) -> dict[str, Json]:
    kind = "run_error" if status == RUN_FELL_SHORT else "invalid_request_error" if status < 500 else "server_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


def _refuse(status: int, message: str) -> HttpResponse:
    return JsonResponse(_error(status, message), status=status, headers={"x-should-retry": dump(status == 503)})


api = json_api("v1", AnyKey(), _refuse)


@api.get("/models")
async def list_models(request: Request) -> Json:
    return {"object": "list", "data": await database.run(_models, request.auth)}


@api.get("/models/{slug}")
async def read_model(request: Request, slug: str) -> Json:
    for model in await database.run(_models, request.auth):
        if model["id"] == slug:
            return model
    raise NotFound("There is no such published workflow.")


def _models(caller: Caller) -> list[dict[str, Json]]:
    return [
        {
            "id": plans.of_release(each.id).graph.slug,
            "object": "model",
            "created": int(each.created_at.timestamp()),
            "owned_by": "callboard",
        }
        for each in releases.live_for(caller)
    ]


@api.post("/chat/completions")
async def complete(request: Request, body: Completion) -> HttpResponseBase:
    *history, last = _turns(body.messages)
    try:
        user = {"id": body.user} if isinstance(body.user, str) else body.user or {}
        asked = runs.RunRequest(message=last["message"], inputs=body.inputs, user=user)
    except ValidationError as error:
        raise Refusal("; ".join(explain(error))) from None
    key, is_retry = (
        request.headers.get("Idempotency-Key", ""),
        request.headers.get("X-Stainless-Retry-Count", "0") != "0",
    )
    run = await database.run(unattended.start, request.auth, body.model, asked, history, key, is_retry=is_retry)
    head = {"id": f"chatcmpl-{run.id}", "created": int(run.created_at.timestamp()), "model": body.model}
    if body.stream:
        with_usage = bool((body.stream_options or {}).get("include_usage"))
        return event_stream(_chunks(request.auth, run, head, with_usage=with_usage, can_return=bool(key)))
    ending = await following.until_at_rest(run.id, lambda: runs.describe(request.auth, run.id))
    if reason := unattended.shortfall(run.id, ending):
        return _refuse(RUN_FELL_SHORT, reason)
    choice = {"index": 0, "message": {"role": "assistant", "content": _said(ending)}, "finish_reason": "stop"}
    usage = await database.run(unattended.usage, run.id)
    await database.run(unattended.note_answered, run)
    return JsonResponse({**head, "object": "chat.completion", "choices": [choice], "usage": usage})


def _turns(messages: list[Message]) -> list[Turn]:
    """What the user and the assistant said. The workflow has its own instructions and its own tools."""
    turns: list[Turn] = []
    for message in messages:
        if message.role == "user" or (message.role == "assistant" and not turns):
            turns.append({"message": message.text if message.role == "user" else "", "entries": []})
        if message.role == "assistant" and message.text:
            turns[-1]["entries"].append({"node": "", "text": message.text, "spoken": True})
    if [each.role for each in messages if each.role not in ("system", "developer")][-1:] != ["user"]:
        raise Refusal("The last message must be the user's.")
    return turns


def _said(ending: dict[str, Json]) -> str:
    """A workflow that says nothing answers with its output."""
    return str(ending["answer"] or ("" if ending["output"] is None else as_text(ending["output"])))


async def _chunks(
    caller: Caller, run: Run, head: dict[str, Json], *, with_usage: bool, can_return: bool
) -> AsyncIterator[str]:
    def chunk(finish_reason: str | None = None, **delta: str) -> str:
        return line(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def line(**fields: Json) -> str:
        return f"data: {dump({**head, 'object': 'chat.completion.chunk', **fields})}\n\n"

    transcript, sent, reason = Transcript(), "", None
    try:
        yield chunk(role="assistant", content="")
        async with aclosing(following.follow(run.id, EventId())) as events:
            async for _, event in events:
                if not event:
                    yield ": waiting\n\n"
                    continue
                transcript.apply(event)
                text = _said(event) if event["type"] == "run.finished" else transcript.settled_answer
                if not text.startswith(sent):
                    await database.run(runs.cancel, caller, run.id)
                    reason = WITHDRAWN
                    break
                if text != sent:
                    yield chunk(content=text[len(sent) :])
                    sent = text
                if event["type"] in ("run.finished", "run.waiting"):
                    reason = unattended.shortfall(run.id, event)
                    break
    except (asyncio.CancelledError, GeneratorExit):
        if not can_return:  # hanging up is how these clients say stop
            await asyncio.shield(database.run(runs.cancel, caller, run.id))
        raise
    if reason:
        yield f"data: {dump(_error(RUN_FELL_SHORT, reason))}\n\n"
        return
    await database.run(unattended.note_answered, run)
    yield chunk("stop")
    if with_usage:
        yield line(choices=[], usage=await database.run(unattended.usage, run.id))
    yield "data: [DONE]\n\n"
