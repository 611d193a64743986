"""Variables: one bundle for staging and production."""

from uuid import uuid4

import pytest

from tests.support.backend import Backend, says
from tests.support.bundles import assistant, body, http_tool, model, node, parameters, workflow
from tests.support.inbox import at
from tests.support.processes import callboard, eventually
from tools import secrets
from tools.contract import ToolSpec
from tools.models import Secret
from workflows.engine.model_spec import ModelSpec
from workflows.knowledge import embedding
from workflows.models import KnowledgeBase


@pytest.fixture
def name():
    return f"SHOP_{uuid4().hex[:8]}"


@pytest.fixture
def put(staff, name):
    return lambda value, which=name: staff.admin.ok("PUT", f"/variables/{which}", {"value": value}, confirmed=True)


@pytest.fixture
def other():
    with Backend() as running:
        yield running


def tag(name):
    return f"{{{{ env.{name} }}}}"


def looking_up(name, config=None, **fields):
    tool = {"name": name, "kind": "http", "effect": "read", "config": {"url": tag(name) + "/orders"} | (config or {})}
    return workflow(node("look", "tool", tool=name), tools=[tool | fields])


def refused(admin, bundle):
    response = admin.http.post("/bundles?publish=true", json=bundle)
    assert response.status_code == 422, response.text
    return response.json()["error"]


def publish_the_draft(staff, slug):
    revision = staff.admin.ok("GET", f"/workflows/{slug}")["check"]["revision"]
    return staff.admin.ask("POST", f"/workflows/{slug}/release", {"revision": revision})


@pytest.mark.parametrize(
    ("kind", "config", "value", "origin"),
    [
        ("http", {"url": "{{ env.A }}/orders/{{ user.id }}"}, "https://shop.test/v2/", "https://shop.test"),
        ("http", {"url": "https://{{env.A}}.shop.test"}, "eu", "https://eu.shop.test"),
        ("http", {"url": "http://shop.test:{{ env.A }}/x"}, "8080", "http://shop.test:8080"),
        ("mcp", {"url": "{{ env.A }}/mcp", "tool": "x"}, "https://mcp.test", "https://mcp.test"),
        ("group_chat", {"url": "{{ env.A }}/hook", "service": "slack"}, "https://chat.test", "https://chat.test"),
        ("sql", {"database": "mysql://me@{{ env.A }}/shop", "query": "SELECT 1"}, "db.test", "mysql://db.test:3306"),
        (
            "email",
            {"host": "{{ env.A }}", "sender": "a@b.test", "to": "c@d.test", "subject": "", "body": ""},
            "m.test",
            "smtp://m.test:587",
        ),
    ],
)
def test_a_variable_stands_in_each_kinds_address(kind, config, value, origin):
    tool = ToolSpec(name="x", kind=kind, config=config)
    assert "the variable A is not set" in tool.env_problem
    bound = tool.with_env({"A": value})
    assert (bound.env_problem, bound.origins, bound.as_written()) == (None, {origin}, tool.as_written())


@pytest.mark.parametrize(
    "value", ["", "shop.test", "ftp://shop.test", "https://a.test/{{secrets.B}}", "https://a.test/#"]
)
def test_a_value_that_makes_no_address_is_a_problem(value):
    tool = ToolSpec(name="x", kind="http", config={"url": "{{ env.A }}/orders"})
    asked = ModelSpec(name="x", base_url="{{ env.A }}/v1", model="m")
    assert all(each.with_env({"A": value}).env_problem.startswith("with the value of A: ") for each in (tool, asked))


@pytest.mark.parametrize(
    ("url", "arguments"),
    [("{{ env.A }}{{ args.x }}", {"x": {}}), ("{{ env.A | lower }}/a", {}), ("{{ env.A }}/a", {"env": {}})],
)
def test_nothing_but_a_plain_variable_can_choose_the_origin(url, arguments):
    with pytest.raises(ValueError, match="must be written out"):
        ToolSpec(name="x", kind="http", parameters=parameters(**arguments), config={"url": url})


def test_publishing_freezes_the_value_and_going_back_says_so(admin, staff, backend, other, name, put):
    bundle = looking_up(name)
    assert f"the variable {name} is not set" in refused(admin, bundle)
    put(backend.url + "/v1/")
    slug = admin.publish(bundle)
    status, words = staff.admin.refusal("PUT", f"/variables/{name}", {"value": other.url})
    assert (status, slug in words) == (428, True)
    put(other.url)
    admin.run(slug)
    assert ([each.path for each in backend.shop_requests], other.shop_requests) == (["/v1/orders"], [])
    assert {"name": name, "value": other.url, "used_by": [name], "behind": [slug]} in staff.admin.ok(
        "GET", "/variables"
    )
    assert staff.admin.ok("GET", f"/workflows/{slug}")["check"]["publish_state"]["has_changes"]
    [change] = staff.builder.ok("GET", f"/workflows/{slug}/changes")
    assert (change["part"], change["lines"][-1]) == ("variable", f"+value: {other.url}")

    assert publish_the_draft(staff, slug).is_success
    assert not staff.admin.ok("GET", f"/workflows/{slug}")["check"]["publish_state"]["has_changes"]
    admin.run(slug)
    assert len(other.shop_requests) == 1
    assert admin.ok("GET", f"/workflows/{slug}/bundle")["tools"] == bundle["tools"]

    status, words = staff.admin.refusal("POST", f"/workflows/{slug}/releases/1/live")
    assert (status, backend.url in words) == (428, True)
    staff.admin.ok("POST", f"/workflows/{slug}/releases/1/live", confirmed=True)
    assert staff.admin.refusal("DELETE", f"/variables/{name}")[0] == 428
    staff.admin.ok("DELETE", f"/variables/{name}", confirmed=True)
    admin.run(slug)
    assert len(backend.shop_requests) == 2


def test_a_secret_does_not_follow_a_variable_to_a_new_origin(admin, staff, backend, other, name, put):
    secrets.store(name, "staging-token")
    bundle = looking_up(name, {"headers": {"X-Token": f"{{{{ secrets.{name} }}}}"}})
    report = admin.ok("POST", "/bundles", json=bundle)
    slug = report["workflows"][0]["slug"]
    assert (report["unset_variables"], Secret.objects.get(name=name).origins) == ([name], [])
    put(backend.url)
    assert Secret.objects.get(name=name).origins == [backend.url]
    assert publish_the_draft(staff, slug).is_success

    assert f"The secret {name} may not" in staff.admin.refusal("PUT", f"/variables/{name}", {"value": other.url})[1]
    put(other.url)
    assert f"this would send it to {other.url}" in publish_the_draft(staff, slug).text
    assert f"this would send it to {other.url}" in refused(admin, bundle)
    tried = staff.admin.ok("POST", "/tool/try", {"tool": bundle["tools"][0], "secrets": {}, "arguments": {}})["tried"]
    assert ("may not be sent" in tried["error"], other.shop_requests) == (True, [])

    secrets.store(name, "production-token")
    assert publish_the_draft(staff, slug).is_success
    admin.run(slug)
    assert other.shop_requests[0].headers["X-Token"] == "production-token"


def test_try_uses_the_present_values_also_for_facts_and_rules(admin, staff, backend, name, put):
    reader = looking_up(name)["tools"][0]
    admin.ok("POST", "/bundles", json={"tools": [reader]})
    rules = [{"check": f"amount <= env.{name}_MOST", "message": "Too much."}]
    tool = http_tool(backend, "pay", {"headers": {"X-Most": tag(f"{name}_MOST")}}, parameters=parameters(amount={}))
    tool |= {"facts": {"order": {"tool": name}}, "rules": rules}

    def attempt(amount):
        sent = {"tool": tool, "secrets": {}, "arguments": {"amount": amount}, "confirmed": True}
        return staff.admin.ask("POST", "/tool/try", sent)

    assert "is not set" in attempt(5).text
    put(backend.url)
    put("10", f"{name}_MOST")
    assert "Too much." in attempt(11).text
    assert attempt(9).json()["tried"]["error"] is None
    assert backend.shop_requests[-1].headers["X-Most"] == "10"


def test_nodes_loops_models_and_notifications_read_variables(admin, backend, name, put):
    put(backend.url)
    put("{{ 6 * 7 }}", brand := f"{name}_BRAND")
    put("big-one", f"{name}_MODEL")
    asked = model(backend, name=name, base_url=tag(name) + "/v1", model=tag(f"{name}_MODEL"))
    hook = {"name": name, "kind": "http", "parameters": parameters(text={})}
    hook["config"] = {"method": "POST", "url": tag(name) + "/hook", "query": {"b": tag(brand)}, "json": "{{ args }}"}
    bundle = workflow(
        node("loop", "each", items="{{ [1] }}", body=body(output=tag(brand))),
        node("agent", "llm", model=name, system=f"You work for {tag(brand)} and {{{{ loop.results[0] }}}}."),
        models=[asked],
        tools=[hook],
        notify=[{"when": "finished", "tool": name, "arguments": {"text": tag(brand)}}],
    )
    backend.script = [says("Hello.")]
    assert admin.run(admin.publish(bundle))["answer"] == "Hello."
    sent = backend.model_requests[0].json
    assert (sent["model"], "for {{ 6 * 7 }} and {{ 6 * 7 }}." in sent["messages"][0]["content"]) == ("big-one", True)
    [told] = eventually(lambda: backend.shop_requests)
    assert (told.json, told.path.startswith("/hook?b=%7B%7B")) == ({"text": "{{ 6 * 7 }}"}, True)


def test_an_inner_workflow_keeps_its_own_value(admin, name, put):
    put("first")
    inner = admin.publish(workflow(node("end", "end", output=tag(name))))
    put("second")
    tool = {"name": name, "kind": "workflow", "config": {"workflow": inner}}
    call = node("call", "tool", tool=name, arguments={"message": "Hi"})
    outer = admin.publish(workflow(call, node("say", "reply", text=tag(name) + " {{ call.result }}"), tools=[tool]))
    answer = admin.run(outer)["answer"]
    assert (answer.startswith("second "), "first" in answer) == (True, True)


def test_a_node_or_a_loops_own_name_hides_env(admin, name):
    assert name in refused(admin, workflow(node("say", "reply", text=tag(name))))
    looping = "{% for env in [{'x': 'own'}] %}{{ env.x }}{% endfor %}"
    assert admin.run(admin.publish(workflow(node("say", "reply", text=looping))))["answer"] == "own"
    code = node("env", "tool", tool=name)
    tool = {"name": name, "kind": "code", "effect": "read", "config": {"code": "def main(): return 1"}}
    loop = node("loop", "each", items="{{ [1] }}", body=body(output="{{ env.result }}"))
    bundle = workflow(code, loop, node("say", "reply", text="{{ env.result }} {{ loop.results }}"), tools=[tool])
    assert admin.ok("POST", "/bundles", json=bundle)["unset_variables"] == []
    assert admin.run(admin.publish(bundle))["answer"] == "1 [1]"


@pytest.mark.parametrize("schema", [{"type": "string"}, {"enum": ["test"]}, {"anyOf": [{"type": ["string", "null"]}]}])
def test_a_plain_argument_called_env_leaves_the_variables_in_reach(admin, backend, name, put, schema):
    put(backend.url)
    put("ours", f"{name}_TENANT")
    config = {"query": {"to": "{{ args.env }}", "tenant": tag(f"{name}_TENANT")}}
    rules = [{"check": 'env == "test"', "message": "Only the test one."}]
    bundle = looking_up(name, config, parameters=parameters(env=schema), rules=rules)
    bundle["workflows"][0]["nodes"][1]["config"]["arguments"] = {"env": "test"}
    admin.run(admin.publish(bundle))
    assert [each.path for each in backend.shop_requests] == ["/orders?to=test&tenant=ours"]


def test_in_a_path_a_value_stays_inside_its_segment():
    url, env = "{{ env.A }}/of/{{ env.B }}/x", {"A": "https://a.test/v2", "B": "a b/../{{ 1 }}?"}
    tool, asked = ToolSpec(name="x", kind="http", config={"url": url}), ModelSpec(name="x", base_url=url, model="m")
    wanted = "https://a.test/v2/of/a%20b%2F..%2F%7B%7B%201%20%7D%7D%3F/x"
    assert tool.with_env(env).implementation.url == asked.with_env(env).base_url == wanted
    assert "cannot be empty" in tool.with_env(env | {"B": ".."}).env_problem
    assert ModelSpec(name="x", base_url="https://a.test", model="a/{{ env.B }}").with_env({"B": "b:c"}).model == "a/b:c"


@pytest.mark.parametrize("more", [{}, {"connect": "shared", "authorize_url": "{{ env.A }}/authorize"}])
def test_each_installation_may_have_its_own_oauth_client(more):
    config = {"url": "{{ env.A }}", "token_url": "{{ env.A }}/token", "client_secret": "{{ secrets.S }}"}
    config |= {"client_id": "{{ env.B }}", "audience": "{{ env.A }}/api"} | more
    kind = ToolSpec(name="x", kind="http", config=config).with_env({"A": "https://a.test", "B": "ours"}).implementation
    assert (kind.client_id, kind.audience) == ("ours", "https://a.test/api")


def test_the_inbox_asks_the_model_at_its_releases_address(admin, staff, backend, other, name, put):
    put(backend.url)
    bundle = assistant(backend, model_fields={"name": name, "base_url": tag(name) + "/v1"})
    bundle["workflows"][0]["nodes"][1]["config"]["model"] = name
    backend.script = [says("Hello."), says("A summary.")]
    run = admin.run(admin.publish(bundle))
    put(other.url)
    assert staff.agent.ok("POST", at(run, "/assistance"), {"task": "summary"}) == "A summary."


def test_bad_names_and_values_and_a_second_click(staff, name):
    for sent in ({"name": "1 x"}, {"value": "x" * 4001}, {"value": "postgres://me:hunter2@db.test/shop"}):
        status, words = staff.admin.refusal("POST", "/variables", {"name": name, "value": "x"} | sent)
        assert (status, "hunter2" in words) == (422, False)
    for _ in range(2):
        staff.admin.ok("POST", "/variables", {"name": name, "value": "x"})
    assert staff.admin.refusal("POST", "/variables", {"name": name, "value": "y"})[0] == 409
    assert [row["action"] for row in staff.admin.ok("GET", "/audit", search=name)["rows"]] == ["variable.set"]
    assert name in staff.builder.ok("GET", "/catalog")["variables"]


def test_the_command_says_what_keeps_the_old_value(admin, backend, name, put):
    put(backend.url)
    slug = admin.publish(looking_up(name))
    result = callboard("variable", "set", name, "https://shop.test")
    assert (result.returncode, slug in result.stderr) == (0, True)
    assert f"{name}\thttps://shop.test\n" in callboard("variable", "list").stdout


def test_a_knowledge_base_follows_its_models_variable(admin, staff, backend, other, name, put):
    put(backend.url)
    embedder = model(backend, name=name, base_url=tag(name))
    admin.ok("POST", "/bundles", json={"models": [embedder], "knowledge": [{"name": name, "embedding_model": name}]})
    before = KnowledgeBase.objects.get(name=name).space
    assert "indexed again" in staff.admin.refusal("PUT", f"/variables/{name}", {"value": other.url})[1]
    put(other.url)
    base = KnowledgeBase.objects.get(name=name)
    assert (base.space != before, embedding.chosen_for(base).model.base_url) == (True, other.url)
    assert staff.admin.refusal("DELETE", f"/variables/{name}", confirmed=True)[0] == 409
