"""Changing a person's access or password, and removing them."""

from collections.abc import Collection

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import receiver

from callboard.accounts.models import LONGEST_NAME, Identity, Person, Role, WithAccess
from tools.base.errors import Conflict, NotFound, Refusal
from tools.base.phrases import Template, t, translated_as
from tools.base.values import Json, clean_text
from workflows.actions import audit, drafts, releases
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.models import Workflow
from workflows.runtime.store import wakeups
from workflows.runtime.store.connections import Holder


def plain_email(typed: str) -> str:
    return Person.normalize_username(typed).strip().lower()


_WEAK = {
    "password_too_short": Template("This password is too short. It must contain at least {min_length} characters."),
    "password_too_common": Template("This password is too common."),
}


def get(person_id: int) -> Person:
    if person := Person.objects.filter(id=person_id).first():
        return person
    raise NotFound(t("This person has been removed."))


def is_linked(person: Person) -> bool:
    """Whether they use single sign-on."""
    return Identity.current().filter(person=person).exists()


def choose_password(person: Person, password: str) -> None:
    """Validates and sets the password. The caller saves the person, which ends their other sessions."""
    try:
        validate_password(password, person)
    except ValidationError as error:
        found = error.error_list[0]
        raise Refusal(translated_as(error.messages[0], _WEAK[str(found.code)](**found.params or {}))) from None
    person.set_password(password)


def choose_shown_name(person: Person, name: str) -> None:
    person.name = " ".join(clean_text(name).split())
    if not 0 < len(person.name) <= LONGEST_NAME:
        raise Refusal(t("A name has from 1 to {limit} characters.", limit=LONGEST_NAME))
    person.save(update_fields=["name"])


@transaction.atomic
def set_access(principal: Principal, person_id: int, role: Role, slugs: Collection[str] | None) -> None:
    """`slugs` are the only workflows that the person will reach. None is all of them, including later ones."""
    principal.require(Permission.MANAGE_ACCESS)
    person = get(person_id)
    if principal.person_id and is_linked(person):
        raise Conflict(t("This person's groups decide what they may do. Change those at the single sign-on provider."))
    if role != Role.ADMIN:
        _keep_another_admin(person)
        person.invitations_made.all().delete()  # or a demoted admin could regain the role with one of their links
    person.role, person.access_changes = role, person.access_changes + 1
    person.save(update_fields=["role", "access_changes"])
    limit(principal, person, slugs)
    audit.record(principal, "person.changed", person.email, **as_audited(person))
    wakeups.send_on_commit(wakeups.ACCESS, person.id)


def limit(principal: Principal, holder: WithAccess, slugs: Collection[str] | None) -> None:
    """Sets the workflows of a person or an invitation that has been saved. Call it in a transaction."""
    principal.require(Permission.MANAGE_ACCESS)
    if slugs is not None and holder.role == Role.ADMIN:
        raise Refusal(t("An admin reaches everything, and cannot be limited to workflows."))
    holder.is_limited = slugs is not None
    holder.save(update_fields=["is_limited"])
    # The lock keeps a workflow from being deleted meanwhile.
    holder.workflows.set([releases.locked_workflow(principal, slug) for slug in sorted(set(slugs or ()))])


@receiver(drafts.created)
def _give_to_its_maker(principal: Principal, workflow: Workflow, **_: object) -> None:
    if principal.slugs is not None and principal.person_id:
        get(principal.person_id).workflows.add(workflow)


def as_audited(holder: WithAccess) -> dict[str, Json]:
    return {"role": holder.role} | ({"workflows": holder.slugs} if holder.is_limited else {})


@transaction.atomic
def remove(principal: Principal, person_id: int) -> None:
    principal.require(Permission.MANAGE_ACCESS)
    person = get(person_id)
    _keep_another_admin(person)
    audit.record(principal, "person.removed", person.email)
    wakeups.send_on_commit(wakeups.ACCESS, person.id)
    Identity.objects.filter(person=person).update(last_email=person.email)
    Holder(tester=person.pk).records().delete()
    person.delete()


@transaction.atomic
def let_back_in(principal: Principal, identity_id: int) -> None:
    """Lets someone who was removed join again by single sign-on."""
    principal.require(Permission.MANAGE_ACCESS)
    for identity in Identity.objects.filter(id=identity_id, person=None):
        audit.record(principal, "person.let_back_in", identity.last_email)
        identity.delete()


def _keep_another_admin(person: Person) -> None:
    if list(Person.objects.select_for_update().filter(role=Role.ADMIN).order_by("id")) == [person]:
        raise Conflict(t("This is the only admin. Make someone else an admin first."))
