"""The program that reads one file. It is given a line of JSON and then the file, and answers in JSON."""

import os
import resource
import sys
from base64 import b64encode

from tools.base import stored_phrases
from tools.base.values import Json, load
from tools.documents import document, formats, grid
from tools.documents.document import Unreadable


def main() -> None:
    request = stored_phrases.load(sys.stdin.buffer.readline())
    sys.setrecursionlimit(20_000)  # a page whose tags are never closed nests deeply
    os.nice(10)  # chats come first
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (request["seconds"], request["seconds"] + 1))
    if sys.platform == "linux":  # macOS has no limit on memory that works
        resource.setrlimit(resource.RLIMIT_DATA, (request["memory"], request["memory"]))
    answer = _answer(request, sys.stdin.buffer.read())
    sys.stdout.buffer.write(stored_phrases.dump(answer).encode())


def _answer(request: Json, data: bytes) -> Json:
    try:
        if request.get("is_an_image"):
            from tools.documents import images  # noqa: PLC0415  (a document should not wait for Pillow to load)

            return {"url": images.scaled(data)}
        if "grid" in request:
            return vars(grid.parse(data, *request["grid"]))
        if request.get("makes_a_workbook"):
            from tools.documents import workbooks  # noqa: PLC0415

            return {"content": b64encode(workbooks.written(load(data))).decode()}
        return vars(formats.parse(request["name"], request["media_type"], data))
    except Unreadable as error:
        return {"error": str(error)}
    except (MemoryError, RecursionError):
        return {"error": str(document.too_complex())}


if __name__ == "__main__":
    main()
