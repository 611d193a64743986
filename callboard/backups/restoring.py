"""Puts a backup in place of the database, in one transaction, and makes its unfinished runs safe to go on."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from tempfile import TemporaryFile
from zipfile import ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import F, Model
from redis import RedisError

from callboard import examples, home, schema
from callboard.backups import archive, stored_files
from tools.base.errors import Refusal
from workflows.actions import audit
from workflows.actions.principals import OPERATOR
from workflows.models import Job, Mark, Run, Status, Step
from workflows.runtime.store import marks, redis, waits
from workflows.sheets import managing as sheets
from workflows.triggers import schedules

ROWS_AT_ONCE = 100
# Added to the fence number of each run that could continue. It is more than a run can have used since the backup, so
# the ids of its new events come after any that a client has seen.
FENCES_LOST = 1000


def restore(zipped: ZipFile, manifest: archive.Manifest, *, replace: bool) -> None:
    with _alone(), schema.locked():
        present = _present_tables(replace=replace)
        replaced = _stored_names(present)
        # SQLite changes tables within a transaction only if its checks were switched off before it began.
        with connection.constraint_checks_disabled(), transaction.atomic():
            with _keeping_marks(present):
                _drop(present)
                schema.migrate(manifest.migrations)
                _fill(zipped, manifest)
                schema.migrate()
            _doubt_unfinished_runs()
            sheets.doubt_after_a_restore()
            schedules.skip_missed_ticks()
            audit.record(OPERATOR, "backup.restored", manifest.made_at.isoformat(timespec="seconds"))
            _empty_redis()
            stored_files.restore(zipped, _stored_names(connection.introspection.table_names()), replaced)
            if not os.environ.get("CALLBOARD_SECRET_KEY"):
                home.put_secret_keys_first(settings.HOME, archive.read_keys(zipped))
        examples.remake_databases()


@contextmanager
def _alone() -> Iterator[None]:
    with home.sole_use(settings.HOME) as is_alone:
        if not is_alone or _is_used_from_elsewhere():
            raise Refusal("Callboard is running. Stop every web process and worker first. Nothing was changed.")
        yield


def _is_used_from_elsewhere() -> bool:
    if connection.vendor == "sqlite":
        return False
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
            " AND application_name = current_setting('application_name') AND pid <> pg_backend_pid()"
        )
        return bool(cursor.fetchone())


def _present_tables(*, replace: bool) -> list[str]:
    if not (migrations := schema.applied()):
        return []
    if not migrations <= schema.known():
        raise Refusal("The database is from a newer Callboard. Restore into an empty one. Nothing was changed.")
    existing = connection.introspection.table_names()
    tables = {table: model for table, model in schema.tables_after(migrations).items() if table in existing}
    not_data = (*archive.LEFT_OUT, Job._meta.db_table)  # a worker adds jobs even to an empty database
    if not replace and any(model._base_manager.exists() for t, model in tables.items() if t not in not_data):
        raise Refusal("The database already holds data. Back it up, then add --replace. Nothing was changed.")
    return [*tables, MigrationRecorder.Migration._meta.db_table]


def _stored_names(present: list[str]) -> set[str]:
    tables = schema.tables_after(schema.applied()) if present else {}
    return stored_files.names_in({table: model for table, model in tables.items() if table in present})


@contextmanager
def _keeping_marks(present: list[str]) -> Iterator[None]:
    """Carries over the marks of the database that is replaced. Restoring it undoes no refund made since the backup."""
    fields = ("tool", "digest", "run_id", "call_key", "open_writes", "is_done", "created_at")
    rows = Mark.objects.values(*fields).iterator() if Mark._meta.db_table in present else ()
    with TemporaryFile("w+", encoding="utf-8") as kept:  # there may be millions
        kept.writelines(f"{json.dumps(row, default=str)}\n" for row in rows)
        yield
        kept.seek(0)
        marks.put_back(map(json.loads, kept))


def _drop(tables: list[str]) -> None:
    cascade = "" if connection.vendor == "sqlite" else " CASCADE"
    for table in tables:
        connection.cursor().execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")


def _fill(zipped: ZipFile, manifest: archive.Manifest) -> None:
    tables = schema.tables_after(manifest.migrations)
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")  # migrating made some of them immediate
    try:
        for table, model in tables.items():
            if table not in archive.LEFT_OUT:
                _insert(zipped, model, manifest.columns[table])
        connection.check_constraints()
    except (KeyError, ValueError, TypeError, ValidationError, DataError, IntegrityError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise Refusal(f"The backup's rows do not fit its tables ({reason}). Nothing was changed.") from None
    for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
        connection.cursor().execute(statement)


def _insert(zipped: ZipFile, model: type[Model], columns: list[str]) -> None:
    """Inserts one table's rows with plain SQL, because `bulk_create` would set each `created_at` to now."""
    by_name, quoted = {field.attname: field for field in model._meta.concrete_fields}, connection.ops.quote_name
    fields, table = [by_name[name] for name in columns], model._meta.db_table
    names, blanks = ", ".join(quoted(str(field.column)) for field in fields), ", ".join("%s" for _ in fields)
    rows = (
        [field.get_db_prep_save(field.to_python(value), connection) for field, value in zip(fields, row, strict=True)]
        for row in archive.read_rows(zipped, table)
    )
    with connection.cursor() as cursor:
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            cursor.executemany(f"INSERT INTO {quoted(table)} ({names}) VALUES ({blanks})", batch)  # noqa: S608


def _doubt_unfinished_runs() -> None:
    """Marks the runs that could continue as restored, so that their writes wait for staff.

    An unfinished run may have continued after the backup and made its writes. So may a failed one, if it was resumed.
    """
    could_go_on = Run.objects.exclude(status__in=(Status.SUCCEEDED, Status.CANCELLED))
    could_go_on.update(is_restored=True, fence=F("fence") + FENCES_LOST)
    waits.reopen_unsent_retries(Step.objects.all())


def _empty_redis() -> None:
    """Deletes Callboard's data in Redis, whose sessions and events describe the database being replaced."""
    if settings.REDIS_SOCKET:
        if (settings.HOME / "redis").exists():
            shutil.rmtree(settings.HOME / "redis")
        return
    try:
        keys = redis.blocking_client().scan_iter("callboard*", count=1000)
        while batch := list(islice(keys, 1000)):
            redis.blocking_client().delete(*batch)
    except RedisError:
        raise Refusal("Redis does not answer at REDIS_URL, and has to be emptied. Nothing was changed.") from None
