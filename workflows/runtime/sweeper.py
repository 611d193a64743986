"""Keeps leases alive, and steps in when a run is overdue: a dead worker, a lost message or a stale approval."""

import logging
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from workflows.models import Run, Status
from workflows.runtime import lifecycle
from workflows.runtime.journal import LEASE

logger = logging.getLogger(__name__)

MAX_RECOVERIES = 5
BATCH = 200

Lease = tuple[UUID, int]  # a run and its fence


def renew(leases: Collection[Lease]) -> set[Lease]:
    """Renews one worker's leases together. Returns those whose runs may go on."""
    runs = Run.objects.filter(id__in=[run_id for run_id, _ in leases], status=Status.RUNNING)
    held = {
        (run_id, fence): ending
        for run_id, fence, ending in runs.values_list("id", "fence", "ending")
        if (run_id, fence) in leases
    }
    runs.filter(id__in=[run_id for run_id, _ in held]).update(due_at=timezone.now() + LEASE)
    return {lease for lease, ending in held.items() if not ending}


def overdue() -> list[UUID]:
    return list(Run.objects.filter(due_at__lt=timezone.now()).order_by("due_at").values_list("id", flat=True)[:BATCH])


@transaction.atomic
def rescue(run_id: UUID) -> None:
    run = lifecycle.locked(run_id)
    if not run.due_at or run.due_at > timezone.now():
        return  # another sweeper was first
    if run.status == Status.WAITING:
        lifecycle.stop(run)
        return
    if run.status == Status.RUNNING:
        logger.warning("Run %s lost its worker.", run.id)
        run.recoveries += 1
        if run.recoveries >= MAX_RECOVERIES and not run.ending:
            # It is played once more, starting nothing new, so that the conversation learns what was done.
            run.ending, run.error = Status.FAILED, f"The run lost its worker {run.recoveries} times, and was given up."
        elif run.recoveries > MAX_RECOVERIES:
            lifecycle.rest_without_a_worker(run)
            return
    lifecycle.enqueue(run)
