"""Every tool call passes through here: checked, approved, counted, journalled, and sent at most once."""

import asyncio
from dataclasses import asdict, dataclass
from itertools import count
from uuid import UUID

from django.utils import timezone

from tools import arguments, calling, secrets
from tools.contract import ToolResult, ToolSpec
from tools.errors import Failure
from tools.keyring import Keyring
from tools.values import Json, fingerprint
from workflows.engine.contract import Halt
from workflows.models import Run, Step
from workflows.runtime import database, rates
from workflows.runtime.brake import Brake
from workflows.runtime.events import EventLog
from workflows.runtime.journal import Journal, finish, put_in_doubt, step_id
from workflows.runtime.lifecycle import WORKER_STOPPED

REPEATED = "Not sent again: this run has already asked for exactly this call. The first result, or refusal, stands."
REJECTED = "The user did not approve this call, so it was not run."
BLOCKED = "Not sent: an equal call may already have taken effect, and staff are checking whether it did."
IN_DOUBT = "Pending: the call was sent, but its outcome is unknown. Staff are checking. Do not make it again."
SETTLED = {
    "done": ToolResult({"done": True, "note": "Staff confirmed that the call took effect."}),
    "failed": ToolResult(error="Staff confirmed that the call did not take effect."),
}
SHADOWED = ToolResult({"sent": False, "note": "This is a shadow run: the call was recorded, but not sent."})


class _Refused(Exception):
    """The call is turned down before anything is sent."""


@dataclass(frozen=True)
class _Call:
    key: str
    tool: ToolSpec
    request: dict[str, Json]  # as journalled
    scope: dict[str, Json]


class Gate:
    def __init__(self, run: Run, journal: Journal, events: EventLog, brake: Brake) -> None:
        self.awaited: list[UUID] = []
        self._run, self._journal, self._events, self._brake = run, journal, events, brake
        self._user = run.conversation.user_id or f"key {run.conversation.key_id}"
        # Read from the journal, because parallel branches may come here in another order on a replay.
        marks = (step.request.get("once") for step in journal.steps.values() if step.kind in ("tool", Step.APPROVAL))
        self._first_calls: dict[str, str] = dict(mark for mark in marks if mark)
        self._asking = asyncio.Lock()  # keeps approvals in the order of their calls

    async def call(self, key: str, tool: ToolSpec, given: Json, *, by_model: bool, confirm: bool) -> ToolResult:
        recorded = self._journal.steps.get(key) or self._journal.steps.get(f"{key}/approval")
        request = recorded.request if recorded else {"tool": tool.name, "arguments": given}
        try:
            if not recorded:
                self._brake.check()
                self._admit(key, tool, request, by_model=by_model)
            elif request.get("refused"):
                self._show_approval(key, tool)
                return ToolResult(**recorded.result)
            call = _Call(key, tool, request, calling.scope_for(request["arguments"], self._run.user, request["now"]))
            is_test_of_a_write = self._run.conversation.tester is not None and tool.effect != "read"
            if (confirm or is_test_of_a_write or tool.needs_approval(by_model=by_model)) and not self._run.shadow:
                await self._get_approval(call)
            result = await (self._read(call) if tool.effect == "read" or self._run.shadow else self._write(call))
        except _Refused as refusal:
            result = ToolResult(error=str(refusal))
            await self._journal.record(
                finish(self._journal.new(key, "tool", request | {"refused": True}), asdict(result))
            )
        self._events.emit({"type": "tool.finished", "call_id": key, "ok": result.error is None})
        return result

    def _admit(self, key: str, tool: ToolSpec, request: dict[str, Json], *, by_model: bool) -> None:
        """Checks a new call, and completes its request. It never awaits, so equal calls in one reply cannot race."""
        try:
            request["arguments"], dropped = arguments.check(tool.parameters, request["arguments"])
        except Failure as failure:
            raise _Refused(failure) from None
        request["now"] = timezone.now().isoformat(timespec="seconds")
        if dropped:
            request["dropped"] = dropped
        if tool.effect != "read" and not tool.repeatable:
            mark = fingerprint(tool.name, request["arguments"])
            if self._first_calls.setdefault(mark, key) == key:
                request["once"] = [mark, key]
            elif by_model:
                raise _Refused(REPEATED)

    async def _get_approval(self, call: _Call) -> None:
        key = f"{call.key}/approval"
        if key not in self._journal.steps:
            async with self._asking:
                await self._refuse_if_blocked(call)
                await self._journal.record(self._journal.new(key, Step.APPROVAL, call.request))
        self._show_approval(call.key, call.tool)
        if self._decision(key, meanwhile=REJECTED) != "approve":
            raise _Refused(REJECTED)

    def _show_approval(self, key: str, tool: ToolSpec) -> None:
        if step := self._journal.steps.get(f"{key}/approval"):
            card = {"title": arguments.in_words(tool.name), "tool": tool.name, "call_id": key}
            fields = arguments.labelled(tool.parameters, step.request["arguments"])
            self._events.emit({"type": "approval.requested", "id": str(step.id), **card, "fields": fields})
            if step.result:
                self._events.emit({"type": "approval.decided", "id": str(step.id), "decision": step.result["decision"]})

    def _decision(self, key: str, meanwhile: str) -> str:
        step = self._journal.steps[key]
        if not step.result:
            self.awaited.append(step.id)
            raise Halt(meanwhile)
        return str(step.result["decision"])

    async def _read(self, call: _Call) -> ToolResult:
        """A read, or any call of a shadow run. Having no effect, it may be interrupted or made again."""
        step = self._journal.steps.get(call.key)
        if not step:
            step = self._journal.new(call.key, "tool", call.request)
            async with self._brake.interruptible():
                await self._spend_quota(call)
                self._show_card(call)
                is_read = call.tool.effect == "read"
                result = await self._send(call, await database.run(secrets.keyring)) if is_read else SHADOWED
            await self._journal.record(finish(step, asdict(result)))
        self._show_card(call)
        return ToolResult(**step.result)

    async def _write(self, call: _Call) -> ToolResult:
        """Sends a call that has an effect. Only an admin's `retry` leads to another attempt."""
        for attempt in count():
            key = f"{call.key}/retry-{attempt}" if attempt else call.key
            result = await self._attempt(call, key, is_retry=attempt > 0)
            if not result.in_doubt:
                return result
            self._events.emit({"type": "tool.waiting", "call_id": call.key})
            decision = self._decision(f"{key}/outcome", meanwhile=IN_DOUBT)
            if decision in SETTLED:
                break
        return SETTLED[decision]

    async def _attempt(self, call: _Call, key: str, *, is_retry: bool) -> ToolResult:
        step = self._journal.steps.get(key)
        if step:
            self._show_card(call)
        if step and step.finished_at:
            return ToolResult(**step.result)
        if step and call.tool.effect == "write":
            result = ToolResult(error=WORKER_STOPPED, in_doubt=True)
        else:
            self._brake.check()
            keyring = await database.run(secrets.keyring)  # first, so that nothing waits between intent and sending
            step = step or await self._declare(call, key, is_retry=is_retry)
            self._show_card(call)
            result = await self._send(call, keyring)
            if result.error and is_retry:  # a failed retry says nothing about the attempt before it
                result = ToolResult(error=f"The retry failed too. {result.error}", in_doubt=True)
        if result.in_doubt:
            await self._journal.record(*put_in_doubt(step, str(result.error)))
        else:
            await self._journal.record(finish(step, asdict(result)))
        return result

    async def _declare(self, call: _Call, key: str, *, is_retry: bool) -> Step:
        if not is_retry:
            await self._spend_quota(call)
        intent = self._journal.new(key, "tool", call.request)
        intent.lock = self._lock(call)
        # An equal write is under way in another run. Its outcome decides whether this one may follow.
        while not await self._journal.declare(intent, is_retry=is_retry):
            await self._refuse_if_blocked(call)
            async with self._brake.interruptible():
                await asyncio.sleep(0.1)
        return intent

    def _lock(self, call: _Call) -> str | None:
        is_write = call.tool.effect == "write"
        return fingerprint(self._user, call.tool.name, call.request["arguments"]) if is_write else None

    async def _refuse_if_blocked(self, call: _Call) -> None:
        lock = self._lock(call)
        in_doubt = Step.objects.filter(lock=lock, kind=Step.UNKNOWN_OUTCOME)
        if lock is not None and await database.run(in_doubt.exists):
            raise _Refused(BLOCKED)

    async def _spend_quota(self, call: _Call) -> None:
        rate = call.tool.rate_limit
        if rate and not self._run.shadow and not await rates.spend(rate, "tool", call.tool.name, self._user):
            raise _Refused(f"Not sent: the rate limit of {call.tool.name} ({rate} for each user) has been reached.")

    def _show_card(self, call: _Call) -> None:
        label = calling.label(call.tool, call.scope)
        self._events.emit({"type": "tool.started", "call_id": call.key, "tool": call.tool.name, "label": label})

    async def _send(self, call: _Call, keyring: Keyring) -> ToolResult:
        return await calling.send(call.tool, call.scope, str(step_id(self._run.id, call.key)), keyring)
