"""The examples on the small local model. Its wording varies, so these look at its calls."""

import pytest
from playwright.sync_api import expect

from tests.support import weather
from tests.support.bundles import find_order, node, workflow

pytestmark = pytest.mark.real_model

LOCAL = {"name": "small", "local": True}
WITH_A_DOWNLOAD = 900_000


def test_the_shop_in_the_chat(page):
    page.goto("/")
    page.get_by_role("link", name="Shop assistant").click()
    page.get_by_role("button", name="Where is order A1001, and what is 100 at 20% off?").click()
    expect(page.locator(".notice")).to_be_visible()
    expect(page.locator(".turn[aria-busy=false]")).to_be_visible(timeout=WITH_A_DOWNLOAD)
    expect(page.locator(".tool.done")).to_contain_text(["Querying order A1001…", "Querying 100 at 20% off…"])
    expect(page.locator(".turn .markdown")).not_to_be_empty()

    page.get_by_role("textbox").fill("Please refund order A1002.")
    page.keyboard.press("Enter")
    expect(page.locator(".approval dd")).to_have_text("A1002", timeout=120_000)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("[data-status=succeeded]")).to_have_count(2, timeout=120_000)
    expect(page.locator(".tool.done").last).to_contain_text("Refunding order A1002…")


def test_the_weather_cascade(admin, backend):
    admin.events(admin.run(admin.publish(weather.mocked(backend, LOCAL)), "What is the weather in Berlin?", wait=0))
    search, forecast = map(weather.query_of, backend.shop_requests)
    assert (search["name"], forecast["latitude"], forecast["longitude"]) == ("Berlin", "52.52", "13.41")


@pytest.mark.parametrize(
    ("choice", "message", "is_called"),
    [("none", "Find order X7.", False), ("required", "Hello!", True), ("find_order", "Hello!", True)],
)
def test_tool_choice(admin, backend, choice, message, is_called):
    agent = node("agent", "llm", model="small", tools=["find_order"], tool_choice=choice, temperature=0)
    slug = admin.publish(workflow(agent, tools=[find_order(backend)], models=[LOCAL]))
    admin.events(admin.run(slug, message, wait=0))
    assert bool(backend.shop_requests) == is_called
