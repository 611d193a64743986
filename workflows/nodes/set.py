from typing import Annotated, Literal, Self

from pydantic import model_validator

from tools.base.errors import Failure
from tools.base.forms import shown
from tools.base.phrases import t
from tools.base.values import Json, dump
from tools.templating import templates
from workflows.engine.contract import NodeKind, Outcome, RunContext

MAX_SIZE = 100_000
MAX_NAME = 255  # of a value in a user's memory


class Set(NodeKind):
    """Keeps values for later nodes, for the rest of the conversation, or for the user in every conversation."""

    kind = "set"
    outputs = ("values",)

    values: Annotated[dict[str, Json], shown("Variables", widget="fields")] = {}
    keep: Annotated[
        Literal["conversation", "user", "run"],
        shown(
            "Keep them for",
            "With conversation, templates read them under vars. With user, under memory, in later conversations too. "
            "With run, only later nodes do, under this node's values.",
        ),
    ] = "conversation"

    @model_validator(mode="after")
    def _has_storable_names(self) -> Self:
        if self.keep == "user" and any(len(name) > MAX_NAME or not name.isprintable() for name in self.values):
            raise ValueError(t("a name in a user's memory may have at most {limit} characters", limit=MAX_NAME))
        return self

    @property
    def variables(self) -> dict[str, Json]:
        return self.values if self.keep == "conversation" else {}

    def templates(self) -> Json:
        return self.values

    async def run(self, context: RunContext) -> Outcome:
        # A value that is missing, as from a skipped node, leaves its variable as it was.
        values = templates.render(self.values, context.scope, optional=context.may_be_missing)
        if self.keep == "user":
            await context.keep("keep", values)
        if self.keep != "conversation":
            return Outcome({"values": values})
        before = context.scope["vars"]
        # Parallel nodes may already have passed the limit together, and then only further growth is refused.
        if len(dump(before | values)) > max(MAX_SIZE, len(dump(before))):
            raise Failure(t("A conversation's variables may hold at most {limit:,} characters.", limit=MAX_SIZE))
        return Outcome({"values": values}, variables=values)
