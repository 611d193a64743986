"""Finding a spreadsheet, and pausing, resuming, cancelling, retrying or deleting it."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from tools.base.errors import Conflict, NotFound
from tools.base.phrases import t
from workflows.actions import audit, reach
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.models import FINISHED, POLICIES, Run, Sheet, SheetRow, Status
from workflows.runtime.store import events, lifecycle, plans
from workflows.sheets import repeats, runner

State = Sheet.State
CAN_BE_RETRIED = Q(state=SheetRow.State.STARTED, run__status=Status.FAILED, is_replaced=False)


def visible(principal: Principal) -> QuerySet[Sheet]:
    principal.require(Permission.VIEW_RUNS)
    return Sheet.objects.filter(principal.within_reach("release__workflow__slug"))


def get(principal: Principal, sheet_id: UUID) -> Sheet:
    return _among(visible(principal), sheet_id)


def _among(sheets: QuerySet[Sheet], sheet_id: UUID) -> Sheet:
    if sheet := sheets.filter(id=sheet_id).first():
        return sheet
    raise NotFound(t("There is no spreadsheet {sheet_id}.", sheet_id=sheet_id))


def _locked(principal: Principal, sheet_id: UUID) -> Sheet:
    principal.require(Permission.TEST)
    sheet = _among(visible(principal).select_for_update(no_key=True, of=["self"]), sheet_id)
    principal.require(Permission.PUBLISH if POLICIES[sheet.source].sends_writes else Permission.TEST)
    return sheet


def slug_of(sheet: Sheet) -> str:
    return plans.of_release(sheet.release_id).graph.slug


@transaction.atomic
def pause(principal: Principal, sheet_id: UUID) -> None:
    """The rows that are under way finish."""
    if (sheet := _locked(principal, sheet_id)).state == State.RUNNING:
        runner.set_state(sheet, State.PAUSED)
        audit.record(principal, "sheet.paused", slug_of(sheet), sheet=str(sheet.id))


@transaction.atomic
def resume(principal: Principal, sheet_id: UUID) -> None:
    if (sheet := _locked(principal, sheet_id)).state == State.PAUSED:
        _go_on(principal, sheet)
        audit.record(principal, "sheet.resumed", slug_of(sheet), sheet=str(sheet.id))


def _go_on(principal: Principal, sheet: Sheet) -> None:
    reach.check_plan(principal, plans.of_release(sheet.release_id))
    if reason := runner.obstacle(sheet):
        raise Conflict(reason)
    runner.set_state(sheet, State.RUNNING)
    runner.RUN_SHEETS.add()


def retry(principal: Principal, sheet_id: UUID) -> None:
    """Has each failed run resumed at the step that failed, so that no write which took effect is made again."""
    principal.require(Permission.TEST)
    failed = list(get(principal, sheet_id).rows.filter(CAN_BE_RETRIED).values_list("run", flat=True))
    for some in repeats.batches(failed):
        events.forget(*some)  # they end with run.finished. No transaction may wait for Redis.
    with transaction.atomic():
        if (sheet := _locked(principal, sheet_id)).state == State.CANCELLED:
            raise Conflict(t("This spreadsheet was cancelled. Upload the file again to run the rest."))
        if count := sheet.rows.filter(CAN_BE_RETRIED).update(state=SheetRow.State.PENDING):
            if sheet.state != State.PAUSED:
                _go_on(principal, sheet)
            audit.record(principal, "sheet.retried", slug_of(sheet), sheet=str(sheet.id), rows=count)


def cancel(principal: Principal, sheet_id: UUID) -> None:
    """Starts no more rows, and cancels the runs that have not ended. A write that was sent still finishes."""
    with transaction.atomic():
        sheet = _locked(principal, sheet_id)
        pending = sheet.rows.filter(state=SheetRow.State.PENDING)
        repeats.lift_unused(pending)
        pending.filter(run=None).update(state=SheetRow.State.CANCELLED, request=None)
        pending.update(state=SheetRow.State.STARTED)
        if sheet.state != State.CANCELLED:
            runner.set_state(sheet, State.CANCELLED)
            audit.record(principal, "sheet.cancelled", slug_of(sheet), sheet=str(sheet.id))
    for run_id in list(_open_runs(sheet).values_list("id", flat=True)):
        with transaction.atomic():  # thousands may be asleep, and chats must be able to write in between
            lifecycle.stop(lifecycle.locked(run_id))


def _open_runs(sheet: Sheet) -> QuerySet[Run]:
    return Run.objects.filter(sheet_row__sheet=sheet).exclude(status__in=FINISHED)


@transaction.atomic
def delete(principal: Principal, sheet_id: UUID) -> None:
    """Deletes the rows. Their runs stay, as the record of what was done."""
    sheet = _locked(principal, sheet_id)
    if sheet.state in (State.RUNNING, State.PAUSED) or _open_runs(sheet).exists():
        raise Conflict(t("This spreadsheet has rows that have not ended. Cancel it first."))
    repeats.lift_harmless(sheet.id)
    audit.record(principal, "sheet.deleted", slug_of(sheet), sheet=str(sheet.id))
    sheet.delete()


def hold(rows: QuerySet[SheetRow]) -> None:
    """Keeps the rows from starting until the transaction ends."""
    sheets = Sheet.objects.filter(id__in=rows.values("sheet"))
    list(sheets.select_for_update(no_key=True).order_by("created_at").values_list("id"))


def delete_rows(rows: QuerySet[SheetRow]) -> None:
    hold(rows)
    repeats.lift_unused(rows)
    rows.only("id").delete()


def delete_older_than(cutoff: datetime) -> None:
    """Deletes the rows that never ran, and then the empty sheets. The other rows go with their runs."""
    old = Sheet.objects.filter(changed_at__lt=cutoff).exclude(state=State.RUNNING)
    unrun = SheetRow.objects.filter(sheet__in=old, run=None)
    while ids := list(unrun.values_list("id", flat=True)[: repeats.AT_ONCE]):
        with transaction.atomic():
            delete_rows(unrun.filter(id__in=ids))
    old.filter(~Exists(SheetRow.objects.filter(sheet=OuterRef("id")))).delete()


def doubt_after_a_restore() -> None:
    """Rows that the backup has as not started may have been run after it was taken."""
    for sheet in Sheet.objects.filter(state__in=(State.RUNNING, State.PAUSED)):
        Sheet.objects.filter(id=sheet.id).update(is_restored=True)
        reason = t(
            "It was restored from a backup, and its rows may have run since. If you resume, staff settle each write."
        )
        runner.set_state(sheet, State.PAUSED, reason)
