"""One-off jobs that a person waits for, such as trying a tool. A worker does them, as it would in a run.

A worker call can hold a key that is not stored yet, so it lies in Redis encrypted. Whoever deletes it from there
owns it: it is done at most once, and never after its caller was told that no worker came.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from uuid import uuid4

from redis import RedisError

from tools import secrets
from tools.base import stored_phrases
from tools.base.errors import Busy, Failure, Refusal
from tools.base.phrases import t
from tools.base.values import Json, dump, load
from workflows.runtime.store import queue, redis

logger = logging.getLogger(__name__)

PICK_UP_SECONDS = 15
KEEP_SECONDS = 60
CANCELLED = t("This was cancelled.")
LOOK_SECONDS = 0.25  # how often a call with a ticket looks whether it was cancelled

Job = Callable[[Json], Awaitable[Json]]
_jobs: dict[str, Job] = {}


def worker_call(job: Job) -> Job:
    _jobs[job.__name__] = job
    return job


def send(job: Job, order: Json, seconds: float, ticket: str = "") -> Json:
    """Blocks until a worker has done the job. Its Failure is raised here as a Refusal.

    Give a `ticket` only to a job that may be interrupted at any point. `cancel` then ends it.
    """
    key, client, began = f"callboard:call:{uuid4()}", redis.blocking_client(), time.monotonic()
    client.set(key, secrets.encrypt(dump([job.__name__, order, *filter(None, [ticket])])), ex=KEEP_SECONDS)
    queue.dispatch(queue.WORKER_CALL, key)
    while not (popped := client.blpop([f"{key}:answer"], timeout=1)):
        waited = time.monotonic() - began
        if waited > PICK_UP_SECONDS and client.delete(key):
            raise Busy(t("No worker is free, so nothing was sent. Check that a worker is running."))
        if waited > PICK_UP_SECONDS + seconds:
            raise Busy(t("The worker gave no answer in time. What it sent may have taken effect."))
    answer = stored_phrases.load(secrets.decrypt(popped[1].decode()))  # type: ignore[union-attr]
    if "failure" in answer:
        raise Refusal(answer["failure"])
    return answer["result"]


def cancel(ticket: str) -> None:
    """It also holds for a call that has not been sent yet, as the two requests may overtake each other."""
    redis.blocking_client().set(_cancelled(ticket), 1, ex=KEEP_SECONDS)


def _cancelled(ticket: str) -> str:
    return f"callboard:cancelled-call:{ticket}"


async def do(key: str) -> None:
    with suppress(RedisError):
        if sealed := await redis.client().getdel(key):
            name, order, *ticket = load(secrets.decrypt(str(sealed)))
            work = _unless_cancelled(_jobs[name], order, *ticket) if ticket else _answer(_jobs[name], order)
            answer = secrets.encrypt(stored_phrases.dump(await work))
            async with redis.client().pipeline() as commands:
                commands.rpush(f"{key}:answer", answer)
                commands.expire(f"{key}:answer", KEEP_SECONDS)
                await commands.execute()


async def _unless_cancelled(job: Job, order: Json, ticket: str) -> dict[str, Json]:
    work = None
    try:
        while not await redis.client().exists(_cancelled(ticket)):
            work = work or asyncio.create_task(_answer(job, order))
            if (await asyncio.wait([work], timeout=LOOK_SECONDS))[0]:
                return work.result()
        return {"failure": CANCELLED}
    finally:
        if work:
            work.cancel()


async def _answer(job: Job, order: Json) -> dict[str, Json]:
    try:
        return {"result": await job(order)}
    except Failure as failure:
        return {"failure": str(failure)}
    except Exception:
        logger.exception("The worker call %s met a fault in Callboard.", job.__name__)
        return {"failure": t("This met an internal error. The worker's log has the details.")}
