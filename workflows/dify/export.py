"""Reads the file that Dify exports. A node's own settings stay as JSON, for its kind to read."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from tools.base import yaml_file
from tools.base.errors import Refusal, explain
from tools.base.phrases import join, t
from tools.base.values import Json, as_text
from workflows.engine.graph import MAX_NODES

MAX_BYTES = 5 * 2**20
GRAPH_MODES, SIMPLE_MODES = ("advanced-chat", "workflow"), ("chat", "agent-chat", "completion")

# A file that was edited by hand may have lost the quotes around an id.
Words = Annotated[str, BeforeValidator(lambda given: as_text(given) if isinstance(given, int | float) else given)]
Distance = Annotated[float, Field(ge=-1e7, le=1e7)]


class Part(BaseModel):
    """Dify writes null for what is not set, and much that only its own editor reads."""

    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Json) -> Json:
        return {name: each for name, each in given.items() if each is not None} if isinstance(given, dict) else given


class Point(Part):
    x: Distance = 0
    y: Distance = 0


class Node(Part):
    id: Words
    shape: str = Field(default="custom", alias="type")
    parent: Words = Field(default="", alias="parentId")
    position: Point = Point()
    width: Distance = 244
    height: Distance = 90
    data: dict[str, Json] = {}

    @property
    def kind(self) -> str:
        return as_text(self.data.get("type"))

    @property
    def title(self) -> str:
        return as_text(self.data.get("title") or "").strip()

    @property
    def strategy(self) -> Json:
        return self.data.get("error_strategy")


class Edge(Part):
    source: Words
    target: Words
    handle: Words = Field(default="source", alias="sourceHandle")


class Graph(Part):
    nodes: list[Node] = Field(max_length=2 * MAX_NODES)  # with the notes
    edges: list[Edge] = Field(default=[], max_length=10 * MAX_NODES)


class Variable(Part):
    name: Words
    value_type: str = "string"
    value: Json = None


class Flow(Part):
    graph: Graph
    features: dict[str, Json] = {}
    environment_variables: list[Variable] = []
    conversation_variables: list[Variable] = []


class App(Part):
    name: Words = ""
    description: Words = ""
    mode: str


class Export(Part):
    app: App
    version: Words = ""
    workflow: Flow | None = None
    settings: dict[str, Json] | None = Field(default=None, alias="model_config")


def is_one(data: Json) -> bool:
    return isinstance(data, dict) and isinstance(data.get("app"), dict)


def read(content: bytes) -> Export:
    if len(content) > MAX_BYTES:
        raise Refusal(t("A {noun} may be at most {limit} MB.", noun=t("Dify export"), limit=MAX_BYTES // 2**20))
    data = yaml_file.load(content, t("Dify export"), is_from_pyyaml=True)
    if not is_one(data):
        raise Refusal(t("This is not the export of a Dify app. In Dify, open the app's menu and choose Export DSL."))
    try:
        export = Export.model_validate(data)
    except ValidationError as error:
        raise Refusal(join("\n- ", [t("The Dify export is not valid:"), *explain(error)[:10]])) from None
    if (mode := export.app.mode) not in (*GRAPH_MODES, *SIMPLE_MODES):
        known = ", ".join((*GRAPH_MODES, *SIMPLE_MODES))
        raise Refusal(t("Dify apps of the mode {mode} cannot be imported, only {known}.", mode=mode[:40], known=known))
    if not (export.workflow if mode in GRAPH_MODES else export.settings):
        part = "workflow" if mode in GRAPH_MODES else "model_config"
        raise Refusal(t("The Dify export has no {part}. It may have been cut short.", part=part))
    return export


def part_of(data: Json, *path: str) -> Json:
    """The value at a path, or None where Dify has left a step out or written null for it."""
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


# What reading a node's settings raises when they do not have the shape that Dify gives them.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError)
