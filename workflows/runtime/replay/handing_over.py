"""Handing a conversation to staff. The run records a wait, and the commit that parks it changes who has it."""

from datetime import timedelta
from operator import attrgetter

from django.utils import timezone

from tools.base.errors import ErrorCode, Failure
from tools.base.phrases import t
from workflows.engine.contract import Halt
from workflows.engine.handoffs import LONGEST_SILENCE, MAX_REASON
from workflows.engine.steps import StepKey, StepKind
from workflows.models import Handover, Policy, Source, Step
from workflows.runtime.replay.graph_run import Shared
from workflows.runtime.store import waits
from workflows.runtime.store.journal import Journal, finish

WITH_STAFF = "The conversation was handed to staff."
UNREACHABLE = t("It hands the conversation to staff, and through this client their answers cannot reach the user.")


def is_possible(policy: Policy) -> bool:
    """A client that only waits for one answer would never hear from staff."""
    return policy.can_ask_user or policy.asks_staff or not policy.sends_writes


def just_ended(journal: Journal, place: StepKey) -> Step | None:
    """The run's last wait for staff that ended before the work at `place` began, if the user has said nothing since.

    Whatever a model would hand over for then is the old reason. A replay gets the same answer as the first play did.
    """
    steps = journal.steps.values()
    own = [step for step in steps if place.covers(step.key)]
    if any(step.kind == StepKind.HANDOFF for step in own):
        return None
    began = min((step.started_at for step in own), default=timezone.now())
    waited = (step for step in steps if step.kind in (StepKind.HANDOFF, StepKind.QUESTION))
    ended = (step for step in waited if step.finished_at and step.finished_at <= began)
    last = max(ended, key=attrgetter("finished_at"), default=None)
    return last if last and last.kind == StepKind.HANDOFF else None


def _would_repeat(last: Step, key: StepKey) -> bool:
    """A model that calls a workflow again must not bring staff back. Two nodes within one call are the author's."""
    return last.key.calls_around != key.calls_around or "repeated" in last.result


async def hand_over(
    shared: Shared, place: StepKey, reason: str, patience: timedelta, *, by_model: bool, in_a_models_call: bool
) -> bool:
    """Returns whether staff came, once the conversation is back. Until then this raises Halt, and the run waits."""
    run, journal, key = shared.run, shared.journal, place.wait(StepKind.HANDOFF)
    if key not in journal.steps:
        journal.check_may_begin()
        shared.stop_signal.check()
        if not is_possible(run.policy):
            raise Failure(UNREACHABLE, code=ErrorCode.NOBODY_TO_ASK)
        asked_by = Handover.AskedBy.MODEL if by_model else Handover.AskedBy.NODE
        seconds = min(patience, LONGEST_SILENCE).total_seconds()
        request = {"reason": reason.strip()[:MAX_REASON], "timeout": seconds, "asked_by": asked_by.value}
        wait = journal.new_wait(key, StepKind.HANDOFF, request)
        # A run that only shows what would happen calls nobody, and goes on as if staff had handed back.
        if not run.policy.sends_writes or run.source == Source.NODE_TEST:
            finish(wait, {"decision": waits.SKIP, "by": Step.NOBODY})
        elif in_a_models_call and (last := just_ended(journal, key)) and _would_repeat(last, key):
            finish(wait, last.result | {"repeated": True})
        journal.record_behind(wait)
    if journal.steps[key].was_left_unanswered:
        raise Halt(WITH_STAFF)
    return shared.gate.decisions.on(key, Halt(WITH_STAFF)) != waits.NOBODY_CAME
