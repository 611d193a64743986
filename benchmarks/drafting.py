"""Has the small local model draft workflows over the examples' tools, and change one."""

import os
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stdout
from typing import Any
from uuid import uuid4

import django

from tests.support.bundles import node, workflow
from tests.support.members import Browser, new_member
from tests.support.processes import Server, environment

# Each with the tools that it needs. The sentences and their labels were written by a model.
NEW = {
    "Tell people the weather in their city": {"find_city", "get_forecast"},
    "Answer questions about where an order is": {"get_order"},
    "Look up orders and refund them": {"get_order", "refund_order"},
    "Search for flights and book one": {"search_flights", "book_flight"},
    "查询订单状态": {"get_order"},
    "Write short poems": set[str](),
}
CHANGES = ("Hand refunds above 100 to staff", "Answer in French", "Say goodbye at the end")
SMALL = workflow(node("help", "llm", model="examples", tools=["get_order", "refund_order"]))["workflows"][0]


def asked(member: Browser, request: str, **base: Any) -> Any:
    """The last attempt, as the builder would make it."""
    earlier, began = list[str](), time.monotonic()
    while True:
        wish = {"ticket": uuid4().hex, "request": request, "model": "examples", "earlier": earlier, **base}
        found = member.ask("POST", "/proposals", wish).json()
        if not found.get("problems") or not found["attempts_left"]:
            return found | {"took": f"{len(earlier) + 1} attempts, {time.monotonic() - began:.0f} s"}
        earlier.append(found["reply"])


def main() -> None:
    lines = []
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # the server's log
        home = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ |= environment(home, DJANGO_SETTINGS_MODULE="callboard.settings", REDIS_URL="")
        django.setup()
        member = new_member(stack.enter_context(Server()), "builder")
        member.http.timeout = 600
        for request, needed in NEW.items():
            found = asked(member, request)
            graph = found.get("proposal") and found["proposal"]["graph"]
            tools = graph and graph["nodes"][1]["config"]["tools"]
            lines.append(f"{request}: needs {sorted(needed)}, got {tools} ({found['took']})")
            print(lines[-1], graph and graph["name"], found.get("error"))
        slug = member.ok("POST", "/workflows", {"name": "Refunds", "like": SMALL})
        for request in CHANGES:
            found = asked(member, request, slug=slug)
            outcome = found.get("error") or found["problems"][:2] or found["proposal"]["changes"]
            lines.append(f"{request}: {outcome} ({found['took']})")
            print(lines[-1], found.get("reply", "")[:600])
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
