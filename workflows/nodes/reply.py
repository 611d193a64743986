from typing import Annotated

from pydantic import StrictBool

from tools.base import languages
from tools.base.forms import shown
from tools.base.values import Json
from tools.templating import templates
from workflows.engine.contract import NodeKind, Outcome, RunContext
from workflows.engine.history import said
from workflows.engine.steps import StepKind

Joins = Annotated[
    StrictBool,
    shown(
        "Continue the message before it",
        "If the run has already said something, this follows with no break.",
        advanced=True,
    ),
]


class Reply(NodeKind):
    """Says something to the end user."""

    kind = "reply"
    fixed_ports = ("out",)

    text: Annotated[languages.Text, shown("Text", "Markdown works.", widget="translated")]
    joins: Joins = False

    @property
    def continues_a_message(self) -> bool:
        return self.joins

    def templates(self) -> Json:
        return self.text

    async def run(self, context: RunContext) -> Outcome:
        async def write() -> str:
            language = languages.of_user(context.scope["user"])
            return templates.render_text(languages.pick(self.text, language), context.scope)

        text = await context.step("text", StepKind.REPLY, write)
        context.say("text", text)
        context.remember(said("assistant", text))
        return Outcome({})
