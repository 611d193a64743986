"""The prompt editor, tools over the canvas, inserting on an edge, the palette and the search."""

import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.e2e.test_late_outcomes import off_the_loop
from tests.support.backend import as_json
from tests.support.bundles import LOOK_UP, assistant, find_order, http_tool, node, workflow
from tests.support.members import new_member
from tests.support.screens import accessibility_faults, button, card, choose, field, in_palette, say


def compose(page, letters, word, meanwhile=lambda: None):
    """Types as a Chinese input method does: letters first, which the chosen word then replaces."""
    session = page.context.new_cdp_session(page)
    for end in range(1, len(letters) + 1):
        session.send("Input.imeSetComposition", {"text": letters[:end], "selectionStart": end, "selectionEnd": end})
    meanwhile()
    session.send("Input.insertText", {"text": word})


def middle_of(page, edge):
    line = page.locator(f'.react-flow__edge[data-id="{edge}"] .react-flow__edge-path')
    box = line.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drop_on(page, dragged, edge):
    dragged.hover()
    page.mouse.down()
    x, y = middle_of(page, edge)
    page.mouse.move(x + 4, y, steps=6)
    page.mouse.move(x, y, steps=2)
    expect(page.locator(f'[data-id="{edge}"] .receiving')).to_have_count(1)
    page.mouse.up()


def search(page, words):
    page.keyboard.press("Control+k")
    page.keyboard.insert_text(words)
    return page.get_by_role("dialog").get_by_role("option")


def test_chips_show_the_last_test_and_are_edited_by_keyboard_and_input_method(edit, stored, backend):
    find = node("find", "tool", tool="find_order", arguments=LOOK_UP[1]) | {"title": "Look up"}
    page = edit(workflow(find, node("say", "reply", text="Total {{ find.result.total }}"), tools=[find_order(backend)]))
    backend.answers = [as_json({"total": 42, "city": "<b>杭州</b>"})]
    button(page, "Test").click()
    card(page, "say").click()
    chips = page.locator(".side-panel .variable")
    expect(chips.locator("span")).to_have_text(["Look up", "result.total"])
    say(page, "Hi")
    expect(chips.locator("span")).to_have_text(["Look up", "result.total", "42"])

    field(page, "Text").press("Control+End")
    page.keyboard.press("Control+Shift+Enter")
    full = page.get_by_role("dialog", name="say · Text")
    expect(field(full, "Text")).to_be_focused()
    compose(page, "yuan", "元", meanwhile=lambda: stored(page))  # a save draws the chips again
    full.get_by_role("combobox").fill("city")
    page.keyboard.press("Enter")
    expect(full.locator(".variable-value")).to_have_text(["42", "<b>杭州</b>"])
    assert not accessibility_faults(page)
    page.keyboard.press("ArrowLeft")
    expect(full.locator(".cm-tag")).to_have_text("{{ find.result.city }}")
    page.keyboard.press("End")
    page.keyboard.press("Backspace")
    page.keyboard.insert_text("｛｛")
    page.get_by_role("listbox", name="Completions").get_by_role("option", name="message").click()
    page.keyboard.press("Escape")
    expect(field(page, "Text")).to_be_focused()
    assert stored(page)[0]["say"]["config"] == {"text": "Total {{ find.result.total }}元{{ message }}"}


def test_an_admin_makes_and_edits_a_tool_over_the_canvas(edit, stored, staff, admin, backend):
    old, new = (f"tool_{uuid4().hex[:8]}" for _ in range(2))
    bundle = assistant(backend, http_tool(backend, old, effect="read"))
    page = edit(admin.publish(bundle), staff.admin)
    dialog = page.get_by_role("dialog")
    card(page, "agent").locator("strong").click()
    button(page, "New tool").click()
    field(page, "cURL command").fill(f"curl {backend.url}/books/17")
    button(page, "Fill in the form").click()
    expect(field(page, "URL")).to_contain_text("/books/")
    field(page, "Tool name").fill(new)
    page.keyboard.press("Escape")
    button(page, "New tool").click()
    expect(field(page, "Tool name")).to_have_value(new)
    button(dialog, "Save").dblclick()
    expect(card(page, "agent").locator(f'[data-tool="{new}"]')).to_be_visible()
    assert stored(page)[0]["agent"]["config"]["tools"] == [old, new]

    card(page, "agent").locator(f'[data-tool="{old}"]').dblclick()
    expect(dialog).to_contain_text(f"It is live in “{page.slug}”, where users keep the published version")
    field(page, "What it does, and when to use it").fill("Changed.")
    assert not accessibility_faults(page)
    button(dialog, "Save").click()
    expect(dialog).to_have_count(0)
    assert staff.admin.ok("GET", "/tool", name=old)["tool"]["description"] == "Changed."


def test_a_viewer_reads_a_tool_and_a_long_prompt_and_changes_neither(edit, staff, backend):
    page = edit(assistant(backend, find_order(backend), system="Help {{ user.id }}"), staff.viewer)
    dialog = page.get_by_role("dialog")
    card(page, "agent").locator("strong").click()
    expect(button(page, "New tool")).to_have_count(0)
    button(page, "About the tool find_order").press("Enter")
    expect(dialog).to_contain_text("Only an admin can change it")
    page.keyboard.press("Escape")
    button(page, "Open at full size: Instructions").press("Enter")
    page.keyboard.press("Backspace")
    dialog.get_by_role("option", name="message").click()
    button(dialog, "Source").click()
    expect(field(dialog, "Instructions")).to_have_text("Help {{ user.id }}")


def test_a_node_is_inserted_on_an_edge_in_one_step_of_undo(edit, stored):
    nodes = node("a", "reply", text="One"), node("loose", "reply", text="Two")
    page = edit(workflow(*nodes, edges=[("start", "a")]))

    def by_keyboard():
        page.locator('[data-id="start:out:a"]').press("Enter")
        page.keyboard.type("/delay\n")

    def from_its_settings():
        card(page, "loose").click()
        choose(page, "Insert it on an edge", "start → a")
        button(page, "Insert").click()

    for name, insert in [
        ("wait", lambda: drop_on(page, in_palette(page, "Wait"), "start:out:a")),
        ("loose", lambda: drop_on(page, card(page, "loose"), "start:out:a")),
        ("wait", by_keyboard),
        ("loose", from_its_settings),
    ]:
        insert()
        expect(page.locator(".react-flow__edge")).to_have_count(2)
        assert stored(page)[1] == {("start", "out", name), (name, "out", "a")}
        button(page, "Undo").click()
        expect(button(page, "Undo")).to_be_disabled()
        expect(page.locator('[data-id="start:out:a"]')).to_have_count(1)


def test_the_palette_is_grouped_and_tells_the_loops_apart(edit):
    page = edit(workflow())
    loops = page.get_by_role("group", name="Loops").locator("strong")
    expect(loops).to_have_text(["For each: one tool", "For each: nodes", "Repeat"])
    page.get_by_role("combobox", name="Search nodes and tools").fill("遍历")
    expect(loops).to_have_text(["For each: one tool", "For each: nodes"])
    in_palette(page, "For each: nodes").dblclick()
    expect(card(page, "each/end")).to_be_visible()
    expect(page.locator(".node")).to_have_count(4)


def test_one_search_finds_workflows_nodes_tools_and_commands(open_page, server, admin, backend):
    mark = uuid4().hex[:8]
    pay = node("pay", "tool", tool=f"pay_{mark}") | {"title": {"en": "Pay back", "zh": "原路退款"}}
    slug = admin.draft(workflow(pay, name=f"Shop {mark}", tools=[http_tool(backend, f"pay_{mark}")]))
    admin.draft(workflow(name=f"Hidden {mark}"))
    page = open_page(off_the_loop(new_member, server, "builder", [slug]))
    page.goto("/runs")
    button(page, "Search all").click()
    page.keyboard.type(mark)
    found = page.get_by_role("dialog").get_by_role("option")
    expect(found.locator("strong")).to_have_text([f"Shop {mark}", f"pay_{mark}", "start", "Pay back"])
    assert not accessibility_faults(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name=f"pay_{mark}")).to_contain_text("Only an admin")
    page.keyboard.press("Escape")

    expect(search(page, "new").locator("strong")).to_have_text(["New workflow"])
    page.keyboard.press("Enter")
    button(page.get_by_role("dialog", name="New workflow"), "Cancel").click()
    search(page, "")
    compose(page, "tuikuan", "退款")
    expect(found).to_have_count(1)
    page.keyboard.press("Enter")
    expect(field(page, "Node name")).to_have_value("pay")
    expect(page).to_have_url(re.compile(f"/workflows/{slug}$"))
    search(page, "add reply").first.click()
    expect(card(page, "reply")).to_be_visible()
    search(page, "发布").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Publish")


@pytest.mark.parametrize(("role", "offered"), [("agent", ["Inbox"]), ("viewer", ["Runs"])])
def test_the_search_offers_only_what_a_role_may_do(open_page, staff, role, offered):
    page = open_page(getattr(staff, role))
    page.goto("/settings")
    button(page, "Search all").click()
    commands = page.get_by_role("group", name="Commands").locator("strong")
    expect(commands.first).to_be_visible()
    barred = {"Inbox", "Runs", "New workflow", "New tool", "Models", "People"}
    assert [name for name in commands.all_inner_texts() if name in barred] == offered
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_count(0)
