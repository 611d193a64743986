"""Finds a spreadsheet's headings, and says where they or its merged cells may have been misread."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from statistics import median_high

from tools.base.phrases import t
from tools.documents.grid_limits import Line, Merge

SAMPLE_ROWS = 40


def find(lines: list[Line], merges: list[Merge], chosen: int) -> tuple[int, list[str]]:
    """The headings, and the number of the last row that they take up. `chosen` is 0 if nobody has named the row.

    Headings that are merged downwards take up several rows, none of which is data. Each column takes its lowest.
    """
    first = chosen or _first_full_row(lines[:SAMPLE_ROWS])
    across = [each for each in merges if each.top <= first <= each.bottom]
    top = min((each.top for each in across), default=first)
    bottom = chosen or max((each.bottom for each in across), default=first)
    upwards = [cells for number, cells in reversed(lines) if top <= number <= bottom]
    return bottom, [next(filter(None, column), "") for column in zip_longest(*upwards)]


def _first_full_row(lines: list[Line]) -> int:
    """The first row that is about as full as most, which skips a title and notes."""
    counts = [(number, sum(map(bool, cells))) for number, cells in lines]
    usual = median_high([count for _, count in counts] or [0])
    return next((number for number, count in counts if count * 3 >= usual * 2), 0)


def warnings(heading_row: int, columns: list[str], merges: list[Merge]) -> Iterator[str]:
    if any(each.is_wide and each.top == heading_row for each in merges):
        yield t(
            "Row {number} has merged headings. If the next row has headings too, enter its number.", number=heading_row
        )
    if in_data := [each.top for each in merges if heading_row < each.top < each.bottom]:
        yield t(
            "A cell that is merged downwards, as in row {number}, counts in full for each of its rows.",
            number=min(in_data),
        )
    if repeated := [name for name, count in Counter(columns).items() if name and count > 1]:
        yield t("Several columns have the heading {name}. Choose between them yourself.", name=repeated[0])
