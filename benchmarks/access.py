"""Times the builder's routes for a person who is limited to some workflows, beside one who is not."""

import argparse
import os
import statistics
import sys
import tempfile
import timeit
from contextlib import ExitStack, redirect_stdout
from itertools import count
from typing import Any

import django

from tests.support.backend import Backend
from tests.support.bundles import http_tool, node, parameters, workflow
from tests.support.client import Client
from tests.support.members import Browser, new_member
from tests.support.processes import Server, environment

TOOLS_EACH = 10
REPEATS = 15


def bundle(backend: Backend, number: int) -> Any:
    names = [f"tool_{number}_{each}" for each in range(TOOLS_EACH)]
    tools = [http_tool(backend, name, effect="read", parameters=parameters()) for name in names]
    return workflow(*(node(name, "tool", tool=name) for name in names), tools=tools)


def timings(member: Browser, slug: str) -> dict[str, float]:
    draft = member.ok("GET", f"/workflows/{slug}")
    revisions = count(draft["check"]["revision"])

    def save() -> None:
        revision = next(revisions)
        member.ok(
            "PUT", f"/workflows/{slug}", {"revision": revision, "graph": draft["graph"] | {"name": f"{revision}"}}
        )

    requests = {"Saving a draft": save}
    for path in ("/catalog", "/knowledge", "/runs"):
        requests[path] = lambda path=path: member.ok("GET", path)  # type: ignore[misc]
    return {name: statistics.median(timeit.repeat(each, number=1, repeat=REPEATS)) for name, each in requests.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workflows", type=int, default=100)
    options = parser.parse_args()
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # the server's log
        home, backend = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(Backend())
        os.environ |= environment(home, DJANGO_SETTINGS_MODULE="callboard.settings", REDIS_URL="")
        django.setup()
        server = stack.enter_context(Server("--no-examples"))
        admin = Client(server.url, server.new_key("admin"))
        slugs = [admin.publish(bundle(backend, number)) for number in range(options.workflows)]
        people = {"Not limited": None, "Limited to 3": slugs[:3], f"Limited to {len(slugs)}": slugs}
        found = {name: timings(new_member(server, "builder", own), slugs[0]) for name, own in people.items()}
    for name, seconds in found.items():
        print(f"{name}:", ", ".join(f"{request} {each * 1000:.0f} ms" for request, each in seconds.items()))


if __name__ == "__main__":
    main()
