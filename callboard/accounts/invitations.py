"""One-time links, the only way to get a password: for the first admin, an invited person or a reset.

While passwords are off, a link signs its holder in once and sets none. That is the way back in if the provider fails.
"""

import secrets
from collections.abc import Collection
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from callboard.accounts import passwords, people
from callboard.accounts.models import Identity, Invitation, Person, Role
from tools.base.errors import Conflict, NotFound, Refusal
from tools.base.phrases import t
from workflows.actions import audit
from workflows.actions.keys import digest_of
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal

LIFETIME = timedelta(days=7)


def open_ones() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


@transaction.atomic
def for_the_first_admin() -> str | None:
    """Makes a new link for the first admin. Returns None once anyone has joined."""
    return None if Person.objects.exists() else _link(email="", role=Role.ADMIN)


@transaction.atomic
def invite(principal: Principal, email: str, role: Role, slugs: Collection[str] | None = None) -> str:
    principal.require(Permission.MANAGE_ACCESS)
    if principal.person_id and not passwords.are_allowed_for(role):
        raise Conflict(t("Passwords are turned off. Add them to a group at the single sign-on provider instead."))
    email = checked_email(email)
    if Person.objects.filter(email=email).exists():
        raise Conflict(t("{email} has already joined.", email=email))
    link = _link(email, role, made_by_id=principal.person_id)
    people.limit(principal, invitation := Invitation.objects.get(email=email), slugs)
    audit.record(principal, "person.invited", email, **people.as_audited(invitation))
    return link


@transaction.atomic
def offer_new_password(principal: Principal, person: Person) -> str:
    principal.require(Permission.MANAGE_ACCESS)
    audit.record(principal, "password.offered", person.email)
    return _link(person.email, person.role, person=person, made_by_id=principal.person_id)


@transaction.atomic
def withdraw(principal: Principal, invitation_id: int) -> None:
    principal.require(Permission.MANAGE_ACCESS)
    for invitation in Invitation.objects.filter(id=invitation_id):
        audit.record(principal, "person.uninvited", invitation.email)
        invitation.delete()


def _link(email: str, role: str, **fields: object) -> str:
    """Stores an invitation and returns its link. The token follows a #, so browsers send it to no server or proxy."""
    token = secrets.token_urlsafe(32)
    Invitation.objects.filter(email=email).delete()
    expires_at = timezone.now() + LIFETIME
    Invitation.objects.create(digest=digest_of(token), email=email, role=role, expires_at=expires_at, **fields)
    return f"/join#{token}"


def find(token: str) -> Invitation:
    if invitation := open_ones().filter(digest=digest_of(token)).first():
        return invitation
    raise NotFound(t("This link has been used, replaced or withdrawn, or has expired. Ask for a new one."))


def accept(token: str, email: str, password: str) -> Person:
    invitation = find(token)
    person = invitation.person or Person(
        email=invitation.email or checked_email(email), role=invitation.role, is_limited=invitation.is_limited
    )
    if sets_a_password := passwords.are_allowed_for(person.role):
        people.choose_password(person, password)  # hashing is slow on purpose, so it stays outside the transaction
    else:
        person.set_unusable_password()
    with transaction.atomic():
        workflows = list(invitation.workflows.all())
        if not Invitation.objects.filter(id=invitation.id).delete()[0]:
            find(token)
        person.save(update_fields=["password"] if invitation.person else None)
        person.workflows.add(*workflows)
        if sets_a_password:
            Identity.objects.filter(person=person).delete()  # nobody has both, as a password would get round the groups
        reset: audit.Action = "password.changed" if sets_a_password else "person.used_a_link"
        audit.record(person.principal, reset if invitation.person else "person.joined", person.email)
        Invitation.objects.filter(email__in=["", person.email]).delete()
    return person


def checked_email(typed: str) -> str:
    email = people.plain_email(typed)
    try:
        validate_email(email if len(email) <= 254 else "")
    except ValidationError:
        raise Refusal(t("{email} is not an email address.", email=email[:80])) from None
    return email
