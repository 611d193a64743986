"""A throwaway PostgreSQL server."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.processes import free_port


def start(add_cleanup):
    """Returns its URL."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    assert found, "PostgreSQL is not installed."
    folder, port = tempfile.mkdtemp(prefix="callboard-postgres-"), free_port()
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    if owner:
        shutil.chown(folder, owner)

    def pg_ctl(*words):
        subprocess.run([found, "--silent", "-D", "data", *words], cwd=folder, user=owner, check=True)

    add_cleanup(lambda: shutil.rmtree(folder))
    pg_ctl("init", "-o", "--auth=trust --username=callboard --encoding=UTF8 --no-locale --no-sync")
    pg_ctl("start", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}")
    add_cleanup(lambda: pg_ctl("stop", "-m", "immediate"))
    return f"postgres://callboard@127.0.0.1:{port}/postgres"
