"""Plays a run from the top, until it ends or has to wait. Recorded steps give their results at once."""

import logging
import time
from collections.abc import Awaitable, Callable

from redis import RedisError

from tools import calling, secrets
from tools.contract import ToolResult
from tools.errors import Failure
from tools.keyring import Keyring
from tools.values import Json, clean_text
from workflows.engine.contract import Exchange, Halt, Outcome, RunContext
from workflows.engine.history import Entry, Turn
from workflows.engine.plan import Plan
from workflows.engine.scheduler import run_graph
from workflows.models import Run, Step
from workflows.runtime import backdrop, database, lifecycle, plans, sessions, signals
from workflows.runtime.backdrop import Backdrop
from workflows.runtime.brake import Brake
from workflows.runtime.events import EventLog
from workflows.runtime.gate import Gate
from workflows.runtime.journal import Journal, LeaseLost, finish

logger = logging.getLogger(__name__)

# After one of these the run is left as it is. Its lease runs out, and the sweeper hands it on.
ABANDON = (LeaseLost, RedisError, *database.UNAVAILABLE)


async def play(run: Run, steps: list[Step], brake: Brake) -> None:
    if run.ending:
        brake.engage()  # only what is recorded is played
    plan = await database.run(plans.of_release, run.release_id)
    events = await EventLog.open(run)
    player = Player(run, plan, await backdrop.of(run), Journal(run, steps), events, brake)
    await (player.run_node(run.alone["node"]) if run.alone else run_graph(plan.graph, player.run_node))
    await events.flush()
    if player.abandoned:
        raise player.abandoned
    run, closing = await database.run(lifecycle.release, run.id, run.fence, player.played())
    if not run.shadow:
        await sessions.add_turn(run)
    if closing:
        await events.close(closing)
        await signals.send(signals.AT_REST, run.id)


class Player:
    def __init__(
        self, run: Run, plan: Plan, earlier: Backdrop, journal: Journal, events: EventLog, brake: Brake
    ) -> None:
        self.plan, self.earlier, self.journal, self.events, self.brake = plan, earlier, journal, events, brake
        self.gate = Gate(run, journal, events, brake)
        self.entries: list[Entry] = []
        now = run.created_at.isoformat(timespec="seconds")
        self.scope: dict[str, Json] = {
            "message": run.message,
            "inputs": run.inputs,
            "user": calling.without_blanks(run.user),
            "now": now,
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
            self._fail(f"Node {node_id} met an internal error. The worker's log has the details.")
            return None
        self.succeeded.add(node_id)
        return self._node_finished(node_id, outcome)

    def _node_failed(self, node_id: str, error: str) -> str | None:
        port = self._node_finished(node_id, Outcome({"error": error}, "error"), error=error)
        if any(edge.port == port for edge in self.plan.graph.edges_from[node_id]):
            return port
        self._fail(f"Node {node_id} failed. {error}")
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

    def _fail(self, message: str) -> None:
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
            awaited=self.gate.awaited,
            interrupted=self.brake.has_halted_work,
        )

    def _output(self) -> Json:
        output = None
        for node in self.plan.graph.nodes:
            if node.kind == "end" and (value := self.scope.get(node.id)) is not None:
                output = output | value if isinstance(output, dict) and isinstance(value, dict) else value
        return output


class NodeContext(RunContext):
    def __init__(self, player: Player, node_id: str) -> None:
        self.node_id, self.scope, self.tools, self.models = node_id, player.scope, player.plan.tools, player.plan.models
        self._player = player

    @property
    def may_be_missing(self) -> set[str]:
        player = self._player
        return {"inputs", "vars", *(player.plan.nodes.keys() - player.succeeded), *player.earlier.missing}

    async def step(
        self, key: str, kind: str, work: Callable[[], Awaitable[Json]], request: Json | Exchange = None
    ) -> Json:
        journal = self._player.journal
        step = journal.steps.get(self._path(key))
        if not step:
            exchange = request if isinstance(request, Exchange) else None
            step = journal.new(self._path(key), kind, None if exchange else request)
            try:
                async with self._player.brake.interruptible():
                    finish(step, await work())
            except Failure as failure:
                finish(step, None).error = clean_text(str(failure))
            except Halt:
                if exchange and exchange.request:
                    await self._record_interrupted(step, exchange)
                raise
            await journal.record(step, exchange=exchange)
        if step.error:
            raise Failure(step.error)
        return step.result

    async def _record_interrupted(self, step: Step, exchange: Exchange) -> None:
        """Keeps the request for the trace, under a key that no replay looks for."""
        journal = self._player.journal
        aside = journal.new(f"{step.key}/interrupted-{self._player.events.latest.fence}", step.kind)
        aside.started_at, aside.error = step.started_at, "The run was stopped during this request."
        await journal.record(finish(aside, None), exchange=exchange)

    async def call_tool(
        self, key: str, name: str, arguments: Json, *, by_model: bool = False, confirm: bool = False
    ) -> ToolResult:
        gate = self._player.gate
        return await gate.call(self._path(key), self.tools[name], arguments, by_model=by_model, confirm=confirm)

    async def keyring(self) -> Keyring:
        return await database.run(secrets.keyring)

    def stream(self, key: str, more: str) -> None:
        self._player.events.emit({"type": "text.delta", "message_id": self._path(key), "text": more})

    def say(self, key: str, text: str) -> None:
        self._player.events.say(self._path(key), text)

    def notify(self, text: str, progress: float | None = None) -> None:
        self._player.events.emit({"type": "notice", "text": text, "progress": progress})

    def history(self) -> list[Turn]:
        turn, before = self._player.turn(), self._player.plan.graph.earlier_than(self.node_id)
        earlier = self._player.earlier
        entries = [*earlier.entries, *(entry for entry in turn["entries"] if entry["node"] in before)]
        return [*earlier.turns, {"message": turn["message"], "entries": entries}]

    def remember(self, entry: Entry) -> None:
        self._player.entries.append(entry)

    def _path(self, key: str) -> str:
        return f"{self.node_id}/{key}"
