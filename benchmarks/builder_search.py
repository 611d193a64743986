"""How quick the builder's search is among many workflows and tools."""

import shutil
import statistics
import sys
import tempfile
import time

from playwright.sync_api import sync_playwright

from tests.support.bundles import node, workflow
from tests.support.client import Client
from tests.support.members import Browser
from tests.support.processes import Server, callboard, environment

NODES = 10
AT_ONCE = 50
# React draws the answer to a key before the input event ends, and reading a height then forces its layout.
TIME_KEYS = """() => {
  window.keys_ = [];
  let began;
  addEventListener("input", () => (began = performance.now()), true);
  addEventListener("input", () => document.body.offsetHeight && window.keys_.push(performance.now() - began));
}"""


def fill(admin: Client, workflows: int, tools: int) -> None:
    config = {"method": "GET", "url": "https://shop.example/orders"}
    described = {"kind": "http", "effect": "read", "config": config, "description": "Looks up an order. " * 6}
    admin.draft(workflow(tools=[{"name": f"get_order_{n}", **described} for n in range(tools)]))
    nodes = [node(f"step_{n}", "reply", text="Some words. " * 40) | {"title": f"回复 {n}"} for n in range(NODES - 1)]
    for first in range(1, workflows, AT_ONCE):
        numbers = range(first, min(first + AT_ONCE, workflows))
        admin.draft({"workflows": [workflow(*nodes, name=f"Order help {n}")["workflows"][0] for n in numbers]})


def main(workflows: int, tools: int) -> None:
    with tempfile.TemporaryDirectory() as home, Server("--no-examples", env=environment(home)) as server:
        fill(Client(server.url, server.new_key("admin")), workflows, tools)
        member = Browser(server.url)
        member.join(callboard("invite", "bench@example.com", env=server.env).stdout.strip())
        answers = [member.ask("GET", "/search") for _ in range(7)]
        took = statistics.median(answer.elapsed.total_seconds() for answer in answers)
        print(f"The index: {took * 1000:.0f} ms, {len(answers[0].content) / 1000:.0f} kB")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            page = browser.new_page()
            page.context.add_cookies([{"name": "callboard_session", "value": member.cookie, "url": server.url}])
            page.goto(f"{server.url}/settings")
            page.get_by_role("button", name="Search all").wait_for()
            for opening in ("first", "second"):
                page.keyboard.press("Escape")
                began = time.monotonic()
                page.keyboard.press("Control+k")
                page.get_by_role("group", name="Recently edited").wait_for()
                print(f"The {opening} opening: {(time.monotonic() - began) * 1000:.0f} ms")
            page.evaluate(TIME_KEYS)
            page.keyboard.type("order help 12 step", delay=100)
            keys = page.evaluate("window.keys_")
            print(f"A key: {statistics.median(keys):.0f} ms, at most {max(keys):.0f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:] or (500, 400)))
