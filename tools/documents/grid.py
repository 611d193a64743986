"""Reads one tab of a CSV or Excel file as rows of text under their headings. It runs in the reading process."""

import csv
from collections import Counter
from dataclasses import dataclass

from tools.base.phrases import join, t
from tools.base.values import clean_text
from tools.documents import csv_file, csv_writing, document, grid_headings, plain_text
from tools.documents.document import Unreadable
from tools.documents.grid_limits import MAX_COLUMNS, MAX_ROWS, Line, Merge, not_a_sheet, too_large

_NO_SEPARATOR = "\x1f"  # for a file of one column


@dataclass(frozen=True)
class Grid:
    tabs: list[str]
    tab: str
    heading_row: int
    columns: list[str]  # a column with no heading has a blank one
    rows: list[Line]  # a row of a CSV file may have more cells than there are columns
    separator: str  # blank for a workbook
    warning: str


def parse(data: bytes, tab: str, heading_row: int, encoding: str) -> Grid:
    """Without a `tab` it reads the first that is not empty, and without a `heading_row` it looks for the headings."""
    tabs: list[str] = []
    merges: list[Merge] = []
    separator = ""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from tools.documents import workbooks  # noqa: PLC0415  (a CSV file should not wait for its libraries)

        tabs, tab, lines, merges, warning = workbooks.read(data, tab)
    else:
        text, warning = plain_text.decode(data, f"text/csv; charset={encoding}" if encoding else "")
        if text.lstrip().startswith(("<", "%PDF", "{\\rtf")):
            raise not_a_sheet()
        text, separator = csv_file.with_separator(text)
        lines = _csv_lines(text, separator if csv_file.is_table(text, separator) else _NO_SEPARATOR)
    tidy = ((number, _trimmed(cells)) for number, cells in lines)
    filled = [line for line in tidy if line[1]]
    document.check_length(sum(len(cell) for _, cells in filled for cell in cells))
    heading_row, headings = grid_headings.find(filled, merges, heading_row)
    rows = [(number, cells) for number, cells in filled if number > heading_row and cells != headings]
    if not rows:
        raise Unreadable(t("The file needs a row of headings, and at least one row under it."))
    widths = [len(cells) for _, cells in rows]
    # In a CSV file, a few rows that are wider than the headings have probably lost their quotes.
    width = max(len(headings), Counter(widths).most_common(1)[0][0] if separator and len(rows) > 2 else 0)
    width = width if separator else max(width, *widths)
    if len(rows) > MAX_ROWS or width > MAX_COLUMNS:
        raise too_large()
    rows = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
    columns = [" ".join(each.split())[:200] for each in headings] + [""] * (width - len(headings))
    warning = join(" ", filter(None, [warning, *grid_headings.warnings(heading_row, columns, merges)]))
    return Grid(tabs, tab if tabs else "", heading_row, columns, rows, separator, warning)


def _csv_lines(text: str, separator: str) -> list[Line]:
    lines: list[Line] = []
    try:
        for cells in csv_file.rows(text, separator):
            lines.append((len(lines) + 1, [csv_writing.unguarded(cell) for cell in cells]))
    except csv.Error:
        raise Unreadable(
            t("Row {number} has a stray quote. Save the file again from a spreadsheet.", number=len(lines) + 1)
        ) from None
    return lines


def _trimmed(cells: list[str]) -> list[str]:
    kept = [clean_text(cell).replace("\r\n", "\n").strip().strip("\ufeff\u200b") for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept
