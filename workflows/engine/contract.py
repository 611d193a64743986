"""What a kind of node must provide, and what it is given to work with."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, ClassVar, NotRequired, Protocol, TypedDict

from tools.base.definition import Definition
from tools.base.errors import ErrorCode, Failure
from tools.base.languages import Text
from tools.base.values import Json
from tools.contract import OCCASIONAL_NAMES, ToolResult, ToolSpec
from tools.services import Services
from tools.templating import templates
from workflows.engine.history import Message, Turn
from workflows.engine.model_spec import ModelSpec
from workflows.engine.questions import Question
from workflows.engine.steps import StepKind


class Halt(Exception):
    """Raised when a node has to wait or stop.

    The node takes no port, so the nodes after it neither run nor are skipped. `meanwhile` is what a model is told in
    place of the call's result. If that promises something, `if_withdrawn` replaces it should the run end first.
    """

    def __init__(
        self, meanwhile: str = "The run ended before this call gave a result.", if_withdrawn: str = ""
    ) -> None:
        self.meanwhile, self.if_withdrawn = meanwhile, if_withdrawn


class Explained(Failure):
    """A failure with a message that is safe to show to a model.

    Other failures may hold an address or a provider's error, so a model is not shown them.
    """

    def __init__(self, message: str, for_model: str, code: ErrorCode | None = None) -> None:
        super().__init__(message, code=code)
        self.for_model = for_model


@dataclass(frozen=True)
class Outcome:
    output: Json = None  # what later nodes see under this node's id
    port: str = "out"
    # If true, no port is taken, so no later node runs, not even one where branches join.
    is_final: bool = False
    variables: dict[str, Json] | None = None  # to keep for the conversation
    why_final: str = ""  # what the caller of a nested workflow is told, unless the node has asked the user a question


@dataclass(frozen=True)
class Woken:
    """How a sleep ended."""

    by_its_event: bool = False
    data: Json = None  # the event's


class Final(Exception):
    """Ends a loop with the outcome of a node inside it that `is_final`."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def most_pressing(raised: Iterable[Exception]) -> Exception:
    """Which to raise when parts that ran side by side have raised several.

    A fault comes first. A Halt comes before an ending, because the part that waits still has to finish.
    """
    return min(raised, key=lambda each: (isinstance(each, Failure | Final), isinstance(each, Halt | Final)))


class Round(TypedDict):
    result: Json  # the output of the body's end nodes
    error: NotRequired[str]


class Rounds(Protocol):
    """The rounds of a loop's body. Unlike a step, one that has finished is not played again on a replay."""

    @property
    def count(self) -> int:
        """One more than the highest index that has finished."""

    @property
    def last(self) -> Json:
        """The latest result, if the rounds are linked."""

    @property
    def scope(self) -> Mapping[str, Json]:
        """The node's scope, with the variables that the next round would see."""

    def unfinished(self, total: int) -> tuple[list[int], list[int]]:
        """The indexes that had begun when a round failed, and the others, which may begin once those have finished."""

    async def play(self, index: int, names: Mapping[str, Json] = {}, *, may_fail: bool = False) -> None:
        """Plays the body, which also reads `index` and the `names`. If it `may_fail`, a failure finishes the round."""

    async def finished(self) -> list[Round]:
        """All rounds, in order. Call it once, at the end, as it may have to load them."""


@dataclass
class Exchange:
    """A request to a model and the raw events of its reply, filled in for the trace."""

    request: dict[str, Json] | None = None
    # For another protocol, the same request as Chat Completions, which is the only form that the builder reads.
    as_chat: dict[str, Json] | None = None
    raw: str = ""


class AskingContext(Protocol):
    """The part of a RunContext that asking a model takes."""

    node_id: str  # inside a loop, its path, such as pages/fetch
    services: Services

    async def step(
        self, key: str, kind: StepKind, work: Callable[[], Awaitable[Json]], request: Json | Exchange = None
    ) -> Json:
        """Does the work once and records its result, or the Failure that it raises."""

    def stream(self, key: str, more: str) -> None:
        """Adds to a message that the end user sees."""

    def say(self, key: str, text: str) -> None:
        """Sets the full text of the message `key`, replacing whatever was streamed before."""

    def notify(self, text: Text, progress: float | None = None) -> None:
        """Shows what the run is waiting for. Empty text takes the notice away."""

    def remember(self, message: Message) -> None:
        """Adds a message to the conversation, as this node's. It is stored as it is when the run comes to rest."""


class RunContext(AskingContext, Protocol):
    """Everything that a node uses to reach models, tools, the user and the conversation.

    A run is played again from the top after a pause or a crash. So whatever could differ the second time goes
    through `step` or `call_tool`, under a key that names its place in the node, such as "2/call-1".
    A key of more than one word is built with StepKey.
    """

    scope: Mapping[str, Json]
    began: datetime  # the time of the message or, after a sleep, of waking; in the user's time zone
    tools: Mapping[str, ToolSpec]
    models: Mapping[str, ModelSpec]
    asks_staff: bool = False  # the run has no end user, so staff get its questions

    @property
    def may_be_missing(self) -> set[str]:
        """The names in templates that can rightly lack a value: the inputs, and nodes that were skipped or failed."""

    async def call_tool(
        self, key: str, name: str, arguments: Json, *, by_model: bool = False, confirm: bool = False
    ) -> ToolResult: ...

    def present(self, key: str, text: str, **form: Json) -> None:
        """Sends a message that a chat draws as `fields`, or as a `question` with `choices`.

        Other clients get `text`.
        """

    async def ask_the_user(self, key: str, question: Question) -> dict[str, Json] | None:
        """Waits for the end user. Gives their `value`, which fits the question, or None if they decline.

        The question and the answer become messages of the conversation.
        """

    async def sleep(self, key: str, until: datetime | timedelta, event: str = "") -> Woken:
        """Waits until a time or for a while, holding no worker. With `event` it ends early when that is posted.

        A shadow run and a test case go on at once, as if the time had passed.
        """

    async def variables_set_during(self, key: str) -> dict[str, Json]:
        """Those that later messages set during the sleep `key`, which has ended."""

    @property
    def can_hand_over(self) -> bool:
        """False if staff's answers could not reach the user."""

    async def hand_over(self, key: str, reason: str, patience: timedelta, *, by_model: bool = False) -> bool:
        """Gives the conversation to staff, and waits until it is back. Returns False if nobody answered in time.

        A shadow run and a test case go on at once, as if staff had handed it back.
        """

    def is_just_back_from_staff(self, key: str) -> bool:
        """Whether the steps under `key` began after a wait for staff, with no word from the user in between."""

    def is_connected(self, port: str) -> bool:
        """Whether an edge leaves this node by the port."""

    async def keep(self, key: str, values: dict[str, Json]) -> None:
        """Sets values in the user's memory. Null forgets one."""

    async def use_reminders(self, key: str, tool: str, arguments: dict[str, Json]) -> Json:
        """Carries out a call of one of the built-in tools for reminders. Call it inside a step."""

    def rounds(self, *, in_order: bool, are_linked: bool) -> AbstractContextManager[Rounds]:
        """For a node that has a `body`.

        Rounds that are played `in_order` see the variables that earlier ones set. If they `are_linked`, they also see
        what earlier ones said, and the `previous` result.
        """

    def note_failed(self, key: str) -> None:
        """Marks the part of this node that a resume has to do again."""

    def history(self) -> list[Turn]:
        """The earlier turns, then the current turn with only the messages of the nodes that lead to this one."""


class NodeKind(Definition, ABC):
    """A kind's fields are its `config`. A subclass in workflows/nodes/ registers itself.

    The builder shows the subclass's docstring in its palette.
    """

    kind: ClassVar[str]
    title: ClassVar[str]
    starter: ClassVar[dict[str, Json]] = {}  # the config of a node that is added in the builder
    outputs: ClassVar[tuple[str, ...]] = ()
    own_names: ClassVar[tuple[str, ...]] = ()  # names that only this node's templates can read
    body_names: ClassVar[tuple[str, ...]] = ()  # for a loop, the names that it gives to the nodes of its body
    fixed_ports: ClassVar[tuple[str, ...]] = ("out", "error")
    registry: ClassVar[dict[str, type["NodeKind"]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.title = vars(cls).get("title", cls.kind.capitalize())
        cls.registry[cls.kind] = cls

    @abstractmethod
    async def run(self, context: RunContext) -> Outcome:
        """Raises Failure to take the error port."""

    def ports(self) -> list[str]:
        return list(self.fixed_ports)

    def output_schemas(self, tools: Mapping[str, ToolSpec]) -> dict[str, Json]:
        """What is known of the outputs' shapes, for completion in templates."""
        return {}

    def templates(self) -> Json:
        """The parts of the config that are templates."""
        return None

    @cached_property
    def occasional_names(self) -> frozenset[str]:
        """The names that its templates read, of those that are worked out only when they are read."""
        return frozenset(templates.names_used(self.templates()) & {*OCCASIONAL_NAMES, "now"})

    @property
    def continues_a_message(self) -> bool:
        """Whether what it says goes straight on from what the run has said before."""
        return False

    @property
    def variables(self) -> dict[str, Json]:
        """The conversation's variables that it sets, each with its template."""
        return {}

    @property
    def can_sleep(self) -> bool:
        return False

    def tool_names(self) -> list[str]:
        return []

    def model_names(self) -> list[str]:
        return []

    def problems(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        """Faults that are found by checking the config against its tools. Called only when all those tools exist."""
        return iter(())

    def warnings(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        """Like problems, but they do not keep the workflow from being published."""
        return iter(())
