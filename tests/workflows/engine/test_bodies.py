"""Whatever reads a graph also reads the bodies of its loops."""

import pytest

from tests.support.bundles import body, node, parameters, workflow
from workflows.actions import changes
from workflows.engine.graph import MAX_NESTED_LOOPS
from workflows.engine.plan import Plan
from workflows.engine.sameness import is_same_plan
from workflows.engine.steps import StepKey
from workflows.engine.transcript import Transcript
from workflows.engine.validation import findings, problems


def tool(name, **fields):
    return {"name": name, "kind": "http", "config": {"url": "https://shop.example/"}, **fields}


TOOLS = [
    tool("read_webpage", effect="read"),
    tool("post", effect="write", confirm=False, parameters=parameters(text={"type": "string"})),
]
SORT = node("sort", "branch", cases=[{"port": "yes", "all": [{"left": "{{ message }}", "op": "empty"}]}])


def plan_of(*nodes, **options):
    graph = workflow(*nodes, **options)["workflows"][0] | {"slug": "same"}
    return Plan(graph=graph, tools={each["name"]: each for each in TOOLS}, models={"m": {"name": "m", "local": True}})


def say(text, node_id="say"):
    return node(node_id, "reply", text=text)


def repeat(*nodes, **config):
    return node("loop", "repeat", **{"body": body(*nodes)} | config)


def each(*nodes, **config):
    return node("loop", "each", **{"items": [1], "body": body(*nodes)} | config)


def nested(depth):
    return repeat(nested(depth - 1)) if depth else say("Hi.")


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([repeat(node("a", "tool", tool="gone"))], "node loop/a: there is no tool gone"),
        ([repeat(each(node("a", "llm", model="gone")))], "node loop/loop/a: there is no model gone"),
        ([repeat(say("{{ item }}"))], "node loop/say: item is not in reach"),
        ([each(say("{{ previous }}"))], "previous is not in reach"),
        ([each(say("{{ later }}")), say("Hi.", "later")], "later is not in reach"),
        ([each(say("Hi.", "inner")), say("{{ inner }}")], "node say: inner is not in reach"),
        ([say("Hi.", "b"), each(say("{{ b }}", "a"), say("Hi.", "b"))], "node loop/a: b is not in reach"),
        ([repeat(say("Hi."), until=[{"left": "{{ say }}", "op": "empty"}])], "node loop: say is not in reach"),
        ([each(say("Hi.", "item"))], "node loop/item: templates already use this name"),
        ([repeat(body={"nodes": []})], "node loop: a body needs exactly one start node"),
        ([repeat(body=body(edges=[("start", "lost")]))], "node loop: edge start → lost"),
        ([repeat(body=body(say("Hi."), edges=[("start", "say"), ("say", "say")]))], "form a cycle"),
        ([repeat(body={"nodes": [node("start", "start", inputs=parameters())]})], "no inputs of its own"),
        ([repeat(body="all")], "node loop: body"),
        ([repeat(node("a", "tool", tool="gone"), max_rounds=0)], "node loop/a: there is no tool"),
        ([repeat(max_rounds=10_001)], "node loop: max_rounds"),
        ([repeat(pause=-1)], "not a number of seconds"),
        ([each(tool="post")], "either a tool or a body"),
        ([each(confirm=True)], "go with a tool"),
        ([nested(MAX_NESTED_LOOPS + 1)], "loops may be nested 5 deep"),
        ([repeat(*(say("Hi.", f"n{n}") for n in range(998)))], "1,000 nodes, with those in its loops"),
    ],
)
def test_problems(nodes, words):
    assert words in "\n".join(problems(plan_of(*nodes)))


def test_a_body_knows_the_values_of_outer_nodes():
    plan = plan_of(SORT, each(say("{{ sort.port == 'maybe' }}")), edges=[("start", "sort"), ("sort", "yes", "loop")])
    assert "sort.port is never maybe" in problems(plan)[0]


def test_sound_loops_have_no_findings():
    inner = repeat(node("keep", "set", values={"n": "{{ item }} {{ index }} {{ previous }}"}), say("{{ vars.n }}"))
    assert not findings(plan_of(each(inner, parallel=1), say("{{ vars.n }} {{ loop.results }}"), public=True))
    assert not findings(plan_of(repeat(), say("Done.")))
    assert not findings(plan_of(nested(MAX_NESTED_LOOPS), public=True))


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([repeat(until=[{"left": "{{ result }}", "op": "empty"}]), node("done", "end")], "connect the port limit"),
        ([each(node("add", "set", values={"n": "{{ vars.n + 1 }}"}))], "run 1 at a time"),
        (
            [
                node("read", "tool", tool="read_webpage"),
                each(node("a", "llm", model="m", prompt="{{ item }}", tools=["post"]), items="{{ read.result }}"),
            ],
            "node loop/a: read_webpage can bring in text",
        ),
        (
            [
                repeat(node("read", "tool", tool="read_webpage")),
                node("a", "llm", model="m", prompt="{{ loop.last }}", tools=["post"]),
            ],
            "node a: read_webpage can bring in text",
        ),
    ],
)
def test_warnings(nodes, words):
    assert [each.blocks for each in findings(plan_of(*nodes)) if words in str(each)] == [False]


def test_moving_an_inner_node_is_no_change_and_editing_one_is_named():
    plain, edited = (plan_of(repeat(say(text))).as_written() for text in ("Hi.", "Bye."))
    moved = plan_of(repeat(say("Hi.") | {"position": {"x": 5, "y": 5}})).as_written()
    assert is_same_plan(plain, moved)
    assert not is_same_plan(plain, moved, with_positions=True)
    assert not is_same_plan(plain, edited)
    assert not is_same_plan(plain, plan_of(repeat(body=body(say("Hi."), edges=[("start", "say")]))).as_written())
    assert not changes.between(plain, moved, for_admin=True)
    assert [(each.name, each.how) for each in changes.between(plain, edited, for_admin=True)] == [
        ("loop/say", "changed")
    ]


def test_a_key_names_its_node_and_the_one_that_is_heard():
    key = StepKey("a/body:1/b/call/in:other/c/body:2/d/call")
    assert (key.path, key.speaker, key.speaker.path) == ("c/d", "a/body:1/b", "a/b")


def test_an_answer_is_not_settled_while_rounds_write_side_by_side():
    transcript = Transcript()
    transcript.apply({"type": "node.started", "node": "loop"})
    for index in range(2):
        transcript.apply({"type": "text.delta", "message_id": f"loop/body:{index}/talk/1", "text": f"Part {index}"})
    assert transcript.settled_answer == "Part 0"
