"""Running totals for Prometheus. Redis holds them, so every process adds to the same ones and erasure lowers none."""

import json
from collections import defaultdict
from contextlib import suppress
from math import inf

from redis import RedisError

from workflows.models import Status
from workflows.monitoring.ending import Ending
from workflows.runtime.store import redis

KEY = "callboard:counters"
BUCKETS = (0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0, inf)

_ADD = "for n = 1, #ARGV, 2 do redis.call('HINCRBYFLOAT', KEYS[1], ARGV[n], ARGV[n + 1]) end"

Series = tuple[str, ...]  # a name, and then its labels' values


def add(endings: list[Ending]) -> None:
    sums = defaultdict[Series, float](float)
    for ending in endings:
        for series, amount in _amounts(ending).items():
            sums[series] += amount
    pairs = (part for series, amount in sums.items() for part in (json.dumps(series), amount))
    with suppress(RedisError):
        redis.blocking_client().eval(_ADD, 1, KEY, *pairs)


def _amounts(ending: Ending) -> dict[Series, float]:
    slug, amounts = ending.plan.graph.slug, defaultdict[Series, float](float)
    amounts["runs", slug, ending.run.status] = 1
    if ending.run.status != Status.CANCELLED:
        amounts["seconds", slug] = ending.seconds
        amounts["bucket", slug, str(next(bound for bound in BUCKETS if ending.seconds <= bound))] = 1
    for tool, counts in ending.call_counts.items():
        amounts["tool_calls", slug, tool, "ok"] = counts["sent"] - counts["errors"]
        amounts["tool_calls", slug, tool, "error"] = counts["errors"]
        amounts["tool_calls", slug, tool, "not_sent"] = counts["calls"] - counts["sent"]
        amounts["first_tries", slug, tool, "true"] = counts["valid_first_tries"]
        amounts["first_tries", slug, tool, "false"] = counts["first_tries"] - counts["valid_first_tries"]
    for usage in ending.usages:
        if usage.tokens:
            amounts["tokens", slug, usage.model.name, "input"] += usage.read
            amounts["tokens", slug, usage.model.name, "output"] += usage.written
        if usage.cost is not None:
            amounts["cost", slug, usage.model.name] += usage.cost
    return amounts


async def totals() -> dict[Series, float]:
    stored = await redis.client().hgetall(KEY)
    return {tuple(json.loads(series)): float(total) for series, total in stored.items()}
