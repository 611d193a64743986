import sys
from typing import Any

from django.core.management import CommandParser

from callboard.management.base import CallboardCommand
from callboard.terminal import printable
from workflows.actions import variables
from workflows.actions.principals import OPERATOR


class Command(CallboardCommand):
    help = "Sets the variables that templates and addresses read as env.NAME."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        setting = actions.add_parser("set", help="set a variable; releases keep their value until they are published")
        setting.add_argument("name")
        setting.add_argument("value")
        actions.add_parser("list", help="list the variables, and those that are needed and not set")
        actions.add_parser("delete", help="delete a variable").add_argument("name")

    def handle(self, *_: Any, action: str, name: str = "", value: str = "", **__: Any) -> None:
        effects = []
        if action == "set":
            effects = variables.on_setting(name, value)
            variables.store(OPERATOR, name, value, confirmed=True)
            print(f"Set {name}.")
        elif action == "delete":
            variables.delete(OPERATOR, name, confirmed=True)
            effects = [variables.on_deleting(name)]
            print(f"Deleted {name}.")
        else:
            for row in variables.listed(OPERATOR):
                print(f"{row.name}\t{'(not set)' if row.value is None else printable(row.value)}")
        for effect in filter(None, effects):
            print(printable(effect), file=sys.stderr)
