"""Each process's memory (RSS) along many turns, in conversations of five, with several under way at a time.

Redis keeps a run's events and a conversation's session for a while, so it levels off only once the first ones expire.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import linear_regression

from benchmarks import jobs
from benchmarks.product import Product, Shares, serving
from benchmarks.provider import running
from benchmarks.tables import head, row

SAMPLES, TURNS_A_CONVERSATION = 20, 5


def converse(product: Product, slug: str) -> None:
    conversation_id = None
    for _ in range(TURNS_A_CONVERSATION):
        conversation_id = product.turn(slug, conversation_id)


def endure(product: Product, slug: str, turns: int, at_once: int) -> None:
    roles, began = list(product.resident_megabytes()), time.monotonic()
    conversations = max(turns // SAMPLES // TURNS_A_CONVERSATION, 1)
    between_samples = conversations * TURNS_A_CONVERSATION
    samples: dict[int, Shares] = {}
    head("Turns", "Seconds", "CPU a turn, ms", *(f"{role}, MB" for role in roles), "All, MB")
    with ThreadPoolExecutor(at_once) as users:
        for sample in range(1, SAMPLES + 1):
            cpu = product.cpu_of(lambda: list(users.map(lambda _: converse(product, slug), range(conversations))), 1)
            done, cost = sample * between_samples, sum(cpu.values()) / between_samples
            samples[done] = shares = product.resident_megabytes()
            sizes = (*(shares[role] for role in roles), sum(shares.values()))
            row(f"{done:,}", f"{time.monotonic() - began:.0f}", f"{cost:.1f}", *(f"{size:.1f}" for size in sizes))
    late = list(samples)[SAMPLES // 2 :]
    slopes = [linear_regression(late, [samples[done][role] * 2**20 for done in late]).slope for role in roles]
    row("Bytes a turn, in the second half", "", "", *(f"{round(slope):,}" for slope in (*slopes, sum(slopes))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=20_000, help="how many in all, a multiple of 100 (20000)")
    parser.add_argument("--at-once", type=int, default=8, help="how many are under way at a time (8)")
    options = parser.parse_args()
    with running() as provider, serving() as product:
        endure(product, product.admin.publish(jobs.order_assistant(provider)), options.turns, options.at_once)


if __name__ == "__main__":
    main()
