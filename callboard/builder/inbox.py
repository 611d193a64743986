"""The Inbox. Every route needs only the permission that an agent has."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from ninja import Query, Schema
from pydantic import Field

from callboard.accounts import people
from callboard.builder.routing import Request, route
from callboard.builder.translating import language_of
from tools.base import languages
from tools.base.definition import Definition
from tools.base.values import clean_text
from workflows.actions import claims, handing_over
from workflows.actions.permissions import Permission
from workflows.inbox import assisting, details, listing, notes
from workflows.models import Workflow

MOST_ITEMS = 1000


class InboxFilters(Schema):
    view: listing.View = "open"
    kind: listing.Kind | None = None
    workflow: str = ""
    search: str = Field("", max_length=300)
    newest_first: bool = False
    count: int = Field(50, ge=1, le=MOST_ITEMS)


@route("GET", "/inbox", Permission.DECIDE)
def read_inbox(request: Request, filters: Query[InboxFilters]) -> listing.Items:
    workflow, search = clean_text(filters.workflow), clean_text(filters.search).strip()
    wanted = listing.Wanted(filters.view, filters.kind, workflow, search, filters.newest_first)
    return listing.items(request.auth.principal, wanted, filters.count, language_of(request))


@route("GET", "/inbox/news", Permission.DECIDE)
def read_inbox_news(request: Request) -> listing.News:
    return listing.news(request.auth.principal, language_of(request))


@dataclass
class Desk:
    shown_name: str  # what users see above this person's replies
    workflows: dict[str, str]  # the live release's name by slug, as an agent may not read drafts


@route("GET", "/inbox/desk", Permission.DECIDE)
def read_desk(request: Request) -> Desk:
    reached = Workflow.objects.filter(request.auth.principal.within_reach("slug"))
    names = {
        slug: languages.pick(plan and plan["graph"].get("name"), language_of(request)) or slug
        for slug, plan in reached.order_by("slug").values_list("slug", "live__plan")
    }
    return Desk(request.auth.shown_name, names)


class Words(Definition):
    text: str


@route("PUT", "/inbox/name", Permission.DECIDE)
def choose_shown_name(request: Request, body: Words) -> None:
    people.choose_shown_name(request.auth, body.text)


@route("GET", "/inbox/{conversation_id}", Permission.DECIDE)
def read_conversation(
    request: Request,
    conversation_id: UUID,
    item: UUID | None = None,
    messages: Annotated[int, Field(ge=1, lt=2**31)] = 100,
) -> details.Details:
    return details.of(request.auth.principal, conversation_id, item, messages, language_of(request))


class Claiming(Definition):
    taken_from: str = ""


@route("PUT", "/inbox/{conversation_id}/claim", Permission.DECIDE)
def claim(request: Request, conversation_id: UUID, body: Claiming) -> None:
    claims.claim(request.auth.principal, conversation_id, body.taken_from)


@route("DELETE", "/inbox/{conversation_id}/claim", Permission.DECIDE)
def release_claim(request: Request, conversation_id: UUID) -> None:
    claims.release(request.auth.principal, conversation_id)


@route("POST", "/inbox/{conversation_id}/step-in", Permission.DECIDE)
def step_in(request: Request, conversation_id: UUID) -> None:
    handing_over.take_over(request.auth.principal, conversation_id)


@route("POST", "/inbox/{conversation_id}/messages", Permission.DECIDE)
def reply(request: Request, conversation_id: UUID, body: Words) -> None:
    handing_over.say(request.auth.principal, conversation_id, body.text, request.auth.shown_name)


@route("POST", "/inbox/{conversation_id}/hand-back", Permission.DECIDE)
def hand_back(request: Request, conversation_id: UUID) -> None:
    handing_over.hand_back(request.auth.principal, conversation_id)


@route("POST", "/inbox/{conversation_id}/notes", Permission.DECIDE)
def add_note(request: Request, conversation_id: UUID, body: Words) -> None:
    notes.add(request.auth.principal, conversation_id, body.text)


@route("DELETE", "/inbox/{conversation_id}/notes/{note_id}", Permission.DECIDE)
def delete_note(request: Request, conversation_id: UUID, note_id: int) -> None:
    notes.delete(request.auth.principal, conversation_id, note_id)


class Assistance(Definition):
    task: assisting.Task


@route("POST", "/inbox/{conversation_id}/assistance", Permission.DECIDE)
def assist(request: Request, conversation_id: UUID, body: Assistance) -> str:
    return assisting.write(request.auth.principal, conversation_id, body.task, language_of(request))
