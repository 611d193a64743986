"""Routes for signing in and out, changing a password, and joining by an invitation."""

from dataclasses import dataclass

from django.contrib import auth
from django.http import HttpRequest
from pydantic import Field

from callboard import examples
from callboard.accounts import invitations, logins
from callboard.accounts.models import Person, Role
from callboard.builder.routing import ANYONE, Request, route
from callboard.examples import stock
from tools.base import languages
from tools.base.definition import Definition
from workflows.actions.permissions import Permission


@dataclass
class Me:
    email: str
    role: Role
    is_limited: bool  # to some workflows


@dataclass
class PublicChat:
    slug: str
    name: str


@dataclass
class Session:
    me: Me | None
    needs_first_admin: bool
    examples: list[PublicChat]


@route("GET", "/session", ANYONE)
def read_session(request: HttpRequest) -> Session:
    if person := logins.person_of(request):
        return Session(Me(person.email, Role(person.role), person.is_limited), needs_first_admin=False, examples=[])
    language = languages.of_request(request.headers)
    chats = [
        PublicChat(each.slug, each.name_in(language)) for each in examples.published() if stock.is_example(each.slug)
    ]
    return Session(None, not Person.objects.exists(), chats)


class Login(Definition):
    email: str = Field(max_length=320)
    password: str = Field(max_length=1000)


@route("POST", "/session", ANYONE)
def sign_in(request: HttpRequest, body: Login) -> None:
    logins.begin(request, logins.check_password(request, body.email, body.password))


@route("DELETE", "/session", Permission.SIGN_IN)
def sign_out(request: Request) -> None:
    auth.logout(request)


class NewPassword(Definition):
    old: str = Field(max_length=1000)
    new: str = Field(max_length=1000)


@route("PUT", "/session/password", Permission.SIGN_IN)
def change_password(request: Request, body: NewPassword) -> None:
    logins.change_password(request, request.auth.email, body.old, body.new)


class Token(Definition):
    token: str


@dataclass
class Offer:
    email: str
    role: Role
    is_for_a_password: bool


@route("POST", "/join/look", ANYONE)
def read_invitation(request: HttpRequest, body: Token) -> Offer:
    invitation = invitations.find(body.token)
    return Offer(invitation.email, Role(invitation.role), invitation.person_id is not None)


class Joining(Token, Login):
    pass


@route("POST", "/join", ANYONE)
def join(request: HttpRequest, body: Joining) -> None:
    logins.begin(request, invitations.accept(body.token, body.email, body.password))
