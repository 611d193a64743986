"""The `callboard` command. Its subcommands are Django management commands."""

import os
import sys
from importlib import import_module
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

COMMANDS = """serve worker run eval import export schema openapi dify knowledge key secret variable user invite backup
    restore doctor"""


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "callboard.settings"
    words = sys.argv[1:]
    if words == ["--version"]:
        print(f"callboard {version('callboard')}")
        return
    try:
        _run(words)
        if sys.stdout:  # None if the command was started with it closed
            sys.stdout.flush()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The output's reader, such as `head`, has gone. Python flushes again as it exits, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)  # what a shell reports for a command that SIGPIPE ended


def _run(words: list[str]) -> None:
    if words[:1] in (["serve"], ["doctor"]):  # these two do not need Django to be set up
        load_command_class("callboard", words[0]).run_from_argv(["callboard", *words])
        return
    django.setup()
    if words in ([], ["help"], ["-h"], ["--help"]):
        print(_overview())
    elif words[0] != "help" and words[0] not in get_commands():
        sys.exit(f"There is no command {words[0]}.\n\n{_overview()}")
    else:
        execute_from_command_line(["callboard", *words])


def _overview() -> str:
    helps = {name: import_module(f"callboard.management.commands.{name}").Command.help for name in COMMANDS.split()}
    lines = [f"  {name:11}{text}" for name, text in helps.items()]
    return "\n".join(["usage: callboard COMMAND [--help]", "", *lines])
