from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from tests.support.actions import start
from tests.support.bundles import find_order, node, parameters, workflow
from tests.support.timers import end_early
from workflows.actions.principals import Principal
from workflows.actions.runs import RunRequest
from workflows.models import Conversation, Memory
from workflows.runtime.store import memories

SAY = node("say", "reply", text="{{ memory.size | default('unknown') }}")
NOTE = node("note", "set", keep="user", values={"size": "{{ message }}"})
ALL = node("done", "end", output="{{ memory }}")


@pytest.fixture
def ann():
    return {"id": f"ann-{uuid4().hex}"}


def test_it_is_one_users_in_one_workflow_and_nobodys_without_an_id(admin, ann):
    first, second = (admin.publish(workflow(SAY, NOTE, ALL)) for _ in range(2))
    turns = [(first, ann), (first, {"id": "bob"}), (second, ann), (first, {}), (first, {}), (first, ann)]
    runs = [admin.run(slug, f"size {number}", user=user) for number, (slug, user) in enumerate(turns)]
    assert [run["answer"] for run in runs] == ["unknown"] * 5 + ["size 0"]
    assert [run["output"] for run in runs[-2:]] == [{}, {"size": "size 5"}]


def test_null_forgets_a_missing_value_changes_nothing_and_too_much_is_refused(admin):
    values = {"a": "{{ inputs.a }}", "b": "{{ inputs.b }}"}
    slug = admin.publish(workflow(node("note", "set", keep="user", values=values), ALL))
    given = [{"a": 1, "b": [2]}, {"a": None}, {"b": "x" * 20_000}, {}]
    runs = [admin.run(slug, inputs=inputs) for inputs in given]
    assert [run["output"] for run in runs] == [{"a": 1, "b": [2]}, {"b": [2]}, None, {"b": [2]}]
    assert "at most 20,000 characters" in runs[2]["error"]


def test_a_replay_neither_writes_again_nor_reads_something_else(admin):
    seen = node("seen", "end", output={"before": "{{ memory.size }}"})
    nap, after = node("nap", "wait", seconds=3600), node("after", "end", output={"after": "{{ memory.size }}"})
    edges = [("start", "note"), ("note", "seen"), ("note", "nap"), ("nap", "after")]
    slug = admin.publish(workflow(NOTE, seen, nap, after, edges=edges))
    old = admin.run(slug, "old")
    admin.run(slug, "new")
    assert end_early(admin, old)["output"] == {"before": "old", "after": "new"}


def test_a_shadow_run_and_a_test_never_write_the_real_users(admin, ann):
    slug = admin.publish(workflow(SAY, NOTE, ALL))
    admin.run(slug, "real", user=ann)
    shadow = admin.run(slug, "shadow", user=ann, shadow=True)
    assert (shadow["answer"], shadow["output"]) == ("real", {"size": "shadow"})
    tests = [as_a_test(admin, tester, slug, message, ann) for tester, message in ((1, "one"), (1, "two"), (2, "three"))]
    assert [run["answer"] for run in tests] == ["real", "one", "real"]
    assert admin.run(slug, user=ann)["answer"] == "real"


def as_a_test(admin, person_id, slug, message, user):
    tester = Principal.of_person(10**6 + person_id, "tester", "builder")
    return admin.at_rest({"id": start(tester, slug, RunRequest(message=message, user=user)).id})


def test_rounds_and_nested_workflows_share_it(admin):
    count = node("count", "set", keep="user", values={"n": "{{ (memory.n | default(0)) + 1 }}"})
    inner = admin.publish(workflow(count))
    tool = {"name": "count", "kind": "workflow", "config": {"workflow": inner}}
    graph = workflow(node("call", "tool", tool="count", arguments={"message": ""}), count)["workflows"][0]
    loop = node("twice", "repeat", max_rounds=2, body={"nodes": graph["nodes"], "edges": graph["edges"]})
    assert admin.run(admin.publish(workflow(loop, ALL, tools=[tool])))["output"] == {"n": 4}


def test_a_tool_and_its_rules_read_memory_and_the_conversation(admin, backend, server):
    sent = {"json": {"size": "{{ memory.size }}", "link": "{{ conversation.link }}"}}
    tool = find_order(backend, config=sent, rules=[{"check": "order == memory.size", "message": "Not theirs."}])
    look = node("look", "tool", tool="find_order", arguments={"order": "X7"})
    slug = admin.publish(workflow(NOTE, look, node("done", "end", output="{{ conversation.id }}"), tools=[tool]))
    run = admin.run(slug, "X7")
    link = f"{server.url}/inbox/{run['conversation_id']}"
    assert (run["output"], backend.shop_requests[0].json["size"]) == (run["conversation_id"], "X7")
    assert backend.shop_requests[0].json["link"].endswith(link.removeprefix(server.url))
    assert "Not theirs." in admin.run(slug, "X8")["error"]


def test_a_node_or_an_argument_hides_these_names(admin, backend):
    schema = parameters(memory={"type": "object"})
    tool = find_order(backend, parameters=schema, rules=[{"check": "memory.gb < 16", "message": "Too much."}])
    nodes = [
        node("note", "set", keep="user", values={"gb": 64}),
        node("conversation", "set", values={"id": "its own"}),
        node("look", "tool", tool="find_order", arguments={"memory": {"gb": 8}}),
        node("done", "end", output="{{ conversation.values.id }}"),
    ]
    assert admin.run(admin.publish(workflow(*nodes, tools=[tool])))["output"] == "its own"


def test_staff_see_it_and_it_is_exported_and_erased_even_without_a_conversation(admin, staff, ann):
    run = admin.run(admin.publish(workflow(SAY, NOTE)), "42", user=ann)
    [shown] = staff.viewer.ok("GET", f"/conversations/{run['conversation_id']}/memory")
    assert (shown["name"], shown["value"]) == ("size", "42")
    Conversation.objects.filter(id=run["conversation_id"]).delete()
    assert [each["value"] for each in staff.admin.ok("POST", "/end-users/export", ann)["memory"]] == ["42"]
    assert staff.admin.ok("POST", "/end-users/erase", ann)["remembered"] == 1
    assert admin.run(run["slug"], user=ann)["answer"] == "unknown"


def test_retention_takes_an_old_value_only_once_its_user_has_no_conversation(admin, ann):
    run, theirs = admin.run(admin.publish(workflow(NOTE)), user=ann), Memory.objects.filter(user_id=ann["id"])
    theirs.update(updated_at=timezone.now() - timedelta(days=100))
    memories.forget_older_than(cutoff := timezone.now() - timedelta(days=99))
    assert theirs.exists()
    Conversation.objects.filter(id=run["conversation_id"]).delete()
    memories.forget_older_than(cutoff)
    assert not theirs.exists()
