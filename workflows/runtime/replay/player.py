"""Plays a run from the top, until it ends or has to wait. Recorded steps give their results at once."""

import asyncio
import logging
import time
from functools import partial
from uuid import UUID

from django.utils import timezone
from redis import RedisError

from tools import users
from tools.base.errors import ErrorCode, Failure
from tools.base.phrases import t
from tools.base.values import Json, clean_text
from workflows.engine.contract import Halt
from workflows.engine.graph import with_title
from workflows.engine.plan import Plan
from workflows.engine.scheduler import run_graph
from workflows.engine.steps import StepKey, StepKind
from workflows.engine.transcript import Transcript
from workflows.files.conversation_files import ConversationFiles
from workflows.models import Run, Step
from workflows.runtime.replay import meanwhile, prior_state
from workflows.runtime.replay.citing import Citing
from workflows.runtime.replay.gate import Gate
from workflows.runtime.replay.graph_run import GraphRun, Shared
from workflows.runtime.replay.node_context import play_node
from workflows.runtime.replay.prior_state import PriorState
from workflows.runtime.replay.services import RunServices
from workflows.runtime.replay.stop_signal import StopSignal
from workflows.runtime.store import database, lifecycle, messages, session_state
from workflows.runtime.store.batch import Batch
from workflows.runtime.store.events import EventLog
from workflows.runtime.store.journal import Journal, LeaseLost, finish

logger = logging.getLogger(__name__)

# After one of these the run is left as it is. Its lease runs out, and the sweeper hands it on.
ABANDON = (LeaseLost, RedisError, *database.UNAVAILABLE)


async def play(run: Run, steps: list[Step], sizes: dict[UUID, int], plan: Plan, stop_signal: StopSignal) -> None:
    if run.ending:
        stop_signal.set()  # the run is ending, so replay its recorded steps and start no new ones
    journal = Journal(run, steps, sizes)
    events = await EventLog.open(run, journal)
    has_woken = run.fence > 1 and plan.can_sleep  # perhaps months after its message
    began = users.local_time(
        run.as_of or (timezone.now() if has_woken else run.created_at), run.user, plan.graph.timezone
    )
    services = RunServices(plan, run.address, run)
    services.files = ConversationFiles(run, plan.mask, stop_signal.interruptible)
    gate = Gate(run, began, journal, events, stop_signal, services)
    shared = Shared(run, plan.graph.slug, began, journal, events, stop_signal, gate, services, can_sleep=plan.can_sleep)
    if "place" in (run.transcript or {}):
        shared.meanwhile = await database.patiently(partial(meanwhile.of, run, can_sleep=plan.can_sleep))
    earlier = await prior_state.of(run)
    if plan.knowledge_bases:
        shared.citing = Citing(run, journal, events, services)
        earlier = await shared.citing.begin(earlier)
    scope = {"message": run.message, "inputs": run.inputs, "user": users.without_blanks(journal.user_tokens.user)}
    scope |= {"now": began.isoformat(), "vars": _variables(plan, earlier, journal), **earlier.outputs}
    player = Player(GraphRun(shared, plan, scope, earlier, messages.opening_of(run)))
    seconds = plan.graph.limits.run_seconds
    overtime = asyncio.get_running_loop().call_later(
        seconds,
        lambda: player.fail(t("The run took more than {seconds:g} seconds.", seconds=seconds), ErrorCode.TIMED_OUT),
    )
    try:
        if await player.open_files() or journal.steps:  # recorded steps are replayed even in a run that has stopped
            await (player.run_node(earlier.only_node) if earlier.only_node else run_graph(plan.graph, player.run_node))
    finally:
        overtime.cancel()
    await events.flush()
    if player.abandoned:
        raise player.abandoned
    if journal.has_held_work:
        _wait_for_staff_to_hand_back(run, plan, journal)
    played = player.played(await journal.close())
    run, closing = await database.patiently(lifecycle.give_back, run.id, run.fence, played)
    if closing:
        session = session_state.adding_turn(run, played.turn) if run.policy.joins_history else []
        await events.close(session, *([] if run.heard is None else [Transcript(run.transcript).snapshot()]), closing)


def _wait_for_staff_to_hand_back(run: Run, plan: Plan, journal: Journal) -> None:
    if not any(step.kind == StepKind.HANDOFF and not step.finished_at for step in journal.steps.values()):
        key = (_start_of(plan) / "held").numbered(run.fence).wait(StepKind.HANDOFF)
        journal.record_behind(journal.new_wait(key, StepKind.HANDOFF, {}))


def _start_of(plan: Plan) -> StepKey:
    """Where the steps belong that are the whole run's, and no node's."""
    return StepKey(next((node.id for node in plan.graph.nodes if node.kind == "start"), plan.graph.nodes[0].id))


def _variables(plan: Plan, earlier: PriorState, journal: Journal) -> dict[str, Json]:
    """The conversation's variables at the start of the run.

    They are recorded as a step, because an earlier run that waited for staff may set more before this one is replayed.
    """
    if not plan.sets_variables:
        return earlier.variables
    if (key := _start_of(plan) / "vars") not in journal.steps:
        journal.record_behind(finish(journal.new(key, StepKind.SET), earlier.variables))
    return dict(journal.steps[key].result)


class Player:
    """Runs the top-level nodes, and decides what a failure means for the run."""

    def __init__(self, graph_run: GraphRun) -> None:
        self.abandoned: Exception | None = None
        self._graph_run, self._shared = graph_run, graph_run.shared
        self._outcomes: dict[str, Json] = {}
        self._failure = ""
        self._failure_code: ErrorCode | None = None

    async def open_files(self) -> bool:
        """Returns False if the run was stopped meanwhile, or has failed."""
        try:
            await self._graph_run.open_files()
        except Halt:
            return False
        except Failure as failure:
            self.fail(str(failure), failure.code)
            return False
        return True

    async def run_node(self, node_id: str) -> str | None:
        """Never raises: that would cancel the other branches, and one of them may be in the middle of a write."""
        began = time.perf_counter()
        try:
            outcome, failure = await play_node(self._graph_run, node_id)
        except Halt:
            return None
        except ABANDON as trouble:
            self.abandoned = trouble
            self._shared.stop_signal.set()
            return None
        except Exception:
            logger.exception("Node %s met a fault in Callboard.", node_id)
            self.fail(
                t("Node {node_id} met an internal error. The worker's log has the details.", node_id=node_id),
                ErrorCode.INTERNAL,
            )
            return None
        self._outcomes[node_id] = {
            "port": outcome.port,
            "output": outcome.output,
            "seconds": time.perf_counter() - began,
        }
        if not failure or self._graph_run.catches_errors_of(node_id):
            return None if outcome.is_final else outcome.port
        self._outcomes[node_id]["failed"] = [str(key) for key in self._shared.failed if key.top_node == node_id]
        named = with_title(node_id, self._graph_run.plan.graph.titles[node_id])
        self.fail(t("Node {node_id} failed. {error}", node_id=named, error=clean_text(str(failure))), failure.code)
        return None

    def fail(self, message: str, code: ErrorCode) -> None:
        if not self._failure:
            self._failure, self._failure_code = message, code
        self._shared.stop_signal.set()

    def played(self, unsaved: Batch) -> lifecycle.Played:
        shared, concealed = self._shared, self._shared.journal.user_tokens.concealed
        opening, *later = self._graph_run.turn()
        open_rounds = {str(key): {"nodes": nodes} for key, nodes in shared.open_rounds.items()}
        return lifecycle.Played(
            turn=[opening, *concealed(later)],
            variables=self._graph_run.variables(),  # they keep any user token, as later runs may need to send it
            transcript=shared.events.transcript.saved(),
            last_event=shared.events.latest,
            output=concealed(self._graph_run.output()),
            outcomes=concealed(self._outcomes | open_rounds),
            failure=concealed(self._failure),
            failure_code=self._failure_code,
            awaited=shared.gate.decisions.awaited,
            interrupted=shared.stop_signal.has_halted_work,
            is_left_by_the_user=shared.journal.is_left_by_the_user,
            is_held=shared.journal.is_held,
            steps=list(shared.journal.rows.values()),
            has_all_steps=not shared.journal.not_loaded,
            unsaved=unsaved,
        )
