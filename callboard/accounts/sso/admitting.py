"""Finds, makes or links the person for an account that the provider has vouched for, and applies its groups."""

from django.db import IntegrityError, transaction

from callboard.accounts import invitations, people
from callboard.accounts.models import Identity, Invitation, Person, Role
from callboard.accounts.sso.accounts import Account
from callboard.accounts.sso.config import Access, Config
from tools.base.errors import Conflict, Forbidden, Refusal
from tools.base.phrases import t
from tools.base.values import clean_text
from workflows.actions import audit
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.runtime.store import wakeups

PROVIDER = Principal(
    name="single sign-on", permissions=frozenset({Permission.MANAGE_ACCESS, Permission.VIEW_WORKFLOWS}), slugs=None
)
MOST_AUDITED_GROUPS = 50


class _Refused(Forbidden):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason  # for the audit log


def admit(config: Config, account: Account, *, linking: Person | None) -> Person:
    try:
        with transaction.atomic():
            return _admit(config, account, linking)
    except IntegrityError:
        raise Conflict(t("Another sign-in to this account was under way. Start again.")) from None
    except _Refused as refused:
        _record_refusal(account, refused.reason)
        raise


def _admit(config: Config, account: Account, linking: Person | None) -> Person:
    identity = Identity.objects.select_for_update().filter(issuer=account.issuer, subject=account.subject).first()
    person = identity.person if identity else None
    if identity and not person:
        raise _Refused("removed", t("An admin has removed you from Callboard. Ask one to let you back in."))
    if not (access := config.access_for(account.groups)):
        raise _Refused("no_group", t("You are in no group that may use Callboard. Ask an admin to add you to one."))
    if linking and person != linking:
        person = _link(account, people.get(linking.id), owner=person)
    if person:
        _apply(person, access)
        person.refresh_from_db()
        _follow_email(person, account)
    else:
        person = _join(account, access)
    audit.record(person.principal, "person.signed_in", person.email)
    return person


def _join(account: Account, access: Access) -> Person:
    if not (email := _email_of(account)):
        raise _Refused("no_email", t("The provider sent no email address. Ask its admin to send the claim `email`."))
    if Person.objects.filter(email=email).exists():
        raise _Refused(
            "email_in_use",
            t(
                "{email} is already in Callboard, and is not linked to this account. If that is you, sign in with your "
                "password or a link from an admin, and link the two under Settings.",
                email=email,
            ),
        )
    person = Person(email=email, role=access.role)
    person.set_unusable_password()
    person.save()
    people.limit(PROVIDER, person, _existing_slugs(access))
    _add_identity(account, person)
    Invitation.objects.filter(email__in=["", email]).delete()
    audit.record(person.principal, "person.joined", email, **people.as_audited(person), account=account.subject)
    return person


def _link(account: Account, person: Person, owner: Person | None) -> Person:
    if owner:
        raise _Refused("linked", t("That account already signs in as {email}.", email=owner.email))
    if people.is_linked(person):
        raise _Refused("linked", t("You are already linked to another account."))
    Identity.objects.filter(person=person).delete()  # it is of an earlier provider
    _add_identity(account, person)
    _close_other_ways_in(person)  # or a password would outlast their leaving the company
    audit.record(person.principal, "person.linked", person.email, account=account.subject)
    return person


def _add_identity(account: Account, person: Person) -> None:
    Identity.objects.create(
        issuer=account.issuer, subject=account.subject, person=person, given_slugs=person.slugs or []
    )


def _apply(person: Person, access: Access) -> None:
    identity, slugs = Identity.objects.get(person=person), _existing_slugs(access)
    made = set(person.slugs or ()) - set(identity.given_slugs)
    identity.given_slugs = sorted(set(slugs or ()) - made)
    identity.save(update_fields=["given_slugs"])
    if slugs is not None and access.role == Role.BUILDER:  # a limited builder keeps the workflows that they made
        slugs = sorted({*slugs, *made})
    if (person.role, person.slugs) == (access.role, slugs):
        return
    try:
        people.set_access(PROVIDER, person.id, Role(access.role), slugs)
    except Conflict:
        raise _Refused(
            "only_admin",
            t(
                "You are the only admin, and your groups would not make you one. "
                "Join a group for admins, or have another admin sign in first."
            ),
        ) from None


def _existing_slugs(access: Access) -> list[str] | None:
    """The settings may name a workflow that is yet to be imported."""
    if access.slugs is None:
        return None
    return sorted(PROVIDER.workflows().filter(slug__in=access.slugs).values_list("slug", flat=True))


def _follow_email(person: Person, account: Account) -> None:
    email = "" if account.is_email_doubted else _email_of(account)
    if email and not any(kind.objects.filter(email=email).exists() for kind in (Person, Invitation)):
        audit.record(PROVIDER, "person.renamed", person.email, to=email)
        Invitation.objects.filter(person=person).delete()
        person.email = email
        person.save(update_fields=["email"])


def _email_of(account: Account) -> str:
    try:
        return invitations.checked_email(account.email)
    except Refusal:
        return ""


@transaction.atomic
def _record_refusal(account: Account, reason: str) -> None:
    person = Person.objects.filter(identity__issuer=account.issuer, identity__subject=account.subject).first()
    if person and reason in ("no_group", "only_admin"):  # their other browsers still have a role that they have lost
        _close_other_ways_in(person)
        person.invitations_made.all().delete()
    groups = [clean_text(each[:200]) for each in sorted(account.groups)[:MOST_AUDITED_GROUPS]]
    name = person.email if person else _email_of(account) or account.subject
    audit.record(PROVIDER, "person.refused", name, reason=reason, account=account.subject, groups=groups)


def _close_other_ways_in(person: Person) -> None:
    """Each unusable password is a new one, and Django ends the sessions of a person whose password has changed."""
    person.set_unusable_password()
    person.save(update_fields=["password"])
    wakeups.send_on_commit(wakeups.ACCESS, person.id)  # to their open sockets
    Invitation.objects.filter(person=person).delete()
