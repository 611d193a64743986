"""The Inbox in a browser: a visitor and two agents, links, keys, and a phone."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.test_late_outcomes import off_the_loop
from tests.support.backend import says
from tests.support.bundles import assistant, model, node, workflow
from tests.support.client import Client
from tests.support.conversations import staff_write
from tests.support.inbox import at, refund_desk
from tests.support.members import PASSWORD, Browser, new_member
from tests.support.processes import Server, done, environment
from tests.support.screens import accessibility_faults, button, field, say

PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}
RECORD_NOTIFICATIONS = """
window.told = [];
window.Notification = class {
  static permission = "default";
  static requestPermission = async () => (Notification.permission = "granted");
  constructor(title, { body }) { told.push(Object.assign(this, { title, body })); }
  close() {}
};
"""


def timeline(page):
    return page.get_by_role("log", name="Timeline")


def write(page, text, box="Your reply"):
    field(page, box).fill(text)
    field(page, box).press("Enter")
    expect(field(page, box)).to_have_value("")


def join(server, email):
    link = re.search(r"http\S+", done("invite", email, "--role", "agent", env=server.env))[0]
    (member := Browser(server.url)).join(link)
    return member


def desk_bundle(backend):
    asks = {"port": "person", "all": [{"left": "{{ message }}", "op": "contains", "right": "person"}]}
    nodes = node("route", "branch", cases=[asks]), node("person", "handoff"), node("agent", "llm", model="scripted")
    edges = [("start", "route"), ("route", "person", "person"), ("route", "else", "agent")]
    return workflow(*nodes, edges=edges, models=[model(backend)], public=True)


def test_a_visitor_and_two_agents_through_a_reload_and_a_restart(open_page, backend, tmp_path):
    server = Server("--no-examples", env=environment(tmp_path))
    with server:
        slug = Client(server.url, server.new_key("admin")).publish(desk_bundle(backend))
        ada, bob = (open_page(join(server, f"{name}@example.com"), server.url) for name in ("ada", "bob"))
        visitor = open_page(url=server.url)
        for page in (ada, bob):
            page.goto("/")
            expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        visitor.goto(f"/chat/{slug}")
        say(visitor, "A person, please")
        for page in (ada, bob):
            expect(page).to_have_title("(1) Inbox · Callboard")
            page.get_by_role("link", name="A person, please").click()

        field(ada, "Your reply").fill("Hello, I am")
        expect(bob.get_by_text("ada@example.com has claimed this conversation")).to_be_visible()
        expect(bob).to_have_title("Inbox · Callboard")
        field(bob, "Your reply").fill("Hello from Bob")
        expect(button(bob, "Send")).to_be_disabled()
        button(bob, "Note").click()
        write(bob, "She wrote about a kettle last week.", "Your note")
        expect(timeline(ada)).to_contain_text("a kettle last week")

        ada.reload()
        expect(field(ada, "Your reply")).to_have_value("Hello, I am")
        write(ada, "Hello, I am Ada.")
        expect(visitor.get_by_role("log")).to_contain_text("Hello, I am Ada.")
        visitor.reload()
        say(visitor, "My kettle leaks.")
        expect(timeline(ada)).to_contain_text("My kettle leaks.")
        assert accessibility_faults(ada) == []

    with server:
        button(bob, "Take over").click()
        button(bob.get_by_role("dialog"), "Take over").click()
        expect(ada.get_by_text("bob@example.com has claimed this conversation")).to_be_visible()
        button(bob, "Reply").click()
        write(bob, "A new kettle is on its way.")
        expect(visitor.get_by_role("log")).to_contain_text("A new kettle is on its way.")
        button(bob, "Hand back").click()
        button(bob.get_by_role("dialog"), "Hand back").click()
        expect(ada.get_by_text("Nothing is waiting")).to_be_visible()

        backend.script = [says("It comes on Friday.")]
        say(visitor, "When?")
        for log in (visitor.get_by_role("log"), timeline(ada)):
            expect(log).to_contain_text("It comes on Friday.")
        [prompt], seen = map(str, backend.prompts), visitor.content()
        assert all(each in prompt and each in seen for each in ("I am Ada", "A new kettle", "kettle leaks", "Bob"))
        assert not any(each in prompt + seen for each in ("last week", "@example.com"))


@pytest.fixture
def limited(server, admin, backend):
    """A workflow that asks for approvals, and an agent who has only that one."""
    slug = admin.publish(refund_desk(backend))
    return slug, off_the_loop(new_member, server, "agent", [slug])


def test_a_link_opens_its_item_on_a_phone_through_signing_in(open_page, admin, staff, backend, limited):
    slug, agent = limited
    run, page = admin.run(slug, "X7"), open_page(**PHONE)
    page.goto(link := at(run, f"?item={run['pending'][0]['id']}"))
    field(page, "Email address").fill(agent.email)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()
    expect(button(page, "Approve")).to_be_in_viewport()
    assert accessibility_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    button(page, "Approve").tap()
    button(page.get_by_role("dialog"), "Approve").tap()
    expect(timeline(page)).to_contain_text("Took effect")
    page.get_by_role("link", name="Back to the list").tap()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert len(backend.shop_requests) == 1

    page = open_page(staff.viewer)
    page.goto(link)
    expect(page).to_have_url(re.compile(rf"/runs\?conversation={run['conversation_id']}"))


def test_an_agent_is_told_on_another_page_and_works_by_keyboard(open_page, admin, limited):
    slug, agent = limited
    runs, page = [admin.run(slug, "A1")], open_page(agent)
    page.add_init_script(RECORD_NOTIFICATIONS)
    page.goto("/inbox")
    button(page, "Notify me of new items").click()
    page.get_by_role("link", name="Settings").click()
    expect(page).to_have_title(re.compile(r"^\(1\) Settings"))
    runs.append(admin.run(slug, "B2"))
    expect(page).to_have_title(re.compile(r"^\(2\) Settings"))
    assert page.evaluate("told.map(each => each.body)") == ["Refund B2"]
    page.evaluate("told[0].onclick()")
    expect(page.get_by_role("article", name="Refund B2")).to_be_visible()
    expect(page.get_by_role("link", name="Refund B2")).to_have_attribute("aria-current", "true")

    page.keyboard.press("k")
    expect(page.get_by_role("article", name="Refund A1")).to_be_visible()
    page.keyboard.press("c")
    expect(button(page, "Release")).to_be_visible()
    page.keyboard.press("n")
    page.keyboard.type("Checking, jk\n")
    expect(timeline(page)).to_contain_text("Checking, jk")
    page.keyboard.press("Escape")
    admin.cancel(runs[0])
    expect(page.get_by_role("link", name="Refund A1")).to_have_count(0)
    page.keyboard.press("j")
    expect(page.get_by_role("article", name="Refund B2")).to_be_visible()
    page.keyboard.press("d")
    expect(button(page, "Approve")).to_be_focused()
    admin.cancel(runs[1])


def test_an_admin_steps_in_from_a_trace_and_a_suggestion_is_sent_only_when_asked(open_page, admin, staff, backend):
    backend.script = [says("I **cannot** help."), says("I can help.")]
    run, page = admin.run(admin.publish(assistant(backend)), "<b>Help</b>"), open_page(staff.admin)
    page.goto(f"/runs/{run['id']}")
    page.get_by_role("link", name="Open in the Inbox").click()
    expect(timeline(page).locator(".words")).to_have_text(["<b>Help</b>", "I cannot help."])
    button(page, "Step in").click()
    field(page, "Your reply").fill("Hello.")
    button(page, "Suggest a reply").click()
    expect(page.get_by_role("region", name="Suggested reply")).to_contain_text("I can help.")
    assert accessibility_faults(page) == []
    button(page, "Put it in the box").click()
    expect(field(page, "Your reply")).to_have_value("Hello.\n\nI can help.")
    expect(timeline(page).locator(".by-staff")).to_have_count(0)
    button(page, "Send").dblclick()
    expect(timeline(page).locator(".by-staff .words")).to_have_text(["Hello. I can help."])
    staff.admin.ok("POST", at(run, "/hand-back"))


def test_a_long_conversation_opens_at_its_end_and_leaves_the_reader_where_they_are(open_page, admin, staff):
    run, page = admin.run(admin.publish(workflow()), "The beginning"), open_page(staff.agent)
    off_the_loop(lambda: [staff_write(run["conversation_id"], f"Message {number}.") for number in range(150)])
    page.goto(at(run))
    expect(page.get_by_text("Message 149.")).to_be_in_viewport()
    off_the_loop(staff_write, run["conversation_id"], "Message 150.")
    expect(page.get_by_text("Message 150.")).to_be_in_viewport()
    button(page, "Show earlier messages").click()
    expect(timeline(page)).to_contain_text("The beginning")
    off_the_loop(staff_write, run["conversation_id"], "Message 151.")
    expect(timeline(page)).to_contain_text("Message 151.")
    expect(page.get_by_text("Message 51.")).to_be_in_viewport()
