"""Keeps out of the record whatever the assistant says after staff have taken its conversation.

Text is streamed before it is committed, and the signal that stops a worker may come late. So taking over notes which
of the run's steps were committed by then, and the commit that ends the run keeps only the messages of those steps.
"""

from collections import Counter
from typing import NamedTuple

from tools.base.values import Json
from workflows.engine.history import Message, Turn, text_of
from workflows.engine.steps import StepKey
from workflows.models import Run, Step
from workflows.runtime.store import statements


class Said(NamedTuple):
    transcript: Json
    turn: Turn


def note_what_was_heard(run: Run) -> None:
    """The run must be locked, which keeps its worker from committing meanwhile."""
    if run.heard is None:
        committed = run.steps.filter(superseded=None, finished_at__isnull=False)
        run.heard = list(map(str, committed.values_list("key", flat=True)))
        statements.update(run, "heard")


def without_late_words(run: Run, said: Said, steps: list[Step]) -> Said:
    """`run` still has the transcript that it began this play with. Calls and their results are always kept."""
    earlier, heard = {item["id"] for item in (run.transcript or {}).get("items", ())}, set(run.heard or ())
    late = [step.key for step in steps if step.key not in heard]

    def is_kept(item: dict[str, Json]) -> bool:
        key = StepKey(item["id"])
        if item["kind"] not in ("message", "question") or key in earlier or key in heard:
            return True
        # A message that is no step's own, such as a structured answer, goes with the steps beside it.
        follows_a_step = bool(heard and key.parent) and key.ask_number is None
        return follows_a_step and not any(map(key.parent.covers, late))

    items = list(filter(is_kept, said.transcript["items"]))
    shown, turn = Counter(item.get("text") or item.get("question") for item in items), list[Message]()
    for message in said.turn:
        if not _is_said_aloud(message):
            turn.append(message)
        elif shown[text_of(message)] > 0:
            shown[text_of(message)] -= 1
            turn.append(message)
        elif message.get("calls"):
            turn.append({**message, "parts": []})
    return Said(said.transcript | {"items": items}, turn)


def _is_said_aloud(message: Message) -> bool:
    return message["author"] == "assistant" and message["seen_by"] != "node" and bool(text_of(message))
