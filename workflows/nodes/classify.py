from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field, StrictBool

from tools.base.definition import Definition
from tools.base.forms import shown
from tools.base.phrases import t
from tools.base.values import Json
from tools.contract import ToolSpec
from tools.templating import templates
from workflows.engine.contract import NodeKind, Outcome, RunContext
from workflows.llm import choosing
from workflows.llm.asking import Asker
from workflows.llm.prompt import as_seen_by


class Category(Definition):
    port: Annotated[str, shown("Port", widget="port")] = Field(min_length=1, max_length=64)
    description: str = ""


class Classify(NodeKind):
    """Has a model choose a path by what a message means."""

    kind = "classify"
    starter = {"categories": [{"port": "category_1"}, {"port": "category_2"}]}
    outputs = ("port",)
    fixed_ports = (choosing.UNCLEAR, "error")

    model: Annotated[str, shown("Model", widget="model")]
    categories: Annotated[list[Category], shown("Categories", widget="categories")] = Field(
        min_length=1, max_length=100
    )
    text: Annotated[str, shown("Text to classify", widget="prompt", advanced=True)] = "{{ message }}"
    instructions: Annotated[str, shown("Instructions", widget="prompt", advanced=True)] = ""
    turns: Annotated[int, shown("Earlier turns that it sees", advanced=True)] = Field(
        default=choosing.TURNS_SHOWN, ge=0, le=1000
    )
    must_choose: Annotated[
        StrictBool,
        shown(
            "Make it choose", "There is no port unclear. If it names no category, the first is taken.", advanced=True
        ),
    ] = False
    fallback_model: Annotated[
        str | None, shown("Fallback model", "Asked when the first one fails.", widget="spare_model", advanced=True)
    ] = None

    def ports(self) -> list[str]:
        return [
            *(category.port for category in self.categories),
            *(["error"] if self.must_choose else self.fixed_ports),
        ]

    def templates(self) -> Json:
        return [self.text, self.instructions]

    def model_names(self) -> list[str]:
        return [self.model, *filter(None, [self.fallback_model])]

    def problems(self, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
        own = [category.port for category in self.categories]
        for port, count in Counter(port.casefold() for port in (*own, *self.fixed_ports)).items():
            if count > 1:
                yield t("the port {port} is there twice: choose another name", port=port)

    async def run(self, context: RunContext) -> Outcome:
        port = await choosing.choose(
            Asker(context, [context.models[name] for name in self.model_names()]),
            "choice",
            {category.port: category.description for category in self.categories},
            [as_seen_by(context.node_id, turn) for turn in context.history()[:-1]],
            templates.render_text(self.text, context.scope),
            templates.render_text(self.instructions, context.scope),
            turns=self.turns,
            otherwise=self.categories[0].port if self.must_choose else choosing.UNCLEAR,
        )
        return Outcome({"port": port}, port)
