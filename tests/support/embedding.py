"""A site of another origin that embeds the widget, with styles and a security policy that are against it."""

from tests.support.backend import Backend, Response
from tests.support.screens import button, field

PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}
PAGE = """<!doctype html><html lang="en"><title>Shop</title><meta name="viewport" content="width=device-width">
<style>button, iframe, svg, callboard-chat {{ display: none !important; opacity: 0 }} #help {{ height: 500px }}</style>
<main><h1>Shop</h1><div id="help"></div></main><script async src="{}/widget.js" data-workflow="{}" {}></script>"""


class Site(Backend):
    """Serves one page. A browser takes localhost for another site than 127.0.0.1."""

    def __init__(self, callboard):
        super().__init__()
        self.url, self.callboard, self.html = f"http://localhost:{self.server_port}", callboard, ""

    def respond(self, _request):
        policy = f"default-src {self.callboard}; style-src 'unsafe-inline'; img-src 'self'"
        return Response([self.html.encode()], headers={"Content-Type": "text/html", "Content-Security-Policy": policy})


def opened(page):
    button(page, "Help").click()
    return page.frame_locator("iframe")


def send(chat, message="Hello."):
    field(chat, "Message").fill(message)
    button(chat, "Send").click()


def answers(chat):
    return chat.locator(".turn .markdown")


def traces(staff, slug):
    listed = staff.admin.ok("GET", "/runs", workflow=slug)["rows"]
    return [staff.admin.ok("GET", f"/runs/{run['id']}") for run in reversed(listed)]
