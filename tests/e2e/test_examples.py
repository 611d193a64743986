"""The examples in a browser, on a scripted model."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.backend import calls, says
from tests.support.bundles import model
from tests.support.screens import accessibility_faults, button, field, say


@pytest.fixture
def example(admin, backend, open_page):
    def open_chat(slug):
        bundle = admin.ok("GET", f"/workflows/{slug}/bundle")
        bundle["models"], bundle["workflows"][0]["slug"] = [model(backend)], f"scripted-{slug}"
        for node in bundle["workflows"][0]["nodes"]:
            if "model" in node.get("config", {}):
                node["config"]["model"] = "scripted"
        page = open_page()
        page.goto(f"/chat/{admin.publish(bundle)}")
        return page

    return open_chat


def test_the_restaurant(example, backend):
    def booking(**change):
        return calls(("book_table", {"day": "tomorrow", "time": "19:00", "guests": 4} | change))

    backend.script = [booking(day="yesterday"), booking(guests=30), booking(time="15:00"), booking(), says("Booked.")]
    say(page := example("restaurant"), "A table, please.")
    expect(page.locator(".approval h2")).to_have_text("Book a table for 4")
    expect(page.locator(".approval dd").first).to_have_text(re.compile(r"\d{4}-\d\d-\d\d"))
    button(page, "Approve").click()
    expect(page.locator(".turn .markdown")).to_have_text("Booked.")
    told = ["from tomorrow on", "maximum of 8", "is not one of", "A table for 4 is booked"]
    assert [words in result for words, result in zip(told, backend.last_results, strict=True)] == [True] * 4


def test_the_flight(example, backend):
    backend.script = [says(json.dumps({"from": "unknown", "to": city})) for city in ("Paris", "Berlin")]
    say(page := example("flights"), "I want to fly to Paris.")
    expect(page.locator(".turn .markdown")).to_have_text("To Paris, then. Where from?")
    say(page, "Berlin")
    expect(page.locator(".tool.done")).to_contain_text("from Berlin to Paris")
    button(page, "CB205 at 12:15, €129").click()
    expect(field(page, "Full name")).to_be_visible()
    page.reload()
    field(page, "Full name").fill("A Traveller")
    assert accessibility_faults(page) == []
    button(page, "Continue").click()
    expect(page.locator(".approval h2")).to_have_text("Pay €129 for flight CB205")
    button(page, "Approve").click()
    expect(page.locator(".turn .markdown").last).to_contain_text("Booked. Your ticket is CB205")


def test_the_sales_analyst(example, backend):
    by_product = "SELECT product, COUNT(*) AS months FROM sales WHERE region = 'East' GROUP BY product"
    backend.script = [says(json.dumps({"sql": sql})) for sql in (by_product, "DELETE FROM sales")]
    say(page := example("sales"), "How many months?")
    expect(page.get_by_role("img", name="Chart: How many months?").locator("rect")).to_have_count(3)
    expect(page.locator(".turn > .markdown")).to_contain_text("and the mean 12.")
    say(page, "Delete it all.")
    expect(page.locator(".turn > .markdown").last).to_contain_text("I could not work that out.")
