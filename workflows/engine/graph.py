"""A workflow as it is written: nodes, and the edges between their ports."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, StrictBool, ValidationError

from tools.base.definition import Definition, Rate
from tools.base.errors import matching
from tools.base.languages import Text, pick
from tools.base.phrases import Phrase, t
from tools.base.values import Json, strings
from tools.masking import MaskRule
from tools.users import checked_time_zone
from workflows.engine.file_settings import FileSettings
from workflows.engine.notify_rule import NotifyRule
from workflows.engine.triggers import Triggers, TriggerSpec

MAX_NODES = 1000  # with those inside loops
MAX_NESTED_LOOPS = 5
MAX_NOTES = 200
LONGEST_TITLE = 200
LONGEST_NOTE = 20_000
_RULE = t("use letters, digits, _ and -, as in order_help")


class Position(Definition):
    x: FiniteFloat
    y: FiniteFloat


def _at_most(limit: int) -> AfterValidator:
    def checked(text: Text) -> Text:
        if any(len(words) > limit for words in strings(text)):
            raise ValueError(t("write at most {limit:,} characters", limit=limit))
        return text

    return AfterValidator(checked)


class Note(Definition):
    """Words on the canvas, for the people who build. No run reads them."""

    text: Annotated[Text, _at_most(LONGEST_NOTE)] = ""
    position: Position | None = None
    width: FiniteFloat = Field(default=240, ge=40, le=10_000)
    height: FiniteFloat = Field(default=120, ge=40, le=10_000)
    color: Literal["yellow", "blue", "green", "pink", "purple", "gray"] = "yellow"


class Node(Definition):
    id: Annotated[str, Field(max_length=64), matching(r"\w[\w-]*", _RULE)]
    kind: str
    title: Annotated[Text | None, _at_most(LONGEST_TITLE)] = None  # for people; templates and edges use the id
    config: dict[str, Json] = {}
    position: Position | None = None  # in a body, from the corner of its loop

    @cached_property
    def body(self) -> "Body | None":
        """A loop's body. It is read by itself, so that it is seen even while the loop's other settings are wrong."""
        with suppress(ValidationError):
            return Body.model_validate(self.config["body"]) if "body" in self.config else None
        return None

    @property
    def settings(self) -> dict[str, Json]:
        """The config without a loop's body."""
        return {name: value for name, value in self.config.items() if name != "body" or not self.body}


def with_title(path: str, title: Text | None) -> str:
    """How a message names a node: by its path, and by its title in the reader's language if it has one."""
    if not pick(title):
        return path
    return t("{path} ({title})", path=path, title=Phrase(pick(title, "en"), lambda language: pick(title, language)))


class Edge(Definition):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    port: str = "out"


class Body(Definition):
    """The graph inside a loop. Its nodes' ids need only differ from each other."""

    nodes: list[Node] = Field(default=[], max_length=MAX_NODES)
    edges: list[Edge] = Field(default=[], max_length=10 * MAX_NODES)

    def walk(self) -> Iterator[tuple[str, Node]]:
        return _walk(self.nodes, "")


EMPTY_BODY = {
    "nodes": [{"id": "start", "kind": "start"}, {"id": "end", "kind": "end"}],
    "edges": [{"from": "start", "to": "end"}],
}


def _walk(nodes: list[Node], around: str) -> Iterator[tuple[str, Node]]:
    for node in nodes:
        yield around + node.id, node
        if node.body:
            yield from _walk(node.body.nodes, f"{around}{node.id}/")


def written_nodes(graph: Json, around: str = "") -> Iterator[tuple[str, dict[str, Json]]]:
    """Like Graph.walk, for a graph as JSON. The nodes are the graph's own objects, so they can be edited in place."""
    for node in graph.get("nodes") or []:
        yield around + node["id"], node
        if Node.model_validate(node).body:
            yield from written_nodes(node["config"]["body"], f"{around}{node['id']}/")


class Limits(Definition):
    """What is set here binds every user. What is not has a default for the chat's visitors, in actions/quotas.py."""

    messages: Rate | None = None  # for each user
    daily_tokens: int | None = Field(default=None, gt=0, le=10**12)  # for all users together
    run_seconds: float = Field(default=1800, gt=0, le=86_400)  # waiting for a person does not count


_ORIGIN = r"https?://(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:[0-9]{1,5})?"
Origin = Annotated[
    str,
    BeforeValidator(lambda text: text.strip().lower().rstrip("/") if isinstance(text, str) else text),
    matching(_ORIGIN, t("write a site's address with no path, as in https://shop.example")),
]


class ChatSettings(Definition):
    color: Annotated[str, matching("#[0-9a-fA-F]{6}", t("write a colour as #4f46e5, in quotes"))] = "#4f46e5"
    theme: Literal["auto", "light", "dark"] = "auto"
    side: Literal["right", "left"] = "right"
    origins: list[Origin] = Field(default=[], max_length=50)  # the sites that may embed it
    signing_secret: str = ""  # the secret with which those sites sign their users in


class Graph(Definition):
    slug: Annotated[str, Field(max_length=64), matching(r"[A-Za-z0-9][A-Za-z0-9_-]*", _RULE)]
    name: Text = ""
    description: str = ""  # for the models of MCP clients
    public: StrictBool = False
    greeting: Text = ""
    suggestions: list[Text] = Field(default=[], max_length=10)
    timezone: Annotated[str, AfterValidator(checked_time_zone)] = ""  # for users who bring none
    limits: Limits = Limits()
    mask: list[MaskRule] = Field(default=[], max_length=20)
    chat: ChatSettings = ChatSettings()
    files: FileSettings = FileSettings()
    triggers: Triggers = []
    notify: list[NotifyRule] = Field(default=[], max_length=20)
    nodes: list[Node] = Field(default=[], max_length=MAX_NODES)
    edges: list[Edge] = Field(default=[], max_length=10 * MAX_NODES)
    notes: list[Note] = Field(default=[], max_length=MAX_NOTES)

    def name_in(self, language: str = "") -> str:
        return pick(self.name, language) or self.slug

    def walk(self) -> Iterator[tuple[str, Node]]:
        """Every node, inside loops too, with its path: `pages/fetch` is the node `fetch` in the loop `pages`."""
        return _walk(self.nodes, "")

    def trigger_named(self, name: str) -> TriggerSpec | None:
        return next((trigger for trigger in self.triggers if trigger.name == name), None)

    @property
    def signing_secrets(self) -> set[str]:
        """The names of the secrets that others prove themselves with, and that are sent nowhere."""
        return {self.chat.signing_secret, *(trigger.secret for trigger in self.triggers)} - {""}

    @property
    def notifying_tools(self) -> set[str]:
        return {rule.tool for rule in self.notify if rule.tool}

    @cached_property
    def titles(self) -> dict[str, Text | None]:
        return {node.id: node.title for node in self.nodes}

    @cached_property
    def edges_from(self) -> dict[str, list[Edge]]:
        found: dict[str, list[Edge]] = {node.id: [] for node in self.nodes}
        for edge in self.edges:
            found[edge.source].append(edge)
        return found

    @cached_property
    def sources_of(self) -> dict[str, list[str]]:
        """For each node, where its incoming edges begin, once for each edge."""
        found: dict[str, list[str]] = {node.id: [] for node in self.nodes}
        for edge in self.edges:
            found[edge.target].append(edge.source)
        return found

    def check_for_cycles(self) -> None:
        """Raises graphlib.CycleError."""
        TopologicalSorter(self.sources_of).prepare()

    @cached_property
    def order(self) -> dict[str, int]:
        """Each node's place in one fixed order that respects the edges."""
        return {node_id: place for place, node_id in enumerate(TopologicalSorter(self.sources_of).static_order())}

    def earlier_than(self, node_id: str) -> set[str]:
        """The nodes that are sure to have finished, or been skipped, when this one starts."""
        return reached(self.sources_of[node_id], self.sources_of.__getitem__)


def reached(first: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    """The first nodes, and all that can be reached from them."""
    found = set(first)
    waiting = list(found)
    while waiting:
        for each in neighbours(waiting.pop()):
            if each not in found:
                found.add(each)
                waiting.append(each)
    return found
