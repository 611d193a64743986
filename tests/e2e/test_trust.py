"""Staff approval, rules, shadow runs and resuming, in the browser."""

from uuid import uuid4

from playwright.sync_api import expect

from tests.support.backend import as_json, calls, says
from tests.support.bundles import REFUND, assistant, refund
from tests.support.screens import accessibility_faults, button, choose, field, say


def test_a_visitor_leaves_staff_approve_and_the_visitor_finds_the_outcome(open_page, staff, admin, backend):
    title, visitor, desk = f"Refund {uuid4().hex[:6]}", open_page(timezone_id="Asia/Shanghai"), open_page(staff.admin)
    slug = admin.publish(assistant(backend, refund(backend, confirm="staff", title=title), public=True))
    backend.script, backend.answers = [calls(REFUND), says("It is refunded.")], [as_json("", 504)]
    visitor.goto(f"/chat/{slug}")
    say(visitor, "My kettle leaks.")
    expect(visitor.get_by_role("group", name=title)).to_contain_text("Not done yet: our staff")
    expect(button(visitor, "Approve")).to_have_count(0)
    assert "Asia/Shanghai" in backend.prompts[0]["messages"][0]["content"]
    visitor.goto("/healthz")

    desk.goto(f"/inbox?workflow={slug}")
    desk.get_by_role("link", name=title).click()
    entry = desk.get_by_role("article", name=title)
    for evidence, answer in (("My kettle leaks.", "Approve"), ("HTTP 504", "It took effect")):
        expect(entry).to_contain_text(evidence)
        assert accessibility_faults(desk) == []
        button(entry, answer).click()
        button(desk.get_by_role("dialog"), answer).click()
    expect(entry).to_have_count(0)
    expect(desk.get_by_role("dialog")).to_have_count(0)

    visitor.goto(f"/chat/{slug}")
    expect(visitor.get_by_role("log")).to_contain_text("Approved by our staff")
    expect(visitor.locator(".turn .markdown")).to_have_text("It is refunded.")
    assert len(backend.shop_requests) == 1


def test_approval_rules_and_permission_are_set_with_no_code(open_page, staff, backend):
    name, page = f"n{uuid4().hex}", open_page(staff.admin)
    staff.admin.ok("PUT", "/tool", {"tool": refund(backend) | {"name": name}, "version": 0})
    page.goto(f"/tools/edit?name={name}")
    choose(page, "Who approves a call", "Staff, in the inbox")
    page.get_by_role("checkbox", name="Only when a condition holds").check()
    button(page, "Add a rule").click()
    for group, limit in (("Only when a condition holds", "100"), ("Rule 1", "500")):
        choose(page.get_by_role("group", name=group), "Variable", "args.amount")
        field(page.get_by_role("group", name=group), "Value to compare with").fill(limit)
    field(page, "Message when it is broken").fill("At most 500.")
    choose(page, "Who may use it", "Signed-in users with these claims")
    claims = page.get_by_role("group", name="Claims")
    button(claims, "Add").click()
    field(claims, "Name").fill("verified")
    field(claims, "Value").fill("true")
    assert accessibility_faults(page) == []
    button(page, "Save").click()
    expect(page).to_have_url(f"{staff.admin.url}/tools")
    saved = staff.admin.ok("GET", "/tool", name=name)["tool"]
    assert {key: saved[key] for key in ("confirm", "confirm_when", "rules", "only_for")} == {
        "confirm": "staff",
        "confirm_when": {"left": "{{ args.amount }}", "op": ">", "right": "100"},
        "rules": [{"check": {"left": "{{ args.amount }}", "op": "<=", "right": "500"}, "message": "At most 500."}],
        "only_for": {"verified": True},
    }


def test_a_shadow_test_sends_no_write_and_a_failed_run_is_resumed_from_its_trace(open_page, staff, admin, backend):
    page = open_page(staff.builder)
    backend.script = [calls(REFUND), as_json({"error": {"message": "Wrong key."}}, 401), says("All done.")]
    page.goto(f"/workflows/{admin.draft(assistant(backend, refund(backend)))}")
    button(page, "Test").click()
    page.get_by_role("switch", name="Shadow run").check()
    say(page, "Refund it.")
    expect(page.get_by_role("log")).to_contain_text("Not sent: this is a shadow run")
    expect(page.get_by_text("Wrong key.")).to_be_visible()
    page.get_by_role("link", name="Trace").click()
    button(page, "Resume from the failed step").click()
    expect(page.get_by_text("Succeeded")).to_be_visible()
    assert not backend.shop_requests
