"""When a real run ends: writes its figures in the same transaction, and has its metrics and spans sent."""

import logging
import time
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.db import transaction
from django.dispatch import receiver

from workflows.models import Audience, Run, RunFigures, Status, Step, ToolFigures
from workflows.monitoring import counters, measuring, span_jobs
from workflows.monitoring.ending import Ending
from workflows.runtime.store import database, lifecycle, plans, statements

logger = logging.getLogger(__name__)

REPORT_EVERY_SECONDS = 0.25  # runs that end sooner than this after a report share the next one

_unreported = deque[Ending]()
_reporter = ThreadPoolExecutor(1, "reporter")  # so that no database thread waits for Redis


@receiver(lifecycle.run_ended)
def record(run: Run, steps: list[Step], **_: object) -> None:
    if not run.policy.is_metered:
        return
    try:
        with transaction.atomic():
            ending = _write_figures(run, steps)
    except database.UNAVAILABLE:
        raise
    except Exception:  # a run must be able to end without its figures
        logger.exception("Run %s could not be measured.", run.id, extra={"run_id": run.id})
    else:
        transaction.on_commit(lambda: _hand_over(ending), robust=True)


def _write_figures(run: Run, steps: list[Step]) -> Ending:
    assert run.finished_at
    plan = plans.of_release(run.release_id)
    earlier = RunFigures.objects.filter(run=run).first() if run.fence > 1 else None
    began, fresh = run.created_at, steps
    if earlier:  # it failed, and was resumed
        fresh = [step for step in steps if step.finished_at and step.finished_at > earlier.ended_at]
        began = min((step.started_at for step in fresh if step.started_at > earlier.ended_at), default=run.finished_at)
        earlier.delete()
    seconds = measuring.seconds_without_waits(plan, fresh, began, run.finished_at)
    usages, by_tool = measuring.usages(plan, steps), measuring.call_counts(plan, steps)
    is_timed = run.status != Status.CANCELLED and not run.was_for_staff
    figures = RunFigures(
        run_id=run.id,
        release_id=run.release_id,
        conversation=run.conversation_id,
        began=int(run.created_at.timestamp()),
        ended_at=run.finished_at,
        status=run.status,
        rating=run.rating,
        seconds=seconds + ((earlier and earlier.seconds) or 0) if is_timed else None,
        replies=len(usages),
        tokens=_sum_if_all_known([usage.tokens for usage in usages]),
        cost=_sum_if_all_known([usage.cost for usage in usages]),
        needed_staff=None if run.policy.asks_staff else any(step.audience == Audience.STAFF for step in steps),
        **sum(by_tool.values(), Counter[str]()),
    )
    statements.insert(figures)
    if by_tool:
        figures_id = statements.figures_id(run.id)
        stopped = measuring.stopped_counts(steps)
        statements.insert(
            *(ToolFigures(of_id=figures_id, tool=tool, **by_tool[tool], **stopped[tool]) for tool in by_tool)
        )
    if earlier:
        usages, by_tool = measuring.usages(plan, fresh), measuring.call_counts(plan, fresh)
    ending = Ending(run, plan, fresh, began, run.finished_at, seconds, usages, by_tool)
    if settings.TRACES != "off":
        span_jobs.add(ending, since=earlier.ended_at if earlier else None)
    return ending


def _sum_if_all_known(values: Sequence[float | None]) -> float | None:
    return sum(filter(None, values)) if values and None not in values else None


def _hand_over(ending: Ending) -> None:
    _unreported.append(ending)
    _reporter.submit(_report)


def _report() -> None:
    if not (endings := [_unreported.popleft() for _ in range(len(_unreported))]):
        return
    for ending in endings:
        run = ending.run
        facts = {"workflow": ending.plan.graph.slug, "status": str(run.status), "seconds": round(ending.seconds, 3)}
        logger.info("Run %s ended.", run.id, extra={"run_id": run.id, **facts})
    try:
        counters.add(endings)
    except Exception:
        logger.exception("%s runs could not be counted.", len(endings))
    time.sleep(REPORT_EVERY_SECONDS)
