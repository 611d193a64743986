"""Rate limits, counted in Redis so that they hold across processes. These calls block."""

from collections.abc import Iterable
from functools import cache

import limits
from limits.storage import RedisStorage
from limits.strategies import MovingWindowRateLimiter

from tools.values import fingerprint
from workflows.runtime import redis

PREFIX = "callboard:rate"


@cache
def _limiter() -> MovingWindowRateLimiter:
    pool = redis.blocking_client().connection_pool
    return MovingWindowRateLimiter(RedisStorage("redis://", connection_pool=pool, key_prefix=PREFIX))


def spend(rate: str, *who: str) -> bool:
    """Counts one use, unless that would pass the rate, or one of several."""
    windows, key = limits.parse_many(rate), fingerprint(*who)
    has_room = len(windows) == 1 or all(_limiter().test(window, key) for window in windows)
    return has_room and all(_limiter().hit(window, key) for window in windows)


def forget(rate: str, *who: str) -> None:
    for window in limits.parse_many(rate):
        _limiter().clear(window, fingerprint(*who))


def forget_at_any_rate(spenders: Iterable[tuple[str, ...]]) -> None:
    marks, client = {fingerprint(*who).encode() for who in spenders}, redis.blocking_client()
    for key in client.scan_iter(f"{PREFIX}*", count=1000):
        if marks.intersection(key.split(b"/")):
            client.delete(key)
