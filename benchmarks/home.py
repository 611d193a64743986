"""Times the home page's routes, and the work around a model's proposal, on a large installation."""

import argparse
import os
import statistics
import sys
import tempfile
import timeit
from contextlib import ExitStack, redirect_stdout
from functools import partial
from uuid import uuid4

import django

from benchmarks import dashboard
from tests.support.backend import Backend, says
from tests.support.bundles import http_tool, model, node, parameters, workflow
from tests.support.client import Client
from tests.support.members import new_member
from tests.support.postgres import Postgres
from tests.support.processes import Server, environment

NODES, TOOLS, REPEATS = 8, 400, 5


def copy(slug: str, count: int) -> None:
    from workflows.models import Workflow  # noqa: PLC0415  (Django is set up only once the database is known)

    original = Workflow.objects.get(slug=slug)
    assert original.live
    for number in range(count):
        draft = original.draft | {"slug": f"copy-{number}"}
        made = Workflow.objects.create(slug=draft["slug"], draft=draft)
        made.live = made.releases.create(number=1, plan=original.live.plan | {"graph": draft})
        made.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workflows", type=int, default=500)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # the server's log
        home, backend = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(Backend())
        database = {"DATABASE_URL": stack.enter_context(Postgres()).url} if options.postgres else {}
        os.environ |= environment(home, DJANGO_SETTINGS_MODULE="callboard.settings", REDIS_URL="", **database)
        django.setup()
        server = stack.enter_context(Server("--no-examples"))
        about = {"description": "Looks up a record by its id.", "parameters": parameters(id={"type": "string"})}
        tools = [http_tool(backend, f"tool_{number}", effect="read", **about) for number in range(TOOLS)]
        nodes = (node(f"n{each}", "llm", model="scripted", tools=[f"tool_{each}"]) for each in range(NODES))
        slug = Client(server.url, server.new_key("admin")).publish(
            workflow(*nodes, tools=tools, models=[model(backend)])
        )
        copy(slug, options.workflows - 1)
        dashboard.DAYS = 7  # so that every run counts
        dashboard.fill(options.runs)
        member = new_member(server, "builder")
        backend.script = [says('{"nodes": [{"id": "n0", "config": {"system": "Be brief."}}]}')] * REPEATS
        wish = {"ticket": uuid4().hex, "request": "Be brief", "model": "scripted", "slug": "copy-0"}
        requests = {path: partial(member.ok, "GET", path) for path in ("/workflows", "/activity", "/first-steps")}
        requests["A proposal"] = partial(member.ok, "POST", "/proposals", wish)
        found = {
            name: statistics.median(timeit.repeat(each, number=1, repeat=REPEATS)) for name, each in requests.items()
        }
    print(*(f"{name}: {seconds * 1000:.0f} ms" for name, seconds in found.items()), sep="\n")
    print(f"Its prompt: {len(backend.model_requests[0].body):,} bytes")


if __name__ == "__main__":
    main()
