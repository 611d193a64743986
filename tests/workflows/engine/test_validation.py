import pytest

from tests.support.bundles import node, parameters, workflow
from workflows.engine.plan import Plan
from workflows.engine.validation import problems

TOOL = {"name": "t", "kind": "code", "parameters": parameters(amount={}), "config": {"code": "def main(amount): 1"}}


def say(node_id, text="Hi"):
    return node(node_id, "reply", text=text)


def problems_of(*nodes, edges=None):
    graph = workflow(*nodes, edges=edges)["workflows"][0]
    return problems(Plan(graph=graph, tools={"t": TOOL}, models={"m": {"name": "m", "local": True}}))


@pytest.mark.parametrize(
    ("nodes", "edges", "words"),
    [
        ([say("a"), say("b")], [("start", "a"), ("a", "b"), ("b", "a")], "cycle: a → b → a"),
        ([say("a")], [("start", "aa")], "there is no node aa (did you mean a?)"),
        ([say("a")], [("start", "yes", "a")], "node start: it has no port yes"),
        ([say("a"), say("a")], [("start", "a")], "2 nodes have the id a"),
        ([say("a"), say("b")], [("a", "b")], "no edge leaves the start node"),
        ([node("a", "agent")], None, "there are: ask, branch,"),
        ([say("user")], None, "node user: templates already use this name"),
        ([node("again", "start")], [("start", "start")], "exactly one start node"),
        ([node("a", "lmm")], None, "there is no kind lmm (did you mean llm?)"),
        ([node("a", "reply", text="", txet="")], None, "node a: txet: this field is not known"),
        ([node("a", "llm", model="nope")], None, "there is no model nope"),
        ([node("a", "llm", model="m", tool_choice="t")], None, "tool_choice is t"),
        ([node("a", "tool", tool="nope")], None, "there is no tool nope"),
        ([node("a", "tool", tool="t", arguments={"amuont": 1})], None, "did you mean amount?"),
        ([node("a", "code", code="def mian(): 1")], None, "must define main"),
        ([node("a", "code", code="\ndef main(:")], None, "line 2"),
        ([node("a", "branch", cases=[{"port": "p", "all": [{"left": 1, "op": "=", "right": 1}]}])], None, "= is not"),
        ([say("a", "{{ secrets.KEY }}")], None, "secrets is not in reach"),
        ([say("a", "{{ b }}"), say("b")], None, "node a: b is not in reach"),
        ([say("a", "{{ b }}"), say("b")], [("start", "a"), ("start", "b")], "node a: b is not in reach"),
        ([node("a", "llm", model="m"), say("b", "{{ a.result }}")], None, "a has no field result"),
    ],
)
def test_a_problem_is_named(nodes, edges, words):
    assert words in problems_of(*nodes, edges=edges)[0]


def test_a_sound_graph_has_none():
    call = node("b", "tool", tool="t", arguments={"amount": "{{ a.data.total }}"})
    assert problems_of(node("a", "llm", model="m", tools=["t"], tool_choice="t"), call, say("c", "{{ b.error }}")) == []
