"""Writes and reads a conversation's messages. Every write needs the conversation's lock."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple, cast
from uuid import UUID

from django.db.models import Max, Min, Q, QuerySet
from django.dispatch import Signal

from tools.base.values import Json
from workflows.engine import history
from workflows.engine.transcript import Transcript
from workflows.models import Conversation, Message, Run, Status
from workflows.runtime.store import statements, wakeups

_COLUMNS = ("author", "seen_by", "parts")

# For a message that answers no request of a client's: staff's, a reminder, or what a run says after it has waited.
# It is sent with the `conversation`, the `run` if there is one, and the `row`, inside the transaction that saves it.
said_unasked = Signal()


class Place(NamedTuple):
    """Where a message stands in its conversation. `Message` explains the two numbers."""

    turn: int
    revision: int


def for_models(rows: QuerySet[Message], *more: str) -> Iterator[tuple[history.Message, list[Json]]]:
    """Those of the messages that a model may be given, in order, each with the values of the fields in `more`."""
    for author, seen_by, parts, details, *values in rows.exclude(seen_by="user").values_list(
        *_COLUMNS, "details", *more
    ):
        yield _message(author, seen_by, parts, details), values


def opening_of(run: Run) -> history.Message:
    """The user's message that started the run."""
    opening = history.said("user", run.message)
    opening["parts"] += run.files or []
    return opening


def add_opening(run: Run) -> None:
    statements.insert(_row(run.conversation_id, run.id, Place(run.number, 0), opening_of(run)))


def withdraw_opening(run: Run) -> None:
    """Keeps from models the message of a run that ended without being played, so that none of them acts on it."""
    if run.messages.update(seen_by="user"):
        note_change(run.conversation)


def save_turn(run: Run, turn: history.Turn) -> list[Message]:
    """Stores the messages of a run that has been played, and returns those that a replay has added.

    A replay brings all of them again, perhaps with results for calls that had none. Those keep their places and times.
    """
    place = _latest_place(run)
    if run.fence == 1:  # its opening message is stored already, and no other is
        statements.insert(*(_row(run.conversation_id, run.id, place, message) for message in turn[1:]))
        return []
    # Those at the start that have not changed are left alone, as a loop may have said thousands before this wake.
    stored = list(run.messages.order_by("id").values_list("id", *_COLUMNS, "details"))
    same = sum(takewhile(bool, (_message(*old[1:]) == new for old, new in zip(stored, turn, strict=False))))
    rest = run.messages.filter(id__gt=stored[same - 1][0] if same else 0)
    rows = [_row(run.conversation_id, run.id, place, message) for message in turn[same:]]
    before, added = dict(_by_key(rest.defer("parts"))), []
    for key, row in _by_key(rows):
        if old := before.get(key):
            row.turn, row.revision, row.created_at = old.turn, old.revision, old.created_at
        else:
            added.append(row)
    rest.delete()
    statements.insert(*rows)
    return added


def add(conversation: Conversation, message: history.Message) -> None:
    """Adds a message that belongs to no run."""
    note_change(conversation)
    row = _row(conversation.id, None, Place(_latest_turn(conversation), conversation.revision), message)
    row.save()
    said_unasked.send(Message, conversation=conversation, run=None, row=row)
    wakeups.send_on_commit(wakeups.CONVERSATION, conversation.id)


def note_change(conversation: Conversation) -> None:
    conversation.revision += 1
    statements.update(conversation, "revision")


def continue_at_the_end(run: Run) -> None:
    """If more was said while the run waited, has the rest of it stand at the conversation's end, where the user looks.

    The new place is noted in the run's transcript, which the caller saves.
    """
    if not run.policy.joins_history:
        return
    conversation = run.conversation
    turn = _latest_turn(conversation)
    last = conversation.messages.filter(turn__lte=turn).exclude(run=run).values_list("turn", "revision").last()
    if last and last > (so_far := _latest_place(run)):
        note_change(conversation)
        transcript = Transcript(run.transcript)
        transcript.move_on(list(so_far), [turn, conversation.revision])
        run.transcript = transcript.saved()


def _latest_turn(conversation: Conversation) -> int:
    """The number of the latest turn, not counting messages that still wait for their runs to begin."""
    is_unplayed = Q(status=Status.QUEUED, transcript__isnull=True)  # its fence does not tell, as a restore raises it
    numbers = conversation.runs.aggregate(waiting=Min("number", filter=is_unplayed), last=Max("number", default=0))
    return int(numbers["waiting"] - 1 if numbers["waiting"] else numbers["last"])


def _latest_place(run: Run) -> Place:
    return Place(*(run.transcript or {}).get("place", (run.number, 0)))


def _by_key(rows: Iterable[Message]) -> Iterator[tuple[tuple[str, str, int], Message]]:
    """Keys that are the same on every replay, in whatever order parallel branches finish."""
    counts = Counter[tuple[str, str]]()
    for row in rows:
        counts[kind := ((row.details or {}).get("node", ""), row.author)] += 1
        yield (*kind, counts[kind]), row


def _message(author: str, seen_by: str, parts: Json, details: Json) -> history.Message:
    return cast(history.Message, {"author": author, "seen_by": seen_by, "parts": parts, **(details or {})})


def _row(conversation_id: UUID, run_id: UUID | None, place: Place, message: history.Message) -> Message:
    columns = {name: value for name, value in message.items() if name in _COLUMNS}
    details = {name: value for name, value in message.items() if name not in _COLUMNS}
    return Message(
        conversation_id=conversation_id, run_id=run_id, details=details or None, **place._asdict(), **columns
    )
