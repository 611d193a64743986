"""One page of a long list. Nothing is counted, as counting would read the whole table."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from pydantic import BaseModel

Row = TypeVar("Row")

SIZE = 25
LAST_PAGE = 1_000_000


class Page(BaseModel, Generic[Row]):
    rows: list[Row]
    has_more: bool


def page_of(everything: QuerySet[Any], number: int, as_row: Callable[[Any], Row]) -> Page[Row]:
    first = (min(max(number, 1), LAST_PAGE) - 1) * SIZE
    found = list(everything[first : first + SIZE + 1])
    return Page(rows=[as_row(each) for each in found[:SIZE]], has_more=len(found) > SIZE)
