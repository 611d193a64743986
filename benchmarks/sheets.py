"""Measures a spreadsheet's preview, start and download, and a chat's turn before and while 10,000 rows run."""

import argparse
import re
import statistics
import time
from collections.abc import Callable
from functools import partial

from benchmarks.product import Product, serving
from tests.support import sheets
from tests.support.backend import Backend, says
from tests.support.bundles import assistant, node, parameters, refund
from tests.support.members import Browser
from tests.support.processes import done

TURNS = 100


def measure(product: Product, backend: Backend) -> None:
    person = Browser(product.server.url)
    link = re.findall(r"http\S+", done("invite", "admin@example.com", "--role", "admin", env=product.env))[0]
    assert person.join(link, "admin@example.com").is_success
    backend.script = [says("Noted.")] * 20_000
    chat, bundle = product.admin.publish(assistant(backend)), assistant(backend)
    graph, bundle["tools"] = bundle["workflows"][0], [refund(backend)]
    graph["nodes"][0]["config"]["inputs"] = parameters(order={"type": "string"}, amount={"type": "number"})
    graph["nodes"].append(node("pay", "tool", tool="refund", arguments="{{ inputs }}"))
    graph["edges"].append({"from": "agent", "to": "pay"})
    slug = product.admin.publish(bundle)

    def turns(title: str) -> None:
        times = []
        for _ in range(TURNS):
            began = time.perf_counter()
            assert product.admin.run(chat)["answer"] == "Noted."
            times.append((time.perf_counter() - began) * 1000)
            time.sleep(0.03)
        print(f"{title}: median {statistics.median(times):.0f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.0f} ms")

    def cpu(title: str, work: Callable[[], object]) -> None:
        print(f"{title}: {sum(product.cpu_of(work, 1).values()) / 1000:.2f} s of CPU")

    for count in (100, 10_000):
        content = "message,order,amount\n" + "".join(f"It broke.,A{number},5.50\n" for number in range(count))
        cpu(f"Preview of {count} rows", partial(sheets.preview, person, slug, content))
    turns("A turn, with no sheet")
    ticket = sheets.preview(person, slug, content)["ticket"]
    cpu("Start", partial(sheets.start, person, slug, content, ticket=ticket))
    path, began = "/sheets/" + person.ok("GET", "/sheets")["rows"][0]["id"], time.perf_counter()
    turns("A turn, beside the sheet")
    print(f"Rows a second: {person.ok('GET', path)['counts']['succeeded'] / (time.perf_counter() - began):.0f}")
    person.ok("POST", f"{path}/cancel")
    turns("A turn, after it")
    cpu("Results as CSV", partial(person.ask, "GET", f"{path}/results"))
    cpu("Results for Excel", partial(person.ask, "GET", f"{path}/results", as_workbook=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    with serving(postgres=parser.parse_args().postgres) as running, Backend() as mock:
        measure(running, mock)
