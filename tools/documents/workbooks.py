"""Reads the cells of a workbook's tab, and writes a workbook of text. Both run in the reading process.

anydoc gives cells as they are shown, so a refund of 12.5 in a column without decimals would be 13. openpyxl gives their
values, so it reads .xlsx. anydoc reads the older formats, with a warning.
"""

import io
import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import anydoc
import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from tools.base.phrases import t
from tools.documents import document, office, ooxml
from tools.documents.grid_limits import MAX_COLUMNS, MAX_ROWS, Line, Merge, not_a_sheet, too_large

# The tabs' names, the one that was read, its rows, its merged cells, and a warning.
Reading = tuple[list[str], str, list[Line], list[Merge], str]

_WORDS_IN_A_FORMAT = r'"[^"0]*"|\\[^0]|[-() ]'
_ID_FORMAT = re.compile(rf"(?=.*00)(?:0|{_WORDS_IN_A_FORMAT})*0")


def read(data: bytes, tab: str) -> Reading:
    found = anydoc.format_from_bytes(data)
    if found == "xlsx" and data.startswith(b"PK"):
        return _read_xlsx(data, tab)
    if found and found not in ("xlsx", "ods"):
        raise not_a_sheet()
    tabs = office.tabs(data)
    tab = tab if tab in tabs else next(iter(tabs), "")
    warning = t("Cells were read as they are shown, perhaps rounded. For exact numbers, save the file as .xlsx.")
    return list(tabs), tab, list(enumerate(tabs.get(tab, []), 1)), [], warning


def _read_xlsx(data: bytes, tab: str) -> Reading:
    try:
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001  (openpyxl lets every error of its parsers through)
        raise document.damaged() from None
    shown = [each for each in book.worksheets if each.sheet_state == "visible"]
    tabs = {each.title: each for each in shown if each.max_row > 1}
    if not tabs:
        return [], "", [], [], ""
    sheet = tabs.get(tab) or next(iter(tabs.values()))
    hidden = [range(each.min or 0, (each.max or 0) + 1) for each in sheet.column_dimensions.values() if each.hidden]
    rows: dict[int, dict[int, str]] = {}
    # `iter_rows` would make every cell up to the last one that has a style, which can be a billion.
    for (number, column), cell in sheet._cells.items():
        if cell.value is not None:
            rows.setdefault(number, {})[column] = _text(cell.value, cell.number_format)
    merges = []
    for merged in sheet.merged_cells.ranges:  # a cell that is merged downwards holds for each of its rows
        if text := rows.get(merged.min_row, {}).get(merged.min_col):
            merges.append(Merge(merged.min_row, merged.max_row, merged.max_col > merged.min_col))
            for number in rows.keys() & range(merged.min_row, min(merged.max_row, merged.min_row + MAX_ROWS) + 1):
                rows[number][merged.min_col] = text
    used = {column for cells in rows.values() for column in cells}
    columns = sorted(column for column in used if not any(column in span for span in hidden))
    numbers = sorted(number for number in rows if not sheet.row_dimensions[number].hidden)
    if len(columns) > MAX_COLUMNS:
        raise too_large()
    lines = [(number, [rows[number].get(column, "") for column in columns]) for number in numbers]
    return list(tabs), sheet.title, lines, merges, ooxml.warning_for_workbook(data)


def _text(value: Any, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if abs(value) >= 10**15:  # Excel has kept only 15 of its digits
            return f"{value:.14E}"
        digits = f"{Decimal(f'{value:.15g}'):f}"
        return _as_an_id(digits, number_format) if digits.isdigit() and _ID_FORMAT.fullmatch(number_format) else digits
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value).replace("_x000D_", "\r")  # how Excel saves a carriage return, which openpyxl leaves as it is


def _as_an_id(digits: str, number_format: str) -> str:
    """As Excel shows it: 42 is `SO-0042` in the format `"SO"-0000`. The first zero takes the digits that are over."""
    places = number_format.count("0")
    digits = digits.zfill(places)
    first = len(digits) - places + 1
    parts = iter([digits[:first], *digits[first:]])
    return re.sub("0", lambda _: next(parts), re.sub(r'["\\]', "", number_format))


def written(rows: list[list[str]]) -> bytes:
    """Every cell is text, so none is a formula, and digits stay as they are."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", re.sub("[\ufffe\uffff]", "", text)))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in rows:
        sheet.append([text_cell(text) if text else None for text in row])
    book.save(saved := io.BytesIO())
    return saved.getvalue()
