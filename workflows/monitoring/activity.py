"""Each workflow's recent runs, and what in it needs a person. Its queries do not grow in number with the workflows."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import Count, F, Max, Q, QuerySet, Sum
from django.utils import timezone

from workflows.actions import connections
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.models import Audience, Firing, Handover, Notification, Release, RunFigures, Status
from workflows.runtime.store import waits

DAYS = 7
DAY = 86_400


@dataclass
class Activity:
    runs: list[int]  # real and finished, in each 24 hours, the latest last
    last_run_at: datetime | None = None  # within those days
    waiting: int = 0  # for staff, now
    tool_to_connect: str | None = None  # only an admin is told
    # These are of the last 24 hours.
    failed: int = 0
    unsent_notifications: int = 0
    refused_triggers: int = 0


def by_workflow(principal: Principal) -> dict[str, Activity]:
    """By slug. A workflow in which nothing has happened is left out."""
    principal.require(Permission.VIEW_WORKFLOWS)
    now, found = timezone.now(), defaultdict[str, Activity](lambda: Activity([0] * DAYS))
    _add_runs(principal, found, int(now.timestamp()))

    def counted(rows: QuerySet[Any], workflow: str, amount: Count | Sum | None = None) -> list[tuple[str, int]]:
        slug = f"{workflow}__slug"
        return list(rows.filter(principal.within_reach(slug)).values_list(slug).annotate(n=amount or Count("pk")))

    since = now - timedelta(seconds=DAY)
    unanswered = Handover.objects.filter(ended_at=None, waiting_since__isnull=False)
    steps = counted(waits.open_for(Audience.STAFF), "run__release__workflow")
    for slug, count in steps + counted(unanswered, "conversation__release__workflow"):
        found[slug].waiting += count
    # The first condition is that of an index, which SQLite uses only if a query repeats it.
    unsent = Notification.objects.filter(~Q(state="sent"), state=Notification.State.FAILED, tried_at__gte=since)
    for slug, count in counted(unsent, "workflow"):
        found[slug].unsent_notifications = count
    refused = Firing.objects.filter(outcome=Firing.Outcome.REFUSED, at__gte=since)
    for slug, count in counted(refused, "trigger__workflow", Sum("count")):
        found[slug].refused_triggers = count
    for slug, tool in connections.awaiting_an_admin(principal).items():
        found[slug].tool_to_connect = tool
    return dict(sorted(found.items()))


def _add_runs(principal: Principal, found: defaultdict[str, Activity], now: int) -> None:
    """The rows are grouped by release, as joining each of them to its workflow would take longer than counting it."""
    releases = Release.objects.filter(principal.within_reach("workflow__slug"), number__isnull=False)
    figures = RunFigures.objects.filter(began__gt=now - DAYS * DAY, began__lte=now)
    days = (
        (figures if principal.slugs is None else figures.filter(release__in=releases))
        .annotate(age=(now - F("began")) / DAY)
        .values_list("release", "age")
        .annotate(count=Count("pk"), failed=Count("pk", filter=Q(status=Status.FAILED)), last=Max("began"))
    )
    rows = list(days)
    slugs = dict(releases.values_list("id", "workflow__slug"))
    for release, age, count, failed, last in rows:
        if release in slugs:
            activity, at = found[slugs[release]], datetime.fromtimestamp(last, UTC)
            activity.runs[-1 - age] += count
            activity.failed += 0 if age else failed
            activity.last_run_at = max(at, activity.last_run_at or at)
