"""Inviting an agent, and limiting someone to chosen workflows."""

from uuid import uuid4

from playwright.sync_api import expect

from tests.support.bundles import node, workflow
from tests.support.members import PASSWORD
from tests.support.screens import button, check_and_press, choose, field


def test_a_limited_agent_sees_the_inbox_and_later_as_a_viewer_only_their_workflows(open_page, admin, staff):
    first, second = (admin.draft(workflow(node("say", "reply", text="Hello."))) for _ in range(2))
    email, page, guest = f"{uuid4().hex[:8]}@example.com", open_page(staff.admin), open_page()
    page.goto("/settings/people")
    button(page, "Invite").click()
    field(page, "Email address").fill(email)
    choose(page, "Role", "Agent")
    choose(page, "Workflows", "Only the chosen ones")
    page.get_by_label(first).check()
    check_and_press(page, "Make a link")
    guest.goto(field(page, "Link").input_value())
    guest.get_by_label("Password").fill(PASSWORD)
    button(guest, "Continue").click()
    expect(guest.get_by_role("navigation", name="Callboard").get_by_role("link")).to_contain_text(["Inbox", "Settings"])
    expect(guest.get_by_role("navigation", name="Callboard").get_by_role("link")).to_have_count(2)
    guest.goto(f"/workflows/{first}")
    guest.wait_for_url("**/inbox")

    page.reload()
    choose(page, f"Role of {email}", "Viewer")
    button(page, "Change the role").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_role("row", name=email).get_by_role("button", name=first).click()
    page.get_by_role("checkbox", name=second).check()
    page.get_by_role("checkbox", name=first).uncheck()
    check_and_press(page, "Save")
    expect(page.get_by_role("row", name=email)).to_contain_text(second)
    guest.goto("/")
    expect(guest.get_by_role("main").get_by_text(second).first).to_be_visible()
    expect(guest.get_by_text(first)).to_have_count(0)
