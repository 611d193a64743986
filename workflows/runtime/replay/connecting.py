"""Asking the end user to connect their account. Like an approval, it is a step that waits, and holds no worker.

A call that needs a connection has sent nothing that counts. So once the wait is over, the call simply starts again.
"""

import asyncio
from collections.abc import Iterator
from itertools import count, takewhile
from typing import NoReturn

from tools import calling
from tools.base.errors import ErrorCode, Failure
from tools.base.phrases import t
from tools.base.values import Json
from tools.connections.service import NotConnected, Service
from tools.contract import ToolResult, ToolSpec
from tools.services import Services
from workflows.engine.contract import Halt
from workflows.engine.steps import StepKind
from workflows.models import Run, Step
from workflows.runtime.replay.approvals import Call, CallBlocked, Decisions
from workflows.runtime.replay.stop_signal import StopSignal
from workflows.runtime.store import connections
from workflows.runtime.store.events import EventLog
from workflows.runtime.store.journal import Journal
from workflows.runtime.store.waits import CONNECTED

MAX_ASKS = 3  # for one call, so that a service which accepts no token cannot keep its user signing in
UNANSWERED = t("Not sent: the user was asked to connect their account, and has not done so.")


class NeedsConsent(Exception):
    """The user can connect the account that this tool lacks. The tool is the call's own, or a fact's."""

    def __init__(self, tool: ToolSpec, result: ToolResult) -> None:
        self.tool, self.result = tool, result


class Connecting:
    def __init__(
        self,
        run: Run,
        journal: Journal,
        events: EventLog,
        stop_signal: StopSignal,
        decisions: Decisions,
        services: Services,
    ) -> None:
        self._run, self._journal, self._events, self._stop_signal = run, journal, events, stop_signal
        self._decisions, self._services = decisions, services

    def can_mend(self, tool: ToolSpec, result: ToolResult) -> bool:
        """Whether the call failed only for want of a connection, which the user can be asked for."""
        if result.code != ErrorCode.NOT_CONNECTED or result.in_doubt:
            return False
        policy, service = self._run.policy, tool.implementation.oauth_service
        is_the_users = service is not None and service.account == "user" and connections.has_a_holder(self._run)
        return is_the_users and policy.can_ask_user and policy.sends_writes

    def show(self, call: Call) -> None:
        for wait in self._waits_of(call):
            self._show(wait)

    def require(self, call: Call) -> None:
        """Returns unless the user has yet to answer about this call, or has declined."""
        for wait in self._waits_of(call):
            self._show(wait)
            self._require(wait)

    async def check(self, call: Call) -> None:
        """Makes sure of the connection before anyone is asked to approve the call, and before a write is recorded.

        A token is refreshed here if need be, so a worker that dies while doing that leaves no write in doubt.
        """
        tool = call.tool
        if not tool.implementation.oauth_service or call.key in self._journal.steps:
            return
        if self._stop_signal.is_set or not self._run.policy.sends_writes:
            return
        keyring = await self._services.keyring(tool.secret_names, tool.origins)
        try:
            async with asyncio.timeout(tool.timeout):
                await (await calling.connection_of(tool, keyring, self._services)).token()
        except NotConnected as missing:
            result = ToolResult(error=str(missing), code=missing.code)
            raise (NeedsConsent(tool, result) if self.can_mend(tool, result) else CallBlocked.by(missing)) from None
        except (Failure, TimeoutError):
            return  # sending meets the same trouble, and reports it

    async def ask(self, call: Call, need: NeedsConsent) -> NoReturn:
        """Raises Halt for the run to wait, or CallBlocked. Calls that need the same service share one card."""
        service = need.tool.implementation.oauth_service
        assert service
        self._events.emit({"type": "tool.withdrawn", "call_id": str(call.key)})
        async with self._decisions.in_order:
            for wait in self._unmet_waits_for(service):
                self._require(wait)
            self._journal.check_may_begin()
            if (asked := len(list(self._waits_of(call)))) < MAX_ASKS:
                request: Json = {"tool": need.tool.name, "service": service.name, "service_key": service.key}
                request |= {} if need.result.challenge is None else {"challenge": need.result.challenge}
                wait = self._journal.new_wait(call.key.connection(asked + 1), StepKind.CONNECTION, request)
                await self._journal.record(wait)
                self.require(call)
        raise CallBlocked(str(need.result.error), code=ErrorCode.NOT_CONNECTED)

    def _waits_of(self, call: Call) -> Iterator[Step]:
        steps = self._journal.steps
        return map(steps.__getitem__, takewhile(steps.__contains__, map(call.key.connection, count(1))))

    def _unmet_waits_for(self, service: Service) -> list[Step]:
        """Those of any of the run's calls that are open, or that the user has declined."""
        waits = (step for step in self._journal.steps.values() if step.kind == StepKind.CONNECTION)
        own = (wait for wait in waits if wait.request["service_key"] == service.key)
        return [wait for wait in own if not wait.result or wait.result["decision"] != CONNECTED]

    def _show(self, wait: Step) -> None:
        self._events.emit({"type": "connection.requested", "id": str(wait.id), "service": wait.request["service"]})
        if wait.result and not wait.was_left_unanswered:
            self._events.emit({"type": "connection.decided", "id": str(wait.id), "decision": wait.result["decision"]})

    def _require(self, wait: Step) -> None:
        if wait.was_left_unanswered:
            raise Halt(UNANSWERED)
        if self._decisions.on(wait.key, Halt(UNANSWERED)) != CONNECTED:
            declined = t(
                "Not sent: the user chose not to connect their account at {name}.", name=wait.request["service"]
            )
            raise CallBlocked(declined, code=ErrorCode.NOT_APPROVED)
