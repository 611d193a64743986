"""Running a workflow over a spreadsheet. The file is the body of the preview, and again of the start."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from asgiref.sync import async_to_sync
from django.db.models import Q
from django.http import HttpResponse
from pydantic import ValidationError

from callboard.builder.paging import Page, page_of
from callboard.builder.routing import Request, route
from tools.base.errors import Refusal, finding
from tools.base.phrases import join
from tools.base.values import clean_text, shorten
from tools.contract import ToolSpec
from tools.documents import Unreadable, reading
from workflows.actions import run_export
from workflows.actions.permissions import Permission
from workflows.api import downloads
from workflows.files.naming import UNKNOWN
from workflows.models import POLICIES, Sheet, SheetRow
from workflows.sheets import managing, mapping, results, starting
from workflows.sheets.mapping import Mapping
from workflows.sheets.results import RowStatus

ROWS_SHOWN, PROBLEMS_SHOWN, EXCERPT = 5, 50, 200


@dataclass
class SheetWrite:
    tool: str
    approval: Literal["always", "sometimes", "never"]
    rate_limit: str | None


@dataclass
class RowProblem:
    number: int
    problem: str


@dataclass
class SampleRow:
    number: int
    message: str
    inputs: dict[str, str]
    user_id: str


@dataclass
class SheetPreview:
    ticket: str
    tabs: list[str]
    tab: str
    heading_row: int
    columns: list[str]
    first_cells: list[str]
    warning: str
    inputs: list[str]
    mapping: Mapping
    to_run: int
    repeats: int
    unfit: int
    sample: list[SampleRow]
    problems: list[RowProblem]
    writes: list[SheetWrite]
    notifications: list[str]  # the tools that send them
    is_masked: bool


def _choices(text: str) -> starting.Choices:
    try:
        return starting.Choices.model_validate_json(text or "{}")
    except ValidationError as error:
        raise Refusal(join("; ", map(finding, error.errors()))) from None


def _write(tool: ToolSpec) -> SheetWrite:
    if tool.confirm_when and tool.confirm is not False:
        return SheetWrite(tool.name, "sometimes", tool.rate_limit)
    return SheetWrite(
        tool.name, "sometimes" if tool.confirm is None else "always" if tool.confirm else "never", tool.rate_limit
    )


@route("POST", "/workflows/{slug}/sheets/preview", Permission.TEST)
def preview_sheet(request: Request, slug: str, choices: str = "") -> SheetPreview:
    chosen = _choices(choices)
    found = starting.preview(request.auth.principal, slug, request.body, chosen)
    unfit = [row for row in found.rows if row.problem]
    to_run = [row for row in found.rows if not row.problem and (chosen.run_repeats or row.number not in found.repeated)]
    return SheetPreview(
        ticket=found.ticket(),
        tabs=found.grid.tabs,
        tab=found.grid.tab,
        heading_row=found.grid.heading_row,
        columns=found.grid.columns,
        first_cells=[shorten(cell, 30) for cell in found.rows[0].cells],
        warning=found.grid.warning,
        inputs=list(mapping.fields_of(found.plan)),
        mapping=found.mapping,
        to_run=len(to_run),
        repeats=len(found.repeated),
        unfit=len(unfit),
        sample=[
            SampleRow(
                row.number,
                _excerpt(row.message),
                {name: _excerpt(each) for name, each in row.inputs.items()},
                row.user_id,
            )
            for row in to_run[:ROWS_SHOWN]
        ],
        problems=[RowProblem(row.number, row.problem) for row in unfit[:PROBLEMS_SHOWN]],
        writes=list(map(_write, found.writes)),
        notifications=sorted({rule.tool for rule in found.plan.graph.notify if chosen.mode == "live"}),
        is_masked=bool(found.plan.mask),
    )


def _excerpt(value: Any) -> str:
    return shorten(run_export.cell(value), EXCERPT)


@route("POST", "/workflows/{slug}/sheets", Permission.TEST)
def start_sheet(request: Request, slug: str, ticket: str, file_name: str = "", choices: str = "") -> UUID:
    return starting.start(request.auth.principal, slug, request.body, _choices(choices), file_name, ticket).id


@dataclass
class SheetSummary:
    id: UUID
    name: str
    workflow: str
    release: int | None
    sends_writes: bool
    by: str
    created_at: datetime
    state: Literal["running", "paused", "cancelled", "finished"]
    reason: str
    columns: list[str]
    counts: dict[str, int]  # of rows, by their status
    can_be_retried: bool


def _summary(sheet: Sheet) -> SheetSummary:
    counts = results.counts(sheet)
    state: Any = sheet.state
    if state == Sheet.State.STARTED:
        state = "running" if counts["running"] or counts["waiting"] else "finished"
    return SheetSummary(
        id=sheet.id,
        name=sheet.name,
        workflow=managing.slug_of(sheet),
        release=Sheet.objects.filter(id=sheet.id).values_list("release__number", flat=True).first(),
        sends_writes=POLICIES[sheet.source].sends_writes,
        by=sheet.by,
        created_at=sheet.created_at,
        state=state,
        reason=sheet.reason,
        columns=sheet.columns,
        counts=dict(counts),
        can_be_retried=state != "cancelled"
        and counts["failed"] > 0
        and sheet.rows.filter(managing.CAN_BE_RETRIED).exists(),
    )


@route("GET", "/sheets", Permission.VIEW_RUNS)
def list_sheets(request: Request, workflow: str = "", page: int = 1) -> Page[SheetSummary]:
    own = Q(release__workflow__slug=clean_text(workflow)) if workflow else Q()
    return page_of(managing.visible(request.auth.principal).filter(own).order_by("-created_at"), page, _summary)


@route("GET", "/sheets/{sheet_id}", Permission.VIEW_RUNS)
def read_sheet(request: Request, sheet_id: UUID) -> SheetSummary:
    return _summary(managing.get(request.auth.principal, sheet_id))


@dataclass
class SheetLine:
    number: int
    cells: list[str]
    status: RowStatus
    run_id: UUID | None
    result: str
    error: str


def _line(row: SheetRow) -> SheetLine:
    found: Any = results.outcome(row)
    result = _excerpt(found["answer"] or found["output"])
    return SheetLine(row.number, list(map(_excerpt, row.cells)), found["status"], row.run_id, result, found["error"])


@route("GET", "/sheets/{sheet_id}/rows", Permission.VIEW_RUNS)
def list_sheet_rows(
    request: Request, sheet_id: UUID, status: RowStatus | None = None, page: int = 1
) -> Page[SheetLine]:
    return page_of(results.rows(managing.get(request.auth.principal, sheet_id), status), page, _line)


@route("GET", "/sheets/{sheet_id}/results", Permission.VIEW_RUNS)
def download_results(request: Request, sheet_id: UUID, as_workbook: bool = False) -> Any:
    name = managing.get(request.auth.principal, sheet_id).name
    name, table = (
        f"{name.rpartition('.')[0] or name or 'sheet'}-results",
        results.table(request.auth.principal, sheet_id),
    )
    name = " ".join(name.split())
    if not as_workbook:
        return downloads.as_csv(f"{name}.csv", table)
    try:
        content = async_to_sync(reading.workbook_of)(table)
    except Unreadable as error:
        raise Refusal(str(error)) from None
    return HttpResponse(content, UNKNOWN, headers=downloads.headers_for(f"{name}.xlsx"))


@route("POST", "/sheets/{sheet_id}/pause", Permission.TEST)
def pause_sheet(request: Request, sheet_id: UUID) -> None:
    managing.pause(request.auth.principal, sheet_id)


@route("POST", "/sheets/{sheet_id}/resume", Permission.TEST)
def resume_sheet(request: Request, sheet_id: UUID) -> None:
    managing.resume(request.auth.principal, sheet_id)


@route("POST", "/sheets/{sheet_id}/retry", Permission.TEST)
def retry_sheet(request: Request, sheet_id: UUID) -> None:
    managing.retry(request.auth.principal, sheet_id)


@route("POST", "/sheets/{sheet_id}/cancel", Permission.TEST)
def cancel_sheet(request: Request, sheet_id: UUID) -> None:
    managing.cancel(request.auth.principal, sheet_id)


@route("DELETE", "/sheets/{sheet_id}", Permission.TEST)
def delete_sheet(request: Request, sheet_id: UUID) -> None:
    managing.delete(request.auth.principal, sheet_id)
