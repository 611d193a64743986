from collections.abc import Iterator, Mapping
from typing import Annotated, Self

from pydantic import model_validator

from tools.base.errors import Failure
from tools.base.forms import shown
from tools.base.phrases import t
from tools.base.values import Json, strings
from tools.contract import ToolSpec
from tools.templating import templates
from tools.templating.template_source import has_tags
from workflows.engine import times
from workflows.engine.contract import NodeKind, Outcome, RunContext
from workflows.engine.handoffs import LONGEST_SILENCE, say_that_nobody_came


class Handoff(NodeKind):
    """Hands the conversation to staff. The assistant says nothing until they hand it back."""

    kind = "handoff"
    title = "Hand over"
    starter = {"timeout": 600}
    fixed_ports = ("out", "timeout", "error")

    reason: Annotated[str, shown("Reason", "Staff see it in the Inbox. The user does not.", widget="template")] = ""
    timeout: Annotated[
        Json,
        shown(
            "Wait for staff's first answer",
            "If nobody has written by then, the port timeout is taken. It is 24 hours at most.",
            widget="duration",
        ),
    ] = None

    @model_validator(mode="after")
    def _has_a_usable_timeout(self) -> Self:
        try:
            if self._has_a_fixed_timeout:
                times.duration(self.timeout)
        except Failure as failure:
            raise ValueError(failure.args[0]) from None
        return self

    @property
    def _has_a_fixed_timeout(self) -> bool:
        return self.timeout not in (None, "") and not any(map(has_tags, strings(self.timeout)))

    @property
    def can_sleep(self) -> bool:
        return True

    def templates(self) -> Json:
        return [self.reason, self.timeout]

    def warnings(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        if self._has_a_fixed_timeout and times.duration(self.timeout) > LONGEST_SILENCE:
            yield t("the conversation returns to the assistant after 24 hours, which is before this timeout")

    async def run(self, context: RunContext) -> Outcome:
        seconds = templates.render(self.timeout, context.scope)
        timeout = LONGEST_SILENCE if seconds in (None, "") else times.duration(seconds)
        if await context.hand_over("staff", templates.render_text(self.reason, context.scope), timeout):
            return Outcome({})
        if not context.is_connected("timeout"):
            await say_that_nobody_came(context)
        return Outcome({}, "timeout")
