"""A run's trace: a view of its journal."""

import zlib
from uuid import UUID

from tools.values import Json
from workflows.actions import runs
from workflows.actions.callers import Caller
from workflows.models import RequestPart, Step
from workflows.runtime import request_parts


def steps(caller: Caller, run_id: UUID) -> list[dict[str, Json]]:
    run = runs.get(caller, run_id)
    found = list(run.steps.order_by("started_at", "key"))
    parts = RequestPart.objects.filter(conversation=run.conversation_id).in_bulk()
    return [_describe(step, parts) for step in found]


def _describe(step: Step, parts: dict[str, RequestPart]) -> dict[str, Json]:
    described = {
        "key": step.key,
        "kind": step.kind,
        "request": step.request,
        "result": step.result,
        "error": step.error or None,
        "started_at": step.started_at,
        "seconds": step.finished_at and (step.finished_at - step.started_at).total_seconds(),
    }
    if step.raw is None:
        return described
    return described | {"request": request_parts.load(parts, step.request), "raw": zlib.decompress(step.raw).decode()}
