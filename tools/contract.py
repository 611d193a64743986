"""What a tool is, and what a kind of tool must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    PlainValidator,
    StrictBool,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from tools import files, users, variables
from tools.base.definition import Definition, Name, Rate
from tools.base.errors import ErrorCode, choices, explain
from tools.base.languages import Notify, Text
from tools.base.parts import Part, text_parts
from tools.base.phrases import join, t
from tools.base.values import Json, as_text, dump, shorten
from tools.connections.service import Service
from tools.guards import Fact, FactName, Sources
from tools.rules import Check, Rule
from tools.schema import schemas
from tools.services import Services
from tools.templating import templates

if TYPE_CHECKING:
    from tools.connections.client import Connection

Effect = Literal["read", "idempotent", "write"]

# Names that any template may read. They are worked out only for a node or a tool that reads them.
OCCASIONAL_NAMES = ("conversation", "memory", "env")
MAX_RESULT_FOR_MODEL = 20_000
_FIELDS_WITH_TEMPLATES = {"label", "title", "result", "facts", "rules", "confirm_when"}
ERROR_BEGINS = '{"error":true,'


@dataclass
class ToolCall:
    """One sending of checked arguments. The kind reports how far it got, which tells a failure from a doubt."""

    scope: dict[str, Json]
    effect: Effect
    idempotency_key: str
    seconds: float  # after which the call is cancelled
    services: Services
    # Call this with a credential that the kind made or fetched, so that it is removed from the result like a secret.
    conceal: Callable[[str], None]
    progress: Literal["not acted on", "sent", "accepted"] = "not acted on"
    wire: dict[str, str] | None = None  # when a person wants to see them, the kind adds the request and the response
    notify: Notify = lambda _: None  # shows what the call is waiting for; empty text takes that away
    remark: str = ""  # text that came with the result; the model reads both
    # The kind adds what comes with the result, such as files and citations. They are stored as they are, unmasked.
    parts: list[Part] = field(default_factory=list)
    file_ids: Collection[str] = ()  # the arguments that are files. `services.files` has their content.
    connection: "Connection | None" = (
        None  # set if the kind has an `oauth_service`, which it must send its requests through
    )


@dataclass(frozen=True)
class ToolResult:
    value: Json = None
    error: str | None = None
    in_doubt: bool = False
    shown: str | None = None  # what the model sees in place of the value or the error
    code: ErrorCode | None = field(default=None, compare=False)  # of the error, if it has a particular one
    parts: Sequence[Part] = ()  # what comes with the value, such as files and citations
    retry_after: float | None = field(default=None, compare=False)  # as a Failure's; it is not recorded
    challenge: dict[str, str] | None = field(default=None, compare=False)  # as a NotConnected's; nor is this

    def as_recorded(self) -> dict[str, Json]:
        # asdict would copy all of a large value.
        kept = {name: value for name, value in vars(self).items() if name not in ("retry_after", "challenge")}
        return {name: value for name, value in kept.items() if value or name != "parts"}

    def as_parts(self) -> list[Part]:
        """The result as a conversation keeps it."""
        return [*text_parts(self.for_model()), *self.parts]

    def for_model(self) -> str:
        if self.error is not None:
            return dump({"error": True, "message": self.shown or self.error})
        text = as_text(self.value) if self.shown is None else self.shown
        return shorten(text, MAX_RESULT_FOR_MODEL) if text.strip() else "(empty result)"


class ToolKind(Definition, ABC):
    """A kind's fields are its `config`. A subclass in tools/kinds/ registers itself."""

    kind: ClassVar[str]
    title: ClassVar[str]
    starter: ClassVar[dict[str, Json]] = {}  # the config that the builder begins with
    makes_calls: ClassVar[bool] = False  # whether it calls other tools, which may write though it counts as a read
    effects: ClassVar[tuple[Effect, ...]] = ("write", "idempotent", "read")  # the first is the default
    credential_fields: ClassVar[tuple[str, ...]] = ()  # what is typed into these moves to a secret
    # A variable may stand for any part of these.
    address_fields: ClassVar[tuple[str, ...]] = (
        "url",
        "issuer",
        "authorize_url",
        "token_url",
        "revoke_url",
        "client_id",
        "audience",
    )
    # True if the kind applies `call.seconds` itself, so that time spent in its queue does not count.
    keeps_own_time: ClassVar[bool] = False
    registry: ClassVar[dict[str, type["ToolKind"]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.title = vars(cls).get("title", cls.kind.capitalize())
        cls.registry[cls.kind] = cls

    @abstractmethod
    async def call(self, call: ToolCall) -> Json:
        """Makes the call and returns its result, or a `Content` to keep as a file.

        Raises Failure with a message for the model.
        """

    @abstractmethod
    def templates(self) -> Json:
        """The parts of the config that are templates."""

    def own_parameters(self) -> Json:
        """The schema of the arguments, for a tool that declares none."""
        return None

    def notes(self) -> str:
        """What a model must know beyond the tool's description."""
        return ""

    def problems(self, arguments: Collection[str]) -> Iterator[str]:
        """Problems in the config that can be found only by comparing it with the names of the tool's arguments."""
        return iter(())

    def for_the_model(self, result: Json) -> str | None:
        """The text that a model reads in place of the result's JSON, unless the tool has a `result` template."""
        return None

    def for_the_user(self, result: Json) -> tuple[str, dict[str, Json]] | None:
        """For a result that the end user is shown: its text, and the form that a chat draws in place of that."""
        return None

    def effect_problems(self, effect: Effect) -> Iterator[str]:
        """Problems in the config that can be found only by comparing it with the tool's effect."""
        return iter(())

    def origin(self) -> str | None:
        """Where calls go. A kind without an origin gets no secrets."""
        return None

    @property
    def oauth_service(self) -> Service | None:
        """The service that its calls sign in to with stored OAuth tokens."""
        return None

    def further_origins(self, secret: str) -> set[str]:
        """The origins besides `origin()` that this secret is sent to, such as that of an OAuth2 token URL."""
        return set()


def _who_confirms(confirm: Json) -> Json:
    if not isinstance(confirm, bool | None) and confirm != "staff":
        raise ValueError(t("write true or false, or staff"))
    return confirm


class ToolSpec(Definition):
    name: Name
    description: str = ""
    kind: str
    parameters: schemas.Parameters = {"type": "object", "properties": {}}
    output_schema: schemas.Schema | None = None
    effect: Effect = "write"
    confirm: Annotated[bool | Literal["staff"] | None, PlainValidator(_who_confirms)] = None
    confirm_when: Check | None = None
    taken_from: dict[str, Sources] = Field(default={}, max_length=200)
    facts: dict[FactName, Fact] = Field(default={}, max_length=10)
    rules: list[Rule] = Field(default=[], max_length=50)
    once_per: list[str] = Field(default=[], max_length=10)
    only_for: Annotated[users.Audience | None, PlainValidator(users.audience)] = None
    group: Name | None = None
    priority: int = Field(default=0, ge=-100, le=100)
    always_offered: StrictBool = False
    repeatable: StrictBool = False
    timeout: float = Field(default=15, gt=0, le=600)
    retries: int = Field(default=0, ge=0, le=5)  # of a read, after a failure that may pass
    rate_limit: Rate | None = None
    title: Text | None = None
    label: Text | None = None
    hide_card: StrictBool = False  # hides the status card from visitors; a request for approval is still shown
    result: Json = None
    config: dict[str, Json] = {}

    @cached_property
    def implementation(self) -> ToolKind:
        """Until `with_env` has given them values, the variables in its addresses are stand-ins."""
        return self._configured({})

    def _configured(self, env: variables.Values) -> ToolKind:
        filled = {
            name: variables.filled_in(address, env, is_url=name.endswith(("url", "issuer")))
            for name, address in self._addresses_with_variables.items()
        }
        return ToolKind.registry[self.kind].model_validate(self.config | filled)

    @property
    def _addresses_with_variables(self) -> dict[str, str]:
        written = {name: self.config.get(name) for name in ToolKind.registry[self.kind].address_fields}
        found = {name: text for name, text in written.items() if isinstance(text, str) and "env." in text}
        return {} if found and "env" in self._hiding_arguments else found

    @property
    def _hiding_arguments(self) -> set[str]:
        """Those that stand in for an occasional name. A plain value has no fields, so env.NAME cannot mean it."""
        arguments = schemas.properties(self.parameters)
        return arguments.keys() - ({"env"} if schemas.is_plain(arguments.get("env", {})) else set())

    @cached_property
    def variable_names(self) -> set[str]:
        templated = self._templates() if "env" in self.occasional_names else None
        return variables.names_in([self._addresses_with_variables, templated])

    @cached_property
    def env(self) -> variables.Values:
        return {}

    @cached_property
    def env_problem(self) -> str | None:
        """Why it cannot be called with the variables that it was given."""
        return variables.missing(self.variable_names, self.env)

    def with_env(self, env: variables.Values) -> Self:
        """The tool as it is called under these variables. As written, it still has its templates."""
        if not self.variable_names:
            return self
        bound = self.model_validate(self.as_written(), context={"stored": True})
        vars(bound)["env"] = env
        try:
            vars(bound)["implementation"] = self._configured(env)
        except ValueError as error:
            vars(bound)["env_problem"] = variables.unusable(variables.names_in(self._addresses_with_variables), error)
        return bound

    def _templates(self) -> Json:
        return [self.implementation.templates(), self.model_dump(include=_FIELDS_WITH_TEMPLATES)]

    @cached_property
    def manual(self) -> str:
        """All that a model is told of the tool, beside its parameters."""
        notes = self.implementation.notes() if self.config else ""
        return "\n\n".join(filter(None, [self.description, notes]))

    @cached_property
    def secret_names(self) -> set[str]:
        return templates.fields_used(self.implementation.templates(), "secrets")

    @cached_property
    def occasional_names(self) -> frozenset[str]:
        """Those that its templates read, and that no argument hides."""
        return frozenset(templates.names_used(self._templates()) & {*OCCASIONAL_NAMES} - self._hiding_arguments)

    @cached_property
    def origins(self) -> set[str]:
        """The servers that a call reaches."""
        return set(filter(None, [self.implementation.origin()])).union(*self.destinations.values())

    @cached_property
    def destinations(self) -> dict[str, set[str]]:
        """The origins that each of its secrets must be bound to."""
        kind = self.implementation
        return {name: {str(kind.origin()), *kind.further_origins(name)} for name in self.secret_names}

    @cached_property
    def _takes_files(self) -> bool:
        return files.takes_files(self.parameters)

    def files_among(self, arguments: Json) -> list[str]:
        """The ids in those of the arguments that are files."""
        return files.ids_in(self.parameters, arguments) if self._takes_files else []

    def approver(self, scope: templates.Scope, *, by_model: bool) -> Literal["user", "staff"] | None:
        """Who has to approve a call. A condition that cannot be decided counts as holding."""
        who = self.possible_approver(by_model=by_model)
        return None if who and self.confirm_when and self.confirm_when.verdict(scope) is False else who

    def possible_approver(self, *, by_model: bool) -> Literal["user", "staff"] | None:
        """Who has to approve a call if `confirm_when` holds, or if there is none."""
        is_set = self.confirm if self.confirm is not None else self.confirm_when or (by_model and self.effect != "read")
        return ("staff" if self.confirm == "staff" else "user") if is_set else None

    @model_validator(mode="after")
    def _is_usable(self, info: ValidationInfo) -> Self:
        if self.kind not in ToolKind.registry:
            raise ValueError(
                t("there is no tool kind {kind}{hint}", kind=self.kind, hint=choices(self.kind, ToolKind.registry))
            )
        try:
            self._take_the_kinds_defaults()
            if info.context and info.context.get(
                "stored"
            ):  # a stored tool must still load after a check has become stricter
                return self
            found = [*self._template_problems(), *self.implementation.problems(schemas.properties(self.parameters))]
            found += [*self.implementation.effect_problems(self.effect), *self._guard_problems()]
        except ValidationError as error:
            found = [t("{place}: {message}", place="config", message=line) for line in explain(error)]
        if self.effect not in (effects := ToolKind.registry[self.kind].effects):
            found.append(t("the effect of this kind of tool is {effects}", effects=join(t(" or "), effects)))
        if self.confirm_when and self.confirm is False:
            found.append(t("confirm_when has no effect beside `confirm: false`"))
        if found:
            raise ValueError(join("; ", dict.fromkeys(found)))
        return self

    def _take_the_kinds_defaults(self) -> None:
        """Fills in the kind's default effect and parameters. They still count as unset, so an export omits them."""
        if "effect" not in self.model_fields_set:
            vars(self)["effect"] = ToolKind.registry[self.kind].effects[0]
        if "parameters" not in self.model_fields_set and (own := self.implementation.own_parameters()):
            vars(self)["parameters"] = own

    def _template_problems(self) -> Iterator[str]:
        names = {"args": schemas.field_names(self.parameters), "user": None, "now": None}
        names |= dict.fromkeys(OCCASIONAL_NAMES)
        secrets = {"secrets": None} if self.implementation.origin() else {}
        yield from templates.problems(self.implementation.templates(), names | secrets)
        yield from templates.problems(self.label, names)
        yield from templates.problems(self.result, names | {"result": None})
        for number, fact in enumerate(self.facts.values()):  # a fact may use those before it
            yield from templates.problems(fact.arguments, names | {"facts": list(self.facts)[:number]})
        names["facts"] = None if "facts" in schemas.properties(self.parameters) else set(self.facts)
        checks = [self.confirm_when, *(rule.check for rule in self.rules)]
        yield from templates.problems([[each.left, each.right] for each in checks if each], names)
        yield from templates.problems([self.title, [rule.message for rule in self.rules]], names)

    def _guard_problems(self) -> Iterator[str]:
        """A guard on a misspelt argument would guard nothing, and nobody would notice."""
        for guard, paths in (("taken_from", self.taken_from), ("once_per", self.once_per)):
            for path in paths:
                if not path or not schemas.parts_at(self.parameters, path):
                    known = schemas.fields_by_path(self.parameters)
                    yield t(
                        "{guard}: there is no argument {path}{hint}", guard=guard, path=path, hint=choices(path, known)
                    )
        if self.facts and "facts" in schemas.properties(self.parameters):
            yield t("the argument called facts would hide the tool's facts: rename it")
        if self.once_per and self.effect == "read" and not self.implementation.makes_calls:
            yield t("once_per is for a tool that changes something, and this one only reads")


def env_for(tools: Iterable[ToolSpec]) -> dict[str, Json]:
    """The name `env` for the scope of these tools' templates, if one of them reads it."""
    reading = [tool for tool in tools if "env" in tool.occasional_names]
    return {"env": {name: value for tool in reading for name, value in tool.env.items()}} if reading else {}
