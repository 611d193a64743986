"""Keeps a chat page up to date with its conversation, whoever adds to it."""

import asyncio
from contextlib import aclosing
from typing import NamedTuple, Protocol
from uuid import UUID

from django.db.models import Q, QuerySet

from tools.base.values import Json
from workflows.api import visitor_view
from workflows.engine.transcript import Event, Transcript
from workflows.models import FINISHED, MOVING, Conversation, Message, Run, Status, sources_with
from workflows.runtime.store import database, events, following, wakeups
from workflows.runtime.store.events import EventId

RUNS_SHOWN = 100
# How often SQL is asked in case a signal was lost: while a run waits, and while none does.
WAITING_CHECK_SECONDS, IDLE_CHECK_SECONDS = 15, 300
SUBSCRIBE_SECONDS = 1


class Page(Protocol):
    lock: asyncio.Lock  # held while the page is answered, so that its own run is not told to it as another's

    async def tell(self, kind: str, **fields: Json) -> None: ...

    async def is_still_welcome(self) -> bool: ...

    def shown_of_event(self, event: Event) -> Event | None: ...

    def shown_of_run(self, run: Run, transcript: Json) -> dict[str, Json]: ...


class _Rest(NamedTuple):
    """How the page last saw a run that may yet go on."""

    status: str
    last_event: EventId


class Feed:
    """Relays the events of runs that are under way. For all else it waits for the conversation's signal."""

    def __init__(
        self, page: Page, conversation_id: UUID, runs: QuerySet[Run], *, follows: bool, since: int = 0
    ) -> None:
        """`runs` are those that the page may be shown. Those up to the number `since` are not told as news."""
        self._conversation_id = conversation_id
        self.latest: Run | None = None
        self._page, self._follows = page, follows
        self._runs = runs.filter(conversation=conversation_id, source__in=sources_with(joins_history=True))
        self._runs = self._runs.defer("output", "outcomes", "history", "variables")
        self._known: set[UUID] = set()
        self._resting: dict[UUID, _Rest] = {}
        self._first_turn = since  # the oldest turn that the page shows whole
        self._checked_number, self._checked_revision = since, 0  # the page has every run and message up to these
        self._tasks: dict[UUID, asyncio.Task[None]] = {}  # by the run, or the conversation, that each follows
        self._talked_over: set[UUID] = set()  # the runs that were under way when the page was told staff's message
        self._woken, self._must_check, self._begun = asyncio.Event(), False, set[UUID]()

    async def listen(self) -> None:
        """Call it before anything is read, so that no change falls between reading and listening."""
        if self._follows:
            is_listening = asyncio.Event()
            self._tasks[self._conversation_id] = asyncio.create_task(self._watch(is_listening))
            if not await wakeups.is_set_within(is_listening, SUBSCRIBE_SECONDS):
                self.wake()

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    def wake(self, run_id: str | None = None) -> None:
        """`run_id` names the run that a worker has begun to play, if that is the cause."""
        if run_id:
            self._begun.add(UUID(run_id))
        else:
            self._must_check = True
        self._woken.set()

    async def so_far(self) -> dict[str, Json]:
        """The conversation's `runs`, and its `messages` that belong to no run. Tell them, and then call `relay`."""
        runs, messages = await database.run(self._read_so_far)
        self._checked_number = runs[-1].number if runs else 0
        return {"runs": [await self.state_of(run) for run in runs], "messages": list(map(self._shown, messages))}

    def _read_so_far(self) -> tuple[list[Run], list[Message]]:
        runs = list(self._runs.order_by("-number")[: RUNS_SHOWN if self._follows else 1])[::-1]
        if not runs or not self._follows:
            return runs, []
        self._first_turn = runs[0].number
        in_view = self._messages_in_view()
        if len(runs) == RUNS_SHOWN:  # an older run's outcome may be among these turns, or still to come
            is_late = ~Q(status__in=FINISHED) | Q(id__in=in_view.filter(revision__gt=0).values("run"))
            runs[:0] = self._runs.filter(is_late, number__lt=runs[0].number).order_by("number")
        return runs, list(in_view.filter(run=None))

    def _messages_in_view(self) -> QuerySet[Message]:
        return Message.objects.filter(conversation=self._conversation_id, turn__gte=self._first_turn)

    async def state_of(self, run: Run) -> dict[str, Json]:
        """The run as it is now. Tell it, and then call `relay`, which goes on from exactly this state."""
        if relay := self._tasks.pop(run.id, None):  # the page has sent its message again
            relay.cancel()
        transcript, after = await events.latest_transcript(run)
        status = run.status if str(after) == run.last_event else Status.RUNNING
        self._note(run)
        if status not in (Status.SUCCEEDED, Status.CANCELLED):
            self._resting[run.id] = _Rest(status, after)
        shown = self._page.shown_of_run(run, transcript.saved())
        own = {name: getattr(run, name) for name in ("number", "message", "rating")}
        own |= {"files": run.files} if run.files else {}
        return {"id": str(run.id), "status": status, **own, **shown}

    def relay(self) -> None:
        """Starts to relay the events of each run that the page was told is under way."""
        for run_id, rest in list(self._resting.items()):
            if self._follows and rest.status in MOVING:
                del self._resting[run_id]
                self._tasks[run_id] = asyncio.create_task(self._relay(run_id, rest.last_event))

    def _note(self, run: Run) -> None:
        self._known.add(run.id)
        self._resting.pop(run.id, None)
        if run.number > self._checked_number + 1:  # a run before it has not been told
            self.wake()
        else:
            self._checked_number = max(self._checked_number, run.number)
        if not self.latest or run.number >= self.latest.number:
            self.latest = run
            # A failed run cannot be resumed once the conversation has gone on.
            self._resting = {key: rest for key, rest in self._resting.items() if rest.status != Status.FAILED}

    def _shown(self, message: Message) -> dict[str, Json]:
        self._checked_revision = max(self._checked_revision, message.revision)
        return visitor_view.message(message)

    async def _relay(self, run_id: UUID, after: EventId) -> None:
        try:
            async with aclosing(following.follow(run_id, after, joins_text=True)) as stream:
                async for event_id, event in stream:
                    if event and run_id in self._talked_over:
                        event = await self._after_staff(run_id, event)  # noqa: PLW2901
                    if shown := event and self._page.shown_of_event(event):
                        await self._page.tell("event", run_id=str(run_id), event=shown)
                    if event and event["type"] in ("run.waiting", "run.finished"):
                        self._come_to_rest(run_id, _Rest(event.get("status", Status.WAITING), event_id))
                        return
        except database.UNAVAILABLE:
            pass
        await self._page.tell("away")  # the page says hello again, and starts afresh if the run was erased

    async def _after_staff(self, run_id: UUID, event: Event) -> Event | None:
        """A worker may stream for a moment after staff have written. The page gets only what is kept in the end."""
        if event["type"] in ("run.waiting", "run.finished"):
            self._talked_over.remove(run_id)
            if run := await database.run(self._runs.filter(id=run_id).first):
                kept = self._page.shown_of_event(Transcript(run.transcript).snapshot())
                await self._page.tell("event", run_id=str(run_id), event=kept)
        return None if event["type"].startswith(("text.", "question.", "run.snapshot")) else event

    def _come_to_rest(self, run_id: UUID, rest: _Rest) -> None:
        del self._tasks[run_id]
        if rest.status in (Status.WAITING, Status.FAILED):
            self._resting[run_id] = rest
            self.wake()  # it may have gone on already, with a signal that was ignored while it was relayed

    async def _watch(self, is_listening: asyncio.Event) -> None:
        try:
            async with wakeups.receiving(wakeups.CONVERSATION, self._conversation_id, self.wake):
                is_listening.set()
                while await self._catch_up_when_woken():
                    pass
        except (Conversation.DoesNotExist, *database.UNAVAILABLE):
            pass
        await self._page.tell("away")

    async def _catch_up_when_woken(self) -> bool:
        """Returns False if the page has to say hello again."""
        is_waiting = any(rest.status == Status.WAITING for rest in self._resting.values())
        was_woken = await wakeups.is_set_within(
            self._woken, WAITING_CHECK_SECONDS if is_waiting else IDLE_CHECK_SECONDS
        )
        async with self._page.lock:
            # The page's own message wakes this too, and must cost no query.
            is_news = any(run_id not in self._known or run_id in self._resting for run_id in self._begun)
            must_check, self._must_check = self._must_check or is_news or not was_woken, False
            self._begun.clear()
            self._woken.clear()
            return await self._catch_up() if must_check else True

    async def _catch_up(self) -> bool:
        resting = dict(self._resting)
        number, changed, messages = await database.run(self._read_news, resting)
        self._checked_number = max(self._checked_number, number)
        news = []
        for run in changed:
            if (rest := resting.get(run.id)) and rest.status == Status.WAITING:  # its events simply go on
                self._resting[run.id] = rest._replace(status=Status.QUEUED)
            else:
                news.append(run)
        if (news or messages) and not await self._page.is_still_welcome():
            return False
        for run in news:
            await self._page.tell("changed", run=await self.state_of(run))
        for message in messages:
            if message.author == "staff" and message.parts:
                self._talked_over |= self._tasks.keys() - {self._conversation_id}
            await self._page.tell("changed", message=self._shown(message))
        self.relay()
        return True

    def _read_news(self, resting: dict[UUID, _Rest]) -> tuple[int, list[Run], list[Message]]:
        """The number of the latest run, the runs that are new or have gone on, and the new messages without a run."""
        conversation = Conversation.objects.only("runs_started", "revision").get(id=self._conversation_id)
        has_gone_on = Q(number__gt=self._checked_number, number__lte=conversation.runs_started)
        if resting:  # compared here, as a condition for each of a thousand sleeping runs would be too deep for SQLite
            now = self._runs.filter(id__in=resting).values_list("id", "status", "last_event")
            moved = [each for each, status, last in now if status in MOVING or last != str(resting[each].last_event)]
            has_gone_on |= Q(id__in=moved)
        may_have_runs = resting or conversation.runs_started > self._checked_number
        runs = self._runs.filter(has_gone_on).order_by("number") if may_have_runs else []
        may_have_messages = conversation.revision > self._checked_revision
        messages = self._messages_in_view().filter(run=None, revision__gt=self._checked_revision)
        found = list(messages) if may_have_messages else []
        self._checked_revision = max(self._checked_revision, conversation.revision)
        return conversation.runs_started, [run for run in runs if run.id in resting or run.id not in self._known], found
