"""What a bridge to another app needs: its own names for conversations, lists, and messages by notification."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.backend import Backend
from tests.support.bundles import http_tool, node, parameters, workflow
from tests.support.handovers import desk, hand_back, staff_say
from tests.support.processes import eventually
from workflows.models import Notification

HELLO = node("hello", "reply", text="Hello.")


def test_a_key_names_one_conversation_of_one_user_workflow_and_api_key(admin, runner):
    slug, other = (admin.publish(workflow(HELLO)) for _ in range(2))
    ann = {"conversation_key": "chat-7", "user": {"id": "ann"}}
    with ThreadPoolExecutor(4) as threads:
        (same,) = set(threads.map(lambda _: runner.run(slug, **ann)["conversation_id"], range(4)))
    others = [admin.run(slug, **ann), runner.run(other, **ann), runner.run(slug, **ann | {"user": {"id": "bob"}})]
    assert len({same, *(each["conversation_id"] for each in others)}) == 4
    once = {"Idempotency-Key": slug}
    assert runner.run(slug, headers=once, **ann)["id"] == runner.run(slug, headers=once, **ann)["id"]
    assert runner.try_to_start(slug, headers=once, **ann | {"conversation_key": "chat-8"}).status_code == 422


@pytest.mark.parametrize(
    "fields",
    [
        {"conversation_key": "x" * 256},
        {"conversation_key": "a\0"},
        {"conversation_key": "a", "conversation_id": "0" * 32},
    ],
)
def test_an_unusable_key_is_refused(admin, fields):
    refused = admin.try_to_start("shop", **fields)
    assert (refused.status_code, "conversation_key" in refused.text) == (422, True)


def test_conversations_are_listed_in_pages_and_by_filter(admin, runner, backend):
    def listed(client, **query):
        return client.ok("GET", "/conversations", params={"workflow": slug, **query})

    def ids(client, **query):
        return [each["id"] for each in listed(client, **query)["conversations"]]

    slug = admin.publish(desk(backend))
    runs = [runner.run(slug, "A person.", conversation_key=f"k{n}", user={"id": f"u{n}"}) for n in range(2)]
    first, second, third = (each["conversation_id"] for each in (*runs, admin.run(slug, "A person.")))
    hand_back(admin, runs[0])
    assert (ids(admin), ids(runner)) == ([third, second, first], [second, first])
    assert ids(admin, cursor=listed(admin, limit=2)["next"]) == [first]
    assert (ids(admin, **{"with": "staff"}), ids(admin, **{"with": "assistant"})) == ([third, second], [first])
    assert ids(admin, conversation_key="k1") == ids(admin, user_id="u1") == [second]
    assert [each["id"] for each in runner.ok("GET", f"/runs?conversation_id={first}")["runs"]] == [runs[0]["id"]]
    assert runner.ok("GET", f"/runs?conversation_id={third}")["runs"] == []
    assert admin.http.get("/conversations?cursor=x").status_code == 422


def test_the_hand_over_and_each_unasked_message_are_notified_once(admin, backend):
    with Backend() as bridge:
        rule = {"when": ["handoff", "message", "finished"], "tool": "tell", "arguments": {"event": "{{ event }}"}}
        nodes = [node("wait", "reply", text="One moment."), node("staff", "handoff", reason="A lamp"), HELLO]
        tool = http_tool(bridge, "tell", parameters=parameters(event={}))
        run = admin.run(
            admin.publish(workflow(*nodes, tools=[tool], notify=[rule], name="Shop")), conversation_key="chat-7"
        )
        admin.reply(run, "Hurry.")
        staff_say(admin, run, "Here I am.", name="Ann")
        hand_back(admin, run)
        admin.at_rest(run)
        assert Notification.objects.filter(run__conversation=run["conversation_id"]).count() == 4
        eventually(lambda: len(bridge.shop_requests) == 4)
    events = [each.json["event"] for each in bridge.shop_requests]
    assert {each["conversation_key"] for each in events} == {"chat-7"}
    assert sorted((each["type"], each["author"], each["name"], each["text"] or each["title"]) for each in events) == [
        ("finished", "", "", ""),
        ("handoff", "", "", "A lamp"),
        ("message", "assistant", "", "Hello."),
        ("message", "staff", "Ann", "Here I am."),
    ]
