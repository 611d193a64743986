"""Writes CSV whose text stays text in a spreadsheet.

CSV cannot say that a cell is text, so a cell that a spreadsheet would run or change gets one character before it.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads the file in the computer's own code page

_SIGNS = "=+\\-@＝＋－＠"
_FORMULA = re.compile(rf"[\s\x00-\x1f\u200b\ufeff]*[{_SIGNS}]")
_NEGATIVE_NUMBER = re.compile(r"-(0|[1-9][0-9]{0,10})(\.[0-9]{1,4})?")
# Where lists are separated by semicolons, Excel ignores the quotes around later cells, and splits them here.
_FORMULA_INSIDE = re.compile(r"""(?<=[;\t\r\n])(?=[ "]*(=|[+\-@][\w.+\-]*[(|]))""")
# Leading zeros, digits that would be rounded or shown as 1.2E+11, and codes such as 12E3 or 3-4, which becomes a date.
_WOULD_CHANGE = re.compile(r"0[0-9]+|(?=(\.?[0-9]){12})[0-9]+(\.[0-9]+)?|[0-9]+[eE][0-9]+|[0-9]{1,2}[-/][0-9]{1,2}")
_GUARD = re.compile(rf"\A'(?=\s*[{_SIGNS}])")
_TEXT_AS_A_FORMULA = re.compile(r'="([^"]*)"')


def lines(rows: Iterable[Sequence[str]]) -> str:
    csv.writer(written := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(map(_guarded, row) for row in rows)
    return written.getvalue()


def _guarded(cell: str) -> str:
    if _WOULD_CHANGE.fullmatch(cell):
        return f"\t{cell}"  # a tab cannot be seen, and before digits it begins no formula
    is_a_formula = _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return _FORMULA_INSIDE.sub("'", f"'{cell}" if is_a_formula else cell)


def unguarded(cell: str) -> str:
    """A cell without the spaces around it, and without the character that `lines` may have put before it.

    Other programs guard `007` as `="007"`, which a spreadsheet shows without the signs around it.
    """
    if formula := _TEXT_AS_A_FORMULA.fullmatch(cell.strip()):
        return formula[1]
    return _GUARD.sub("", cell.strip()).strip()
