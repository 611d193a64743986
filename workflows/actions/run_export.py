"""Runs as the rows of a table, read a few at a time so that an export of any length needs little memory."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from django.db.models import F, QuerySet
from pydantic import AwareDatetime, Field

from tools.base.values import Json, as_text, clean_text
from workflows.actions import audit, paging
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.models import Run
from workflows.runtime.store import database, run_status

HEADINGS = (
    *("id", "conversation_id", "workflow", "release", "source", "user_id", "created_at", "finished_at", "status"),
    *("message", "inputs", "answer", "output", "error", "writes", "rating", "comment"),
)
IDS_AT_ONCE = 20_000  # many, because a filter can make the database sort all its runs for each look
ROWS_AT_ONCE = 100

Since = Annotated[AwareDatetime, Field(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))]


def table(principal: Principal, runs: QuerySet[Run], slug: str) -> AsyncIterator[list[list[str]]]:
    """The headings, and then batches of rows, the newest first. `runs` must have been found through the principal."""
    principal.require(Permission.RUN, Permission.VIEW_RUNS)
    audit.record(principal, "runs.exported", clean_text(slug)[:64])
    return _batches(runs)


async def _batches(runs: QuerySet[Run]) -> AsyncIterator[list[list[str]]]:
    yield [list(HEADINGS)]
    cursor: str | None = ""
    while cursor is not None:
        ids, cursor = await database.aside(_ids_after, runs, cursor)
        for first in range(0, len(ids), ROWS_AT_ONCE):
            yield await database.aside(_rows, ids[first : first + ROWS_AT_ONCE])


def _ids_after(runs: QuerySet[Run], cursor: str) -> tuple[list[UUID], str | None]:
    rest = runs.filter(paging.after(cursor)).order_by(*paging.NEWEST)
    found = list(rest.values_list("id", "created_at")[:IDS_AT_ONCE])
    last = Run(id=found[-1][0], created_at=found[-1][1]) if len(found) == IDS_AT_ONCE else None
    return [run_id for run_id, _ in found], paging.cursor_at(last) if last else None


def _rows(ids: list[UUID]) -> list[list[str]]:
    runs = Run.objects.filter(id__in=ids).defer("variables", "outcomes", "history", "user", "user_tokens")
    more = runs.annotate(slug=F("release__workflow__slug"), of=F("release__number"), who=F("conversation__user_id"))
    return [
        [
            *map(cell, (str(run.id), str(run.conversation_id), run.slug, run.of, run.source, run.who)),
            *map(cell, (run.created_at, run.finished_at, run.status, run.message, run.inputs or None)),
            *outcome_cells(run).values(),
            *map(cell, (run.rating, run.comment)),
        ]
        for run in more.order_by(*paging.NEWEST)
    ]


def outcome_cells(run: Run) -> dict[str, str]:
    outcome = run_status.outcome(run)
    writes = "\n".join(f"{each['tool']}: {cell(each['title'])}" for each in outcome["writes"])
    return {name: cell(outcome[name]) for name in ("answer", "output", "error")} | {"writes": writes}


def cell(value: Json) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return "" if value is None else as_text(value)
