"""The lists of runs and conversations."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left
from ninja import Query, Schema
from pydantic import Field

from callboard.builder.paging import Page, page_of
from callboard.builder.routing import Request, route
from tools.base.values import clean_text
from workflows.actions import run_export
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.api import downloads
from workflows.models import HAS_NOT_SUCCEEDED, IS_NOT_LIVE, Conversation, Run, Source, Status, sources_with
from workflows.monitoring.scope import Figure, Scope, order_for

EXCERPT = 200


class Filters(Schema):
    workflow: str = ""
    status: Status | None = None
    failed_calls: bool = False  # only the runs in which a tool call failed
    source: Literal["live", "test"] | None = None
    search: str = Field("", max_length=300)  # in the message, or a whole user id
    conversation: UUID | None = None
    since: run_export.Since | None = None
    whole: bool = False  # leaves out nodes that were run alone
    figure: Figure | None = None  # the runs behind this figure of the dashboard
    release: UUID | None = None
    tool: str = ""
    page: int = 1

    @property
    def rare(self) -> Q:
        """Conditions that the filters imply, and that have an index of the few runs that meet them. May be empty."""
        implied = (
            HAS_NOT_SUCCEEDED if self.status not in (None, Status.SUCCEEDED) else Q(),
            IS_NOT_LIVE if self.source == "test" else Q(),
            Q(has_failed_calls=True) if self.failed_calls else Q(),
        )
        return Q(*filter(None, implied))

    def conversations(self, principal: Principal) -> QuerySet[Conversation]:
        """The conversations with a run that passes the filters. The search starts from the runs if they are few."""
        runs = self.runs(principal)
        if self.rare:
            return Conversation.objects.filter(id__in=runs.values("conversation"))
        own = Q(release__workflow__slug=clean_text(self.workflow)) if self.workflow else Q()
        return Conversation.objects.filter(own, Exists(runs.filter(conversation=OuterRef("id"))))

    def runs(self, principal: Principal) -> QuerySet[Run]:
        words = clean_text(self.search.strip())
        wanted: dict[str, Any] = {
            "release__workflow__slug": clean_text(self.workflow) or None,
            "status": self.status,
            "source__in": self.source and sources_with(is_test=self.source == "test"),
            "conversation": self.conversation,
            "created_at__gte": self.since,
        }
        runs = principal.visible_runs()
        if self.figure or self.release or self.tool:
            scope = Scope(clean_text(self.workflow), self.release, clean_text(self.tool), self.since, principal.slugs)
            runs &= scope.behind(self.figure or "all")
        else:
            runs = runs.filter(source__in=sources_with(is_background=False))
        runs = runs.filter(self.rare, **{name: value for name, value in wanted.items() if value is not None})
        runs = runs.exclude(source=Source.NODE_TEST) if self.whole else runs
        return runs.filter(Q(message__icontains=words) | Q(conversation__user_id=words)) if words else runs


@dataclass
class RunRow:
    id: UUID
    status: Status
    has_failed_calls: bool
    excerpt: str
    workflow: str
    user_id: str
    tester: int | None
    origin: Any  # the `node` that was run alone, or the `trigger`
    created_at: datetime
    finished_at: datetime | None


@route("GET", "/runs", Permission.VIEW_RUNS)
def list_runs(request: Request, filters: Query[Filters]) -> Page[RunRow]:
    rows = filters.runs(request.auth.principal).values(
        *("id", "status", "has_failed_calls", "origin", "created_at", "finished_at"),
        excerpt=Left("message", EXCERPT),
        workflow=F("release__workflow__slug"),
        user_id=F("conversation__user_id"),
        tester=F("conversation__tester"),
    )
    ordered = rows.order_by(order_for(filters.figure))
    return page_of(ordered, filters.page, lambda row: RunRow(**row | {"status": Status(row["status"])}))


@route("GET", "/runs.csv", Permission.VIEW_RUNS)
def export_runs(request: Request, filters: Query[Filters]) -> Any:
    principal = request.auth.principal
    return downloads.as_csv("runs.csv", run_export.table(principal, filters.runs(principal), filters.workflow))


@dataclass
class ConversationRow:
    id: UUID
    excerpt: str
    workflow: str
    user_id: str
    tester: int | None
    runs_started: int
    created_at: datetime


@route("GET", "/conversations", Permission.VIEW_RUNS)
def list_conversations(request: Request, filters: Query[Filters]) -> Page[ConversationRow]:
    """The conversations with a run that passes the filters."""
    own = Run.objects.filter(conversation=OuterRef("id"))
    rows = filters.conversations(request.auth.principal).values(
        *("id", "user_id", "tester", "runs_started", "created_at"),
        excerpt=Left(Subquery(own.order_by("number").values("message")[:1]), EXCERPT),
        workflow=F("release__workflow__slug"),
    )
    return page_of(rows.order_by("-created_at"), filters.page, lambda row: ConversationRow(**row))
