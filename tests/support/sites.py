"""What a Callboard of its own needs: an empty database of the kind under test, and perhaps a Redis apart."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg

from callboard import embedded_redis
from tests.support.processes import environment, eventually


def new_site(home, **variables):
    """The environment of its processes."""
    if shared := os.environ.get("DATABASE_URL"):
        name = f"site_{uuid4().hex}"
        with psycopg.connect(shared, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name}")
        variables = {"DATABASE_URL": f"{shared.rpartition('/')[0]}/{name}"} | variables
    return environment(home, **variables)


@contextmanager
def redis_apart():
    """Yields its URL."""
    with tempfile.TemporaryDirectory(prefix="callboard-redis-") as folder:
        socket = Path(folder, "redis.sock")
        with subprocess.Popen(embedded_redis.command(Path(folder), socket)) as process:
            try:
                eventually(socket.exists)
                yield f"unix://{socket}"
            finally:
                process.kill()
