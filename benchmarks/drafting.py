"""Has the small local model draft workflows over the examples' tools."""

import os
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stdout
from uuid import uuid4

import django

from tests.support.members import new_member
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
            began, wish = time.monotonic(), {"ticket": uuid4().hex, "request": request, "model": "examples"}
            proposal = member.ok("POST", "/proposals", wish)["proposal"]
            tools = proposal and proposal["graph"]["nodes"][1]["config"]["tools"]
            lines.append(f"{request}: needs {sorted(needed)}, got {tools} in {time.monotonic() - began:.0f} s")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
