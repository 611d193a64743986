import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.backend import calls, says
from tests.support.client import Client
from tests.support.processes import Server, callboard, done, environment, eventually, free_port

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """An admin of a new installation. The docs use plain names, which other tests may take on the shared server."""
    with Server("--no-worker", env=environment(tmp_path_factory.mktemp("home"))) as server:
        for variable in ("MODEL_URL", "ORDERS_URL"):
            done("variable", "set", variable, "https://staging.example.com", env=server.env)
        yield Client(server.url, server.new_key("admin"))


@pytest.mark.parametrize(
    "bundle", [pytest.param(text, id=page.name) for page in PAGES for text in blocks(page, "yaml")]
)
def test_every_bundle_publishes(reader, bundle):
    report = reader.ok("POST", "/bundles?publish=true", content=bundle.encode())
    assert report["models"] or report["tools"] or report["workflows"]


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_every_source_path_exists(page):
    pattern = r"`((?:benchmarks|callboard|frontend|tests|tools|workflows)/[a-z0-9_./]+)`"
    assert [path for path in re.findall(pattern, page.read_text(encoding="utf-8")) if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").rglob("*.md") if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_refund_tutorial_does_what_it_says(admin, backend, tmp_path):
    page, port = ROOT / "docs/start/approved-refund.md", str(free_port())
    bundle = blocks(page, "yaml")[0].replace("9001", port).replace("model: examples", "model: tutorial")
    bundle += f"models: [{{name: tutorial, base_url: '{backend.url}/v1', model: tutorial}}]\n"
    paid = tmp_path / "paid"

    def ask(order, amount, more=""):
        backend.script += [calls(("pay_refund", {"order": order, "amount": amount})), says("That is all.")]
        return callboard("run", "refunds", f"Refund {amount} for order {order}.{more}", "--user", "ada", stdin="y\n")

    def settle(decision, **fields):
        (entry,) = [entry for entry in admin.ok("GET", "/inbox") if entry["tool"] == "pay_refund"]
        run = {"id": entry["run_id"], "pending": [entry]}
        admin.ok("POST", f"/runs/{run['id']}/decisions", json={"id": entry["id"], "decision": decision, **fields})
        eventually(lambda: admin.at_rest(run)["status"] == "succeeded")

    with paid.open("w") as output:
        shop = subprocess.Popen([sys.executable, "-c", blocks(page, "python")[0].replace("9001", port)], stdout=output)
    try:
        done("import", "-", "--publish", stdin=bundle)
        shown = blocks(page, "console")[0].partition("\n")[2]
        assert ask("A1", 40, " I paid with 4111 1111 1111 1111.").stdout == shown + "That is all.\n"
        assert backend.histories[0][-1]["content"].endswith("[masked card].")

        for order, amount, told in [
            ("A2", 900, "more than was paid"),
            ("B7", 10, "another customer's"),
            ("A1", 30, "already"),
        ]:
            assert "Approve" not in ask(order, amount).stdout
            assert told in backend.last_results[0]

        assert "The outcome of pay_refund is unknown" in ask("A3", 25).stderr
        settle("done")

        done("import", "-", "--publish", stdin=bundle.replace("effect: write", "effect: write\n    confirm: staff"))
        assert "waits for staff" in ask("A4", 150).stderr
        assert "A4" not in paid.read_text()
        settle("approve", arguments={"order": "A4", "amount": 120})
    finally:
        shop.kill()
        shop.wait()
    assert paid.read_text() == "Paid 40 for A1 to ada\nPaid 25 for A3 to ada\nPaid 120 for A4 to ada\n"
