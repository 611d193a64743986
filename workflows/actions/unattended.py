"""Runs for clients that send a message and want an answer, and cannot ask their user anything in between."""

import asyncio
from datetime import datetime, timedelta
from math import inf
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from tools.base.values import Json, fingerprint
from workflows.actions import masking, runs, starting
from workflows.actions.principals import Principal
from workflows.engine.history import Turn
from workflows.engine.steps import StepKind
from workflows.llm.prompt import usage_of
from workflows.models import Run, Source, Status, Step
from workflows.runtime.store import database, following, run_status

RETRIES_COME_WITHIN = timedelta(minutes=35)  # OpenAI's client waits ten minutes, up to three times
LOST_ANSWERS_COME_BACK_WITHIN = timedelta(seconds=15)
SLEEP_WAITED_FOR = timedelta(seconds=60)  # counted from the request
LOOK_SECONDS = 0.5


async def start_or_rejoin(
    principal: Principal,
    slug: str,
    request: runs.RunRequest,
    history: list[Turn],
    idempotency_key: str,
    *,
    is_retry: bool,
) -> Run:
    """Starts a run or, for a client's automatic retry, returns the run that its first attempt started.

    Such a client marks a retry but sends no idempotency key, so the request's digest identifies the run.
    """
    digest = fingerprint(principal.name, slug, request.model_dump() | {"conversation_id": None}, history)
    stored_as = (digest, masking.keyed(digest))
    same = Run.objects.filter(
        Q(digest__in=stored_as, created_at__gt=timezone.now() - RETRIES_COME_WITHIN)
        | Q(
            digest__in=[fingerprint(each) for each in stored_as],
            finished_at__gt=timezone.now() - LOST_ANSWERS_COME_BACK_WITHIN,
        )
    )
    if is_retry and not idempotency_key and (earlier := await database.run(same.order_by("-created_at").first)):
        return earlier
    return await starting.start(
        principal, slug, request, idempotency_key, Source.UNATTENDED, history=history or None, digest=digest
    )


def note_answered(run: Run) -> None:
    """Marks a run as answered by hashing its digest again, so that retries rejoin it only briefly after it ends.

    A later retry with the same words may belong to a new message, whose first attempt never arrived.
    """
    if run.digest:
        Run.objects.filter(id=run.id, digest=run.digest).update(digest=fingerprint(run.digest))


def wakes_soon(run: Run, ending: dict[str, Json]) -> bool:
    """Whether the run sleeps so briefly that its client should wait for the rest of the answer."""
    until = _sleeps_until(ending)
    return until is not None and until <= run.created_at + SLEEP_WAITED_FOR


def _sleeps_until(ending: dict[str, Json]) -> datetime | None:
    """When a run that waits for nothing but timers next wakes."""
    pending = ending.get("pending", [])
    if ending.get("status", Status.WAITING) != Status.WAITING or {each["kind"] for each in pending} != {StepKind.TIMER}:
        return None
    return min(datetime.fromisoformat(each["until"]) for each in pending)


async def until_answered(run: Run, seconds: float = inf, *, is_new: bool = False) -> dict[str, Json]:
    """Like `following.until_at_rest`, but a short sleep counts as running."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    ending: dict[str, Json] = await following.until_at_rest(run, seconds, is_new=is_new)
    while wakes_soon(run, ending):
        if clock() >= deadline:
            return ending | {"status": Status.RUNNING}
        await asyncio.sleep(LOOK_SECONDS)
        ending = await following.until_at_rest(run, max(deadline - clock(), 0))
    return ending


def shortfall(run_id: UUID, ending: dict[str, Json]) -> str | None:
    """Why a run that has ended or is waiting has no answer, or None if it has one.

    `ending` has its status and error. A run that sleeps answers with what it has said so far, and goes on by itself.
    """
    if until := _sleeps_until(ending):
        asleep = f"Run {run_id} sleeps until {until.isoformat()}, and then goes on by itself. Do not send it again."
        return None if ending["answer"] else asleep
    match ending.get("status", Status.WAITING):
        case Status.SUCCEEDED:
            return None
        case Status.WAITING:
            return f"Run {run_id} waits for staff, and goes on when they have decided. Do not send it again."
    return (
        f"Run {run_id} did not finish: {ending['error'] or 'it was cancelled.'}{run_status.warning_of_writes(ending)}"
    )


def usage(run_id: UUID) -> dict[str, int]:
    results = Step.objects.filter(run=run_id, kind=StepKind.MODEL).values_list("result", flat=True)
    counts = [usage_of(result["reply"]) for result in results if result and "reply" in result]
    read, written = sum(each[0] for each in counts), sum(each[1] for each in counts)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
