"""Every tool call passes through here: it is checked and approved before it goes to the sender."""

import asyncio
from collections.abc import Mapping
from datetime import datetime

from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils import timezone

from tools import arguments, calling, users
from tools.base.errors import ErrorCode
from tools.base.phrases import t
from tools.base.values import Json, fingerprint
from tools.contract import ToolResult, ToolSpec
from tools.schema import schemas
from tools.services import Services
from workflows.engine.steps import APPROVALS, StepKey, StepKind
from workflows.models import Run, Step
from workflows.runtime.replay.approvals import SWITCHED_OFF, Call, CallBlocked, Decisions, blocking, is_switched_off
from workflows.runtime.replay.connecting import Connecting, NeedsConsent
from workflows.runtime.replay.guards import Guards
from workflows.runtime.replay.nesting import Inner, Nesting
from workflows.runtime.replay.sender import SHADOWED, Sender
from workflows.runtime.replay.stop_signal import StopSignal
from workflows.runtime.store import database
from workflows.runtime.store.events import EventLog
from workflows.runtime.store.journal import Journal, finish

NOBODY_TO_ASK = t("Not sent: it needs the user's approval, and through this client they cannot be asked.")
NOT_ALLOWED = t("Not sent: this user may not use this tool.")
REPEATED = t("Not sent again: this run has already asked for exactly this call. The first result, or refusal, stands.")


class Gate:
    def __init__(
        self, run: Run, began: datetime, journal: Journal, events: EventLog, stop_signal: StopSignal, services: Services
    ) -> None:
        """`began` is the time of the message or of waking, in the user's time zone."""
        self.decisions = Decisions(journal, events)
        self._run, self._began, self._journal, self._events, self._stop_signal = (
            run,
            began,
            journal,
            events,
            stop_signal,
        )
        self._user, self._mask = journal.user_tokens.user, services.mask
        self._files = services.files
        self._connecting = Connecting(run, journal, events, stop_signal, self.decisions, services)
        self._sender = Sender(run, journal, events, stop_signal, self.decisions, services, self._connecting)
        self._nesting = Nesting(journal, events, stop_signal, self.decisions, self._sender, services.mask)
        self._guards = Guards(run, began, journal, stop_signal, self._sender, services.files)
        self._admitting = asyncio.Lock()  # of two equal calls in one reply, the earlier is the one that is sent
        # Read from the journal, because parallel branches may come here in another order on a replay.
        calls = (step for step in journal.rows.values() if step.kind in (StepKind.TOOL, *APPROVALS))
        self._first_calls: dict[str, str] = dict(filter(None, (step.request.get("once") for step in calls)))

    @property
    def done(self) -> dict[str, str]:
        """The writes that took effect, in words, by their keys."""
        return self._sender.done

    async def call(
        self,
        key: StepKey,
        tool: ToolSpec,
        given: Json,
        *,
        tools: Mapping[str, ToolSpec],
        by_model: bool,
        confirm: bool,
        written: Json = None,
        inner: Inner | None = None,
        names: Json = None,
    ) -> ToolResult:
        """`written` is a tool node's templates. `inner` plays the workflow that the tool stands for, if it is one.

        `names` has the occasional names that the tool's templates read, such as `memory`.
        """
        step = self._journal.steps.get(key)
        # An approval has the request as it was first made. The facts, and even the arguments, may have changed since.
        recorded = next(iter(self.decisions.asked_about(key)), step)
        # Let other runs go on: a replayed or refused call awaits nothing, and a thousand would hold them up.
        await asyncio.sleep(0)
        request = dict(recorded.request) if recorded else {"tool": tool.name, "arguments": given, "now": self._now()}
        if names and not recorded:
            request["names"] = names
        call = Call(key, tool, request, self._user, tools)
        if step and step.request.get("refused"):
            self._connecting.show(call)
            self.decisions.show(call)
            return self.decisions.with_remarks(key, step.tool_result)
        try:
            self._connecting.require(call)
            try:
                if not recorded:
                    await self._admit(call, written, by_model=by_model)
                await self._connecting.check(call)
                result = await self._carry_out(call, inner, by_model=by_model, confirm=confirm)
            except NeedsConsent as need:
                await self._connecting.ask(call, need)
        except CallBlocked as refusal:
            result = await self._record_refusal(call, refusal)
        unsent = {"sent": False} if result == SHADOWED else {}
        finished = {"type": "tool.finished", "call_id": str(key), "ok": result.error is None, **unsent}
        if downloads := calling.downloads_in(tool, result):
            await self._files.offer([part["id"] for part in downloads])
            finished["files"] = downloads
        self._events.emit(finished)
        return self.decisions.with_remarks(key, result)

    def _now(self) -> str:
        return (self._run.as_of or timezone.now()).astimezone(self._began.tzinfo).isoformat(timespec="seconds")

    async def _admit(self, call: Call, written: Json, *, by_model: bool) -> None:
        """Checks a new call, and completes its request."""
        async with self._admitting:
            self._journal.check_may_begin()
            self._stop_signal.check()
            await self._check_arguments(call)
            if by_model:  # before the facts, so that an invented id is not even looked up
                await self._guards.trace_values(call, written)
            if not call.tool.facts:
                await self._judge(call, by_model=by_model)
        if call.tool.facts:  # reading them takes time, which must not hold up the run's other calls
            await self._judge(call, by_model=by_model)

    async def _check_arguments(self, call: Call) -> None:
        tool, request = call.tool, call.request
        if not users.belongs_to(tool.only_for, self._user):
            raise CallBlocked(NOT_ALLOWED, code=ErrorCode.NOT_ALLOWED)
        with blocking():
            self._mask.refuse_placeholders(request["arguments"])
            request["arguments"], dropped = await schemas.without_blocking(
                arguments.check, tool.parameters, request["arguments"], self._began.date()
            )
            if ids := tool.files_among(request["arguments"]):
                request["files"] = await self._files.find(ids)
        if dropped:
            request["dropped"] = dropped
        if await is_switched_off(tool):
            raise CallBlocked(SWITCHED_OFF, code=ErrorCode.SWITCHED_OFF)

    async def _judge(self, call: Call, *, by_model: bool) -> None:
        await self._guards.judge(call, call.request["now"])
        is_a_repeat = self._is_a_repeat(call)
        if by_model and (is_a_repeat or await self._is_in_a_folded_round(call)):
            raise CallBlocked(REPEATED, code=ErrorCode.REPEATED)

    def _is_a_repeat(self, call: Call) -> bool:
        """Whether the run has asked for an equal write before. If not, this one is noted as the first."""
        if call.tool.effect == "read" or call.tool.repeatable:
            return False
        digest = fingerprint(call.tool.name, call.request["arguments"])
        if self._first_calls.setdefault(digest, call.key) != call.key:
            return True
        call.request["once"] = [digest, str(call.key)]
        return False

    async def _is_in_a_folded_round(self, call: Call) -> bool:
        """Whether an equal write was asked for in a finished round whose steps this replay has not loaded."""
        if not self._journal.not_loaded or "once" not in call.request:
            return False
        calls = self._journal.folded().filter(kind=StepKind.TOOL).alias(text=Cast("request", TextField()))
        return await database.patiently(calls.filter(text__contains=call.request["once"][0]).exists)

    async def _record_refusal(self, call: Call, refusal: CallBlocked) -> ToolResult:
        key, result = call.key, ToolResult(error=str(refusal), shown=refusal.shown, code=refusal.code)
        mark = {"mark": str(refusal.mark_id)} if refusal.mark_id else {}
        refused = self._journal.new(key, StepKind.TOOL, call.request | {"refused": True} | mark)
        holders = [approval for approval in self.decisions.asked_about(key) if approval.lock]
        for approval in holders:
            approval.lock = None
        if holders:
            await self._journal.record(finish(refused, result.as_recorded()), *holders)
        else:
            self._journal.record_behind(finish(refused, result.as_recorded()))
        return result

    def _approvals_for(self, call: Call, *, by_model: bool, confirm: bool) -> list[StepKind]:
        approver = call.tool.approver(call.scope, by_model=by_model)
        is_test_of_a_write = self._run.policy.is_test and call.tool.effect != "read"
        is_for_the_user, asks_staff = confirm or is_test_of_a_write or approver == "user", self._run.policy.asks_staff
        needed = {
            StepKind.APPROVAL: is_for_the_user and not asks_staff,
            StepKind.STAFF_APPROVAL: approver == "staff" or (is_for_the_user and asks_staff),
        }
        return [kind for kind in needed if needed[kind] or call.key.wait(kind) in self._journal.steps]

    async def _carry_out(self, call: Call, inner: Inner | None, *, by_model: bool, confirm: bool) -> ToolResult:
        is_read, approvals = call.tool.effect == "read", self._approvals_for(call, by_model=by_model, confirm=confirm)
        if not self._run.policy.sends_writes and (approvals or not inner):
            return await self._sender.read(call, sends=is_read and not approvals)
        if approvals:
            await self._get_approvals(call, approvals)
            if step := self._journal.steps.get(call.key):
                call.request.update(step.request)
            else:
                if StepKind.STAFF_APPROVAL not in approvals:
                    self._journal.check_not_held()
                self._amend(call)
                await self._guards.judge_again(call)
                # By the facts as they are now, the call may also need staff.
                needed = self._approvals_for(call, by_model=by_model, confirm=confirm)
                await self._get_approvals(call, [kind for kind in needed if kind not in approvals])
        if inner:
            return await self._nesting.play(call, inner)
        if is_read:
            return await self._sender.read(call, sends=True)
        return await self._sender.write(call, before_a_retry=self._guards.judge_again)

    def _amend(self, call: Call) -> None:
        if (amended := self.decisions.amended(call.key)) is not None:
            call.request.update(arguments=amended, asked_for=call.request["arguments"])
            call.request.pop("found", None)
            self._is_a_repeat(call)  # so that the model cannot follow it with an equal call of its own

    async def _get_approvals(self, call: Call, kinds: list[StepKind]) -> None:
        if StepKind.APPROVAL in kinds and not self._run.policy.can_ask_user:
            raise CallBlocked(NOBODY_TO_ASK, code=ErrorCode.NOBODY_TO_ASK)
        for kind in kinds:
            if call.key.wait(kind) not in self._journal.steps:
                async with self.decisions.in_order:
                    await self._ask(call, self._journal.new_wait(call.key.wait(kind), kind, call.request))
            self.decisions.require(call, kind)

    async def _ask(self, call: Call, approval: Step) -> None:
        if approval.kind == StepKind.STAFF_APPROVAL:  # asking twice must not put the same refund before staff twice
            await self._sender.refuse_if_blocked(call)
            await self._sender.spend_quota(call)
            await self._sender.take_the_lock(call, approval)
        else:
            await self._sender.refuse_if_blocked(call)
            await self._journal.record(approval)
