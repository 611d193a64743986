"""How a spreadsheet's rows stand, and their results beside the original columns."""

from collections import Counter
from collections.abc import AsyncIterator
from typing import Literal
from uuid import UUID

from django.db.models import Case, CharField, Count, F, QuerySet, Value, When

from tools.base.phrases import join, t
from tools.base.values import Json
from workflows.actions import audit, run_export
from workflows.actions.principals import Principal
from workflows.models import MOVING, Sheet, SheetRow, Status
from workflows.runtime.store import call_outcomes, database
from workflows.sheets import managing

RowStatus = Literal["pending", "running", "waiting", "succeeded", "failed", "cancelled", "skipped"]

MAX_OUTPUT_COLUMNS = 50
ROWS_AT_ONCE = 100
_STATUS = Case(
    When(state=SheetRow.State.STARTED, run__status__in=MOVING, then=Value("running")),
    When(state=SheetRow.State.STARTED, then=F("run__status")),
    default=F("state"),
    output_field=CharField(),
)
_NOT_NEEDED = ("request", *(f"run__{name}" for name in ("variables", "outcomes", "history", "message", "inputs")))


def counts(sheet: Sheet) -> Counter[str]:
    return Counter(dict(sheet.rows.annotate(status=_STATUS).values_list("status").annotate(Count("id"))))


def rows(sheet: Sheet, status: RowStatus | None = None) -> QuerySet[SheetRow]:
    found = sheet.rows.annotate(status=_STATUS).select_related("run").defer(*_NOT_NEEDED).order_by("number")
    return found.filter(status=status) if status else found


def outcome(row: SheetRow) -> dict[str, str]:
    """A run can succeed though one of its calls failed, and then that call's error is given."""
    found = dict.fromkeys(("answer", "output", "error", "writes"), "")
    if row.run:
        found = run_export.outcome_cells(row.run) | {"error": row.run.error}
        if row.run.has_failed_calls and not row.run.error:
            calls = (call for call in call_outcomes.calls_of(row.run) if not call.is_superseded)
            found["error"] = next((call.error for call in calls if call.error and not call.key.is_in_a_workflow), "")
    if row.is_replaced:
        found["error"] = join(" ", filter(None, [found["error"], t("A later upload has taken over this row.")]))
    return {"status": vars(row)["status"], **found, "error": row.problem or found["error"]}


def table(principal: Principal, sheet_id: UUID) -> AsyncIterator[list[list[str]]]:
    sheet = managing.get(principal, sheet_id)
    audit.record(principal, "sheet.exported", managing.slug_of(sheet), sheet=str(sheet.id))
    return _batches(sheet)


async def _batches(sheet: Sheet) -> AsyncIterator[list[list[str]]]:
    fields, after = await database.aside(_output_fields, sheet), 0
    added = ["status", "answer", "output", "error", "writes", *(f"output.{name}" for name in fields), "run_id"]
    yield [[*sheet.columns, *(f"result.{name}" if name in sheet.columns else name for name in added)]]
    while lines := await database.aside(_lines_after, sheet, after, fields):
        after = max(lines)
        yield list(lines.values())


def _output_fields(sheet: Sheet) -> list[str]:
    """An output that is an object also gets a column for each field."""
    names: dict[str, Json] = {}
    for output in (
        sheet.rows.filter(run__status=Status.SUCCEEDED)
        .order_by("number")
        .values_list("run__output", flat=True)
        .iterator()
    ):
        if isinstance(output, dict) and len(names) < MAX_OUTPUT_COLUMNS:
            names |= dict.fromkeys(output)
    return list(names)[:MAX_OUTPUT_COLUMNS]


def _lines_after(sheet: Sheet, number: int, fields: list[str]) -> dict[int, list[str]]:
    lines, last = {}, len(sheet.columns) - 1
    for row in rows(sheet).filter(number__gt=number)[:ROWS_AT_ONCE]:
        found = outcome(row)
        output = row.run.output if row.run and found["output"] and isinstance(row.run.output, dict) else {}
        parts = (run_export.cell(output.get(name)) for name in fields)
        cells = [*row.cells[:last], ", ".join(row.cells[last:])]  # a row that was too wide keeps all its text
        lines[row.number] = [*cells, *found.values(), *parts, str(row.run_id or "")]
    return lines
