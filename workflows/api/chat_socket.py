"""The chat's WebSocket. docs/api.md describes its messages."""

import asyncio
import logging
from contextlib import aclosing
from typing import Annotated, Any, ClassVar, Literal
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.core import signing
from pydantic import Field, TypeAdapter, ValidationError
from redis import RedisError

from tools.definition import Definition
from tools.errors import NotFound, Refusal, explain
from tools.users import is_a_time_zone
from tools.values import Json, NotJson, dump, parse
from workflows.actions import releases, runs
from workflows.actions.callers import Caller, new_visitor_id
from workflows.api import guard, visitor_view
from workflows.engine.transcript import Event
from workflows.models import FINISHED, Run, Status
from workflows.runtime import database, events, following
from workflows.runtime.events import EventId

logger = logging.getLogger(__name__)

RUNS_SHOWN = 100
CLOSE_FOR_GOOD, CLOSE_TRY_AGAIN = 4404, 1013


class Hello(Definition):
    type: Literal["hello"]
    token: str | None = None
    conversation_id: UUID | None = None


class Send(Definition):
    type: Literal["send"]
    id: str = Field(min_length=1, max_length=64)  # chosen by the client, so that sending again is harmless
    message: str = Field(min_length=1, max_length=runs.MAX_MESSAGE)
    timezone: str = ""  # the browser's

    @property
    def known_zone(self) -> dict[str, str]:
        return {"timezone": self.timezone} if is_a_time_zone(self.timezone) else {}


class Decide(Definition):
    type: Literal["decide"]
    run_id: UUID
    id: UUID
    decision: str


class Stop(Definition):
    type: Literal["stop"]
    run_id: UUID


class ChatSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    """For anonymous visitors. The builder's test chat overrides the public methods."""

    incoming: ClassVar[TypeAdapter[Any]] = TypeAdapter(
        Annotated[Hello | Send | Decide | Stop, Field(discriminator="type")]
    )
    caller: Caller | None = None
    conversation_id: UUID | None = None

    async def __call__(self, *args: Any) -> None:
        self._followers: dict[UUID, asyncio.Task[None]] = {}
        try:
            await super().__call__(*args)
        finally:
            for follower in self._followers.values():
                follower.cancel()

    async def connect(self) -> None:
        self.slug: str = self.scope["url_route"]["kwargs"]["slug"]
        await (self.accept() if _comes_from_our_page(guard.headers_of(self.scope)) else self.close())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            await self._handle(self.incoming.validate_python(parse(text_data or "")))
        except ValidationError as error:
            await self._tell("refused", status=422, error="; ".join(explain(error)))
        except NotJson as error:
            await self._tell("refused", status=400, error=f"Not valid JSON: {error}.")
        except Refusal as refusal:
            await self._tell("refused", status=refusal.status, error=str(refusal))
        except (RedisError, *database.UNAVAILABLE) as error:
            logger.warning("A visitor was asked to try again: %s", error)
            await self.close(CLOSE_TRY_AGAIN)

    async def is_open_to_caller(self) -> bool:
        """Asked again for every message."""
        try:
            await database.run(releases.public_graph, self.slug)
        except NotFound:
            return False
        return True

    def identify(self, token: str | None) -> tuple[Caller, str]:
        signer = signing.Signer(salt=f"callboard.visitor.{self.slug}")
        try:
            visitor_id = signer.unsign(token or "")
        except signing.BadSignature:
            visitor_id = new_visitor_id()
        address = (self.scope.get("client") or [""])[0]
        return Caller(visitor_id=visitor_id, address=address), signer.sign(visitor_id)

    def request_for(self, caller: Caller, send: Any) -> runs.RunRequest:
        user = {"id": caller.visitor_id, **send.known_zone}
        return runs.RunRequest(message=send.message, conversation_id=self.conversation_id, user=user)

    def shown_of_event(self, event: Event) -> Event | None:
        return visitor_view.event(event)

    def shown_of_run(self, run: Run, transcript: Json) -> dict[str, Json]:
        return {"items": visitor_view.items(transcript)}

    async def _handle(self, incoming: Hello | Send | Decide | Stop) -> None:
        if not await self.is_open_to_caller():
            await self.close(CLOSE_FOR_GOOD)
            return
        match incoming, self.caller:
            case Hello() as hello, None:
                await self._welcome(hello)
            case Send() as send, Caller() as caller:
                await self._start_run(caller, send)
            case Decide(run_id=run_id, id=step_id, decision=decision), Caller() as caller:
                await database.run(runs.decide, caller, run_id, step_id, decision)
            case Stop(run_id=run_id), Caller() as caller:
                await database.run(runs.cancel, caller, run_id)
            case _:
                raise Refusal("Say hello first, and only once.")

    async def _welcome(self, hello: Hello) -> None:
        self.caller, token = self.identify(hello.token)
        own = self.caller.runs().filter(conversation=hello.conversation_id, conversation__tester=self.caller.tester)
        own = own.defer("turn", "output", "outcomes")
        earlier = await database.run(lambda: list(own.order_by("-number")[:RUNS_SHOWN])[::-1])
        self.conversation_id = hello.conversation_id if earlier else None
        shown = [await self._present_state(run) for run in earlier]
        await self._tell(
            "welcome",
            token=token,
            conversation_id=self.conversation_id and str(self.conversation_id),
            runs=[state for state, _ in shown],
        )
        for run, (_, after) in zip(earlier, shown, strict=True):
            self._follow(run, after)

    async def _start_run(self, caller: Caller, send: Send) -> None:
        request = self.request_for(caller, send)
        run = await database.run(runs.start, caller, self.slug, request, send.id)
        self.conversation_id = run.conversation_id
        if follower := self._followers.pop(run.id, None):  # the message was sent again after a reconnect
            follower.cancel()
        state, after = await self._present_state(run)
        await self._tell("accepted", id=send.id, conversation_id=str(run.conversation_id), run=state)
        self._follow(run, after)

    def _follow(self, run: Run, after: EventId) -> None:
        if run.status not in FINISHED:
            self._followers[run.id] = asyncio.create_task(self._relay(run.id, after))

    async def _relay(self, run_id: UUID, after: EventId) -> None:
        try:
            async with aclosing(following.follow(run_id, after)) as stream:
                async for _, event in stream:
                    if shown := event and self.shown_of_event(event):
                        await self._tell("event", run_id=str(run_id), event=shown)
        except database.UNAVAILABLE:
            await self.close(CLOSE_TRY_AGAIN)
        except OSError:
            pass  # the visitor has gone

    async def _tell(self, kind: str, **fields: Json) -> None:
        await self.send(dump({"type": kind, **fields}))

    async def _present_state(self, run: Run) -> tuple[dict[str, Json], EventId]:
        """The run as it stands, and the event that it stands at."""
        transcript, after = await events.latest_transcript(run)
        status = run.status if str(after) == run.last_event else Status.RUNNING
        shown = self.shown_of_run(run, transcript.saved())
        return {"id": str(run.id), "message": run.message, "status": status, **shown}, after


def _comes_from_our_page(headers: dict[str, str]) -> bool:
    """Browsers name the page that opens a socket, and let any page open one."""
    host = headers.get("host", "")
    return guard.is_our_host(host) and ("origin" not in headers or headers["origin"].partition("://")[2] == host)
