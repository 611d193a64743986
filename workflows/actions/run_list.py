"""The runs that a key can follow, the newest first."""

from collections.abc import AsyncIterator
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from tools.base.values import Json
from workflows.actions import paging, releases, run_export
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.models import Release, Run, Status, sources_with
from workflows.runtime.store import run_status

LOOKED_AT_FIRST = 1000


def page(
    principal: Principal, slug: str, status: Status | None, cursor: str, limit: int, conversation_id: UUID | None = None
) -> dict[str, Json]:
    runs = _listed(principal, status, conversation_id)
    releases_of_it = releases.workflow_named(principal, slug, "id").releases.all() if slug else Release.objects.all()
    rest = paging.after(cursor)
    wanted = runs.filter(rest).order_by(*paging.NEWEST).values_list("id", flat=True)
    # A busy workflow fills a page from the latest runs of all. With EXISTS the database starts from those, where a
    # join makes it sort the workflow's whole history.
    latest = Run.objects.filter(rest).order_by(*paging.NEWEST).values("id")[:LOOKED_AT_FIRST]
    ids = list(wanted.filter(Exists(releases_of_it.filter(id=OuterRef("release"))), id__in=latest)[: limit + 1])
    if len(ids) <= limit:
        ids = list((wanted.filter(release__in=releases_of_it) if slug else wanted)[: limit + 1])
    rows = Run.objects.filter(id__in=ids[:limit]).defer("variables", "outcomes", "history", "inputs", "message")
    found = list(rows.order_by(*paging.NEWEST))
    last = found[-1] if found and len(ids) > limit else None
    return {
        "runs": list(map(_described, found)),
        "next": last and paging.cursor_at(last),
    }


def table(
    principal: Principal, slug: str, status: Status | None, conversation_id: UUID | None, since: datetime | None
) -> AsyncIterator[list[list[str]]]:
    runs = _listed(principal, status, conversation_id).filter(Q(created_at__gte=since) if since else Q())
    own = Q(release__workflow=releases.workflow_named(principal, slug, "id")) if slug else Q()
    return run_export.table(principal, runs.filter(own), slug)


def _listed(principal: Principal, status: Status | None, conversation_id: UUID | None) -> QuerySet[Run]:
    """Leaves out builders' tests, and the copies that Callboard makes for a comparison."""
    principal.require(Permission.RUN)
    runs = principal.runs().filter(source__in=sources_with(is_background=False, is_test=False))
    return runs.filter(Q(conversation=conversation_id) if conversation_id else Q(), Q(status=status) if status else Q())


def _described(run: Run) -> dict[str, Json]:
    about = {"source": run.source, "trigger": (run.origin or {}).get("trigger"), "created_at": run.created_at}
    return run_status.description(run, run_status.outcome(run), run_status.pending(run)) | about
