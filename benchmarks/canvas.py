"""How smooth the canvas is with many nodes, all in view: the time between frames while a person works on it."""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise

from playwright.sync_api import Page, sync_playwright

from tests.support.bundles import node, workflow
from tests.support.client import Client
from tests.support.members import Browser
from tests.support.processes import Server, callboard, environment
from tests.support.screens import card, field

ROW = 14
RECORD_FRAMES = """() => {
  const frames = (window.frames_ = []);
  requestAnimationFrame(function next(at) {
    frames.push(at);
    if (frames === window.frames_) requestAnimationFrame(next);
  });
}"""


def measure(page: Page, name: str, work: Callable[[], None]) -> None:
    page.evaluate(RECORD_FRAMES)
    work()
    times = page.evaluate("window.frames_")
    gaps = [later - earlier for earlier, later in pairwise(times)]
    slow = statistics.quantiles(gaps, n=20)[-1]
    print(f"{name}: {1000 / statistics.mean(gaps):.0f} frames a second, 95% of frames within {slow:.0f} ms")


def drag_from(page: Page, x: float, y: float) -> None:
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 120, y + 60, steps=120)
    page.mouse.up()


def zoom_in_and_out(page: Page) -> None:
    page.mouse.move(600, 400)
    for turn in [-40] * 40 + [40] * 40:
        page.mouse.wheel(0, turn)


def main(count: int) -> None:
    nodes = [node(f"n{n}", "reply", text="Step {{ message }}") for n in range(count - 1)]
    edges = [(f"n{n - 1}" if n % ROW else "start", f"n{n}") for n in range(count - 1)]
    with tempfile.TemporaryDirectory() as home, Server("--no-examples", env=environment(home)) as server:
        slug = Client(server.url, server.new_key("admin")).draft(workflow(*nodes, edges=edges))
        member = Browser(server.url)
        member.join(callboard("invite", "bench@example.com", env=server.env).stdout.strip())
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            page = browser.new_page(viewport={"width": 1440, "height": 860})
            page.context.add_cookies([{"name": "callboard_session", "value": member.cookie, "url": server.url}])
            began = time.monotonic()
            page.goto(f"{server.url}/workflows/{slug}")
            card(page, "n20").click()
            print(f"{count} nodes: laid out and clicked after {time.monotonic() - began:.1f} s")
            box = card(page, "n20").bounding_box()
            measure(
                page,
                "Dragging a node",
                lambda: drag_from(page, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2),
            )
            assert card(page, "n20").bounding_box()["x"] > box["x"] + 100
            measure(page, "Typing", lambda: field(page, "Text").press_sequentially("a few more words " * 4, delay=30))
            measure(page, "Panning", lambda: drag_from(page, 230, 60))
            measure(page, "Zooming", lambda: zoom_in_and_out(page))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
