"""Callboard needs Redis 6.2, for GETDEL and exclusive ranges in streams. An older one would fail only in mid-run."""

from contextlib import suppress

from django.conf import settings
from redis import RedisError, ResponseError

from callboard.embedded_redis import is_before_6_2
from workflows.runtime.store import redis


def problem() -> str | None:
    """A message for the operator if Redis is too old. None if it is new enough, or does not answer."""
    try:
        # Tries a 6.2 command, as a hosted server may hide its version.
        redis.blocking_client().getdel("callboard:version-check")
        lacks_commands = False
    except (RedisError, ValueError) as error:
        lacks_commands = isinstance(error, ResponseError) and "unknown command" in str(error).lower()
        if not lacks_commands:
            return None
    found = version()
    if not lacks_commands and not is_before_6_2(found):
        return None
    remedy = "Upgrade the redis-server on PATH, or set" if settings.REDIS_SOCKET else "Upgrade it, or change"
    return f"Callboard needs Redis 6.2 or later, and this one is {found}. {remedy} REDIS_URL."


def version(if_hidden: str = "older") -> str:
    with suppress(RedisError, KeyError):
        return str(redis.blocking_client().info("server")["redis_version"])
    return if_hidden
