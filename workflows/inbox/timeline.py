"""A conversation as staff read it: what was said, the calls that were made, and their own notes, in one order."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from heapq import merge
from operator import attrgetter
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet

from tools import calling
from tools.base.parts import files_in, text_in
from tools.base.values import dump, shorten
from tools.contract import ToolSpec
from tools.files import described
from workflows.engine.history import Mark
from workflows.models import Conversation, Message, Run, StaffNote, Status, Step, sources_with
from workflows.runtime.replay.approvals import scope_of
from workflows.runtime.store import call_outcomes, plans
from workflows.runtime.store.call_outcomes import MadeCall

LATEST_STEPS = 200  # calls are looked for among this many, as a loop can make thousands
LONGEST_DETAIL = 300
WRITES_SHOWN = 10


@dataclass
class Said:
    id: str
    at: datetime
    author: Literal["user", "assistant", "staff", "note"]
    text: str
    by: str = ""  # which member of staff
    files: list[dict[str, Any]] = field(default_factory=list)
    change: Mark | Literal["failed"] | None = None  # on an entry with no words: it changed hands, or a run failed


@dataclass
class Called:
    id: str
    at: datetime
    conversation_id: UUID
    tool: str
    title: str
    arguments: str
    is_a_write: bool
    outcome: call_outcomes.Outcome
    by_staff: bool  # whether staff decided the outcome
    error: str | None


def latest_messages(conversation: Conversation, count: int) -> tuple[list[Said], bool]:
    """The last messages that the user wrote or was shown, and whether there are earlier ones."""
    shown = Message.objects.filter(conversation=conversation.id).exclude(seen_by="node")
    rows = list(shown.reverse()[: count + 1])
    said = map(_said, reversed(rows[:count]))
    return [each for each in said if each.text or each.files or each.change], len(rows) > count


def whole(conversation: Conversation, count: int, language: str) -> tuple[list[Said | Called], bool]:
    """The last messages, with the notes, calls and failures of their time, and whether there are earlier messages."""
    said, has_earlier = latest_messages(conversation, count)
    notes = StaffNote.objects.filter(conversation=conversation.id).order_by("id")
    written = [Said(f"note-{note.id}", note.created_at, "note", note.text, note.author) for note in notes]
    others: list[Sequence[Said | Called]] = [written, calls_in(conversation, language), _failures(conversation)]
    since = [[each for each in rows if not has_earlier or (said and each.at >= said[0].at)] for rows in others]
    return list(merge(said, *since, key=attrgetter("at"))), has_earlier


def calls_in(conversation: Conversation, language: str = "") -> list[Called]:
    return _calls_of(Run.objects.filter(conversation=conversation.id), language)


def writes_of_its_user(conversation: Conversation, language: str) -> list[Called]:
    """The user's latest writes, the latest first. Only this workflow's, as another may know someone else by the id."""
    runs = Run.objects.filter(conversation__in=of_its_user(conversation))
    return [call for call in reversed(_calls_of(runs, language)) if call.is_a_write][:WRITES_SHOWN]


def of_its_user(conversation: Conversation) -> QuerySet[Conversation]:
    if not conversation.user_id:
        return Conversation.objects.filter(id=conversation.id)
    return Conversation.objects.filter(
        user_id=conversation.user_id,
        release__workflow=conversation.release.workflow_id,
        tester__isnull=conversation.tester is None,
    )


def _failures(conversation: Conversation) -> list[Said]:
    failed = Run.objects.filter(
        conversation=conversation.id, status=Status.FAILED, source__in=sources_with(joins_history=True)
    )
    ends = failed.order_by("finished_at").values_list("id", "finished_at")
    return [Said(f"run-{run_id}", at, "assistant", "", change="failed") for run_id, at in ends if at]


def _said(row: Message) -> Said:
    files = [described(part) for part in files_in(row.parts)]
    details = row.details or {}
    by, change = details.get("by", ""), Mark(details["handover"]) if "handover" in details else None
    return Said(f"message-{row.id}", row.created_at, row.author, text_in(row.parts), by, files, change)  # type: ignore[arg-type]


def _calls_of(runs: QuerySet[Run], language: str) -> list[Called]:
    """The oldest first. A call's last step tells its outcome, so the oldest is right even if its first is cut off."""
    real = runs.filter(source__in=sources_with(sends_writes=True))
    latest = Step.objects.filter(run__in=real, kind__in=call_outcomes.KINDS).order_by("-started_at")
    by_run = defaultdict[UUID, list[Step]](list)
    for step in Step.objects.filter(id__in=latest.values("id")[:LATEST_STEPS]).defer("raw"):
        by_run[step.run_id].append(step)
    found = [
        _called(run, call, tool, language)
        for run in Run.objects.filter(id__in=by_run).only("release", "conversation", "user")
        for call in call_outcomes.calls_in(by_run[run.id])
        if (tool := _tool_of(run, call))
    ]
    return sorted(found, key=attrgetter("at"))


def _tool_of(run: Run, call: MadeCall) -> ToolSpec | None:
    """None for a model's slip that it was told to correct, and for a built-in tool."""
    if not call.is_invalid and call.first.reached_the_gate:
        with suppress(KeyError):
            return plans.of_release(run.release_id).at(call.key)[0].tools[call.tool]
    return None


def _called(run: Run, call: MadeCall, tool: ToolSpec, language: str) -> Called:
    request, is_a_write = call.steps[-1].request, tool.effect != "read"  # staff may have changed the first arguments
    return Called(
        id=str(call.first.id),
        at=call.first.started_at,
        conversation_id=run.conversation_id,
        tool=tool.name,
        title=calling.title(tool, scope_of(request, run.user), language) if is_a_write else tool.name,
        arguments=shorten(dump(request["arguments"]), LONGEST_DETAIL),
        is_a_write=is_a_write,
        outcome=call.outcome,
        by_staff=call.is_settled_by_staff,
        error=call.error,
    )
