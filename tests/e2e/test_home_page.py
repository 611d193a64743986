"""The home page's badges."""

from playwright.sync_api import expect

from tests.support.bundles import REFUND, node, refund, workflow


def test_a_builder_is_led_to_the_runs_that_wait_and_no_others(open_page, staff, admin, backend):
    paying = node("pay", "tool", tool=REFUND[0], arguments=REFUND[1])
    slug = admin.publish(workflow(paying, tools=[refund(backend, confirm="staff")]))
    admin.decide(admin.run(slug, "Settled already"), "approve")
    waiting = admin.run(slug, "Still open")
    (page := open_page(staff.builder)).goto("/")
    page.get_by_role("row").filter(has_text=slug).get_by_role("link", name="1 waiting for staff").click()
    expect(page.get_by_text("Still open")).to_be_visible()
    expect(page.get_by_text("Settled already")).to_have_count(0)
    admin.cancel(waiting)
