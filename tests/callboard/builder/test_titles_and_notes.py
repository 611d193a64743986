import pytest

from tests.callboard.builder.test_drafts import Tab
from tests.support.bundles import node, workflow
from tools.base.errors import Refusal
from workflows.actions import bundle_file

TITLE = {"en": "Say hello", "zh": "打招呼"}
NOTES = [{"text": "第一行\n{{ not a template", "position": {"x": 4, "y": -200}, "width": 300, "color": "blue"}]


def titled(title=TITLE, **fields):
    return workflow(node("greet", "reply", text="Hello.") | {"title": title}, **{"notes": NOTES} | fields)


def test_they_survive_import_copy_and_export_and_change_no_answer(staff, admin):
    slug = admin.publish(titled())
    assert admin.run(slug, "Hi")["answer"] == "Hello."
    copy = staff.builder.ok("POST", "/workflows", {"name": "Copy", "like": Tab(staff.builder, slug).graph})
    [exported] = bundle_file.load(staff.builder.ok("GET", f"/workflows/{copy}/bundle").encode())["workflows"]
    assert (exported["nodes"][1]["title"], exported["notes"]) == (TITLE, NOTES)


def test_new_words_are_a_change_to_publish_but_a_moved_note_is_not(staff, admin):
    tab = Tab(staff.builder, admin.publish(titled()))
    tab.save(notes=[NOTES[0] | {"position": {"x": 0, "y": 0}, "color": "pink"}])
    assert not tab.check["publish_state"]["has_changes"]
    tab.save(notes=[{"text": "New."}], nodes=[each | {"title": "Other"} for each in tab.graph["nodes"]])
    assert tab.check["publish_state"]["has_changes"]
    changes = {(each["part"], each["name"]): each["lines"] for each in staff.builder.ok("GET", f"{tab.path}/changes")}
    assert "+title: Other" in changes["node", "greet"]
    assert "New." in changes["notes", ""][-1]
    assert tab.publish().json()["publish_state"]["release"] == 2


@pytest.mark.parametrize(
    ("bundle", "complaint"),
    [
        (titled({"zh": "长" * 201}), "title: write at most 200 characters"),
        (titled(5), "title: write text"),
        (titled(notes=[{"text": "x" * 20_001}]), "text: write at most 20,000 characters"),
        (titled(notes=[{"text": "x"}] * 201), "notes"),
    ],
)
def test_what_is_past_a_limit_is_refused(bundle, complaint):
    with pytest.raises(Refusal, match=complaint):
        bundle_file.checked(bundle)


def test_a_problem_names_the_node_by_its_title_too_in_the_readers_language(staff, admin):
    tab = Tab(staff.builder, admin.draft(workflow(node("greet", "reply") | {"title": TITLE})))
    assert "node greet (Say hello): text: fill this in" in tab.publish().text
    chinese = {"Accept-Language": "zh"}
    refusal = staff.builder.http.post(f"{tab.path}/release", json={"revision": tab.check["revision"]}, headers=chinese)
    assert "greet（打招呼）" in refusal.json()["error"]
