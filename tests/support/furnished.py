"""A workflow that has data of every kind, with one mark in each piece, and the values by which requests name them."""

from itertools import count
from uuid import uuid4

from tests.support import sheets
from tests.support.backend import calls, says
from tests.support.bundles import http_tool, model, node, parameters, workflow
from tests.support.processes import eventually
from tests.support.triggers import NEVER_SOON, hook, post, run_of, signed
from tests.support.uploads import upload
from workflows.models import KnowledgeBase, StaffNote, WebSource

USER = "one-customer"  # of every furnished workflow, as is the tool `shared`, so that data can be mixed up by either
_unused_numbers = count(1_900_000_001)


def furnish(server, admin, person, backend, shared):
    """`admin` has an admin's key, and `person` is an admin in the builder. Returns the values by parameters' names."""
    mark = f"mk{uuid4().hex[:10]}"
    named = {name: f"{mark}_{name}" for name in ("tool", "searcher", "base", "name", "path")}
    named["slug"] = f"{mark}-slug"  # an app from Dify with this for a name asks for the same slug
    named |= {"workflow": named["slug"], "words": mark, "search": mark, "path": f"{mark}_path.txt", "mark": mark}
    slug, tool, base, user = named["slug"], named["tool"], named["base"], {"id": USER, "note": mark}
    text = parameters(text={"type": "string"})
    agent = node("agent", "llm", model="scripted", system=mark, tools=[tool, named["searcher"], shared])
    bundle = workflow(
        node("which", "branch", cases=[{"port": "hook", "all": [{"left": "{{ message }}", "op": "empty"}]}]),
        node("keep", "set", keep="user", values={"said": mark}),
        agent,
        node("done", "end", output=mark),
        edges=[("start", "which"), ("which", "hook", "done"), ("which", "else", "keep"), ("keep", "agent")],
        tools=[
            http_tool(backend, tool, effect="read", description=mark, parameters=text),
            http_tool(backend, f"{mark}_alert", parameters=text),
            http_tool(backend, shared, confirm="staff", parameters=text),
            {"name": named["searcher"], "description": mark, "kind": "knowledge", "config": {"base": base}},
        ],
        models=[model(backend, model="furnished")],
        slug=slug,
        name=mark,
        triggers=[hook(name=named["name"]), {"name": f"{mark}_nightly", "cron": NEVER_SOON}],
        notify=[{"when": ["staff_approval"], "tool": f"{mark}_alert", "arguments": {"text": mark}}],
    )
    admin.publish(bundle | {"knowledge": [{"name": base}]})
    admin.ok("PUT", f"/knowledge/{base}/documents/{named['path']}?wait=50", content=f"Parcels are {mark}.".encode())
    web = WebSource.objects.create(base=KnowledgeBase.objects.get(name=base), url=f"{backend.url}/{mark}", due_at=None)

    # A conversation with a file, a read, a search in vain, a bad rating, a review and a case.
    backend.script += [calls((tool, {"text": mark}), (named["searcher"], {"query": mark})), says(mark)]
    file_id = upload(admin, f"{mark}.txt", mark.encode())
    run = admin.run(slug, mark, user=user, files=[file_id])
    admin.ok("PUT", f"/runs/{run['id']}/feedback", json={"rating": "down", "comment": mark})
    person.ok("PUT", f"/runs/{run['id']}/review", {"calls": [{"tool": tool, "arguments": {"text": mark}}]})
    person.ok("POST", f"/runs/{run['id']}/review/case")
    [test_set] = person.ok("GET", f"/workflows/{slug}/test-sets")["sets"]
    backend.script += [says(mark)]
    [evaluation] = person.ok("POST", f"/test-sets/{test_set['id']}/evaluations", {})
    eventually(lambda: person.ok("GET", f"/evaluations/{evaluation}")["evaluation"]["score"]["verdict"] != "running")

    # A call that staff approved, and one that waits for them. Each is notified.
    backend.script += [calls((shared, {"text": f"{mark} 1"})), says(mark), calls((shared, {"text": f"{mark} 2"}))]
    approved = admin.decide(admin.run(slug, mark, user=user), "approve")
    admin.ok("PUT", f"/runs/{approved['id']}/feedback", json={"rating": "down", "comment": mark})
    waiting = admin.run(slug, mark, user=user)
    notified = f"/workflows/{slug}/notifications"
    eventually(lambda: [row["state"] for row in person.ok("GET", notified)["rows"]] == ["sent", "sent"])

    # Staff step into the first conversation, and leave a note.
    for part in ("messages", "notes"):
        person.ok("POST", f"/inbox/{run['conversation_id']}/{part}", {"text": mark})

    body = f'{{"note": "{mark}"}}'
    run_of(admin, post(server, slug, body, signed("token", body, mark), named["name"]))

    backend.script += [says(mark)]
    sheet = sheets.finished(person, sheets.start(person, slug, f"message\n{mark}\n", file_name=mark))

    # A shadow release that differs from the live one.
    agent["config"]["system"] += " again"
    admin.draft(bundle)
    revision = person.ok("GET", f"/workflows/{slug}")["check"]["revision"]
    person.ok("POST", f"/workflows/{slug}/release", {"revision": revision, "trial": {"kind": "shadow", "share": 100}})

    def by_release(request):
        is_the_shadow = f"{mark} again" in request.body.decode()
        return calls((shared, {"text": mark})) if is_the_shadow and b'"role":"tool"' not in request.body else says(mark)

    backend.script += [by_release] * 3
    admin.run(slug, mark, user=user)
    [difference] = eventually(lambda: person.ok("GET", f"/workflows/{slug}/releases/2/differences")["page"]["rows"])
    admin.at_rest({"id": difference["candidate"]["run_id"]})
    backend.script.clear()

    [nodes] = [each for each in person.ok("GET", f"/runs/{run['id']}")["nodes"] if each["id"] == "agent"]
    by_release = person.ok("GET", "/dashboard", since="2020-01-01T00:00:00Z", workflow=slug)["releases"]
    return named | {
        "run_id": run["id"],
        "conversation_id": run["conversation_id"],
        "conversation": run["conversation_id"],
        "step_id": nodes["steps"][0]["id"],
        "waiting_run_id": waiting["id"],
        "item": waiting["pending"][0]["id"],
        "note_id": StaffNote.objects.get(conversation=run["conversation_id"]).id,
        "waiting_conversation_id": waiting["conversation_id"],
        "wait_id": waiting["pending"][0]["id"],
        "file_id": file_id,
        "sheet_id": sheet["id"],
        "release": by_release[0]["id"],
        "set_id": test_set["id"],
        "case_id": person.ok("GET", f"/test-sets/{test_set['id']}/cases")[0]["id"],
        "evaluation_id": evaluation,
        "difference_id": difference["id"],
        "source_id": web.id,
        "firing_id": person.ok("GET", f"/workflows/{slug}/triggers/{named['name']}/history")["rows"][0]["id"],
        "digest": person.ok("GET", "/unanswered", base=base)["rows"][0]["digest"],
    }


def like_but_absent(named):
    """For each value, one of the same form that names nothing."""
    mark = f"mk{uuid4().hex[:10]}"

    def absent(value):
        if isinstance(value, int):
            return next(_unused_numbers)
        return value.replace(named["mark"], mark) if named["mark"] in value else str(uuid4())

    return {name: absent(value) for name, value in named.items()}
