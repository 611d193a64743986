"""Signing in, with a limit on guesses."""

from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.http import HttpRequest

from callboard.accounts import passwords, people
from callboard.accounts.models import Invitation, Person
from tools.base.errors import Refusal, TooMany
from tools.base.phrases import t
from workflows.actions import audit
from workflows.runtime.store import rates

# The tightest limit counts one IP address and one account together, so that a stranger at another address cannot use it
# to lock a person out.
ONE_PAIR, ONE_ADDRESS, ONE_ACCOUNT = "5/5minutes", "60/minute", "100/hour"

_PASSWORDS_ARE_OFF = t("Passwords are turned off. Use single sign-on, or ask an admin for a link.")


def check_password(request: HttpRequest, typed_email: str, password: str) -> Person:
    """Returns the person. Each attempt is counted before the check, so parallel guesses cannot pass the limit."""
    if not passwords.are_allowed_for_anyone():
        raise Refusal(_PASSWORDS_ARE_OFF)
    email, address = people.plain_email(typed_email), request.META.get("REMOTE_ADDR", "")
    own_limits: list[tuple[str, ...]] = [(ONE_PAIR, "login", email, address), (ONE_ACCOUNT, "login", email)]
    count_attempt(request, *own_limits)
    person = auth.authenticate(username=email, password=password)
    if not isinstance(person, Person):
        raise Refusal(t("The email address or the password is wrong."))
    for limit in own_limits:
        rates.forget(*limit)
    if not passwords.are_allowed_for(person.role):
        raise Refusal(_PASSWORDS_ARE_OFF)
    return person


def count_attempt(request: HttpRequest, *more_limits: tuple[str, ...]) -> None:
    for limit in [(ONE_ADDRESS, "login from", request.META.get("REMOTE_ADDR", "")), *more_limits]:
        if not rates.spend(*limit):
            raise TooMany(t("Too many attempts. Wait a few minutes, then try again."))


def begin(request: HttpRequest, person: Person) -> None:
    SessionStore.clear_expired()
    auth.login(request, person)
    # Without a password the session is short, as a change of groups is seen only at the next sign-in.
    lifetime = timedelta(hours=settings.SSO.hours) if settings.SSO and not person.has_usable_password() else None
    request.session.set_expiry(lifetime)


def change_password(request: HttpRequest, email: str, old: str, new: str) -> None:
    person = check_password(request, email, old)
    people.choose_password(person, new)
    with transaction.atomic():
        person.save(update_fields=["password"])
        Invitation.objects.filter(person=person).delete()
        audit.record(person.principal, "password.changed", person.email)
    request.user = person
    auth.update_session_auth_hash(request, person)


def person_of(request: HttpRequest) -> Person | None:
    person = auth.get_user(request)
    return person if isinstance(person, Person) else None


def person_with_session(session_key: str | None) -> Person | None:
    request = HttpRequest()
    request.session = SessionStore(session_key)
    return person_of(request)
