"""The program that holds a SQLite connection. It reads statements, and writes their rows, as lines of JSON."""

import json
import signal
import sqlite3
import sys
from contextlib import closing

MAX_MEMORY = 256 * 2**20


def main(uri: str, seconds: int, max_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.alarm(seconds)  # ends this process even if the worker is gone
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=seconds, isolation_level=None)) as database:
            database.execute(f"PRAGMA hard_heap_limit = {MAX_MEMORY}")
            database.execute("PRAGMA foreign_keys = ON")
            database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            database.set_progress_handler(lambda: 0, 10_000)  # lets Python see a signal while a statement runs
            database.text_factory = _text
            for line in sys.stdin:
                _run(database, line, max_bytes)
    except MemoryError:
        _say(error="out of memory", code="SQLITE_NOMEM")
    except (sqlite3.Error, OverflowError) as error:
        _say(error=str(error), code=getattr(error, "sqlite_errorname", ""))


def _run(database: sqlite3.Connection, line: str, max_bytes: int) -> None:
    cursor = database.execute(*json.loads(line))
    _say(columns=[column[0] for column in cursor.description or ()])
    for row in cursor:
        if sum(len(value) for value in row if isinstance(value, str | bytes)) > max_bytes:
            _say(error="too large", code="SQLITE_TOOBIG")
            return
        _say(row=row)
    _say(changed=database.execute("SELECT changes()").fetchone()[0])


def _text(stored: bytes) -> str | bytes:
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored


def _say(**reply: object) -> None:
    print(json.dumps(reply, default=lambda blob: rf"\x{blob.hex()}"), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
