"""The list, a conversation, and the socket that says when to read them again."""

import json
from contextlib import contextmanager
from uuid import uuid4

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from callboard.accounts.models import Person
from tests.support.backend import as_json
from tests.support.bundles import node, refund, workflow
from tests.support.conversations import staff_write
from tests.support.inbox import PAY, at, decide, front_desk, listed, refund_desk, reply
from tests.support.members import new_member


def test_one_list_has_every_kind_in_the_order_of_waiting_and_filters(server, admin, backend):
    desk, refunds = admin.publish(front_desk()), admin.publish(refund_desk(backend))
    agent = new_member(server, "agent", [desk, refunds])
    backend.answers = [as_json("", 504)]
    answered = admin.run(desk, "First", user={"id": "u1", "name": "Ada"})
    in_doubt = admin.decide(admin.run(refunds, "A1"), "approve")
    waiting, approval = admin.run(desk, "My 水壶 leaks"), admin.run(refunds, "B2")
    reply(agent, answered)

    def found(**filters):
        return [row["conversation_id"] for row in listed(agent, filters.pop("workflow", ""), **filters)]

    def ids(*runs):
        return [run["conversation_id"] for run in runs]

    assert [(row["kind"], row["title"], bool(row["waiting_since"])) for row in listed(agent, "")] == [
        ("unknown_outcome", "Refund A1", True),
        ("handover", "Wants a person", True),
        ("approval", "Refund B2", True),
        ("handover", "Wants a person", False),
    ]
    assert found(newest_first=True) == ids(approval, waiting, in_doubt, answered)
    assert found(kind="handover") == found(workflow=desk) == ids(waiting, answered)
    assert found(kind="approval") == ids(approval)
    assert found(view="mine") == found(search="u1") == ids(answered)
    assert found(view="unclaimed") == ids(in_doubt, waiting, approval)
    assert found(search="水壶") == found(view="all", search="水壶") == ids(waiting)
    assert [agent.ok("GET", "/inbox", count=count)["has_more"] for count in (3, 4)] == [True, False]
    assert agent.ok("GET", "/inbox/news")["count"] == 3

    admin.reply(answered, "One more thing", user={"id": "u1", "name": "Ada"})
    news = agent.ok("GET", "/inbox/news")
    assert (news["count"], news["newest"][0]["user"], news["newest"][0]["excerpt"]) == (4, "Ada", "One more thing")
    for run in (answered, waiting):
        agent.ok("POST", at(run, "/hand-back"))
    decide(agent, in_doubt, "done"), decide(agent, approval, "reject")
    assert (found(), len(found(view="all"))) == ([], 4)


def test_a_limited_agent_finds_no_trace_of_another_workflow(server, admin, backend, awaiting_approval):
    user, slug = {"id": f"customer-of-{awaiting_approval['slug']}"}, admin.publish(refund_desk(backend, name="Refunds"))
    agent, own = new_member(server, "agent", [slug]), admin.run(slug, "Y8", user=user)
    shown = [agent.ok("GET", path) for path in ("/inbox", "/inbox/news", "/inbox/desk", at(own))]
    shown.append(agent.ok("GET", "/inbox", view="all"))
    assert not any(each in str(shown) for each in ("X7", awaiting_approval["id"], awaiting_approval["conversation_id"]))
    assert (shown[1]["count"], shown[2]["workflows"]) == (1, {slug: "Refunds"})
    for method, path, body in (("GET", "", None), ("PUT", "/claim", {}), ("POST", "/notes", {"text": "Hi"})):
        assert agent.ask(method, at(awaiting_approval, path), body).status_code == 404
    assert decide(agent, awaiting_approval, "approve").status_code == 404
    admin.cancel(own)


def test_a_conversation_shows_the_true_outcome_of_each_call_and_the_users_other_writes(admin, staff, backend):
    slug = admin.publish(workflow(PAY, node("told", "reply", text="Paid."), tools=[refund(backend, title="Refund")]))
    backend.answers = [as_json({}), as_json("", 504)]
    first = admin.run(slug, "A1")
    second = admin.decide(admin.run(slug, "B2"), "failed")
    shown = staff.agent.ok("GET", at(first))
    assert [each.get("text") or each["outcome"] for each in shown["timeline"]] == ["A1", "done", "Paid."]
    assert [(each["outcome"], each["by_staff"]) for each in shown["user"]["writes"]] == [
        ("failed", True),
        ("done", False),
    ]
    assert staff.agent.ok("GET", at(second))["timeline"][-1]["change"] == "failed"
    assert [each["conversation_id"] for each in shown["user"]["conversations"]] == [second["conversation_id"]]


def test_the_wait_that_a_link_names_comes_first_among_many(admin, staff, backend):
    run = admin.run(admin.publish(refund_desk(backend)), "0")
    runs = [run, *(admin.reply(run, str(number)) for number in range(1, 12))]
    shown = staff.agent.ok("GET", at(run), item=runs[-1]["pending"][0]["id"])
    assert ([each["message"] for each in shown["waits"]], shown["more_waits"]) == (["11", *"012345678"], 2)
    for each in runs:
        admin.cancel(each)


def test_a_long_conversation_comes_from_its_end(admin, staff):
    run = admin.run(admin.publish(workflow()), "0")
    staff.agent.ok("POST", at(run, "/notes"), {"text": "An early note"})
    for number in range(1, 6):
        staff_write(run["conversation_id"], str(number))
    pages = [staff.agent.ok("GET", at(run), messages=count) for count in (2, 6)]
    assert [([each["text"] for each in page["timeline"]], page["has_earlier"]) for page in pages] == [
        (["4", "5"], True),
        (["0", "An early note", "1", "2", "3", "4", "5"], False),
    ]


def test_users_see_the_name_that_an_agent_chose_and_never_their_address(server, admin, handed_over):
    agent = new_member(server, "agent")
    reply(agent, handed_over)
    assert agent.refusal("PUT", "/inbox/name", {"text": " "})[0] == 422
    agent.ok("PUT", "/inbox/name", {"text": " 小 王 "})
    reply(agent, handed_over)
    agent.ok("DELETE", at(handed_over, "/claim"))
    said = admin.ok("GET", f"/conversations/{handed_over['conversation_id']}")["messages"]
    assert [each["name"] for each in said if each["author"] == "staff"] == ["Agent", "小 王"]


@pytest.mark.parametrize(("address", "name"), [("13800138000@163.example", None), ("li13800138000@qq.example", "Li")])
def test_a_number_in_an_address_is_not_shown_as_a_name(server, admin, handed_over, address, name):
    agent = new_member(server, "agent")
    Person.objects.filter(email=agent.email).update(email=address)
    reply(agent, handed_over)
    agent.ok("DELETE", at(handed_over, "/claim"))
    said = admin.ok("GET", f"/conversations/{handed_over['conversation_id']}")["messages"][-1]
    assert (said["author"], said.get("name") or None) == ("staff", name)


@contextmanager
def socket_of(server, member, watched=None):
    headers = {"Cookie": f"callboard_session={member.cookie}"}
    with connect(f"ws://127.0.0.1:{server.port}/ws/inbox", origin=server.url, additional_headers=headers) as socket:
        socket.send(json.dumps({"type": "hello", "conversation": watched}))
        assert json.loads(socket.recv(30))["type"] == "welcome"
        yield lambda: json.loads(socket.recv(30))["stale"]


def test_the_socket_tells_of_each_change_and_ends_with_the_session(server, admin, backend):
    slug = admin.publish(refund_desk(backend))
    agent = new_member(server, "agent", [slug])
    with socket_of(server, agent) as hear:
        run = admin.run(slug, "X7")
        assert hear() == ["list"]
        admin.cancel(run)
        assert hear() == ["list"]
    with socket_of(server, agent, run["conversation_id"]) as hear:
        agent.ok("POST", at(run, "/notes"), {"text": "Hm."})
        assert hear() == ["conversation", "list"]
        agent.ok("DELETE", "/session")
        staff_write(run["conversation_id"], "Hello")
        with pytest.raises(ConnectionClosed):
            hear()


def test_the_socket_is_silent_about_other_workflows(server, admin, staff, handed_over):
    own = admin.run(slug := admin.publish(workflow()))
    agent = new_member(server, "agent", [slug])
    with socket_of(server, agent, handed_over["conversation_id"]) as hidden:
        with socket_of(server, agent, own["conversation_id"]) as shown:
            staff.agent.ok("POST", at(handed_over, "/notes"), {"text": uuid4().hex})
            staff_write(handed_over["conversation_id"], "Hello")
            staff_write(own["conversation_id"], "Hello")
            assert shown() == ["conversation"]
        agent.ok("POST", at(own, "/notes"), {"text": "Hm."})
        assert hidden() == ["list"]
