"""Runs ORM work for async code on a few long-lived threads, so that a thousand runs need only a few connections."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError, connection

P = ParamSpec("P")
T = TypeVar("T")

UNAVAILABLE = (OperationalError, InterfaceError)


@cache
def _threads() -> ThreadPoolExecutor:
    # SQLite has one writer at a time: more threads would only sleep on its lock.
    return ThreadPoolExecutor(1 if connection.vendor == "sqlite" else 4, "database")


async def run(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    def in_thread() -> T:
        try:
            return work(*args, **kwargs)
        except UNAVAILABLE:
            connection.close()  # the next piece of work connects afresh
            raise

    return await asyncio.get_running_loop().run_in_executor(_threads(), in_thread)
