"""All the work that Callboard does by itself: the kinds of durable job, and what each process repeats."""

from functools import partial

from callboard import heartbeat, supervisor
from tools.sandbox import cache
from workflows.actions import posting_events, web_reading
from workflows.evaluation import runner
from workflows.files import storage
from workflows.knowledge import ingest, library, vectors
from workflows.monitoring import span_jobs
from workflows.notifications import sending
from workflows.privacy import deleting, retention
from workflows.runtime.store import database, handovers
from workflows.runtime.worker import process, sweeper
from workflows.runtime.worker.periodic import Periodic, SignOfLife
from workflows.sheets import runner as sheets
from workflows.triggers import schedules

JOB_KINDS = (
    runner.RUN_TEST_SETS,
    sheets.RUN_SHEETS,
    retention.DELETE_OLD_DATA,
    deleting.SCRUB_FILES,
    span_jobs.SEND_SPANS,
    posting_events.DELIVER_EVENT,
    handovers.END_OVERDUE,
    sending.SEND,
    sending.SEND_AGAIN,
    storage.DELETE_BYTES,
    ingest.READ,
    vectors.EMBED,
    library.PURGE,
    web_reading.READ_WEB,
)


def periodic_work(worker: process.Worker) -> list[Periodic | SignOfLife]:
    """Every worker does all of this. Work that only one should do at a time is a job, which an entry here adds."""
    return [
        SignOfLife(sweeper.BEAT_SECONDS, worker.renew_leases),
        SignOfLife(1, supervisor.show_a_sign_of_life),
        SignOfLife(heartbeat.BEAT_SECONDS, heartbeat.beat),
        Periodic(sweeper.BEAT_SECONDS, worker.sweeper.sweep),
        Periodic(sweeper.BEAT_SECONDS, worker.jobs.look),
        Periodic(schedules.LOOK_SECONDS, schedules.start_due),
        Periodic(600, partial(database.patiently, retention.DELETE_OLD_DATA.add)),
        # Starting an evaluation adds this job. This entry is for those from before an upgrade, or a job given up.
        Periodic(600, partial(database.patiently, runner.carry_on)),
        Periodic(600, partial(database.patiently, sheets.carry_on)),
        Periodic(600, partial(database.patiently, vectors.carry_on)),
        Periodic(web_reading.LOOK_SECONDS, partial(database.patiently, web_reading.add_due_jobs)),
        Periodic(None, cache.build_ahead),
    ]


def run_a_worker() -> None:
    worker = process.Worker(JOB_KINDS)
    process.main(worker, periodic_work(worker))
