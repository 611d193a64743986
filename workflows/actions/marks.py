"""Seeing and lifting the marks that `once_per` leaves."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from tools.base.definition import Definition, Name
from tools.base.errors import Conflict, Failure, NotFound, Refusal
from tools.base.phrases import t
from tools.base.values import Json, clean_text
from tools.models import ToolVersion
from workflows.actions import audit
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.plan import stored_tool
from workflows.models import FINISHED, Mark, Run, Step
from workflows.runtime.store import marks, plans


@dataclass
class MarkEntry:
    id: UUID
    tool: str
    state: Literal["done", "unsettled"]
    created_at: datetime
    # These two come from the call's run, so they are null once that is deleted, and for a call tried in the editor.
    run_id: UUID | None
    values: dict[str, Any] | None


class MarkSearch(Definition):
    tool: Name
    arguments: dict[str, Any]


def of_tool(principal: Principal, name: str) -> QuerySet[Mark]:
    """The newest first."""
    principal.require(Permission.MANAGE_RUNS)
    return Mark.objects.filter(tool=ToolVersion.first_name(clean_text(name))).order_by("-created_at", "id")


def search(principal: Principal, wanted: MarkSearch) -> list[MarkEntry]:
    """The marks that would stop a call with these arguments. It needs only those that `once_per` names."""
    principal.require(Permission.MANAGE_RUNS)
    name = ToolVersion.renamed().get(wanted.tool, wanted.tool)
    if not (row := ToolVersion.latest([name]).get(name)):
        raise NotFound(t("There is nothing called {name}.", name=name))
    if not (tool := stored_tool(row.spec)).once_per:
        raise Refusal(t("{tool} has no once_per, so no mark stops it.", tool=name))
    try:
        return list(map(entry_for, marks.claim_of(tool, wanted.arguments).marks()))
    except Failure:
        raise Refusal(t("Give a value for each of these: {names}.", names=", ".join(tool.once_per))) from None


def entry_for(mark: Mark) -> MarkEntry:
    steps = Step.objects.filter(run=mark.run_id, key=mark.call_key, superseded=None)
    step = steps.select_related("run").only("key", "request", "run__release").first()
    state: Literal["done", "unsettled"] = "done" if mark.is_done else "unsettled"
    name = ToolVersion.renamed().get(mark.tool, mark.tool)
    run_id, values = (step.run_id, _values(step, mark)) if step else (None, None)
    return MarkEntry(mark.id, name, state, mark.created_at, run_id, values)


def _values(step: Step, mark: Mark) -> dict[str, Json] | None:
    tool = plans.of_release(step.run.release_id).at(step.key)[0].tools.get(step.request["tool"])
    return marks.things_named(tool, step.request["arguments"]).get(mark.digest) if tool and tool.once_per else None


@transaction.atomic
def lift(principal: Principal, mark_id: UUID) -> None:
    """Lets the thing be done once more."""
    principal.require(Permission.MANAGE_RUNS)
    if not (mark := Mark.objects.select_for_update().filter(id=mark_id).first()):
        raise NotFound(t("There is no mark {id}. It may have been lifted already.", id=mark_id))
    # Otherwise the call could be retried, or turn out to be done, beside a second one.
    if not mark.is_done and Run.objects.filter(id=mark.run_id).exclude(status__in=FINISHED).exists():
        raise Conflict(t("Its call is under way, or its outcome is unknown. Settle that in the Inbox first."))
    name = ToolVersion.renamed().get(mark.tool, mark.tool)
    audit.record(principal, "mark.lifted", name, mark=str(mark.id), run=str(mark.run_id))
    mark.delete()
