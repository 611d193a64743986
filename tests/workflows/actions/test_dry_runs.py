import json
from uuid import uuid4

from tests.support.bundles import find_order, model, node, workflow
from tests.support.processes import callboard
from tools import secrets
from tools.models import Secret, ToolVersion
from workflows.models import AuditEntry, KnowledgeBase, ModelVersion, Release, Workflow


def shop(backend):
    name = f"own_{uuid4().hex[:8]}"
    look = node("look", "tool", tool=name, arguments={"order": "A1"})
    tools, models = [find_order(backend) | {"name": name}], [model(backend, name=name, api_key="sk-typed-key")]
    return name, workflow(look, tools=tools, models=models) | {"knowledge": [{"name": name}]}


def dry(admin, bundle, **query):
    return admin.ok("POST", "/bundles", params={"dry_run": True, **query}, json=bundle)["diff"]


def test_a_dry_run_stores_nothing_and_prints_no_key(admin, backend):
    name, bundle = shop(backend)
    slug = bundle["workflows"][0]["slug"]
    result = callboard("import", "-", "--dry-run", "--publish", stdin=json.dumps(bundle))
    assert (result.returncode, "sk-typed-key" in result.stdout + result.stderr) == (0, False)
    for line in (
        f"  tool {name}: added",
        f"  knowledge {name}: added",
        f"The new workflow {slug}:",
        "    + kind: tool",
    ):
        assert line in result.stdout.splitlines()
    named = [table.objects.filter(name__icontains=name) for table in (ToolVersion, ModelVersion, KnowledgeBase, Secret)]
    assert not any([*named, Workflow.objects.filter(slug=slug), AuditEntry.objects.filter(subject__in=[name, slug])])


def test_it_shows_only_what_differs_and_then_nothing(admin, backend):
    name, bundle = shop(backend)
    slug = admin.publish(bundle)
    assert dry(admin, bundle, publish=True) == ""
    bundle["tools"][0]["timeout"] = 5
    bundle["workflows"][0]["nodes"][1]["config"]["arguments"]["order"] = "B2"
    lines = dry(admin, bundle, publish=True).splitlines()
    assert [line for line in lines if not line.startswith("      ")] == [
        "Models, knowledge bases and tools:",
        f"  tool {name}: changed",
        "    + timeout: 5.0",
        "",
        f"The draft of {slug}:",
        "  node look: changed",
        "    -   order: A1",
        "    +   order: B2",
        "",
        f"Publishing {slug}, in place of release 1:",
        "  node look: changed, as above",
        f"  tool {name}: changed, as above",
        "",
    ]
    assert Release.objects.filter(workflow__slug=slug).count() == 1
    admin.draft(bundle)
    assert (dry(admin, bundle), "    + timeout: 5.0" in dry(admin, bundle, publish=True)) == ("", True)


def test_it_is_refused_where_the_import_would_be(admin, backend):
    name, bundle = shop(backend)
    secrets.store(name, "a-token")
    secrets.allow(name, "https://elsewhere.test")
    bundle["tools"][0]["config"]["headers"] = {"X-Token": f"{{{{ secrets.{name} }}}}"}
    response = admin.http.post("/bundles?dry_run=true", json=bundle)
    assert (response.status_code, "is bound to https://elsewhere.test" in response.text) == (422, True)


def test_it_tells_of_a_new_layout_and_of_a_trial_that_would_end(admin, backend):
    _, bundle = shop(backend)
    slug = admin.publish(bundle)
    bundle["workflows"][0]["nodes"][1]["position"] = {"x": 5, "y": 5}
    assert dry(admin, bundle, publish=True).count("only positions") == 2
    admin.publish(bundle)
    tried = Workflow.objects.filter(slug=slug)
    tried.update(candidate=Release.objects.get(workflow__slug=slug, number=1), trial="canary", share=10)
    assert dry(admin, bundle, publish=True).strip() == f"Publishing {slug} ends the canary of release 1."
    assert (dry(admin, bundle), tried.get().candidate.number) == ("", 1)
