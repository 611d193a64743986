"""The statements that every turn runs, as plain SQL that both SQLite and PostgreSQL take.

The ORM takes several times as long to build one of these as the database takes to run it. Whatever is not on the path
of every turn uses the ORM.
"""

# ruff: noqa: S608  (only names from the models are put into a statement; values are always bound)

import threading
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import Model

from workflows.models import ApiKey, Conversation, Run, Step, Workflow
from workflows.runtime.store import rows
from workflows.runtime.store.rows import M, Values

_thread = threading.local()


def _cursor() -> CursorWrapper:
    """This thread's cursor. It is kept for as long as its connection, as making one costs as much as a statement."""
    cursor: CursorWrapper | None = getattr(_thread, "cursor", None)
    if not cursor or cursor.db.connection is not _thread.connection or cursor.db.closed_in_transaction:
        _thread.cursor, _thread.connection = (cursor := connection.cursor()), connection.connection
    return cursor


def _run(sql: str, parameters: Sequence[Any]) -> int:
    """Returns how many rows the statement changed."""
    (cursor := _cursor()).execute(sql, parameters)
    return int(cursor.cursor.rowcount)


def _found(sql: str, *parameters: Any) -> list[Any]:
    (cursor := _cursor()).execute(sql, parameters)
    found: list[Any] = cursor.fetchall()
    return found


def _one(model: type[M], names: tuple[str, ...], where: str, *parameters: Any) -> M | None:
    sql = f"SELECT {', '.join(rows.columns(model, *names))} FROM {model._meta.db_table} WHERE {where}"
    return next(map(rows.reader(model, *names), _found(sql, *parameters)), None)


def _insert(model: type[Model], new: list[Values], on_conflict: str = "") -> None:
    if len(new) == 1:
        _cursor().execute(_inserting(model, on_conflict), new[0])
    elif new:
        _cursor().executemany(_inserting(model, on_conflict), new)


@cache
def _inserting(model: type[Model], ending: str) -> str:
    names = rows.columns(model)
    return f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) VALUES ({_blanks(names)}) {ending}"


def _blanks(each: Collection[object]) -> str:
    return ", ".join(["%s"] * len(each))


def _time(moment: datetime) -> object:
    return rows.dialect().ops.adapt_datetimefield_value(moment)


def _locking() -> str:
    """A SQLite transaction has locked the whole database."""
    return " FOR NO KEY UPDATE" if rows.dialect().vendor == "postgresql" else ""


def insert(*new: Model) -> None:
    """Inserts rows of one model. An automatic id is not read back."""
    if new:
        _insert(type(new[0]), [rows.values(row) for row in new])
    for row in new:
        row._state.adding = False


def update(row: Run | Conversation, *names: str) -> None:
    changes = " = %s, ".join(rows.columns(type(row), *names))
    _run(f"UPDATE {row._meta.db_table} SET {changes} = %s WHERE id = %s", rows.values(row, *names, "id"))


# Starting a run


def api_key(digest: str) -> ApiKey | None:
    return _one(ApiKey, rows.all_but(ApiKey), "digest = %s", digest)


def workflow_without_its_draft(slug: str) -> Workflow | None:
    return _one(Workflow, rows.all_but(Workflow, "draft"), "slug = %s", slug)


def run_started_under(idempotency: str) -> Run | None:
    return _one(Run, rows.all_but(Run, "outcomes"), "idempotency = %s", idempotency)


def has_a_wait(conversation_id: UUID) -> bool:
    sql = """SELECT 1 FROM workflows_run run JOIN workflows_step step ON step.run_id = run.id
        WHERE run.conversation_id = %s AND run.status IN ('queued', 'running', 'waiting')
        AND step.audience IS NOT NULL AND step.finished_at IS NULL LIMIT 1"""
    return bool(_found(sql, conversation_id.hex))


def queued_runs(sources: Collection[str]) -> list[Any]:
    """Each one's workflow, key, address, user and conversation. The comparison of `due_at` selects its index."""
    sql = f"""SELECT version.workflow_id, talk.key_id, run.address, talk.user_id, talk.id FROM workflows_run run
        JOIN workflows_release version ON version.id = run.release_id
        JOIN workflows_conversation talk ON talk.id = run.conversation_id
        WHERE run.status = 'queued' AND run.due_at > '2000-01-01' AND run.source IN ({_blanks(sources)})"""
    return _found(sql, *sources)


def locked_conversation(conversation_id: UUID) -> Conversation | None:
    return _one(Conversation, rows.all_but(Conversation), f"id = %s{_locking()}", conversation_id.hex)


# Playing it


def locked_run(run_id: UUID) -> Run | None:
    """Locks the run's conversation and then the run, which is the order in which everything takes those locks."""
    where = f"id = (SELECT conversation_id FROM workflows_run WHERE id = %s){_locking()}"
    conversation = _one(Conversation, rows.all_but(Conversation), where, run_id.hex)
    if not conversation:
        return None
    if run := _one(Run, rows.all_but(Run, "outcomes"), f"id = %s{_locking()}", run_id.hex):
        run.conversation = conversation
    return run


def has_a_run_ahead(run: Run) -> bool:
    sql = """SELECT 1 FROM workflows_run
        WHERE conversation_id = %s AND (status = 'running' OR status = 'queued' AND number < %s) LIMIT 1"""
    return bool(_found(sql, run.conversation_id.hex, run.number))


def has_a_queued_run(conversation_id: UUID) -> bool:
    sql = "SELECT 1 FROM workflows_run WHERE conversation_id = %s AND status = 'queued' LIMIT 1"
    return bool(_found(sql, conversation_id.hex))


def renew_lease(run: Run, until: datetime) -> bool:
    """Returns whether the run is still this worker's. Its row then stays locked until the commit."""
    sql = "UPDATE workflows_run SET due_at = %s, recoveries = 0 WHERE id = %s AND fence = %s AND status = 'running'"
    return _run(sql, [_time(until), run.id.hex, run.fence]) == 1


def is_ending(run: Run) -> bool:
    """Whether it was stopped, or staff have taken its conversation since this worker claimed it."""
    sql = "SELECT 1 FROM workflows_run WHERE id = %s AND (ending <> '' OR heard IS NOT NULL)"
    return bool(_found(sql, run.id.hex))


def is_switched_off(tool: str) -> bool:
    return bool(_found("SELECT 1 FROM tools_switchedoff WHERE name = %s", tool))


def save_steps(steps: list[Values]) -> None:
    """A stored step is replaced, so saving again is safe. Another step's lock raises IntegrityError."""
    _insert(Step, steps, _replacing_a_step())


@cache
def _replacing_a_step() -> str:
    changes = ", ".join(f"{name} = excluded.{name}" for name in rows.columns(Step, *rows.all_but(Step, "id", "raw")))
    return f"ON CONFLICT (id) DO UPDATE SET {changes}"


def stored_request_parts(digests: Collection[str]) -> set[str]:
    found = _found(f"SELECT digest FROM workflows_requestpart WHERE digest IN ({_blanks(digests)})", *digests)
    return {digest for (digest,) in found}


def save_request_parts(conversation_id: UUID, parts: Iterable[tuple[str, str, str]]) -> None:
    """Each part is its digest, the previous part's digest, and its body as JSON."""
    sql = """INSERT INTO workflows_requestpart (digest, previous, body, conversation_id) VALUES (%s, %s, %s, %s)
        ON CONFLICT DO NOTHING"""
    _cursor().executemany(sql, [(*part, conversation_id.hex) for part in parts])


# Reporting it


def run_as_it_stands(run_id: UUID) -> Run | None:
    names = ("id", "conversation", "status", "fence", "output", "error", "transcript", "last_event")
    return _one(Run, names, "id = %s", run_id.hex)


# Counting it


def spent_tokens(slug: str, day: date, spenders: Collection[str]) -> dict[str, int]:
    sql = "SELECT spender, tokens FROM workflows_dailytokens WHERE slug = %s AND day = %s AND spender IN "
    return dict(_found(f"{sql}({_blanks(spenders)})", slug, day.isoformat(), *spenders))


def add_tokens(slug: str, day: date, spender: str, tokens: int) -> None:
    sql = """INSERT INTO workflows_dailytokens (slug, day, spender, tokens) VALUES (%s, %s, %s, %s)
        ON CONFLICT (slug, day, spender) DO UPDATE SET tokens = workflows_dailytokens.tokens + excluded.tokens"""
    _run(sql, [slug, day.isoformat(), spender, tokens])


def figures_id(run_id: UUID) -> int:
    return int(_found("SELECT id FROM workflows_runfigures WHERE run_id = %s", run_id.hex)[0][0])
