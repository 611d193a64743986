"""Rate limits, counted in Redis so that they hold across processes."""

import limits
from limits.aio.storage import RedisStorage
from limits.aio.strategies import MovingWindowRateLimiter

from tools.loops import per_loop
from tools.values import fingerprint
from workflows.runtime import redis


@per_loop
def _limiter() -> MovingWindowRateLimiter:
    pool = redis.client().connection_pool
    storage = RedisStorage(
        "async+redis://",
        implementation="redispy",
        key_prefix="callboard:rate",
        connection_pool=pool,  # type: ignore[arg-type]  # documented, but missing from the annotation
    )
    return MovingWindowRateLimiter(storage)


async def spend(rate: str, *who: str) -> bool:
    """Counts one use, unless that would pass the rate."""
    return await _limiter().hit(limits.parse(rate), fingerprint(*who))


async def forget(rate: str, *who: str) -> None:
    await _limiter().clear(limits.parse(rate), fingerprint(*who))
