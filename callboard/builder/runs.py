"""One run: its trace, its decisions, the playground, and running a node again by itself."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, cast
from uuid import UUID

from callboard.builder.routing import Request, route
from callboard.builder.trace_tree import NodeRow, node_rows
from tools.base.definition import Definition
from tools.base.errors import NotFound
from tools.base.parts import files_in
from tools.base.phrases import t
from tools.base.values import Json
from tools.files import described
from workflows.actions import inbox, reach, rerunning, resuming, runs, single_node, traces, trying
from workflows.actions.permissions import Permission
from workflows.actions.trying import Question
from workflows.api import shapes
from workflows.api.routes import Decision
from workflows.engine.steps import StepKind
from workflows.llm.prompt import tokens_of
from workflows.llm.providers.quirks import in_words
from workflows.models import Audience, Run, Status, Step
from workflows.runtime.store import call_outcomes, plans, run_status


@dataclass
class Pending:
    id: UUID
    kind: Literal["approval", "unknown_outcome"]
    tool: str
    arguments: dict[str, Any]
    can_decide: bool
    result_fields: list[list[str]]
    by: Literal["staff"] | None = None
    reason: str | None = None


@dataclass
class Asked:
    """A question that the reader may answer."""

    id: UUID
    question: str
    choices: list[str]
    form: dict[str, Any]


@dataclass
class Trace:
    id: UUID
    conversation_id: UUID
    workflow: str
    release: int | None
    live_release: int | None
    status: Status
    message: str
    inputs: Any
    user: Any
    answer: str
    output: Any
    error: str | None
    citations: list[shapes.Citation]
    writes: list[shapes.Write]
    attached: list[shapes.File]  # to the message, and to answers
    files: list[shapes.File]  # that the user could download
    rating: str | None
    comment: str
    shadow: bool
    can_cancel: bool
    can_resume: bool
    rerun_obstacle: str | None  # why its message cannot be run again on the live release
    created_at: datetime
    finished_at: datetime | None
    nodes: list[NodeRow]
    pending: list[Pending]
    questions: list[Asked]


def _attached_to(run: Run) -> list[shapes.File]:
    said = run.messages.filter(author="user").values_list("parts", flat=True)
    parts = [*(run.files or []), *(part for each in said for part in files_in(each))]  # a shadow run has no messages
    return list({part["id"]: cast(shapes.File, described(part)) for part in parts}.values())


@route("GET", "/runs/{run_id}", Permission.VIEW_RUNS)
def read_trace(request: Request, run_id: UUID) -> Trace:
    run, principal = traces.run_with(request.auth.principal, run_id), request.auth.principal
    is_own = run.conversation.tester == principal.person_id and principal.can(Permission.TEST)
    can_act = is_own or principal.can(Permission.MANAGE_RUNS)
    live, awaited = rerunning.live_release_for(run), run_status.awaited(run)

    def can_decide(step: Step) -> bool:
        return is_own if step.audience == Audience.USER else principal.can(Permission.DECIDE)

    outcome: dict[str, Json] = run_status.outcome(run) | {"status": Status(run.status)}
    return Trace(
        id=run.id,
        conversation_id=run.conversation_id,
        workflow=plans.of_release(run.release_id).graph.slug,
        release=run.release.number,
        live_release=live.number if live else None,
        message=run.message,
        attached=_attached_to(run),
        inputs=run.inputs,
        user=run.user,
        rating=run.rating,
        comment=run.comment,
        shadow=not run.policy.sends_writes,
        can_cancel=can_act,
        can_resume=can_act and not resuming.obstacle(run),
        rerun_obstacle=rerunning.obstacle(run, live),
        created_at=run.created_at,
        finished_at=run.finished_at,
        nodes=node_rows(principal, run),
        pending=[
            Pending(
                **run_status.as_pending(step) | cast(dict[str, Json], {"id": step.id}),
                can_decide=can_decide(step),
                result_fields=inbox.result_fields(run, step),
            )
            for step in awaited
            if step.kind in call_outcomes.KINDS
        ],
        questions=[
            Asked(step.id, step.request["question"], step.request.get("choices", []), step.request.get("form", {}))
            for step in awaited
            if step.kind == StepKind.QUESTION and can_decide(step)
        ],
        **outcome,
    )


@dataclass
class ModelCall:
    name: str
    arguments: Any
    unreadable: str | None


@dataclass
class ModelReply:
    text: str
    reasoning: str
    calls: list[ModelCall]
    tokens: int | None
    seconds: float | None
    warnings: list[str]


def reply_of(reply: Json, seconds: float | None) -> ModelReply:
    calls = [ModelCall(call["name"], call["arguments"], call.get("unreadable")) for call in reply["calls"]]
    return ModelReply(reply["text"], reply["reasoning"], calls, tokens_of(reply), seconds, reply["warnings"])


@dataclass
class StepDetail:
    request: Any
    result: Any
    raw: str | None
    reply: ModelReply | None
    question: Question | None
    messages: Any = None  # in the form of Chat Completions, whatever was sent
    quirks: list[str] = field(default_factory=list)  # the endpoint's quirks that were known before this request
    learnt: str = ""  # the quirk that this request revealed
    target: str | None = None  # where a tool's call was sent


@route("GET", "/runs/{run_id}/steps/{step_id}", Permission.VIEW_RUNS)
def read_step(request: Request, run_id: UUID, step_id: UUID) -> StepDetail:
    run, step = _run_and_step(request, run_id, step_id)
    [full] = traces.in_full(run, [step])
    if "raw" not in full:
        return StepDetail(step.request, step.result, None, None, None, target=traces.target(run, step))
    reply = reply_of(step.result["reply"], full["seconds"]) if "reply" in (step.result or {}) else None
    result, messages = step.result or {}, (full.get("as_chat") or full["request"])["messages"]
    adapted = [*map(in_words, result.get("quirks", []))], in_words(result.get("fault", {}).get("quirk", ""))
    return StepDetail(full["request"], None, full["raw"], reply, trying.question_of(run, step), messages, *adapted)


class Replay(Definition):
    question: Question


@route("POST", "/runs/{run_id}/steps/{step_id}/playground", Permission.TEST)
def ask_again(request: Request, run_id: UUID, step_id: UUID, body: Replay) -> ModelReply:
    reply = trying.ask_again(request.auth.principal, *_run_and_step(request, run_id, step_id), body.question)
    return reply_of(reply, reply["seconds"])


@route("POST", "/runs/{run_id}/decisions", Permission.TEST, Permission.DECIDE)
def decide(request: Request, run_id: UUID, body: Decision) -> None:
    runs.decide(request.auth.principal, run_id, body.id, body.decision, body.value, body.reason, body.arguments)


@route("POST", "/runs/{run_id}/cancel", Permission.TEST)
def cancel_run(request: Request, run_id: UUID) -> None:
    runs.cancel(request.auth.principal, run_id)


@route("POST", "/runs/{run_id}/resume", Permission.TEST)
def resume_run(request: Request, run_id: UUID) -> None:
    resuming.resume(request.auth.principal, run_id)


@route("POST", "/runs/{run_id}/rerun", Permission.MANAGE_RUNS)
def rerun(request: Request, run_id: UUID) -> UUID:
    return rerunning.rerun(request.auth.principal, run_id).id


class NodeChoice(Definition):
    node: str
    run_id: UUID


@route("POST", "/workflows/{slug}/single-node", Permission.TEST)
def run_one_node(request: Request, slug: str, body: NodeChoice) -> UUID:
    return single_node.start(request.auth.principal, slug, body.node, body.run_id).id


def _run_and_step(request: Request, run_id: UUID, step_id: UUID) -> tuple[Run, Step]:
    run = traces.run_with(request.auth.principal, run_id)
    if (step := run.steps.filter(id=step_id).first()) and reach.sees(request.auth.principal, step.key):
        return run, step
    raise NotFound(t("The run has no step {step_id}.", step_id=step_id))
