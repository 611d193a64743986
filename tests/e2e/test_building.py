"""From an empty server to a visitor's refund, in the browser alone."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.backend import as_json, calls, says
from tests.support.bundles import model
from tests.support.client import Client
from tests.support.members import PASSWORD
from tests.support.processes import Server, environment
from tests.support.screens import button, card, choose, drag, field, in_palette, port, retype, say

MOST_ACTIONS = 25


class Actions:
    """One action is one click, drag or message, or one form that is filled in and submitted."""

    count = 0

    @contextmanager
    def one(self):
        self.count += 1
        yield


def add_tool(page, actions, command, name, description):
    with actions.one():
        page.get_by_role("link", name="New tool").click()
    with actions.one():
        field(page, "cURL command").fill(command)
        button(page, "Fill in the form").click()
    with actions.one():
        expect(field(page, "URL")).to_contain_text("args.order_id")
        field(page, "Tool name").fill(name)
        field(page, "What it does, and when to use it").fill(description)
        button(page, "Save").click()
        expect(page.get_by_role("link", name=name)).to_be_visible()


def wire_the_graph(page, actions):
    with actions.one():
        in_palette(page, "Branch").click()
    with actions.one():
        field(page, "Port").fill("human")
        choose(page, "Comparison", "contains")
        field(page, "Value to compare with").fill("human")
    with actions.one():
        in_palette(page, "Reply").click()
    with actions.one():
        retype(field(page, "Text"), "A colleague will write to you.")
    with actions.one():
        drag(page, port(page, "branch", "else"), by=(60, 120))
    with actions.one():
        in_palette(page.get_by_role("dialog"), "LLM").click()
    with actions.one():
        page.get_by_role("checkbox", name="get_order").check()
        page.get_by_role("checkbox", name="refund_order").check()


def test_an_assistant_is_built_tested_and_published_with_no_code(open_page, backend, tmp_path):
    with Server("--no-examples", env=environment(tmp_path)) as server:
        Client(server.url, server.new_key("admin")).ok("POST", "/bundles", json={"models": [model(backend)]})
        page, actions = open_page(url=server.url), Actions()
        page.goto(re.search(r"http\S+/join#\S+", server.log)[0])
        field(page, "Email address").fill("owner@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        button(page, "Continue").click()
        expect(page.get_by_text("No workflows yet")).to_be_visible()

        with actions.one():
            page.get_by_role("link", name="Tools", exact=True).click()
        token = "-H 'Authorization: Bearer shop-token-123'"
        add_tool(page, actions, f"curl {backend.url}/orders/A1001 {token}", "get_order", "Use it to find an order.")
        refund = f"curl {backend.url}/orders/A1001/refunds {token} --json '{{\"amount\": 20.5}}'"
        add_tool(page, actions, refund, "refund_order", "Use it when a customer asks for money back.")
        with actions.one():
            page.get_by_role("link", name="Workflows").click()
        with actions.one():
            button(page, "New workflow").click()
        with actions.one():
            field(page, "Name").fill("Support")
            button(page, "Create").click()
        wire_the_graph(page, actions)

        backend.script = [calls(("get_order", {"order_id": "B7"})), says("It has shipped.")]
        backend.answers = [as_json({"status": "shipped"})]
        with actions.one():
            button(page, "Test").click()
        with actions.one():
            say(page, "Where is B7?")
        expect(page.locator(".turn .markdown")).to_have_text("It has shipped.")
        expect(card(page, "llm").locator(".done")).to_be_visible()
        expect(card(page, "reply").locator(".skipped")).to_be_visible()

        with actions.one():
            button(page, "Publish").click()
        with actions.one():
            page.get_by_role("checkbox", name="Anyone with the link can chat").check()
            button(page.get_by_role("dialog"), "Publish").click()
        visitor = open_page(url=server.url)
        with actions.one():
            visitor.goto(field(page, "Chat page").input_value())
        backend.script = [calls(("refund_order", {"order_id": "B7", "amount": 12})), says("It is refunded.")]
        with actions.one():
            say(visitor, "Refund 12 of B7.")
        expect(visitor.get_by_role("group", name="Refund order")).to_contain_text("12")
        assert len(backend.shop_requests) == 1
        with actions.one():
            button(visitor, "Approve").click()
        expect(visitor.locator(".turn .markdown")).to_have_text("It is refunded.")
        assert actions.count <= MOST_ACTIONS

        say(visitor, "A human, please.")
        expect(visitor.locator(".turn .markdown").last).to_have_text("A colleague will write to you.")

    lookup, refunded = backend.shop_requests
    assert (lookup.method, lookup.path) == ("GET", "/orders/B7")
    assert (refunded.method, refunded.path, refunded.json) == ("POST", "/orders/B7/refunds", {"amount": 12})
    assert refunded.headers["Authorization"] == "Bearer shop-token-123"
    assert b"shop-token-123" not in b"".join(file.read_bytes() for file in tmp_path.glob("callboard.sqlite3*"))
    asked = backend.prompts[0]
    assert "temperature" not in asked
    assert "Never guess" in asked["messages"][0]["content"]
    assert asked["tools"][1]["function"]["parameters"]["properties"] == {
        "order_id": {"type": "string"},
        "amount": {"type": "number"},
    }
