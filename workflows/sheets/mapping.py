"""Turns a file's rows into the requests of runs, by a person's choice of columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tools.base.definition import Definition
from tools.base.errors import Refusal
from tools.base.phrases import join, t
from tools.base.values import Json, dump, fingerprint, strings
from tools.documents.grid import Grid
from tools.masking import Mask
from tools.schema import schemas
from tools.users import VISITOR_PREFIX
from workflows.actions import masking
from workflows.actions.runs import MAX_MESSAGE
from workflows.engine import forms
from workflows.engine.plan import Plan, inputs_schema
from workflows.sheets.cells import Column

_MESSAGE = ("message", "usermessage", "question", "query", "prompt", "text", "消息", "问题", "内容")
_USER = ("userid", "用户id")
_TOTAL = re.compile(r"(?i)(?:(?:grand |sub-? ?)?totals?\b|[合总總小共]\s*[计計])\s*[:：]?(?P<more>.{0,20})")
_SUM = re.compile(r"[\W\d元]*\d[\W元]*")
_LAST_ROWS = 3
_MAX_USER_ID = 256


class Mapping(Definition):
    """Columns are counted from 0."""

    message: int | None = None
    user_id: int | None = None
    inputs: dict[str, int] = {}


@dataclass
class Row:
    """Its cells, message and inputs are masked."""

    number: int
    cells: list[str] = field(default_factory=list)
    message: str = ""
    inputs: dict[str, Json] = field(default_factory=dict)
    user_id: str = ""
    problem: str = ""
    digest: str = ""  # the same for rows that ask for the same


def fields_of(plan: Plan) -> dict[str, Json]:
    return schemas.properties(inputs_schema(plan.graph) or {})


def guessed(grid: Grid, plan: Plan) -> Mapping:
    def plain(name: str) -> str:
        return re.sub(r"[\W_]+", "", name.casefold())

    headings, fields = list(map(plain, grid.columns)), fields_of(plan)

    def column(*names: str) -> int | None:
        """A heading that two columns share matches neither: the wrong `amount` would be paid."""
        return next((headings.index(name) for name in map(plain, names) if name and headings.count(name) == 1), None)

    found = {name: column(name, *strings(schema.get("title"))) for name, schema in fields.items()}
    inputs = {name: place for name, place in found.items() if place is not None}
    message = 0 if len(headings) == 1 and not fields else column(*_MESSAGE)
    return Mapping(message=None if message in inputs.values() else message, user_id=column(*_USER), inputs=inputs)


def fitted(mapping: Mapping, plan: Plan) -> Mapping:
    """Leaves out the inputs that the workflow lacks, as the columns may have been chosen for another version of it."""
    fields = fields_of(plan)
    return mapping.model_copy(update={"inputs": {name: at for name, at in mapping.inputs.items() if name in fields}})


def rows(grid: Grid, mapping: Mapping, plan: Plan) -> Iterator[Row]:
    fields, schema, mask = fields_of(plan), inputs_schema(plan.graph), plan.mask
    places = [each for each in (mapping.message, mapping.user_id, *mapping.inputs.values()) if each is not None]
    if not all(0 <= place < len(grid.columns) for place in places):
        raise Refusal(t("The chosen columns do not fit this file and workflow. Choose the file again."))
    columns = {
        name: (place, Column(fields[name], [cells[place] for _, cells in grid.rows], grid.separator))
        for name, place in mapping.inputs.items()
    }
    text = Column({}, [])
    at_the_foot = {number for number, _ in grid.rows[1:][-_LAST_ROWS:]}
    for number, cells in grid.rows:
        problems: list[str] = []
        message, user_id = (_read(text, cells, at, grid, problems) or "" for at in (mapping.message, mapping.user_id))
        read = {name: _read(column, cells, at, grid, problems) for name, (at, column) in columns.items()}
        inputs = {name: value for name, value in read.items() if value is not None}
        row = Row(number, _masked(mask, grid.columns, cells), mask(message), mask(inputs), user_id[:_MAX_USER_ID])
        if len(cells) > len(grid.columns):
            row.problem = t("It has more cells than there are headings. Put quotes around text with a separator.")
        elif _is_of_totals(cells, is_at_the_foot=number in at_the_foot):  # its sums must not be paid out
            row.problem = t("It looks like a row of totals.")
        elif problems:
            row.problem = join(" ", problems)
        elif not message and not inputs:
            row.problem = t("Its chosen columns are empty.")
        elif len(message) + len(dump(inputs)) > MAX_MESSAGE:
            row.problem = t("It has more than {limit:,} characters.", limit=MAX_MESSAGE)
        elif len(user_id) > _MAX_USER_ID or user_id.startswith(VISITOR_PREFIX) or "\ufffd" in user_id:
            row.problem = t("Its user id is too long, is garbled, or is that of an anonymous visitor.")
        else:
            row.problem = forms.misfit(schema, row.inputs, forms.UNFIT_INPUTS, mask) or ""
        row.digest = masking.keyed(fingerprint(message, inputs, user_id))
        yield row


def _is_of_totals(cells: list[str], *, is_at_the_foot: bool) -> bool:
    """A label with more words, as in `Total refunds`, could be a message. It counts at the foot, beside numbers."""
    label, *others = filter(None, cells)
    if len(cells) == 1 or not (found := _TOTAL.fullmatch(label)):
        return False
    return not found["more"] or (is_at_the_foot and bool(others) and all(_SUM.fullmatch(each[:40]) for each in others))


def _read(column: Column, cells: list[str], place: int | None, grid: Grid, problems: list[str]) -> Json:
    try:
        return column.value(cells[place]) if place is not None and cells[place] else None
    except Refusal as refusal:
        problems.append(t("{place}: {message}", place=grid.columns[place or 0], message=refusal))
        return None


def _masked(mask: Mask, headings: list[str], cells: list[str]) -> list[str]:
    """Each cell goes under its heading, as a name such as `phone` tells the mask what the value is."""
    if not mask:
        return cells
    named = mask([{heading: cell} for heading, cell in zip(headings + [""] * len(cells), cells, strict=False)])
    return [cell for each in named for cell in each.values()]
