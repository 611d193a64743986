"""What a model's edit does to a graph, and which safeguards it is said to touch."""

import json

import pytest

from tests.support.bundles import body, node, parameters, workflow
from workflows.drafting import cautions, edits, guide
from workflows.engine import validation
from workflows.engine.contract import NodeKind
from workflows.engine.graph import Graph
from workflows.engine.plan import Plan

CONFIG = {"url": "https://shop.example/refund"}
TOOLS = {
    "refund": {"name": "refund", "kind": "http", "config": CONFIG, "parameters": parameters()},
    "get_invoice": {"name": "get_invoice", "kind": "http", "config": CONFIG, "effect": "read"},
}


def graph_of(*nodes, **fields):
    return Graph.model_validate(workflow(*nodes, **fields)["workflows"][0])


def edited(graph, **edit):
    return edits.applied(edits.read(json.dumps(edit)), graph, graph.as_written(), "usual")


def plan_of(graph):
    return Plan(graph=graph, tools=TOOLS, models={"usual": {"name": "usual", "local": True}})


def edge(source, target, port="out"):
    return {"from": source, "to": target, "port": port}


def test_what_an_edit_does_not_name_stays_as_it_was():
    placed = {"title": {"en": "Help", "zh": "帮助"}, "position": {"x": 5, "y": 7}}
    before = graph_of(
        node("help", "llm", model="m", system="Be kind.", temperature=0) | placed,
        node("bye", "reply", text="Bye") | placed,
        notes=[{"text": "Mind the gap"}],
        mask=["card"],
    )
    after = edited(before, nodes=[{"id": "help", "config": {"hand_over": True, "temperature": None}}])
    assert after.nodes[1].config == {"model": "m", "system": "Be kind.", "hand_over": True}
    assert after.model_copy(update={"nodes": before.nodes}).model_dump() == before.model_dump()
    assert [(each.title, each.position) for each in after.nodes] == [
        (each.title, each.position) for each in before.nodes
    ]


def test_a_node_in_a_loop_is_named_by_its_path():
    before = graph_of(node("loop", "each", items=[1], body=body(node("say", "reply", text="Hi"))))
    after = edited(
        before,
        remove=["loop/say"],
        nodes=[{"id": "loop/think", "kind": "llm"}],
        connect=[edge("loop/start", "loop/think"), edge("loop/think", "loop/end"), edge("start", "loop")],
    )
    assert dict(after.walk())["loop/think"].config == {"model": "usual"}
    assert (len(after.edges), validation.problems(plan_of(after))) == (1, [])
    assert "loop/say" in dict(before.walk())


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"settings": {"public": True}}, "only a person can change the setting public"),
        ({"settings": {"mask": "everything"}}, "mask"),
        ({"tools": [{"name": "refund"}]}, "tools"),
        ({"remove": ["sayy"]}, "no node sayy"),
        ({"nodes": [{"id": "new"}]}, "needs a kind"),
        ({"nodes": [{"id": "a b", "kind": "reply"}]}, "letters"),
        ({"nodes": [{"id": "say/inner", "kind": "reply"}]}, "inside no loop"),
        ({"nodes": [{"id": "odd/inner", "kind": "reply"}]}, "nodes"),
        ({"nodes": [{"id": "new", "kind": "each", "config": {"body": {"nodes": 3}}}]}, "by its own path"),
        ({"connect": [edge("say", "loop/end")]}, "crosses"),
        ({"disconnect": [edge("start", "say", "error")]}, "no edge"),
    ],
)
def test_an_edit_that_cannot_be_applied_says_why(edit, problem):
    graph = graph_of(node("say", "reply"), node("loop", "repeat", body=body()), node("odd", "each", body={"nodes": 3}))
    with pytest.raises(edits.Unusable) as raised:
        edited(graph, **edit)
    assert problem in raised.value.problems[0]


def test_the_guide_has_every_kind_and_its_example_is_valid():
    assert all(f"\n- {kind}: " in guide.text() for kind in NodeKind.registry)
    example = json.loads(guide.text().splitlines()[-1])
    assert validation.problems(plan_of(edited(graph_of(), **example))) == []


def small(limit):
    return {"cases": [{"port": "small", "all": [{"left": "{{ message }}", "op": "<=", "right": limit}]}]}


GUARDED = graph_of(
    node("size", "branch", **small(100)),
    node("pay", "tool", tool="refund", confirm=True),
    node("staff", "handoff"),
    node("help", "llm", model="usual", hand_over=True),
    edges=[("start", "size"), ("size", "small", "pay"), ("size", "else", "staff"), ("start", "help")],
    mask=["card", {"pattern": "PIN"}],
    notify=[{"when": "failed", "tool": "refund"}],
)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (
            {"nodes": [{"id": "help", "config": {"system": "Be brief.", "tools": ["get_invoice", "refund"]}}]},
            "another way",
        ),
        ({"nodes": [{"id": "help", "config": {"system": "Be brief.", "tools": ["get_invoice"]}}]}, None),
        ({"settings": {"mask": ["card"]}}, "removes the mask PIN"),
        ({"settings": {"mask": [{"pattern": "PIN"}]}}, "removes the mask card"),
        ({"settings": {"notify": None}}, "notification"),
        ({"settings": {"limits": {"run_seconds": 9000}}}, "limits"),
        ({"settings": {"triggers": [{"name": "nightly", "cron": "0 2 * * *"}]}}, "starts runs by itself"),
        ({"nodes": [{"id": "pay", "config": {"confirm": None}}]}, "removes an approval"),
        ({"nodes": [{"id": "size", "config": small(1000)}]}, "decides whether refund"),
        ({"connect": [edge("size", "pay", "else")]}, "another way"),
        ({"remove": ["staff"]}, "where a person was asked"),
        ({"nodes": [{"id": "help", "config": {"hand_over": False}}]}, "no longer hand over"),
        ({"nodes": [{"id": "help", "config": {"system": "Use [secret]"}}]}, "hidden from the model"),
    ],
)
def test_a_change_to_a_safeguard_is_called_out(edit, expected):
    found = cautions.between(plan_of(GUARDED), plan_of(edited(GUARDED, **edit)))
    assert [expected in each for each in found] == [True] * bool(expected)


def test_moving_a_write_from_a_model_to_a_node_loses_its_approval():
    before = graph_of(node("help", "llm", model="usual", tools=["refund"]))
    paying = {"nodes": [{"id": "pay", "kind": "tool", "config": {"tool": "refund"}}], "connect": [edge("start", "pay")]}
    assert (
        "removes an approval"
        in cautions.between(plan_of(before), plan_of(edited(before, remove=["help"], **paying)))[0]
    )
    assert "nobody asked" in cautions.between(plan_of(empty := graph_of()), plan_of(edited(empty, **paying)))[0]
