import asyncio
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from workflows.engine.graph import Graph
from workflows.engine.scheduler import run_graph

PORTS = ("a", "b")


def graph_of(size, edges):
    nodes = [{"id": str(n), "kind": "reply" if n else "start"} for n in range(size)]
    wires = [{"from": str(source), "port": port, "to": str(target)} for source, port, target in edges]
    return Graph.model_validate({"slug": "g", "nodes": nodes, "edges": wires})


@st.composite
def scenarios(draw):
    """A graph whose edges lead from lower to higher numbers, with each node's port and running time."""
    size = draw(st.integers(2, 9))
    possible = [(source, port, target) for source, target in combinations(range(size), 2) for port in PORTS]
    each_node = {"min_size": size, "max_size": size}
    return (
        draw(st.lists(st.sampled_from(possible), max_size=25)),
        draw(st.lists(st.sampled_from([*PORTS, *PORTS, None]), **each_node)),
        draw(st.lists(st.integers(0, 6), **each_node)),
    )


def play(edges, ports, ticks):
    log = []

    async def run_node(node_id):
        log.append(("start", int(node_id)))
        for _ in range(ticks[int(node_id)]):
            await asyncio.sleep(0)
        log.append(("end", int(node_id)))
        return ports[int(node_id)]

    asyncio.run(run_graph(graph_of(len(ports), edges), run_node))
    return log


def expected_to_run(edges, ports):
    """The rule, worked out one node at a time."""
    ran, undecided = {0}, {0} if ports[0] is None else set()
    for node in range(1, len(ports)):
        incoming = [(source, port) for source, port, target in edges if target == node]
        if any(source in undecided for source, _ in incoming):
            undecided.add(node)
        elif any(source in ran and ports[source] == port for source, port in incoming):
            ran.add(node)
            if ports[node] is None:
                undecided.add(node)
    return ran


@given(scenarios())
def test_exactly_the_right_nodes_run_once_whatever_the_timing(scenario):
    edges, ports, _ = scenario
    started = [node for what, node in play(*scenario) if what == "start"]
    assert sorted(started) == sorted(expected_to_run(edges, ports))


@given(scenarios())
def test_a_node_starts_only_after_every_earlier_node_that_runs(scenario):
    edges, ports, _ = scenario
    log, graph = play(*scenario), graph_of(len(ports), edges)
    for position, (what, node) in enumerate(log):
        if what == "start":
            assert not graph.earlier_than(str(node)) & {str(later) for _, later in log[position:]}


def test_a_slow_branch_holds_up_no_other():
    log = play([(0, "a", 1), (0, "a", 2), (2, "a", 3)], ["a"] * 4, [0, 50, 0, 0])
    assert log.index(("end", 3)) < log.index(("end", 1))


def test_a_skip_travels_down_the_longest_chain():
    edges = [(n, "a", n + 1) for n in range(999)] + [(0, "b", 999)]
    assert [node for what, node in play(edges, ["b"] * 1000, [0] * 1000) if what == "start"] == [0, 999]
