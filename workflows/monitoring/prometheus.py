"""The metrics, in Prometheus's text format."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from django.db.models import Count
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from workflows.engine.steps import StepKind
from workflows.models import IS_DUE, MOVING, Audience, Run, Step
from workflows.monitoring import counters
from workflows.runtime.store import database, waits

_COUNTERS = {
    "runs": ("Real runs that ended.", ["status"]),
    "tool_calls": ("Calls of tools.", ["tool", "outcome"]),
    "first_tries": ("Calls by models, less their corrections.", ["tool", "valid"]),
    "tokens": ("Tokens, as providers counted them.", ["model", "type"]),
    "cost": ("The cost of the models that have prices.", ["model"]),
}


@dataclass
class _Reading(Collector):
    totals: dict[counters.Series, float]
    gauges: list[Metric]

    def collect(self) -> Iterator[Metric]:
        for name, (meaning, labels) in _COUNTERS.items():
            family = CounterMetricFamily(f"callboard_{name}", meaning, labels=["workflow", *labels])
            for values, total in self._named(name):
                family.add_metric(values, total)
            yield family
        times = HistogramMetricFamily(
            "callboard_run_seconds", "End-to-end time, without waits for a person.", labels=["workflow"]
        )
        for (slug,), total in self._named("seconds"):
            counts = accumulate(self.totals.get(("bucket", slug, str(bound)), 0) for bound in counters.BUCKETS)
            times.add_metric([slug], list(zip(map(floatToGoString, counters.BUCKETS), counts, strict=True)), total)
        yield times
        yield from self.gauges

    def _named(self, name: str) -> list[tuple[counters.Series, float]]:
        return sorted((series[1:], total) for series, total in self.totals.items() if series[0] == name)


def _gauges() -> list[Metric]:
    runs = dict(Run.objects.filter(IS_DUE, status__in=MOVING).values_list("status").annotate(Count("id")))
    moving = GaugeMetricFamily("callboard_moving_runs", "Runs of any kind, now.", labels=["status"])
    for status in MOVING:
        moving.add_metric([status.value], runs.get(status, 0))
    steps = dict(Step.objects.filter(finished_at=None).values_list("kind").annotate(Count("id")))
    pending = GaugeMetricFamily("callboard_pending_decisions", "What waits for a person, now.", labels=["kind"])
    timed = GaugeMetricFamily("callboard_timers", "What waits for a time or an event, now.", labels=["kind"])
    for kind, usual in waits.KINDS.items():
        # Nobody decides a hand-over, so its audience is the system, but it does wait for a person.
        is_timer = usual.audience == Audience.SYSTEM and kind != StepKind.HANDOFF
        (timed if is_timer else pending).add_metric([kind], steps.get(kind, 0))
    return [moving, pending, timed]


async def exposition() -> bytes:
    return generate_latest(_Reading(await counters.totals(), await database.run(_gauges)))
