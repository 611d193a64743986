"""Checks of what the settings point to."""

import os
import time
from collections import Counter
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection
from django.db.models import Count
from redis import RedisError

from callboard import heartbeat, redis_version, schema
from callboard.doctor import Problem
from tools import secrets
from workflows.runtime.store import jobs, redis

SHORTEST_KEY = 32


def secret_key() -> str:
    if key := os.environ.get("CALLBOARD_SECRET_KEY"):
        if len(key) < SHORTEST_KEY:
            raise Problem("CALLBOARD_SECRET_KEY is short enough to guess. Rotate to one from: openssl rand -hex 32")
        return "It comes from CALLBOARD_SECRET_KEY."
    file = settings.HOME / "secret.key"
    return f"It is in {file}." if file.exists() else "There is none yet. The next start makes one."


def file_storage() -> str:
    if not (place := os.environ.get("CALLBOARD_S3_BUCKET")):
        return f"Files are kept in {settings.HOME / 'storage'}."
    try:
        default_storage.listdir("doctor")
    except Exception as error:  # noqa: BLE001  (S3's errors are not always installed)
        raise Problem(f"S3 cannot be used ({error}). Check CALLBOARD_S3_BUCKET and the AWS_ variables.") from None
    return f"Files are kept in the S3 bucket {place}."


def database() -> str:
    name = connection.settings_dict["NAME"]
    if _is_a_file_yet_to_be_made():  # connecting would make it
        if not Path(name).parent.is_dir() and os.environ.get("DATABASE_URL"):
            raise Problem(f"The folder {Path(name).parent} does not exist. Make it, or correct DATABASE_URL.")
        return f"{name} will be made at the first start."
    try:
        return _sqlite(name) if connection.vendor == "sqlite" else _postgres(name)
    except DatabaseError as error:
        remedy = {
            "sqlite": f"If {name} is damaged, move it aside and restore a backup.",
            "postgresql": "Start PostgreSQL, or correct DATABASE_URL.",
        }
        raise Problem(f"It cannot be used ({str(error).splitlines()[0]}). {remedy[connection.vendor]}") from None


def _is_a_file_yet_to_be_made() -> bool:
    file = Path(connection.settings_dict["NAME"])
    return connection.vendor == "sqlite" and not (file.exists() and file.stat().st_size)


def _sqlite(name: str) -> str:
    if not os.access(name, os.W_OK):
        raise Problem(f"This user cannot write to {name}. Run Callboard as its owner, or use chown.")
    if (verdict := _ask("PRAGMA quick_check(1)")) != "ok":
        raise DatabaseError(verdict)
    return f"SQLite, in {name}."


def _postgres(name: str) -> str:
    if _ask("SHOW transaction_read_only") == "on":
        raise Problem(f"The database {name} is read-only. Point DATABASE_URL at the primary server.")
    return f"PostgreSQL {_ask('SHOW server_version')}, database {name}."


def _ask(query: str) -> object:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]


def _applied() -> set[schema.Migration]:
    return set() if _is_a_file_yet_to_be_made() else schema.applied()


def migrations() -> str:
    applied, known = _applied(), schema.known()
    if applied - known:
        raise Problem("The database is from a newer Callboard. Upgrade, or restore a backup into an empty database.")
    if known - applied:
        raise Problem(f"{len(known - applied)} are not applied yet. `callboard serve` applies them as it starts.")
    return "All are applied."


def stored_secrets() -> str:
    keyring = secrets.whole_keyring()
    if keyring.unreadable:
        raise Problem(
            f"The secret key cannot decrypt {', '.join(sorted(keyring.unreadable))}. Bring back the old "
            "CALLBOARD_SECRET_KEY or secret.key, or set each again with `callboard secret set`."
        )
    return f"All {len(keyring.values)} can be decrypted."


def redis_server() -> str:
    if problem := redis_version.problem():
        raise Problem(problem)
    try:
        redis.blocking_client().ping()
    except (RedisError, ValueError) as error:
        if settings.REDIS_SOCKET:
            raise Problem("The embedded one is not running. Start it with `callboard serve`.") from None
        raise Problem(f"It does not answer ({error}). Start it, or correct REDIS_URL.") from None
    answers = "The embedded one answers" if settings.REDIS_SOCKET else "It answers at REDIS_URL"
    return f"{answers}, as version {redis_version.version(if_hidden='6.2 or later')}."


def workers() -> str:
    deadline = time.monotonic() + 2 * heartbeat.BEAT_SECONDS  # Redis or a worker may have only just started
    while not (alive := heartbeat.workers()):
        if time.monotonic() > deadline:
            raise Problem("None is alive, so runs stay queued. Start `callboard worker` with these same settings.")
        time.sleep(0.5)
    if strangers := sorted({host for host, shares_the_key in alive if not shares_the_key}):
        raise Problem(f"{', '.join(strangers)} has another secret key. Give all the same CALLBOARD_SECRET_KEY.")
    by_host = sorted(Counter(host for host, _ in alive).items())
    return f"Alive on {', '.join(host if count == 1 else f'{host} ({count} workers)' for host, count in by_host)}."


def background_jobs() -> str:
    """A failing job is no problem by itself, as it is tried again and may only wait for another system."""
    failing = jobs.failing().values_list("kind", "error").annotate(Count("id")).order_by("kind")
    lines = [f"{count:,} of the kind '{kind}' failed: {error}" for kind, error, count in failing[:5]]
    return " ".join(lines) or "None has failed."
