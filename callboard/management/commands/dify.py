import json
import sys
from typing import Any

from django.core.management import CommandParser

from callboard.management.base import CallboardCommand, read_file
from callboard.terminal import printable
from tools.base.values import dump
from workflows.dify import converting
from workflows.dify.report import TOPICS

HEADINGS = {"supply": "To supply before publishing:", "secret": "Keys:", "changed": "Not as it was in Dify:"}


class Command(CallboardCommand):
    help = "Prints an app that was exported from Dify as a bundle."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="the export, or - for standard input")
        parser.add_argument("--model", required=True, metavar="NAME", help="the model that replaces all of the app's")
        parser.add_argument("--slug", default="", help="the workflow's slug; by default it is made from the app's name")

    def handle(self, *_: Any, file: str, model: str, slug: str, **__: Any) -> None:
        converted = converting.convert(read_file(file), model, slug)
        lines: dict[str, list[str]] = {topic: [] for topic in TOPICS}
        for name, place in converted.secret_places.items():
            source = "Its value is in" if name in converted.secret_values else "The export has no value for"
            lines["secret"].append(f"Set a secret with `callboard secret set {name}`. {source} {place}.")
        for remark in converted.remarks:
            lines[remark.topic].append(f"{', '.join(remark.nodes)}: {remark.text}" if remark.nodes else remark.text)
        for topic in (topic for topic in TOPICS if lines[topic]):
            print(HEADINGS[topic], *(printable(f"- {line}") for line in lines[topic]), sep="\n", file=sys.stderr)
        sys.stdout.buffer.write(dump(converted.bundle, json.JSONEncoder(ensure_ascii=False, indent=2)).encode() + b"\n")
