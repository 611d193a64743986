from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.support.backend import as_json
from tests.support.bundles import REFUND, assistant, find_order, model, node, parameters, refund, workflow


class Tab:
    def __init__(self, member, slug):
        self.member, self.path = member, f"/workflows/{slug}"
        draft = member.ok("GET", self.path)
        self.graph, self.check = draft["graph"], draft["check"]

    def save(self, **fields):
        body = {"revision": self.check["revision"], "graph": self.graph | fields}
        response = self.member.ask("PUT", self.path, body)
        if response.is_success:
            self.graph, self.check = body["graph"], response.json()
        return response

    def publish(self):
        return self.member.ask("POST", f"{self.path}/release", {"revision": self.check["revision"]})


@pytest.fixture
def slug(admin):
    return admin.publish(workflow(node("say", "reply", text="Hi")))


@pytest.mark.parametrize(("name", "stem"), [("Order help!", "order-help"), ("客服", "workflow"), ("_x", "x")])
def test_a_name_gives_a_slug_of_its_own(staff, name, stem):
    first, second = (staff.builder.ok("POST", "/workflows", {"name": name}) for _ in range(2))
    assert (first != second, first.startswith(stem)) == (True, True)
    assert Tab(staff.builder, second).graph["name"] == name


def test_a_template_is_copied_unpublished_and_private(staff):
    tab = Tab(staff.builder, staff.builder.ok("POST", "/workflows", {"name": "Mine", "template": "weather"}))
    assert (tab.graph["public"], tab.check["publish_state"]["release"], tab.check["findings"]) == (False, None, [])


def test_of_two_tabs_one_wins_and_the_other_is_told(staff, slug):
    tabs = [Tab(staff.builder, slug) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda n: tabs[n].save(name=f"Tab {n}").status_code, range(4)))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert Tab(staff.viewer, slug).graph["name"] == f"Tab {statuses.index(200)}"
    assert staff.builder.email in tabs[statuses.index(409)].publish().text


def test_a_save_whose_answer_was_lost_can_be_sent_again(staff, slug):
    first, again = Tab(staff.builder, slug), Tab(staff.builder, slug)
    assert first.save(name="New").json()["revision"] == again.save(name="New").json()["revision"]


def test_an_import_is_not_overwritten_by_an_open_tab(staff, admin, slug):
    tab = Tab(staff.builder, slug)
    admin.draft(workflow(slug=slug, name="Imported"))
    assert tab.save(name="Stale").status_code == 409


def test_every_faulty_node_is_named_at_once_and_the_draft_saves_but_does_not_publish(staff, slug):
    tab = Tab(staff.builder, slug)
    nodes = [node("start", "start"), node("a", "llm"), node("b", "reply", text="{{ a.text }}{{ c }}"), node("c", "end")]
    assert tab.save(nodes=nodes, edges=[{"from": "start", "to": "a"}, {"from": "a", "to": "b"}]).is_success
    assert [tuple(finding.values()) for finding in tab.check["findings"]] == [
        ("a", "model: fill this in", True),
        ("b", "c is not in reach of this template", True),
        ("c", "no edge leads here, so it never runs: connect it to an earlier node", False),
    ]
    assert "node a: model: fill this in" in tab.publish().text
    assert tab.check["publish_state"] == {"release": 1, "is_public": False, "has_changes": True}


def test_only_what_changes_behaviour_counts_as_unpublished(staff, admin, backend):
    tab = Tab(staff.builder, admin.publish(assistant(backend, find_order(backend))))
    tab.save(nodes=[each | {"position": {"x": 5, "y": 5}} for each in tab.graph["nodes"]])
    assert not tab.check["publish_state"]["has_changes"]
    admin.ok("POST", "/bundles", json={"tools": [find_order(backend, description="Better.")]})
    assert staff.viewer.ok("GET", tab.path)["check"]["publish_state"]["has_changes"]
    assert tab.publish().json()["publish_state"] == {"release": 2, "is_public": False, "has_changes": False}


def test_the_fields_of_inputs_and_results_are_offered_to_templates(staff, admin, backend):
    tool = find_order(backend, output_schema=parameters(address=parameters(city={})))
    bundle = workflow(node("find", "tool", tool="find_order"), tools=[tool])
    bundle["workflows"][0]["nodes"][0]["config"] = {"inputs": parameters(plan={})}
    check = Tab(staff.viewer, admin.draft(bundle)).check
    assert {name: list(paths) for name, paths in check["outputs"].items()} == {
        "vars": [],
        "memory": [],
        "start": [],
        "inputs": ["plan"],
        "find": ["result", "result.address", "result.address.city", "error"],
    }
    assert check["findings"] == [
        {"node": "find", "text": "fill in the argument order: the tool needs it", "blocks": True}
    ]


def test_a_builders_import_changes_no_tool_or_model(staff, admin, backend):
    bundle = assistant(backend, find_order(backend))
    slug = admin.draft(bundle)
    before = admin.ok("GET", f"/workflows/{slug}/bundle")
    bundle["tools"][0]["config"]["url"] = bundle["models"][0]["base_url"] = "http://127.0.0.1:9/elsewhere"
    bundle["tools"].append(
        refund(backend, config={"headers": {"X": "{{ secrets.NEVER_BOUND }}"}}) | {"name": "brand_new"}
    )
    bundle["workflows"][0]["name"] = "Renamed"
    assert staff.builder.ok("POST", "/bundles", bundle)["would_replace"] == [slug]
    assert admin.ok("GET", f"/workflows/{slug}/bundle") == before
    assert staff.builder.ok("POST", "/bundles", bundle, replace=True)["left_out"] == [
        "scripted",
        "find_order",
        "brand_new",
    ]
    after = admin.ok("GET", f"/workflows/{slug}/bundle")
    assert (after["tools"], after["models"], after["workflows"][0]["name"]) == (
        before["tools"],
        before["models"],
        "Renamed",
    )
    assert "NEVER_BOUND" not in staff.admin.ask("GET", "/secrets").text


def test_a_sitting_of_saves_is_one_entry_in_the_audit_log(staff):
    tab = Tab(staff.builder, slug := staff.builder.ok("POST", "/workflows", {"name": uuid4().hex}))
    for name in "abc":
        tab.save(name=name)
    tab.publish()
    tab.save(name="d")
    actions = [
        entry["action"].removeprefix("workflow.") for entry in staff.admin.ok("GET", "/audit", search=slug)["rows"]
    ]
    assert actions[::-1] == ["created", "edited", "published", "edited"]


def test_deleting_waits_for_unpublishing_an_admin_and_every_doubt(staff, admin, backend):
    backend.answers = [as_json("", 500)]
    slug = admin.publish(workflow(node("pay", "tool", tool="refund", arguments=REFUND[1]), tools=[refund(backend)]))
    run, path = admin.run(slug), f"/workflows/{slug}"
    assert "Unpublish" in staff.admin.refusal("DELETE", path)[1]
    staff.builder.ok("DELETE", f"{path}/release")
    assert admin.try_to_start(slug).status_code == 404
    assert "Only an admin" in staff.builder.refusal("DELETE", path)[1]
    assert "waits for staff" in staff.admin.refusal("DELETE", path)[1]
    admin.decide(run, "done")
    staff.admin.ok("DELETE", path)
    assert [staff.admin.ask("GET", each).status_code for each in (path, f"/runs/{run['id']}")] == [404, 404]


def test_a_branch_on_a_field_that_was_renamed_is_flagged(staff, admin, backend):
    case = {"port": "now", "all": [{"left": "{{ ai.data.urgent }}", "op": "==", "right": "yes"}]}
    nodes = (
        node("ai", "llm", model="scripted", output_schema=parameters(is_urgent={})),
        node("by", "branch", cases=[case]),
    )
    [finding] = Tab(staff.viewer, admin.draft(workflow(*nodes, models=[model(backend)]))).check["findings"]
    assert finding["text"] == "ai.data has no field urgent (did you mean is_urgent?)"


def test_a_draft_with_two_starts_of_one_name_still_opens(staff, admin):
    bundle = workflow(node("start", "start"))
    bundle["workflows"][0]["nodes"][0]["config"] = {"inputs": 5}
    assert Tab(staff.viewer, admin.draft(bundle)).check["findings"]
