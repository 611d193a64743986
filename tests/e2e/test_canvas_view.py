"""What the canvas shows, and that it stays readable and in view on a laptop."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from callboard import examples
from tests.support.backend import Pause, after, as_json, calls, says
from tests.support.bundles import LOOK_UP, REFUND, assistant, find_order, http_tool, node, refund, workflow
from tests.support.screens import accessibility_faults, button, card, drag, field, in_palette, is_saved, say
from workflows.actions import bundle_file

LAPTOP = {"width": 1280, "height": 720}

# The cards that are cut off, under a control, or named in letters smaller than 11 px on the screen.
HARD_TO_READ = """(selector) => {
  const area = document.querySelector(".canvas").getBoundingClientRect();
  const covers = [...document.querySelectorAll(".react-flow__panel")].map((each) => each.getBoundingClientRect());
  return [...document.querySelectorAll(selector)].filter((card) => {
    const [box, name] = [card.getBoundingClientRect(), card.querySelector("strong")];
    const size = parseFloat(getComputedStyle(name).fontSize) * box.width / card.offsetWidth;
    const meets = (it) => box.left < it.right && it.left < box.right && box.top < it.bottom && it.top < box.bottom;
    const isCut = box.left < area.left || box.right > area.right || box.top < area.top || box.bottom > area.bottom;
    return size < 11 || isCut || covers.some(meets) || name.scrollHeight > name.clientHeight + 4;
  }).map((card) => card.dataset.id);
}"""


def is_readable(page, selector=".react-flow__node-card"):
    expect(page.locator(selector).first).to_be_visible()
    for _ in range(100):
        if not (faults := page.evaluate(HARD_TO_READ, selector)):
            return
        page.wait_for_timeout(100)
    pytest.fail(f"On {page.url}: {faults}")


@pytest.fixture
def edit(open_page, staff, admin):
    def opened(bundle, **options):
        page = open_page(staff.builder, viewport=LAPTOP, **options)
        page.slug = admin.draft(bundle)
        page.goto(f"/workflows/{page.slug}")
        expect(card(page, "start")).to_be_visible()
        return page

    return opened


def test_every_example_is_readable_with_and_without_the_panels(open_page, staff):
    page = open_page(staff.builder, viewport=LAPTOP)
    for path in sorted(Path(examples.__file__).parent.glob("*.yaml")):
        [graph] = bundle_file.read(path.read_bytes()).workflows
        assert all(each.title.keys() == {"en", "zh"} for _, each in graph.walk())
        slug = staff.admin.ok("POST", "/workflows", {"name": "Copy", "template": path.stem})
        page.goto(f"/workflows/{slug}")
        is_readable(page)
        card(page, graph.nodes[-1].id).locator("strong").click()
        is_readable(page, ".react-flow__node.selected")
        button(page, "Test").click()
        expect(page.locator(".side-panel")).to_have_count(2)
        is_readable(page)
    assert page.evaluate("[...document.fonts].some((it) => it.family.includes('Inter') && it.status === 'loaded')")
    assert "SIL Open Font License" in page.request.get("/static/inter-LICENSE.txt").text()


def test_nothing_covers_a_new_or_the_selected_node(edit):
    page = edit(workflow())
    expect(page.locator(".react-flow__minimap")).to_have_count(0)
    for _ in range(4):
        in_palette(page, "Reply").click()
        is_readable(page, ".react-flow__node.selected")
    expect(page.locator(".react-flow__minimap")).to_be_visible()
    selected, corner = page.locator(".react-flow__node.selected"), page.locator(".react-flow__minimap").bounding_box()
    drag(page, selected.locator("strong"), by=(0, corner["y"] - selected.bounding_box()["y"] - 20))
    expect(page.locator(".react-flow__minimap")).to_have_count(0)
    page.set_viewport_size({"width": 1000, "height": 500})
    is_readable(page, ".react-flow__node.selected")


def test_tools_hang_under_their_node_marked_and_light_up_when_called(edit, backend):
    many = [http_tool(backend, f"hanging_{n}", effect="read") for n in range(8)]
    unasked = http_tool(backend, "hanging_note", confirm=False)
    large = refund(backend, confirm="staff", confirm_when="amount > 100")
    page = edit(assistant(backend, *many, find_order(backend), unasked, large))
    rows = card(page, "agent").get_by_role("listitem")
    names = ("hanging_note", "refund", "hanging_0", "hanging_1", "hanging_2", "6 more")
    expect(rows).to_have_text([re.compile(f"^{name}") for name in names])
    marks = ("It writes, and nobody is asked first.", "Staff approve some calls.", "It only reads.")
    for number, mark in enumerate(marks):
        expect(rows.nth(number).get_by_role("img", name=mark)).to_be_visible()

    looking = Pause()
    backend.script = [calls(LOOK_UP), calls(REFUND), says("Done.")]
    backend.answers = [after(looking, as_json({}))]
    button(page, "Test").click()
    say(page, "Refund it.")
    expect(page.locator("[data-tool=find_order]")).to_have_attribute("data-state", "running")
    looking.release()
    expect(page.locator("[data-tool=refund]")).to_have_attribute("data-state", "waiting")
    page.reload()
    button(page, "Test").click()
    expect(page.locator("[data-tool=find_order]")).to_have_attribute("data-state", "done")
    expect(rows).to_have_count(6)
    assert not accessibility_faults(page)
    button(page, "Decline").click()
    expect(page.locator(".chat")).to_contain_text("Done.")


def test_triggers_are_drawn_before_the_start(edit):
    page = edit(workflow(node("say", "reply", text="Hi."), triggers=[{"name": "nightly", "cron": "0 2 * * *"}]))
    trigger = card(page, "start").get_by_role("link", name="nightly Every day at 02:00")
    area, box, start = (each.bounding_box() for each in (page.locator(".canvas"), trigger, card(page, "start")))
    assert area["x"] < box["x"] < start["x"] - box["width"]
    trigger.click()
    expect(button(page, "Add a schedule")).to_be_visible()


def test_titles_and_notes_are_edited_copied_and_undone(edit, staff):
    page = edit(workflow(node("a", "reply"), notes=[{"text": {"en": "Old", "zh": "旧"}}]))

    def stored():
        is_saved(page)
        return staff.viewer.ok("GET", f"/workflows/{page.slug}")["graph"]

    card(page, "a").click()
    field(page, "Title on the card").fill("问候 <b>")
    expect(card(page, "a").locator("strong")).to_have_text("问候 <b>")
    button(page, "Add a note").click()
    page.keyboard.type("Ask finance.")
    button(page, "Blue").click()
    assert not accessibility_faults(page)
    drag(page, page.locator(".react-flow__resize-control.handle.bottom.right"), by=(60, 0))
    old, new = stored()["notes"]
    assert (old["text"], new["text"], new["color"]) == ({"en": "Old", "zh": "旧"}, "Ask finance.", "blue")
    assert new["width"] > 280
    button(page, "Undo").click()
    assert stored()["notes"][1] == new | {"width": 240}

    card(page, "a").click(modifiers=["Shift"])
    for key in ("Control+c", "Control+v"):
        page.keyboard.press(key)
    expect(card(page, "a_2")).to_contain_text("问候 <b>")
    assert [each["text"] for each in stored()["notes"][1:]] == ["Ask finance."] * 2
    page.keyboard.press("Delete")
    graph = stored()
    assert ([each["title"] for each in graph["nodes"]], len(graph["notes"])) == ([None, "问候 <b>"], 2)
    button(page, "Publish").click()
    expect(button(page.get_by_role("dialog"), "问候 <b>")).to_be_visible()
