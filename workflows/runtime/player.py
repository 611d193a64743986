"""Plays a run from the top, until it ends or has to wait. Recorded steps give their results at once."""

import asyncio
import logging
import time

from redis import RedisError

from tools import users
from tools.errors import Failure
from tools.values import Json, clean_text
from workflows.engine.contract import Halt, Outcome
from workflows.engine.history import Entry, Turn
from workflows.engine.plan import Plan
from workflows.engine.scheduler import run_graph
from workflows.models import Run, Step
from workflows.runtime import backdrop, database, lifecycle, plans, sessions, signals
from workflows.runtime.backdrop import Backdrop
from workflows.runtime.brake import Brake
from workflows.runtime.events import EventLog
from workflows.runtime.gate import Gate
from workflows.runtime.journal import Journal, LeaseLost
from workflows.runtime.node_context import NodeContext

logger = logging.getLogger(__name__)

# After one of these the run is left as it is. Its lease runs out, and the sweeper hands it on.
ABANDON = (LeaseLost, RedisError, *database.UNAVAILABLE)


async def play(run: Run, steps: list[Step], brake: Brake) -> None:
    if run.ending:
        brake.engage()  # only what is recorded is played
    plan = await database.patiently(plans.of_release, run.release_id)
    events = await EventLog.open(run)
    player = Player(run, plan, await backdrop.of(run), Journal(run, steps), events, brake)
    seconds = plan.graph.limits.run_seconds
    overtime = asyncio.get_running_loop().call_later(
        seconds, player.fail, f"The run took more than {seconds:g} seconds."
    )
    try:
        await (player.run_node(run.alone["node"]) if run.alone else run_graph(plan.graph, player.run_node))
    finally:
        overtime.cancel()
    await events.flush()
    if player.abandoned:
        raise player.abandoned
    run, closing = await database.patiently(lifecycle.release, run.id, run.fence, player.played())
    if run.adds_to_history:
        await sessions.add_turn(run)
    if closing:
        await events.close(closing)
        await signals.send(signals.AT_REST, run.id)


class Player:
    def __init__(
        self, run: Run, plan: Plan, earlier: Backdrop, journal: Journal, events: EventLog, brake: Brake
    ) -> None:
        self.plan, self.earlier, self.journal, self.events, self.brake = plan, earlier, journal, events, brake
        self.budget, self.began = run.budget, users.local_time(run.created_at, run.user, plan.graph.timezone)
        self.gate = Gate(run, self.began, journal, events, brake)
        self.entries: list[Entry] = []
        self.scope: dict[str, Json] = {
            "message": run.message,
            "inputs": run.inputs,
            "user": users.without_blanks(run.user),
            "now": self.began.isoformat(),
            "vars": {},
            **earlier.outputs,
        }
        self.outcomes: dict[str, Json] = {}
        self.succeeded: set[str] = set()
        self.abandoned: Exception | None = None
        self._failure = ""
        self._began: dict[str, float] = {}

    async def run_node(self, node_id: str) -> str | None:
        """Never raises: that would cancel the other branches, and one of them may be in the middle of a write."""
        self.events.emit({"type": "node.started", "node": node_id})
        self._began[node_id] = time.perf_counter()
        try:
            outcome = await self.plan.nodes[node_id].run(NodeContext(self, node_id))
        except Halt:
            return None
        except Failure as failure:
            return self._node_failed(node_id, clean_text(str(failure)))
        except ABANDON as error:
            self.abandoned = error
            self.brake.engage()
            return None
        except Exception:
            logger.exception("Node %s met a fault in Callboard.", node_id)
            self.fail(f"Node {node_id} met an internal error. The worker's log has the details.")
            return None
        self.succeeded.add(node_id)
        return self._node_finished(node_id, outcome)

    def _node_failed(self, node_id: str, error: str) -> str | None:
        port = self._node_finished(node_id, Outcome({"error": error}, "error"), error=error)
        if any(edge.port == port for edge in self.plan.graph.edges_from[node_id]):
            return port
        self.fail(f"Node {node_id} failed. {error}")
        return None

    def _node_finished(self, node_id: str, outcome: Outcome, **details: str) -> str:
        self.scope[node_id] = outcome.output
        self.outcomes[node_id] = {
            "port": outcome.port,
            "output": outcome.output,
            "seconds": time.perf_counter() - self._began[node_id],
        }
        self.events.emit({"type": "node.finished", "node": node_id, "port": outcome.port, **details})
        return outcome.port

    def fail(self, message: str) -> None:
        self._failure = self._failure or message
        self.brake.engage()

    def turn(self) -> Turn:
        # In the order that the nodes first started, which a replay of parallel branches would not keep.
        rank = {node_id: number for number, node_id in enumerate(self.events.transcript.nodes)}
        return {"message": self.scope["message"], "entries": sorted(self.entries, key=lambda e: rank[e["node"]])}

    def played(self) -> lifecycle.Played:
        return lifecycle.Played(
            turn=self.turn(),
            transcript=self.events.transcript.saved(),
            last_event=self.events.latest,
            output=self._output(),
            outcomes=self.outcomes,
            failure=self._failure,
            awaited=self.gate.decisions.awaited,
            interrupted=self.brake.has_halted_work,
            is_left_by_the_user=self.journal.is_left_by_the_user,
        )

    def _output(self) -> Json:
        output = None
        for node in self.plan.graph.nodes:
            if node.kind == "end" and (value := self.scope.get(node.id)) is not None:
                output = output | value if isinstance(output, dict) and isinstance(value, dict) else value
        return output
