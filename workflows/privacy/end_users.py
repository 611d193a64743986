"""Exports or erases all that is kept about one end user."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass
from typing import Annotated
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast
from pydantic import AfterValidator, Field
from redis import RedisError

from tools.base.definition import Definition
from tools.base.errors import Conflict, Failure, NotFound
from tools.base.phrases import t
from tools.base.values import Json, clean_text
from tools.models import ToolVersion
from tools.users import VISITOR_PREFIX
from workflows.actions import audit, quotas, traces
from workflows.actions.connections import describe as describe_connection
from workflows.actions.connections import revoke
from workflows.actions.conversations import said_in
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal, Visitor
from workflows.engine.steps import StepKind
from workflows.files import records, storage
from workflows.inbox import notes
from workflows.models import (
    AuditEntry,
    Case,
    Conversation,
    File,
    FileUse,
    OAuthRecord,
    Result,
    Review,
    Run,
    SheetRow,
    Step,
    Workflow,
)
from workflows.privacy import deleting, user_files
from workflows.runtime.store import connections, memories, rates, run_status
from workflows.sheets import managing as sheets

SCRUB_AGAIN_SECONDS = 10

Text = Annotated[str, AfterValidator(clean_text)]


class EndUser(Definition):
    id: Text = Field(min_length=1, max_length=256)  # runs without a user have the blank id, and are nobody's
    workflow: Text = ""  # as two workflows may know different people by one id

    def conversations(self) -> QuerySet[Conversation]:
        theirs = Conversation.objects.filter(user_id=self.id)
        return theirs.filter(release__workflow__slug=self.workflow) if self.workflow else theirs

    def runs(self) -> QuerySet[Run]:
        return Run.objects.filter(conversation__in=self.conversations())

    def files(self) -> QuerySet[File]:
        """Those of their conversations, and those that they uploaded in a chat and never sent."""
        slugs = [self.workflow] if self.workflow else Workflow.objects.values_list("slug", flat=True)
        names = {Principal.of_visitor(Visitor(slug, {"id": self.id}, "")).name for slug in slugs}
        used = FileUse.objects.filter(conversation__in=self.conversations()).values("file")
        return File.objects.filter(Q(id__in=used) | Q(uploader__in=names))

    def connections(self) -> QuerySet[OAuthRecord]:
        return connections.of_user(self.id, self.workflow) & connections.connections()

    def sheet_rows(self) -> QuerySet[SheetRow]:
        theirs = SheetRow.objects.filter(user_id=self.id)
        return theirs.filter(sheet__release__workflow__slug=self.workflow) if self.workflow else theirs

    def cases(self) -> QuerySet[Case]:
        return Case.objects.filter(source__in=self.runs())

    def results(self) -> QuerySet[Result]:
        """The results of the test cases made from this user's runs, including cases that have been deleted."""
        return Result.objects.filter(source__in=self.runs())

    def audit_entries(self) -> list[AuditEntry]:
        """What they decided, and what anyone did to their runs or conversations."""
        run_ids = {str(each) for each in self.runs().values_list("id", flat=True)}
        conversation_ids = {str(each) for each in self.conversations().values_list("id", flat=True)}
        likely = AuditEntry.objects.alias(text=Cast("details", TextField()))
        likely = likely.filter(Q(text__contains='"run"') | Q(text__contains='"conversation"'))
        return [
            entry
            for entry in likely.order_by("id").iterator()
            if str(entry.details.get("run")) in run_ids
            or str(entry.details.get("conversation")) in conversation_ids
            or self._is_called(entry.actor)
        ]

    def _is_called(self, actor: str) -> bool:
        """Whether `actor` is this user, as `Principal.name` writes it.

        This finds entries whose runs are already deleted.
        """
        who, _, slug = actor.rpartition(" of ")
        is_anonymous = actor == self.id and actor.startswith(VISITOR_PREFIX)
        return is_anonymous or (who == f"user {self.id}" and self.workflow in ("", slug))


@dataclass(frozen=True)
class Holdings:
    conversations: int
    runs: int
    reviews: int
    cases: int
    files: int
    audit_entries: int
    remembered: int  # values in `memory`
    connections: int  # accounts at other services


def holdings(principal: Principal, user: EndUser) -> Holdings:
    principal.require(Permission.MANAGE_DATA)
    _check_reach(principal, user)
    reviews = Review.objects.filter(run__in=user.runs())
    counts = (rows.count() for rows in (user.conversations(), user.runs(), reviews, user.cases(), user.files()))
    remembered = memories.of_user(user.id, user.workflow).count()
    found = Holdings(*counts, len(user.audit_entries()), remembered, user.connections().count())  # type: ignore[call-arg]
    if not any(astuple(found)) and not user.sheet_rows().exists():
        raise NotFound(t("Nothing is kept about a user with this id."))
    return found


def _check_reach(principal: Principal, user: EndUser) -> None:
    if not principal.reaches(user.workflow):  # no workflow stands for all of them
        raise NotFound(t("Choose one of your workflows."))


def export(principal: Principal, user: EndUser) -> dict[str, Json]:
    principal.require(Permission.MANAGE_DATA)
    found = holdings(principal, user)
    conversations = user.conversations().order_by("created_at").values("id", "created_at", "release__workflow__slug")
    document = {
        "user_id": user.id,
        "conversations": [
            {
                "id": each["id"],
                "workflow": each["release__workflow__slug"],
                "created_at": each["created_at"],
                "messages": said_in(each["id"]),
                "staff_notes": notes.exported(each["id"]),
                "runs": _runs_in(each["id"]),
            }
            for each in conversations
        ],
        "memory": [
            {"workflow": row.workflow.slug, "name": row.name, "value": row.value, "updated_at": row.updated_at}
            for row in memories.of_user(user.id, user.workflow).select_related("workflow")
        ],
        "connections": [asdict(describe_connection(each)) for each in user.connections()],
        "files": list(user_files.exported(user.files().order_by("created_at"))),
        "spreadsheet_rows": list(user.sheet_rows().values("number", "cells", "run", columns=F("sheet__columns"))),
        "test_cases": list(user.cases().values("source", "spec")),
        "test_results": list(user.results().values("source", "spec", "passed")),
        "audit_entries": [
            {name: getattr(entry, name) for name in ("at", "actor", "action", "subject", "details")}
            for entry in user.audit_entries()
        ],
    }
    audit.record(principal, "user.exported", user.workflow, conversations=found.conversations)
    return document


def _runs_in(conversation_id: UUID) -> list[dict[str, Json]]:
    describe = traces.describer(conversation_id)
    return [_exported(run, describe) for run in Run.objects.filter(conversation=conversation_id).order_by("number")]


def _exported(run: Run, describe: Callable[[Step], Json]) -> dict[str, Json]:
    fields = ("id", "created_at", "source", "user", "message", "inputs", "history", "rating", "comment")
    return {
        **{name: getattr(run, name) for name in fields},
        "shadow": not run.policy.sends_writes,
        **run_status.outcome(run),
        "nodes": run.outcomes,
        "steps": list(map(_without_others_facts, list(map(describe, run.steps.order_by("started_at", "key"))))),
        "notifications": list(run.notifications.order_by("created_at").values("type", "created_at", "arguments")),
        "review": Review.objects.filter(run=run).values("calls", "answer", "was_right", "at").first(),
    }


def _without_others_facts(step: dict[str, Json]) -> dict[str, Json]:
    """A call may have been refused just because its facts are about someone else, such as the owner of an order."""
    if step["kind"] != StepKind.TOOL or not step["request"].get("refused"):
        return step
    request, result = {name: value for name, value in step["request"].items() if name != "facts"}, step["result"]
    return step | {"request": request, "result": result | {"error": result.get("shown") or result["error"]}}


def erase(principal: Principal, user: EndUser) -> Holdings:
    """The audit log is told that someone was erased, but not who."""
    principal.require(Permission.MANAGE_DATA)
    _check_reach(principal, user)
    conversations = Conversation.objects.filter(Q(id__in=user.conversations()) | _tests_of(user))
    deleting.forget_copies(conversations.all())
    stored = dict(user.files().values_list("id", "stored"))
    found, tokens = _erase_rows(principal, user, conversations)
    revoke(tokens)
    with suppress(Failure):  # a job deletes them too, and tries until it succeeds
        for file_id in stored.keys() - set(File.objects.filter(id__in=stored).values_list("id", flat=True)):
            storage.delete(records.with_what_was_made(stored[file_id]))
    with suppress(RedisError):  # rate counters are kept under hashes, and expire anyway
        _forget_rates(user)
    with suppress(Failure, RedisError):  # the job tries until it succeeds
        deleting.scrub_files()
    return found


@transaction.atomic
def _erase_rows(
    principal: Principal, user: EndUser, conversations: QuerySet[Conversation]
) -> tuple[Holdings, list[Json]]:
    """Returns what there was, and the tokens that providers are to revoke."""
    sheets.hold(user.sheet_rows())
    conversation_ids = deleting.lock(conversations)
    found = holdings(principal, user)
    if run := deleting.unsettled_runs().filter(conversation__in=conversation_ids).only("id").first():
        raise Conflict(
            t("The run {run} is under way or waits for staff. Erase this user once it has ended.", run=run.id)
        )
    AuditEntry.objects.filter(id__in=[entry.id for entry in user.audit_entries()]).delete()
    case_ids = list(user.cases().values_list("id", flat=True))
    sheets.delete_rows(user.sheet_rows())
    deleting.delete(conversation_ids)  # with the results of their cases
    Case.objects.filter(id__in=case_ids).delete()
    records.delete_unused(user.files())
    memories.of_user(user.id, user.workflow).delete()
    deleting.SCRUB_FILES.add(after_seconds=SCRUB_AGAIN_SECONDS)  # in case this process dies before it has scrubbed
    audit.record(principal, "user.erased", user.workflow, conversations=found.conversations)
    return found, connections.take_out(connections.of_user(user.id, user.workflow))


def _tests_of(user: EndUser) -> Q:
    """The conversations in which their cases were run, as those repeat their words."""
    return Q(id__in=user.results().values("run__conversation"))


def _forget_rates(user: EndUser) -> None:
    """Deletes the user's rate counters.

    A tool's counter covers all workflows, so it stays if the user is erased from only one.
    """
    workflows = Workflow.objects.filter(slug=user.workflow) if user.workflow else Workflow.objects.all()
    tools = [] if user.workflow else ToolVersion.objects.values_list("name", flat=True).distinct()
    counted = [*map(quotas.messages_to, workflows.values_list("id", flat=True)), *(("tool", name) for name in tools)]
    rates.forget_at_any_rate((*what, user.id) for what in counted)
