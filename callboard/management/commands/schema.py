import json
import sys
from typing import Any

from callboard.management.plain import PlainCommand
from workflows.actions import bundle_schema


class Command(PlainCommand):
    help = "Prints the JSON Schema of bundles, for an editor."

    def handle(self, *_: Any, **__: Any) -> None:
        sys.stdout.buffer.write(f"{json.dumps(bundle_schema.schema(), ensure_ascii=False, indent=2)}\n".encode())
