"""Keeps a second upload from repeating the writes of the first. Each row that could write leaves a mark."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from workflows.actions import rerunning
from workflows.models import FINISHED, Conversation, RowMark, SheetRow, Status, Step
from workflows.runtime.store import call_outcomes, plans

T = TypeVar("T")
AT_ONCE = 500

_WENT_WRONG = Q(row__state=SheetRow.State.STARTED, row__run__status__in=FINISHED) & (
    ~Q(row__run__status=Status.SUCCEEDED) | Q(row__run__has_failed_calls=True)
)


def taken(workflow_id: int, digests: Collection[str]) -> set[str]:
    """The digests of the rows that were run, or are yet to be. One that went wrong and wrote nothing does not count."""
    found: set[str] = set()
    for marks in _marks(workflow_id, digests):
        found.update(marks.exclude(id__in=_harmless(marks)).values_list("digest", flat=True))
    return found


def replace_harmless(workflow_id: int, digests: Collection[str]) -> None:
    """Gives up the earlier rows that went wrong and wrote nothing, so that only their new copies can run."""
    for marks in _marks(workflow_id, digests):
        # The lock keeps those runs from being resumed meanwhile.
        wrong = Conversation.objects.filter(id__in=marks.filter(_WENT_WRONG).values("row__run__conversation"))
        list(wrong.select_for_update().order_by("id").values_list("id"))
        harmless = _harmless(marks)
        SheetRow.objects.filter(mark__in=harmless).update(is_replaced=True)
        RowMark.objects.filter(id__in=harmless).delete()


def lift_unused(rows: QuerySet[SheetRow]) -> None:
    """Call it for rows that will never start."""
    RowMark.objects.filter(row__in=rows.filter(run=None, sheet__is_restored=False)).delete()


def lift_harmless(sheet_id: UUID) -> None:
    """Call it before a sheet is deleted, after which nothing shows which of its rows wrote."""
    ids = list(RowMark.objects.filter(_WENT_WRONG, row__sheet=sheet_id).values_list("id", flat=True))
    for some in batches(ids):
        RowMark.objects.filter(id__in=_harmless(RowMark.objects.filter(id__in=some))).delete()


def batches(items: Collection[T], size: int = AT_ONCE) -> Iterator[list[T]]:
    listed = list(items)
    return (listed[first : first + size] for first in range(0, len(listed), size))


def _marks(workflow_id: int, digests: Collection[str]) -> Iterator[QuerySet[RowMark]]:
    return (RowMark.objects.filter(workflow=workflow_id, digest__in=some) for some in batches(digests))


def _harmless(marks: QuerySet[RowMark]) -> list[int]:
    wrong = list(
        marks.filter(_WENT_WRONG, row__run__is_restored=False).values_list("id", "row__run", "row__run__release")
    )
    steps = defaultdict[UUID, list[Step]](list)
    for step in Step.objects.filter(run__in=[run for _, run, _ in wrong], kind__in=call_outcomes.KINDS).defer("raw"):
        steps[step.run_id].append(step)
    return [
        mark
        for mark, run, release in wrong
        if not rerunning.may_have_written(plans.of_release(release), call_outcomes.calls_in(steps[run]))
    ]
