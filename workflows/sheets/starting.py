"""Previewing a spreadsheet, and starting it. Nothing is stored until it starts, and the file itself never is."""

import secrets
from dataclasses import dataclass, field
from typing import Literal
from uuid import UUID

from asgiref.sync import async_to_sync
from django.db import transaction
from pydantic import Field

from tools.base.definition import Definition
from tools.base.errors import Conflict, Refusal
from tools.base.phrases import t
from tools.base.values import clean_text, fingerprint
from tools.contract import ToolSpec
from tools.documents import Unreadable, reading
from tools.documents.grid import Grid
from workflows.actions import audit, reach, releases
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine import validation
from workflows.engine.plan import Plan
from workflows.engine.workflow_tool import WorkflowTool
from workflows.models import RowMark, Sheet, SheetRow, Source, Workflow
from workflows.runtime.store import plans
from workflows.sheets import mapping, repeats, runner
from workflows.sheets.mapping import Mapping, Row

MAX_BYTES = 10 * 2**20
RUN_BEFORE = t("The same row has been run before, or is yet to run.")


class Choices(Definition):
    # `live` sends writes. The other two only record them, on the live release or on the draft.
    mode: Literal["live", "shadow", "draft"] = "draft"
    tab: str = ""
    heading_row: int = Field(default=0, ge=0)  # 0 to look for it
    encoding: str = Field(default="", pattern=r"^[\w-]{0,40}$")
    mapping: Mapping | None = None  # none to match columns by their headings
    run_repeats: bool = False


@dataclass
class Preview:
    workflow: Workflow
    release_id: UUID | None  # none for the draft
    plan: Plan
    grid: Grid
    mapping: Mapping
    rows: list[Row]
    writes: list[ToolSpec]  # that its runs may send
    repeated: set[int] = field(default_factory=set)  # the rows' numbers

    def ticket(self) -> str:
        """What starts it. A ticket starts one sheet, and only on the plan that the preview spoke of."""
        return f"{fingerprint(self.plan.as_written())}.{secrets.token_hex(16)}"

    def find_repeats(self) -> None:
        fit = [row for row in self.rows if not row.problem] if self.writes else []
        seen = repeats.taken(self.workflow.id, {row.digest for row in fit})
        for row in fit:
            if row.digest in seen:
                self.repeated.add(row.number)
            seen.add(row.digest)


def preview(principal: Principal, slug: str, content: bytes, choices: Choices) -> Preview:
    principal.require(Permission.TEST)
    found = _read(principal, slug, content, choices)
    found.find_repeats()
    return found


def _read(principal: Principal, slug: str, content: bytes, choices: Choices) -> Preview:
    principal.require(Permission.PUBLISH if choices.mode == "live" else Permission.TEST)
    workflow = releases.workflow_named(principal, slug)
    release_id = None if choices.mode == "draft" else releases.live_id_of(workflow)
    plan = plans.of_release(release_id) if release_id else releases.draft_plan(workflow)
    reach.check_plan(principal, plan)
    if len(content) > MAX_BYTES:
        raise Refusal(t("The file may be at most {limit} MB.", limit=MAX_BYTES // 2**20))
    try:
        grid = async_to_sync(reading.grid)(content, choices.tab, choices.heading_row, choices.encoding)
    except Unreadable as error:
        raise Refusal(str(error)) from None
    chosen = mapping.fitted(choices.mapping, plan) if choices.mapping else mapping.guessed(grid, plan)
    rows = list(mapping.rows(grid, chosen, plan))
    return Preview(workflow, release_id, plan, grid, chosen, rows, _writes(plan) if choices.mode == "live" else [])


def _writes(plan: Plan) -> list[ToolSpec]:
    """A tool that runs a workflow is left out, as that workflow's own writes are listed."""
    found: dict[str, ToolSpec] = {}
    for each in plan.with_inner():
        called = {name for node in validation.all_nodes(each.graph).values() for name in node.tool_names()}
        for name, tool in each.tools.items():
            if name in called and tool.effect != "read" and not isinstance(tool.implementation, WorkflowTool):
                found[name] = tool
    return list(found.values())


def start(principal: Principal, slug: str, content: bytes, choices: Choices, name: str, ticket: str) -> Sheet:
    principal.require(Permission.TEST)
    found = _read(principal, slug, content, choices)
    request = fingerprint(found.workflow.id, principal.name, ticket)
    with transaction.atomic():
        workflow = releases.locked_workflow(
            principal, slug
        )  # so that of two uploads, the second sees the first's marks
        if earlier := Sheet.objects.filter(request=request).first():
            return earlier
        release_id = releases.live_id_of(workflow) if found.release_id else releases.testable_draft_id(principal, slug)
        is_the_same = release_id == found.release_id or not found.release_id
        if not is_the_same or ticket.partition(".")[0] != found.ticket().partition(".")[0]:
            raise Conflict(t("The workflow has changed since the preview. Look at the new preview, and start again."))
        sheet = Sheet.objects.create(
            release_id=release_id,
            source=Source.SHEET if choices.mode == "live" else Source.SHADOW_SHEET,
            name=found.plan.mask(clean_text(name)[:200]),
            columns=found.plan.mask(found.grid.columns),
            request=request,
            by=principal.name,
        )
        count = _save_rows(sheet, found, run_repeats=choices.run_repeats)
        audit.record(principal, "sheet.started", slug, sheet=str(sheet.id), rows=count, mode=choices.mode)
        runner.RUN_SHEETS.add()
    return sheet


def _save_rows(sheet: Sheet, found: Preview, *, run_repeats: bool) -> int:
    if found.writes:
        repeats.replace_harmless(found.workflow.id, {row.digest for row in found.rows if not row.problem})
    if not run_repeats:
        found.find_repeats()
    saved, marks = [], []
    for row in found.rows:
        saved.append(new := SheetRow(sheet=sheet, number=row.number, cells=row.cells, user_id=row.user_id))
        if row.problem or row.number in found.repeated:
            new.state, new.problem = SheetRow.State.SKIPPED, row.problem or RUN_BEFORE
        else:
            new.request = {"message": row.message, "inputs": row.inputs}
            marks.append((row.digest, new))
    if not marks:
        raise Refusal(t("No row can be run. The preview says why."))
    SheetRow.objects.bulk_create(saved, batch_size=repeats.AT_ONCE)
    if found.writes:
        new_marks = (RowMark(workflow_id=found.workflow.id, digest=digest, row_id=row.id) for digest, row in marks)
        RowMark.objects.bulk_create(new_marks, batch_size=repeats.AT_ONCE)
    return len(marks)
