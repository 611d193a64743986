"""PostgreSQL, through psycopg."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import partial

import psycopg
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

from tools.egress import CONNECT_SECONDS
from tools.errors import Unavailable
from tools.sql import installation
from tools.sql.connection import GRACE_SECONDS, Connection, Order, Rejected, Rows
from tools.sql.results import MAX_BYTES, ROW_TOO_LARGE
from tools.sql.statement import Statement

_PARSED = {"bool", "int2", "int4", "int8", "float4", "float8", "numeric", "json", "jsonb", "bytea"}
_OVERSIZE = "callboard_oversize"
# A value can be 1 GB, and the driver would take it whole. So the server fails on such a row, by a cast that must fail.
_SIZE_GUARD = f"""SELECT * FROM (SELECT * FROM ({{}}) AS answer OFFSET 0) AS answer WHERE CASE
    WHEN octet_length(CAST(answer.* AS TEXT)) <= {MAX_BYTES} THEN true
    ELSE CAST('{_OVERSIZE}' || left(CAST(answer.* AS TEXT), 0) AS BOOLEAN) END"""  # noqa: S608


class Database(Connection):
    def __init__(self, order: Order) -> None:
        self._read_only, address = order.read_only, order.address
        try:
            self._link = psycopg.connect(
                host=",".join([address.host] * len(order.ips)),
                hostaddr=",".join(order.ips),
                port=address.port,
                dbname=address.name,
                user=address.user,
                password=order.password,
                passfile=f"{os.devnull}/none",  # the passwords in ~/.pgpass are the operator's
                sslmode=address.sslmode,
                sslrootcert=address.sslrootcert or ("system" if address.sslmode == "verify-full" else None),
                client_encoding="utf8",
                application_name="Callboard tool",
                connect_timeout=CONNECT_SECONDS,
                keepalives_idle=CONNECT_SECONDS,
                tcp_user_timeout=CONNECT_SECONDS * 3000,
                cursor_factory=psycopg.RawCursor,
            )
        except psycopg.Error as error:
            raise Unavailable(f"Could not connect: {error}") from None
        try:
            with self._errors():
                self._begin(order.seconds)
        except BaseException:
            self._link.close()
            raise
        self._cursor = psycopg.RawServerCursor(self._link, "answer") if self._read_only else self._link.cursor()

    def _begin(self, seconds: float) -> None:
        self._link.read_only = self._read_only
        self._link.execute(
            f"SET LOCAL statement_timeout = {int((seconds + GRACE_SECONDS) * 1000)};"
            "SET LOCAL standard_conforming_strings = on; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3;"
            "SET LOCAL jit = off"  # compiling a large query cannot be interrupted
        )
        own = installation.this.tables
        found = self._link.execute("SELECT relname FROM pg_catalog.pg_class WHERE relname = ANY($1)", [list(own)])
        if own <= {name for (name,) in found}:
            raise Unavailable(installation.OWN_DATABASE)
        set_json_loads(partial(json.loads, parse_float=Decimal, parse_int=Decimal), self._link)
        for known in self._link.adapters.types:  # Python's types cannot hold an infinite date, or a month
            if known.name not in _PARSED:
                self._link.adapters.register_loader(known.oid, TextLoader)

    def run(self, statement: Statement) -> tuple[list[str], Rows]:
        text = _SIZE_GUARD.format(statement.text) if self._read_only else statement.text
        with self._errors():
            self._cursor.execute(text, statement.values)
        self.changed = max(self._cursor.rowcount, 0)
        return [column.name for column in self._cursor.description or ()], self._rows()

    def _rows(self) -> Rows:
        with self._errors():
            while self._cursor.description and (batch := self._cursor.fetchmany(25)):
                yield from batch

    def commit(self) -> None:
        try:
            self._link.commit()
        except psycopg.Error as error:
            if (error.sqlstate or "").startswith(("23", "40001", "40P01", "P0")):  # a constraint, conflict or trigger
                raise Rejected(f"The database said: {error.diag.message_primary}") from None
            raise Unavailable(f"The commit was not confirmed: {error}") from None

    def interrupt(self) -> None:
        with suppress(psycopg.Error):
            self._link.cancel_safe(timeout=CONNECT_SECONDS)

    def close(self) -> None:
        self._link.close()
        self._cursor.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Without an error's details, which can quote other rows."""
        try:
            yield
        except psycopg.Error as error:
            if self._link.broken:
                raise Unavailable("The connection to the database broke.") from None
            said = error.diag.message_primary or str(error)
            raise Rejected(ROW_TOO_LARGE if _OVERSIZE in said else f"The database said: {said}") from None
