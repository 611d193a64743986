"""Seeing which accounts are connected by OAuth, and disconnecting them. No action gives a token back."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone
from redis import RedisError

from tools.base.errors import NotFound, Refusal
from tools.base.phrases import t
from tools.base.values import Json
from tools.connections.service import Service
from tools.models import ToolVersion, Variable
from workflows.actions import audit, consents, dependents
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.plan import stored_tool
from workflows.models import OAuthRecord
from workflows.runtime.store import connections
from workflows.runtime.worker import consent_calls, worker_calls

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Connected:
    id: UUID
    service: str
    scopes: list[str]
    is_expired: bool  # as far as is known: a grant that was revoked at the provider shows only at its next use
    connected_at: datetime


def describe(record: OAuthRecord) -> Connected:
    is_expired = record.good_until is not None and record.good_until <= timezone.now()
    return Connected(record.id, Service(**record.service).name, record.scopes, is_expired, record.connected_at)


def within_reach(principal: Principal) -> QuerySet[OAuthRecord]:
    """The connections that it may see and end, the newest first."""
    principal.require(Permission.RUN, Permission.TEST)
    every = connections.connections().order_by("-connected_at", "id")
    if principal.can(Permission.MANAGE_TOOLS):
        return every if principal.slugs is None else every.filter(principal.within_reach("workflow__slug"))
    if principal.person_id:
        return every.filter(tester=principal.person_id)
    # A key may start a run as any user of its workflows, and so can use any of these already.
    of_users = every.filter(principal.within_reach("workflow__slug"), workflow__isnull=False)
    return of_users.filter(user_id=principal.visitor.id) if principal.visitor else of_users


def of_user(principal: Principal, slug: str, user_id: str) -> list[Connected]:
    return list(map(describe, within_reach(principal).filter(workflow__slug=slug, user_id=user_id)))


def to_service(principal: Principal, service: Service) -> Connected | None:
    """Everyone's connection or, where each user has their own, the one that this person's tests use."""
    held = consents.holder_for(principal, service).records().filter(service_key=service.key, scopes__isnull=False)
    return describe(record) if (record := held.first()) else None


def with_every_scope(service: Service) -> Service:
    """Adds the scopes of the stored tools that share the connection, so that an admin has to connect only once."""
    scopes = service.scope.split()
    for _, other in _shared_services() if service.account == "shared" else ():
        scopes += other.scope.split() if other.key == service.key else []
    return service.model_copy(update={"scope": " ".join(dict.fromkeys(scopes))})


def awaiting_an_admin(principal: Principal) -> dict[str, str]:
    """By slug, the published workflows whose shared account is not connected, each with a tool to connect it on."""
    if not principal.can(Permission.MANAGE_TOOLS):
        return {}
    held = connections.EVERYONE.records().filter(scopes__isnull=False)
    working = {record.service_key for record in held if not describe(record).is_expired}
    lacking = {name: service.key for name, service in _shared_services() if service.key not in working}
    any_tool = {key: name for name, key in lacking.items()}  # for a release whose own tool was renamed since
    published = dependents.shared_accounts() if lacking else ()
    return {
        slug: name if lacking.get(name) == key else any_tool[key] for slug, name, key in published if key in any_tool
    }


def _shared_services() -> Iterator[tuple[str, Service]]:
    """Each stored tool that signs in with one account for everyone, by name. Few others are loaded."""
    likely = ToolVersion.objects.alias(text=Cast("spec", TextField())).filter(text__contains='"shared"')
    env = Variable.values_of()
    for name, row in ToolVersion.latest(set(likely.values_list("name", flat=True))).items():
        if row.spec.get("config", {}).get("connect") == "shared":
            tool = stored_tool(row.spec).with_env(env)
            if not tool.env_problem and (service := tool.implementation.oauth_service):
                yield name, service


def disconnect(principal: Principal, connection_id: UUID) -> None:
    """This waits for a worker."""
    with transaction.atomic():
        if not (record := within_reach(principal).filter(id=connection_id).first()):
            raise NotFound(t("There is no such connection."))
        holder = connections.holder_of(record)
        deleted = connections.take_out(holder.records().filter(service_key=record.service_key))
        if holder == connections.EVERYONE or (holder.user_id and principal.can(Permission.MANAGE_TOOLS)):
            audit.record(principal, "connection.ended", describe(record).service)  # the log outlasts an erasure
    revoke(deleted)


def revoke(deleted: list[dict[str, Json]]) -> None:
    """Asks the providers to withdraw tokens that `take_out` has deleted. They stay deleted whatever comes of it."""
    try:
        if deleted:
            worker_calls.send(consent_calls.revoke_tokens, deleted, consent_calls.SECONDS)
    except (Refusal, RedisError) as error:
        logger.warning("Tokens were deleted, but could not be revoked: %s", error)
