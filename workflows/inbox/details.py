"""All that the Inbox shows of one conversation."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from tools import users
from tools.files import described
from workflows.actions import claims, inbox
from workflows.actions.principals import Principal
from workflows.inbox import assisting, listing, timeline
from workflows.models import MOVING, Conversation, File, Handover, InboxClaim, Run, Source, Step, sources_with
from workflows.runtime.store import memories, plans, waits

WAITS_SHOWN = 10
FILES_SHOWN = 50
CONVERSATIONS_SHOWN = 5


@dataclass
class Claimed:
    owner: str
    has_lapsed: bool


@dataclass
class HandedOver:
    reason: str
    waiting_since: datetime | None
    due_at: datetime  # when it goes back to the assistant, unless staff write


@dataclass
class EndUserDetails:
    name: str
    fields: dict[str, Any]
    inputs: dict[str, Any]
    remembered: dict[str, Any]
    writes: list[timeline.Called]
    conversations: list[listing.Item]  # their latest others


@dataclass
class Details:
    id: UUID
    workflow: str
    trigger: str | None
    is_test: bool
    can_be_answered: bool  # whether it has a user who would see a reply
    can_be_summarised: bool
    is_answering: bool  # whether a run is under way, whose messages are yet to be stored
    claim: Claimed | None
    handover: HandedOver | None
    waits: list[inbox.Entry]
    more_waits: int
    timeline: list[timeline.Said | timeline.Called]
    has_earlier: bool
    files: list[dict[str, Any]]
    user: EndUserDetails


def of(principal: Principal, conversation_id: UUID, item: UUID | None, messages: int, language: str) -> Details:
    """`item` is a wait to put first. The timeline goes back as far as this many `messages`."""
    conversation = claims.conversation_for(principal, conversation_id)
    plan, runs = plans.of_release(conversation.release_id), Run.objects.filter(conversation=conversation.id)
    spoken = runs.filter(source__in=sources_with(joins_history=True)).only("user", "inputs", "origin", "source")
    latest = spoken.order_by("-number").first() or Run(source=Source.SHADOW)
    # Read before the messages, or a run that ended in between would have neither its messages nor this sign of them.
    is_answering = runs.filter(status__in=MOVING).exists()
    waiting = sorted(waits.for_staff_in(conversation.id), key=lambda wait_id: wait_id != item)
    found = Step.objects.select_related("run__conversation").defer("run__outcomes", "run__transcript")
    shown = found.in_bulk(waiting[:WAITS_SHOWN])
    entries, has_earlier = timeline.whole(conversation, messages, language)
    files = File.objects.filter(uses__conversation=conversation.id).order_by("-created_at")[:FILES_SHOWN]
    handover = Handover.objects.filter(conversation=conversation.id, ended_at=None).first()
    return Details(
        id=conversation.id,
        workflow=plan.graph.slug,
        trigger=(latest.origin or {}).get("trigger"),
        is_test=conversation.tester is not None,
        can_be_answered=conversation.with_staff or (latest.policy.can_ask_user and latest.policy.joins_history),
        can_be_summarised=assisting.model_of(plan) is not None,
        is_answering=is_answering,
        claim=_claim_on(conversation),
        handover=HandedOver(handover.reason, handover.waiting_since, handover.due_at) if handover else None,
        waits=list(map(inbox.describer(principal, language), (shown[each] for each in waiting if each in shown))),
        more_waits=len(waiting) - len(shown),
        timeline=entries,
        has_earlier=has_earlier,
        files=[described(file.as_part()) for file in files],
        user=_user(conversation, latest, plan.graph.slug, language),
    )


def _claim_on(conversation: Conversation) -> Claimed | None:
    claim = InboxClaim.objects.filter(conversation=conversation.id).first()
    return Claimed(claim.owner, claim.has_lapsed) if claim else None


def _user(conversation: Conversation, latest: Run, slug: str, language: str) -> EndUserDetails:
    others = timeline.of_its_user(conversation).exclude(id=conversation.id).order_by("-created_at")
    kept = memories.of_user(conversation.user_id, slug) if conversation.user_id and not conversation.tester else ()
    return EndUserDetails(
        name=listing.name_of(latest.user),
        fields=users.without_blanks(latest.user or {}),
        inputs=latest.inputs or {},
        remembered={row.name: row.value for row in kept},
        writes=timeline.writes_of_its_user(conversation, language),
        conversations=listing.described(list(others[:CONVERSATIONS_SHOWN]), language),
    )
