"""Declares the builder's routes. Each one names the permission that it needs."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, get_type_hints

from django.conf import settings
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja.security.base import AuthBase

from callboard.accounts import logins
from callboard.accounts.models import Person
from callboard.builder import once, translating
from tools.base.errors import Forbidden, Refusal, SignedOut
from tools.base.phrases import t
from workflows.actions.permissions import Permission
from workflows.api.json_api import json_api
from workflows.runtime.store import database

View = TypeVar("View", bound=Callable[..., Any])

ANYONE = None


class Request(HttpRequest):
    auth: Person


class PersonWhoCan(AuthBase):
    openapi_type = "apiKey"

    def __init__(self, *any_of: Permission) -> None:
        self.any_of = any_of
        super().__init__()

    def __call__(self, request: HttpRequest) -> Person:
        if not (person := logins.person_of(request)):
            raise SignedOut(t("Sign in first."))
        person.principal.require(*self.any_of)
        return person


def _with_a_session(operation: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    def respond(request: HttpRequest, **path: str) -> HttpResponseBase:
        # This guards against CSRF. Another site's page can add a header only after a CORS preflight, which the builder
        # never grants.
        if request.method != "GET" and "X-Callboard" not in request.headers:
            return api.on_exception(request, Forbidden(t("This request did not come from the builder.")))
        response: HttpResponseBase = SessionMiddleware(lambda _: operation(request, **path))(request)  # type: ignore[assignment]
        response["Cache-Control"] = "no-store"
        # The Origin header reveals HTTPS even when the proxy does not report it, or is not trusted.
        is_https = request.is_secure() or request.headers.get("Origin", "").startswith("https://")
        if is_https and settings.SESSION_COOKIE_NAME in response.cookies:
            response.cookies[settings.SESSION_COOKIE_NAME]["secure"] = True
        return response

    return respond


def _acting_once(operation: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    def respond(request: HttpRequest, **path: str) -> HttpResponse:
        key = request.headers.get("Idempotency-Key")
        try:
            if key and request.method != "GET" and (person := logins.person_of(request)):
                return once.respond(request, person, key, lambda: operation(request, **path))
        except (Refusal, *database.UNAVAILABLE) as error:
            return api.on_exception(request, error)
        return operation(request, **path)

    return respond


api = json_api("builder", PersonWhoCan(Permission.MANAGE_ACCESS), language_of=translating.language_of)
api.add_decorator(_acting_once, mode="view")
api.add_decorator(_with_a_session, mode="view")


def route(method: str, path: str, permission: Permission | None, *or_else: Permission) -> Callable[[View], View]:
    """Registers a view. Its return type is the response's schema, from which the front end's types are made."""

    def register(view: View) -> View:
        @wraps(view)
        def in_the_readers_language(request: HttpRequest, **given: Any) -> Any:
            return translating.answer(view(request, **given), translating.language_of(request))

        response = get_type_hints(view)["return"]
        api.api_operation(
            [method],
            path,
            auth=PersonWhoCan(permission, *or_else) if permission else None,
            response={204: None} if response is type(None) else response,
            operation_id=view.__name__,
            by_alias=True,
        )(in_the_readers_language)
        return view

    return register
