import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.db import DatabaseError, connection

from callboard.backups import archive, restoring
from callboard.management.base import CallboardCommand
from tools import secrets
from workflows.models import FINISHED, Run


class Command(CallboardCommand):
    help = "Puts a backup's data in place, while Callboard is stopped."
    needs_database = False  # it makes the tables itself

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a backup, or - for standard input")
        parser.add_argument("--replace", action="store_true", help="delete the data that is there now, for good")

    def handle(self, *_: Any, file: str, replace: bool, **__: Any) -> None:
        try:
            with _seekable(file) as source, archive.opened(source) as (zipped, manifest):
                restoring.restore(zipped, manifest, replace=replace)
                holds_the_key = bool(archive.read_keys(zipped))
        except OSError as error:
            raise CommandError(f"Cannot use {error.filename or file}: {error.strerror}.") from None
        except DatabaseError as error:
            if type(error) is DatabaseError and connection.vendor == "sqlite":  # the file itself is damaged
                name = connection.settings_dict["NAME"]
                raise CommandError(f"The present database is damaged. Move {name}* aside, then restore.") from None
            raise
        print(f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
        print("Keys that were revoked since, people who were removed and users who were erased are back.")
        if unfinished := Run.objects.exclude(status__in=FINISHED).count():
            print(
                f"Unfinished runs: {unfinished}. They may have made their writes since, "
                "so each write that they come to waits in the Inbox for staff."
            )
        if unreadable := sorted(secrets.whole_keyring().unreadable):
            key = f"the lines of {archive.KEYS} in the backup, a zip file," if holds_the_key else "the key of that time"
            print(
                f"These secrets cannot be read yet: {', '.join(unreadable)}. "
                f"Put {key} in CALLBOARD_OLD_SECRET_KEYS, beside a CALLBOARD_SECRET_KEY, or set them again."
            )


@contextmanager
def _seekable(name: str) -> Iterator[IO[bytes]]:
    with TemporaryFile(dir=settings.HOME) if name == "-" else Path(name).open("rb") as file:
        if name == "-":
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield file
