"""Sends a file so that no browser takes it for a page of ours."""

import asyncio
from collections.abc import AsyncIterator
from typing import IO

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from tools.documents import csv_writing
from workflows.files.naming import UNKNOWN
from workflows.models import File

CHUNK = 2**18
# Any other type is withheld, because a page that fetches a file and makes a blob of it keeps only this one header.
SAFE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")


def response(file: File, content: IO[bytes]) -> StreamingHttpResponse:
    async def chunks() -> AsyncIterator[bytes]:
        with content:
            while chunk := await asyncio.to_thread(content.read, CHUNK):
                yield chunk

    media_type = file.media_type if file.media_type in SAFE_TYPES else UNKNOWN
    return StreamingHttpResponse(chunks(), media_type, headers=headers_for(file.name) | {"Content-Length": file.size})


def as_csv(name: str, batches: AsyncIterator[list[list[str]]]) -> StreamingHttpResponse:
    async def chunks() -> AsyncIterator[bytes]:
        yield csv_writing.BYTE_ORDER_MARK.encode()
        async for rows in batches:
            yield (await asyncio.to_thread(csv_writing.lines, rows)).encode()

    return StreamingHttpResponse(chunks(), "text/csv; charset=utf-8", headers=headers_for(name))


def headers_for(name: str) -> dict[str, object]:
    return {
        "Content-Disposition": content_disposition_header(True, name),
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
