"""Plays one node, and gives it what it works with. A node that runs a workflow or a body plays its nodes in turn."""

import asyncio
from collections import ChainMap
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from tools import calling
from tools.base.errors import ErrorCode, Failure
from tools.base.languages import Text
from tools.base.parts import form_parts
from tools.base.phrases import plain, t
from tools.base.values import Json, clean_text
from tools.contract import ToolResult
from workflows.engine.contract import Exchange, Explained, Final, Halt, Outcome, RunContext, Woken, most_pressing
from workflows.engine.history import Message, Turn
from workflows.engine.questions import Question
from workflows.engine.scheduler import run_graph
from workflows.engine.steps import StepKey, StepKind
from workflows.engine.workflow_tool import WorkflowTool
from workflows.nodes.tool import Tool
from workflows.runtime.replay import handing_over, occasional_names, questioning, sleeping, specialists
from workflows.runtime.replay.graph_run import GraphRun
from workflows.runtime.replay.prior_state import PriorState
from workflows.runtime.replay.reminding import Reminding
from workflows.runtime.replay.rounds import Loop
from workflows.runtime.store.journal import fail, finish


async def play_node(graph_run: GraphRun, node_id: str) -> tuple[Outcome, Failure | None]:
    failure, path, shared = None, graph_run.path + node_id, graph_run.shared
    if graph_run.is_heard:
        shared.events.emit({"type": "node.started", "node": path})
    try:
        node, context = graph_run.plan.nodes[node_id], NodeContext(graph_run, node_id)
        if node.occasional_names:
            names = await occasional_names.for_node(graph_run, graph_run.prefix / node_id, node.occasional_names)
            context.scope = ChainMap(names, context.scope)  # type: ignore[arg-type]
        outcome = await node.run(context)
    except Final as final:
        outcome = final.outcome
    except Failure as raised:
        outcome, failure = Outcome({"error": clean_text(plain(str(raised)))}, "error"), raised
    finally:
        if citing := graph_run.shared.citing:
            await citing.cite(graph_run.prefix / node_id, graph_run.messages)
    graph_run.note_end(node_id, outcome, failure)
    if graph_run.is_heard:
        details = {"error": shared.journal.user_tokens.concealed(outcome.output["error"])} if failure else {}
        shared.events.emit({"type": "node.finished", "node": path, "port": outcome.port, **details})
    return outcome, failure


async def _play_nested(inner: GraphRun) -> None:
    """Plays a nested workflow or a round to its end. Raises Explained, or Halt while it waits.

    A failure stops no other branch, as a replay could not stop them at the same points.
    """
    raised: dict[str, Exception] = {}

    async def run_node(node_id: str) -> str | None:
        try:
            outcome, failure = await play_node(inner, node_id)
        except Exception as trouble:  # noqa: BLE001  (raising now would cancel a write in another branch)
            raised[node_id] = trouble
            return None
        if outcome.is_final and inner.path:
            raised[node_id] = Final(outcome)
            return None
        if outcome.is_final:
            asks = t("It stopped, as it needs the user to answer this first: {text}", text=outcome.output["text"])
            raised[node_id] = Explained(outcome.why_final or asks, outcome.why_final or asks)
        elif failure and not inner.catches_errors_of(node_id):
            told = failure.for_model if isinstance(failure, Explained) else t("One of its steps failed.")
            error = t("Its node {node_id} failed. {error}", node_id=node_id, error=clean_text(str(failure)))
            raised[node_id] = Explained(error, told, failure.code)
        else:
            return outcome.port
        inner.shared.failed.append(inner.prefix / node_id)
        return None

    await run_graph(inner.plan.graph, run_node)
    if raised:
        raise most_pressing(raised[node_id] for node_id in inner.plan.graph.order if node_id in raised)


class NodeContext(RunContext):
    def __init__(self, graph_run: GraphRun, node_id: str) -> None:
        self.node_id, self._id = graph_run.path + node_id, node_id
        self.scope, self.began = graph_run.scope_of(node_id), graph_run.shared.began
        self.tools, self.models = graph_run.plan.tools, graph_run.plan.models_to_ask
        self.services, self.asks_staff = graph_run.shared.services, graph_run.shared.run.policy.asks_staff
        self._graph_run, self._shared, self._events = graph_run, graph_run.shared, graph_run.shared.events
        self._key = graph_run.prefix / node_id
        self._is_heard, self._joins = graph_run.is_heard, graph_run.plan.nodes[node_id].continues_a_message

    @property
    def may_be_missing(self) -> set[str]:
        return self._graph_run.may_be_missing

    async def step(
        self, key: str, kind: StepKind, work: Callable[[], Awaitable[Json]], request: Json | Exchange = None
    ) -> Json:
        journal = self._shared.journal
        await asyncio.sleep(0)  # let other runs go on, as a step may await nothing else
        step = journal.steps.get(self._path(key))
        if not step:
            journal.check_may_begin()
            exchange = request if isinstance(request, Exchange) else None
            step = journal.new(self._path(key), kind, None if exchange else request)
            try:
                async with self._shared.stop_signal.interruptible():
                    if exchange:
                        await self._keep_to_the_budget()
                    finish(step, await work())
            except Failure as failure:
                fail(step, failure)
            except Halt:
                if exchange and exchange.request:
                    journal.record_interrupted(step, exchange)
                raise
            journal.record_behind(step, exchange)
        if step.error:
            raise Failure(step.error, code=ErrorCode(step.error_code or ErrorCode.FAILED))
        return step.result

    async def _keep_to_the_budget(self) -> None:
        if why := await self._shared.journal.budget_obstacle(self._shared.slug):
            raise Failure(why, code=ErrorCode.BUDGET_SPENT)

    async def call_tool(
        self, key: str, name: str, arguments: Json, *, by_model: bool = False, confirm: bool = False
    ) -> ToolResult:
        # A tool node's call counts as a model's if a model ran its workflow, but its plain values are the author's.
        is_bound = self._graph_run.by_model and not by_model
        written = self._graph_run.plan.nodes[self._id].templates() if is_bound else None
        tool, path, by_model = self.tools[name], self._path(key), by_model or self._graph_run.by_model
        kind = tool.implementation
        inner = partial(self._run_workflow, path, kind, by_model=by_model) if isinstance(kind, WorkflowTool) else None
        read = tool.occasional_names.union(*(self.tools[fact.tool].occasional_names for fact in tool.facts.values()))
        names = await occasional_names.as_they_are(self._graph_run, read) if read else None
        result = await self._shared.gate.call(
            path,
            tool,
            arguments,
            tools=self.tools,
            by_model=by_model,
            confirm=confirm,
            written=written,
            inner=inner,
            names=names,
        )
        if result.error is None and (shown := tool.implementation.for_the_user(result.value)):
            self._show(StepKey(key) / "shown", *shown)
            self._remember_as_shown({"author": "assistant", "parts": form_parts(*shown), "seen_by": "user"})
        if downloads := calling.downloads_in(tool, result):
            self._remember_as_shown({"author": "assistant", "parts": [*downloads], "seen_by": "user"})
        result = calling.told_if_shown(tool, result)
        if specialists.are_calls_shown(self._graph_run) and isinstance(self._graph_run.plan.nodes[self._id], Tool):
            self.remember(specialists.as_message(self._graph_run, path, name, arguments, result))
        return result

    async def _run_workflow(self, key: StepKey, kind: WorkflowTool, given: Json, *, by_model: bool) -> Json:
        inner = await self._graph_run.nested(key, kind.workflow, given, self.scope, by_model=by_model)
        if kind.see_conversation:
            inner.earlier = PriorState(specialists.conversation_for(inner, self.history(), self.node_id))
        await _play_nested(inner)
        return inner.result()

    def rounds(self, *, in_order: bool, are_linked: bool) -> Loop:
        return Loop(self._graph_run, self._id, self.scope, _play_nested, in_order=in_order, are_linked=are_linked)

    async def ask_the_user(self, key: str, question: Question) -> dict[str, Json] | None:
        return await questioning.ask(self._shared, self._path(key), question, self._remember_as_shown)

    async def sleep(self, key: str, until: datetime | timedelta, event: str = "") -> Woken:
        return await sleeping.sleep(self._graph_run, self._path(key), until, event)

    async def variables_set_during(self, key: str) -> dict[str, Json]:
        return await sleeping.variables_set_during(self._graph_run, self._path(key))

    @property
    def can_hand_over(self) -> bool:
        return handing_over.is_possible(self._shared.run.policy)

    async def hand_over(self, key: str, reason: str, patience: timedelta, *, by_model: bool = False) -> bool:
        return await handing_over.hand_over(
            self._shared,
            self._path(key),
            reason,
            patience,
            by_model=by_model,
            in_a_models_call=self._graph_run.by_model,
        )

    def is_just_back_from_staff(self, key: str) -> bool:
        return handing_over.just_ended(self._shared.journal, self._path(key)) is not None

    def is_connected(self, port: str) -> bool:
        return any(edge.port == port for edge in self._graph_run.plan.graph.edges_from[self._id])

    async def keep(self, key: str, values: dict[str, Json]) -> None:
        await self._shared.remembering.keep(self._path(key), values)

    async def use_reminders(self, key: str, tool: str, arguments: dict[str, Json]) -> Json:
        return await Reminding(self._shared, self._path(key)).call(tool, arguments)

    def note_failed(self, key: str) -> None:
        self._shared.failed.append(self._path(key))

    def stream(self, key: str, more: str) -> None:
        if self._is_heard:
            self._events.add_text(str(self._path(key)), more, joins=self._joins)

    def say(self, key: str, text: str) -> None:
        if self._is_heard and not self._shared.journal.is_held:
            self._events.say(str(self._path(key)), text, joins=self._joins)
            if self._shared.citing:
                self._shared.citing.note(self._path(key), text)

    def present(self, key: str, text: str, **form: Json) -> None:
        if self._is_heard:
            self._show(key, text, form)

    def _show(self, key: str, text: str, form: Json) -> None:
        if self._shared.journal.is_held:
            return
        self._events.emit({"type": "text.form", "message_id": str(self._path(key)), "form": form})
        self._events.say(str(self._path(key)), text)

    def notify(self, text: Text, progress: float | None = None) -> None:
        self._events.notify(text, progress)

    def history(self) -> list[Turn]:
        graph_run = self._graph_run
        turn, meanwhile = [graph_run.opening, *graph_run.messages_before(self._id)], self._shared.meanwhile
        return [*graph_run.earlier.turns, *(meanwhile.woven_into(turn) if meanwhile and self._is_heard else [turn])]

    def remember(self, message: Message) -> None:
        message["node"] = self.node_id
        if self._joins and message["author"] == "assistant":
            message["joins"] = True
        self._graph_run.messages.append(message)

    def _remember_as_shown(self, message: Message) -> None:
        """For what passes between the user and any node, even one of a nested workflow."""
        self.remember(message)
        self._graph_run.add_to_the_conversation(message)

    def _path(self, key: str) -> StepKey:
        return self._key / key
