"""The catalog of kinds, tools, models and templates that a workflow is built from.

Every role sees a tool's parameters. The catalog leaves out where the tool sends them, which only admins may see.
"""

from dataclasses import dataclass
from typing import Any, Literal

from callboard import examples
from callboard.builder.routing import Request, route
from tools.base import languages
from tools.base.phrases import Phrase, catalogue, look_up
from tools.contract import Effect, ToolKind, ToolSpec
from tools.models import SwitchedOff, Variable
from workflows.actions import reach
from workflows.actions.permissions import Permission
from workflows.engine.contract import NodeKind
from workflows.models import ModelVersion


@dataclass
class Kind:
    kind: str
    title: str
    description: str
    schema: dict[str, Any]
    starter: dict[str, Any]
    ports: list[str]
    outputs: list[str]
    effects: list[Effect]
    own_names: list[str]
    body_names: list[str]


@dataclass
class ToolSummary:
    name: str
    description: str
    kind: str
    effect: Effect
    parameters: dict[str, Any]
    group: str
    approver_for_models: Literal["user", "staff"] | None
    approver_for_nodes: Literal["user", "staff"] | None
    has_approval_condition: bool


@dataclass
class Template:
    slug: str
    name: str
    greeting: str


@dataclass
class Catalog:
    node_kinds: list[Kind]
    tool_kinds: list[Kind]
    tools: list[ToolSummary]
    switched_off: list[str]
    models: list[str]
    variables: list[str]
    templates: list[Template]


@route("GET", "/catalog", Permission.VIEW_WORKFLOWS)
def read_catalog(request: Request) -> Catalog:
    principal = request.auth.principal
    tools = reach.tools(principal)
    graphs = [examples.bundle_of(slug).workflows[0] for slug in examples.TEMPLATES]
    language = languages.of_request(request.headers)
    return Catalog(
        node_kinds=[_described(kind, kind.fixed_ports, kind.outputs) for kind in NodeKind.registry.values()],
        tool_kinds=[_described(kind) for kind in ToolKind.registry.values()],
        tools=[summary_of(_quickly_read(row.spec)) for row in tools.values()],
        switched_off=[
            name
            for name in SwitchedOff.objects.values_list("name", flat=True)
            if name in tools or principal.slugs is None
        ],
        models=_chat_models_first(),
        variables=list(Variable.values_of()),
        templates=[
            Template(graph.slug, graph.name_in(language), languages.pick(graph.greeting, language)) for graph in graphs
        ],
    )


def _chat_models_first() -> list[str]:
    """A new node starts with the first."""
    models = ModelVersion.latest()
    return sorted(models, key=lambda name: models[name].seems_to_embed)


def _quickly_read(spec: dict[str, Any]) -> ToolSpec:
    # Validating hundreds of schemas would be slow, so a spec is validated only to fill in a missing default.
    is_whole = spec.keys() >= {"effect", "parameters"}
    return ToolSpec.model_construct(**spec) if is_whole else ToolSpec.model_validate(spec)


def summary_of(tool: ToolSpec) -> ToolSummary:
    return ToolSummary(
        tool.name,
        tool.description,
        tool.kind,
        tool.effect,
        tool.parameters,
        tool.group or "",
        approver_for_models=tool.possible_approver(by_model=True),
        approver_for_nodes=tool.possible_approver(by_model=False),
        has_approval_condition=bool(tool.confirm_when),
    )


def _in_a_form(english: str) -> str:
    """A kind's titles, hints and docstring are keys in the catalogue as they stand."""
    return Phrase(english, lambda language: catalogue(language).get(f"form::{english}") or look_up(english, language))


def _described(
    kind: type[NodeKind] | type[ToolKind], ports: tuple[str, ...] = (), outputs: tuple[str, ...] = ()
) -> Kind:
    schema = kind.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part |= {name: _in_a_form(part[name]) for name in ("title", "description") if name in part}
    return Kind(
        kind.kind,
        _in_a_form(kind.title),
        schema.get("description", ""),
        schema,
        kind.starter,
        list(ports),
        list(outputs),
        list(getattr(kind, "effects", ())),
        list(getattr(kind, "own_names", ())),
        list(getattr(kind, "body_names", ())),
    )
