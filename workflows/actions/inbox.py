"""What waits for staff, each with the evidence that deciding it takes. The caller must have checked their role."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from tools import arguments, calling
from tools.values import dump
from workflows.actions import traces
from workflows.models import Step
from workflows.runtime import journal, plans, standing

EARLIER_SHOWN = 5


@dataclass
class Labelled:
    label: str
    value: str


@dataclass
class EarlierCall:
    run_id: UUID
    at: datetime
    arguments: Any
    error: str | None


@dataclass
class Entry:
    id: UUID
    run_id: UUID
    kind: Literal["approval", "unknown_outcome"]
    since: datetime
    workflow: str
    is_test: bool
    tool: str
    title: str
    arguments: dict[str, Any]
    fields: list[Labelled]
    user: dict[str, Any]
    message: str
    earlier: list[EarlierCall]  # this user's latest calls of the tool
    reason: str | None
    idempotency_key: str | None  # as the other system received it
    choices: list[str]


def waiting() -> QuerySet[Step]:
    """The oldest first."""
    return Step.objects.filter(finished_at=None, kind__in=Step.FOR_STAFF).order_by("started_at")


def entry_for(step: Step) -> Entry:
    run, request, plan = step.run, step.request, plans.of_release(step.run.release_id)
    tool, is_approval = plan.at(step.key)[0].tools[request["tool"]], step.kind == Step.STAFF_APPROVAL
    call_key = step.call_key.partition("/retry-")[0]
    return Entry(
        id=step.id,
        run_id=run.id,
        kind="approval" if is_approval else "unknown_outcome",
        since=step.started_at,
        workflow=plan.graph.slug,
        is_test=run.conversation.tester is not None,
        tool=tool.name,
        title=calling.title(tool, calling.scope_for(request["arguments"], run.user, request["now"])),
        arguments=request["arguments"],
        fields=[Labelled(**each) for each in arguments.labelled(tool.parameters, request["arguments"])],
        user=run.user,
        message=run.message,
        earlier=_earlier_calls(step),
        reason=request.get("reason"),
        idempotency_key=None if is_approval else str(journal.step_id(run.id, call_key)),
        choices=[each for each in standing.DECISIONS[step.kind] if not (each == "retry" and run.ending)],
    )


def _earlier_calls(step: Step) -> list[EarlierCall]:
    if not (user_id := step.run.conversation.user_id):
        return []
    begins = dump({"tool": step.request["tool"]}).removesuffix("}")
    calls = Step.objects.filter(run__conversation__user_id=user_id, run__shadow=False, kind="tool")
    calls = calls.alias(text=Cast("request", TextField())).filter(text__startswith=f"{begins},")
    latest = calls.exclude(run=step.run, key=step.call_key).order_by("-started_at")[:EARLIER_SHOWN]
    return [EarlierCall(each.run_id, each.started_at, each.request["arguments"], traces.error(each)) for each in latest]
