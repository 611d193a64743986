"""Checks of single sign-on."""

from asgiref.sync import async_to_sync
from django.conf import settings

from callboard.accounts import passwords
from callboard.accounts.sso import flow
from callboard.doctor import Problem
from tools.base.errors import Refusal
from workflows.models import Workflow


def provider_answers() -> str:
    if not settings.SSO:
        return "It is not set up."
    from callboard.accounts.sso import provider  # noqa: PLC0415

    try:
        async_to_sync(provider.check)(settings.SSO, flow.redirect_uri())
    except Refusal as refusal:
        raise Problem(refusal) from None
    return f"{settings.SSO.issuer} answers. It must allow the redirect URI {flow.redirect_uri()}"


def who_gets_in() -> str:
    if not settings.SSO:
        return "People sign in with passwords."
    given = [access for _, access in settings.SSO.groups]
    named = {slug for access in given for slug in access.slugs or ()}
    if unknown := sorted(named - set(Workflow.objects.filter(slug__in=named).values_list("slug", flat=True))):
        raise Problem(f"CALLBOARD_SSO_GROUPS names workflows that do not exist: {', '.join(unknown)}.")
    if settings.PASSWORDS:
        return "People sign in through the provider, or with passwords."
    if passwords.are_allowed_for_anyone():
        raise Problem("Admins' passwords still work, as no admin has signed in through the provider. Have one do so.")
    return "Passwords are off. If the provider fails, `callboard invite EMAIL` prints a link that signs in."
