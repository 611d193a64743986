"""The pages that a browser passes through to connect an account. workflows/actions/consents.py explains the steps."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.views.decorators.http import require_GET, require_POST
from redis import RedisError

from tools.base.errors import Forbidden, Refusal
from tools.base.phrases import t
from tools.connections.service import redirect_uri
from workflows.actions import consents
from workflows.api import pages
from workflows.api.json_api import cause_of
from workflows.runtime.store import database

View = Callable[..., Coroutine[Any, Any, HttpResponse]]


def _as_a_page(view: View) -> View:
    @wraps(view)
    async def respond(request: HttpRequest, **path: str) -> HttpResponse:
        try:
            response = await view(request, **path)
        except (Refusal, RedisError, *database.UNAVAILABLE) as error:
            status, cause = cause_of(error)
            response = pages.notice(request, status, heading=t("Not connected"), text=cause)
        response["Cache-Control"], response["Referrer-Policy"] = "no-store", "no-referrer"
        return response

    return respond


@require_POST
@_as_a_page
async def begin(request: HttpRequest) -> HttpResponse:
    """A browser names the page that posts in the Origin header, which no page can change."""
    site = request.headers.get("Origin", "")
    if site.partition("://")[2] != request.headers.get("Host"):
        raise Forbidden(t("Connecting begins with the Connect button, in a chat or in the builder."))
    url, cookie = await database.aside(consents.begin_in_a_browser, request.POST.get("ticket", ""), site)
    # A redirect would count as the form's target, which the posting page's content security policy forbids.
    response = pages.notice(request, 200, {"next": url}, heading=t("Going to the sign-in page…"), text="")
    response.set_cookie(
        cookie.name, cookie.value, consents.CONSENT_WITHIN, secure=cookie.is_secure, httponly=True, samesite="Lax"
    )
    return response


@require_GET
@_as_a_page
async def callback(request: HttpRequest, provider: str) -> HttpResponse:
    path, state = request.get_full_path(), request.GET.get("state", "")
    name, onward = await database.aside(consents.answer, path, state, request.COOKIES)
    if onward:
        return HttpResponseRedirect(onward)
    heading = t("Connected to {name}", name=name)
    return pages.notice(request, 200, {"closes": True}, heading=heading, text=t("You can close this tab."))


@require_GET
async def client_document(request: HttpRequest, provider: str) -> HttpResponse:
    """A Client ID Metadata Document, which an MCP server's provider reads in place of a registration."""
    document = {
        "client_id": f"{settings.PUBLIC_URL}/oauth/{provider}/client.json",
        "client_name": "Callboard",
        "redirect_uris": [redirect_uri(settings.PUBLIC_URL, provider)],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }
    return JsonResponse(document)
