from typing import Any

from django.db import connection

from callboard.management.base import CallboardCommand
from workflows.runtime import worker


class Command(CallboardCommand):
    help = "Runs one more worker."

    def handle(self, *_: Any, **__: Any) -> None:
        connection.close()
        worker.main()
