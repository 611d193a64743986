"""Every tool call passes through here: checked, approved, counted, journalled, and sent at most once."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from itertools import count

from django.utils import timezone
from redis import RedisError

from tools import arguments, calling, rules, secrets, users
from tools.contract import ToolResult, ToolSpec
from tools.errors import Failure
from tools.keyring import Keyring
from tools.values import Json, fingerprint
from workflows.models import Run, Step
from workflows.runtime import database, rates
from workflows.runtime.approvals import Call, Decisions, Refused
from workflows.runtime.brake import Brake
from workflows.runtime.events import EventLog
from workflows.runtime.journal import Journal, finish, put_in_doubt, step_id
from workflows.runtime.lifecycle import WORKER_STOPPED

NOT_ALLOWED = "Not sent: this user may not use this tool."
REPEATED = "Not sent again: this run has already asked for exactly this call. The first result, or refusal, stands."
BLOCKED = {
    Step.UNKNOWN_OUTCOME: "Not sent: an equal call may have taken effect, and staff are checking whether it did.",
    Step.STAFF_APPROVAL: "Not sent: an equal call is already with staff for approval.",
}
IN_DOUBT = "Pending: the call was sent, but its outcome is unknown. Staff are checking. Do not make it again."
SETTLED = {
    "done": ToolResult({"done": True, "note": "Staff confirmed that the call took effect."}),
    "failed": ToolResult(error="Staff confirmed that the call did not take effect."),
}
SHADOWED = ToolResult({"sent": False, "note": "This is a shadow run: the call was recorded, but not sent."})


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise Refused(failure) from None


class Gate:
    def __init__(self, run: Run, began: datetime, journal: Journal, events: EventLog, brake: Brake) -> None:
        """`began` is the time of the message, in the user's time zone."""
        self.decisions = Decisions(journal, events)
        self._run, self._began, self._journal, self._events, self._brake = run, began, journal, events, brake
        self._user = run.conversation.user_id or f"key {run.conversation.key_id}"
        # Read from the journal, because parallel branches may come here in another order on a replay.
        marks = (step.request.get("once") for step in journal.steps.values() if step.kind in ("tool", *Step.APPROVALS))
        self._first_calls: dict[str, str] = dict(mark for mark in marks if mark)

    async def call(self, key: str, tool: ToolSpec, given: Json, *, by_model: bool, confirm: bool) -> ToolResult:
        recorded = self._journal.steps.get(key) or next(iter(self.decisions.asked_about(key)), None)
        request = recorded.request if recorded else {"tool": tool.name, "arguments": given, "now": self._now()}
        try:
            if not recorded:
                self._brake.check()
                self._admit(key, tool, request, by_model=by_model)
            call = Call(key, tool, request, calling.scope_for(request["arguments"], self._run.user, request["now"]))
            if recorded and request.get("refused"):
                self.decisions.show(call)
                return ToolResult(**recorded.result)
            await self._get_approvals(call, by_model=by_model, confirm=confirm)
            result = await (self._read(call) if tool.effect == "read" or self._run.shadow else self._write(call))
        except Refused as refusal:
            result, refused = (
                ToolResult(error=str(refusal)),
                self._journal.new(key, "tool", request | {"refused": True}),
            )
            await self._journal.record(finish(refused, asdict(result)))
        unsent = {"sent": False} if result == SHADOWED else {}
        self._events.emit({"type": "tool.finished", "call_id": key, "ok": result.error is None, **unsent})
        return result

    def _now(self) -> str:
        return timezone.now().astimezone(self._began.tzinfo).isoformat(timespec="seconds")

    def _admit(self, key: str, tool: ToolSpec, request: dict[str, Json], *, by_model: bool) -> None:
        """Checks a new call, and completes its request. It never awaits, so equal calls in one reply cannot race."""
        if not users.belongs_to(tool.only_for, self._run.user):
            raise Refused(NOT_ALLOWED)
        with _refusing():
            request["arguments"], dropped = arguments.check(tool.parameters, request["arguments"], self._began.date())
            rules.enforce(tool.rules, calling.scope_for(request["arguments"], self._run.user, request["now"]))
        if dropped:
            request["dropped"] = dropped
        if tool.effect != "read" and not tool.repeatable:
            mark = fingerprint(tool.name, request["arguments"])
            if self._first_calls.setdefault(mark, key) == key:
                request["once"] = [mark, key]
            elif by_model:
                raise Refused(REPEATED)

    async def _get_approvals(self, call: Call, *, by_model: bool, confirm: bool) -> None:
        approver = call.tool.approver(call.scope, by_model=by_model)
        is_test_of_a_write = self._run.conversation.tester is not None and call.tool.effect != "read"
        needed = {
            Step.APPROVAL: confirm or is_test_of_a_write or approver == "user",
            Step.STAFF_APPROVAL: approver == "staff",
        }
        kinds = [kind for kind, is_needed in needed.items() if is_needed and not self._run.shadow]
        for kind in kinds:
            if f"{call.key}/{kind}" not in self._journal.steps:
                async with self.decisions.in_order:
                    await self._ask(call, self._journal.new(f"{call.key}/{kind}", kind, call.request))
            self.decisions.require(call, kind)
        if kinds and call.key not in self._journal.steps:  # a date that lay ahead may have passed during the wait
            with _refusing():
                rules.enforce(call.tool.rules, call.scope | {"now": self._now()})

    async def _ask(self, call: Call, approval: Step) -> None:
        # A resumed run asks again, and an answer to the first question must not fit the second.
        approval.id = step_id(self._run.id, f"{approval.key}#{self._run.fence}")
        if approval.kind == Step.STAFF_APPROVAL:  # asking twice must not put the same refund before staff twice
            await self._take_the_lock(call, approval)
        else:
            await self._refuse_if_blocked(call)
            await self._journal.record(approval)

    async def _read(self, call: Call) -> ToolResult:
        """A read, or any call of a shadow run. Having no effect, it may be interrupted or made again."""
        step = self._journal.steps.get(call.key)
        if not step:
            step = self._journal.new(call.key, "tool", call.request)
            async with self._brake.interruptible():
                await self._spend_quota(call)
                self._show_card(call)
                is_read = call.tool.effect == "read"
                result = await self._send(call, await database.patiently(secrets.keyring)) if is_read else SHADOWED
            await self._journal.record(finish(step, asdict(result)))
        self._show_card(call)
        return ToolResult(**step.result)

    async def _write(self, call: Call) -> ToolResult:
        """Sends a call that has an effect. Only an admin's `retry` leads to another attempt."""
        for attempt in count():
            key = f"{call.key}/retry-{attempt}" if attempt else call.key
            result = await self._attempt(call, key, is_retry=attempt > 0)
            if not result.in_doubt:
                return result
            self._events.emit({"type": "tool.waiting", "call_id": call.key})
            decision = self.decisions.on(f"{key}/outcome", meanwhile=IN_DOUBT)
            if decision in SETTLED:
                break
        return SETTLED[decision]

    async def _attempt(self, call: Call, key: str, *, is_retry: bool) -> ToolResult:
        step = self._journal.steps.get(key)
        if step:
            self._show_card(call)
        if step and step.finished_at:
            return ToolResult(**step.result)
        if step and call.tool.effect == "write":
            result = ToolResult(error=WORKER_STOPPED, in_doubt=True)
        else:
            self._brake.check()
            keyring = await database.patiently(
                secrets.keyring
            )  # first, so that nothing waits between intent and sending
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

    async def _declare(self, call: Call, key: str, *, is_retry: bool) -> Step:
        if not is_retry:
            await self._spend_quota(call)
        intent = self._journal.new(key, "tool", call.request)
        await self._take_the_lock(call, intent, is_retry=is_retry)
        return intent

    async def _take_the_lock(self, call: Call, step: Step, *, is_retry: bool = False) -> None:
        step.lock = self._lock(call)
        # An equal write is under way in another run. Its outcome decides whether this one may follow.
        while not await self._journal.declare(step, is_retry=is_retry):
            await self._refuse_if_blocked(call)
            async with self._brake.interruptible():
                await asyncio.sleep(0.1)

    def _lock(self, call: Call) -> str | None:
        is_write = call.tool.effect == "write"
        return fingerprint(self._user, call.tool.name, call.request["arguments"]) if is_write else None

    async def _refuse_if_blocked(self, call: Call) -> None:
        lock = self._lock(call)
        holders = Step.objects.filter(lock=lock, kind__in=Step.FOR_STAFF).values_list("kind", flat=True)
        if lock is not None and (kind := await database.patiently(holders.first)):
            raise Refused(BLOCKED[kind])

    async def _spend_quota(self, call: Call) -> None:
        rate, tester = call.tool.rate_limit, self._run.conversation.tester
        spender = f"tester {tester}" if tester else self._user  # a test may run as a real customer
        while rate and not self._run.shadow:
            try:
                if await asyncio.to_thread(rates.spend, rate, "tool", call.tool.name, spender):
                    return
                raise Refused(f"Not sent: the rate limit of {call.tool.name} ({rate} for each user) has been reached.")
            except RedisError:  # a call that cannot be counted waits
                async with self._brake.interruptible():
                    await asyncio.sleep(0.5)

    def _show_card(self, call: Call) -> None:
        label = calling.label(call.tool, call.scope)
        self._events.emit({"type": "tool.started", "call_id": call.key, "tool": call.tool.name, "label": label})

    async def _send(self, call: Call, keyring: Keyring) -> ToolResult:
        return await calling.send(call.tool, call.scope, str(step_id(self._run.id, call.key)), keyring)
