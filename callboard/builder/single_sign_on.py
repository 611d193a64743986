"""Routes for single sign-on, and for the people who were removed from it."""

from django.http import HttpRequest
from ninja import Schema

from callboard.accounts import people
from callboard.accounts.models import Identity
from callboard.accounts.sso import flow
from callboard.builder.routing import ANYONE, Request, route
from workflows.actions.permissions import Permission


@route("POST", "/sso/begin", ANYONE)
def begin_single_sign_on(request: HttpRequest, afresh: bool = False) -> str:
    return flow.begin(request, afresh=afresh)


@route("POST", "/sso/link", Permission.SIGN_IN)
def begin_linking(request: Request) -> str:
    return flow.begin(request, linking=request.auth, afresh=True)  # the browser may be signed in there as someone else


@route("POST", "/sso/finish", ANYONE)
def finish_single_sign_on(request: HttpRequest, body: flow.Answer) -> None:
    flow.finish(request, body)


class RemovedRow(Schema):
    id: int
    last_email: str


@route("GET", "/sso/removed", Permission.MANAGE_ACCESS)
def list_removed(request: Request) -> list[RemovedRow]:
    return [RemovedRow.from_orm(each) for each in Identity.current().filter(person=None).order_by("last_email")]


@route("DELETE", "/sso/removed/{identity_id}", Permission.MANAGE_ACCESS)
def let_back_in(request: Request, identity_id: int) -> None:
    people.let_back_in(request.auth.principal, identity_id)
