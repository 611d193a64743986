"""Stops a run without tearing a write: only work that opted in is interrupted."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from workflows.engine.contract import Halt


class Brake:
    def __init__(self) -> None:
        self.has_halted_work = False
        self._engaged = False
        self._under_way: set[asyncio.Timeout] = set()

    def engage(self) -> None:
        self._engaged = True
        while self._under_way:
            self._under_way.pop().reschedule(0)

    def check(self) -> None:
        if self._engaged:
            self.has_halted_work = True
            raise Halt

    @asynccontextmanager
    async def interruptible(self) -> AsyncIterator[None]:
        self.check()
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._under_way.add(scope)
                yield
        except TimeoutError:
            if scope.expired():
                self.check()
            raise
        finally:
            self._under_way.discard(scope)
