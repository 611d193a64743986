"""A model as it is written in a bundle."""

from functools import cached_property
from typing import Literal, Self

from pydantic import Field, StrictBool, model_validator

from tools import variables
from tools.base.definition import Definition, Name
from tools.base.phrases import join, t
from tools.http import egress
from tools.templating import templates

Protocol = Literal["chat", "responses", "anthropic", "text"]


class ModelSpec(Definition):
    name: Name
    base_url: str = ""
    model: str = ""
    api_key: str | None = None
    local: StrictBool = False  # the small model that Callboard runs itself
    protocol: Protocol = "chat"
    # The reasoning effort, in the provider's own word for it.
    effort: str | None = Field(default=None, min_length=1, max_length=32)
    vision: StrictBool = False  # whether it is sent the images that users attach
    begins_thinking: StrictBool = False  # its chat template has already opened a <think> tag
    max_tokens: int | None = Field(default=None, gt=0, le=10**7)  # in one reply
    context_tokens: int | None = Field(default=None, ge=1000, le=10**8)
    input_price: float | None = Field(default=None, ge=0, le=10**6)  # for a million tokens, in the admin's own currency
    output_price: float | None = Field(default=None, ge=0, le=10**6)
    cached_price: float | None = Field(default=None, ge=0, le=10**6)  # of tokens read from the provider's cache
    timeout: float = Field(default=120, gt=0, le=600)  # the longest silence, in seconds
    first_token_timeout: float | None = Field(default=None, gt=0, le=600)
    total_timeout: float = Field(default=900, gt=0, le=3600)

    @cached_property
    def origin(self) -> str:
        return egress.origin_of(variables.filled_in(self.base_url, {}))

    @cached_property
    def variable_names(self) -> set[str]:
        return variables.names_in([self.base_url, self.model])

    @cached_property
    def env_problem(self) -> str | None:
        """Why it cannot be asked. Only one that still has variables in it has a reason."""
        return variables.missing(self.variable_names, {})

    def with_env(self, env: variables.Values) -> Self:
        """The model with its variables written out or, if they will not do, as it is with an `env_problem`."""
        if not self.variable_names:
            return self
        if not (problem := variables.missing(self.variable_names, env)):
            try:
                base_url = variables.filled_in(self.base_url, env)
                model = variables.filled_in(self.model, env, is_url=False)
                return self.model_validate(self.as_written() | {"base_url": base_url, "model": model})
            except ValueError as error:
                problem = variables.unusable(self.variable_names, error)
        unusable = self.model_copy()
        vars(unusable)["env_problem"] = problem
        return unusable

    @cached_property
    def secret_names(self) -> set[str]:
        return templates.fields_used(self.api_key, "secrets")

    def cost_of(self, read: int, written: int, cached: int = 0) -> float | None:
        """The cost of these tokens, or None if no price is set, so that an unknown cost is never shown as zero.

        `read` includes `cached`.
        """
        if self.input_price is None or self.output_price is None:
            return None
        cached_price = self.input_price if self.cached_price is None else self.cached_price
        return ((read - cached) * self.input_price + cached * cached_price + written * self.output_price) / 10**6

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.local:
            if self.base_url or self.model or self.api_key:
                raise ValueError(t("a local model takes no base_url, model or api_key"))
            return self
        if not self.base_url or not self.model:
            raise ValueError(t("a model needs a base_url and a model, or `local: true`"))
        egress.origin_of(base_url := variables.filled_in(self.base_url, {}))
        if variables.names_in([base_url, variables.filled_in(self.model, {})]):
            raise ValueError(t("write a variable by itself, as in {{ env.MODEL_URL }}"))
        if found := list(templates.problems(self.api_key, {"secrets": None})):
            raise ValueError("api_key: " + join("; ", found))
        return self
