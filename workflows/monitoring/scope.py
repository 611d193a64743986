"""Which runs a figure is about. The dashboard and the list of runs both ask here, so that they agree."""

from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any, Literal, get_args
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from workflows.models import (
    Audience,
    Handover,
    Release,
    Result,
    Review,
    Run,
    RunFigures,
    Status,
    Step,
    ToolFigures,
    sources_with,
)
from workflows.runtime.store import waits

Figure = Literal[
    "all",
    "failed",
    "calling",
    "valid",
    "invalid",
    "tool_errors",
    "stopped",
    "stopped_by_taken_from",
    "stopped_by_facts",
    "stopped_by_rules",
    "stopped_by_once_per",
    "slowest",
    "tokens",
    "cost",
    "rated_up",
    "rated_down",
    "reviewed",
    "tested",
]

_OF_CALLS = {
    "calling": Q(calls__gt=0),
    "valid": Q(valid_first_tries__gt=0),
    "invalid": Q(valid_first_tries__lt=F("first_tries")),
    "tool_errors": Q(errors__gt=0),
}
STOPPED_BY = tuple(figure for figure in get_args(Figure) if figure.startswith("stopped_by_"))
_OF_GUARDS = {name: Q(**{f"{name}__gt": 0}) for name in STOPPED_BY}
_OF_GUARDS["stopped"] = reduce(or_, _OF_GUARDS.values())
_OF_RUNS = {
    "failed": Q(status=Status.FAILED),
    "slowest": Q(seconds__isnull=False),
    "tokens": Q(tokens__isnull=False),
    "cost": Q(cost__isnull=False),
    "rated_up": Q(rating="up"),
    "rated_down": Q(rating="down"),
}
_RANKED_BY = {"slowest": "seconds", "tokens": "tokens", "cost": "cost"}
MAX_RANKED = 1000  # sorting them all would read every run's wide row


def order_for(figure: Figure | None) -> str:
    """The field by which to sort the runs behind a figure.

    Sorting by the figures' id puts the latest to end first, and lets the database stop after one page.
    """
    return "-created_at" if figure in (None, "tested") else f"-figures__{_RANKED_BY.get(figure or '', 'id')}"


@dataclass(frozen=True)
class Scope:
    workflow: str = ""
    release: UUID | None = None
    tool: str = ""
    since: datetime | None = None
    slugs: list[str] | None = None  # the only workflows that the reader reaches, if they are limited

    def whatever_the_tool(self) -> QuerySet[RunFigures]:
        return RunFigures.objects.filter(**self._conditions(""))

    def runs(self) -> QuerySet[RunFigures]:
        return self.whatever_the_tool().filter(tools__tool=self.tool) if self.tool else self.whatever_the_tool()

    def tools(self) -> QuerySet[ToolFigures]:
        rows = ToolFigures.objects.filter(**self._conditions("of__"))
        return rows.filter(tool=self.tool) if self.tool else rows

    def reviews(self) -> QuerySet[Review]:
        return Review.objects.filter(Exists(self.runs().filter(run=OuterRef("run"))), was_right__isnull=False)

    def handovers(self) -> QuerySet[Handover]:
        since = {"started_at__gte": self.since} if self.since else {}
        real = Handover.objects.filter(conversation__tester=None, **self._of_releases("conversation__"), **since)
        return real.filter(conversation__in=self.runs().values("conversation")) if self.tool else real

    def waits_for_staff(self) -> QuerySet[Step]:
        """Those that are open, in real users' runs."""
        since = {"started_at__gte": self.since} if self.since else {}
        of_users = {"run__source__in": sources_with(is_metered=True, asks_staff=False)}
        own = waits.open_for(Audience.STAFF).filter(**of_users, **self._of_releases("run__"), **since)
        return own.filter(run__conversation__in=self.runs().values("conversation")) if self.tool else own

    def results(self) -> QuerySet[Result]:
        """The scored test results in this scope. There are none for a single tool, as a case is scored as a whole."""
        since = {"evaluation__created_at__gte": self.since} if self.since else {}
        is_no_experiment = Q(evaluation__model="") & (Q(evaluation__rewording=None) | Q(evaluation__is_accepted=True))
        own = Result.objects.filter(is_no_experiment, **self._of_releases("evaluation__"), **since)
        scored = own.filter(right_calls__isnull=False)
        return scored.none() if self.tool else scored

    def behind(self, figure: Figure) -> QuerySet[Run]:
        if figure == "tested":
            return Run.objects.filter(id__in=self.results().values("run"))
        if figure == "reviewed":
            return Run.objects.filter(id__in=self.reviews().values("run"))
        if figure in _OF_GUARDS or (self.tool and figure in _OF_CALLS):
            return Run.objects.filter(figures__in=self.tools().filter((_OF_CALLS | _OF_GUARDS)[figure]).values("of"))
        rows = self.runs().filter((_OF_CALLS | _OF_RUNS).get(figure, Q()))
        if figure in _RANKED_BY:
            rows = rows.order_by(f"-{_RANKED_BY[figure]}")[:MAX_RANKED]
        return Run.objects.filter(figures__in=rows)

    def _conditions(self, path: str) -> dict[str, Any]:
        since = {f"{path}began__gte": int(self.since.timestamp())} if self.since else {}
        return self._of_releases(path) | since

    def _of_releases(self, path: str) -> dict[str, Any]:
        wanted: dict[str, Any] = {f"{path}release": self.release} if self.release else {}
        if self.workflow:
            wanted[f"{path}release__in"] = Release.objects.filter(workflow__slug=self.workflow)
        if self.slugs is not None:
            wanted[f"{path}release__workflow__slug__in"] = self.slugs
        return wanted
