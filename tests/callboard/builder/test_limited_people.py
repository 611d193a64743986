"""Agents, and what a person who is limited to some workflows has: tools, bases, new workflows and open chats."""

from contextlib import ExitStack
from dataclasses import replace
from uuid import uuid4

import pytest
from django.core.management import call_command
from websockets.sync.client import connect

from callboard.accounts.models import Person
from tests.support.backend import Pause, calls, says
from tests.support.bundles import REFUND, assistant, body, http_tool, model, node, parameters, refund, workflow
from tests.support.members import Browser, new_member
from tests.support.sockets import Visitor
from tools.base.errors import NotFound, Refusal
from workflows.actions import bundle_file, bundles, runs
from workflows.actions.principals import OPERATOR
from workflows.privacy import end_users

SAY = node("say", "reply", text="Hello.")


def unique(stem):
    return f"{stem}_{uuid4().hex[:8]}"


def read_tool(backend, **fields):
    return http_tool(backend, unique("read"), effect="read", parameters=parameters(), **fields)


def use(tool):
    return node("use", "tool", tool=tool["name"])


def tools_of(member):
    return [tool["name"] for tool in member.ok("GET", "/catalog")["tools"]]


def slugs_of(member):
    return sorted(row["slug"] for row in member.ok("GET", "/workflows"))


def saving(member, slug, *nodes, **fields):
    revision = member.ok("GET", f"/workflows/{slug}")["check"]["revision"]
    graph = workflow(*nodes, slug=slug, **fields)["workflows"][0]
    return member.ask("PUT", f"/workflows/{slug}", {"revision": revision, "graph": graph})


def publishing(member, slug):
    revision = member.ok("GET", f"/workflows/{slug}")["check"]["revision"]
    return member.ask("POST", f"/workflows/{slug}/release", {"revision": revision})


def change(staff, member, **access):
    return staff.admin.ask("PUT", f"/people/{Person.objects.get(email=member.email).id}", access)


@pytest.fixture(scope="module")
def one_builder(server):
    return new_member(server, "builder", [])


@pytest.fixture
def builder_of(staff, one_builder):
    def limited(*slugs):
        assert change(staff, one_builder, role="builder", slugs=slugs).is_success
        return one_builder

    return limited


@pytest.fixture
def open_chat(server):
    def opened(slug, member):
        cookie = {"Cookie": f"callboard_session={member.cookie}"}
        socket = connect(f"ws://127.0.0.1:{server.port}/ws/draft/{slug}", additional_headers=cookie)
        return Visitor(sockets.enter_context(socket))

    with ExitStack() as sockets:
        yield opened


def test_an_agent_decides_only_in_their_workflows_and_the_log_names_them(server, admin, staff, backend):
    pay = node("pay", "tool", tool="refund", arguments=REFUND[1])
    own, other = (admin.run(admin.publish(workflow(pay, tools=[refund(backend, confirm="staff")]))) for _ in range(2))
    agent = Person.objects.get(email=new_member(server, "agent", [own["slug"]]).email)
    with pytest.raises(NotFound):
        runs.decide(agent.principal, other["id"], other["pending"][0]["id"], "approve")
    with pytest.raises(NotFound):
        runs.cancel(agent.principal, own["id"])
    runs.decide(agent.principal, own["id"], own["pending"][0]["id"], "approve")
    assert (admin.at_rest(own)["status"], admin.cancel(other)["status"]) == ("succeeded", "cancelled")
    entry = staff.admin.ok("GET", "/audit", search=agent.email)["rows"][0]
    assert (entry["actor"], entry["action"], len(backend.shop_requests)) == (agent.email, "call.decided", 1)


def test_an_invitation_carries_its_workflows_and_a_new_role_keeps_them(server, admin, staff, capsys):
    slug, member, email = admin.draft(workflow(SAY)), Browser(server.url), f"{unique('new')}@example.com"
    with pytest.raises(SystemExit, match="There is no workflow nowhere"):
        call_command("invite", email, workflow=["nowhere"])
    call_command("invite", email, "--role", "viewer", "--workflow", slug)
    assert member.join(capsys.readouterr().out.strip()).is_success
    member.email = email
    assert change(staff, member, role="builder").is_success
    assert slugs_of(member) == [slug]
    assert "cannot be limited" in change(staff, member, role="admin", slugs=[slug]).text
    assert staff.admin.ok("GET", "/audit", search=email)["rows"][0]["details"] == {
        "role": "builder",
        "workflows": [slug],
    }
    assert change(staff, member, role="builder", slugs=None).is_success
    assert len(slugs_of(member)) > 1


def test_a_workflow_that_takes_a_deleted_ones_slug_takes_no_people(server, admin, staff, builder_of):
    slug = admin.draft(workflow(SAY))
    member, invited = builder_of(slug), Browser(server.url)
    link = staff.admin.ok("POST", "/invitations", {"email": f"{slug}@example.com", "role": "viewer", "slugs": [slug]})
    staff.admin.ok("DELETE", f"/workflows/{slug}")
    admin.draft(workflow(SAY, slug=slug))
    assert invited.join(link).is_success
    assert (slugs_of(member), slugs_of(invited)) == ([], [])


def test_what_they_create_or_import_is_theirs_and_never_meets_a_hidden_slug(admin, staff, builder_of):
    hidden, member = admin.draft(workflow(SAY)), builder_of()
    before = staff.admin.ok("GET", f"/workflows/{hidden}")
    made = [member.ok("POST", "/workflows", {"name": name}) for name in (hidden, "unused")]
    assert made[0].removeprefix(hidden) == made[1].removeprefix("unused") != ""
    member.ok("DELETE", f"/workflows/{made[0]}")
    bundle = workflow(slug=hidden, name="Mine") | {"knowledge": [{"name": (base := unique("base"))}]}
    for _ in range(2):
        report = member.ok("POST", "/bundles", bundle)
        assert (report["workflows"], report["knowledge"], report["left_out"]) == (made[:1], [], [base])
    assert (slugs_of(member), staff.admin.ok("GET", f"/workflows/{hidden}")) == (sorted(made), before)
    assert member.refusal("POST", "/workflows", {"name": "Weather", "template": "weather"})[0] == 422


def test_a_tool_of_other_workflows_cannot_be_named_anywhere_in_a_draft(admin, backend, builder_of):
    other, unused, fact = read_tool(backend), read_tool(backend), read_tool(backend)
    own = read_tool(backend, facts={"it": {"tool": fact["name"]}})
    admin.publish(workflow(use(other), tools=[other, unused], models=[model(backend)]))
    member = builder_of(slug := admin.publish(workflow(use(own), tools=[own, fact])))
    played = member.ok("GET", f"/runs/{admin.run(slug, shadow=True)['id']}/release")
    assert tools_of(member) == [tool["name"] for tool in played["tools"]] == [own["name"]]
    for tool in (other, unused, fact):
        name = tool["name"]
        for attempt in (
            saving(member, slug, use(tool)),
            saving(member, slug, node("agent", "llm", model="scripted", tools=[name])),
            saving(member, slug, node("agent", "llm", model="scripted", passages_from=name)),
            saving(member, slug, node("all", "each", items="{{ [1] }}", tool=name)),
            saving(member, slug, node("again", "repeat", body=body(use(tool)))),
            saving(member, slug, notify=[{"when": ["failed"], "tool": name}]),
        ):
            assert f"None of your workflows has a tool {name}" in attempt.text


def test_a_tool_that_they_take_out_can_be_put_back_until_an_admin_publishes(admin, staff, backend, builder_of):
    tool = read_tool(backend)
    member = builder_of(slug := admin.publish(workflow(use(tool), tools=[tool])))
    assert saving(member, slug, SAY).is_success
    assert publishing(member, slug).is_success
    staff.admin.ok("POST", "/tool/name", {"name": tool["name"], "to": (renamed := unique("renamed"))})
    assert tools_of(member) == [renamed]
    member.ok("POST", f"/workflows/{slug}/releases/1/live")
    assert saving(member, slug, use({"name": renamed})).is_success
    assert saving(staff.admin, slug, SAY).is_success
    assert publishing(staff.admin, slug).is_success
    assert tools_of(member) == []
    set_id = member.ok("POST", f"/workflows/{slug}/test-sets", {"name": "Old"})
    for path, sent in (
        (f"/workflows/{slug}/releases/1/live", None),
        (f"/workflows/{slug}/releases/1/trial", {"kind": "shadow", "share": 100}),
        (f"/test-sets/{set_id}/evaluations", {"release": 1}),
    ):
        assert "no longer have" in member.refusal("POST", path, sent)[1]


def test_a_hidden_workflow_that_theirs_runs_can_be_neither_run_nor_read(admin, staff, backend, builder_of, open_chat):
    secret, inner_tool = unique("secret"), read_tool(backend)
    inner = assistant(backend, inner_tool, system=secret)
    hidden = admin.publish(inner)
    specialist = {"name": unique("ask"), "kind": "workflow", "config": {"workflow": hidden}}
    ask = node("ask", "tool", tool=specialist["name"], arguments={"message": "Hello."})
    member = builder_of(slug := admin.publish(workflow(ask, SAY, tools=[specialist])))
    backend.script += [calls((inner_tool["name"], {})), says("Done.")]
    run = admin.run(slug)

    def steps_for(reader):
        return {step["id"] for each in reader.ok("GET", f"/runs/{run['id']}")["nodes"] for step in each["steps"]}

    inside = steps_for(staff.admin) - steps_for(member)
    assert len(inside) >= 3
    assert {member.ask("GET", f"/runs/{run['id']}/steps/{step}").status_code for step in inside} == {404}
    assert member.ok("GET", f"/runs/{run['id']}/release")["tools"] == []
    paths = ("", "/changes", "/bundle", "/test-sets", "/notifications")
    read = [member.http.get(f"/workflows/{slug}{path}") for path in paths]
    read += [member.http.get(path) for path in ("/catalog", "/tools/uses", f"/runs/{run['id']}/review")]
    read += [member.http.get(f"/runs/{run['id']}{path}") for path in ("", *(f"/steps/{s}" for s in steps_for(member)))]
    for response in read:
        assert response.is_success
        assert not any(word in response.text for word in (hidden, secret, inner_tool["name"]))

    assert saving(member, slug, ask, node("other", "reply", text="Edited.")).is_success
    [finding] = member.ok("GET", f"/workflows/{slug}")["check"]["findings"]
    assert (finding["node"], "no access" in finding["text"]) == ("ask", True)
    set_id = member.ok("POST", f"/workflows/{slug}/test-sets", {"name": "Nested"})
    refusals = [
        open_chat(slug, member).send()["error"],
        publishing(member, slug).text,
        member.ask("POST", f"/workflows/{slug}/single-node", {"node": "ask", "run_id": run["id"]}).text,
        member.ask("POST", f"/workflows/{slug}/triggers/any/test").text,
        member.ask("POST", f"/test-sets/{set_id}/evaluations", {}).text,
    ]
    assert all("runs a workflow that you have no access to" in text for text in refusals), refusals
    assert member.refusal("POST", "/workflows", {"name": "Copy", "like": workflow(ask)["workflows"][0]})[0] == 422

    # The other way round, the workflow that runs theirs is not named when they take theirs away.
    assert slug in staff.admin.refusal("DELETE", f"/workflows/{hidden}/release")[1]
    builder_of(hidden).ok("DELETE", f"/workflows/{hidden}/release")


def test_losing_a_workflow_closes_its_test_chat_in_the_middle_of_an_answer(admin, backend, builder_of, open_chat):
    slug, other = admin.draft(assistant(backend)), admin.draft(workflow(SAY))
    member = builder_of(slug, other)
    assert open_chat(admin.draft(workflow(SAY)), member).welcome == open_chat("nowhere", member).welcome
    chat, kept = open_chat(slug, member), open_chat(other, member)
    backend.script += [says("Before. ", pause := Pause(), "After.")]
    run_id = chat.send()["run"]["id"]
    pause.reached()
    builder_of(other)
    assert next(heard for heard in iter(chat.hear, None) if heard["type"] != "event") == {"type": "gone"}
    pause.release()
    assert (kept.send()["type"], member.refusal("POST", f"/runs/{run_id}/cancel")[0]) == ("accepted", 404)


def test_an_answer_from_before_a_change_of_access_is_not_given_again(admin, builder_of):
    member, key = builder_of(slug := admin.draft(workflow(SAY))), {"Idempotency-Key": uuid4().hex}
    assert member.http.delete(f"/workflows/{slug}/release", headers=key).is_success
    assert builder_of().http.delete(f"/workflows/{slug}/release", headers=key).status_code == 404


def test_even_with_every_permission_import_export_and_erasure_keep_to_the_workflows(admin):
    hidden = admin.publish(workflow(SAY))
    specialist = {"name": unique("ask"), "kind": "workflow", "config": {"workflow": hidden}}
    own = admin.publish(
        workflow(node("ask", "tool", tool=specialist["name"], arguments={"message": "Hi."}), tools=[specialist])
    )
    user, limited = unique("user"), replace(OPERATOR, slugs=[own])
    kept = [admin.run(slug, user={"id": user}) for slug in (own, hidden)][1]
    assert [graph["slug"] for graph in bundles.export(limited, own)["workflows"]] == [own]
    bundle = bundle_file.read(bundle_file.write(workflow(slug=hidden)).encode())
    assert bundles.import_bundle(limited, bundle)["workflows"][0]["slug"] != hidden
    for action in (end_users.holdings, end_users.export, end_users.erase):
        for slug in ("", hidden):
            with pytest.raises(Refusal, match="one of your workflows"):
                action(limited, end_users.EndUser(id=user, workflow=slug))
    assert end_users.erase(limited, end_users.EndUser(id=user, workflow=own)).conversations == 1
    assert admin.at_rest(kept)["answer"] == "Hello."
