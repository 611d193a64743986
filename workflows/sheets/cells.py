"""Reads a column's cells as the values that an input takes. A cell that could mean two things is refused."""

import re
import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date

from tools import files
from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.base.values import Json, NotJson, as_text, parse, shorten

_TRUTHS = dict.fromkeys(("true", "yes", "y", "1", "是"), True) | dict.fromkeys(("false", "no", "n", "0", "否"), False)
_EXCEL_ERROR = re.compile(r"#(N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+(1[1-9]|[2-9][0-9])")
_AROUND_A_NUMBER = re.compile(r"[$€£¥元]|(?<=[0-9])[ '’](?=[0-9]{3}\b)|^\+")
_NUMBERS = {  # by their decimal sign
    ".": re.compile(r"-?([0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]+)?"),
    ",": re.compile(r"-?([0-9]*|[1-9][0-9]{0,2}(\.[0-9]{3})+)(,[0-9]+)?"),
}
_DATE = re.compile(r"([0-9]{1,4})[-/.年] ?([0-9]{1,2})[-/.月] ?([0-9]{1,4})日?([ T]0?0:00(:00)?)?")

Readings = dict[str, Json]  # a cell's value under each convention that can read it


class Column:
    """A column keeps to one convention, so `31/01/2027` in any row shows what `01/02/2027` means in another."""

    def __init__(self, schema: Json, cells: list[str], separator: str = "") -> None:
        self._schema, self._types = schema, _types(schema)
        self._readings: Callable[[str], Readings] | None = None
        if schema.get("format") == "date":
            self._readings = _as_dates
        elif self._types & {"number", "integer"} and "string" not in self._types:
            self._readings = _as_numbers
        each_read = map(self._readings, set(cells)) if self._readings else ()
        self._conventions = {name for found in each_read if len(found) == 1 for name in found}
        if self._readings is _as_numbers and not separator:  # a workbook's numbers were written with a point
            self._conventions = self._conventions or {"."}
        self._takes_files = files.takes_files({"type": "object", "properties": {"it": schema}})
        self._point_is_decimal = self._readings is _as_numbers and separator == ","

    def value(self, cell: str) -> Json:
        """A cell that cannot be read stays text, for the schema to refuse in its own words."""
        if self._takes_files:
            raise Refusal(t("A spreadsheet cannot give a file."))
        if _EXCEL_ERROR.fullmatch(cell):
            raise Refusal(t("{cell} is a formula's error, and not a value.", cell=cell))
        if _ROUNDED.fullmatch(cell):
            raise Refusal(t("Excel has rounded {cell}. Format the column as text, and enter it again.", cell=cell))
        if found := self._readings and self._readings(cell):
            return self._only_one(cell, found)
        options = {as_text(each).casefold(): each for each in self._schema.get("enum", ())}
        if cell not in self._schema.get("enum", ()) and cell.casefold() in options:
            return options[cell.casefold()]
        if not self._types or "string" in self._types:
            return cell
        if "boolean" in self._types and cell.casefold() in _TRUTHS:
            return _TRUTHS[cell.casefold()]
        with suppress(NotJson):
            if isinstance(value := parse(cell), list) or "array" not in self._types:
                return value
        if "array" in self._types:
            items = self._schema.get("items")
            item = Column(items if isinstance(items, dict) else {}, [], ",")
            return [item.value(each.strip()) for each in re.split(r"[\n|;；、]", cell) if each.strip()]
        return cell

    def _only_one(self, cell: str, found: Readings) -> Json:
        likely = self._conventions or ({"."} if self._point_is_decimal and "," not in cell else set())
        values = {value for name, value in found.items() if name in likely} or set(found.values())
        if len(values) > 1:
            one, other = sorted(map(as_text, values))
            raise Refusal(
                t(
                    "{cell} could be {one} or {other}. Write the one that you mean.",
                    cell=shorten(cell, 40),
                    one=one,
                    other=other,
                )
            )
        return values.pop()


def _types(schema: Json) -> set[str]:
    own = schema.get("type", [])
    alternatives = (each for name in ("anyOf", "oneOf") for each in schema.get(name, ()) if isinstance(each, dict))
    return set([own] if isinstance(own, str) else own).union(*map(_types, alternatives))


def _as_numbers(cell: str) -> Readings:
    text = _AROUND_A_NUMBER.sub("", unicodedata.normalize("NFKC", cell[:400]).replace("−", "-")).strip()
    text = f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text  # as accountants write a debt
    found = {}
    for sign, pattern in _NUMBERS.items():
        if text.strip("-") and len(cell) < 400 and pattern.fullmatch(text):
            whole, _, fraction = (re.sub("[^0-9]", "", part) for part in text.partition(sign))
            digits = f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")
            with suppress(NotJson):
                found[sign] = parse(f"-{digits}" if text.startswith("-") else digits)
    return found


def _as_dates(cell: str) -> Readings:
    for spelling in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            return {"named": date(*time.strptime(re.sub("[-,. ]+", " ", cell), spelling)[:3]).isoformat()}
    if not (parts := _DATE.fullmatch(unicodedata.normalize("NFKC", cell))):
        return {}
    first, second, third = map(int, parts.groups()[:3])
    orders = {"ymd": (first, second, third), "dmy": (third, second, first), "mdy": (third, first, second)}
    found = {}
    for name, (year, month, day) in orders.items():
        with suppress(ValueError):
            if year >= 1000:
                found[name] = date(year, month, day).isoformat()
    return found
