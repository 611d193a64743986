"""Shares the queue out when the workers are behind.

Each workflow has a lane for each key, and one for its visitors. Within a lane, each user has a share.
"""

import threading
import time
from collections import Counter, defaultdict

from django.conf import settings

from tools.base.errors import TooMany
from tools.base.phrases import t
from workflows.models import Run, sources_with
from workflows.runtime.store import queue, statements

RECOUNT_SECONDS = 0.25
SHORT, LONG = 10, 100  # a new run's priority drops when this many runs are ahead of it

Lane = tuple[int, int | None]  # a workflow and a key


class _Queued:
    """Counts of the queued runs.

    They are read from SQL now and then, and in between this process adds the runs that it queues.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.by_lane = Counter[Lane]()
        self.by_user = defaultdict[Lane, Counter[str]](Counter)
        self._counted_at = -RECOUNT_SECONDS

    def add(self, lane: Lane, user: str) -> None:
        self.by_lane[lane] += 1
        self.by_user[lane][user] += 1

    def recount_if_stale(self) -> None:
        if time.monotonic() - self._counted_at >= RECOUNT_SECONDS:
            rows = statements.queued_runs(sources_with(is_background=False))
            self.by_lane, self.by_user = Counter(), defaultdict(Counter)
            for workflow_id, key_id, *who in rows:
                self.add((workflow_id, key_id), _user(*who))
            self._counted_at = time.monotonic()


_queued = _Queued()


def _user(address: str, user_id: str, conversation_id: object) -> str:
    return address or user_id or str(conversation_id).replace("-", "")  # SQLite stores a UUID without its dashes


def join(workflow_id: int, run: Run) -> int:
    """Counts a new run as queued, and returns its priority. Raises TooMany if there is no room for it.

    A lane may be only as long as the space that is left in the queue, and a user may have only as many runs as the
    space that is left in their lane. So a flood takes at most half, and there is always room for others.
    """
    conversation = run.conversation
    lane, user = (workflow_id, conversation.key_id), _user(run.address, conversation.user_id, conversation.id)
    with _queued.lock:
        _queued.recount_if_stale()
        users = _queued.by_user[lane]
        own, others = users[user], len(users) - (user in users)
        if own >= settings.QUEUE_LENGTH - _queued.by_lane.total() - _queued.by_lane[lane]:
            raise TooMany(t("Too many messages are waiting. Try again shortly."))
        _queued.add(lane, user)
    ahead = own + others  # another user's backlog counts as one run
    return queue.FIRST if ahead < SHORT else queue.SECOND if ahead < LONG else queue.THIRD


def is_long() -> bool:
    return _queued.by_lane.total() > LONG
