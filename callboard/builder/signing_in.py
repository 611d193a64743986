"""Routes for signing in and out, changing a password, and joining by an invitation."""

from dataclasses import dataclass

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest
from pydantic import Field

from callboard import examples
from callboard.accounts import invitations, logins, passwords, people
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
    is_linked: bool  # to an account at the single sign-on provider
    has_a_password: bool


@dataclass
class PublicChat:
    slug: str
    name: str


@dataclass
class WaysIn:
    provider: str | None  # its name, which may be empty, or None without single sign-on
    passwords: bool


@dataclass
class Session:
    me: Me | None
    ways_in: WaysIn
    needs_first_admin: bool
    examples: list[PublicChat]


@route("GET", "/session", ANYONE)
def read_session(request: HttpRequest) -> Session:
    ways_in = WaysIn(settings.SSO.name if settings.SSO else None, passwords.are_allowed_for_anyone())
    if person := logins.person_of(request):
        has_a_password = person.has_usable_password() and passwords.are_allowed_for(person.role)
        me = Me(person.email, Role(person.role), person.is_limited, people.is_linked(person), has_a_password)
        return Session(me, ways_in, needs_first_admin=False, examples=[])
    language = languages.of_request(request.headers)
    chats = [
        PublicChat(each.slug, each.name_in(language)) for each in examples.published() if stock.is_example(each.slug)
    ]
    return Session(None, ways_in, not Person.objects.exists(), chats)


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
    asks_for_a_password: bool


@route("POST", "/join/look", ANYONE)
def read_invitation(request: HttpRequest, body: Token) -> Offer:
    invitation = invitations.find(body.token)
    role = (invitation.person or invitation).role
    return Offer(invitation.email, Role(role), invitation.person_id is not None, passwords.are_allowed_for(role))


class Joining(Token, Login):
    pass


@route("POST", "/join", ANYONE)
def join(request: HttpRequest, body: Joining) -> None:
    logins.begin(request, invitations.accept(body.token, body.email, body.password))
