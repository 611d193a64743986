"""The routes by which a builder plays the part of staff in their own test chat."""

from uuid import UUID

from callboard.builder.routing import Request, route
from workflows.actions import handing_over
from workflows.actions.permissions import Permission


@route("POST", "/test-chats/{conversation_id}/messages", Permission.TEST)
def answer_in_a_test(request: Request, conversation_id: UUID, body: handing_over.StaffMessage) -> None:
    handing_over.say(request.auth.principal, conversation_id, body.text, body.name)


@route("POST", "/test-chats/{conversation_id}/hand-back", Permission.TEST)
def hand_back_a_test(request: Request, conversation_id: UUID) -> None:
    handing_over.hand_back(request.auth.principal, conversation_id)
