"""Testing a draft, traces, lists and the playground."""

from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from callboard.accounts.models import Person
from tests.support.backend import as_json, calls, chunk, says, streamed
from tests.support.bundles import LOOK_UP, REFUND, assistant, find_order, model, node, refund, workflow
from tests.support.members import new_member
from tests.support.sockets import Visitor


@pytest.fixture
def open_chat(server, staff):
    def opened(slug, member=staff.builder, **hello):
        cookie = {"Cookie": f"callboard_session={member.cookie}"}
        socket = connect(f"ws://127.0.0.1:{server.port}/ws/draft/{slug}", additional_headers=cookie)
        return Visitor(sockets.enter_context(socket), **hello)

    with ExitStack() as sockets:
        yield opened


def paying(backend, **fields):
    return workflow(node("pay", "tool", tool="refund", arguments=REFUND[1]), tools=[refund(backend, **fields)])


def test_a_test_follows_the_draft_while_visitors_stay_on_the_release(admin, open_chat):
    slug = admin.publish(workflow(node("say", "reply", text="Live")))
    chat = open_chat(slug)
    for text in ("First", "Second"):
        admin.draft(workflow(node("say", "reply", text=text + " {{ user.id }} {{ inputs.n }}"), slug=slug))
        chat.send(user={"id": "u7"}, inputs={"n": 1})
        assert chat.until("run.finished")["answer"] == f"{text} u7 1"
    assert admin.run(slug)["answer"] == "Live"
    admin.draft(workflow(node("say", "reply"), slug=slug))
    assert "node say: text: fill this in" in chat.send(user={"id": "u7"})["error"]


@pytest.mark.parametrize("effect", ["write", "idempotent"])
def test_a_write_waits_for_its_tester_even_if_it_never_asks_when_live(server, staff, admin, backend, open_chat, effect):
    chat = open_chat(admin.draft(paying(backend, effect=effect, confirm=False)))
    run = chat.send()["run"]["id"]
    decision = {"id": chat.until("run.waiting")["pending"][0]["id"], "decision": "approve"}
    assert new_member(server, "builder").refusal("POST", f"/runs/{run}/decisions", decision)[0] == 404
    assert staff.admin.refusal("POST", f"/runs/{run}/decisions", decision)[0] == 403
    assert not backend.shop_requests
    chat.tell("decide", run_id=run, **decision)
    assert (chat.until("run.finished")["status"], len(backend.shop_requests)) == ("succeeded", 1)
    entry = staff.admin.ok("GET", "/audit", search=staff.builder.email)["rows"][0]
    assert (entry["subject"], entry["details"]) == ("refund", {"decision": "approve", "run": run})


def test_an_approval_replays_the_draft_that_asked_for_it(admin, backend, open_chat):
    bundle = paying(backend)
    chat = open_chat(admin.draft(bundle))
    run, approval = chat.send()["run"]["id"], chat.until("run.waiting")["pending"][0]["id"]
    bundle["tools"][0]["config"]["url"] += "/changed"
    admin.draft(bundle)
    chat.tell("decide", run_id=run, id=approval, decision="approve")
    chat.until("run.finished")
    assert [request.path for request in backend.shop_requests] == ["/refund"]


def test_staff_cannot_act_in_a_real_users_conversation(staff, admin, backend, open_chat):
    run = admin.run(admin.publish(paying(backend, confirm=True)))
    decision = {"id": run["pending"][0]["id"], "decision": "approve"}
    assert [
        each.refusal("POST", f"/runs/{run['id']}/decisions", decision)[0] for each in (staff.builder, staff.admin)
    ] == [404, 403]
    assert not staff.admin.ok("GET", f"/runs/{run['id']}")["pending"][0]["can_decide"]
    assert open_chat(run["slug"], staff.admin, conversation_id=run["conversation_id"]).welcome["runs"] == []


def test_an_open_test_chat_closes_when_the_role_goes(server, admin, open_chat):
    member = new_member(server, "builder")
    chat = open_chat(admin.draft(workflow()), member)
    Person.objects.filter(email=member.email).update(role="viewer")
    assert chat.send() == {"type": "gone"}
    with pytest.raises(ConnectionClosed):
        chat.hear()


def alone(member, run, node_id):
    body = {"node": node_id, "run_id": run["id"]}
    return member.trace_at_rest(member.ok("POST", f"/workflows/{run['slug']}/single-node", body))


def test_a_node_runs_alone_on_an_earlier_runs_values_while_the_rest_is_unfinished(staff, admin, backend):
    find = node("find", "tool", tool="find_order", arguments=LOOK_UP[1])
    backend.answers = [as_json({"total": 40})]
    run = admin.run(admin.publish(workflow(find, tools=[find_order(backend), refund(backend)])), "Half, please.")
    pay = node(
        "pay", "tool", tool="refund", arguments={"order": "{{ message }}", "amount": "{{ find.result.total / 2 }}"}
    )
    admin.draft(workflow(find, pay, node("later", "llm"), slug=run["slug"]))
    trace = alone(staff.builder, run, "pay")
    [pending] = trace["pending"]
    assert (pending["arguments"], len(backend.shop_requests)) == ({"order": "Half, please.", "amount": 20}, 1)
    staff.builder.ok("POST", f"/runs/{trace['id']}/decisions", {"id": pending["id"], "decision": "approve"})
    [only] = staff.builder.trace_at_rest(trace["id"])["nodes"]
    assert only["output"] == {"result": {"got": pending["arguments"]}}
    assert (
        "fill this in"
        in staff.builder.refusal(
            "POST", f"/workflows/{run['slug']}/single-node", {"node": "later", "run_id": run["id"]}
        )[1]
    )


def test_a_model_node_alone_sees_the_same_conversation_and_adds_nothing_to_it(staff, admin, backend):
    bundle = workflow(node("hi", "reply", text="Hi."), node("agent", "llm", model="scripted"), models=[model(backend)])
    backend.script = [says("One."), says("Two."), says("Aside."), says("Three.")]
    second = admin.reply(admin.run(admin.publish(bundle)))
    assert alone(staff.builder, second, "agent")["answer"] == "Aside."
    assert backend.prompts[2] == backend.prompts[1]
    admin.reply(second)
    assert "Aside." not in str(backend.prompts[3])


@pytest.fixture
def traced(staff, admin, backend):
    usage = {"choices": [], "usage": {"prompt_tokens": 30, "completion_tokens": 4}}
    backend.answers = [as_json("Gone", 404)]
    backend.script = [
        as_json({"error": {"message": "Busy."}}, 503),
        streamed(chunk(reasoning_content="Look it up."), *calls(LOOK_UP).parts[:-1], usage),
        streamed(chunk(content="<think>It is gone.</think>Sorry."), chunk("stop"), usage),
    ]
    run = admin.run(admin.publish(assistant(backend, find_order(backend), system="Help.", reason_first=True)))
    assert run["answer"] == "Sorry."
    agent = staff.viewer.ok("GET", f"/runs/{run['id']}")["nodes"][1]
    return agent, [f"/runs/{run['id']}/steps/{step['id']}" for step in agent["steps"]]


def test_the_trace_has_each_attempt_request_reply_and_reasoning(staff, backend, traced):
    agent, paths = traced
    assert (agent["port"], agent["tokens"]) == ("out", 68)
    assert [step["error"] for step in agent["steps"]] == [
        "the provider has a fault (HTTP 503: Busy.)",
        None,
        "HTTP 404: Gone",
        None,
    ]
    refused, first, tool, last = (staff.viewer.ok("GET", path) for path in paths)
    assert (refused["reply"], "Busy." in refused["raw"]) == (None, True)
    assert [first["reply"]["reasoning"], last["reply"]["reasoning"]] == ["Look it up.", "It is gone."]
    assert (tool["request"]["arguments"], last["request"]) == (LOOK_UP[1], backend.prompts[2])
    assert "step by step" in last["request"]["messages"][0]["content"]


def test_the_playground_asks_again_as_recorded_or_as_changed_and_runs_no_tool(staff, backend, traced):
    path = traced[1][-1]
    question = staff.builder.ok("GET", path)["question"]
    backend.script = [says("Same."), calls(("get_order", {"order_id": "A1"}))]
    assert staff.builder.ok("POST", f"{path}/playground", {"question": question})["text"] == "Same."
    assert backend.prompts[3] == backend.prompts[2]
    question |= {"system": "New.", "message": "Other.", "tools": {"get_order": "Reworded."}, "tool_choice": "get_order"}
    assert staff.builder.ok("POST", f"{path}/playground", {"question": question})["calls"][0]["name"] == "get_order"
    asked = backend.prompts[4]
    assert [message["content"] for message in asked["messages"][:2]] == ["New.", "Other."]
    assert (asked["tools"][0]["function"]["description"], asked["tool_choice"]["function"]["name"]) == (
        "Reworded.",
        "get_order",
    )
    assert len(backend.shop_requests) == 1


def test_runs_and_conversations_are_filtered_and_paged(staff, admin, open_chat):
    slug = admin.publish(workflow(node("say", "reply", text="{{ 1 // (message | length - 1) }}")))
    first = admin.run(slug, "The 100% first", user={"id": "ann"})
    admin.reply(first, "!", user={"id": "ann"})
    for number in range(24):
        admin.run(slug, f"Message {number}")
    chat = open_chat(slug)
    chat.send("A test")

    def listed(path="/runs", **filters):
        page = staff.viewer.ok("GET", path, workflow=slug, **filters)
        return [row["excerpt"] for row in page["rows"]], page["has_more"]

    assert (len(listed()[0]), listed()[1], listed(page=2)) == (25, True, (["!", "The 100% first"], False))
    assert listed(status="failed")[0] == ["!"]
    assert listed(source="test")[0] == ["A test"]
    assert listed(search="0% F")[0] == ["The 100% first"]
    assert listed(search="ann") == listed(conversation=first["conversation_id"]) == (["!", "The 100% first"], False)
    assert listed(since="2999-01-01T00:00:00Z")[0] == []
    assert listed("/conversations", status="failed")[0] == ["The 100% first"]
