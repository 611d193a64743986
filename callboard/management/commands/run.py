import asyncio
import sys
from contextlib import aclosing
from typing import Any
from uuid import UUID

from django.core.management import CommandError, CommandParser
from pydantic import ValidationError
from redis import RedisError

from callboard.management.base import CallboardCommand
from callboard.terminal import Terminal, printable
from tools.base.errors import Conflict, Refusal, explain
from tools.base.values import NotJson, as_text, parse, shorten
from workflows.actions import runs, starting
from workflows.actions.principals import OPERATOR
from workflows.engine.transcript import Event
from workflows.models import Run
from workflows.runtime.store import call_outcomes, following, redis, run_status
from workflows.runtime.store.events import EventId


class Command(CallboardCommand):
    help = "Sends a message to a published workflow, and shows its status cards and answer."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("message", nargs="?", default="")
        parser.add_argument("--conversation", metavar="ID", help="carry on an earlier conversation")
        parser.add_argument("--user", default="terminal", metavar="ID", help="the user.id that tools see")
        parser.add_argument("--inputs", default="{}", metavar="JSON", help="the workflow's inputs")

    def handle(self, *_: Any, slug: str, message: str, conversation: Any, user: str, inputs: str, **__: Any) -> None:
        try:
            request = runs.RunRequest(
                message=message, conversation_id=conversation, user={"id": user}, inputs=parse(inputs)
            )
            redis.blocking_client().ping()
        except NotJson as error:
            raise CommandError(f"--inputs is not valid JSON: {error}.") from None
        except ValidationError as error:
            raise CommandError("; ".join(explain(error))) from None
        except RedisError:
            raise CommandError("Callboard is not running. Start it with `make run` or `callboard serve`.") from None
        run = asyncio.run(starting.start(OPERATOR, slug, request))
        try:
            _watch(run.id)
        except KeyboardInterrupt:
            runs.cancel(OPERATOR, run.id)
            print("\nCancelled. A write that was already sent still finishes.", file=sys.stderr)
            raise
        finally:
            _show_failed_calls(run)
        if sys.stderr.isatty():
            print(f"\nRun {run.id}. To carry on, add --conversation {run.conversation_id}", file=sys.stderr)


def _show_failed_calls(run: Run) -> None:
    for call in call_outcomes.calls_of(run):
        if call.error:
            print(printable(f"{call.tool}: {shorten(call.error, 300)}"), file=sys.stderr)


def _watch(run_id: UUID) -> None:
    terminal, after = Terminal(), EventId()
    with asyncio.Runner() as runner:
        while True:
            after, closing = runner.run(_show_until_at_rest(run_id, after, terminal))
            if closing["type"] == "run.finished":
                break
            _settle(run_id, closing["pending"], terminal)
    if closing["status"] != "succeeded":
        raise CommandError(
            printable((closing["error"] or "The run was cancelled.") + run_status.warning_of_writes(closing))
        )
    if closing["output"] is not None:
        terminal.line(f"Output: {as_text(closing['output'])}")


async def _show_until_at_rest(run_id: UUID, after: EventId, terminal: Terminal) -> tuple[EventId, Event]:
    async with aclosing(following.follow(run_id, after)) as events:
        async for event_id, event in events:
            if event:
                terminal.show(event)
                if event["type"] in ("run.waiting", "run.finished"):
                    return event_id, event
            elif event_id == EventId():
                terminal.status("Waiting for a worker…")
    raise CommandError("The run was deleted.")


def _settle(run_id: UUID, pending: list[Event], terminal: Terminal) -> None:
    if any(entry["kind"] == "handoff" for entry in pending):
        raise CommandError(f"Run {run_id} has handed its conversation to staff, in the builder's inbox.")
    if pending and all(entry["kind"] == "timer" for entry in pending):
        terminal.line(f"Run {run_id} sleeps until {min(entry['until'] for entry in pending)}. Ctrl+C stops it.")
        return
    pending = [entry for entry in pending if entry["kind"] != "timer"]
    if question := next((entry for entry in pending if entry["kind"] == "question"), None):
        _answer(run_id, question, terminal)
        return
    if connection := next((entry for entry in pending if entry["kind"] == "connection"), None):
        raise CommandError(
            f"Run {run_id} waits for its user to connect {connection['service']}, which takes a browser."
        )
    approvals = [entry for entry in pending if entry["kind"] == "approval" and "by" not in entry]
    if pending and not approvals:
        raise CommandError("\n".join(dict.fromkeys(_for_staff(run_id, entry) for entry in pending)))
    for approval in approvals[:1]:  # one at a time: the run continues, and asks again about the rest
        decision = "approve" if terminal.approves(approval["id"]) else "reject"
        try:
            runs.decide(OPERATOR, run_id, approval["id"], decision)
        except Conflict as conflict:
            terminal.line(str(conflict))


def _for_staff(run_id: UUID, entry: Event) -> str:
    if "by" in entry:
        return f"Run {run_id} waits for staff to approve {entry['tool']}, in the builder's inbox."
    return f"The outcome of {entry['tool']} is unknown. {entry['reason']} Run {run_id} waits for staff's decision."


def _answer(run_id: UUID, question: Event, terminal: Terminal) -> None:
    while True:
        value = terminal.answer_to(question)
        try:
            runs.decide(OPERATOR, run_id, question["id"], "reject" if value is None else "answer", value)
        except Refusal as refusal:
            terminal.line(str(refusal))
            if not isinstance(refusal, Conflict):
                continue
        return
