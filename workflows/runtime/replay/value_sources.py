"""Where a model may have got a value: what the user said and tools answered in this conversation, for `taken_from`.

They are read from the journal and from SQL, and not from the model's history. So it makes no difference what has left
the model's window, which node made a call, or how deeply nested the workflow is that asks.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from datetime import datetime

from django.db.models import Prefetch, Q, QuerySet

from tools.base.values import Json, leaves
from tools.contract import ToolSpec
from tools.files import Files
from tools.provenance.search import Content, Search, Source
from tools.templating.template_source import has_tags
from workflows import models
from workflows.engine.history import Author, Turn, files_of, text_of
from workflows.engine.steps import IN_A_WORKFLOW, StepKind
from workflows.models import Audience, Run, Step, sources_with
from workflows.runtime.replay import prior_state
from workflows.runtime.replay.sender import SHADOWED
from workflows.runtime.store import database
from workflows.runtime.store.journal import Journal

RUNS_AT_ONCE = 20
_KINDS = (StepKind.TOOL, StepKind.UNKNOWN_OUTCOME, StepKind.QUESTION, StepKind.APPROVAL)
_WANTED = Q(kind__in=_KINDS) | Q(kind=StepKind.MODEL, key__contains=IN_A_WORKFLOW)


class ValueSources:
    def __init__(self, run: Run, began: datetime, journal: Journal, files: Files) -> None:
        self._files = files
        self._run, self._zone, self._journal = run, began.tzinfo, journal
        self._said: list[Source] | None = None
        self._folded: list[Source] | None = None
        self._by_step: dict[str, Source] = {}  # kept, so that a large result is read only once for many calls

    async def find(self, tool: ToolSpec, arguments: dict[str, Json], written: Json) -> list[dict[str, str]]:
        """Where each guarded value was found. Raises Failure if one was not.

        `written` has a tool node's templates. What they hold as plain values is the author's, and no model's.
        """
        search, run = Search(tool, arguments), self._run
        self._said = self._said or list(self._said_in(run, self._journal.user_tokens.user))
        self._by_step |= self._of_steps(run, self._journal.steps.values(), known=self._by_step)
        fixed = [each for each in leaves(written) if not (isinstance(each, str) and has_tags(each))]
        own = [*self._said, *reversed(self._by_step.values()), Source("workflow", self._content(run, fixed))]
        await asyncio.to_thread(search.look_in, own)
        if search.missing and self._journal.not_loaded:
            await asyncio.to_thread(search.look_in, await self._of_folded_rounds())
        if search.missing:
            await self._look_in_earlier_runs(search)
        if search.missing:
            await self._look_in_attached_files(search)
        search.require_all()
        return search.found

    async def _of_folded_rounds(self) -> list[Source]:
        if self._folded is None:
            steps = await database.patiently(list, self._journal.folded().filter(_WANTED).order_by("-started_at"))
            self._folded = list(self._of_steps(self._run, steps).values())
        return self._folded

    async def _look_in_earlier_runs(self, search: Search) -> None:
        """The latest come first, a few at a time: most values are recent, and a conversation can be long."""
        latest = await prior_state.stood_for(self._run)
        # A node that is run alone also sees the run that it takes its values from.
        before = max(latest.number + (self._run.source == models.Source.NODE_TEST), self._after_its_wait(latest))
        while search.missing and before > 1 and (runs := await database.patiently(list, _earlier(latest, before))):
            others = (run for run in runs if run.id != self._run.id)
            await asyncio.to_thread(search.look_in, (source for run in others for source in self._of_run(run)))
            before = runs[-1].number

    async def _look_in_attached_files(self, search: Search) -> None:
        """A file that the user attached counts as their words: its id, its name and its text."""
        latest = await prior_state.stood_for(self._run)
        before = max(latest.number, self._after_its_wait(latest))
        earlier = Run.objects.filter(conversation=latest.conversation_id, number__lt=before, files__isnull=False)
        earlier = earlier.filter(source__in=sources_with(joins_history=True))
        earlier = earlier.only("files", "history", "as_of", "created_at").order_by("-number")
        for run in [self._run, *(await database.patiently(lambda: list(earlier.all())) if before > 1 else ())]:
            for part in [*(run.files or []), *files_of(run.history)]:
                if search.missing:
                    words = [part["id"], part["name"], (await self._files.with_text(part))["text"]]
                    source = Source("message", self._content(run, words), {"run_id": str(run.id)})
                    await asyncio.to_thread(search.look_in, [source])

    def _after_its_wait(self, latest: Run) -> int:
        """The number after the last turn that was taken while this run waited, as its models see those too."""
        place = (self._run.transcript or {}).get("place") if latest is self._run else None
        return int(place[0]) + 1 if place else 0

    def _of_run(self, run: Run) -> Iterable[Source]:
        return [*self._said_in(run, run.user), *self._of_steps(run, run.steps.all()).values()]

    def _of_steps(self, run: Run, steps: Collection[Step], known: Container[str] = ()) -> dict[str, Source]:
        inside = defaultdict(list)
        for step in steps:
            for call_key in step.key.calls_around:
                inside[call_key].append(step)
        new = ((step.key, self._of_step(run, step, inside[step.key])) for step in steps if step.key not in known)
        return {key: source for key, source in new if source}

    def _said_in(self, run: Run, user: Json) -> Iterator[Source]:
        where = {"run_id": str(run.id)}
        yield Source("message", self._content(run, [run.message, *_words_of("user", run.history)]), where)
        yield Source("inputs", self._content(run, list((run.inputs or {}).values())), where)
        yield Source("user", self._content(run, list(user.values())), where)
        if run.source == models.Source.EVALUATION:  # in any other history, the assistant's words are a model's
            yield Source("case", self._content(run, _words_of("assistant", run.history)), where)

    def _of_step(self, run: Run, step: Step, inside: Collection[Step]) -> Source | None:
        """`inside` has the steps of the workflow that this one ran, if it ran one."""
        if step.kind not in _KINDS or not (result := step.result):
            return None
        where = {"run_id": str(run.id), "key": str(step.key)}
        if step.audience == Audience.USER or step.kind == StepKind.QUESTION:  # staff answer for a triggered run
            return Source("answer", self._content(run, [result.get("value"), result.get("reason")]), where)
        has_succeeded = result.get("decision") == "done" or (step.was_sent and result.get("error") is None)
        if not has_succeeded or (value := result.get("value")) in (None, "", [], {}, SHADOWED.value):
            return None
        # What the model was shown may hold values that the tool's `result` template made.
        found = self._content(run, [value, result.get("shown")])
        echo = self._content(run, [step.request["arguments"], *map(_unfounded, inside)])
        inner = list(self._of_steps(run, inside).values())
        return Source("tool", found, where | {"tool": step.request["tool"]}, echo, inner)

    def _content(self, run: Run, value: Json) -> Content:
        return Content(value, (run.as_of or run.created_at).astimezone(self._zone).date())


def _unfounded(step: Step) -> Json:
    """What a model wrote in this step, or what its call failed with."""
    result = step.result or {}
    if step.kind == StepKind.MODEL and (reply := result.get("reply")):
        return [reply["text"], [call["arguments"] for call in reply["calls"]]]
    return result.get("error") if step.kind == StepKind.TOOL else None


def _earlier(latest: Run, before: int) -> QuerySet[Run]:
    steps = Prefetch("steps", Step.objects.filter(_WANTED).defer("raw").order_by("-started_at"))
    runs = Run.objects.filter(
        conversation=latest.conversation_id, number__lt=before, source__in=sources_with(joins_history=True)
    )
    fields = ("number", "source", "message", "history", "inputs", "user", "as_of", "created_at")
    return runs.only(*fields).prefetch_related(steps).order_by("-number")[:RUNS_AT_ONCE]


def _words_of(author: Author, history: list[Turn] | None) -> list[str]:
    """What this author said in the earlier turns that a /v1 client or a test case brought."""
    return [text_of(message) for turn in history or [] for message in turn if message["author"] == author]
