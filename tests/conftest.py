"""The tests share one real Callboard (web server, worker and Redis), and its database, with this process."""

import os
import shutil
import tempfile
from types import SimpleNamespace

import django
import pytest

from tests.support.backend import Backend
from tests.support.client import Client
from tests.support.members import new_member
from tests.support.postgres import Postgres


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="start a PostgreSQL server and use it in place of SQLite")


def pytest_configure(config):
    for name in [
        name for name in os.environ if name.startswith(("OPENAI_", "CALLBOARD_", "DATABASE_URL", "REDIS_URL"))
    ]:
        del os.environ[name]
    home = tempfile.mkdtemp(prefix="callboard-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    os.environ |= {"CALLBOARD_HOME": home, "DJANGO_SETTINGS_MODULE": "callboard.settings"}
    os.environ["CALLBOARD_MCP_SERVERS"] = f"{home}/mcp.json"
    os.environ["CALLBOARD_LOCAL_EMBEDDINGS"] = "off"  # or the first document would download the model
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of processes would compile the source anew
    only_hands_out_tests = config.getoption("numprocesses") and not hasattr(config, "workerinput")
    if config.getoption("postgres") and not only_hands_out_tests:
        postgres = Postgres().__enter__()
        config.add_cleanup(postgres.__exit__)
        os.environ["DATABASE_URL"] = postgres.url
    django.setup()

    from hypothesis import settings  # noqa: PLC0415  (pytest has to load its plugin first)

    settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
    settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """With --postgres, only the tests that use the database or need a server of some kind run."""

    def is_wanted(item):
        if item.get_closest_marker("servers"):
            return config.getoption("postgres")
        uses_the_database = "server" in item.fixturenames or item.get_closest_marker("database")
        return not config.getoption("postgres") or (uses_the_database and "browser" not in item.fixturenames)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session")
def server():
    from tests.support.shared_server import SharedServer  # noqa: PLC0415  (Django has to be set up first)

    with SharedServer() as running:
        running.start_worker()
        yield running


@pytest.fixture(scope="session")
def admin(server):
    return Client(server.url, server.new_key("admin"))


@pytest.fixture(scope="session")
def runner(server):
    return Client(server.url, server.new_key("runner"))


@pytest.fixture(scope="session")
def staff(server):
    """A signed-in person in each role."""
    return SimpleNamespace(**{role: new_member(server, role) for role in ("admin", "builder", "viewer", "agent")})


@pytest.fixture
def shop_marks_lifted(staff):
    """The shop example refunds each sample order once, so a test that refunds one frees it for the next test."""
    yield
    for mark in staff.admin.ok("GET", "/marks", tool="refund_order")["rows"]:
        staff.admin.ask("DELETE", f"/marks/{mark['id']}")


@pytest.fixture
def backend():
    with Backend() as running:
        yield running
    assert not running.surprises
