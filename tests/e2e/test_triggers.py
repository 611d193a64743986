import re

from playwright.sync_api import expect

from tests.support.bundles import node, parameters, workflow
from tests.support.screens import button, check_and_press, choose, field, is_saved
from tests.support.triggers import NEVER_SOON, deliver, echo


def publish(page):
    is_saved(page)
    button(page, "Publish").click()
    button(page.get_by_role("dialog"), "Publish").click()
    expect(page.get_by_role("dialog")).to_contain_text("is live")
    button(page, "Close").click()


def test_a_schedule_is_built_in_plain_words_published_run_and_paused(open_page, staff, admin):
    bundle = echo()
    bundle["workflows"][0]["nodes"][0]["config"] = {"inputs": parameters(days={"type": "integer"})}
    slug, page = admin.draft(bundle), open_page(staff.builder, locale="en-GB", timezone_id="Asia/Shanghai")
    page.goto(f"/workflows/{slug}")
    button(page, "Triggers").click()
    check_and_press(page, "Add a schedule")
    field(page, "Name").fill("weekly")
    choose(page, "How often", "Every week")
    for day in ("Mon", "Tue", "Wed", "Thu"):
        button(page, day).click()
    page.get_by_label("At", exact=True).fill("02:30")
    field(page, "days").fill("3")
    times = page.get_by_role("list", name="The next five times").get_by_role("listitem")
    expect(times).to_have_text([re.compile("^Fri.*02:30$")] * 5)
    check_and_press(page, "Add")
    card = page.get_by_role("article", name="weekly")
    expect(card).to_contain_text("Every Fri at 02:30 · Asia/Shanghai")
    is_saved(page)
    written = {"name": "weekly", "cron": "30 2 * * 5", "timezone": "Asia/Shanghai", "inputs": {"days": 3}}
    assert admin.ok("GET", f"/workflows/{slug}/bundle")["workflows"][0]["triggers"] == [written]

    button(card, "Change").click()
    choose(page, "How often", "By a cron expression")
    field(page, "Cron expression").fill("0 0 2 * * *")
    button(page, "Save").click()
    expect(page.get_by_role("alert").last).to_contain_text("write five fields")
    field(page, "Cron expression").fill(NEVER_SOON)
    button(page, "Save").click()
    expect(card).to_contain_text(NEVER_SOON)
    publish(page)
    expect(card).to_contain_text("Next, in your time: Feb 29")

    button(card, "Run now").click()
    button(page.get_by_role("dialog"), "Run now").dblclick()
    expect(card.locator("tbody tr")).to_have_text([re.compile("Started by hand.*Succeeded")])
    assert [run["output"] for run in admin.ok("GET", "/runs", params={"workflow": slug})["runs"]] == [{"days": 3}]
    check_and_press(page, "Pause")
    expect(card).to_contain_text("Paused")
    button(card, "Remove").click()
    expect(card).to_contain_text("Ends when you publish")
    button(card, "Keep it").click()
    expect(card.locator(".badge").filter(has_text=re.compile("publish|draft"))).to_have_count(0)


def test_a_webhook_is_set_up_and_a_refused_delivery_is_replayed_on_the_draft(open_page, server, staff, admin):
    asks = node("which", "ask", question="Send {{ inputs.order }}?", choices=["By air", "By sea"])
    slug = admin.draft(workflow(asks, node("say", "reply", text="{{ which.answer }} it is.")))
    page = open_page(staff.admin)
    page.goto(f"/workflows/{slug}/triggers")
    button(page, "Add a webhook").click()
    field(page, "Name").fill("paid")
    check_and_press(page, "Add")
    expect(field(page, "Address")).to_have_value(f"{server.url}/hooks/{slug}/paid")
    button(page, "Set it").click()
    button(page, "Make one").click()
    secret = field(page, "Value").input_value()
    button(page, "Save").click()
    expect(button(page, "Set it")).to_have_count(0)
    publish(page)

    assert deliver(server, slug, {"order": f"{slug}-1"}, "standard", secret=secret).status_code == 202
    assert deliver(server, slug, {}, "standard").status_code == 401
    button(page, "Pause").click()
    expect(button(page, "Resume")).to_be_visible()
    assert deliver(server, slug, {"order": "A2"}, "standard", secret=secret).status_code == 503
    expect(page.locator("tbody tr")).to_contain_text(["is paused", "signature does not match", "Started"])
    button(page, "Replay on the draft").first.click()
    question = page.get_by_role("group", name="Send A2?")
    button(question, "Answer").click()
    choose(page, "Your answer", "By sea")
    check_and_press(page, "Answer")
    expect(page.get_by_text("By sea it is.")).to_be_visible()

    page.goto(f"/inbox?workflow={slug}")
    page.get_by_role("link", name=f"Send {slug}-1?").click()
    live = admin.ok("GET", "/runs", params={"workflow": slug})["runs"][0]
    waiting = page.get_by_role("article", name=f"Send {slug}-1?")
    button(waiting, "Answer").click()
    choose(page, "Your answer", "By air")
    button(page.get_by_role("dialog"), "Answer").click()
    expect(waiting).to_have_count(0)
    assert admin.at_rest(live)["answer"] == "By air it is."
