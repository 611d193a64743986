"""A run's steps as the trace draws them: under their nodes and, in a loop, round by round."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from tools.base.values import Json
from workflows.actions import reach, traces
from workflows.actions.principals import Principal
from workflows.engine.plan import Plan
from workflows.engine.steps import StepKey, StepKind
from workflows.engine.transcript import Transcript
from workflows.models import Run, Step
from workflows.runtime.store import call_outcomes, plans


@dataclass
class StepRow:
    id: UUID
    kind: StepKind
    attempt: int  # for a model's request, from 1
    is_router: bool  # whether a model was asked which tools to offer
    is_superseded: bool
    tool: str | None  # the tool's name, or the model's for a model step
    error: str | None
    started_at: datetime
    seconds: float | None
    tokens: int | None
    outcome: call_outcomes.Outcome | None  # set only for a call whose unknown outcome staff have settled


@dataclass
class NodeRow:
    id: str
    title: str | dict[str, str] | None
    key: str  # unlike its id, this differs from round to round
    kind: str
    port: str | None  # none until it has finished
    output: Any
    seconds: float | None
    tokens: int | None
    steps: list[StepRow]
    rounds: list["RoundRow"]


@dataclass
class RoundRow:
    key: str
    index: int
    is_finished: bool
    result: Any
    error: str | None  # why it failed, if the loop carried on
    seconds: float | None
    tokens: int | None
    steps: list[StepRow]  # the pause before it
    nodes: list[NodeRow]


def node_rows(principal: Principal, run: Run) -> list[NodeRow]:
    steps = [step for step in traces.steps(run) if reach.sees(principal, step.key)]
    started = [path for path in Transcript(run.transcript).nodes if "/" not in path]
    tree = _Tree(run.outcomes or {}, steps)
    shown = [step for step in steps if step.kind != StepKind.PROGRESS]
    return tree.nodes(plans.of_release(run.release_id), StepKey(), started, tree.outcomes, shown)


class _Tree:
    def __init__(self, outcomes: dict[str, Json], steps: list[Step]) -> None:
        self.outcomes = outcomes
        calls = call_outcomes.calls_in(steps)
        self._settled = {step.id: call.outcome for call in calls if call.is_settled_by_staff for step in call.attempts}
        self._open_rounds = defaultdict[StepKey, list[int]](list)  # by loop; such a round may have no step yet
        for key in map(StepKey, outcomes):
            if key.round_index is not None:
                self._open_rounds[key.parent].append(key.round_index)

    def nodes(
        self, plan: Plan, prefix: StepKey, started: Iterable[str], outcomes: dict[str, Json], steps: list[Step]
    ) -> list[NodeRow]:
        """The rows of one graph, whose steps' keys begin with `prefix`."""
        by_node = defaultdict(list, {node_id: list[Step]() for node_id in started})
        for step in steps:
            by_node[step.key.places[prefix.depth].node].append(step)
        return [
            self._node(plan, prefix / node_id, node_id, outcomes.get(node_id, {}), own)
            for node_id, own in by_node.items()
            if node_id in plan.nodes  # a test may have been resumed on a draft that no longer has it
        ]

    def _node(self, plan: Plan, key: StepKey, node_id: str, outcome: Json, steps: list[Step]) -> NodeRow:
        body = plan.bodies.get(node_id)
        return NodeRow(
            id=node_id,
            title=plan.graph.titles.get(node_id),
            key=key,
            kind=plan.nodes[node_id].kind,
            port=outcome.get("port"),
            output=outcome.get("output"),
            # A node with steps is timed by them, because its own time leaves out the steps that were replayed.
            seconds=_seconds(steps) if steps else outcome.get("seconds"),
            tokens=_tokens(steps),
            steps=[] if body else [_step_row(step, self._settled) for step in steps],
            rounds=self._rounds(body, key, steps) if body else [],
        )

    def _rounds(self, body: Plan, loop: StepKey, steps: list[Step]) -> list[RoundRow]:
        by_index = defaultdict(list, {index: list[Step]() for index in self._open_rounds[loop]})
        for step in steps:
            inner = step.key.places[loop.depth + 1 :]
            if (index := inner[0].round if inner else step.key.round_index) is not None:
                by_index[index].append(step)
        return [self._round(body, loop, index, by_index[index]) for index in sorted(by_index)]

    def _round(self, body: Plan, loop: StepKey, index: int, steps: list[Step]) -> RoundRow:
        key, prefix = loop.round(index), loop.body(index)
        record = next((step for step in steps if step.key == key), None)
        outcomes = (record.request if record else self.outcomes.get(key, {})).get("nodes", {})
        ended = record.result if record else {}
        return RoundRow(
            key=key,
            index=index,
            is_finished=bool(record),
            result=ended.get("result"),
            error=ended.get("error"),
            seconds=_seconds(steps),
            tokens=_tokens(steps),
            steps=[_step_row(step, self._settled) for step in steps if key.contains(step.key)],
            nodes=self.nodes(body, prefix, outcomes, outcomes, [step for step in steps if prefix.contains(step.key)]),
        )


def _seconds(steps: list[Step]) -> float | None:
    work = [step for step in steps if step.kind != StepKind.ROUND]
    return traces.working_seconds(work) if work else None


def _tokens(steps: list[Step]) -> int | None:
    return sum(traces.tokens(step) or 0 for step in steps) or None


def _step_row(step: Step, settled: dict[UUID, call_outcomes.Outcome]) -> StepRow:
    tool = (step.result or {}).get("model") if step.kind == StepKind.MODEL else (step.request or {}).get("tool")
    return StepRow(
        step.id,
        StepKind(step.kind),
        step.key.ask_number or 1,
        step.key.is_the_routers,
        step.superseded is not None,
        tool,
        traces.error(step),
        step.started_at,
        traces.seconds(step),
        traces.tokens(step),
        settled.get(step.id),
    )
