"""Wakes whoever cares about a run, in any process. A signal can be lost, so every listener also checks by itself.

A message on a channel has one signal a line: an id, and perhaps a tab and some news.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from itertools import chain
from uuid import UUID

from redis import RedisError

from tools.base.event_loop import per_loop
from workflows.runtime.store import redis

NEW_EVENTS = "callboard:new-events"  # its news is the events, unless they are large
AT_REST = "callboard:at-rest"  # a worker's news is the closing event, unless it is large
STOP = "callboard:stop"
ACCESS = "callboard:access"  # its signals name a person whose role or workflows have changed, or who was removed
# Its signals name a conversation with a new message. When a worker has begun one of its runs, the news is the run's id.
CONVERSATION = "callboard:conversation"

Callback = Callable[[str | None], None]


def send_on_commit(channel: str, subject: UUID | int, news: str = "") -> None:
    def publish() -> None:
        with suppress(RedisError):
            redis.blocking_client().publish(channel, f"{subject}\t{news}")

    redis.after_commit(publish)


class _Subscription:
    def __init__(self, channel: str) -> None:
        self.callbacks: defaultdict[str, list[Callback]] = defaultdict(list)
        self.has_tried = asyncio.Event()
        self._task = asyncio.create_task(self._receive(channel))

    async def _receive(self, channel: str) -> None:
        while True:
            with suppress(RedisError):
                async with redis.listener() as connection, connection.pubsub() as messages:
                    await messages.subscribe(channel)
                    async for message in messages.listen():
                        if message["type"] == "message":
                            self._deliver(message["data"])
                        else:
                            self._note_subscribed()
            self.has_tried.set()
            await asyncio.sleep(0.5)

    def _deliver(self, message: str) -> None:
        for signal in message.split("\n"):
            name, _, news = signal.partition("\t")
            for callback in self.callbacks.get(name, ()):
                callback(news)

    def _note_subscribed(self) -> None:
        self.has_tried.set()
        for callback in chain.from_iterable(self.callbacks.values()):
            callback(None)


@per_loop
def _subscriptions() -> dict[str, _Subscription]:
    return {}


def listening(channel: str, subject: UUID | int, callback: Callable[[], None]) -> AbstractAsyncContextManager[None]:
    """Calls back at each signal."""
    return receiving(channel, subject, lambda news: None if news is None else callback())


@asynccontextmanager
async def receiving(channel: str, subject: UUID | int, callback: Callback) -> AsyncIterator[None]:
    """Calls back with each signal's news, and with None when Redis is back and signals may have been missed."""
    subscriptions, name = _subscriptions(), str(subject)
    if channel not in subscriptions:
        subscriptions[channel] = _Subscription(channel)
    await subscriptions[channel].has_tried.wait()
    callbacks = subscriptions[channel].callbacks
    callbacks[name].append(callback)
    try:
        yield
    finally:
        callbacks[name].remove(callback)
        if not callbacks[name]:
            del callbacks[name]


async def is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
