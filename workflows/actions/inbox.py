"""The Inbox: calls and questions that wait for staff, each with what is needed to decide it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from itertools import islice, takewhile
from typing import Any, Literal
from uuid import UUID

from django.db.models import Max, QuerySet, TextField
from django.db.models.functions import Cast

from tools import arguments, calling, facts, files
from tools.base.values import dump, strings
from tools.templating import template_source
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.steps import StepKind
from workflows.models import Audience, Run, Step, sources_with
from workflows.runtime.replay.approvals import scope_of
from workflows.runtime.store import call_outcomes, journal, plans, waits
from workflows.runtime.store.call_outcomes import MadeCall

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
    outcome: call_outcomes.Outcome
    by_staff: bool  # whether staff decided the outcome
    error: str | None


@dataclass
class Entry:
    id: UUID
    run_id: UUID
    kind: Literal["approval", "unknown_outcome", "question"]
    since: datetime
    workflow: str
    trigger: str | None  # the schedule or webhook that started the run
    is_test: bool
    tool: str
    title: str
    arguments: dict[str, Any]
    fields: list[Labelled]
    facts: list[Labelled]  # those that the tool chooses to show, as they were when the call was made
    parameters: dict[str, Any]  # the schema that other arguments must fit
    user: dict[str, Any]
    message: str
    earlier: list[EarlierCall]  # this user's latest calls of the tool
    reason: str | None
    idempotency_key: str | None  # as the other system received it
    choices: list[str]
    result_fields: list[list[str]]  # what later nodes read of its result, to supply with `done`
    options: list[str] = field(default_factory=list)  # a question's choices. One with a form has it as `parameters`.
    files: list[dict[str, Any]] = field(default_factory=list)  # those of the message and of the arguments


def waiting(principal: Principal) -> QuerySet[Step]:
    """The steps that wait for a decision by staff, the oldest first."""
    principal.require(Permission.DECIDE)
    return (
        waits.open_for(Audience.STAFF)
        .filter(principal.within_reach("run__release__workflow__slug"))
        .select_related("run__conversation")
        .defer("run__outcomes", "run__transcript")
        .order_by("started_at")
    )


def describer(principal: Principal, language: str = "") -> Callable[[Step], Entry]:
    """Describes the steps of one page. A user's earlier calls are read once, however many of theirs wait."""
    principal.require(Permission.DECIDE)
    return partial(_entry, language=language, latest_calls=cache(partial(_latest_calls, principal)))


def title_of(step: Step, language: str) -> str:
    if step.kind == StepKind.QUESTION:
        return str(step.request["question"])
    tool = plans.of_release(step.run.release_id).at(step.key)[0].tools[step.request["tool"]]
    return calling.title(tool, scope_of(step.request, step.run.user), language)


def _entry(step: Step, language: str, latest_calls: Callable[[str, str], list[MadeCall]]) -> Entry:
    run, request, plan = step.run, step.request, plans.of_release(step.run.release_id)
    if step.kind == StepKind.QUESTION:
        return _question(step, plan.graph.slug)
    tool, is_approval = plan.at(step.key)[0].tools[request["tool"]], step.kind == StepKind.STAFF_APPROVAL
    fields = arguments.labelled(tool.parameters, request["arguments"], language)
    return Entry(
        id=step.id,
        run_id=run.id,
        kind="approval" if is_approval else "unknown_outcome",
        since=step.started_at,
        workflow=plan.graph.slug,
        trigger=(run.origin or {}).get("trigger"),
        is_test=run.policy.is_test,
        tool=tool.name,
        title=title_of(step, language),
        arguments=request["arguments"],
        fields=[Labelled(**each) for each in files.with_names(fields, request.get("files", ()))],
        files=list(
            {part["id"]: files.described(part) for part in [*(run.files or []), *request.get("files", ())]}.values()
        ),
        facts=[Labelled(**each) for each in facts.shown(tool, request.get("facts"), language)],
        parameters=tool.parameters,
        user=run.user,
        message=run.message,
        earlier=_earlier_calls(step, latest_calls(run.conversation.user_id, request["tool"])),
        reason=request.get("reason"),
        idempotency_key=None if is_approval else str(journal.step_id(run.id, step.key.call_key)),
        choices=[each for each in waits.KINDS[step.kind].decisions if not (each == "retry" and run.ending)],
        result_fields=result_fields(run, step),
    )


def _question(step: Step, slug: str) -> Entry:
    run, request = step.run, step.request
    return Entry(
        id=step.id,
        run_id=run.id,
        kind="question",
        since=step.started_at,
        workflow=slug,
        trigger=(run.origin or {}).get("trigger"),
        is_test=run.policy.is_test,
        tool="",
        title=request["question"],
        arguments={},
        fields=[],
        facts=[],
        parameters=request.get("form", {}),
        user=run.user,
        message=run.message,
        earlier=[],
        reason=None,
        idempotency_key=None,
        choices=list(waits.KINDS[step.kind].decisions),
        result_fields=[],
        options=request.get("choices", []),
    )


def result_fields(run: Run, step: Step) -> list[list[str]]:
    """For an unknown outcome of a tool node: the fields of its result that later nodes read, each as a path."""
    plan, node_id = plans.of_release(run.release_id).at(step.key)
    if step.kind != StepKind.UNKNOWN_OUTCOME or plan.nodes[node_id].kind != "tool":
        return []
    texts = (text for node in plan.nodes.values() for text in strings(node.templates()))
    paths = (path[2:] for text in texts for path in template_source.paths(text) if path[:2] == [node_id, "result"])
    read = {tuple(map(str, takewhile(lambda key: isinstance(key, str), path))) for path in paths} - {()}
    return [list(path) for path in sorted(read) if not any(other[: len(path)] == path != other for other in read)]


def _latest_calls(principal: Principal, user_id: str, tool: str) -> list[MadeCall]:
    """The calls of the tool in the user's last few runs that have any, the latest first."""
    if not user_id:
        return []
    begins = dump({"tool": tool}).removesuffix("}")
    of_the_tool = (
        Step.objects.filter(
            principal.within_reach("run__release__workflow__slug"),
            run__conversation__user_id=user_id,
            run__source__in=sources_with(sends_writes=True),
            kind__in=call_outcomes.KINDS,
        )
        .alias(text=Cast("request", TextField()))
        .filter(text__startswith=f"{begins},")
    )
    latest_runs = of_the_tool.values("run").annotate(at=Max("started_at")).order_by("-at")[: EARLIER_SHOWN + 1]
    by_run = defaultdict[UUID, list[Step]](list)
    for step in of_the_tool.filter(run__in=[row["run"] for row in latest_runs]):
        by_run[step.run_id].append(step)
    calls = (call for steps in by_run.values() for call in call_outcomes.calls_in(steps))
    return sorted(calls, key=lambda call: call.first.started_at, reverse=True)


def _earlier_calls(step: Step, latest: list[MadeCall]) -> list[EarlierCall]:
    others = (call for call in latest if step not in call.steps)
    return [
        EarlierCall(
            call.first.run_id,
            call.first.started_at,
            call.steps[-1].request["arguments"],
            call.outcome,
            call.is_settled_by_staff,
            call.error,
        )
        for call in islice(others, EARLIER_SHOWN)
    ]
