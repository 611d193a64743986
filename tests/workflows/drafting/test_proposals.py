"""A scripted model drafts workflows through the builder's routes."""

import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.support.backend import Pause, as_json, says
from tests.support.bundles import assistant, find_order, http_tool, model, node, parameters, workflow
from tests.support.members import new_member
from tests.support.sockets import forget_rates
from tools.contract import ToolSpec
from tools.models import ToolVersion
from workflows.actions import drafts
from workflows.drafting import material, one_node
from workflows.models import Workflow


@pytest.fixture
def slug(admin, backend):
    yield admin.publish(assistant(backend, find_order(backend)))
    forget_rates()


def wish(request="Answer questions about orders", **fields):
    return {"ticket": uuid4().hex, "request": request, "model": "scripted", **fields}


def change(slug, request="Change it", **fields):
    return wish(request, slug=slug, revision=Workflow.objects.get(slug=slug).revision, **fields)


def helper(*tools, **config):
    nodes = [{"id": "help", "kind": "llm", "config": {"tools": tools, **config}}]
    return says(json.dumps({"summary": "A helper.", "nodes": nodes, "connect": [{"from": "start", "to": "help"}]}))


def test_a_sentence_becomes_a_draft_that_runs_and_nothing_is_saved_before(admin, staff, backend, slug):
    backend.script = [helper("find_order"), says("Hello.")]
    stored = (Workflow.objects.count(), ToolVersion.objects.count())
    found = staff.builder.ok("POST", "/proposals", wish())
    proposal = found["proposal"]
    assert (found["problems"], proposal["findings"], proposal["summary"]) == ([], [], "A helper.")
    assert {(each["part"], each["name"]) for each in proposal["changes"]} == {("edges", ""), ("node", "help")}
    assert (Workflow.objects.count(), ToolVersion.objects.count()) == stored

    made = staff.builder.ok("POST", "/workflows", {"name": "Described", "like": proposal["graph"]})
    staff.builder.ok("POST", f"/workflows/{made}/release", {"revision": 0})
    assert admin.run(made)["status"] == "succeeded"


def test_the_model_is_told_its_mistakes_and_has_three_attempts(staff, backend, slug):
    backend.script = [says("Sure!"), helper("find_ordr"), helper("find_order", system="{{ nothing }}")]
    earlier, found = [], []
    for _ in range(3):
        found.append(staff.builder.ok("POST", "/proposals", wish(earlier=earlier)))
        earlier.append(found[-1]["reply"])
    assert [(each["attempts_left"], bool(each["proposal"])) for each in found] == [(2, False), (1, False), (0, True)]
    told = [prompt["messages"][-1]["content"] for prompt in backend.prompts]
    assert ("not one JSON object" in told[1], "no tool find_ordr" in told[2], "find_order" in told[2]) == (True,) * 3
    assert "nothing" in found[2]["problems"][0]
    assert staff.builder.refusal("POST", "/proposals", wish(earlier=earlier))[0] == 422


def test_only_new_mistakes_are_corrected_and_a_marked_gap_is_none(admin, staff, backend, slug):
    broken = staff.builder.ok(
        "POST", "/workflows", {"name": "Broken", "like": workflow(node("say", "reply", text="{{ x }}"))["workflows"][0]}
    )
    nodes = [{"id": "gap", "kind": "missing", "config": {"needs": "A fax"}}, {"id": "loose", "kind": "end"}]
    backend.script = [says(json.dumps({"nodes": nodes, "connect": [{"from": "say", "to": "gap"}]}))]
    found = staff.builder.ok("POST", "/proposals", change(broken))
    assert [each.partition(":")[0] for each in found["problems"]] == ["node loose"]
    assert {each["node"] for each in found["proposal"]["findings"]} == {"gap", "loose"}


def test_no_secret_and_no_address_reaches_the_model_and_a_repeated_blank_keeps_its_key(admin, staff, backend, slug):
    stored, typed, name = f"stored-{uuid4().hex}", f"sk-{uuid4().hex}", f"S{uuid4().hex}"
    staff.admin.ok("POST", "/secrets", {"name": name, "value": stored})
    code = f"def main():\n    return '{typed} {stored}'\n"
    tool = find_order(backend, description=f"Finds an order. {stored}")
    own = admin.publish(workflow(node("run", "code", code=code), tools=[tool], notes=[{"text": "A private remark"}]))
    blanked = code.replace(typed, "[secret]").replace(stored, "[secret]")
    backend.script = [says(json.dumps({"nodes": [{"id": "run", "config": {"code": blanked, "timeout": 5}}]}))]
    proposal = staff.builder.ok("POST", "/proposals", change(own, f"find_order, with {stored}"))["proposal"]
    sent = backend.model_requests[0].body.decode()
    assert [each for each in (stored, typed, backend.url, "private remark", "Finds an") if each in sent] == ["Finds an"]
    assert (proposal["graph"]["nodes"][1]["config"], proposal["cautions"]) == ({"code": code, "timeout": 5}, [])


def test_a_limited_builder_gets_only_their_own_tools(server, admin, backend, slug):
    hidden, absent = (f"vault_{uuid4().hex[:8]}" for _ in range(2))
    admin.publish(workflow(node("use", "tool", tool=hidden), tools=[http_tool(backend, hidden)]))
    member = new_member(server, "builder", [slug])
    backend.script = [helper(hidden), helper(absent)]
    first, second = (member.ask("POST", "/proposals", wish("Open the vault")).text for _ in range(2))
    assert first.replace(hidden, absent) == second
    assert json.loads(first)["proposal"] is None
    assert [name in str(backend.prompts[0]) for name in ("find_order", hidden)] == [True, False]


def test_what_cannot_be_asked_is_refused_before_any_model_is(admin, staff, backend, slug):
    admin.publish(
        workflow(models=[model(backend, name="narrow", context_tokens=1000), {"name": "tiny", "local": True}])
    )
    refused = [wish(" "), wish("x" * 4001), wish(model="none"), wish(model="narrow"), wish(slug=slug, revision=77)]
    assert [staff.builder.refusal("POST", "/proposals", each)[0] for each in refused] == [422, 422, 404, 413, 409]
    assert "not up to" in staff.builder.refusal("POST", "/proposals", change(slug, model="tiny"))[1]
    backend.script = [as_json({"error": {"message": "No such key"}}, 401)]
    assert "No such key" in staff.builder.refusal("POST", "/proposals", wish())[1]


def test_only_the_one_who_asked_can_cancel(staff, backend, slug):
    for who, status in ((staff.admin, 200), (staff.builder, 422)):
        backend.script = [says("{", pause := Pause(), "}")]
        with ThreadPoolExecutor() as threads:
            answer = threads.submit(staff.builder.ask, "POST", "/proposals", asked := wish())
            pause.reached()
            who.ok("DELETE", f"/proposals/{asked['ticket']}")
            if status == 200:
                pause.release()
            assert answer.result().status_code == status
        pause.release()
    assert staff.builder.refusal("POST", "/proposals", asked) == (422, "This was cancelled.")


def many_tools():
    shared = {
        "kind": "http",
        "config": {"url": "https://shop.example"},
        "parameters": parameters(id={"type": "string"}),
    }
    described = {f"report_{number}": "Makes a report. " * 20 for number in range(399)} | {"zap": "Refunds an order."}
    return {name: ToolSpec(name=name, description=text, **shared) for name, text in described.items()}


@pytest.mark.parametrize("room", [2000, 32_000])
def test_of_400_tools_the_likely_and_the_used_ones_are_described_within_the_room(room):
    tools = many_tools()
    shown = material.catalogue(tools, material.ranked(tools, "give refunds", ["report_398"]), room)
    assert [each["name"] for each in shown["tools"][:2]] == ["zap", "report_398"]
    assert len(json.dumps(shown, separators=(",", ":"))) < room + 100
    assert (len(shown["tools"]) + len(shown["other_tools"]) == 400) == (room == 32_000)


@pytest.mark.usefixtures("server")
def test_the_local_model_only_picks_among_a_few_tools():
    offered = one_node.prompt("give refunds, and a report", many_tools()).output_schema["properties"]["tools"]["items"][
        "enum"
    ]
    assert (offered[0], len(offered)) == ("zap", one_node.TOOLS_OFFERED)
    config = (
        one_node.read('{"name": "Refunds", "tools": ["zap", "zap"]}', "Refund {{ all", drafts.EMPTY).nodes[0].config
    )
    assert (config["tools"], config["system"].endswith("Refund (( all")) == (["zap"], True)
