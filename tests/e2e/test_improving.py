"""The whole loop: a bad answer becomes a test, a description is mended, and the fix is rolled out."""

import re

from playwright.sync_api import expect

from tests.support.bundles import LOOK_UP, REFUND, assistant, find_order, refund
from tests.support.cases import answer_by_message
from tests.support.screens import button, check_and_press, choose, field, say

COMPLAINT = "I want 100 back for X7."
BETTER = "Gives the money for an order back."


def test_from_a_thumbs_down_to_a_promoted_canary(open_page, staff, admin, backend):
    def complain():
        visitor = open_page()
        visitor.goto(f"/chat/{slug}")
        say(visitor, COMPLAINT)
        return visitor

    def press(name):
        check_and_press(page, name)

    def run_the_set(scoring):
        page.goto(f"/tests?workflow={slug}")
        page.get_by_role("link", name="From reviews").click()
        press("Run the set")
        press("Run")
        expect(page.get_by_role("row").filter(has_text="Right tools and arguments")).to_contain_text(scoring)

    answer_by_message(backend, lambda _, asked: [REFUND if BETTER in str(asked["tools"]) else LOOK_UP])
    slug = admin.publish(assistant(backend, find_order(backend), refund(backend, description="Orders."), public=True))
    visitor = complain()
    button(visitor, "Bad answer").click()
    field(visitor, "Tell us more (optional)").fill("No refund came.")
    button(visitor, "Send comment").click()

    page = open_page(staff.admin, reduced_motion="reduce")
    page.goto("/reviews")
    entry = page.get_by_role("article", name=COMPLAINT)
    expect(entry).to_contain_text(re.compile("Rated bad.*find_order.*No refund came"))
    button(entry, "Review").click()
    choose(page, "Tool", "refund")
    page.get_by_label(re.compile("amount", re.IGNORECASE)).fill("100")
    press("Make it a test case")
    expect(page.get_by_text("Added to the test set")).to_be_visible()
    run_the_set("0% (0 / 1)")

    page.goto("/tools/edit?name=refund")
    field(page, "What it does, and when to use it").fill(BETTER)
    press("Save")
    page.get_by_role("link", name=f"{slug} Behind").wait_for()
    run_the_set("100% (1 / 1)")

    page.goto(f"/workflows/{slug}")
    button(page, "Publish").click()
    field(page, "Note").fill("Say what a refund is")
    choose(page, "Who gets it", "canary")
    page.get_by_label("Share, in percent").fill("100")
    page.get_by_text("Changes", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text(BETTER)
    press("Publish")
    expect(page.get_by_role("heading", name="Release 2 is a canary for 100%")).to_be_visible()

    assert "/refund" not in [request.path for request in backend.shop_requests]
    button(visitor := complain(), "Approve").click()
    button(visitor, "Good answer").click()
    page.reload()
    ratings = page.get_by_role("row").filter(has_text="Rated good").get_by_role("cell")
    expect(ratings).to_have_text(["Rated good", "Unknown", re.compile("^100%")])  # the bad rating came before the trial
    button(page, "Promote").click()
    press("Promote")
    expect(page.get_by_role("row").filter(has_text="Say what a refund is")).to_contain_text("Live")
    assert [request.path for request in backend.shop_requests].count("/refund") == 1
