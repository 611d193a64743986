"""People, keys, secrets and the audit log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from django.db.models import Exists, OuterRef, Q
from ninja import Schema

from callboard.accounts import invitations, people
from callboard.accounts.models import Identity, Person, Role
from callboard.builder.paging import Page, page_of
from callboard.builder.routing import Request, route
from tools.base.definition import Definition
from tools.base.values import clean_text
from tools.models import Secret
from workflows.actions import audit, keys, vault
from workflows.actions.permissions import Permission
from workflows.models import ApiKey, AuditEntry


class PersonRow(Schema):
    id: int
    email: str
    role: Role
    slugs: list[str] | None
    last_login: datetime | None
    is_linked: bool  # to an account at the single sign-on provider, whose groups decide the role


class InvitationRow(Schema):
    id: int
    email: str
    role: Role
    slugs: list[str] | None
    expires_at: datetime


class Team(Schema):
    people: list[PersonRow]
    invitations: list[InvitationRow]


@route("GET", "/people", Permission.MANAGE_ACCESS)
def list_people(request: Request) -> Team:
    everyone = Person.objects.annotate(is_linked=Exists(Identity.current().filter(person=OuterRef("id"))))
    return Team(
        people=[PersonRow.from_orm(each) for each in everyone.order_by("email")],
        invitations=[InvitationRow.from_orm(each) for each in invitations.open_ones().order_by("email")],
    )


class Access(Definition):
    role: Role
    slugs: list[str] | None = None  # the only workflows that they reach


class Invitee(Access):
    email: str


@route("POST", "/invitations", Permission.MANAGE_ACCESS)
def invite(request: Request, body: Invitee) -> str:
    return invitations.invite(request.auth.principal, body.email, body.role, body.slugs)


@route("DELETE", "/invitations/{invitation_id}", Permission.MANAGE_ACCESS)
def withdraw_invitation(request: Request, invitation_id: int) -> None:
    invitations.withdraw(request.auth.principal, invitation_id)


@route("PUT", "/people/{person_id}", Permission.MANAGE_ACCESS)
def set_access(request: Request, person_id: int, body: Access) -> None:
    """A new role without `slugs` leaves the person's workflows as they are."""
    is_kept = "slugs" not in body.model_fields_set and body.role != Role.ADMIN
    people.set_access(
        request.auth.principal, person_id, body.role, people.get(person_id).slugs if is_kept else body.slugs
    )


@route("DELETE", "/people/{person_id}", Permission.MANAGE_ACCESS)
def remove_person(request: Request, person_id: int) -> None:
    people.remove(request.auth.principal, person_id)


@route("POST", "/people/{person_id}/password", Permission.MANAGE_ACCESS)
def offer_new_password(request: Request, person_id: int) -> str:
    return invitations.offer_new_password(request.auth.principal, people.get(person_id))


class NewKey(Definition):
    name: str
    workflows: list[str] = []
    role: Literal["runner", "admin", "monitor"]


class KeyRow(Schema):
    id: int
    name: str
    role: Literal["runner", "admin", "monitor"]
    workflows: list[str] | None
    created_at: datetime


@route("GET", "/keys", Permission.MANAGE_ACCESS)
def list_keys(request: Request) -> list[KeyRow]:
    return [KeyRow.from_orm(key) for key in ApiKey.objects.filter(revoked=False).order_by("id")]


@route("POST", "/keys", Permission.MANAGE_ACCESS)
def create_key(request: Request, body: NewKey) -> str:
    return keys.create(request.auth.principal, body.name.strip(), body.role, body.workflows)


@route("DELETE", "/keys/{key_id}", Permission.MANAGE_ACCESS)
def revoke_key(request: Request, key_id: int) -> None:
    keys.revoke(request.auth.principal, id=key_id)


@dataclass
class SecretRow:
    name: str
    is_set: bool
    origins: list[str]


class Value(Definition):
    value: str


@route("GET", "/secrets", Permission.MANAGE_SECRETS)
def list_secrets(request: Request) -> list[SecretRow]:
    return [SecretRow(each.name, bool(each.ciphertext), each.origins) for each in Secret.objects.order_by("name")]


class NewSecret(Value):
    name: str


@route("POST", "/secrets", Permission.MANAGE_SECRETS)
def create_secret(request: Request, body: NewSecret) -> None:
    vault.create(request.auth.principal, body.name, body.value)


@route("PUT", "/secrets/{name}", Permission.MANAGE_SECRETS)
def set_secret(request: Request, name: str, body: Value, confirmed: bool = False) -> None:
    vault.store(request.auth.principal, clean_text(name), body.value, confirmed=confirmed)


@route("POST", "/secrets/{name}/origins", Permission.MANAGE_SECRETS)
def allow_origin(request: Request, name: str, body: Value) -> None:
    vault.allow(request.auth.principal, clean_text(name), body.value)


@route("DELETE", "/secrets/{name}", Permission.MANAGE_SECRETS)
def delete_secret(request: Request, name: str, confirmed: bool = False) -> None:
    vault.delete(request.auth.principal, clean_text(name), confirmed=confirmed)


class AuditRow(Schema):
    id: int
    at: datetime
    actor: str
    action: audit.Action
    subject: str
    details: dict[str, Any]


@route("GET", "/audit", Permission.VIEW_AUDIT_LOG)
def read_audit_log(request: Request, search: str = "", page: int = 1) -> Page[AuditRow]:
    words = clean_text(search.strip()[:300])
    entries = AuditEntry.objects.filter(Q(actor__icontains=words) | Q(subject__icontains=words))
    return page_of(entries.order_by("-id"), page, AuditRow.from_orm)
