"""Writes a run's events to its Redis stream.

An event's id is `fence-number`. Redis refuses an id below the latest, which silences a worker that has lost its lease.
A stream has no silent gaps: wherever events may have been lost, a `run.snapshot` comes next.

An event may be sent before the steps that led to it are committed. So each entry also says how many `steps` the run had
recorded by then, and a worker that takes the run over withdraws what rests on steps that were lost.
"""

import asyncio
import logging
import re
from collections.abc import Iterable, Sized
from itertools import chain, compress
from typing import NamedTuple, Self
from uuid import UUID

from redis import RedisError

from tools.base import languages
from tools.base.event_loop import per_loop
from tools.base.languages import Text
from tools.base.values import Json, dump, load
from workflows.engine.transcript import Event, Transcript
from workflows.models import FINISHED, Run
from workflows.runtime.store import redis, wakeups
from workflows.runtime.store.journal import Journal

logger = logging.getLogger(__name__)

KEEP_SECONDS, KEEP_FINISHED_SECONDS = 900, 120
GATHER_SECONDS = 0.03  # about two frames on a screen
KEEP_FENCES = 20  # each replay begins with a snapshot, so a run that wakes often would fill its stream with them
MOST_CARRIED = 2**14  # bytes of one run's events in a signal, which every web process receives

# Appends a batch of events to each stream in KEYS, and returns for each whether it found a gap instead.
# ARGV has four values for each stream:
#   the batch, as the run's id and then each event's id, count of steps and JSON, with tabs between them;
#   the id that must be the stream's latest, or '' for any;
#   the conversation's id;
#   the type of the batch's last event.
_APPEND = f"""
local gaps, signals, resting = {{}}, {{}}, {{}}
for n, key in ipairs(KEYS) do
  local batch, follows, conversation, last = unpack(ARGV, 4 * n - 3, 4 * n)
  local run, events = batch:match('^([^\t]+)(.*)')
  local latest = follows ~= '' and redis.call('XREVRANGE', key, '+', '-', 'COUNT', 1)[1]
  gaps[n] = (follows ~= '' and (not latest or latest[1] ~= follows)) and 1 or 0
  if gaps[n] == 0 then
    local is_added = true
    for id, steps, event in events:gmatch('\t([^\t]+)\t([^\t]+)\t([^\t]+)') do
      is_added = is_added and not redis.pcall('XADD', key, id, 'event', event, 'steps', steps).err
    end
    if is_added then
      redis.call('EXPIRE', key, last == 'run.finished' and {KEEP_FINISHED_SECONDS} or {KEEP_SECONDS})
      table.insert(signals, #batch <= {MOST_CARRIED} and batch or run)
      if follows == '' then
        redis.call('PUBLISH', '{wakeups.CONVERSATION}', conversation .. '\t' .. run)
        local oldest = events:match('%d+') - {KEEP_FENCES}
        if oldest > 0 then redis.call('XTRIM', key, 'MINID', oldest) end
      end
    end
  end
  if last == 'run.finished' or last == 'run.waiting' then
    table.insert(resting, #batch <= {MOST_CARRIED} and batch or run)
  end
end
if #signals > 0 then redis.call('PUBLISH', '{wakeups.NEW_EVENTS}', table.concat(signals, '\\n')) end
if #resting > 0 then redis.call('PUBLISH', '{wakeups.AT_REST}', table.concat(resting, '\\n')) end
return gaps
"""


class EventId(NamedTuple):
    fence: int = 0
    number: int = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = re.fullmatch(r"([0-9]{1,10})(?:-([0-9]{1,10}))?", text)
        if not parts:
            raise ValueError(f"{text} is not an event id")
        return cls(int(parts[1]), int(parts[2] or 0))

    def __str__(self) -> str:
        return f"{self.fence}-{self.number}"


def _key(run_id: UUID | str) -> str:
    return f"callboard:events:{run_id}"


def forget(*run_ids: UUID) -> None:
    if run_ids:
        redis.blocking_client().delete(*map(_key, run_ids))


class _Entry(NamedTuple):
    id: EventId
    event: Event
    steps: int


async def _entries(run_id: UUID, after: EventId) -> list[_Entry]:
    try:
        found: Json = await redis.client().xrange(_key(run_id), f"({after}")
    except RedisError:
        return []
    return [_Entry(EventId.parse(name), load(fields["event"]), int(fields.get("steps", 0))) for name, fields in found]


async def read(run_id: UUID, after: EventId) -> list[tuple[EventId, Event]]:
    """The run's events after this id. Returns none while Redis is down."""
    return [(entry.id, entry.event) for entry in await _entries(run_id, after)]


def goes_on(last: Event, event: Event) -> bool:
    """Whether both events are text of the same message."""
    return bool(event["type"] == last.get("type") == "text.delta" and event["message_id"] == last["message_id"])


def carried_by(signals: Iterable[str], after: EventId) -> list[tuple[EventId, Event]] | None:
    """The events after this id in the news of NEW_EVENTS signals. None means that some may be missing."""
    carried = []
    for news in signals:
        if not news:
            return None
        parts = news.split("\t")
        for event_id, text in zip(map(EventId.parse, parts[::3]), parts[2::3], strict=True):
            if event_id == (after.fence or 1, after.number + 1):
                carried.append((after := event_id, load(text)))
            elif event_id > after:
                return None
    return carried


def closing_event_in(news: str) -> Event:
    """The event in the news of an AT_REST signal."""
    closing: Event = load(news.rpartition("\t")[2])
    return closing


async def latest_transcript(run: Run) -> tuple[Transcript, EventId]:
    """The run as its stream has it, or as it was last saved when that is newer.

    A closing event at the stream's end is left unread, so that whoever follows from here learns the status from it.
    """
    return _folded(run, [] if run.status in FINISHED or run.fence == 0 else await _since_saved(run))


async def _since_saved(run: Run) -> list[_Entry]:
    """These begin with the run's start or a snapshot, so they need no earlier entry."""
    return await _entries(run.id, EventId.parse(run.last_event))


def _folded(run: Run, streamed: list[_Entry]) -> tuple[Transcript, EventId]:
    if streamed and streamed[-1].event["type"] in ("run.waiting", "run.finished"):
        streamed = streamed[:-1]
    if not streamed:
        return Transcript(run.transcript), EventId.parse(run.last_event)
    transcript = Transcript()
    for entry in streamed:
        transcript.apply(entry.event)
    return transcript, streamed[-1].id


class EventLog:
    """Emitting never waits for Redis. Events go in batches, but a message's first words go at once."""

    def __init__(self, run: Run, transcript: Transcript, steps: Sized) -> None:
        self.transcript, self._steps = transcript, steps
        self.latest = EventId(run.fence, 0)
        self.language = languages.of_user(run.user)
        self._run_id, self._conversation_id = str(run.id), str(run.conversation_id)
        self._unsent: list[_Entry] = []
        self._follows = ""
        self._is_closed = False
        self._outbox = _outbox()

    @classmethod
    async def open(cls, run: Run, journal: Journal) -> Self:
        if run.fence == 1:
            log = cls(run, Transcript(), journal)
            log.emit({"type": "run.started"})
            return log
        streamed = await _since_saved(run)
        log = cls(run, _folded(run, streamed)[0], journal)
        if journal.not_loaded:
            log.transcript.drop_old_reads(journal.steps)
        log.emit(log.transcript.snapshot())
        if len(kept := [entry for entry in streamed if entry.steps <= len(journal)]) < len(streamed):
            log._go_back_to(_folded(run, kept)[0])
        return log

    def _go_back_to(self, earlier: Transcript) -> None:
        for message_id in [name for name, item in self.transcript.items.items() if item["kind"] == "message"]:
            if self.transcript.text_of(message_id) != earlier.text_of(message_id):
                reset = {"type": "text.reset", "message_id": message_id}
                self.emit(reset)
                earlier.apply(reset)
        if earlier.saved() != self.transcript.saved():
            self.emit(earlier.snapshot())

    def emit(self, event: Event) -> None:
        is_urgent = event["type"] == "text.delta" and not self.transcript.text_of(event["message_id"])
        if self.transcript.apply(event):
            self._queue(event)
            self._outbox.add(self, is_urgent=is_urgent)

    def add_text(self, message_id: str, more: str, *, joins: bool) -> None:
        event: Event = {"type": "text.delta", "message_id": message_id, "text": more}
        self.emit(event | {"joins": True} if joins else event)

    def say(self, message_id: str, text: str, *, joins: bool = False) -> None:
        shown = self.transcript.text_of(message_id)
        if not text.startswith(shown):
            self.emit({"type": "text.reset", "message_id": message_id})
            shown = ""
        if text != shown:
            self.add_text(message_id, text[len(shown) :], joins=joins)

    def notify(self, text: Text, progress: float | None = None) -> None:
        self.emit({"type": "notice", "text": languages.pick(text, self.language), "progress": progress})

    async def flush(self) -> None:
        await self._outbox.flush(self)

    async def close(self, first: list[redis.Command], *closing: Event) -> None:
        """Adds the last events, which lifecycle has already saved, and signals that the run is at rest.

        The commands in `first` go in the same round trip. If Redis misses the events, followers find the same in SQL.
        """
        self._is_closed = True
        for event in closing:
            self._queue(event)
        self._outbox.commands += first
        self._outbox.add(self, is_urgent=True)
        await self.flush()

    def _queue(self, event: Event) -> None:
        last = self._unsent[-1].event if self._unsent else {}
        if goes_on(last, event) and self._unsent[-1].steps == len(self._steps):
            last["text"] += event["text"]
            return
        self.latest = EventId(self.latest.fence, self.latest.number + 1)
        self._unsent.append(_Entry(self.latest, event, len(self._steps)))

    def take_batch(self) -> tuple[str, list[str]]:
        """The stream's key, and the unsent events as _APPEND takes them."""
        batch, follows = self._unsent, self._follows
        self._unsent, self._follows = [], str(self.latest)
        text = "\t".join([self._run_id, *(f"{each.id}\t{each.steps}\t{dump(each.event)}" for each in batch)])
        return _key(self._run_id), [text, follows, self._conversation_id, batch[-1].event["type"]]

    def start_afresh(self) -> None:
        if self._is_closed:
            return
        self._unsent, self._follows = [], ""
        self._queue(self.transcript.snapshot())
        self._outbox.add(self, is_urgent=False)


class _Outbox:
    """Sends the events of all this process's runs together, so that many streams share each round trip to Redis.

    One call is under way at a time, which keeps each run's events in order.
    """

    def __init__(self) -> None:
        self.commands: list[redis.Command] = []  # these go ahead of the next events
        self._line = redis.Line()
        self._waiting: set[EventLog] = set()
        self._urgent: set[EventLog] = set()
        self._under_way: list[EventLog] = []
        self._timer: asyncio.TimerHandle | None = None
        self._sender: asyncio.Task[None] | None = None
        self._sent = asyncio.Event()

    def add(self, log: EventLog, *, is_urgent: bool) -> None:
        self._waiting.add(log)
        if is_urgent:
            self._hurry([log])
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(GATHER_SECONDS, self._time_is_up)

    async def flush(self, log: EventLog) -> None:
        while log in self._waiting or log in self._under_way:
            self._hurry(self._waiting & {log})
            await self._sent.wait()

    def _time_is_up(self) -> None:
        self._timer = None
        self._hurry(self._waiting)

    def _hurry(self, logs: Iterable[EventLog]) -> None:
        self._urgent.update(logs)
        if self._urgent and not self._sender:
            self._sender = asyncio.create_task(self._send())

    async def _send(self) -> None:
        while self._urgent:
            self._under_way, self._urgent = list(self._urgent), set()
            self._waiting.difference_update(self._under_way)
            if self._timer and not self._waiting:
                self._timer.cancel()
                self._timer = None
            try:
                for log in await self._append(self._under_way):
                    log.start_afresh()
            except Exception:  # the other runs' events must go on
                logger.exception("Events could not be sent.")
            self._under_way = []
            self._sent.set()
            self._sent.clear()
        self._sender = None

    async def _append(self, logs: list[EventLog]) -> list[EventLog]:
        """Returns the logs whose stream has a gap. When Redis fails, their next batches find the gap."""
        keys, batches = zip(*(log.take_batch() for log in logs), strict=True)
        first, self.commands = self.commands, []
        try:
            gaps = await self._line.send([*first, ("EVAL", _APPEND, len(keys), *keys, *chain.from_iterable(batches))])
        except RedisError:
            return []
        return list(compress(logs, gaps))


_outbox = per_loop(_Outbox)
