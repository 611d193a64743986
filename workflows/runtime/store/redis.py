"""Connections to Redis. Nothing there is the only copy: SQL is the record."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from django.conf import settings
from django.db import transaction
from redis import Redis as BlockingRedis
from redis import RedisError
from redis.asyncio import BlockingConnectionPool, ConnectionPool, Redis

from tools.base.event_loop import per_loop

TIMEOUT = 5

Command = tuple[Any, ...]

_outbox = ThreadPoolExecutor(1, "outbox")


@per_loop
def client() -> Redis:
    # The default pool raises when it is full. This one waits.
    pool = BlockingConnectionPool.from_url(
        settings.REDIS_URL, max_connections=32, decode_responses=True, socket_timeout=TIMEOUT
    )
    return Redis(connection_pool=pool)


class Line:
    """A connection for one sender, which saves the pool's and the client's work for every command."""

    def __init__(self) -> None:
        self._pool = ConnectionPool.from_url(settings.REDIS_URL, socket_timeout=None, protocol=2)
        self._connection = self._pool.make_connection()  # type: ignore[no-untyped-call]

    async def send(self, commands: list[Command]) -> Any:
        """Sends the commands together, and returns the last one's reply. Wait for it before sending more."""
        try:
            async with asyncio.timeout(TIMEOUT):
                await self._pool.ensure_connection(self._connection)
                await self._connection.send_packed_command(self._connection.pack_commands(commands))
                return [await self._connection.read_response() for _ in commands][-1]
        except (RedisError, OSError) as error:  # a TimeoutError is an OSError
            await self._connection.disconnect(nowait=True)  # or a later command would get an unread reply
            raise RedisError(str(error)) from error


def listener() -> Redis:
    """A client for subscriptions. It has no timeout, which would end a subscription whenever it fell quiet."""
    return Redis.from_url(settings.REDIS_URL, decode_responses=True, socket_timeout=None, protocol=2)


@cache
def blocking_client() -> BlockingRedis:
    return BlockingRedis.from_url(settings.REDIS_URL, socket_timeout=TIMEOUT, socket_connect_timeout=TIMEOUT)


def after_commit(send: Callable[[], None]) -> None:
    """Calls `send` after the commit, for a message that is safe to lose.

    A separate thread sends it, so that no database work waits for Redis.
    """

    def send_unless_stale(committed_at: float) -> None:
        if time.monotonic() - committed_at < TIMEOUT:  # by then the sweeper or the listener has looked for itself
            send()

    transaction.on_commit(lambda: _outbox.submit(send_unless_stale, time.monotonic()))
