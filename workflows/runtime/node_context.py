"""What a node is given to work with while a worker plays it."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from tools import secrets
from tools.contract import ToolResult
from tools.errors import Failure
from tools.keyring import Keyring
from tools.values import Json, clean_text
from workflows.engine.contract import Exchange, Halt, RunContext
from workflows.engine.history import Entry, Turn
from workflows.models import Step
from workflows.runtime import budgets, database
from workflows.runtime.journal import finish

if TYPE_CHECKING:
    from workflows.runtime.player import Player


class NodeContext(RunContext):
    def __init__(self, player: "Player", node_id: str) -> None:
        self.node_id, self.scope, self.tools, self.models = node_id, player.scope, player.plan.tools, player.plan.models
        self.began, self._player = player.began, player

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
            journal.check_may_begin()
            exchange = request if isinstance(request, Exchange) else None
            step = journal.new(self._path(key), kind, None if exchange else request)
            try:
                async with self._player.brake.interruptible():
                    if exchange:
                        await self._keep_to_the_budget()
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

    async def _keep_to_the_budget(self) -> None:
        slug, budget = self._player.plan.graph.slug, self._player.budget
        if budget and await database.patiently(budgets.is_spent, slug, budget):
            raise Failure(budgets.SPENT)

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
        return await database.patiently(secrets.keyring)

    def stream(self, key: str, more: str) -> None:
        self._player.events.emit({"type": "text.delta", "message_id": self._path(key), "text": more})

    def say(self, key: str, text: str) -> None:
        self._player.events.say(self._path(key), text)

    def present(self, key: str, text: str, **form: Json) -> None:
        self._player.events.emit({"type": "text.form", "message_id": self._path(key), "form": form})
        self.say(key, text)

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
