"""Sends the calls that the gate lets through, and counts them against rate limits.

A write is recorded in the journal before it is sent, so that a replay never repeats it by accident.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import count
from uuid import uuid4

from redis import RedisError

from tools import calling, retrying
from tools.base.errors import ErrorCode
from tools.base.phrases import t
from tools.base.values import Json, as_text, fingerprint
from tools.contract import ToolResult, ToolSpec
from tools.keyring import Keyring
from tools.masking import NO_MASK
from tools.models import ToolVersion
from tools.services import Services
from workflows.engine.contract import Halt
from workflows.engine.steps import StepKey, StepKind
from workflows.models import Run, Step
from workflows.runtime.replay.approvals import Call, CallBlocked, Decisions, blocking
from workflows.runtime.replay.connecting import Connecting, NeedsConsent
from workflows.runtime.replay.stop_signal import StopSignal, without_inner_stop_signals
from workflows.runtime.store import database, marks, rates
from workflows.runtime.store.events import EventLog
from workflows.runtime.store.journal import Along, Journal, finish, put_in_doubt, step_id
from workflows.runtime.store.lifecycle import WORKER_STOPPED

BLOCKED: dict[str, str] = {
    StepKind.UNKNOWN_OUTCOME: t(
        "Not sent: an equal call may have taken effect, and staff are checking whether it did."
    ),
    StepKind.STAFF_APPROVAL: t("Not sent: an equal call is already with staff for approval."),
}
IN_DOUBT = "Pending: the call was sent, but its outcome is unknown. Staff are checking. Do not make it again."
RESTORED = t("This run was restored from a backup, and may have made the call after the backup was taken.")
TOOK_EFFECT = {"done": True, "note": "Staff confirmed that the call took effect."}
RESEND_AFTER = (0.5, 2)  # seconds before each further sending of an idempotent call
SHADOWED = ToolResult({"sent": False, "note": "This is a shadow run: the call was recorded, but not sent."})

Check = Callable[[Call], Awaitable[None]]  # raises CallBlocked


class Sender:
    def __init__(
        self,
        run: Run,
        journal: Journal,
        events: EventLog,
        stop_signal: StopSignal,
        decisions: Decisions,
        services: Services,
        connecting: Connecting,
    ) -> None:
        self._run, self._journal, self._events, self._stop_signal, self._decisions = (
            run,
            journal,
            events,
            stop_signal,
            decisions,
        )
        self._services, self._connecting = services, connecting
        self._user = run.conversation.user_id or f"key {run.conversation.key_id}"
        self._first_names: dict[str, str] = {}
        self.done: dict[str, str] = {}  # the writes that took effect, in words, by their keys
        self.once_only: list[Call] = []  # the nested workflows that have a once_per

    async def read(self, call: Call, *, sends: bool) -> ToolResult:
        """Makes a read, or records any call of a shadow run.

        Neither has an effect, so it may be interrupted or repeated.
        """
        step = self._journal.steps.get(call.key)
        if not step:
            step = self._journal.new(call.key, StepKind.TOOL, call.request)
            async with self._stop_signal.interruptible():
                await self.spend_quota(call)
                self._show_card(call)
                result = SHADOWED
                if sends:
                    send = partial(self._send, call, await self._keyring(call.tool))
                    result, retries = await retrying.read(send, call.tool.retries)
                    if self._connecting.can_mend(call.tool, result):
                        raise NeedsConsent(call.tool, result)
                    if retries:
                        step.request = step.request | {"retries": retries}
            self._journal.record_behind(finish(step, result.as_recorded()))
        self._show_card(call)
        return step.tool_result

    async def look_up(self, tool: ToolSpec, scope: dict[str, Json]) -> ToolResult:
        """Makes a read for a fact. It has no step or card of its own, and uses no rate limit."""
        send = partial(calling.send, tool, scope, str(uuid4()), await self._keyring(tool), self._services)
        result, _ = await retrying.read(send, tool.retries)
        if self._connecting.can_mend(tool, result):
            raise NeedsConsent(tool, result)
        return result

    async def write(self, call: Call, before_a_retry: Check) -> ToolResult:
        """Sends a call that has an effect. Once its outcome is unknown, only staff's `retry` sends it again."""
        for attempt in count():
            key = call.key.retry(attempt)
            # A nested workflow's timeout must not halt a call that already holds its lock: nothing would free it.
            holds_its_lock = attempt > 0 or key in self._journal.steps or self._has_asked_staff(call)
            with without_inner_stop_signals() if holds_its_lock else nullcontext():
                result = await self._attempt(call, key, before_a_retry)
            if result.in_doubt:
                self._events.emit({"type": "tool.waiting", "call_id": str(call.key)})
                outcome = key.wait(StepKind.UNKNOWN_OUTCOME)
                if self._decisions.on(outcome, Halt(IN_DOUBT)) == "retry":
                    continue
                result = await _settled(call, self._journal.steps[outcome].result)
            break
        if result.error is None:
            arguments = self._journal.user_tokens.concealed(call.request["arguments"])
            self.done[call.key] = f"{call.tool.name} {as_text(arguments)}"
        return result

    async def _attempt(self, call: Call, key: StepKey, before_a_retry: Check) -> ToolResult:
        step, is_retry = self._journal.steps.get(key), key != call.key
        if step:
            self._show_card(call)
        if step and step.finished_at:
            return step.tool_result
        if step and call.tool.effect == "write":
            result = ToolResult(error=WORKER_STOPPED, in_doubt=True)
        elif step and self._run.is_restored:  # the other system may have forgotten its idempotency key by now
            result = ToolResult(error=RESTORED, in_doubt=True)
        elif self._run.is_restored and not step and not is_retry:
            self._stop_signal.check()
            step, result = await self._declare(call, key, is_retry=False), ToolResult(error=RESTORED, in_doubt=True)
            self._show_card(call)
        else:
            self._stop_signal.check()
            broken = is_retry and await _obstacle(before_a_retry, call)
            # Load the secrets first, so that nothing waits between recording the call and sending it.
            keyring = await self._keyring(call.tool)
            doubt = WORKER_STOPPED if step else None
            step = step or await self._declare(call, key, is_retry=is_retry)
            self._show_card(call)
            result = ToolResult(error=str(broken)) if broken else await self._send_until_answered(call, keyring, doubt)
            if result.error and is_retry:  # a failed retry says nothing about the attempt before it
                result = ToolResult(error=t("The retry failed too. {error}", error=result.error), in_doubt=True)
        if result.in_doubt:
            await self._journal.record(*put_in_doubt(step, str(result.error)))
            return result
        finish(step, result.as_recorded())
        took_effect = result.error is None
        settle = partial(marks.settle, self._run.id, call.key, took_effect=took_effect) if self._claims(call) else None
        if self._connecting.can_mend(call.tool, result):  # the service turned the token down, and so did nothing
            await self._journal.set_aside(step, settle)
            raise NeedsConsent(call.tool, result)
        await self._journal.record(step, along=settle)
        return result

    async def _send_until_answered(self, call: Call, keyring: Keyring, doubt: str | None) -> ToolResult:
        """Sends a call. If its outcome is unknown, an idempotent call is sent again under the same key.

        `doubt` says why an earlier sending may have taken effect. Only a success settles that. A later refusal does
        not, as it may mean that the first request is still under way, or already done.
        """
        pauses = iter(RESEND_AFTER if call.tool.effect == "idempotent" else ())
        while True:
            result = await self._send(call, keyring)
            if result.error is None or not (result.in_doubt or doubt):
                return result
            doubt = doubt or result.error
            if pause := next(pauses, None):
                await asyncio.sleep(pause)
            if not pause or self._stop_signal.is_set:
                return ToolResult(error=doubt, in_doubt=True)

    async def _declare(self, call: Call, key: StepKey, *, is_retry: bool) -> Step:
        if not is_retry:
            await self.spend_quota(call)
        intent = self._journal.new(key, StepKind.TOOL, call.request)
        if is_retry:  # it has its marks already, and the decision to retry has its lock
            await self.take_the_lock(call, intent, frees=await self._lock(call))
        else:
            approval, claims = self._journal.steps.get(call.key.wait(StepKind.STAFF_APPROVAL)), self._claims(call)
            take_marks = partial(marks.take, claims, call.key) if claims else None
            await self.take_the_lock(call, intent, frees=approval.lock if approval else None, along=take_marks)
        return intent

    def _claims(self, call: Call) -> list[marks.Claim]:
        """The marks that a write needs: its own, and those of the workflows that it is made in."""
        around = (outer for outer in self.once_only if outer.key.contains(call.key))
        return [each.claim(self._run.id) for each in (*around, call) if each.tool.once_per]

    async def take_the_lock(self, call: Call, step: Step, *, frees: str | None = None, along: Along = None) -> None:
        step.lock = await self._lock(call)
        # An equal write is under way in another run. Its outcome decides whether this one may follow.
        while not await self._journal.declare(step, frees=frees, along=along):
            await self.refuse_if_blocked(call)
            async with self._stop_signal.interruptible():
                await asyncio.sleep(0.1)

    async def _lock(self, call: Call) -> str | None:
        if call.tool.effect == "read":
            return None
        return fingerprint(self._user, await self._lasting_name(call), call.request["arguments"])

    async def _lasting_name(self, call: Call) -> str:
        """The tool's original name. Locks and rate limits use it, so that renaming a tool does not reset them."""
        if (name := call.tool.name) not in self._first_names:
            self._first_names[name] = await database.patiently(ToolVersion.first_name, name)
        return self._first_names[name]

    async def refuse_if_blocked(self, call: Call) -> None:
        with blocking():
            for claim in self._claims(call):
                await database.patiently(marks.check, claim)
        lock = await self._lock(call)
        holders = Step.objects.filter(lock=lock, kind__in=BLOCKED).values_list("kind", flat=True)
        if lock is not None and (kind := await database.patiently(holders.first)):
            raise CallBlocked(BLOCKED[kind], code=ErrorCode.EQUAL_CALL_WITH_STAFF)

    def _has_asked_staff(self, call: Call) -> bool:
        return call.key.wait(StepKind.STAFF_APPROVAL) in self._journal.steps

    async def spend_quota(self, call: Call) -> None:
        """Counts the call against its tool's rate limit.

        A call that needs staff's approval is counted when they are asked, so that the limit also bounds their Inbox.
        """
        rate, tester = call.tool.rate_limit, self._run.conversation.tester
        spender = f"tester {tester}" if tester else self._user  # a test may run as a real customer
        while rate and self._run.policy.sends_writes and not self._has_asked_staff(call):
            try:
                own = rates.for_a_user(rate, ("tool", await self._lasting_name(call)), spender, self._run.address)
                if not await asyncio.to_thread(rates.spend_all, own):
                    return
                raise CallBlocked(
                    t(
                        "Not sent: the rate limit of {tool} ({rate} for each user) has been reached.",
                        tool=call.tool.name,
                        rate=rate,
                    ),
                    code=ErrorCode.RATE_LIMITED,
                )
            except RedisError:  # a call that cannot be counted waits
                async with self._stop_signal.interruptible():
                    await asyncio.sleep(0.5)

    def _show_card(self, call: Call) -> None:
        tool, scope = call.tool, self._journal.user_tokens.concealed(call.scope)
        card = {
            "type": "tool.started",
            "call_id": str(call.key),
            "tool": tool.name,
            "label": calling.label(tool, scope),
        }
        write = {} if tool.effect == "read" else {"writes": True, "title": calling.title(tool, scope)}
        self._events.emit(card | write | ({"hidden": True} if tool.hide_card else {}))

    async def _keyring(self, tool: ToolSpec) -> Keyring:
        keyring = await self._services.keyring(tool.secret_names, tool.origins)
        # The user's tokens are removed from the result too, as it is stored and shown to a model.
        keyring.derived |= self._journal.user_tokens.values
        return keyring

    async def _send(self, call: Call, keyring: Keyring) -> ToolResult:
        key = str(step_id(self._run.id, call.key))
        return await calling.send(call.tool, call.scope, key, keyring, self._services, notify=self._events.notify)


async def _obstacle(check: Check, call: Call) -> CallBlocked | None:
    try:
        await check(call)
    except CallBlocked as blocked:
        return blocked
    except NeedsConsent as need:  # staff are deciding about this call, so it does not go back to the user
        return CallBlocked(need.result.error)
    return None


async def _settled(call: Call, decision: dict[str, Json]) -> ToolResult:
    """The result of a call whose outcome staff have found out. They may have supplied what it would have answered."""
    if decision["decision"] == "failed":
        return ToolResult(error=t("Staff confirmed that the call did not take effect."))
    if "value" not in decision:
        return ToolResult(TOOK_EFFECT)
    unchecked = call.tool.model_copy(update={"output_schema": None})
    result = await calling.finished(unchecked, decision["value"], call.scope, NO_MASK)  # masked before it was stored
    return replace(result, shown=f"{as_text(TOOK_EFFECT)} Its result: {result.for_model()}")
