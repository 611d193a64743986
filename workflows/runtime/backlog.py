"""Shares the queue out when the workers are behind. Each workflow has a lane for each key, and one for its visitors."""

import threading
import time
from collections import Counter

from django.conf import settings
from django.db.models import Count

from tools.errors import TooMany
from workflows.models import IS_DUE, Purpose, Run, Status
from workflows.runtime import queue

RECOUNT_SECONDS = 0.25
SHORT, LONG = 10, 100  # runs in a lane

Lane = tuple[int, int | None]  # a workflow and a key


class _Lanes:
    """Counted in SQL now and then. In between, a process adds what it queues itself."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.lengths = Counter[Lane]()
        self._counted_at = -RECOUNT_SECONDS

    def recount_if_stale(self) -> None:
        if time.monotonic() - self._counted_at >= RECOUNT_SECONDS:
            queued = Run.objects.filter(IS_DUE, status=Status.QUEUED, purpose=Purpose.LIVE)
            rows = queued.values_list("release__workflow", "conversation__key").annotate(Count("id"))
            self.lengths = Counter({(workflow, key): length for workflow, key, length in rows})
            self._counted_at = time.monotonic()


_lanes = _Lanes()


def join(lane: Lane) -> int:
    """The priority of one more run: short lanes go first. Raises TooMany.

    A lane may be only as long as the space that is left, so a flood takes half and there is always room for others.
    """
    with _lanes.lock:
        _lanes.recount_if_stale()
        length = _lanes.lengths[lane]
        if length >= settings.QUEUE_LENGTH - _lanes.lengths.total():
            raise TooMany("Too many messages are waiting. Try again shortly.")
        _lanes.lengths[lane] += 1
    return queue.FIRST if length < SHORT else queue.SECOND if length < LONG else queue.THIRD


def is_long() -> bool:
    return _lanes.lengths.total() > LONG
