"""Runs ORM work for async code on a few long-lived threads, so that a thousand runs need only a few connections."""

import asyncio
import contextvars
import re
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError, connection

from tools.base.phrases import t

P = ParamSpec("P")
T = TypeVar("T")

UNAVAILABLE = (OperationalError, InterfaceError)
PATIENCE_SECONDS = 600
CHECK_AFTER_IDLE_SECONDS = 0.5

_thread = threading.local()
_right_of_way = threading.Lock()


@cache
def _work_to_do() -> SimpleQueue[Callable[[], None]]:
    """The threads' queue. A ThreadPoolExecutor's second future, with its locks, would cost as much as a statement."""
    queue = SimpleQueue[Callable[[], None]]()

    def serve() -> None:
        while True:
            queue.get()()

    # SQLite has one writer at a time: more threads would only sleep on its lock.
    for number in range(1 if connection.vendor == "sqlite" else 4):
        threading.Thread(target=serve, name=f"database_{number}", daemon=True).start()
    return queue


async def run(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    done: asyncio.Future[T] = loop.create_future()

    def in_thread() -> None:
        with _right_of_way:
            if done.cancelled():
                return
        outcome: tuple[Callable[[Any], None], object]
        try:
            outcome = done.set_result, context.run(_on_this_thread, work, *args, **kwargs)
        except BaseException as error:  # noqa: BLE001  (whoever awaits it gets it)
            outcome = done.set_exception, error
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(_settle, done, *outcome)

    _work_to_do().put(in_thread)
    return await done


def _settle(done: asyncio.Future[T], setter: Callable[[Any], None], value: object) -> None:
    if not done.cancelled():
        setter(value)


def urgently(work: Callable[[], T]) -> T:
    """Does the work on the calling thread and its own connection, so it does not wait its turn behind `run`.

    SQLite gives its lock to whoever asks at the right instant, so there `run` also starts nothing new meanwhile.
    """
    with _right_of_way if connection.vendor == "sqlite" else nullcontext():
        return _on_this_thread(work)


def _on_this_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    was_idle = time.monotonic() - getattr(_thread, "used_at", 0) > CHECK_AFTER_IDLE_SECONDS
    if was_idle and connection.connection and not connection.is_usable():  # the server may have restarted
        connection.close()
    try:
        return work(*args, **kwargs)
    except UNAVAILABLE:
        connection.close()  # the next piece of work connects afresh
        raise
    finally:
        _thread.used_at = time.monotonic()


async def aside(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """For rare work that is slow or also waits for Redis. It gets a thread and a connection of its own."""

    def in_thread() -> T:
        try:
            return work(*args, **kwargs)
        finally:
            connection.close()

    return await asyncio.to_thread(in_thread)


async def patiently(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Like `run`, but retries while the database is down, so that a result is not lost.

    The work must be safe to repeat.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return await run(work, *args, **kwargs)
        except UNAVAILABLE:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.5)


def trouble(error: BaseException) -> str:
    """Describes a database error in words that are safe to show to any caller."""
    if re.search("disk is full|No space left|disk I/O error", str(error)):
        return t("The database cannot be written: its disk is full or failing. Nothing that was accepted is lost.")
    return t("The database is not available. Try again shortly.")
