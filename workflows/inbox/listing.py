"""The Inbox's list. Its items are the steps that wait for staff and the open hand-overs, each read by its own index."""

from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from itertools import islice
from typing import Any, Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left

from tools.base.values import Json
from workflows.actions import claims, inbox
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.steps import StepKind
from workflows.models import Conversation, Handover, Run, Step, sources_with
from workflows.runtime.store import plans

Kind = Literal["handover", "approval", "unknown_outcome", "question"]
View = Literal["open", "mine", "unclaimed", "all"]

EXCERPT = 200
NEWEST_TOLD_OF = 5

_STEP_KINDS: dict[Kind, str] = {
    "approval": StepKind.STAFF_APPROVAL,
    "unknown_outcome": StepKind.UNKNOWN_OUTCOME,
    "question": StepKind.QUESTION,
}
_KINDS_OF_STEPS = {step_kind: kind for kind, step_kind in _STEP_KINDS.items()}


@dataclass(frozen=True)
class Wanted:
    view: View = "open"  # "all" lists conversations, whether or not anything in them waits
    kind: Kind | None = None
    workflow: str = ""
    search: str = ""  # a whole user id, or words of a user's message
    newest_first: bool = False


@dataclass
class Item:
    id: str
    conversation_id: UUID
    kind: Kind | None  # none for a conversation in the list of all
    title: str
    excerpt: str  # the user's latest message
    user: str
    workflow: str
    at: datetime
    waiting_since: datetime | None  # none once staff have answered, until the user writes again
    claimed_by: str | None
    is_test: bool


@dataclass
class Items:
    rows: list[Item]
    has_more: bool


@dataclass
class News:
    count: int  # the items that wait, less those that someone else has claimed
    newest: list[Item]


def items(principal: Principal, wanted: Wanted, count: int, language: str) -> Items:
    principal.require(Permission.DECIDE)
    if wanted.view == "all":
        found: list[Any] = list(_conversations(principal, wanted)[: count + 1])
    else:
        steps, handovers = _open(principal, wanted)
        found = _waiting(steps, handovers, count + 1, newest_first=wanted.newest_first)
        found += handovers.filter(waiting_since=None).order_by("-started_at")[: count + 1 - len(found)]
    return Items(described(found[:count], language), len(found) > count)


def news(principal: Principal, language: str) -> News:
    steps, handovers = _open(principal, Wanted())
    others = claims.in_force().exclude(owner=principal.name).values("conversation")
    steps = steps.exclude(run__in=Run.objects.filter(conversation__in=others))
    handovers = handovers.exclude(conversation__in=others)
    count = steps.count() + handovers.filter(waiting_since__isnull=False).count()
    return News(count, described(_waiting(steps, handovers, NEWEST_TOLD_OF, newest_first=True), language))


def _open(principal: Principal, wanted: Wanted) -> tuple[QuerySet[Step], QuerySet[Handover]]:
    steps = inbox.waiting(principal).filter(_fits(principal, wanted, "run__conversation"))
    handovers = Handover.objects.filter(
        principal.within_reach("conversation__release__workflow__slug"),
        _fits(principal, wanted, "conversation"),
        ended_at=None,
    )
    if wanted.kind == "handover":
        return steps.none(), handovers
    return (steps.filter(kind=_STEP_KINDS[wanted.kind]), handovers.none()) if wanted.kind else (steps, handovers)


def _conversations(principal: Principal, wanted: Wanted) -> QuerySet[Conversation]:
    is_real = Exists(Run.objects.filter(conversation=OuterRef("id"), source__in=sources_with(is_metered=True)))
    return principal.attended_conversations().filter(is_real, _fits(principal, wanted, "")).order_by("-created_at")


def _fits(principal: Principal, wanted: Wanted, conversation: str) -> Q:
    """The filters, for rows that reach their conversation by this path."""

    def has(lookup: str, value: object) -> Q:
        return Q(**{f"{conversation}__{lookup}".lstrip("_"): value})

    fits = has("release__workflow__slug", wanted.workflow) if wanted.workflow else Q()
    if wanted.view == "mine":
        fits &= has("id__in", claims.in_force().filter(owner=principal.name).values("conversation"))
    if wanted.view == "unclaimed":
        fits &= ~has("id__in", claims.in_force().values("conversation"))
    if wanted.search:
        saying = Run.objects.filter(conversation=OuterRef(conversation or "id"), message__icontains=wanted.search)
        fits &= has("user_id", wanted.search) | Q(Exists(saying))
    return fits


def _waiting(steps: QuerySet[Step], handovers: QuerySet[Handover], count: int, *, newest_first: bool) -> list[Any]:
    sign = "-" if newest_first else ""
    both: list[QuerySet[Any]] = [
        steps.order_by(f"{sign}started_at")[:count],
        handovers.filter(waiting_since__isnull=False).order_by(f"{sign}waiting_since")[:count],
    ]
    return list(islice(merge(*both, key=_since, reverse=newest_first), count))


def _since(row: Any) -> Any:
    return row.started_at if isinstance(row, Step) else row.waiting_since


def described(rows: list[Step | Handover | Conversation], language: str) -> list[Item]:
    """It takes two queries, however many rows there are."""
    ids = [_conversation_of(row) for row in rows]
    spoken = Run.objects.filter(conversation=OuterRef("id"), source__in=sources_with(joins_history=True))
    latest = spoken.order_by("-number")[:1]
    conversations = Conversation.objects.annotate(
        said=Left(Subquery(latest.values("message")), EXCERPT), user=Subquery(latest.values("user"))
    ).in_bulk(ids)
    owners = dict(claims.in_force().filter(conversation__in=ids).values_list("conversation", "owner"))
    return [
        _item(row, conversations[each], owners.get(each), language)
        for row, each in zip(rows, ids, strict=True)
        if each in conversations  # or it was deleted just now
    ]


def _conversation_of(row: Step | Handover | Conversation) -> UUID:
    if isinstance(row, Conversation):
        return row.id
    return row.run.conversation_id if isinstance(row, Step) else row.conversation_id


def _item(row: Step | Handover | Conversation, conversation: Any, owner: str | None, language: str) -> Item:
    kind: Kind | None
    if isinstance(row, Step):
        kind, title, at = _KINDS_OF_STEPS[row.kind], inbox.title_of(row, language), row.started_at
    elif isinstance(row, Handover):
        kind, title, at = "handover", row.reason, row.started_at
    else:
        kind, title, at = None, "", row.created_at
    return Item(
        id=str(row.id),
        conversation_id=conversation.id,
        kind=kind,
        title=title[:EXCERPT],
        excerpt=conversation.said or "",
        user=name_of(conversation.user),
        workflow=plans.of_release(conversation.release_id).graph.slug,
        at=at,
        waiting_since=_since(row) if kind else None,
        claimed_by=owner,
        is_test=conversation.tester is not None,
    )


def name_of(user: Json) -> str:
    known = (user.get(field) for field in ("name", "email", "id")) if user else ()
    return next((str(each)[:EXCERPT] for each in known if isinstance(each, str | int) and each != ""), "")
