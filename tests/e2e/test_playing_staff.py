from playwright.sync_api import expect

from tests.support.bundles import node
from tests.support.handovers import desk
from tests.support.screens import accessibility_faults, button, field, say


def test_a_builder_plays_both_sides_of_a_hand_over_in_the_test_chat(open_page, admin, staff, backend):
    slug = admin.draft(desk(backend, nodes=[node("back", "reply", text="Anything else?")], edges=[("staff", "back")]))
    page = open_page(staff.builder)
    page.goto(f"/workflows/{slug}")
    button(page, "Test").click()
    say(page, "A person, please.")
    field(page, "Answer as staff").fill("Here I am.")
    button(page, "Send as staff").dblclick()
    expect(page.locator("[data-author=staff] .markdown")).to_have_text(["Here I am."])
    assert accessibility_faults(page) == []
    button(page, "Hand back").click()
    expect(page.locator(".turn").last).to_contain_text("Anything else?")
    expect(field(page, "Answer as staff")).to_have_count(0)
