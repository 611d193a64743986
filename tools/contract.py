"""What a tool is, and what a kind of tool must provide."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import limits
from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError, field_validator, model_validator

from tools import schemas, templates
from tools.errors import choices, explain, matching
from tools.values import Json, as_text, dump, shorten

Effect = Literal["read", "idempotent", "write"]
Name = Annotated[str, Field(max_length=128), matching(r"\S(.*\S)?", "a name is one line, with no space at either end")]

MAX_RESULT_FOR_MODEL = 20_000


class Definition(BaseModel):
    """Something that a person writes in a bundle. A mistyped field is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, given: Json) -> Json:
        if not isinstance(given, dict) or None not in given.values():
            return given
        has_default = {
            name for name, field in cls.model_fields.items() if field.default is not None and not field.is_required()
        }
        return {name: value for name, value in given.items() if value is not None or name not in has_default}

    def as_written(self) -> dict[str, Json]:
        return self.model_dump(by_alias=True, exclude_unset=True)


@dataclass
class ToolCall:
    """One sending of checked arguments. The kind reports how far it got, which tells a failure from a doubt."""

    scope: dict[str, Json]
    effect: Effect
    idempotency_key: str
    progress: Literal["not acted on", "sent", "accepted"] = "not acted on"
    wire: dict[str, str] | None = None  # when a person wants to see them, the kind adds the request and the response


@dataclass(frozen=True)
class ToolResult:
    value: Json = None
    error: str | None = None
    in_doubt: bool = False
    shown: str | None = None  # what the model sees in place of the value or the error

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
    registry: ClassVar[dict[str, type["ToolKind"]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.title = vars(cls).get("title", cls.kind.capitalize())
        cls.registry[cls.kind] = cls

    @abstractmethod
    async def call(self, call: ToolCall) -> Json:
        """The result. Raises Failure with words for the model."""

    @abstractmethod
    def templates(self) -> Json:
        """The parts of the config that are templates."""

    def problems(self, arguments: Collection[str]) -> Iterator[str]:
        """Faults that show only beside the names of the tool's arguments."""
        return iter(())

    def origin(self) -> str | None:
        """Where calls go. A kind without an origin gets no secrets."""
        return None


class ToolSpec(Definition):
    name: Name
    description: str = ""
    kind: str
    parameters: schemas.Parameters = {"type": "object", "properties": {}}
    output_schema: schemas.Schema | None = None
    effect: Effect = "write"
    confirm: StrictBool | None = None
    repeatable: StrictBool = False
    timeout: float = Field(default=15, gt=0, le=600)
    rate_limit: str | None = None
    label: str | None = None
    result: Json = None
    config: dict[str, Json] = {}

    @cached_property
    def implementation(self) -> ToolKind:
        return ToolKind.registry[self.kind].model_validate(self.config)

    @cached_property
    def secret_names(self) -> set[str]:
        return templates.fields_used(self.implementation.templates(), "secrets")

    def needs_approval(self, *, by_model: bool) -> bool:
        return self.confirm if self.confirm is not None else by_model and self.effect != "read"

    @field_validator("rate_limit")
    @classmethod
    def _is_a_rate(cls, rate: str | None) -> str | None:
        try:
            if rate is not None:
                [_only] = limits.parse_many(rate)
        except ValueError:
            raise ValueError(f"{rate!r} is not a rate such as 5/minute or 100/day") from None
        return rate

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.kind not in ToolKind.registry:
            raise ValueError(f"there is no tool kind {self.kind}{choices(self.kind, ToolKind.registry)}")
        try:
            found = [*self._template_problems(), *self.implementation.problems(schemas.properties(self.parameters))]
        except ValidationError as error:
            found = [f"config: {line}" for line in explain(error)]
        if found:
            raise ValueError("; ".join(dict.fromkeys(found)))
        return self

    def _template_problems(self) -> Iterator[str]:
        names = {"args": schemas.field_names(self.parameters), "user": None, "now": None}
        secrets = {"secrets": None} if self.implementation.origin() else {}
        yield from templates.problems(self.implementation.templates(), names | secrets)
        yield from templates.problems(self.label, names)
        yield from templates.problems(self.result, names | {"result": None})
