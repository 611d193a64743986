from tools.schemas import Schema
from workflows.engine.contract import NodeKind, Outcome, RunContext


class Start(NodeKind):
    """Where every run begins. A run whose inputs do not fit the schema is refused before it starts."""

    kind = "start"

    inputs: Schema | None = None

    def ports(self) -> list[str]:
        return ["out"]

    async def run(self, context: RunContext) -> Outcome:
        return Outcome({})
