"""All that the dashboard shows, in a few passes over the figures."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from math import ceil
from typing import Any
from uuid import UUID

from django.db.models import Count, F, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from workflows.models import Release
from workflows.monitoring import staff
from workflows.monitoring.figures import CALL_SUMS, RUN_SUMS, Figures, Share, Sums, from_sums, share_of
from workflows.monitoring.scope import STOPPED_BY, Scope

HOUR, DAY = 3600, 86_400
MAX_SLOTS = 100


@dataclass(frozen=True)
class Slot:
    start: datetime
    figures: Figures


@dataclass(frozen=True)
class ReleaseFigures:
    id: UUID
    workflow: str
    number: int | None
    figures: Figures


@dataclass(frozen=True)
class ToolCalls:
    tool: str
    calls: int
    valid_first_tries: Share
    errors: Share
    stopped: dict[str, int]  # by each guard that stopped any, under the name of its figure


@dataclass(frozen=True)
class Dashboard:
    figures: Figures
    calling: Share  # of conversations
    reviewed: Share  # runs whose calls a reviewer found right
    tested: Share  # cases of test sets with the right calls
    staff: staff.StaffFigures
    slot_seconds: int
    slots: list[Slot]
    releases: list[ReleaseFigures]
    tools: list[ToolCalls]


class _Group:
    def __init__(self) -> None:
        self.sums: Sums = {}
        self.seconds: list[float] = []

    def add(self, sums: Sums, seconds: list[float]) -> None:
        self.sums |= {name: self.sums.get(name, 0) + value for name, value in sums.items() if value is not None}
        self.seconds += seconds

    def figures(self) -> Figures:
        return from_sums(self.sums, self.seconds)


def of(scope: Scope) -> Dashboard:
    assert scope.since
    start = int(scope.since.timestamp())
    length = max(int(timezone.now().timestamp()) - start, 0) + 1
    width = HOUR if length <= 2 * DAY else DAY * ceil(length / DAY / MAX_SLOTS)
    whole, by_slot, by_release = _Group(), defaultdict[int, _Group](_Group), defaultdict[UUID, _Group](_Group)
    for (slot, release), cell in _cells(scope, start, width).items():
        for group in (whole, by_slot[slot], by_release[UUID(release)]):
            group.add(cell.sums, cell.seconds)
    releases = Release.objects.filter(id__in=by_release).order_by("workflow__slug", "-number")
    return Dashboard(
        figures=whole.figures(),
        calling=_calling(scope),
        reviewed=share_of(scope.reviews(), "was_right"),
        tested=share_of(scope.results(), "right_calls"),
        staff=staff.of(scope),
        slot_seconds=width,
        slots=[
            Slot(datetime.fromtimestamp(start + slot * width, UTC), by_slot[slot].figures())
            for slot in range(ceil(length / width))
        ],
        releases=[
            ReleaseFigures(release_id, slug, number, by_release[release_id].figures())
            for release_id, slug, number in releases.values_list("id", "workflow__slug", "number")
        ],
        tools=_tools(scope),
    )


def _cells(scope: Scope, start: int, width: int) -> dict[tuple[int, str], _Group]:
    """Sums the figures for each time slot and release.

    The release's id is read as text, as making a UUID for every run is slow.
    """
    runs = scope.runs().annotate(slot=(F("began") - start) / width, version=Cast("release", TextField()))
    of_the_tool = {name: Sum(f"tools__{name.removeprefix('all_')}") for name in CALL_SUMS}
    cells = defaultdict[tuple[int, str], _Group](_Group)
    for sums in _sums_by(runs, ("slot", "version"), RUN_SUMS | (of_the_tool if scope.tool else CALL_SUMS)):
        cells[sums.pop("slot"), sums.pop("version")].add(sums, [])
    for slot, release, seconds in runs.values_list("slot", "version", "seconds"):
        if seconds is not None:
            cells[slot, release].seconds.append(seconds)
    return cells


def _sums_by(rows: QuerySet[Any], fields: tuple[str, ...], sums: Sums) -> list[Sums]:
    return list(rows.values(*fields).annotate(**sums).order_by(*fields))


def _calling(scope: Scope) -> Share:
    calling = Count("conversation", distinct=True, filter=Q(calls__gt=0))
    everyone = Count("conversation", distinct=True)
    if scope.tool:
        return Share(**scope.runs().aggregate(count=calling), **scope.whatever_the_tool().aggregate(of=everyone))
    return Share(**scope.runs().aggregate(count=calling, of=everyone))


def _tools(scope: Scope) -> list[ToolCalls]:
    wanted = CALL_SUMS | {f"all_{name}": Sum(name) for name in STOPPED_BY}
    return [
        ToolCalls(
            sums["tool"],
            sums["all_calls"],
            Share(sums["all_valid_first_tries"], sums["all_first_tries"]),
            Share(sums["all_errors"], sums["all_sent"]),
            {name: sums[f"all_{name}"] for name in STOPPED_BY if sums[f"all_{name}"]},
        )
        for sums in sorted(_sums_by(scope.tools(), ("tool",), wanted), key=lambda sums: -sums["all_calls"])
    ]
