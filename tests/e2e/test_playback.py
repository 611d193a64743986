from playwright.sync_api import expect

from tests.support.backend import as_json, calls, says
from tests.support.bundles import LOOK_UP, body, find_order, model, node, workflow
from tests.support.screens import accessibility_faults, button, card


def test_a_run_is_played_back_by_keyboard_on_the_release_that_ran(open_page, staff, admin, backend):
    each = body(node("find", "tool", tool="find_order", arguments={"order": "{{ item }}"}))
    nodes = [
        node("agent", "llm", model="scripted", tools=["find_order"]) | {"title": "The clerk"},
        node("sorry", "reply", text="Sorry."),
        node("loop", "each", items=["A", "B"], body=each),
    ]
    edges = [("start", "agent"), ("agent", "error", "sorry"), ("agent", "loop")]
    bundle = workflow(*nodes, edges=edges, tools=[find_order(backend)], models=[model(backend)])
    backend.script, backend.answers = [calls(LOOK_UP), says("Found.")], [as_json({"state": "shipped"})] * 3
    run = admin.run(slug := admin.publish(bundle), "Where is it?")
    admin.publish(workflow(node("other", "reply", text="New."), slug=slug, tools=[find_order(backend, effect="write")]))

    page = open_page(staff.viewer, viewport={"width": 1280, "height": 720})
    page.goto(f"/runs/{run['id']}")
    expect(page.get_by_role("list", name="Steps")).to_contain_text("The clerk")
    page.get_by_role("link", name="Play back").click()
    details, position = page.get_by_role("complementary", name="Details"), page.get_by_role("slider")
    expect(details).to_contain_text("Where is it?")
    expect(page.locator(".toolbar")).to_contain_text("Release 2 is live now.")
    tool = page.locator("[data-tool=find_order]")
    expect(tool.get_by_role("img", name="It only reads.")).to_be_visible()
    expect(page.locator(".node.done")).to_have_count(1)

    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(tool).to_have_attribute("data-state", "done")
    expect(card(page, "agent").locator(".node.running")).to_be_visible()
    expect(details).to_contain_text("shipped")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[data-state]")).to_have_count(0)

    for number in (1, 2):
        page.keyboard.press("Shift+ArrowRight")
        expect(position).to_have_attribute("aria-valuetext", f"Round {number} of 2 · start")
    expect(card(page, "loop/find").locator(".node.done")).to_have_count(0)
    expect(card(page, "sorry").locator(".node.skipped")).to_be_visible()
    card(page, "loop/find").click()
    expect(details).to_contain_text('"B"')
    assert not accessibility_faults(page)

    page.keyboard.press("Home")
    page.get_by_role("combobox", name="Speed").select_option("16")
    card(page, "start").focus()
    page.keyboard.press("Space")
    expect(card(page, "loop").locator(".node.done")).to_be_visible()
    expect(button(page, "Play")).to_be_visible()
    expect(details).to_contain_text("Found.")
