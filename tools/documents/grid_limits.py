"""What every reader of spreadsheets gives, and what they refuse."""

from typing import NamedTuple

from tools.base.phrases import t
from tools.documents.document import Unreadable

MAX_ROWS = 10_000
MAX_COLUMNS = 100

Line = tuple[int, list[str]]  # a row's number, as a spreadsheet shows it, and its cells


class Merge(NamedTuple):
    """Cells that are shown as one."""

    top: int
    bottom: int
    is_wide: bool


def not_a_sheet() -> Unreadable:
    return Unreadable(t("This is not a spreadsheet that can be read. Save it as .xlsx or CSV."))


def too_large() -> Unreadable:
    return Unreadable(
        t("A spreadsheet may have {rows:,} rows and {columns} columns. Split it.", rows=MAX_ROWS, columns=MAX_COLUMNS)
    )
