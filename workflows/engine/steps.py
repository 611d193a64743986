"""The kinds of step, and the keys that say where in a run a step belongs.

Only this module builds a key or takes one apart. Stored keys can never change, as a step's id and a call's
Idempotency-Key are both derived from them.
"""

from enum import StrEnum
from itertools import accumulate, pairwise
from typing import NamedTuple


class StepKind(StrEnum):
    MODEL = "model"
    TOOL = "tool"
    CODE = "code"
    REPLY = "reply"
    SET = "set"
    MEMORY = "memory"  # what a node read from its user's memory, or kept there
    CLOCK = "clock"  # the time that a node read, in a run that can sleep
    ROUTING = "routing"
    ROUND = "round"  # how a round of a loop ended
    PROGRESS = "progress"  # what a replay needs of a loop's finished rounds
    # The rest are waits. workflows/runtime/store/waits.py describes each.
    APPROVAL = "approval"
    STAFF_APPROVAL = "staff_approval"
    UNKNOWN_OUTCOME = "unknown_outcome"
    QUESTION = "question"
    CONNECTION = "connection"
    TIMER = "timer"
    REMINDER = "reminder"
    HANDOFF = "handoff"


APPROVALS = (StepKind.APPROVAL, StepKind.STAFF_APPROVAL)  # in the order that they are asked for

ROUTER = "router"  # the part of an LLM node in which a model picks a group of tools
TOOL_CALL = "call"  # the one call of a tool node

# A node's id cannot hold a colon, so these two cannot be mistaken for one.
_WORKFLOW, _BODY = "in:", "body:"
_OUTCOME, _ROUND = "outcome", "round-"
IN_A_WORKFLOW = f"/{_WORKFLOW}"  # in the key of every step of a nested workflow


class Place(NamedTuple):
    """A node on the way to a step, and how its graph was entered. The run's own graph has neither."""

    node: str
    workflow: str | None = None  # the slug, if the graph is a nested workflow's
    round: int | None = None  # from 0, if the graph is the body of a loop


class StepKey(str):
    """A path of a node's id and the parts within that node. A nested graph adds a marker, and then its own node.

    agent/2/ask-1                       the first request of the second round of the LLM node `agent`
    agent/2/call-1/approval             the approval of that reply's first call
    pay/item-3/retry-1/outcome          the unknown outcome of the second attempt at an `each` node's item
    pay/call/in:refunds/check/main      the node `check` of the workflow `refunds`, which `pay` runs as a tool
    pages/body:4/fetch/call             the node `fetch` in the fifth round of the loop `pages`
    pages/round-4                       how that round ended

    A node builds only the parts within itself, and its context puts the rest in front.
    """

    __slots__ = ()

    def __truediv__(self, part: str) -> "StepKey":
        return StepKey(f"{self}/{part}" if self else part)

    def numbered(self, number: int) -> "StepKey":
        return StepKey(f"{self}-{number}")

    def ask(self, number: int) -> "StepKey":
        """One request to a model, of the several that getting a usable reply may take."""
        return self / f"ask-{number}"

    def call(self, number: int) -> "StepKey":
        """One of the calls in a model's reply."""
        return self / f"call-{number}"

    def item(self, index: int) -> "StepKey":
        return self / f"item-{index}"

    def retry(self, number: int) -> "StepKey":
        """An attempt at this call. The first, number 0, has the call's own key."""
        return self / f"retry-{number}" if number else self

    def wait(self, kind: StepKind) -> "StepKey":
        return self / (_OUTCOME if kind == StepKind.UNKNOWN_OUTCOME else kind)

    def connection(self, number: int) -> "StepKey":
        """One of the times, from 1, that this call has asked its user to connect an account."""
        return (self / StepKind.CONNECTION).numbered(number)

    def workflow(self, slug: str) -> "StepKey":
        """What the keys begin with in the workflow that this call runs."""
        return self / f"{_WORKFLOW}{slug}"

    def body(self, index: int) -> "StepKey":
        """What the keys begin with in one round of this node's body."""
        return self / f"{_BODY}{index}"

    def round(self, index: int) -> "StepKey":
        """How a round of this loop ended. The pause before that round is beneath this key."""
        return self / f"{_ROUND}{index}"

    def legacies(self, number: int) -> "StepKey":
        """What a group of this loop's rounds has left for the rest of the run."""
        return self / f"legacies-{number}"

    @property
    def progress(self) -> "StepKey":
        return self / "progress"

    @property
    def parent(self) -> "StepKey":
        return StepKey(self.rpartition("/")[0])

    def contains(self, other: str) -> bool:
        """Whether the other key lies beneath this one. A key does not contain itself."""
        return other.startswith(f"{self}/")

    def covers(self, other: str) -> bool:
        return other == self or self.contains(other)

    @property
    def places(self) -> list[Place]:
        """The nodes that lead to the step, from the one in the run's own graph to the one that took the step."""
        parts = self.split("/")
        places = [Place(parts[0])]
        for marker, node in pairwise(parts):
            if marker.startswith(_WORKFLOW):
                places.append(Place(node, workflow=marker.removeprefix(_WORKFLOW)))
            elif marker.startswith(_BODY):
                places.append(Place(node, round=int(marker.removeprefix(_BODY))))
        return places

    @property
    def calls_around(self) -> list[str]:
        """The keys of the calls that run the nested workflows which the step is inside."""
        return list(accumulate(self.split(IN_A_WORKFLOW)[:-1], lambda outer, inner: outer + IN_A_WORKFLOW + inner))

    @property
    def top_node(self) -> str:
        return self.partition("/")[0]

    @property
    def node(self) -> str:
        return self.places[-1].node

    @property
    def path(self) -> str:
        """The node that took the step, as Graph.walk names it in its own workflow."""
        places = self.places
        first = max((number for number, place in enumerate(places) if place.workflow), default=0)
        return "/".join(place.node for place in places[first:])

    @property
    def is_in_a_workflow(self) -> bool:
        return IN_A_WORKFLOW in self

    @property
    def may_be_of_a_round(self) -> bool:
        """A quick test, which every step of a round passes."""
        return f"/{_BODY}" in self or f"/{_ROUND}" in self

    @property
    def round_index(self) -> int | None:
        """If this is the end of a round or the pause before it, that round's index."""
        return self._number_of(_ROUND.removesuffix("-"))

    @property
    def speaker(self) -> "StepKey":
        """The key of the node that the user hears this step from: the innermost that is in no nested workflow."""
        around, marker, rest = self.partition(IN_A_WORKFLOW)[0].rpartition(f"/{_BODY}")
        return StepKey(around + marker + "/".join(rest.split("/")[: 2 if marker else 1]))

    @property
    def depth(self) -> int:
        """How many nested workflows and bodies the step is inside."""
        return self.count(":")

    @property
    def call_key(self) -> "StepKey":
        """The key of the call that this attempt, approval or unknown outcome belongs to."""
        below = self._own_parts[1:]
        is_a_wait = bool(below) and below[-1] in (*APPROVALS, _OUTCOME)
        key = self.parent if is_a_wait else self
        return key.parent if self.retry_number else key

    @property
    def retry_number(self) -> int:
        return self._number_of("retry") or 0

    @property
    def ask_number(self) -> int | None:
        return self._number_of("ask")

    @property
    def model_round(self) -> int | None:
        """If a model asked for this call, the round of its node in which it did."""
        first, *_ = self._own_parts or [""]
        return int(first) if first.isdigit() and self._number_of("call") else None

    @property
    def is_the_routers(self) -> bool:
        return self._number_of(ROUTER) is not None

    @property
    def _own_parts(self) -> list[str]:
        """The parts that follow the innermost node."""
        innermost = self.rpartition(":")[2].split("/")
        return innermost[2:] if self.depth else innermost[1:]

    def _number_of(self, name: str) -> int | None:
        numbered = (part.rpartition("-") for part in self._own_parts)
        return next((int(number) for label, _, number in numbered if label == name and number.isdigit()), None)
