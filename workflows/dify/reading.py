"""What one node can read, and what the conversion of a whole app shares."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.base.values import Json, NotJson, as_text, parse, strings
from tools.templating.template_source import as_path
from workflows.dify import keys, naming, values
from workflows.dify.drawn import Made
from workflows.dify.export import Export, Flow, Node, part_of
from workflows.dify.report import Report
from workflows.dify.values import NOTHING, Style, Value, constant, step_to
from workflows.dify.wiring import ON_FAILURE, STARTS, Wiring

MAX_WRITTEN = 5_000_000
TURNS = "dialogue_count"  # the variable in which a conversation counts its turns


class NotCarried(Exception):
    """A node cannot be converted. The argument says what to supply in its place."""


@dataclass
class App:
    export: Export
    flow: Flow
    slug: str
    model: str
    report: Report
    wiring: Wiring
    keys: keys.Keys
    ids: dict[str, str] = field(default_factory=dict)  # Callboard's, by Dify's
    made: dict[str, Made] = field(default_factory=dict)
    tools: list[dict[str, Json]] = field(default_factory=list)
    spoken_for: dict[str, str] = field(default_factory=dict)  # by answer node, what is left after a model has spoken
    kept_rounds: dict[str, str] = field(default_factory=dict)  # by loop, the node that keeps its item for inner loops
    counts_turns: bool = False
    written: int = 0  # the characters of all references so far

    def __post_init__(self) -> None:
        nodes = self.wiring.nodes.values()
        # A Jinja template names its own variables, and one of them must not hide a node.
        templated = (node.data.get(part) for node in nodes for part in ("variables", "prompt_config"))
        self._taken = naming.NOT_FOR_NODES | {name for part in templated for name in _variable_names(part)}
        self.assigned = {name for node in nodes if node.kind == "assigner" for name in _targets(node.data)}
        self.environment = {each.name: each for each in self.flow.environment_variables}
        self.conversation = {each.name: each for each in self.flow.conversation_variables}
        self.secrets = {
            name: self.keys.add(name, each.value, t("the environment variable {name}", name=name))
            for name, each in self.environment.items()
            if keys.is_secret(each)
        }

    def new_id(self, stem: str) -> str:
        self._taken.add(name := naming.unused(stem, self._taken))
        return name

    @cached_property
    def joining(self) -> dict[str, Json]:
        """Dify makes one message of all that a run says. This is the setting for that, if it can say several things."""
        answers = [node for node in self.wiring.nodes.values() if node.kind == "answer"]
        return {"joins": True} if len(answers) > 1 or any(node.parent for node in answers) else {}

    @property
    def takes_files(self) -> bool:
        upload = self.flow.features.get("file_upload")
        return bool(part_of(upload, "enabled") or part_of(upload, "image", "enabled"))


def _variable_names(part: Json) -> Iterator[str]:
    listed = part.get("jinja2_variables") if isinstance(part, dict) else part
    return (as_text(part_of(each, "variable")) for each in (listed if isinstance(listed, list) else ()))


def _targets(data: Json) -> Iterator[str]:
    items = data["items"] if isinstance(data.get("items"), list) else []
    return strings([data.get("assigned_variable_selector"), *(part_of(each, "variable_selector") for each in items)])


def typed(value: Json, kind: str) -> Json:
    """Dify's editor keeps some values that are not text as JSON text."""
    try:
        return parse(value) if isinstance(value, str) and kind not in ("string", "secret") else value
    except NotJson:
        return value


class Place:
    """One of Dify's nodes, with the variables that are in its reach."""

    def __init__(self, app: App, node: Node, *, after_a_round: bool = False) -> None:
        """With `after_a_round`, the place is the end of the node's body."""
        self.app, self.node, self.data, self.id = app, node, node.data, app.ids[node.id]
        wiring, outer = app.wiring, app.wiring.loops_around(node)
        self._loops = [node, *outer] if after_a_round else outer
        self._earlier = set[str]().union(*(wiring.earlier[each.id] for each in (node, *outer)))
        self._sure = set[str]().union(*(wiring.sure[each.id] for each in (node, *outer)))
        if after_a_round:
            self._earlier |= {each.id for each in wiring.inside[node.id]}
            self._sure |= wiring.always_run_in(node.id)
        self.overrides: dict[tuple[str, str], Value] = {}  # variables that this node has already changed

    def remark(self, text: str) -> None:
        self.app.report.add("changed", text, self.node.title or self.id)

    def value(self, selector: Json, *, may_be_secret: bool = False) -> Value:
        if not selector or len(selector) < 2:
            return NOTHING
        owner, name, *path = map(as_text, selector)
        if name.startswith(("sys.", "userinput.")):  # Dify also lists these among the start node's outputs
            owner, name = name.split(".", 1)
        value = self.overrides.get((owner, name)) or self._variable(owner, name)
        if value is NOTHING:
            reference = ".".join(map(as_text, selector))[:100]
            self.remark(t("It reads {reference}, which no earlier node gives here.", reference=reference))
        elif value.secret and not may_be_secret:
            raise NotCarried(
                t(
                    "It reads the key {name}, and only a tool may read a secret. Move that work into a tool.",
                    name=name,
                )
            )
        self.app.written += len(value.expression)  # a long value may be written in wherever it is read
        if self.app.written > MAX_WRITTEN:
            raise Refusal(
                t("With its variables written out, the app has more than {limit:,} characters.", limit=MAX_WRITTEN)
            )
        for step in path if value is not NOTHING else ():
            value = self._file_field(value, step) if value.type == "file" else value.field(step)
        return value

    def pieces(self, text: Json, style: Style = "prose", *, may_be_secret: bool = False) -> list[str | Value]:
        """A text of Dify's, as its fixed parts and the variables between them."""
        pieces: list[str | Value] = []
        for number, part in enumerate(values.REFERENCE.split(as_text("" if text is None else text))):
            piece = self._printed(part, style, may_be_secret) if number % 2 else part
            if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
                pieces[-1] += piece
            elif piece:
                pieces.append(piece)
        return pieces

    def template(self, text: Json, style: Style = "prose") -> str:
        return values.as_template(self.pieces(text, style), style)

    def text(self, text: Json) -> Value:
        return values.joined(self.pieces(text))

    def arguments(self, variables: Json) -> dict[str, Json]:
        return {
            as_text(each["variable"]): values.given(self.value(each.get("value_selector"))) for each in variables or []
        }

    def variable_for(self, owner: str, name: str) -> str | None:
        """The name under `vars` of a variable that an assigner may write here."""
        if owner == "conversation":
            return name if name in self.app.conversation else None
        loop = next((each for each in self._loops if each.id == owner and each.kind == "loop"), None)
        return f"{self.app.ids[owner]}_{name}" if loop and name in self.app.made[owner].outputs else None

    def _printed(self, reference: str, style: Style, may_be_secret: bool) -> str | Value:
        """Dify writes a reference that has no value as its own path, but a chat leaves out a skipped node's."""
        value = self.value(selector := reference.split("."), may_be_secret=may_be_secret)
        is_left_out = style == "markdown" and len(selector) == 2 and value is not NOTHING
        if is_left_out and value.may_be_missing:
            self.remark(t("It says nothing for a node that did not run, as Dify's chat does."))
        stand_in = constant("" if is_left_out else reference)
        if value.may_be_missing and value.type in ("file", "array[file]"):
            value = value.as_files()
        value = value.otherwise(stand_in)
        if value.known and type(value.known[0]) in (str, int, float):
            return as_text(value.known[0])
        return value

    def _variable(self, owner: str, name: str) -> Value:
        if owner in ("sys", "userinput"):
            return self._of_the_system(name)
        if owner == "env":
            return self._of_the_environment(name)
        if owner == "conversation" and (variable := self.app.conversation.get(name)):
            first = constant(typed(variable.value, variable.value_type), variable.value_type)
            kept = Value("vars" + step_to(name), variable.value_type, may_be_missing=True)
            return kept.otherwise(first) if name in self.app.assigned else first
        if loop := next((each for each in self._loops if each.id == owner), None):
            return self._of_a_round(loop, name)
        node = self.app.wiring.nodes.get(owner)
        if node and (owner in self._earlier or (node.kind == "start" and owner in self.app.made)):
            return self._output(node, name)
        return NOTHING

    def _of_the_system(self, name: str) -> Value:
        if name == "files":
            has_file_inputs = any("file" in each.type for each in self._inputs())
            among_inputs = "inputs.values() | flatten"
            return Value(
                f'files | rejectattr("id", "in", {among_inputs})' if has_file_inputs else "files", "array[file]"
            )
        if name == TURNS:
            self.app.counts_turns = True
            return Value(f"vars.{TURNS}", "number")
        if name in ("app_id", "workflow_id"):
            self.remark(t("sys.{name} is now the workflow's slug.", name=name))
            return constant(self.app.slug)
        if name == "workflow_run_id":
            self.remark(t("sys.workflow_run_id is now the conversation's id with the time."))
            return Value('(conversation.id ~ "-" ~ now | timestamp)', "string")
        return {
            "query": Value("message", "string"),
            "user_id": Value('user.id | default("")', "string"),
            "conversation_id": Value("conversation.id", "string"),
            "timestamp": Value("now | timestamp", "number"),
        }.get(name, NOTHING)

    def _inputs(self) -> Iterator[Value]:
        starts = (made for node_id, made in self.app.made.items() if self.app.wiring.nodes[node_id].kind == "start")
        return (value for made in starts for value in made.outputs.values())

    def _of_the_environment(self, name: str) -> Value:
        if secret := self.app.secrets.get(name):
            return Value(f"secrets.{secret}", "string", secret=secret)
        if not (variable := self.app.environment.get(name)):
            return NOTHING
        self.remark(t("The value of the environment variable {name} is written in where it was read.", name=name))
        return constant(typed(variable.value, variable.value_type))

    def _of_a_round(self, loop: Node, name: str) -> Value:
        own = self.app.made[loop.id].outputs
        if name not in ("item", "index") or (loop.kind == "loop" and name in own):
            return own.get(name, NOTHING) if loop.kind == "loop" and name != "loop_round" else NOTHING
        value = own.get("item", NOTHING) if name == "item" else Value("index", "number")
        inner = self._loops[: self._loops.index(loop)]
        if value is NOTHING or not any(name == "index" or each.kind == "iteration" for each in inner):
            return value
        if loop.id not in self.app.kept_rounds:  # an inner loop's names hide an outer loop's
            self.app.kept_rounds[loop.id] = self.app.new_id("round")
        return replace(value, expression=f"{self.app.kept_rounds[loop.id]}.values.{name}")

    def _output(self, node: Node, name: str) -> Value:
        made, own_id = self.app.made[node.id], self.app.ids[node.id]
        has_failed = f"{own_id}.error is defined"
        if node.strategy and name in ("error_message", "error_type"):
            self.remark(t("An error_message is in Callboard's words, and every error_type is NodeError."))
            error = Value(f"{own_id}.error", "string", may_be_missing=True)
            return error if name == "error_message" else constant("NodeError").only_if(has_failed)
        anything = Value(f"{own_id}.result").field(name) if made.kind == "missing" else NOTHING
        value = NOTHING if name == "item" and node.kind == "iteration" else made.outputs.get(name, anything)
        if value is NOTHING or node.kind in STARTS:
            return value
        if node.strategy == "default-value":
            value = self._with_its_default(node, name, value, has_failed)
        if node.id in self._sure:
            return value
        if as_path(value.expression) and not value.expression.startswith("vars"):
            return replace(value, may_be_missing=True)
        has_run = f"{own_id} is defined" + (f" and not {has_failed}" if node.strategy == ON_FAILURE else "")
        return value.only_if(has_run)

    def _with_its_default(self, node: Node, name: str, value: Value, has_failed: str) -> Value:
        for each in node.data.get("default_value") or []:
            if each["key"] == name:
                default = constant(typed(each.get("value"), each.get("type") or "string"))
                expression = f"({default.expression} if {has_failed} else {value.expression})"
                return Value(expression, value.type, value.may_be_null or default.may_be_null, value.may_be_missing)
        return value.only_if(f"not {has_failed}")

    def _file_field(self, file: Value, name: str) -> Value:
        if name not in values.FILE_FIELDS:
            self.remark(
                t("A file has no {name} here, so its id stands in. A tool can send the file itself.", name=name[:40])
            )
        found = file.field(values.FILE_FIELDS.get(name, "id"))
        is_unsure = file.may_be_null or file.may_be_missing
        return Value(found.expression, "number" if name == "size" else "string", may_be_missing=is_unsure)


def references_in(settings: Json) -> list[list[str]]:
    return [found.split(".") for text in strings(settings) for found in re.findall(values.REFERENCE, text)]
