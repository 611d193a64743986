"""The guards' screens: a refund is guarded in the editor, decided in the Inbox, traced, counted and lifted."""

import json
import re
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support.backend import as_json, calls, says
from tests.support.bundles import assistant, find_order, refund
from tests.support.processes import eventually
from tests.support.screens import accessibility_faults, button, choose, field, retype

CHINESE = json.loads((Path(__file__).parents[2] / "tools/locale/zh.json").read_text(encoding="utf-8"))


@pytest.fixture
def language():
    return "en"


@pytest.fixture
def t(language):
    return lambda english, **values: (CHINESE[english] if language == "zh" else english).format(**values)


@pytest.fixture
def page(open_page, staff, language):
    return open_page(staff.admin, locale=language, viewport={"width": 1280, "height": 720})


def passes_axe(page):
    assert not accessibility_faults(page) or not accessibility_faults(page), accessibility_faults(page)


def test_a_pasted_write_starts_guarded_and_each_guard_has_a_control(page, t, admin, staff, backend):
    name, reader = (f"{verb}_{uuid4().hex[:6]}" for verb in ("pay", "get_order"))
    read = find_order(backend, parameters={"properties": {"order_id": {"type": "string"}}}) | {"name": reader}
    admin.ok("POST", "/bundles", json={"callboard": 1, "tools": [read]})
    page.goto("/tools/edit")
    body = json.dumps({"amount": 5, "email": "ada@example.com", "card_id": "C1", "shop_id": "S1"})
    field(page, t("cURL command")).fill(f"curl {backend.url}/orders/A1001/refunds --json '{body}'")
    button(page, t("Fill in the form")).click()
    for path, source in {"order_id": "any", "email": "user", "amount": ""}.items():
        expect(page.get_by_role("combobox", name=t("Source of {path}", path=path))).to_have_value(source)
    field(page, t("Tool name")).fill(name)
    choose(page, t("Source of {path}", path="shop_id"), "")
    choose(page, t("Source of {path}", path="card_id"), "tools")
    page.get_by_role("checkbox", name=reader).check()

    choose(page, t("Add a fact"), reader)
    field(page, t("Name of the fact")).fill("order")
    page.keyboard.press("Enter")
    button(page, t("Show a field to whoever approves")).click()
    field(page, t("Its label on the card")).fill("Paid")
    button(page, t("Add a rule")).click()
    rule = page.get_by_role("group", name=t("Rule {number}", number=1))
    choose(rule, t("Variable"), "{{ args.amount }}")
    retype(field(rule, t("Value to compare with")), "{{ facts.order.total }}")
    retype(field(rule, t("Message when it is broken")), "Too much.")
    page.get_by_role("checkbox", name="order_id", exact=True).check()
    passes_axe(page)
    button(page, t("Save")).click()
    expect(page).to_have_url(re.compile("/tools$"))
    saved = staff.admin.ok("GET", "/tool", name=name)["tool"]
    assert saved["taken_from"] == {"order_id": "any", "email": "user", "card_id": [reader]}
    fact = {"tool": reader, "arguments": {"order_id": "{{ args.order_id }}"}, "show": {"total": "Paid"}}
    assert (saved["facts"], saved["once_per"]) == ({"order": fact}, ["order_id"])

    page.goto(f"/tools/edit?name={name}")  # saving again must not bring back the default that was turned down
    field(page, t("What it does, and when to use it")).fill("Use it when asked.")
    button(page, t("Save")).click()
    expect(page).to_have_url(re.compile("/tools$"))
    assert staff.admin.ok("GET", "/tool", name=name)["tool"]["taken_from"] == saved["taken_from"]


def guarded_refund(admin, backend, confirm):
    """Publishes an assistant whose every order cost 80. Returns its slug, its write's name, and a maker of calls."""
    name, reader = (f"{verb}_{uuid4().hex[:6]}" for verb in ("refund", "find"))
    guards = {
        "taken_from": {"order": "user"},
        "facts": {"order": {"tool": reader, "arguments": {"order": "{{ args.order }}"}, "show": {"total": "Paid"}}},
        "rules": [{"check": "amount <= facts.order.total", "message": "That is more than was paid."}],
        "once_per": ["order"],
    }
    tools = (
        refund(backend, confirm=confirm, title=name, **guards) | {"name": name},
        find_order(backend) | {"name": reader},
    )
    backend.answers = [as_json({"total": 80})] * 30
    slug = admin.publish(assistant(backend, *tools, public=True))
    return slug, name, lambda order: calls((name, {"order": order, "amount": 60}))


@pytest.mark.parametrize("language", ["zh"])
def test_staff_decide_and_then_find_the_call_in_the_trace_the_dashboard_and_the_marks(page, t, admin, backend):
    slug, name, refunding = guarded_refund(admin, backend, "staff")
    backend.script = [refunding("X7"), says("No."), refunding("X7"), says("Done.")]
    entry, dialog = page.get_by_role("article", name=name), page.get_by_role("dialog")
    run = admin.run(slug, "Refund X7.")
    page.goto(f"/inbox/{run['conversation_id']}")
    expect(entry).to_contain_text("Paid80")
    passes_axe(page)
    button(entry, t("Decline")).click()
    field(dialog, t("Reason (optional)")).fill("Past thirty days.")
    passes_axe(page)
    button(dialog, t("Decline")).click()
    eventually(lambda: admin.at_rest(run)["status"] == "succeeded")
    assert "Past thirty days." in backend.last_results[-1]

    run = admin.reply(run, "Please, it was broken.")
    page.reload()
    button(entry, t("Approve")).click()
    dialog.get_by_role("checkbox").check()
    field(dialog, "amount").fill("90")
    button(dialog, t("Approve with changes")).click()
    expect(dialog.get_by_role("alert")).to_contain_text("That is more than was paid.")
    passes_axe(page)
    field(dialog, "amount").fill("37.25")
    button(dialog, t("Approve with changes")).click()
    eventually(lambda: admin.at_rest(run)["status"] == "succeeded")
    assert backend.shop_requests[-1].json == {"order": "X7", "amount": 37.25}

    page.goto(f"/runs/{run['id']}")
    details = page.get_by_role("region", name=t("Details"))
    page.locator(".trace-row.tool").click()
    expect(details).to_contain_text(re.compile('"amount": 37.25.*"amount": 60', re.DOTALL))
    page.locator(".trace-row.staff_approval").click()
    found = t("The user's message") + " " + t("in an earlier turn")
    expect(details).to_contain_text(re.compile(f'{found}.*"total": 80', re.DOTALL))
    passes_axe(page)

    backend.script = [refunding("X9"), refunding("X7"), says("I cannot.")]
    admin.run(slug, "Refund X7 again.")
    page.goto(f"/dashboard?workflow={slug}")
    for label, count in {"Value with no source": 1, "Broken rule": 0, "Already done": 1}.items():
        expect(page.get_by_role("link", name=f"{t(label)}: {count}")).to_be_visible()
    passes_axe(page)
    page.get_by_role("link", name=f"{t('Already done')}: 1").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("Refund X7 again")])

    page.goto(f"/tools/edit?name={name}")
    page.get_by_role("searchbox", name=t("Find by {path}", path="order")).fill("X8")
    expect(page.get_by_text(t("Nothing matches."))).to_be_visible()
    page.get_by_role("searchbox", name=t("Find by {path}", path="order")).fill("x7")
    expect(page.get_by_role("cell", name="order: X7")).to_be_visible()
    passes_axe(page)
    button(page, t("Lift")).click()
    button(dialog, t("Lift")).click()
    expect(page.get_by_text(t("Nothing matches."))).to_be_visible()


def test_a_visitor_sees_the_facts_and_says_why_not_under_a_mask_set_in_the_builder(page, t, admin, backend):
    slug, _, refunding = guarded_refund(admin, backend, confirm=True)
    page.goto(f"/workflows/{slug}")
    page.get_by_text(t("Mask private data")).click()
    page.get_by_role("checkbox", name=t("Phone numbers")).check()
    field(page, t("Other patterns")).fill("PIN (")
    expect(page.get_by_role("alert")).to_contain_text("PIN (")
    field(page, t("Other patterns")).fill(r"PIN \d{4}")
    passes_axe(page)
    path, wanted = f"/workflows/{slug}/bundle", ["phone", {"pattern": r"PIN \d{4}"}]
    eventually(lambda: admin.ok("GET", path)["workflows"][0].get("mask") == wanted)
    admin.publish(admin.ok("GET", path))

    backend.script = [refunding("X7"), says("All right.")]
    page.goto(f"/chat/{slug}")
    page.get_by_role("textbox").fill("Refund X7. PIN 1234")
    expect(button(page, t("Send"))).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.locator(".approval.open dd")).to_have_text(["X7", "60", "80"])
    expect(page.locator(".asked")).to_have_text("Refund X7. [masked]")
    button(page, t("Say why not")).click()
    page.keyboard.insert_text("Call 138 1234 5678 instead.")
    passes_axe(page)
    page.locator(".approval button.primary").click()
    expect(page.get_by_text("All right.").first).to_be_visible()
    assert "Call [masked phone] instead." in backend.last_results[-1]
