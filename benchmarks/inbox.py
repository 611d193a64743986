"""The CPU that the Inbox's screen costs the server, with a few waiting items and with 10,000.

Half of the items are approvals and half are hand-overs, each a copy of a real one with a user of its own. One more
conversation has 500 messages. A figure is the median of the rounds.
"""

import argparse
import os
import re
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from functools import partial
from multiprocessing import get_context
from statistics import median
from typing import Any
from uuid import uuid4

import django

from benchmarks.product import Product, serving
from benchmarks.provider import running
from benchmarks.tables import figure, head, row
from tests.support.inbox import at, front_desk, refund_desk
from tests.support.members import Browser
from tests.support.processes import done

FEW, MESSAGES = 100, 500
ROUNDS, TIMES = 5, 10


def multiply(env: dict[str, str], run_ids: list[str], count: int) -> None:
    os.environ |= env | {"DJANGO_SETTINGS_MODULE": "callboard.settings"}
    django.setup()
    from django.db import connection, transaction  # noqa: PLC0415  (Django has to be set up first)
    from django.utils import timezone  # noqa: PLC0415

    from workflows.models import Run  # noqa: PLC0415
    from workflows.runtime.store import statements  # noqa: PLC0415

    originals = [
        (
            run.conversation,
            run,
            run.steps.get(finished_at=None),
            run.messages.first(),
            run.conversation.handovers.first(),
        )
        for run in Run.objects.filter(id__in=run_ids)
    ]
    with transaction.atomic():
        for number in range(count):
            conversation, run, wait, message, handover = map(copy, originals[number % len(originals)])
            conversation.id, conversation.user_id = uuid4(), uuid4().hex[:8]
            run.id, run.conversation_id, run.user = uuid4(), conversation.id, {"id": conversation.user_id}
            wait.id, wait.run_id, wait.lock, wait.started_at = uuid4(), run.id, None, timezone.now()
            for each in filter(None, (message, handover)):
                each.conversation_id, each.run_id, each.waiting_since = conversation.id, run.id, wait.started_at
            for each in filter(None, (conversation, run, wait, message, handover)):
                statements.insert(each)
    if connection.vendor == "postgresql":  # as autovacuum would soon do
        connection.cursor().execute("VACUUM ANALYZE")


def agent_of(product: Product, *flags: str) -> Browser:
    invitation = done("invite", f"{uuid4().hex}@example.com", "--role", "agent", *flags, env=product.env)
    (agent := Browser(product.server.url)).join(re.findall(r"http\S+", invitation)[0])
    return agent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000, help="how many wait (10,000)")
    parser.add_argument("--postgres", action="store_true", help="use PostgreSQL, and count its processes too")
    options = parser.parse_args()
    with running() as provider, serving(postgres=options.postgres) as product:
        slugs = [product.admin.publish(each) for each in (refund_desk(provider), front_desk())]
        approval, long = runs = [product.admin.run(slug, "X7") for slug in slugs]
        agent, limited = agent_of(product), agent_of(product, "--workflow", slugs[0])
        for number in range(MESSAGES // 2):
            agent.ok("POST", at(long, "/messages"), {"text": f"Reply {number}. " * 10})
            product.admin.reply(long, f"Message {number}. " * 10)
        get = partial(agent.ok, "GET")
        measures: dict[str, Any] = {
            "The count, and the newest items": partial(get, "/inbox/news"),
            "The same, for an agent limited to one workflow": partial(limited.ok, "GET", "/inbox/news"),
            "The list": partial(get, "/inbox"),
            "The list, for that agent": partial(limited.ok, "GET", "/inbox"),
            "The list of one's own": partial(get, "/inbox", view="mine"),
            "The list of all conversations": partial(get, "/inbox", view="all"),
            "A search that finds nothing": partial(get, "/inbox", search="nowhere"),
            "A conversation with an approval": partial(get, at(approval)),
            f"Opening one of {MESSAGES} messages": partial(get, at(long)),
            f"All its {MESSAGES} messages": partial(get, at(long), messages=2 * MESSAGES),
            "A reply in it": partial(agent.ok, "POST", at(long, "/messages"), {"text": "Hello."}),
        }
        columns = []
        for more in (FEW - len(runs), options.items - FEW):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:  # Django is set up for one database
                process.submit(multiply, product.env, [run["id"] for run in runs], more).result()
            costs = ([sum(product.cpu_of(work, TIMES).values()) for _ in range(ROUNDS)] for work in measures.values())
            columns.append([figure(median(each), "ms") for each in costs])
        assert get("/inbox/news")["count"] == options.items - 1  # the long conversation was answered
        head("CPU of all processes", f"With {FEW} items", f"With {options.items:,}")
        for cells in zip(measures, *columns, strict=True):
            row(*cells)


if __name__ == "__main__":
    main()
