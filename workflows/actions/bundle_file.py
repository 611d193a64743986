"""A bundle as a file: YAML 1.2 or JSON in, YAML out."""

import io
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from tools.base import yaml_file
from tools.base.definition import Definition
from tools.base.errors import Refusal, finding
from tools.base.numbers import LongDecimal, in_digits
from tools.base.phrases import Template, join, t
from tools.base.values import Json
from tools.contract import ToolSpec
from workflows.dify import export as dify_export
from workflows.engine.graph import Graph
from workflows.engine.model_spec import ModelSpec
from workflows.knowledge.spec import BaseSpec

MAX_REPORTED = 20

_IN_AN_ENTRY = {
    "models": Template("model {name}: {problem}"),
    "knowledge": Template("knowledge base {name}: {problem}"),
    "tools": Template("tool {name}: {problem}"),
    "workflows": Template("workflow {name}: {problem}"),
}


class Bundle(Definition):
    callboard: Literal[1] = 1
    models: list[ModelSpec] = []
    knowledge: list[BaseSpec] = []
    tools: list[ToolSpec] = []
    workflows: list[Graph] = []

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        names = Counter(
            [f"model {each.name}" for each in self.models]
            + [f"knowledge base {each.name}" for each in self.knowledge]
            + [f"tool {each.name}" for each in self.tools]
            + [f"workflow {each.slug}" for each in self.workflows]
        )
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(t("the {repeated} is defined more than once", repeated=repeated[0]))
        return self


def listed(heading: str, problems: list[str]) -> str:
    more = [t("and {count} more", count=len(problems) - MAX_REPORTED)] if len(problems) > MAX_REPORTED else []
    return join("\n- ", [heading, *problems[:MAX_REPORTED], *more])


def read(content: bytes) -> Bundle:
    return checked(load(content))


def checked(data: Json) -> Bundle:
    if not isinstance(data, dict):
        raise Refusal(t("A bundle is a YAML or JSON object with models, tools and workflows."))
    if dify_export.is_one(data):
        raise Refusal(t("This is an export from Dify. Import it in the builder, or convert it with `callboard dify`."))
    try:
        return Bundle.model_validate(data)
    except ValidationError as error:
        raise Refusal(listed(t("The bundle is not valid:"), [_named(each, data) for each in error.errors()])) from None


def _named(found: Mapping[str, Any], data: Json) -> str:
    """Turns `tools[3].timeout: …` into `tool get_order: timeout: …`."""
    match found["loc"]:
        case ("models" | "knowledge" | "tools" | "workflows" as part, int(index), *rest) if isinstance(
            data[part][index], dict
        ):
            if name := data[part][index].get("slug") or data[part][index].get("name"):
                return _IN_AN_ENTRY[part](name=name, problem=finding({**found, "loc": rest}))
    return finding(found)


def load(content: bytes) -> Json:
    return yaml_file.load(content, t("bundle"))


class _Representer(SafeRepresenter):
    def represent_text(self, text: str) -> Json:
        # Prompts and code read best as blocks. Only double quotes keep unusual characters intact.
        is_usual = text.replace("\n", "").isprintable()
        is_block = "\n" in text and not text[0].isspace() and not text.endswith("\n\n")
        style = ("|" if is_block else None) if is_usual and (is_block or "\n" not in text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_number(self, number: float) -> Json:
        digits = in_digits(number)
        return (
            self.represent_scalar("tag:yaml.org,2002:float", digits) if "." in digits else self.represent_float(number)
        )

    def ignore_aliases(self, data: Json) -> bool:
        return True


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(float, _Representer.represent_number)
_Representer.add_representer(LongDecimal, _Representer.represent_number)


def write(data: Json) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer = _Representer
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style, yaml.width = False, 10**9
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(data, text)
    return text.getvalue()
