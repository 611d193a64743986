"""The steps of one run, as its worker reads and writes them. Every commit checks the lease.

A step that has no effect outside, such as a model's reply or a read, is saved behind: the run goes on at once, and the
step is committed with the next intent, wait or end, or after a short while. A commit holds every step before it, so
nothing is ever sent or asked on the strength of a step that a crash could lose.
"""

import asyncio
import time
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from datetime import timedelta
from functools import partial
from operator import itemgetter
from uuid import UUID, uuid4, uuid5

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Length
from django.dispatch import Signal
from django.utils import timezone

from tools.base.errors import ErrorCode, Failure
from tools.base.phrases import t
from tools.base.values import Json, clean_text
from tools.contract import ToolResult
from workflows.engine.contract import Exchange, Halt
from workflows.engine.steps import StepKey, StepKind
from workflows.models import Audience, Run, Step
from workflows.runtime.store import budgets, database, request_parts, rows, statements, waits
from workflows.runtime.store.batch import Batch
from workflows.runtime.store.user_tokens import UserTokens

LEASE = timedelta(seconds=settings.LEASE_SECONDS)
SAVE_WITHIN_SECONDS = 0.2
MAX_STEPS = 20_000
MAX_CHARACTERS = 50_000_000  # of all a run's arguments and results, which its worker holds in memory

Along = Callable[[], None] | None  # more work for the transaction that saves a step; it must be safe to repeat

staff_asked = Signal()  # sent with the `run` and the `step`, inside the transaction that saves a wait for staff


class LeaseLost(Exception):
    """Another worker may own the run now."""


def step_id(run_id: UUID, key: str) -> UUID:
    return uuid5(run_id, key)


def finish(step: Step, result: Json) -> Step:
    """The result of a tool's call or a model's request may have the `code` of an error, which goes to its column."""
    if result and step.kind in (StepKind.TOOL, StepKind.MODEL):
        result = dict(result)
        step.error_code = result.pop("code", None) or (None if result.get("error") is None else ErrorCode.FAILED)
    step.result, step.finished_at, step.lock = result, timezone.now(), None
    return step


def fail(step: Step, failure: Failure) -> Step:
    step.error, step.error_code = clean_text(str(failure)), failure.code
    return finish(step, None)


def put_in_doubt(write: Step, reason: str) -> tuple[Step, Step]:
    """Finishes a write whose outcome is unknown. Its lock passes to the decision that staff have to make."""
    key = write.key.wait(StepKind.UNKNOWN_OUTCOME)
    # The id includes the write's start time, so that a decision made before a resume cannot match this one.
    unique = step_id(write.run_id, f"{key}#{write.started_at.timestamp()}")
    decision = waits.new(unique, write.run_id, key, StepKind.UNKNOWN_OUTCOME, write.request | {"reason": reason})
    decision.lock = write.lock
    result = ToolResult(error=reason, in_doubt=True, code=ErrorCode.OUTCOME_UNKNOWN)
    return finish(write, result.as_recorded()), decision


def supersede(step: Step, fence: int) -> None:
    """Sets a stored step aside. It gives up its id, which belongs to the step that will take its place."""
    Step.objects.filter(id=step.id).update(id=uuid4(), superseded=fence)


def store(step: Step) -> None:
    step.save(force_insert=step._state.adding)


def load(run: Run) -> tuple[list[Step], dict[UUID, int]]:
    """The steps to replay, and how many characters each holds."""
    request, result = (Length(Coalesce(name, Value(""), output_field=TextField())) for name in ("request", "result"))
    steps = list(run.steps.filter(folded=None).defer("raw").annotate(size=request + result))
    for step in steps:
        step.raw = None  # a replay has no use for it, and saving the step again leaves the stored one alone
    return list(steps), {step.id: step.size for step in steps}


class Journal:
    def __init__(self, run: Run, steps: list[Step], sizes: dict[UUID, int]) -> None:
        # Each loop's progress has the tally of the whole run's folded steps, as it was when that was written.
        tallies = (step.request for step in steps if step.kind == StepKind.PROGRESS and step.request)
        self._folded = Counter(max(tallies, key=itemgetter("steps"), default={}))
        self.not_loaded: int = self._folded["steps"]  # the number of steps that were folded before this replay
        self.user_tokens, self._sizes = UserTokens(run), sizes
        self._size = sum(sizes.values()) + self._folded["characters"]
        # A step in memory holds the user's tokens. Its row, which is the same object if there are none, has stand-ins.
        self.rows = {step.id: step for step in steps}
        restored = self.user_tokens.restored
        self.steps = {step.key: self._rewritten(step, restored) for step in steps if not step.superseded}
        self.is_left_by_the_user = any(step.audience == Audience.USER and step.was_left_unanswered for step in steps)
        self.is_held = run.conversation.with_staff and run.policy.joins_history
        self.has_held_work = False
        self._run = run
        self._foldable = {key for key in self.steps if key.may_be_of_a_round}
        self._has_lost_its_lease = False
        self._unsaved = Batch()
        self._saving = asyncio.Lock()  # keeps commits in order
        self._timer: asyncio.TimerHandle | None = None
        self._saver: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        """How many steps the run has recorded."""
        return len(self.rows) + self.not_loaded

    def check_may_begin(self) -> None:
        """Raises if the run may not begin a new step.

        Once its user has left a question or approval unanswered, a run goes on only with the calls that it has already
        asked about.
        """
        if self._has_lost_its_lease:  # a save that ran behind has found this out
            raise LeaseLost
        if self.is_left_by_the_user:
            raise Halt
        self.check_not_held()
        if len(self) >= MAX_STEPS:
            raise Failure(t("A run may take at most {limit:,} steps.", limit=MAX_STEPS))
        if self._size > MAX_CHARACTERS:
            raise Failure(
                t("A run's arguments and results may hold at most {limit:,} characters in all.", limit=MAX_CHARACTERS)
            )

    def check_not_held(self) -> None:
        """While staff have its conversation, a run only sends the calls that they have decided on."""
        if self.is_held:
            self.has_held_work = True
            raise Halt

    def new(self, key: StepKey, kind: StepKind, request: Json = None) -> Step:
        return Step(id=step_id(self._run.id, key), run_id=self._run.id, key=key, kind=kind, request=request)

    def new_wait(self, key: StepKey, kind: StepKind, request: Json) -> Step:
        # The id includes the fence. A resumed run asks again, and an answer given before must not fit the new wait.
        return waits.new(step_id(self._run.id, f"{key}#{self._run.fence}"), self._run.id, key, kind, request)

    def record_interrupted(self, step: Step, exchange: Exchange) -> None:
        """Keeps a model's request that was cut short, for the trace. A replay makes the request again."""
        step.id, step.superseded = uuid4(), self._run.fence
        stopped = Failure(t("The run was stopped during this request."), code=ErrorCode.INTERRUPTED)
        self.record_behind(fail(step, stopped), exchange)

    def record_behind(self, step: Step, exchange: Exchange | None = None) -> None:
        """Records a step that may safely be done again, without waiting for the database."""
        if exchange and exchange.request:
            self._add_exchange(step, exchange)
        self._add(step, self._unsaved)
        self._timer = self._timer or asyncio.get_running_loop().call_later(SAVE_WITHIN_SECONDS, self._time_is_up)

    async def record(self, *steps: Step, along: Along = None) -> None:
        """Returns once these steps, and all before them, are committed."""
        for step in steps:
            self._add(step, self._unsaved)
        if along:
            self._unsaved.along.append(along)
        await self._commit(self._save)

    async def declare(self, intent: Step, *, frees: str | None = None, along: Along = None) -> bool:
        """Commits a call before it is sent. Returns False if another call holds its lock, or one of its marks.

        `frees` is the lock of the decision that let it go ahead.
        """
        began, own, is_declared = time.monotonic(), Batch(along=[along] if along else []), False
        self._add(intent, own)
        try:
            with suppress(IntegrityError):
                await self._commit(lambda earlier: self._save_intent(earlier + own, frees))
                is_declared = True
        finally:
            if not is_declared:
                del self.rows[intent.id], self.steps[intent.key]
                self._size -= self._sizes.pop(intent.id)
                self._foldable.discard(intent.key)
        if not is_declared and self._unsaved.steps:  # they were rolled back with it, and the lock may be held for long
            await self.record()
        # The process may have been frozen and lost its lease meanwhile, so check the lease again.
        while is_declared and time.monotonic() - began > LEASE.total_seconds() / 2:
            began = time.monotonic()
            await self.record()
        return is_declared

    async def set_aside(self, step: Step, along: Along) -> None:
        """Commits a finished call that surely had no effect as superseded, so that a replay makes the call again."""
        del self.rows[step.id], self.steps[step.key]
        self._foldable.discard(step.key)
        self._unsaved.along.append(Step.objects.filter(id=step.id).delete)
        step.id, step.superseded = uuid4(), self._run.fence
        await self.record(step, along=along)

    def fold(self, *places: StepKey, keep: Callable[[Step], bool]) -> None:
        """Keeps the steps at and beneath these keys out of later replays. This replay still has them.

        Record the loop's progress next, with `tally_of_folded`, so that both are in one commit.
        """
        for key in [key for key in self._foldable if any(place.covers(key) for place in places)]:
            self._foldable.remove(key)
            if not keep(step := self.steps[key]):
                self._unsaved.folded.append(step.id)
                self._folded.update(steps=1, characters=self._sizes[step.id])

    def tally_of_folded(self) -> dict[str, int]:
        """Folded steps still count towards the run's limits."""
        return {name: self._folded[name] for name in ("steps", "characters")}

    async def results_of(self, keys: list[StepKey]) -> list[Json]:
        """The results of finished steps, which may have been folded."""
        wanted = [step_id(self._run.id, key) for key in keys if key not in self.steps]
        found = Step.objects.filter(id__in=wanted).values_list("key", "result")
        loaded = await database.patiently(dict, found) if wanted else {}
        return [self.steps[key].result if key in self.steps else self.user_tokens.restored(loaded[key]) for key in keys]

    def folded(self) -> QuerySet[Step]:
        return self._run.steps.filter(folded=True).defer("raw")

    async def budget_obstacle(self, slug: str) -> str | None:
        """Why the run may spend no more tokens today, counting those that are not saved yet."""
        if not (budget := self._run.budget):
            return None
        async with self._saving:
            return await database.patiently(budgets.obstacle, slug, budget, self._run.spender, self._unsaved.tokens)

    async def close(self) -> Batch:
        """Hands over what is not saved yet, for the commit that gives the lease back."""
        async with self._saving:
            return self._take_unsaved()

    def _add(self, step: Step, batch: Batch) -> None:
        self.rows[step.id] = row = self._rewritten(step, self.user_tokens.concealed)
        batch.steps[step.id] = values = rows.values(row)
        size = sum(len(value) for value in values if isinstance(value, str))
        self._size += size - self._sizes.get(step.id, 0)
        self._sizes[step.id] = size
        if not step.superseded:
            self.steps[step.key] = step
            if step.key.may_be_of_a_round:
                self._foldable.add(step.key)
        if step.audience == Audience.STAFF and not step.finished_at:
            batch.along.append(partial(staff_asked.send, Run, run=self._run, step=row))

    def _add_exchange(self, step: Step, exchange: Exchange) -> None:
        def reference_to(request: Json) -> dict[str, Json]:
            chains = request_parts.chains_of(self._run.conversation_id, self.user_tokens.concealed(request))
            self._unsaved.chains += chains.values()
            return request_parts.reference(chains)

        step.request = reference_to(exchange.request)
        if exchange.as_chat:
            step.request["as_chat"] = reference_to(exchange.as_chat)
        step.raw = zlib.compress(self.user_tokens.concealed(exchange.raw).encode())
        if self._run.budget:
            self._unsaved.tokens += budgets.tokens_to_charge(exchange, step)

    def _rewritten(self, step: Step, rewrite: Callable[[Json], Json]) -> Step:
        if self.user_tokens.values:
            step = copy(step)
            step.request, step.result, step.error = rewrite([step.request, step.result, step.error])
        return step

    def _take_unsaved(self) -> Batch:
        if self._timer:
            self._timer.cancel()
        batch, self._unsaved, self._timer = self._unsaved, Batch(), None
        return batch

    def _time_is_up(self) -> None:
        async def save() -> None:
            with suppress(LeaseLost, *database.UNAVAILABLE):  # the run meets the same at its next step or commit
                await self._commit(self._save)

        self._saver = asyncio.create_task(save())

    async def _commit(self, save: Callable[[Batch], None]) -> None:
        async with self._saving:
            batch = self._take_unsaved()
            try:
                await database.patiently(save, batch)
            except BaseException:
                self._unsaved = batch + self._unsaved
                raise

    @transaction.atomic
    def _save(self, batch: Batch) -> None:
        self._renew_lease()
        batch.save(self._run)

    @transaction.atomic
    def _save_intent(self, batch: Batch, frees: str | None) -> None:
        self._renew_lease()
        if statements.is_ending(self._run):
            raise Halt
        if frees:
            self._run.steps.filter(lock=frees).update(lock=None)
        batch.save(self._run)

    def _renew_lease(self) -> None:
        """Also locks the run's row, so that ownership cannot change before the transaction commits."""
        if not statements.renew_lease(self._run, timezone.now() + LEASE):
            self._has_lost_its_lease = True
            raise LeaseLost
