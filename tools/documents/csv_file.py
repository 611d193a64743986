"""Reads a CSV file, with any of the separators that spreadsheets write. Values stay as they are typed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from tools.documents import document, plain_text, tables
from tools.documents.document import Document

SEPARATORS = "\t;|,"  # the comma is last, so that in `Kettle;1,50` it is a decimal comma
SAMPLE_ROWS = 200

_HINT_FOR_EXCEL = re.compile(r'\A"?sep=."?[\r\n]+')


def parse(data: bytes, media_type: str) -> Document:
    text, warning = plain_text.decode(data, media_type)
    document.check_length(len(text))
    text, separator = with_separator(text)
    with suppress(csv.Error):  # after a stray quote nobody can tell where cells end, so the lines stay as they are
        text = tables.as_text(list(rows(text, separator)))
    return Document("", (text,), warning)


def with_separator(text: str) -> tuple[str, str]:
    """The text without Excel's line that names a separator, and the separator that fits it best."""
    text = _HINT_FOR_EXCEL.sub("", text)
    csv.field_size_limit(document.MAX_CHARACTERS)
    fits = {each: _regularity(text, each) for each in SEPARATORS}
    return text, max(fits, key=fits.__getitem__) if any(fits.values()) else ","


def is_table(text: str, separator: str) -> bool:
    """False for a single column, in which a few cells happen to hold the separator."""
    widths = [len(row) for row in islice(rows(text, separator, strict=False), SAMPLE_ROWS) if row]
    return sum(width > 1 for width in widths) * 2 > len(widths) or (bool(widths) and widths[0] > 1)


def rows(text: str, separator: str, *, strict: bool = True) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows this separator splits into the same number of cells."""
    widths = Counter(len(row) for row in islice(rows(text, separator, strict=False), SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)
