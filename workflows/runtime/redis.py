"""Connections to Redis. Nothing there is the only copy: SQL is the record."""

from functools import cache

from django.conf import settings
from redis import Redis as BlockingRedis
from redis.asyncio import BlockingConnectionPool, Redis

from tools.loops import per_loop

TIMEOUT = 5


@per_loop
def client() -> Redis:
    # The default pool raises when it is full. This one waits.
    pool = BlockingConnectionPool.from_url(
        settings.REDIS_URL, max_connections=32, decode_responses=True, socket_timeout=TIMEOUT
    )
    return Redis(connection_pool=pool)


def listener() -> Redis:
    """Without a timeout, which would end a subscription whenever it fell quiet."""
    return Redis.from_url(settings.REDIS_URL, decode_responses=True, socket_timeout=None)


@cache
def blocking_client() -> BlockingRedis:
    return BlockingRedis.from_url(settings.REDIS_URL, socket_timeout=TIMEOUT, socket_connect_timeout=TIMEOUT)
