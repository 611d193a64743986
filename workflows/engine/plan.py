"""A graph together with the tools and models that it uses: what a release freezes and a run plays."""

from functools import cached_property

from tools.contract import ToolSpec
from tools.definition import Definition
from tools.values import Json
from workflows.engine.contract import NodeKind
from workflows.engine.graph import Graph, Node
from workflows.engine.model_spec import ModelSpec


def configured(node: Node) -> NodeKind:
    return NodeKind.registry[node.kind].model_validate(node.config)


def inputs_schema(graph: Graph) -> Json:
    return next((node.config.get("inputs") for node in graph.nodes if node.kind == "start"), None)


class Plan(Definition):
    graph: Graph
    tools: dict[str, ToolSpec]
    models: dict[str, ModelSpec]

    @cached_property
    def nodes(self) -> dict[str, NodeKind]:
        return {node.id: configured(node) for node in self.graph.nodes}
