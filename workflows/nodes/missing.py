from collections.abc import Iterator, Mapping
from typing import Annotated

from tools.base import languages
from tools.base.errors import Failure
from tools.base.forms import shown
from tools.base.phrases import Phrase, t
from tools.base.values import Json
from tools.contract import ToolSpec
from workflows.engine.contract import NodeKind, Outcome, RunContext

Port = Annotated[str, shown("Port", widget="port")]


class Missing(NodeKind):
    """Holds the place of a step that is still to be supplied. It blocks publishing."""

    kind = "missing"
    outputs = ("result",)  # as a tool or a code node has, so that later nodes need no change when one replaces it

    needs: Annotated[languages.Text, shown("What to supply", widget="translated")] = ""
    arguments: Annotated[dict[str, Json], shown("Arguments", widget="fields")] = {}
    original: Annotated[str, shown("What stood here", widget="prompt")] = ""
    more_ports: Annotated[list[Port], shown("More ports", advanced=True)] = []

    def ports(self) -> list[str]:
        return list(dict.fromkeys([*self.more_ports, *self.fixed_ports]))

    def templates(self) -> Json:
        return self.arguments

    def problems(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        yield self._complaint()

    async def run(self, context: RunContext) -> Outcome:
        raise Failure(self._complaint())

    def _complaint(self) -> str:
        needs = Phrase(languages.pick(self.needs, "en"), lambda language: languages.pick(self.needs, language))
        return t("to be supplied: {needs}", needs=needs or t("replace this node, or remove it"))
