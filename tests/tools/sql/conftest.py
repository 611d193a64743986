"""SQLite is always tested. The servers join in under --postgres, so that `make test` needs neither."""

from contextlib import ExitStack
from functools import cache

import pytest

from tests.support import databases

SHOPS = {"sqlite": databases.sqlite_shop, "postgres": databases.postgres_shop, "mysql": databases.mysql_shop}


def pytest_generate_tests(metafunc):
    if "shop" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("engines")
        metafunc.parametrize("shop", marker.args if marker else list(SHOPS), indirect=True)


def pytest_collection_modifyitems(config, items):
    def needs_a_server(item):
        return hasattr(item, "callspec") and item.callspec.params.get("shop") in ("postgres", "mysql")

    if not config.getoption("postgres"):
        config.hook.pytest_deselected(items=list(filter(needs_a_server, items)))
        items[:] = [item for item in items if not needs_a_server(item)]


@pytest.fixture(scope="session")
def start_shop(tmp_path_factory):
    with ExitStack() as started:
        yield cache(lambda engine: started.enter_context(SHOPS[engine](tmp_path_factory.mktemp(engine))))


@pytest.fixture
def shop(request, start_shop):
    started = start_shop(request.param)
    started.direct(databases.SHOP)
    return started
