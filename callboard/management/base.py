"""What Callboard's commands share: a migrated database, and errors as one plain line."""

import sys
from argparse import SUPPRESS
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from callboard import home, schema
from tools import files
from tools.errors import Refusal


class CallboardCommand(BaseCommand):
    requires_system_checks = ()
    needs_database = True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for action in parser._actions:
            if action.dest in (
                "version",
                "verbosity",
                "settings",
                "pythonpath",
                "traceback",
                "no_color",
                "force_color",
            ):
                action.help = SUPPRESS
        return parser

    def execute(self, *args: Any, **options: Any) -> None:
        try:
            if self.needs_database:
                home.use(settings.HOME)
                with schema.locked():
                    schema.migrate()
            super().execute(*args, **options)
        except (Refusal, CommandError) as error:
            sys.exit(str(error))
        except DatabaseError as error:
            sys.exit(f"The database cannot be used: {' '.join(str(error).split())}")
        except KeyboardInterrupt:
            sys.exit(130)


def read_file(name: str) -> bytes:
    """Standard input for -. Reads no more than it takes to see that a file is too large."""
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as source:
            return source.read(files.MAX_BYTES + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {name}: {error.strerror}.") from None
