"""Reads a file in a process of its own, where a parser that hangs, swells or crashes harms nothing else."""

import asyncio
import os
import signal
import sys
from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from tools.base import stored_phrases
from tools.base.event_loop import per_loop
from tools.base.phrases import t
from tools.base.values import Json, dump
from tools.documents import document, formats
from tools.documents.document import Document, Unreadable
from tools.documents.grid import Grid

AT_ONCE = 2
SMALL_TEXT = 2**17  # bytes
WAIT_FACTOR = 5  # The process has a low priority, so on a busy machine it needs longer than its CPU time.

_PACKAGES = Path(__file__).parents[2]
_STARTS_PYTHON = ("PYTHON", "HOME", "LD_", "DYLD_")  # other environment variables may hold the installation's keys
_places = per_loop(lambda: asyncio.Semaphore(AT_ONCE))


async def read(name: str, media_type: str, data: bytes) -> Document:
    """The media type may be empty, and may name a charset. Raises Unreadable."""
    if len(data) > document.MAX_BYTES:
        raise Unreadable(
            t("The file is larger than {limit} MB. Split it into smaller files.", limit=document.MAX_BYTES // 2**20)
        )
    if len(data) <= SMALL_TEXT and formats.needs_no_parser(name, media_type, data):
        return formats.parse(name, media_type, data)  # starting a process would take a thousand times as long
    answer = await _answer_to({"name": name, "media_type": media_type}, data)
    return Document(answer["title"], tuple(answer["pages"]), answer["warning"])


async def scaled_image(data: bytes) -> str:
    """The image as a data URL, small enough for a model. Raises Unreadable."""
    return str((await _answer_to({"is_an_image": True}, data))["url"])


async def grid(data: bytes, tab: str, heading_row: int, encoding: str) -> Grid:
    """A spreadsheet's cells. Raises Unreadable."""
    return Grid(**await _answer_to({"grid": [tab, heading_row, encoding]}, data))


async def workbook_of(batches: AsyncIterator[list[list[str]]]) -> bytes:
    """Rows of text as an .xlsx file. Raises Unreadable."""
    rows = dump([row async for batch in batches for row in batch])
    return b64decode((await _answer_to({"makes_a_workbook": True}, rows.encode()))["content"])


async def _answer_to(request: Json, data: bytes) -> Json:
    async with _places():
        answer = stored_phrases.load(await _ask_process(request, data))
    if "error" in answer:
        raise Unreadable(answer["error"])
    return answer


async def _ask_process(request: Json, data: bytes) -> bytes:
    request = request | {"seconds": document.MAX_SECONDS, "memory": document.MAX_MEMORY}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tools.documents.process"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        cwd=_PACKAGES,
        env={name: value for name, value in os.environ.items() if name.startswith(_STARTS_PYTHON)},
        start_new_session=True,  # Ctrl-C for the worker must not look like a damaged file
    )
    try:
        async with asyncio.timeout(document.MAX_SECONDS * WAIT_FACTOR):
            answer, _ = await process.communicate(stored_phrases.dump(request).encode() + b"\n" + data)
    except TimeoutError:
        raise _too_slow() from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode == -signal.SIGXCPU:
        raise _too_slow()
    if process.returncode:  # native code aborts when it is refused memory, just as it does on a fault
        raise Unreadable(t("Reading stopped, because the file is damaged or needs too much memory."))
    return answer


def _too_slow() -> Unreadable:
    return Unreadable(
        t("Reading took more than {seconds} seconds. Split the file into smaller ones.", seconds=document.MAX_SECONDS)
    )
