from tools import templates
from tools.values import Json
from workflows.engine.contract import NodeKind, Outcome, RunContext


class Reply(NodeKind):
    """Says something to the end user."""

    kind = "reply"

    text: str

    def ports(self) -> list[str]:
        return ["out"]

    def templates(self) -> Json:
        return self.text

    async def run(self, context: RunContext) -> Outcome:
        async def write() -> str:
            return templates.render_text(self.text, context.scope)

        text = await context.step("text", "reply", write)
        context.say("text", text)
        context.remember({"node": context.node_id, "text": text, "spoken": True})
        return Outcome({})
