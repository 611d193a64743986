"""How a run stands, as callers are told."""

from uuid import UUID

from tools.base.errors import NotFound
from tools.base.phrases import t
from tools.base.values import Json
from tools.files import described
from workflows.engine.steps import StepKind
from workflows.engine.transcript import Event, Transcript
from workflows.models import FINISHED, Audience, Run, Status, Step
from workflows.runtime.store import statements, waits


def no_such_run(run_id: UUID) -> NotFound:
    return NotFound(t("There is no run {run_id}.", run_id=run_id))


def as_it_stands(run_id: UUID) -> Run:
    """A run with only the fields that say how it stands."""
    if run := statements.run_as_it_stands(run_id):
        return run
    raise no_such_run(run_id)


def describe(found: Run) -> dict[str, Json]:
    """How a run stands now. It takes the run that a principal's look-up found, so no right is left unchecked."""
    entries = pending(run := as_it_stands(found.id))
    if run.status == Status.WAITING and not entries:  # decided between the two queries
        entries = pending(run := as_it_stands(found.id))
    return description(run, outcome(run), entries)


def description(run: Run, ending: dict[str, Json], entries: list[dict[str, Json]]) -> dict[str, Json]:
    return {"id": str(run.id), "conversation_id": str(run.conversation_id), **ending, "pending": entries}


def awaited(run: Run) -> list[Step]:
    if run.status in FINISHED or not run.fence:
        return []
    return list(waits.open_in(run).order_by("started_at", "key"))


def pending(run: Run) -> list[dict[str, Json]]:
    return list(map(as_pending, awaited(run)))


def as_pending(step: Step) -> dict[str, Json]:
    shown = {
        name: step.request[name]
        for name in ("tool", "arguments", "reason", "question", "choices", "form", "until", "event", "service")
        if name in step.request
    }
    if step.kind == StepKind.QUESTION and step.audience == Audience.STAFF:
        shown["by"] = "staff"
    return {"id": str(step.id), "kind": str(step.kind), **waits.KINDS[step.kind].shown_as, **shown}


def closing_event(run: Run, entries: list[dict[str, Json]]) -> Event:
    if run.status == Status.WAITING:
        return {"type": "run.waiting", "pending": entries}
    return {"type": "run.finished", **outcome(run)}


def outcome(run: Run) -> dict[str, Json]:
    transcript = Transcript(run.transcript)
    done = (item for item in transcript.items.values() if item.get("writes") and item["state"] == "done")
    return {
        "status": str(run.status),
        "answer": transcript.answer,
        "citations": transcript.citations,
        "output": run.output if run.status == Status.SUCCEEDED else None,
        "error": run.error or None,
        "writes": [{"tool": item["tool"], "title": item["title"]} for item in done],
        "files": [described(part) for item in transcript.items.values() for part in item.get("files", ())],
    }


def warning_of_writes(ending: dict[str, Json]) -> str:
    """A sentence that lists the writes that took effect, to append to the news that a run failed or was stopped.

    Without it, the reader might send the same message again.
    """
    done = "; ".join(f"{each['tool']} ({each['title']})" for each in ending["writes"])
    return done and f" These calls took effect, so do not ask for them again: {done}"
