"""From a sentence on the home page to a tested draft, and a change to it."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.backend import Pause, says
from tests.support.bundles import REFUND, model, node, refund, workflow
from tests.support.members import new_member
from tests.support.screens import button, card, check_and_press, choose, field, is_saved, say


def edit(**fields):
    return says(json.dumps(fields))


@pytest.fixture(scope="session")
def newcomer(server):
    """Made before the browser starts, as Django refuses queries under Playwright's loop."""
    return new_member(server, "builder", [])


def ask(page, label, request):
    choose(page, "Written by", "scripted")
    field(page, label).fill(request)
    field(page, label).press("Enter")


def test_a_newcomer_describes_a_workflow_and_tests_it(newcomer, admin, backend, open_page):
    admin.publish(workflow(models=[model(backend)]))
    page = open_page(newcomer)
    page.goto("/")
    step = page.locator("[aria-current=step]")
    expect(step).to_contain_text("Make a workflow")

    greeter = {"settings": {"name": "Greeter"}, "nodes": [{"id": "greet", "kind": "llm"}]}
    whole = json.dumps(greeter | {"connect": [{"from": "start", "to": "greet"}]})
    backend.script = [says(given_up := Pause()), edit(**greeter), says(correcting := Pause(), whole), says("Hello!")]
    ask(page, "What should it do?", "Greet people")
    given_up.reached()
    button(page, "Cancel").click()
    button(page, "Draft it").dblclick()
    expect(page.get_by_text("attempt 2 of 3")).to_be_visible()
    correcting.release()
    expect(card(page, "greet")).to_be_visible()
    check_and_press(page, "Accept")
    expect(page.get_by_role("heading", name="Greeter")).to_be_visible()
    given_up.release()

    page.get_by_role("link", name="Workflows").click()
    page.get_by_role("link", name="Open the test chat").click()
    say(page, "Hi")
    expect(page.locator(".test-panel")).to_contain_text("Hello!")
    page.goto("/")
    expect(step).to_contain_text("Share it")
    check_and_press(page, "Hide the first steps")
    expect(button(page, "Show the first steps")).to_be_visible()
    expect(step).to_have_count(0)


def test_a_change_is_called_out_undone_and_never_overwrites_an_edit(admin, staff, backend, open_page):
    paying = node("pay", "tool", tool=REFUND[0], arguments=REFUND[1], confirm=True)
    slug = admin.publish(workflow(paying, tools=[refund(backend)], models=[model(backend)], notes=[{"text": "Mine"}]))
    page = open_page(staff.builder)
    page.goto(f"/workflows/{slug}")
    place = card(page, "pay").evaluate("card => card.style.transform")
    nodes = [{"id": "pay", "config": {"confirm": False}}, {"id": "done", "kind": "reply", "config": {"text": "Done"}}]
    backend.script = [edit(nodes=nodes, connect=[{"from": "pay", "to": "done"}])] * 2

    def propose():
        button(page, "Describe a change").click()
        ask(page, "What should change?", "Do not ask, and say when it is done")
        expect(page.get_by_role("dialog")).to_contain_text("It removes an approval")
        expect(button(page, "Accept")).to_be_disabled()
        page.get_by_role("checkbox", name=re.compile("safeguards")).check()

    def saved():
        is_saved(page)
        return staff.builder.ok("GET", f"/workflows/{slug}")

    propose()
    check_and_press(page, "Accept")
    expect(page.get_by_role("dialog")).to_have_count(0)
    graph = saved()["graph"]
    assert ([each["id"] for each in graph["nodes"]], graph["notes"][0]["text"]) == (["start", "pay", "done"], "Mine")
    assert card(page, "pay").evaluate("card => card.style.transform") == place
    button(page, "Undo").click()
    expect(card(page, "done")).to_have_count(0)
    draft = saved()
    assert draft["graph"]["nodes"][1]["config"]["confirm"] is True

    propose()
    theirs = {"revision": draft["check"]["revision"], "graph": draft["graph"] | {"name": "Theirs"}}
    staff.admin.ok("PUT", f"/workflows/{slug}", theirs)
    button(page, "Accept").click()
    expect(page.get_by_role("alert")).to_contain_text("edited meanwhile")
    assert (saved()["graph"]["name"], len(saved()["graph"]["nodes"])) == ("Theirs", 2)
