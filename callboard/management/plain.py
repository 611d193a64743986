"""A command that loads nothing of Callboard's, with short help, and errors as one plain line."""

import sys
from argparse import SUPPRESS
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

_DJANGOS_OWN = ("version", "verbosity", "settings", "pythonpath", "traceback", "no_color", "force_color")


class PlainCommand(BaseCommand):
    requires_system_checks = ()

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for action in parser._actions:
            if action.dest in _DJANGOS_OWN:
                action.help = SUPPRESS
        return parser

    def execute(self, *args: Any, **options: Any) -> None:
        try:
            super().execute(*args, **options)
        except CommandError as error:
            sys.exit(str(error))
