"""Staff settle a payment and run a failed message again, in the browser."""

from uuid import uuid4

from playwright.sync_api import expect

from tests.support.backend import as_json
from tests.support.bundles import LOOK_UP, find_order, node, refund, workflow
from tests.support.screens import accessibility_faults, button, field, say


def test_staff_supply_a_ticket_and_the_next_entry_shows_that_it_was_paid(open_page, staff, admin, backend):
    title, visitor, desk = f"Pay {uuid4().hex[:6]}", open_page(), open_page(staff.admin)
    pay = node("pay", "tool", tool="refund", arguments={"order": "{{ message }}", "amount": 20})
    told = node("told", "reply", text="Your ticket is {{ pay.result.ticket }}.")
    slug = admin.publish(workflow(pay, told, tools=[refund(backend, title=title)], public=True))
    backend.answers = [as_json("", 504)] * 2
    visitor.goto(f"/chat/{slug}")
    say(visitor, "X7")
    desk.goto(f"/inbox?workflow={slug}")
    desk.get_by_role("link", name=title).click()
    entry, dialog = desk.get_by_role("article", name=title), desk.get_by_role("dialog")
    button(entry, "It took effect").click()
    field(dialog, "ticket").fill("007")
    assert accessibility_faults(desk) == []
    button(dialog, "It took effect").dblclick()
    expect(visitor.locator(".turn .markdown")).to_have_text("Your ticket is 007.")

    say(visitor, "Y8")
    expect(entry).to_contain_text("Took effect, as staff found")
    button(entry, "It did not").click()
    button(dialog, "It did not").click()
    expect(entry).to_have_count(0)
    assert len(backend.shop_requests) == 2


def test_a_failed_run_says_its_release_and_runs_again_on_the_fix(open_page, staff, admin, backend):
    nodes = node("find", "tool", tool="find_order", arguments=LOOK_UP[1]), node("told", "reply", text="Found it.")
    slug, visitor, desk = (
        admin.publish(workflow(*nodes, tools=[find_order(backend)], public=True)),
        *map(open_page, (None, staff.admin)),
    )
    backend.answers = [as_json("", 404)]
    visitor.goto(f"/chat/{slug}")
    say(visitor, "Where is it?")
    expect(visitor.locator(".turn[data-status=failed]")).to_be_visible()
    desk.goto(f"/runs/{staff.admin.ok('GET', '/runs', workflow=slug)['rows'][0]['id']}")
    expect(desk.get_by_role("group", name="What next")).to_contain_text("tied to release 1")
    expect(desk.get_by_text(f"POST {backend.url}/find_order")).to_be_visible()

    fixed = find_order(backend, config={"url": f"{backend.url}/fixed"})
    admin.publish(workflow(*nodes, tools=[fixed], public=True, slug=slug))
    desk.reload()
    button(desk, "Run it again on release 2").dblclick()
    expect(desk.get_by_text("Succeeded")).to_be_visible()
    expect(visitor.locator(".turn .markdown")).to_have_text("Found it.")
    assert [request.path for request in backend.shop_requests] == ["/find_order", "/fixed"]
