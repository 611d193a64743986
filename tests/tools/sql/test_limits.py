"""Rows, bytes and time, and values that JSON cannot hold."""

import asyncio

import pytest

from tests.support.databases import TABLES
from tests.support.processes import eventually

MANY = ", ".join(f"orders t{n}" for n in range(40))
ENDLESS = f"SELECT sum({' + '.join(f't{n}.id' for n in range(40))}) FROM {MANY}"


def inflated(times):
    """An expression for 10 ** times letters."""
    return "replace(" * times + "'a'" + ", 'a', 'aaaaaaaaaa')" * times


def test_rows_past_the_limit_are_cut_and_their_query_is_stopped(shop):
    assert "cut" not in shop.ask("SELECT id FROM orders", max_rows=2).value
    result = shop.fixed(f"SELECT 1 FROM {', '.join(f'orders t{n}' for n in range(16))}", config={"max_rows": 3})
    assert result.value["rows"] == [[1]] * 3
    assert "first 3" in result.value["cut"]
    eventually(lambda: not shop.running(), seconds=10)


def test_bytes_past_the_limit_are_cut_and_the_model_sees_that(shop):
    result = shop.ask(f"SELECT {inflated(5)} AS a FROM orders a, orders b, orders c, orders d")
    assert len(result.value["rows"]) == 10
    assert "the limit is 1 MB" in result.for_model()


def test_a_huge_row_is_refused(shop):
    huge = "zeroblob(5000000)" if shop.engine == "sqlite" else "repeat('a', 5000000)"
    assert "larger than 1 MB" in shop.fixed(f"SELECT {huge}").error


@pytest.mark.engines("sqlite")
def test_sqlite_has_a_memory_limit(shop):
    doubled = "WITH RECURSIVE t(a) AS (SELECT 'a' UNION ALL SELECT a || a FROM t) SELECT max(length(a)) FROM t"
    assert "too much memory" in shop.ask(doubled).error


def test_a_timeout_stops_the_query(shop):
    assert "timed out" in asyncio.run(shop.sending({"tables": TABLES}, {"sql": ENDLESS}, timeout=1)).error
    eventually(lambda: not shop.running())


def test_cancelling_stops_the_query_and_the_loop_is_free_meanwhile(shop):
    async def cancel():
        call = asyncio.create_task(shop.sending({"tables": TABLES}, {"sql": ENDLESS}, timeout=600))
        await asyncio.to_thread(eventually, shop.running)
        assert not (await shop.sending({"query": "SELECT 1"})).error
        call.cancel()
        await asyncio.wait([call])
        assert call.cancelled()

    asyncio.run(cancel())
    eventually(lambda: not shop.running())


def test_more_calls_than_connections_each_get_their_own_rows(shop):
    async def ask():
        users = [{"id": name} for name in ["ann", "bob"] * 10]
        sql = {"sql": "SELECT max(id) FROM orders"}
        return await asyncio.gather(*(shop.sending({"tables": TABLES}, sql, user, timeout=60) for user in users))

    assert [result.value["rows"] for result in asyncio.run(ask())] == [[[2]], [[3]]] * 10


VALUES = {
    "sqlite": {"1e999": "Infinity", "x'00ff'": r"\x00ff", "CAST(x'ff' AS TEXT)": r"\xff", "char(97, 0)": r"\x6100"},
    "postgres": {
        "'NaN'::float": "NaN",
        "0.12345678901234567890": "0.12345678901234567890",
        "'infinity'::date": "infinity",
        "INTERVAL '1 month'": "1 mon",
        "'\\x00ff'::bytea": r"\x00ff",
        "ARRAY[1.5, NULL]": [1.5, None],
        "ARRAY[DATE '2026-01-02']": ["2026-01-02"],
        """'{"a": [1, 0.12345678901234567890]}'::jsonb""": {"a": [1, "0.12345678901234567890"]},
        "int4range(1, 3)": "[1,3)",
        "true": True,
    },
    "mysql": {
        "0.12345678901234567890": "0.12345678901234567890",
        "x'00ff'": r"\x00ff",
        "TIME '-100:00:01'": "-100:00:01",
        "TIMESTAMP '2026-01-02 03:04:05.678'": "2026-01-02 03:04:05.678",
    },
}


def test_no_value_is_changed_on_its_way_to_json(shop):
    values = {"9007199254740993": "9007199254740993", "0.1": 0.1, "NULL": None} | VALUES[shop.engine]
    assert shop.fixed(f"SELECT {', '.join(values)}").value["rows"] == [list(values.values())]
