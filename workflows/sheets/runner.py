"""The job that runs spreadsheets: it starts the next row. All its state is in SQL.

A row and its run are saved in one transaction, so no crash can start a row twice.
"""

import asyncio
import logging
import time
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.base.values import Json, fingerprint
from workflows.actions import new_runs, resuming
from workflows.models import (
    IS_DUE,
    MOVING,
    POLICIES,
    Audience,
    Conversation,
    Release,
    Run,
    Sheet,
    SheetRow,
    Source,
    Status,
    sources_with,
)
from workflows.runtime.store import budgets, database, lifecycle, plans, waits
from workflows.runtime.store.jobs import JobKind

logger = logging.getLogger(__name__)

AT_ONCE = 5  # over all sheets and workers, so that chats keep most of the workers and of a provider's capacity
MOST_WITH_STAFF = 50  # for each sheet, so that it does not bury the Inbox
FAILURES_TO_PAUSE = 20  # in a row
BETWEEN_ROWS, WHILE_FULL, WHILE_HELD = 0.04, 0.2, 3  # seconds
REST_FACTOR = 4


async def _run_sheets(_: list[Json]) -> None:
    """Starts one row at a time. Where that is slow, the database is busy with chats, so it then rests for longer."""
    while True:
        began = time.monotonic()
        if (pause := await database.run(_advance)) is None:
            break
        await asyncio.sleep(min(max(pause, (time.monotonic() - began) * REST_FACTOR), WHILE_HELD))
    await database.run(carry_on, WHILE_HELD)


RUN_SHEETS = JobKind("run sheets", _run_sheets)


def carry_on(after_seconds: float = 0) -> None:
    if Sheet.objects.filter(state=Sheet.State.RUNNING).exists():
        RUN_SHEETS.add(after_seconds=after_seconds)


def set_state(sheet: Sheet, state: Sheet.State, reason: str = "") -> None:
    sheet.state, sheet.reason, sheet.changed_at = state, reason, timezone.now()
    sheet.save(update_fields=["state", "reason", "changed_at"])


def obstacle(sheet: Sheet) -> str | None:
    """Why the sheet's release may start no run."""
    release = Release.objects.filter(id=sheet.release_id)
    number, is_withdrawn, live = release.values_list("number", "withdrawn", "workflow__live").get()
    if number and (is_withdrawn or not live):
        return t("Its release was withdrawn or unpublished. Cancel it, and upload the file again.")
    return None


@transaction.atomic
def _advance() -> float | None:
    """Starts a row if there is room. Returns how long to wait for the next, or None if no sheet is ready."""
    running = Sheet.objects.filter(state=Sheet.State.RUNNING).select_for_update(no_key=True).order_by("created_at")
    sheets = list(running)
    under_way = Run.objects.filter(IS_DUE, status__in=MOVING, source__in=sources_with(is_bulk=True))
    if sheets and under_way.count() >= AT_ONCE:
        return WHILE_FULL
    if len(sheets) > 1:  # they take turns
        sheets.sort(key=lambda sheet: _last_start(sheet) or sheet.created_at)
    for sheet in sheets:
        if not (row := sheet.rows.filter(state=SheetRow.State.PENDING).order_by("number").first()):
            set_state(sheet, Sheet.State.STARTED)
        elif _is_ready(sheet):
            _take(sheet, row)
            return BETWEEN_ROWS
    return None


def _last_start(sheet: Sheet) -> datetime | None:
    started = sheet.rows.filter(started_at__gte=sheet.created_at).order_by("-started_at")
    return started.values_list("started_at", flat=True).first()


def _is_ready(sheet: Sheet) -> bool:
    if reason := obstacle(sheet) or _keeps_failing(sheet):
        set_state(sheet, Sheet.State.PAUSED, reason)
        return False
    if (reason := _reason_to_hold(sheet)) != sheet.reason:
        sheet.reason = reason
        sheet.save(update_fields=["reason"])
    return not reason


def _keeps_failing(sheet: Sheet) -> str | None:
    latest = sheet.rows.filter(started_at__gte=sheet.changed_at).order_by("-started_at")
    statuses = latest.values_list("run__status", flat=True)[: FAILURES_TO_PAUSE + AT_ONCE]
    if [status for status in statuses if status not in MOVING][:FAILURES_TO_PAUSE] == [
        Status.FAILED
    ] * FAILURES_TO_PAUSE:
        return t("{count} rows failed one after another. Find the cause, and then resume.", count=FAILURES_TO_PAUSE)
    return None


def _reason_to_hold(sheet: Sheet) -> str:
    slug, budget = plans.of_release(sheet.release_id).graph.slug, _budget(sheet)
    if budget and budgets.obstacle(slug, budget // 2, budgets.EVERYONE):
        return t("Half of today's tokens are spent, and the rest are kept for chats. It goes on tomorrow.")
    # This starts from the few waits, where a filter on the sheet would go through all its rows.
    with_staff = SheetRow.objects.filter(run__in=waits.open_for(Audience.STAFF).values("run"))
    if list(with_staff.values_list("sheet", flat=True)).count(sheet.id) >= MOST_WITH_STAFF:
        return t("Many rows wait in the Inbox. It goes on as staff decide them.")
    return ""


def _budget(sheet: Sheet) -> int | None:
    """As for chats, the live release's limit holds at once."""
    live = Release.objects.filter(id=sheet.release_id).values_list("workflow__live", flat=True).get()
    return plans.of_release(live).graph.limits.daily_tokens if live and POLICIES[sheet.source].is_metered else None


def _take(sheet: Sheet, row: SheetRow) -> None:
    try:
        with transaction.atomic():
            if not row.run_id:
                row.run = _new_run(sheet, row)
            elif not resuming.obstacle(run := lifecycle.locked(row.run_id)):  # someone may have resumed it meanwhile
                resuming.queue_again(run)
    except database.UNAVAILABLE:
        raise
    except Refusal as refusal:
        row.problem = str(refusal)
    except Exception:  # one row must not hold up every sheet
        logger.exception("Row %s of sheet %s met a fault in Callboard.", row.number, sheet.id)
        row.problem = t("This met an internal error. The worker's log has the details.")
    row.state = SheetRow.State.STARTED if row.run_id else SheetRow.State.SKIPPED
    row.request, row.started_at = None, timezone.now()
    row.save(update_fields=["run", "problem", "state", "request", "started_at"])


def _new_run(sheet: Sheet, row: SheetRow) -> Run:
    return new_runs.create(
        Source(sheet.source),
        sheet.release_id,
        Conversation(user_id=row.user_id),
        message=row.request["message"],
        inputs=row.request["inputs"],
        user={"id": row.user_id} if row.user_id else {},
        origin={"sheet": str(sheet.id), "row": row.number},
        address=fingerprint("sheet", str(sheet.id)),  # its runs share the sandbox as one user
        budget=_budget(sheet),
        is_restored=sheet.is_restored,
    )
