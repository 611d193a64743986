"""What happened in a conversation while one of its runs slept, or staff had it."""

from collections import defaultdict, deque
from datetime import datetime
from operator import itemgetter

from django.db.models import Q

from tools.base.values import Json
from workflows.engine.history import Message, Turn, is_spoken, said, text_of, turns_of
from workflows.llm.prompt import ASKED_BEFORE_STAFF, without_calls
from workflows.models import Run
from workflows.runtime.store import messages


class Meanwhile:
    """The messages from the run's own turn on. Making it reads them from SQL."""

    def __init__(self, run: Run) -> None:
        self._others: list[tuple[int, Message]] = []  # each with its position
        self._own_positions: defaultdict[Json, list[int]] = defaultdict(list)
        # A message whose run is still queued is left out: that run will answer it.
        rows = run.conversation.messages.filter(turn__range=(run.number, run.transcript["place"][0]))
        for position, (message, (run_id,)) in enumerate(messages.for_models(rows, "run")):
            if run_id == run.id:
                self._own_positions[_identity(message)].append(position)
            elif message["author"] == "staff":
                self._others.append((position, message))
            elif is_spoken(message):
                spoken = without_calls(message)
                if message["author"] == "user" and "node" in message:  # an answer to a question, which opens no turn
                    spoken["node"] = message["node"]
                self._others.append((position, spoken))

    def woven_into(self, turn: Turn) -> list[Turn]:
        """Splits the run's turn around what others said. Its last part has the opening message again, and what is new.

        The parts are turns of their own, so that months of them can be dropped when a model's window is full.
        """
        positions = defaultdict(deque, {identity: deque(each) for identity, each in self._own_positions.items()})
        placed, new = [(-1, turn[0]), *self._others], turn[:1]
        for message in turn[1:]:
            if stored := positions[_identity(message)]:
                placed.append((stored.popleft(), message))
            else:
                new.append(message)
        earlier = [message for _, message in sorted(placed, key=itemgetter(0))]
        if any("handover" in message for message in earlier):  # or "A person, please" would read as asked anew
            earlier.append(said("assistant", ASKED_BEFORE_STAFF))
        return [*turns_of(earlier), new]


def of(run: Run, *, can_sleep: bool) -> Meanwhile | None:
    """For a run whose conversation went on while it waited. Staff may have come and gone during any kind of wait."""
    staff_came = run.conversation.handovers.exclude(ended_at__lt=run.created_at)
    return Meanwhile(run) if can_sleep or staff_came.exists() else None


def _identity(message: Message) -> Json:
    return message.get("node"), message["author"], text_of(message)


def variables_set_since(run: Run, since: datetime) -> dict[str, Json]:
    """Those that the conversation's later runs have set."""
    later = run.conversation.runs.filter(Q(finished_at=None) | Q(finished_at__gte=since), number__gt=run.number)
    each_runs = later.filter(variables__isnull=False).order_by("number").values_list("variables", flat=True)
    return {name: value for variables in each_runs for name, value in variables.items()}
