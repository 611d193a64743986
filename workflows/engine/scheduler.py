"""Decides which nodes run, and when."""

import asyncio
from collections.abc import Awaitable, Callable

from workflows.engine.graph import Graph

RunNode = Callable[[str], Awaitable[str | None]]


async def run_graph(graph: Graph, run_node: RunNode) -> None:
    """Runs each node once, when none of its incoming edges is undecided and one is taken.

    `run_node` gives the port that the node took, or None to leave its edges undecided. This returns when no node
    can move.
    """
    async with asyncio.TaskGroup() as running:
        _Schedule(graph, run_node, running).begin()


class _Schedule:
    """Nested functions that call each other would keep the whole run in memory until the garbage collector came."""

    def __init__(self, graph: Graph, run_node: RunNode, running: asyncio.TaskGroup) -> None:
        self._graph, self._run_node, self._running = graph, run_node, running
        self._undecided = {node_id: len(sources) for node_id, sources in graph.sources_of.items()}
        self._reached: set[str] = set()

    def begin(self) -> None:
        for node in self._graph.nodes:
            if node.kind == "start":
                self._running.create_task(self._run(node.id))
            elif not self._graph.sources_of[node.id]:
                self._decide(self._skipped_edges(node.id))

    async def _run(self, node_id: str) -> None:
        if (port := await self._run_node(node_id)) is not None:
            self._decide([(edge.target, edge.port == port) for edge in self._graph.edges_from[node_id]])

    def _skipped_edges(self, node_id: str) -> list[tuple[str, bool]]:
        return [(edge.target, False) for edge in self._graph.edges_from[node_id]]

    def _decide(self, edges: list[tuple[str, bool]]) -> None:
        for target, taken in edges:  # the list grows, as a skipped node adds its own edges
            self._undecided[target] -= 1
            if taken:
                self._reached.add(target)
            if self._undecided[target]:
                continue
            if target in self._reached:
                self._running.create_task(self._run(target))
            else:
                edges += self._skipped_edges(target)
