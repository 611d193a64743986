"""The Celery queue. A message holds only a run's id, and may be lost or doubled: the lease in SQL decides."""

import logging
import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from uuid import UUID, uuid4

from celery import Celery, Task
from django.conf import settings
from kombu.exceptions import OperationalError
from kombu.messaging import Producer
from redis import RedisError
from redis.connection import parse_url

from workflows.runtime.store import redis

logger = logging.getLogger(__name__)

QUEUE = "callboard"
PLAY, WORKER_CALL, JOBS = "callboard.play", "callboard.call", "callboard.jobs"
FIRST, SECOND, THIRD, LAST = 0, 3, 6, 9  # the priorities that Celery keeps apart in Redis

_sending = threading.Lock()


@cache
def app() -> Celery:
    celery = Celery("callboard", fixups=[])
    url = settings.REDIS_URL.replace("unix://", "redis+socket://", 1)
    tls = _tls_options(url) if url.startswith("rediss://") else None
    celery.conf.update(
        broker_url=url.partition("?")[0] if tls else url,
        broker_use_ssl=tls,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"socket_connect_timeout": redis.TIMEOUT, "max_retries": 0, "ack_emulation": False},
        task_default_queue=QUEUE,
        task_ignore_result=True,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # there are none, and unset it prints a warning
        worker_disable_rate_limits=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    return celery


def _tls_options(url: str) -> dict[str, object]:
    """The checks that redis-py makes by default, and the URL's own options. Left alone, kombu checks no certificate."""
    given = {name: value for name, value in parse_url(url).items() if name.startswith("ssl_")}  # type: ignore[no-untyped-call]
    return {"ssl_cert_reqs": "required", "ssl_check_hostname": True} | given


@cache
def _producer() -> Any:
    """Taking one from Celery's pool would set it up again for each message. Its Redis client reconnects by itself."""
    return Producer(app().connection_for_write(), auto_declare=False)  # type: ignore[no-untyped-call]


def handing_over(task: Task, *_: object, **__: object) -> Callable[..., None]:
    """A Celery strategy that only calls the task, for one that passes its work on at once and has no result.

    The default strategy would first build a request, a trace and a context that nothing here reads.
    """

    def on_message(message: Any, _body: None, acknowledge: Callable[..., None], *_: object) -> None:
        acknowledge(logger, (OperationalError, RedisError))
        try:
            task.run(*message.decode()[0])
        except Exception:  # it would end the worker
            logger.exception("A message for %s could not be taken.", task.name)

    return on_message


def dispatch(task: str, subject: str, priority: int = FIRST) -> None:
    """Writes the least that Celery's message protocol allows, as `send_task` costs several times as much."""
    headers = {"task": task, "id": str(uuid4()), "ignore_result": True}
    try:
        with _sending:
            _producer().publish([[subject], {}, {}], routing_key=QUEUE, headers=headers, priority=priority)
    except (OperationalError, RedisError):
        logger.warning("Redis is away, so %s was not handed to a worker yet.", subject)


def expect_no_redis() -> None:
    """Stops the warnings, in a command that may well run before Callboard does. Workers find its jobs in SQL."""
    logger.setLevel(logging.ERROR)


def dispatch_on_commit(run_id: UUID, priority: int = FIRST) -> None:
    redis.after_commit(lambda: dispatch(PLAY, str(run_id), priority))
