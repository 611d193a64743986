"""A graph together with the tools and models that it uses: what a release freezes and a run plays."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Self

from pydantic import BeforeValidator, ValidationError, model_validator

from tools import files, variables
from tools.base.definition import Definition
from tools.base.values import Json, dump
from tools.contract import ToolSpec
from tools.kinds.knowledge import KnowledgeTool
from tools.masking import Mask
from workflows.engine import forms
from workflows.engine.contract import NodeKind
from workflows.engine.graph import Body, Graph, Node
from workflows.engine.model_spec import ModelSpec
from workflows.engine.steps import StepKey
from workflows.engine.workflow_tool import WorkflowTool


def configured(node: Node) -> NodeKind:
    return NodeKind.registry[node.kind].model_validate(node.config)


def readable(nodes: Iterable[Node]) -> Iterator[NodeKind]:
    """Leaves out the nodes whose kind or config is wrong, as in a draft."""
    for node in nodes:
        with suppress(KeyError, ValidationError):
            yield configured(node)


def inputs_schema(graph: Graph) -> Json:
    return next((node.config.get("inputs") for node in graph.nodes if node.kind == "start"), None)


def inputs_misfit(graph: Graph, inputs: Json, *, named: bool = False) -> str | None:
    """Why a workflow does not take these inputs, or None if it does. `named` puts its slug in the sentence."""
    complaint = forms.UNFIT_INPUTS + " " + graph.slug if named else forms.UNFIT_INPUTS
    return forms.misfit(inputs_schema(graph), inputs, complaint, Mask(graph.mask))


def workflows_run_by(tools: Iterable[ToolSpec]) -> list[str]:
    return sorted({kind.workflow for tool in tools if isinstance(kind := tool.implementation, WorkflowTool)})


def stored_tool(spec: Json) -> ToolSpec:
    """Reads a stored tool without checking its schemas again.

    They were checked when it was saved, and checking them would be most of the cost of reading a plan.
    """
    return ToolSpec.model_validate(spec, context={"stored": True})


def destinations_of(tools: Iterable[ToolSpec], models: Iterable[ModelSpec]) -> dict[str, set[str]]:
    """The secrets that these use, each with the origins that it is sent to, as far as their variables tell."""
    found = defaultdict[str, set[str]](set)
    for tool in tools:
        for name, origins in tool.destinations.items():
            found[name] |= set() if tool.env_problem else origins
    for model in models:
        for name in model.secret_names:
            found[name] |= set() if model.env_problem else {model.origin}
    return dict(found)


def _settings_that_see_env(nodes: list[Node]) -> Iterator[Json]:
    """A node called `env` hides the variables from the nodes beside it, and from their loops' bodies."""
    if all(node.id != "env" for node in nodes):
        for node in nodes:
            yield node.settings
            yield from _settings_that_see_env(node.body.nodes) if node.body else ()


class Plan(Definition):
    graph: Graph
    tools: dict[str, Annotated[ToolSpec, BeforeValidator(stored_tool)]]
    models: dict[str, ModelSpec]
    workflows: dict[str, "Plan"] = {}  # the releases that its tools run
    env: dict[str, str] = {}  # the values of the variables that it reads

    @model_validator(mode="after")
    def _gives_its_tools_their_variables(self) -> Self:
        if self.env:
            vars(self)["tools"] = {name: tool.with_env(self.env) for name, tool in self.tools.items()}
        return self

    def with_env(self, env: dict[str, str]) -> "Plan":
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return Plan.model_validate(given | {"env": env}) if env else self

    @cached_property
    def models_to_ask(self) -> dict[str, ModelSpec]:
        """The models with their variables written out."""
        return {name: model.with_env(self.env) for name, model in self.models.items()}

    @property
    def variable_names(self) -> set[str]:
        """The variables that it reads. A workflow that it runs has its own."""
        written = [list(_settings_that_see_env(self.graph.nodes)), [rule.arguments for rule in self.graph.notify]]
        definitions: list[ToolSpec | ModelSpec] = [*self.tools.values(), *self.models.values()]
        return variables.names_in(written).union(*(each.variable_names for each in definitions))

    @cached_property
    def nodes(self) -> dict[str, NodeKind]:
        return {node.id: configured(node) for node in self.graph.nodes}

    @cached_property
    def bodies(self) -> dict[str, "Plan"]:
        """By the id of each loop, a plan that has its body for a graph."""
        return {node.id: self._with(node.body) for node in self.graph.nodes if node.body}

    def _with(self, body: Body) -> "Plan":
        graph = Graph.model_construct(slug=self.graph.slug, nodes=body.nodes, edges=body.edges)
        return Plan.model_construct(
            graph=graph, tools=self.tools, models=self.models, workflows=self.workflows, env=self.env
        )

    @cached_property
    def can_sleep(self) -> bool:
        inner = (*self.bodies.values(), *self.workflows.values())
        return any(node.can_sleep for node in self.nodes.values()) or any(plan.can_sleep for plan in inner)

    @cached_property
    def sets_variables(self) -> bool:
        return any(node.kind == "set" for _, node in self.graph.walk())

    @cached_property
    def shows_calls(self) -> bool:
        return any(node.config.get("see_calls") for plan in self.with_inner() for _, node in plan.graph.walk())

    @cached_property
    def mask(self) -> Mask:
        """A nested workflow's rules bind the whole run, which stores what the user wrote before passing it on."""
        return Mask(rule for plan in self.with_inner() for rule in plan.graph.mask)

    @cached_property
    def knowledge_bases(self) -> set[str]:
        """Those that it searches, itself or in the workflows that it runs."""
        kinds = (tool.implementation for plan in self.with_inner() for tool in plan.tools.values())
        return {kind.base for kind in kinds if isinstance(kind, KnowledgeTool)}

    @cached_property
    def _takes_files_as_inputs(self) -> bool:
        return files.takes_files(inputs_schema(self.graph))

    def files_among(self, inputs: Json) -> list[str]:
        """The ids in those of the inputs that are files."""
        return files.ids_in(inputs_schema(self.graph), inputs) if self._takes_files_as_inputs else []

    @cached_property
    def may_read_files(self) -> bool:
        """False if no template can name `files`, so that no document is parsed for them."""
        return bool(re.search(r"files\b", dump([node.config for node in self.graph.nodes])))

    def with_inner(self) -> Iterator["Plan"]:
        """This plan, and those of the workflows that it runs, at any depth."""
        yield self
        yield from (each for inner in self.workflows.values() for each in inner.with_inner())

    def destinations(self) -> dict[str, set[str]]:
        plans = list(self.with_inner())
        tools = (tool for plan in plans for tool in plan.tools.values())
        return destinations_of(tools, (model for plan in plans for model in plan.models_to_ask.values()))

    @cached_property
    def secrets_sent_to(self) -> dict[str, set[str]]:
        """The names of the secrets that go to each origin."""
        found = defaultdict[str, set[str]](set)
        for name, origins in self.destinations().items():
            for origin in origins:
                found[origin].add(name)
        return dict(found)

    def chains(self) -> Iterator[list[str]]:
        """Every chain of nested workflows that starts at this one, as a list of slugs."""
        yield [self.graph.slug]
        yield from ([self.graph.slug, *chain] for inner in self.workflows.values() for chain in inner.chains())

    def at(self, key: StepKey) -> tuple["Plan", str]:
        """The plan and the node that a step belongs to."""
        plan, places = self, key.places
        for outer, place in pairwise(places):
            plan = plan.workflows[place.workflow] if place.workflow else plan.bodies[outer.node]
        return plan, places[-1].node
