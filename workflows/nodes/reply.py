from typing import Annotated

from tools import templates
from tools.forms import shown
from tools.values import Json
from workflows.engine.contract import NodeKind, Outcome, RunContext


class Reply(NodeKind):
    """Says something to the end user."""

    kind = "reply"
    fixed_ports = ("out",)

    text: Annotated[str, shown("Text", "Markdown works.", widget="prompt")]

    def templates(self) -> Json:
        return self.text

    async def run(self, context: RunContext) -> Outcome:
        async def write() -> str:
            return templates.render_text(self.text, context.scope)

        text = await context.step("text", "reply", write)
        context.say("text", text)
        context.remember({"node": context.node_id, "text": text, "spoken": True})
        return Outcome({})
