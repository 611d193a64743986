"""Plays the rounds of a loop, and keeps how far it has got.

A finished round is never replayed, or each wake of a long loop would cost more than the last. Its result is recorded,
and its steps are folded, which keeps them out of later replays. A replay reads only the loop's progress, and what
rounds have left for the rest of the run, such as their messages.
"""

import asyncio
from bisect import bisect_left
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from tools.base.phrases import plain, t
from tools.base.values import Json, clean_text
from workflows.engine.contract import Explained, Final, Round, Rounds
from workflows.engine.history import Message
from workflows.engine.steps import StepKey, StepKind
from workflows.models import Audience, Step
from workflows.runtime.replay import occasional_names
from workflows.runtime.replay.graph_run import GraphRun
from workflows.runtime.store.journal import finish

ROUNDS_IN_A_GROUP = 25  # what they leave behind shares a step, as many small steps are slow to load


@dataclass
class Progress:
    count: int = 0  # one more than the highest index that has finished
    behind: list[int] = field(default_factory=list)  # the lower indexes that have not
    begun_before_a_failure: int = 0  # how many rounds had begun when one of several, side by side, ended the loop
    last: Json = None  # the latest result, if the next round reads it
    names: dict[str, Json] = field(default_factory=dict)  # such as `now` and `memory`, as they were after that round
    variables: dict[str, Json] = field(default_factory=dict)  # those that finished rounds set
    set_in: dict[str, int] = field(default_factory=dict)  # for each of them, the index of the round that set it

    def note_finished(self, index: int) -> None:
        self.behind = [each for each in (*self.behind, *range(self.count, index)) if each != index]
        self.count = max(self.count, index + 1)

    def note_variables(self, index: int, values: dict[str, Json]) -> None:
        """The round with the highest index wins, in whatever order rounds finish."""
        for name, value in values.items():
            if index >= self.set_in.get(name, 0):
                self.variables[name], self.set_in[name] = value, index


class Loop(Rounds):
    def __init__(
        self,
        outer: GraphRun,
        node_id: str,
        scope: Mapping[str, Json],
        play_graph: Callable[[GraphRun], Awaitable[None]],
        *,
        in_order: bool,
        are_linked: bool,
    ) -> None:
        self._outer, self._node_id, self._scope, self._play_graph = outer, node_id, scope, play_graph
        self._in_order, self._are_linked = in_order, are_linked
        self._shared, self._journal, self._key = outer.shared, outer.shared.journal, outer.prefix / node_id
        recorded = self._journal.steps.get(self._key.progress)
        self._progress = Progress(**recorded.result) if recorded else Progress()
        self._before = outer.messages_before(node_id)
        self._messages: dict[int, list[Message]] = {}  # by round
        self._open: dict[int, GraphRun] = {}

    def __enter__(self) -> Self:
        for first in range(0, self.count, ROUNDS_IN_A_GROUP):
            for legacy in self._legacies_beside(first)[1]:
                self._messages[legacy["index"]] = legacy["messages"]
                self._shared.gate.done.update(legacy["writes"])
                for message in legacy["shown"]:
                    self._outer.add_to_the_conversation(message)
        return self

    def __exit__(self, *_: object) -> None:
        """Hands on what the rounds said and set, even if the loop waits or has failed."""
        for index, body in self._open.items():
            self._messages[index] = body.lasting_messages()
            self._progress.note_variables(index, body.variables())
            self._shared.open_rounds[self._key.round(index)] = body.outcomes
        self._outer.messages += self._said()
        if self._progress.variables:
            self._outer.assigned[self._node_id] = self._progress.variables

    @property
    def count(self) -> int:
        return self._progress.count

    @property
    def last(self) -> Json:
        return self._progress.last

    @property
    def scope(self) -> Mapping[str, Json]:
        variables = self._scope["vars"] | (self._progress.variables if self._in_order else {})
        return {**self._scope, **self._progress.names, "vars": variables}

    def unfinished(self, total: int) -> tuple[list[int], list[int]]:
        indexes = [index for index in (*self._progress.behind, *range(self.count, total)) if index < total]
        border = bisect_left(indexes, self._progress.begun_before_a_failure)
        return indexes[:border], indexes[border:]

    async def play(self, index: int, names: Mapping[str, Json] = {}, *, may_fail: bool = False) -> None:
        self._open[index] = body = self._body(index, names)
        await asyncio.sleep(0)  # let other runs go on, as a body may await nothing
        try:
            await self._play_graph(body)
            ended = Round(result=body.output())
        except Final:
            self._begin_no_more()
            raise
        except Explained as failure:
            if not may_fail:
                self._begin_no_more()
                which = t("Round {number} failed.", number=index + 1) + " "
                raise Explained(which + str(failure), which + failure.for_model, failure.code) from None
            ended = Round(result=None, error=clean_text(plain(str(failure))))
            self._shared.forget_failures_in(body.prefix)
        # These come after the round, and not before it, as a run that is ending still replays what it had begun.
        self._journal.check_may_begin()
        self._shared.stop_signal.check()
        if self._are_linked and (read := self._outer.plan.nodes[self._node_id].occasional_names):
            self._progress.names = await occasional_names.for_node(self._outer, self._key.round(index), read)
        self._record(index, self._open.pop(index), ended)

    async def finished(self) -> list[Round]:
        return await self._journal.results_of([self._key.round(index) for index in range(self.count)])

    def _begin_no_more(self) -> None:
        """This is recorded, or a replay would fill the free places with new rounds before it came to the failure."""
        begun = max(self.count, max(self._open) + 1)
        if not self._in_order and begun > self._progress.begun_before_a_failure:
            self._progress.begun_before_a_failure = begun
            self._write_progress()

    def _body(self, index: int, names: Mapping[str, Json]) -> GraphRun:
        given, messages = {**names, "index": index}, self._before
        if self._are_linked and index:
            given["previous"], messages = self.last, [*self._before, *self._said()]
        earlier = replace(self._outer.earlier, messages=messages)
        return self._outer.round_of(self._node_id, index, self.scope, given, earlier)

    def _said(self) -> list[Message]:
        return [message for index in sorted(self._messages) for message in self._messages[index]]

    def _record(self, index: int, body: GraphRun, ended: Round) -> None:
        """Awaits nothing, so that all of this goes into one commit."""
        key, progress = self._key.round(index), self._progress
        self._write(key, StepKind.ROUND, ended, request={"nodes": body.outcomes})
        self._journal.fold(key, body.prefix, keep=self._is_read_later)

        messages, done = body.lasting_messages(), {} if body.is_heard else self._shared.gate.done
        writes = {str(call): words for call, words in done.items() if body.prefix.contains(call)}
        if messages or body.shown or writes:
            legacy = {"index": index, "messages": messages, "shown": body.shown, "writes": writes}
            group, others = self._legacies_beside(index)
            self._write(group, StepKind.PROGRESS, [*others, legacy])
            self._messages[index] = messages

        progress.note_finished(index)
        progress.note_variables(index, body.variables())
        progress.last = ended["result"] if self._are_linked else None
        self._write_progress()

    def _write_progress(self) -> None:
        self._write(self._key.progress, StepKind.PROGRESS, vars(self._progress), self._journal.tally_of_folded())

    def _legacies_beside(self, index: int) -> tuple[StepKey, list[Json]]:
        """The key of this round's group, and what the group's rounds have left for the rest of the run."""
        step = self._journal.steps.get(key := self._key.legacies(index // ROUNDS_IN_A_GROUP))
        return key, step.result if step else []

    def _is_read_later(self, step: Step) -> bool:
        """Whether the rest of the run needs this step of a finished round.

        A reminder is still to come, and a result's parts, such as passages, can be cited later. A hand-over keeps
        models from making another. The caller of a nested workflow is told what people decided inside it, and its
        guards discount what models wrote there and what calls failed with.
        """
        has_parts = step.kind == StepKind.TOOL and step.result and step.result.get("parts")
        if not step.finished_at or has_parts or step.kind == StepKind.HANDOFF:
            return True
        is_by_a_person = step.audience in (Audience.USER, Audience.STAFF)
        return not self._outer.is_heard and (is_by_a_person or step.kind == StepKind.MODEL or bool(step.error_code))

    def _write(self, key: StepKey, kind: StepKind, result: Json, request: Json = None) -> None:
        self._journal.record_behind(finish(self._journal.new(key, kind, request), result))
