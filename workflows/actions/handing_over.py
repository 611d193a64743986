"""What staff do in a conversation: take it over, write to the user, and hand it back."""

from uuid import UUID

from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic import Field, field_validator

from tools.base.definition import Definition
from tools.base.errors import NotFound, Refusal
from tools.base.phrases import t
from tools.base.values import clean_text, fingerprint, shorten
from workflows.actions import audit, claims
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.actions.runs import MAX_MESSAGE
from workflows.actions.starting import KEY_REUSED
from workflows.engine.history import said
from workflows.models import Conversation, Handover
from workflows.runtime.store import handovers, lifecycle, plans

MAX_NAME = 100


class StaffMessage(Definition):
    text: str = Field(max_length=MAX_MESSAGE)
    name: str = Field(default="", max_length=MAX_NAME, description="The writer's name, as the user is to see it.")

    @field_validator("text")
    @classmethod
    def _says_something(cls, text: str) -> str:
        if not text.strip():
            raise ValueError(t("write something"))
        return text


@transaction.atomic
def take_over(principal: Principal, conversation_id: UUID) -> None:
    """Silences the assistant before staff have anything to say. It does nothing if they have the conversation."""
    _take_over(principal, _locked(principal, conversation_id))


@transaction.atomic
def say(principal: Principal, conversation_id: UUID, text: str, name: str = "", idempotency_key: str = "") -> None:
    """Takes the conversation over if need be. The user sees `name`, and never the principal's, which is an email."""
    conversation, given = _locked(principal, conversation_id), StaffMessage(text=text, name=name)
    masked = plans.of_release(conversation.release_id).mask(written := clean_text(given.text))
    if masked != written and principal.person_id:  # a person can reword it, whereas a bridge would lose the message
        raise Refusal(
            t("Not sent: this workflow masks part of it. The user would read: {text}", text=shorten(masked, 300))
        )
    message = said("staff", masked)
    message["name"], message["by"] = " ".join(clean_text(given.name).split()), principal.name
    if idempotency_key:
        message["idempotency"] = fingerprint(principal.name, idempotency_key)
        own = conversation.messages.filter(run=None).alias(text=Cast("details", TextField()))
        if earlier := own.filter(text__contains=message["idempotency"]).first():
            if earlier.parts != message["parts"]:
                raise Refusal(KEY_REUSED)
            return
    _take_over(principal, conversation)
    handovers.say(conversation, message)


@transaction.atomic
def hand_back(principal: Principal, conversation_id: UUID) -> None:
    """It does nothing if the assistant has the conversation, so it is safe to repeat."""
    if (conversation := _locked(principal, conversation_id)).with_staff:
        claims.check(principal, conversation)
        handovers.end(conversation, Handover.Ending.HANDED_BACK)
        _record(principal, "conversation.handed_back", conversation)


def _take_over(principal: Principal, conversation: Conversation) -> None:
    claims.hold(principal, conversation)
    if not conversation.with_staff:
        handovers.take_over(conversation)
        _record(principal, "conversation.taken_over", conversation)


def _locked(principal: Principal, conversation_id: UUID) -> Conversation:
    """A builder plays the part of staff in their own test chat."""
    principal.require(Permission.DECIDE, Permission.TEST)
    allowed = principal.attended_conversations() if principal.can(Permission.DECIDE) else principal.conversations()
    if not allowed.filter(id=conversation_id).exists():
        raise NotFound(t("There is no conversation {conversation_id}.", conversation_id=conversation_id))
    return lifecycle.locked_conversation(conversation_id)


def _record(principal: Principal, action: audit.Action, conversation: Conversation) -> None:
    """The entry names the latest run, through which the log opens the conversation and an erasure finds the entry."""
    if not conversation.tester:
        run_id = conversation.runs.values_list("id", flat=True).get(number=conversation.runs_started)
        audit.record(principal, action, plans.of_release(conversation.release_id).graph.slug, run=str(run_id))
