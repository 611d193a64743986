"""The worker process: Celery hands each run to one asyncio loop, which plays many at a time."""

import asyncio
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Collection, Coroutine, Iterable
from contextlib import suppress
from importlib import import_module
from uuid import UUID

import uvloop
from celery.exceptions import SecurityWarning
from celery.signals import setup_logging
from celery.worker import state as celery_state
from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from workflows.engine.plan import Plan
from workflows.models import FINISHED, Run, Status, Step
from workflows.runtime.replay.player import ABANDON, play
from workflows.runtime.replay.stop_signal import StopSignal
from workflows.runtime.store import database, lifecycle, plans, queue, wakeups
from workflows.runtime.store.jobs import JobKind
from workflows.runtime.store.journal import LEASE
from workflows.runtime.worker import logs, tuning, worker_calls
from workflows.runtime.worker.job_runner import JobRunner
from workflows.runtime.worker.leases import Leases
from workflows.runtime.worker.periodic import Periodic, SignOfLife, keep_doing
from workflows.runtime.worker.sweeper import Sweeper

logger = logging.getLogger(__name__)

CLAIMS_AT_ONCE = 8
SECONDS_TO_FINISH = 3


class Worker:
    def __init__(self, job_kinds: Collection[JobKind]) -> None:
        self.sweeper = Sweeper(self._statuses_to_sweep, self._take_overdue)
        self.jobs = JobRunner(job_kinds)
        self._loop = uvloop.new_event_loop()
        self._room = threading.Semaphore(settings.RUNS_PER_WORKER)
        self._claims = threading.Semaphore(CLAIMS_AT_ONCE)
        self._is_behind = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._leases = Leases(self._loop)
        self._is_draining = False
        threading.Thread(target=self._loop.run_forever, name="runs", daemon=True).start()

    def start(self, periodic_work: Iterable[Periodic | SignOfLife]) -> None:
        self._periodic_work = asyncio.run_coroutine_threadsafe(keep_doing(periodic_work), self._loop)

    def renew_leases(self) -> None:
        with suppress(*database.UNAVAILABLE):  # the sweeper reports it
            if self._leases:
                database.urgently(self._leases.renew)
            if self.jobs:
                database.urgently(self.jobs.renew)

    def take(self, run_id: str) -> None:
        """The Celery task. It blocks while this worker is full or behind, so that runs wait in the shared queue."""
        self._is_behind = True
        for place in (self._room, self._claims):
            while not place.acquire(timeout=0.5):
                if celery_state.should_stop is not None:
                    queue.dispatch(queue.PLAY, run_id)
                    return
        self._is_behind = False
        self._loop.call_soon_threadsafe(self._begin, self._play(UUID(run_id), self._claims.release))

    def take_call(self, key: str) -> None:
        self._loop.call_soon_threadsafe(self._begin, worker_calls.do(key))

    def take_jobs(self, _kind: str) -> None:
        self._loop.call_soon_threadsafe(self._begin, self.jobs.look())

    def drain(self) -> None:
        asyncio.run_coroutine_threadsafe(self._drain(), self._loop).result()

    def _begin(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _play(self, run_id: UUID, on_claim: Callable[[], None] = lambda: None) -> None:
        stop_signal = StopSignal()
        logs.current_run.set(run_id)
        try:
            async with wakeups.listening(wakeups.STOP, run_id, stop_signal.set):
                try:
                    claimed = await database.run(self._claim, run_id, stop_signal)
                finally:
                    on_claim()
                if claimed:
                    await play(*claimed, stop_signal)
        except ABANDON as error:
            logger.warning("Run %s is left to the sweeper (%s).", run_id, type(error).__name__)
        except Exception:
            logger.exception("Run %s met a fault in Callboard, and is left to the sweeper.", run_id)
        finally:
            self._leases.drop(stop_signal)
            self._room.release()

    def _claim(self, run_id: UUID, stop_signal: StopSignal) -> tuple[Run, list[Step], dict[UUID, int], Plan] | None:
        if not (claimed := lifecycle.claim(run_id)):
            return None
        self._leases.add(claimed[0], stop_signal)  # here, as a busy loop may take seconds to get back to the run
        return (*claimed, plans.of_release(claimed[0].release_id))

    def _take_overdue(self, run_id: UUID) -> None:
        if not self._is_draining and self._room.acquire(blocking=False):
            self._begin(self._play(run_id))
        else:
            self._begin(asyncio.to_thread(queue.dispatch, queue.PLAY, str(run_id)))

    def _statuses_to_sweep(self) -> list[str]:
        is_free = len(self._tasks) < settings.RUNS_PER_WORKER and not self._is_behind and not self._is_draining
        # A run that has ended is due only for a reminder.
        return [Status.RUNNING, Status.WAITING, *FINISHED, *([Status.QUEUED] if is_free else [])]

    async def _drain(self) -> None:
        """Short runs finish. The others go back to the queue, once the writes that they have sent are answered."""
        self._is_draining = True
        jobs_given_back = asyncio.create_task(self.jobs.drain(SECONDS_TO_FINISH))
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=SECONDS_TO_FINISH)
        while self._tasks:
            self._leases.stop_all()
            await asyncio.wait(self._tasks, timeout=1)
        await jobs_given_back


def _end_stalled_transactions(connection: BaseDatabaseWrapper, **_: object) -> None:
    """A worker that is frozen in a transaction would keep its run's row locked against the next."""
    if connection.vendor == "postgresql":
        connection.cursor().execute(f"SET idle_in_transaction_session_timeout = '{LEASE.seconds}s'")


def main(worker: Worker, periodic_work: Iterable[Periodic | SignOfLife]) -> None:
    # The SDK would add these (an organisation, extra headers) to requests for every model, at any provider.
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        del os.environ[name]
    import_module("workflows.llm.providers.sdk")  # slow, so not left for the first run
    for module in ("probes", "consent_calls"):  # they register the worker calls
        import_module(f"workflows.runtime.worker.{module}")

    app = queue.app()
    tasks = {queue.PLAY: worker.take, queue.WORKER_CALL: worker.take_call, queue.JOBS: worker.take_jobs}
    for name, take in tasks.items():
        app.task(take, name=name, typing=False, Strategy=staticmethod(queue.handing_over))
    setup_logging.connect(lambda **_: None, weak=False)  # keeps Celery from replacing Django's logging setup
    warnings.filterwarnings("ignore", category=SecurityWarning)  # it advises a --uid option that we do not have
    connection_created.connect(_end_stalled_transactions)
    tuning.for_serving()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that it drains even before Celery has set its handler
    try:
        worker.start(periodic_work)
        app.Worker(pool="solo", quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True).start()
    finally:
        worker.drain()
