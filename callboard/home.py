"""The data folder: the SQLite database, the secret key and the embedded Redis's files."""

import os
import secrets
import stat
import tempfile
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

_LONGEST_SOCKET_PATH = 100


def folder() -> Path:
    path = Path(os.environ.get("CALLBOARD_HOME") or user_data_path("callboard")).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot write to the data folder {path}: {error.strerror}. Set CALLBOARD_HOME to another."
        ) from None
    return path


def private_file(path: Path) -> Path:
    """Creates the file, if it is missing, so that only its owner can read it."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def secret_key(home: Path) -> str:
    path = home / "secret.key"
    with FileLock(home / "secret.key.lock"), private_file(path).open("r+") as file:
        if not (key := file.read().strip()):
            file.write(key := secrets.token_urlsafe(48))
            file.flush()
            os.fsync(file.fileno())  # stored secrets are lost without it
    return key


def redis_socket(home: Path) -> Path:
    path = home / "redis.sock"
    if len(bytes(path)) <= _LONGEST_SOCKET_PATH and quote(str(path)) == str(path):
        return path
    # The path is too long for a socket, or has characters that a broker URL cannot hold.
    elsewhere = Path("/tmp", f"callboard-{os.getuid()}-{sha256(bytes(home)).hexdigest()[:16]}")  # noqa: S108
    elsewhere.mkdir(mode=0o700, exist_ok=True)
    found = elsewhere.lstat()
    if found.st_uid != os.getuid() or stat.S_IMODE(found.st_mode) != 0o700:
        raise ImproperlyConfigured(f"{elsewhere} is not private to this user. Remove it, or set REDIS_URL.")
    return elsewhere / "redis.sock"
