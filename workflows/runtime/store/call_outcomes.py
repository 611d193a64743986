"""Which calls a run made, and what became of each. Whatever counts, lists or compares calls reads them from here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tools.base.errors import ErrorCode
from tools.base.values import Json
from workflows.engine.steps import APPROVALS, StepKey, StepKind
from workflows.models import Run, Step

Outcome = Literal["done", "failed", "unknown", "under_way", "awaits_approval", "not_sent"]

KINDS = (*APPROVALS, StepKind.TOOL, StepKind.UNKNOWN_OUTCOME)  # in the order that they come within a call
_INVALID = (
    ErrorCode.INVALID_ARGUMENTS,
    ErrorCode.NO_SUCH_TOOL,
    ErrorCode.NOT_ALLOWED,
    ErrorCode.NO_SOURCE,
    ErrorCode.NO_ONCE_VALUE,
)


@dataclass(frozen=True)
class MadeCall:
    key: StepKey
    steps: list[Step]  # its approvals, and then each attempt, followed by its unknown outcome if it had one

    @property
    def first(self) -> Step:
        return self.steps[0]

    @property
    def tool(self) -> str:
        """As the model wrote it, if the call never reached the gate."""
        return str(self.first.request["tool"])

    @property
    def arguments(self) -> Json:
        return self.first.request["arguments"]

    @property
    def is_superseded(self) -> bool:
        return self.first.superseded is not None

    @property
    def attempts(self) -> list[Step]:
        return [step for step in self.steps if step.kind == StepKind.TOOL]

    @property
    def is_invalid(self) -> bool:
        """Whether the caller made a mistake: it gave bad or invented arguments, or named a tool that it lacks."""
        return any(step.error_code in _INVALID and not step.was_sent for step in self.attempts)

    @property
    def is_settled_by_staff(self) -> bool:
        """Whether staff decided an outcome that was unknown."""
        return self.steps[-1].kind == StepKind.UNKNOWN_OUTCOME and self.outcome != "unknown"

    @property
    def outcome(self) -> Outcome:
        last = self.steps[-1]
        result = last.result or {}
        if last.kind in APPROVALS:
            is_approved_by_staff = result and last.lock  # the lock passes on when the call is sent
            return "under_way" if is_approved_by_staff else "not_sent" if result else "awaits_approval"
        if last.kind == StepKind.UNKNOWN_OUTCOME:
            decision = result.get("decision")
            return "done" if decision == "done" else "failed" if decision == "failed" else "unknown"
        if not last.finished_at:
            return "under_way"
        if not last.was_sent:
            return "not_sent"
        return "done" if result.get("error") is None else "failed"

    @property
    def error(self) -> str | None:
        last = self.steps[-1]
        if last.kind == StepKind.UNKNOWN_OUTCOME:
            return None if self.outcome == "done" else str(last.request["reason"])
        error: str | None = (last.result or {}).get("error")
        return error


def calls_in(steps: Iterable[Step]) -> list[MadeCall]:
    """Groups one run's steps into calls, which keep the order of their first steps.

    A call that was made again after a resume is there twice, once as superseded.
    """
    by_call: dict[tuple[StepKey, int | None], list[Step]] = {}
    for step in steps:
        if step.kind in KINDS:
            by_call.setdefault((step.key.call_key, step.superseded), []).append(step)
    return [MadeCall(key, sorted(own, key=_order)) for (key, _), own in by_call.items()]


def calls_of(run: Run) -> list[MadeCall]:
    return calls_in(run.steps.filter(kind__in=KINDS).defer("raw").order_by("started_at", "key"))


def is_a_failure(step: Step) -> bool:
    """Whether the step tells of a failed call. A model or an error port may carry on, so its run can still succeed.

    A call that a check or a person refused has not failed, unless its tool was switched off or not connected. One
    whose outcome was unknown has failed once staff say so.
    """
    if step.kind == StepKind.UNKNOWN_OUTCOME:
        return bool(step.result) and step.result["decision"] == "failed"
    if step.kind != StepKind.TOOL or not step.result:
        return False
    if step.request.get("refused"):
        return step.error_code in (ErrorCode.SWITCHED_OFF, ErrorCode.NOT_CONNECTED)
    if step.superseded and step.error_code == ErrorCode.NOT_CONNECTED:  # its user was asked to connect again
        return False
    return step.error_code not in (None, ErrorCode.OUTCOME_UNKNOWN)


def _order(step: Step) -> tuple[int, int]:
    """Orders a call's steps by their keys and not their times, as two workers' clocks may differ."""
    return step.key.retry_number, KINDS.index(step.kind)
