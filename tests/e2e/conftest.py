import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.screens import card, is_saved
from tests.support.sockets import forget_rates

expect.set_options(timeout=30_000)

_STAY_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser(staff):
    """Starts after the shared server and its staff: Django refuses their queries under Playwright's loop."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "The browser tests need Chromium or Chrome on PATH, or its path in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_STAY_OFFLINE)


@pytest.fixture
def open_page(browser, server):
    """No page may throw, break its content security policy, or ask another host for anything."""
    contexts, faults = [], []

    def opened(member=None, url=server.url, also=(), **options):
        context = browser.new_context(base_url=url, **{"viewport": {"width": 1440, "height": 860}} | options)
        contexts.append(context)
        if member:
            context.add_cookies([{"name": "callboard_session", "value": member.cookie, "url": url}])
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        ours = (url, server.url, "blob:", *also)
        context.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
        return context.new_page()

    yield opened
    for context in contexts:
        context.close()
    forget_rates()
    assert not faults


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def edit(open_page, staff, admin):
    def opened(bundle, member=staff.builder):
        page = open_page(member)
        page.slug = bundle if isinstance(bundle, str) else admin.draft(bundle)
        page.goto(f"/workflows/{page.slug}")
        expect(card(page, "start")).to_be_visible()
        return page

    return opened


@pytest.fixture
def stored(staff):
    def read(page):
        is_saved(page)
        graph = staff.viewer.ok("GET", f"/workflows/{page.slug}")["graph"]
        edges = {(edge["from"], edge["port"], edge["to"]) for edge in graph["edges"]}
        return {each["id"]: each for each in graph["nodes"]}, edges

    return read
