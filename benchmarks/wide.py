"""The CPU and the SQL statements that each feature costs through each way in, on a small input and on a large one.

Each case has a server of its own. A figure is the median of three rounds, but slow work is done once.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from multiprocessing import get_context
from typing import Any
from uuid import uuid4

from benchmarks import growth, jobs
from benchmarks.provider import ANSWER, QUESTION, running
from benchmarks.tables import figure, head, row
from benchmarks.ways_in import USER, Site, new_site
from tests.support.bundles import LOOK_UP, REFUND, find_order, node, refund, workflow
from tests.support.processes import eventually

Case = Callable[[Site, int], None]
CASES: dict[str, tuple[Case, int]] = {}
SMALLER = 20  # the small input is this many times smaller than the large one


def case(large: int) -> Callable[[Case], Case]:
    def register(function: Case) -> Case:
        CASES[function.__name__] = function, large
        return function

    return register


def screens(site: Site, *paths: str, **query: Any) -> None:
    """Each path is written as in the table, with {blanks} that `query` fills. The rest of `query` is sent."""
    for path in paths:
        filled, _, own = path.format(**query).partition("?")
        sent = dict(each.split("=") for each in own.split("&") if each)
        site.measure(f"Builder: GET {path}", partial(site.builder.ok, "GET", filled, **sent))


def one_message(site: Site, slug: str, *, once: bool = False) -> None:
    """The same message through each way in, and then its run read back through each."""
    measure, run = partial(site.measure, once=once), site.rest(slug)
    measure("REST: a run", partial(site.rest, slug))
    for title, on_draft in (("Socket: a run", False), ("Builder's socket: a run", True)):
        with site.chat(slug, on_draft=on_draft) as chat:
            measure(title, chat.turn)
    measure("/v1: a run", partial(site.v1, slug, [], stream=False))
    measure("/v1: a streamed run", partial(site.v1, slug, [], stream=True))
    measure("MCP: a run", partial(site.mcp, "tools/call", name=slug, arguments={"message": QUESTION}))
    site.measure("Command line: a run", partial(site.command, "run", slug, QUESTION), once=True)
    read_back(site, run)


def read_back(site: Site, run: dict[str, Any]) -> None:
    for path in ("", "/steps"):
        site.measure(f"REST: GET /runs/{{run}}{path}", partial(site.api.ok, "GET", f"/runs/{run['id']}{path}"))
    site.measure("REST: GET /runs/{run}/events", partial(site.api.events, run))
    screens(site, "/runs/{run}", "/runs/{run}/review", "/runs", run=run["id"])
    if steps := [step for each in site.builder.ok("GET", f"/runs/{run['id']}")["nodes"] for step in each["steps"]]:
        screens(site, "/runs/{run}/steps/{step}", run=run["id"], step=steps[-1]["id"])


def editing(site: Site, bundle_of: Callable[[], jobs.Bundle]) -> str:
    """Publishes a workflow through each way in, and opens each of its screens. Returns its slug."""
    site.measure("REST: import and publish", lambda: site.publish(bundle_of()), once=True)
    slug = site.publish(bundle := bundle_of())
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(bundle_of(), file)
        file.flush()
        site.measure(
            "Command line: import and publish", partial(site.command, "import", file.name, "--publish"), once=True
        )
    as_yaml = site.builder.ok("GET", f"/workflows/{slug}/bundle")
    upload = partial(site.builder.http.post, "/bundles?replace=true", content=as_yaml)
    site.measure("Builder: import as YAML", lambda: upload().raise_for_status(), once=True)
    site.measure("REST: export", partial(site.api.ok, "GET", f"/workflows/{slug}/bundle"))
    graph, edits = bundle["workflows"][0], count()
    draft = site.builder.ok("GET", f"/workflows/{slug}")["check"]

    def save() -> None:
        edit = {"revision": draft["revision"], "graph": graph | {"name": f"Edit {next(edits)}"}}
        draft.update(site.builder.ok("PUT", f"/workflows/{slug}", edit))

    site.measure("Builder: save the draft", save)
    own = ("", "/changes", "/releases", "/test-sets", "/bundle")
    screens(site, *(f"/workflows/{{slug}}{each}" for each in own), "/workflows", "/catalog", "/tools/uses", slug=slug)
    publish = partial(site.builder.ok, "POST", f"/workflows/{slug}/release", {"revision": draft["revision"]})
    site.measure("Builder: publish", publish, once=True)
    return slug


@case(400)
def tools(site: Site, size: int) -> None:
    def bundle() -> jobs.Bundle:
        """Its tools differ from those stored, so that each is saved and checked."""
        made = jobs.order_assistant(site.provider, tools=size)
        for tool in made["tools"][1:]:
            tool["parameters"] = tool["parameters"] | {"description": uuid4().hex}
        return made

    one_message(site, editing(site, bundle))
    tool = site.builder.ok("GET", "/tool", name="report_1")
    site.measure("Builder: review a tool", partial(site.builder.ok, "POST", "/tool/review", {"tool": tool["tool"]}))

    def save() -> None:
        edit = {"tool": tool["tool"] | {"description": uuid4().hex}, "version": tool["version"]}
        tool.update(site.builder.ok("PUT", "/tool", edit))

    site.measure("Builder: save a tool", save)


@case(999)
def nodes(site: Site, size: int) -> None:
    one_message(site, editing(site, partial(jobs.chain_of_variables, size)))


@case(1000)
def items(site: Site, size: int) -> None:
    orders = [f"X{number}" for number in range(size)]
    each = node("each", "each", items=orders, tool=LOOK_UP[0], arguments={"order": "{{ item }}"})
    one_message(site, site.publish(workflow(each, tools=[find_order(site.provider)])), once=True)


@case(1000)
def secrets(site: Site, size: int) -> None:
    def store() -> None:
        site.builder.ok("POST", "/secrets", {"name": f"TOKEN_{uuid4().hex.upper()}", "value": uuid4().hex})

    for _ in range(size - len(site.builder.ok("GET", "/secrets"))):
        store()
    site.measure("Builder: store a secret", store)
    screens(site, "/secrets", "/audit")
    site.measure("Command line: list the secrets", partial(site.command, "secret", "list"), once=True)

    def bundle() -> jobs.Bundle:
        made = jobs.order_assistant(site.provider)
        made["tools"][0]["config"]["headers"] = {"X-Token": "{{ secrets.SHOP }}"}
        return made

    site.builder.ok("PUT", "/secrets/SHOP", {"value": uuid4().hex}, confirmed=True)
    one_message(site, editing(site, bundle))


@case(4_000_000)
def result(site: Site, size: int) -> None:
    one_message(site, site.publish(jobs.order_assistant(site.provider, result_bytes=size)), once=True)


@case(100)
def turns(site: Site, size: int) -> None:
    slug = site.publish(jobs.order_assistant(site.provider))
    with site.chat(slug) as chat:
        for _ in range(size):
            chat.turn()
        site.measure("Socket: one more turn", chat.turn)
        [conversation] = (each["id"] for each in chat.ask("list", "conversations")["conversations"])

    def reopen() -> None:
        with site.chat(slug, conversation):
            pass

    site.measure("Socket: open the conversation", reopen)
    site.measure("REST: one more turn", partial(site.rest, slug, conversation))
    earlier = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}] * size
    site.measure("/v1: one more turn", partial(site.v1, slug, earlier, stream=False))
    arguments = {"message": QUESTION, "conversation_id": conversation}
    site.measure("MCP: one more turn", partial(site.mcp, "tools/call", name=slug, arguments=arguments))
    command = ("run", slug, QUESTION, "--conversation", conversation, "--user", USER)
    site.measure("Command line: one more turn", partial(site.command, *command), once=True)
    read_back(site, site.rest(slug, conversation))
    screens(site, "/runs?conversation={conversation}", conversation=conversation)
    for action in ("export", "erase"):
        asked = partial(site.builder.ok, "POST", f"/end-users/{action}", {"id": USER, "workflow": slug})
        site.measure(f"Builder: {action} the user", asked, once=True)


@case(100_000)
def runs(site: Site, size: int) -> None:
    slug = site.publish(jobs.order_assistant(site.provider))
    since = (datetime.now(UTC) - timedelta(days=31)).strftime("%Y-%m-%dT%H:%M:%SZ")
    stored = site.builder.ok("GET", "/dashboard", since=since)["figures"]["runs"]
    with ProcessPoolExecutor(1, get_context("spawn")) as process:  # Django is set up for one database
        process.submit(growth.fill, site.product.env, size - stored).result()
    unused = site.publish(workflow())
    filters = ("", "?workflow={slug}", "?workflow={unused}", "?status=waiting", "?source=test", "?search=nowhere")
    paths = [f"/{each}{wanted}" for each in ("runs", "conversations") for wanted in filters]
    paths += ["/runs?page=50", "/runs?failed_calls=true", "/runs?figure=slowest", "/reviews", "/reviews?done=true"]
    paths += ["/dashboard?since={since}", "/inbox", "/inbox/news", "/workflows", "/workflows/{slug}/releases"]
    screens(site, *paths, slug=slug, unused=unused, since=since)
    site.measure("Builder: look up a user", partial(site.builder.ok, "POST", "/end-users/look", {"id": "user-2"}))
    site.measure("REST: GET /metrics", lambda: site.api.http.get("/metrics").raise_for_status())
    one_message(site, slug)


@case(200)
def workflows(site: Site, size: int) -> None:
    for _ in range(size - len(site.builder.ok("GET", "/workflows"))):
        site.publish(jobs.order_assistant(site.provider, tools=10))
    screens(site, "/models")
    site.measure("/v1: list the models", lambda: site.api.http.get(f"{site.builder.url}/v1/models").raise_for_status())
    site.measure("MCP: list the tools", partial(site.mcp, "tools/list"))
    editing(site, partial(jobs.order_assistant, site.provider, tools=10))


@case(400)
def approvals(site: Site, size: int) -> None:
    """One user's refunds wait for staff."""
    pay = node("pay", "tool", tool=REFUND[0], arguments=REFUND[1] | {"order": "{{ message }}"})
    slug = site.publish(workflow(pay, tools=[refund(site.provider, confirm="staff")]))
    for _ in range(size - site.builder.ok("GET", "/inbox/news")["count"]):
        run = site.api.run(slug, uuid4().hex, user={"id": USER})
    site.measure("REST: one more", lambda: site.api.run(slug, uuid4().hex, user={"id": USER}))
    site.measure("REST: GET /inbox", partial(site.api.ok, "GET", "/inbox"))
    screens(site, "/inbox", "/inbox/news", "/runs/{run}", run=run["id"])
    site.measure("REST: reject one", partial(site.api.decide, run, "reject"), once=True)


@case(400)
def test_cases(site: Site, size: int) -> None:
    slug = site.publish(jobs.order_assistant(site.provider))
    test_set = site.builder.ok("POST", f"/workflows/{slug}/test-sets", {"name": "Orders"})
    specs = (
        {
            "messages": [{"role": "user", "content": QUESTION}],
            "user": {"id": str(number)},
            "calls": [{"tool": LOOK_UP[0]}],
        }
        for number in range(size)
    )
    file = "\n".join(map(json.dumps, specs))
    upload = partial(site.builder.http.post, f"/test-sets/{test_set}/file", content=file)
    site.measure("Builder: import the cases", lambda: upload().raise_for_status(), once=True)
    site.measure("Command line: run the set", partial(site.command, "eval", slug), once=True)
    [evaluation] = eventually(partial(site.builder.ok, "GET", f"/test-sets/{test_set}/evaluations"))
    paths = ("/test-sets/{set}/cases", "/test-sets/{set}/evaluations", "/evaluations/{evaluation}", "/reviews")
    screens(site, *paths, set=test_set, evaluation=evaluation["id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="case", help=f"any of {', '.join(CASES)} (all)")
    parser.add_argument("--postgres", action="store_true", help="use PostgreSQL, and count its processes too")
    parser.add_argument("--quick", action="store_true", help="one round, with inputs of a fifth of the size")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    with running() as provider:
        for name in options.cases or CASES:
            function, large = CASES[name]
            large //= 5 if options.quick else 1
            sizes, costs = (max(large // SMALLER, 2), large), []
            with new_site(provider, postgres=options.postgres, rounds=1 if options.quick else 3) as site:
                for size in sizes:
                    site.costs = {}
                    function(site, size)
                    costs.append(site.costs)
            print(f"\n### {name}\n")
            head("What", *(f"{what} at {size:,}" for what in ("CPU", "SQL") for size in sizes))
            for title in costs[0]:
                both = [each[title] for each in costs]
                row(
                    title,
                    *(figure(each.milliseconds, "ms") for each in both),
                    *(f"{each.statements:,.0f}" for each in both),
                )


if __name__ == "__main__":
    main()
