"""One browser's trip to the provider and back.

The session's cookie is SameSite=Strict, so the browser does not send it with the provider's redirect. That redirect
therefore only opens the builder's empty page, whose script posts the answer, with the cookie. The session holds the
state, the nonce and PKCE's verifier, so only the browser that began a trip can finish it.
"""

import logging
from datetime import timedelta
from typing import TYPE_CHECKING

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from pydantic import Field

from callboard.accounts import logins
from callboard.accounts.models import Person
from callboard.accounts.sso import admitting
from callboard.accounts.sso.config import Config
from tools.base.definition import Definition
from tools.base.errors import NotFound, Refusal
from tools.base.phrases import t
from tools.http.egress import origin_of

if TYPE_CHECKING:
    from authlib.integrations.base_client import FrameworkIntegration

logger = logging.getLogger(__name__)

TRIP = timedelta(minutes=15)


class Answer(Definition):
    """The parameters of the provider's redirect."""

    state: str = Field("", max_length=200)
    code: str = Field("", max_length=10_000)
    iss: str = Field("", max_length=2000)
    error: str = Field("", max_length=200)
    error_description: str = Field("", max_length=10_000)


def redirect_uri() -> str:
    return f"{settings.PUBLIC_URL}/sso/callback"


def begin(request: HttpRequest, *, linking: Person | None = None, afresh: bool = False) -> str:
    """Returns where to send the browser. With `afresh` the provider asks who it is, even if it knows."""
    config = _config()
    from callboard.accounts.sso import provider  # noqa: PLC0415

    ours = origin_of(settings.PUBLIC_URL)
    if request.headers.get("Origin", ours) != ours:  # the browser would come back to where it has no cookie
        raise Refusal(t("Single sign-on works at {url}. Open that address, or correct CALLBOARD_URL.", url=ours))
    logins.count_attempt(request)
    asked = async_to_sync(provider.request)(config, redirect_uri(), afresh=afresh)
    url: str = asked.pop("url")
    if not logins.person_of(request):
        SessionStore.clear_expired()
        request.session.set_expiry(TRIP)
    asked |= {"redirect_uri": redirect_uri(), "linking": linking and linking.id}
    _trips().set_state_data(request.session, asked.pop("state"), asked)
    return url


def finish(request: HttpRequest, answer: Answer) -> None:
    config = _config()
    from callboard.accounts.sso import provider  # noqa: PLC0415

    asked, signed_in = _trips().get_state_data(request.session, answer.state), logins.person_of(request)
    if not asked or asked["linking"] not in (None, signed_in and signed_in.id):
        raise Refusal(t("This sign-in has expired, was already used, or began in another browser. Start again."))
    _trips().clear_state_data(request.session, answer.state)
    if answer.error or not answer.code:
        cause = (answer.error_description or answer.error or "code")[: provider.LONGEST_CAUSE]
        raise Refusal(t("The provider did not sign you in: {cause}", cause=cause))
    try:
        account = async_to_sync(provider.redeem)(config, asked, answer.code, answer.iss)
    except Refusal as refusal:
        logger.warning("Single sign-on failed: %r", str(refusal))
        raise
    person = admitting.admit(config, account, linking=signed_in if asked["linking"] else None)
    logins.begin(request, person)


def _config() -> Config:
    if not settings.SSO:
        raise NotFound(t("Single sign-on is not set up."))
    return settings.SSO


def _trips() -> "FrameworkIntegration":
    """Authlib's keeper of the trips in a session. It keeps several, as each tab may have its own."""
    from authlib.integrations.base_client import FrameworkIntegration  # noqa: PLC0415

    trips = FrameworkIntegration("sso")
    trips.expires_in = int(TRIP.total_seconds())
    return trips
