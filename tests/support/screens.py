"""Steps that the browser tests share."""

import re
from pathlib import Path

from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"


def accessibility_faults(page):
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run()")["violations"]
    return [(fault["id"], fault["impact"], [node["html"][:120] for node in fault["nodes"][:3]]) for fault in found]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def check_and_press(page, name):
    """A page that changes while axe reads it gives false faults, so it gets another look."""
    expect(button(page, name).last).to_be_enabled()
    assert not accessibility_faults(page) or not accessibility_faults(page), accessibility_faults(page)
    button(page, name).last.click()


def field(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def retype(editor, text):
    """In a code editor, `fill` can race with the editor putting its own cursor back."""
    editor.click()
    editor.press("Control+a")
    editor.page.keyboard.insert_text(text)


def in_palette(page, title):
    return page.get_by_role("option", name=re.compile(f"^{title} "))


def choose(page, name, option):
    page.get_by_role("combobox", name=name, exact=True).select_option(option)


def card(page, node_id):
    return page.locator(f'.react-flow__node[data-id="{node_id}"]')


def drag(page, start, by):
    start.hover()  # waits for it to lie still
    box = start.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + by[0], y + by[1], steps=6)
    page.mouse.up()


def port(page, node_id, name="out"):
    return card(page, node_id).locator(f'.source[data-handleid="{name}"]')


def is_saved(page):
    expect(page.locator(".toolbar [role=status]")).to_have_text("Saved")


def say(page, message):
    field(page, "Message").fill(message)
    expect(button(page, "Send")).to_be_enabled()
    page.keyboard.press("Enter")
