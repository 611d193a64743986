"""Finds the ports after which a visitor would be left with no answer."""

from collections.abc import Iterator, Mapping

from workflows.engine.contract import NodeKind
from workflows.engine.graph import Graph, reached
from workflows.engine.plan import readable


def silent_ports(graph: Graph, nodes: Mapping[str, NodeKind]) -> Iterator[tuple[str, str]]:
    """Yields a node's id and port for each port that leads to no answer.

    A private workflow that never says anything is meant for programs, so nothing is reported for it.
    """
    speakers = {node_id for node_id, node in nodes.items() if _speaks(node)}
    starts = [node_id for node_id, node in nodes.items() if node.kind == "start"]
    if not speakers:
        yield from ((start, "out") for start in starts if graph.public)
        return
    lead_to_speech = reached(speakers, graph.sources_of.__getitem__)
    for node_id, node in nodes.items():
        edges = graph.edges_from[node_id]
        # With no edge at its error port, a node fails the run, and the visitor is told so.
        ports = [port for port in node.ports() if port != "error" or any(edge.port == port for edge in edges)]
        if node.kind == "repeat":  # an unconnected limit has a warning of its own
            ports = [port for port in ports if port != "limit" or any(edge.port == port for edge in edges)]
        for port in ports if len(ports) > 1 and node_id in lead_to_speech else ():
            if any(edge.port == port and edge.target in lead_to_speech for edge in edges):
                continue
            others = _run_together_with(graph, starts, node_id) & speakers
            if node.kind == "ask":  # what was said before a question is no answer to the reply
                others -= graph.earlier_than(node_id)
            is_its_own_answer = node_id in speakers and node.kind != "ask" and port != "error"
            if not is_its_own_answer and not any(nodes[each].kind != "ask" for each in others - {node_id}):
                yield node_id, port


def _speaks(node: NodeKind) -> bool:
    if body := getattr(node, "body", None):
        return any(map(_speaks, readable(body.nodes)))
    if node.kind != "llm":
        return node.kind in ("reply", "ask", "handoff")  # after a handoff, staff answer
    config = node.model_dump(include={"speak", "output_schema"})
    return config["output_schema"] is None if config["speak"] is None else bool(config["speak"])


def _run_together_with(graph: Graph, starts: list[str], node_id: str) -> set[str]:
    """The nodes that can run in a run that passes this node, leaving out those that only it leads to."""
    way = graph.earlier_than(node_id) | {node_id}

    def following(source: str) -> list[str]:
        edges = graph.edges_from[source]
        taken = {edge.port for edge in edges if source not in way or edge.target in way}
        return [edge.target for edge in edges if edge.port in taken]

    return reached(starts, following)
