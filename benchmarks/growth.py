"""The CPU of all Callboard's processes for a job of the usual size, and for one of ten times that size.

A ratio above 10 means that cost grows faster than the job. A lower one can hide that behind what every run costs, so
the table has a job of size 1 too. A figure is the median of three rounds.
"""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from statistics import median

import django

from benchmarks import dashboard, jobs
from benchmarks.product import Product, serving
from benchmarks.provider import Provider, running
from benchmarks.tables import figure, head, row

MEASURES = ("turns", "nodes", "tools", "bytes", "runs")
ROUNDS = 3


def sizes(usual: int) -> tuple[int, int, int]:
    return 1, usual, 10 * usual


def report(title: str, usual: int, least: float, small: float, large: float) -> None:
    row(title, f"{usual:,}", *(figure(cost, "ms") for cost in (least, small, large)), f"{large / small:.1f}")


def fill(env: dict[str, str], runs: int) -> None:
    os.environ |= env | {"DJANGO_SETTINGS_MODULE": "callboard.settings"}
    django.setup()
    dashboard.fill(runs)


class Growth:
    """Each measure prints its rows."""

    def __init__(self, product: Product, provider: Provider) -> None:
        self.product, self.provider = product, provider
        self.assistant = partial(jobs.order_assistant, provider)
        self.slug = product.admin.publish(self.assistant())
        self._cpu_of(partial(product.turn, self.slug), 10)  # warms up

    def turns(self, usual: int = 10) -> None:
        """Every request repeats the conversation, so the job itself is ten times as large only for the last turn."""

        def conversation(length: int) -> list[float]:
            ids: list[str | None] = [None]
            return [self._cpu_of(lambda: ids.append(self.product.turn(self.slug, ids[-1])), 1) for _ in range(length)]

        costs = list(map(median, zip(*(conversation(10 * usual) for _ in range(ROUNDS)), strict=True)))
        report("Turns in a conversation: its last turn", usual, *(costs[size - 1] for size in sizes(usual)))
        report("Turns in a conversation: all of them", usual, *(sum(costs[:size]) for size in sizes(usual)))

    def nodes(self, usual: int = 50) -> None:
        run = self.product.run
        self._compare("Nodes that test a condition", usual, jobs.chain_of_conditions, run, 5)
        self._compare("Nodes that set a variable", usual, jobs.chain_of_variables, run, 2)
        self._compare("Nodes that make an HTTP request", usual, partial(jobs.chain_of_requests, self.provider), run, 1)

    def tools(self, usual: int = 20) -> None:
        turn = self.product.turn
        self._compare("Tools, of which 20 are offered", usual, lambda size: self.assistant(tools=size), turn, 6)
        self._compare("Tools, all offered", usual, lambda size: self.assistant(tools=size, max_tools=size), turn, 6)

    def bytes(self, usual: int = 100_000) -> None:
        self._compare("Bytes in a result", usual, lambda size: self.assistant(result_bytes=size), self.product.turn, 3)

    def runs(self, usual: int = 3000) -> None:
        """Each size has a server of its own, so that they too can take turns."""

        def cost(product: Product, slug: str) -> float:
            return sum(product.cpu_of(partial(product.turn, slug), 20).values())

        with ExitStack() as stack:
            servers = []
            for size in sizes(usual):
                product = stack.enter_context(serving(postgres=bool(self.product.database_url)))
                servers.append((product, product.admin.publish(self.assistant())))
                with ProcessPoolExecutor(1, get_context("spawn")) as process:  # Django is set up for one database
                    process.submit(fill, product.env, size).result()
            rounds = [[cost(*server) for server in servers] for _ in range(1 + ROUNDS)][1:]
        report("Stored runs: one more turn", usual, *map(median, zip(*rounds, strict=True)))

    def _compare(
        self, title: str, usual: int, bundle_of: Callable[[int], jobs.Bundle], run: Callable[[str], object], times: int
    ) -> None:
        works = [partial(run, self.product.admin.publish(bundle_of(size))) for size in sizes(usual)]
        for work in works:
            work()  # loads the release
        rounds = [[self._cpu_of(work, times) for work in works] for _ in range(ROUNDS)]
        report(title, usual, *map(median, zip(*rounds, strict=True)))

    def _cpu_of(self, work: Callable[[], object], times: int) -> float:
        return sum(self.product.cpu_of(work, times).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="measure", help=f"any of {', '.join(MEASURES)} (all)")
    parser.add_argument("--postgres", action="store_true", help="use PostgreSQL, and count its processes too")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"there is no measure {min(unknown)}")
    with running() as provider, serving(postgres=options.postgres) as product:
        growth = Growth(product, provider)
        head("What grows", "Usual size", "CPU at size 1", "At the usual size", "At ten times that", "Ratio")
        for measure in MEASURES:
            if measure in (options.measures or MEASURES):
                getattr(growth, measure)()


if __name__ == "__main__":
    main()
