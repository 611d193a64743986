"""Which runs a figure is about. The dashboard and the list of runs both ask here, so that they agree."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import F, Q, QuerySet

from workflows.models import Release, Result, Review, Run, RunFigures, Status, ToolFigures

Figure = Literal[
    "all",
    "failed",
    "calling",
    "invalid",
    "tool_errors",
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
    "invalid": Q(valid_first_tries__lt=F("first_tries")),
    "tool_errors": Q(errors__gt=0),
}
_OF_RUNS = {
    "failed": Q(status=Status.FAILED),
    "slowest": Q(seconds__isnull=False),
    "tokens": Q(tokens__isnull=False),
    "cost": Q(cost__isnull=False),
    "rated_up": Q(rating="up"),
    "rated_down": Q(rating="down"),
    "reviewed": Q(run__review__isnull=False),
}
_ORDERS = {"slowest": "-figures__seconds", "tokens": "-figures__tokens", "cost": "-figures__cost"}


def order_for(figure: Figure | None) -> str:
    return _ORDERS.get(figure or "", "-created_at")


@dataclass(frozen=True)
class Scope:
    workflow: str = ""
    release: UUID | None = None
    tool: str = ""
    since: datetime | None = None

    def whatever_the_tool(self) -> QuerySet[RunFigures]:
        return RunFigures.objects.filter(**self._conditions(""))

    def runs(self) -> QuerySet[RunFigures]:
        return self.whatever_the_tool().filter(tools__tool=self.tool) if self.tool else self.whatever_the_tool()

    def tools(self) -> QuerySet[ToolFigures]:
        rows = ToolFigures.objects.filter(**self._conditions("of__"))
        return rows.filter(tool=self.tool) if self.tool else rows

    def reviews(self) -> QuerySet[Review]:
        tool = {"run__figures__tools__tool": self.tool} if self.tool else {}
        return Review.objects.filter(run__figures__isnull=False, **self._conditions("run__figures__"), **tool)

    def results(self) -> QuerySet[Result]:
        """A case is scored as a whole, so it says nothing of one tool."""
        since = {"evaluation__created_at__gte": self.since} if self.since else {}
        scored = Result.objects.filter(right_calls__isnull=False, **self._of_releases("evaluation__"), **since)
        return scored.none() if self.tool else scored

    def behind(self, figure: Figure) -> QuerySet[Run]:
        if figure == "tested":
            return Run.objects.filter(id__in=self.results().values("run"))
        if self.tool and figure in _OF_CALLS:
            return Run.objects.filter(id__in=self.tools().filter(_OF_CALLS[figure]).values("of__run"))
        return Run.objects.filter(id__in=self.runs().filter((_OF_CALLS | _OF_RUNS).get(figure, Q())).values("run"))

    def _conditions(self, path: str) -> dict[str, Any]:
        since = {f"{path}began__gte": int(self.since.timestamp())} if self.since else {}
        return self._of_releases(path) | since

    def _of_releases(self, path: str) -> dict[str, Any]:
        wanted: dict[str, Any] = {f"{path}release": self.release} if self.release else {}
        if self.workflow:
            wanted[f"{path}release__in"] = Release.objects.filter(workflow__slug=self.workflow)
        return wanted
