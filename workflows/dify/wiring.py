"""A Dify graph in order: which nodes each loop holds, and which have run by the time another does."""

from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter

from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.base.values import as_text
from workflows.dify.export import Edge, Graph, Node, Point
from workflows.dify.report import Report
from workflows.engine.graph import MAX_NESTED_LOOPS, MAX_NODES

LOOPS = ("iteration", "loop")
STARTS = ("start", "iteration-start", "loop-start")
ON_SUCCESS, ON_FAILURE = "source", "fail-branch"
TOP = ""  # in place of a loop's id, for the nodes that are in none


def is_a_note(node: Node) -> bool:
    return node.shape == "custom-note"


def choices_of(node: Node) -> list[str] | None:
    """The handles that a node chooses between, or None if it takes all its edges."""
    if node.kind == "human-input":
        return [*_ids(node, "user_actions", "id"), "__timeout"]
    if node.kind == "question-classifier":
        return _ids(node, "classes", "id")
    if node.kind == "if-else":
        return [*(_ids(node, "cases", "case_id") if node.data.get("cases") else ["true"]), "false"]
    return None


def _ids(node: Node, listed_under: str, field: str) -> list[str]:
    listed = node.data.get(listed_under)
    return [as_text(each.get(field)) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


class Wiring:
    def __init__(self, graph: Graph, report: Report) -> None:
        self._report, drawn = report, [node for node in graph.nodes if not is_a_note(node)]
        self.nodes = {node.id: node for node in drawn}
        if len(drawn) > MAX_NODES:
            raise Refusal(
                t("The app has {count:,} nodes, and the most is {limit:,}.", count=len(drawn), limit=MAX_NODES)
            )
        if len(self.nodes) < len(drawn):
            node_id, count = Counter(node.id for node in drawn).most_common(1)[0]
            raise Refusal(t("The app has {count} nodes with the id {id}.", count=count, id=node_id[:80]))
        self.into, self.out_of = defaultdict[str, list[Edge]](list), defaultdict[str, list[Edge]](list)
        self.inside = defaultdict[str, list[Node]](list)  # by loop, each node after those that lead to it
        self.earlier, self.sure = dict[str, set[str]](), dict[str, set[str]]()  # within a node's own graph
        self._find_parents()
        for edge in {(each.source, each.handle, each.target): each for each in graph.edges}.values():
            self._connect(edge)
        for loop in (TOP, *(node.id for node in drawn if node.kind in LOOPS)):
            self._give_a_start(loop)
        self._put_in_order()

    def loops_around(self, node: Node) -> list[Node]:
        """The nearest first."""
        around: list[Node] = []
        while node.parent and len(around) <= MAX_NESTED_LOOPS:
            around.append(node := self.nodes[node.parent])
        return around

    def always_run_in(self, loop: str) -> set[str]:
        starts = {node.id for node in self.inside[loop] if node.kind in STARTS}
        return self._with_what_follows(starts, {node.id for node in self.inside[loop]}, loop)

    def _find_parents(self) -> None:
        for node in self.nodes.values():
            parent = self.nodes.get(node.parent or as_text(node.data.get("iteration_id") or node.data.get("loop_id")))
            node.parent = parent.id if parent and parent.kind in LOOPS else TOP
        if any(len(self.loops_around(node)) > MAX_NESTED_LOOPS for node in self.nodes.values()):
            raise Refusal(t("The app's loops are nested more than {limit} deep.", limit=MAX_NESTED_LOOPS))

    def _connect(self, edge: Edge) -> None:
        source, target = self.nodes.get(edge.source), self.nodes.get(edge.target)
        if not (source and target) or source.parent != target.parent or target.kind in STARTS:
            where = (source or target or Node(id="")).title
            self._report.add("changed", t("An edge that leads to no node of its own graph was left out."), where)
            return
        choices = choices_of(source)
        if choices is None and edge.handle != ON_FAILURE:
            edge.handle = ON_SUCCESS
        if edge.handle not in (*(choices or [ON_SUCCESS]), source.strategy) or source.kind in ("end", "loop-end"):
            self._report.add("changed", t("An edge that could never be taken was left out."), source.title)
        else:
            self.out_of[source.id].append(edge)
            self.into[target.id].append(edge)

    def _give_a_start(self, loop: str) -> None:
        """An old export's loop begins at any node, and a workflow with a trigger begins at that."""
        own = [node for node in self.nodes.values() if node.parent == loop]
        if loop:
            first = [node for node in own if node.id == as_text(self.nodes[loop].data.get("start_node_id"))]
        else:
            first = [node for node in own if node.kind.startswith("trigger-") or node.kind == "datasource"]
        start = next((node for node in own if node.kind in STARTS), None)
        if not start and not first and not loop:
            raise Refusal(t("The app has no start node."))
        if not start:
            beside = first[0].position if first else Point()
            start = Node(id=f"{loop} start", parentId=loop, width=0, position=Point(x=beside.x - 1, y=beside.y))
            start.data = {"type": "loop-start" if loop else "start"}
            self.nodes[start.id] = start
        for node in first:
            if node is not start and not self.into[node.id]:
                self._connect(Edge(source=start.id, target=node.id))

    def _put_in_order(self) -> None:
        sources = {node_id: [edge.source for edge in self.into[node_id]] for node_id in self.nodes}
        try:
            order = [self.nodes[node_id] for node_id in TopologicalSorter(sources).static_order()]
        except CycleError as error:
            cycle = " → ".join(self.nodes[node_id].title or node_id for node_id in error.args[1][:20])
            raise Refusal(
                t("The app's nodes form a cycle, which Dify cannot run either: {cycle}.", cycle=cycle)
            ) from None
        for node in order:
            self.inside[node.parent].append(node)
            edges = self.into[node.id]
            self.earlier[node.id] = set().union(*({edge.source} | self.earlier[edge.source] for edge in edges))
            ways = [self.sure[edge.source] | ({edge.source} if edge.handle != ON_FAILURE else set()) for edge in edges]
            self.sure[node.id] = set.intersection(*ways) if ways else set()
            if len(edges) > 1:
                self.sure[node.id] = self._with_what_follows(self.sure[node.id], self.earlier[node.id], node.parent)

    def _with_what_follows(self, sure: set[str], candidates: set[str], loop: str) -> set[str]:
        """Adds the candidates that must have run too, as all sides of a fan-out have where they join."""
        found = set(sure)
        for node in self.inside[loop]:
            is_led_to = any(edge.source in found and edge.handle == ON_SUCCESS for edge in self.into[node.id])
            if node.id in candidates and is_led_to and node.strategy != ON_FAILURE:
                found.add(node.id)
        return found
