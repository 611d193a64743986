"""How often conversations needed a person, and how long users waited for one."""

from dataclasses import dataclass

from django.db.models import Count, Q

from workflows.models import Handover
from workflows.monitoring.figures import Share, percentile
from workflows.monitoring.scope import Scope


@dataclass(frozen=True)
class StaffFigures:
    without_staff: Share  # of the conversations with a user
    # Seconds from a hand-over that the workflow asked for to staff's first reply.
    first_answer_p50: float | None
    first_answer_p95: float | None
    unanswered: Share  # of those hand-overs that were answered or timed out


def of(scope: Scope) -> StaffFigures:
    asked = scope.handovers().exclude(asked_by=Handover.AskedBy.STAFF)
    times = asked.filter(answered_at__isnull=False).values_list("started_at", "answered_at")
    seconds = sorted((answered - started).total_seconds() for started, answered in times if answered)
    timed_out = asked.filter(ending=Handover.Ending.TIMEOUT).count()
    unanswered = Share(timed_out, timed_out + len(seconds))
    return StaffFigures(_without_staff(scope), percentile(seconds, 50), percentile(seconds, 95), unanswered)


def _without_staff(scope: Scope) -> Share:
    """A conversation that waits for staff counts at once, although its run has no figures until it has finished."""
    handed_over, waiting = scope.handovers().values("conversation"), scope.waits_for_staff().values("run__conversation")
    others = scope.runs().exclude(conversation__in=handed_over).exclude(conversation__in=waiting)
    counts = others.filter(needed_staff__isnull=False).aggregate(
        all=Count("conversation", distinct=True),
        needing=Count("conversation", distinct=True, filter=Q(needed_staff=True)),
    )
    return Share(counts["all"] - counts["needing"], counts["all"] + handed_over.union(waiting).count())
