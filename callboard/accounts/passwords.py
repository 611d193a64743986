"""Who may still use a password under CALLBOARD_PASSWORDS=off."""

from django.conf import settings

from callboard.accounts.models import Identity, Role


def are_allowed_for(role: str) -> bool:
    """Admins keep theirs for as long as no admin is known to the provider, so that the setting cannot lock them out."""
    return settings.PASSWORDS or (role == Role.ADMIN and not Identity.current().filter(person__role=role).exists())


def are_allowed_for_anyone() -> bool:
    return are_allowed_for(Role.ADMIN)
