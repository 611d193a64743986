from tools import templates
from tools.values import Json
from workflows.engine.contract import NodeKind, Outcome, RunContext


class End(NodeKind):
    """Gives the run its output. It stops no other branch."""

    kind = "end"

    output: Json = None

    def ports(self) -> list[str]:
        return []

    def templates(self) -> Json:
        return self.output

    async def run(self, context: RunContext) -> Outcome:
        return Outcome(templates.render(self.output, context.scope, optional=context.may_be_missing))
