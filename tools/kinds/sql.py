"""A tool that runs a fixed query on a database, or the SELECT that a model writes over the tables it is shown."""

import asyncio
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from tools.base.errors import Failure
from tools.base.forms import shown
from tools.base.phrases import join, t
from tools.base.values import Json, dump
from tools.contract import Effect, ToolCall, ToolKind
from tools.http import egress
from tools.sql import address, fixed, running, tables
from tools.sql.connection import Order
from tools.sql.statement import Statement
from tools.templating import templates

MAX_QUESTION = 10_000


class SqlTool(ToolKind):
    """Queries a PostgreSQL, MySQL or SQLite database."""

    kind = "sql"
    title = "SQL query"
    effects = ("read", "write", "idempotent")
    credential_fields = ("password",)
    address_fields = ("database",)

    database: Annotated[
        str,
        shown("Database", "postgres://user@host/name, mysql://user@host/name, or a SQLite file in the data folder."),
    ]
    password: Annotated[str, shown("Password", "A credential typed here is stored as a secret.", widget="template")] = (
        ""
    )
    query: Annotated[
        str | None,
        Field(max_length=100_000),
        shown("Fixed query", "Each value, such as {{ user.id }}, is bound. Put no quotes around it.", widget="prompt"),
    ] = None
    allowed: Annotated[
        list[tables.Table],
        shown("Tables", "In place of a fixed query: the model writes a SELECT over these.", widget="tables"),
    ] = Field(default=[], alias="tables", max_length=100)
    max_rows: Annotated[int, Field(ge=1, le=10_000, strict=True), shown("Most rows", advanced=True)] = 200

    @field_validator("database")
    @classmethod
    def _is_an_address(cls, database: str) -> str:
        address.read(database)
        return database

    @model_validator(mode="after")
    def _has_one_mode(self) -> Self:
        if bool(self._fixed) == bool(self.allowed):
            raise ValueError(t("give either a fixed query, or the tables that the model may ask about"))
        if self.password and not self.origin():
            raise ValueError(t("a SQLite file takes no password"))
        if templates.fields_used(self._fixed and self._fixed.tags, "secrets"):
            raise ValueError(t("a secret belongs in the password, not in the query"))
        if found := list(tables.problems(self.allowed)):
            raise ValueError(join("; ", found))
        return self

    @cached_property
    def _address(self) -> address.Address:
        return address.read(self.database)

    @cached_property
    def _fixed(self) -> fixed.FixedQuery | None:
        return fixed.read(self.query, self._address.engine) if self.query else None

    def origin(self) -> str | None:
        return self._address.origin

    def templates(self) -> Json:
        return [self.password, self._fixed and self._fixed.tags, [table.filter for table in self.allowed]]

    def own_parameters(self) -> Json:
        sql = {"type": "string", "title": "SQL", "description": "One SELECT statement.", "maxLength": MAX_QUESTION}
        return None if self._fixed else {"type": "object", "properties": {"sql": sql}, "required": ["sql"]}

    def notes(self) -> str:
        if self._fixed:
            return ""
        lines = [f"Write one {address.TITLES[self._address.engine]} SELECT, using only these tables and columns:"]
        lines += [table.for_model() for table in self.allowed]
        if filtered := [table.name for table in self.allowed if table.filter]:
            lines.append(f"Only this user's rows are in {', '.join(filtered)}, so do not filter by user.")
        return "\n".join([*lines, f"At most {self.max_rows} rows come back, so count and add up in SQL."])

    def problems(self, arguments: Collection[str]) -> Iterator[str]:
        if self.allowed and "sql" not in arguments:
            yield t("the model's query goes in a parameter called sql: add it, or leave the parameters out")

    def effect_problems(self, effect: Effect) -> Iterator[str]:
        if self.allowed and effect != "read":
            yield t("a model's query can only read, so make the effect read")
        if self._fixed and self._fixed.writes and effect == "read":
            yield t("this query changes data, so make the effect write")

    async def call(self, call: ToolCall) -> Json:
        statement = self._fixed.bound(call.scope) if self._fixed else await asyncio.to_thread(self._asked, call.scope)
        if call.wire is not None:
            call.wire["request"] = f"{statement.text.strip()}\n\n{dump(statement.values)}"
        where = self._address
        ips = await egress.allowed_addresses(where.host, where.port) if where.host else []
        password = templates.render_text(self.password, call.scope)
        order = Order(where, ips, password, call.effect == "read", call.seconds, call.services.installation)
        return await running.run(order, statement, self.max_rows, call)

    def _asked(self, scope: dict[str, Json]) -> Statement:
        from tools.sql import questions  # noqa: PLC0415  (sqlglot is slow to import)

        if not isinstance(sql := scope["args"].get("sql"), str) or len(sql) > MAX_QUESTION:
            raise Failure(t("sql must be one SELECT statement of at most {limit:,} characters.", limit=MAX_QUESTION))
        return questions.confined(sql, self._address.engine, self.allowed, scope)
