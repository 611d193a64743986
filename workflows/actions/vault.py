"""What an admin does with secrets. No action gives a value back."""

from django.db import transaction
from django.utils import timezone

from tools import secrets
from tools.base.errors import Conflict, NotFound, Refusal, Unconfirmed
from tools.base.phrases import join, t
from tools.base.values import dump
from tools.http import egress
from tools.models import Secret, ToolVersion, Variable
from workflows.actions import audit, dependents
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.engine.model_spec import ModelSpec
from workflows.engine.plan import Plan, destinations_of, stored_tool
from workflows.models import KnowledgeBase, ModelVersion
from workflows.runtime.store import connections, user_tokens


@transaction.atomic
def create(principal: Principal, name: str, value: str) -> None:
    principal.require(Permission.MANAGE_SECRETS)
    if not secrets.unset({name}):
        raise Conflict(
            t("There is already a secret {name}. Choose another name, or set a new value from its row.", name=name)
        )
    store(principal, name, value)


@transaction.atomic
def store(principal: Principal, name: str, value: str, *, confirmed: bool = False) -> None:
    principal.require(Permission.MANAGE_SECRETS)
    if not confirmed and (warning := on_replacing(name, value)):
        raise Unconfirmed(warning)
    secrets.store(name, value)
    audit.record(principal, "secret.set", name)


def on_replacing(name: str, value: str) -> str:
    """What storing this value does to published releases. Empty if nothing."""
    if secrets.unset({name}) or secrets.holds(name, value) or not (users := dependents.using_secret(name)):
        return ""
    lines = [
        t(
            "Published releases of {listed} will use the new value at once, and fail if it is wrong.",
            listed=dependents.listed(users),
        )
    ]
    if origins := sorted(dependents.origins_of_secret(name)):
        lines.append(
            t(
                "They send it to {origins}. A value for another address belongs in a new secret.",
                origins=", ".join(origins),
            )
        )
    return join("\n", lines)


@transaction.atomic
def allow(principal: Principal, name: str, address: str) -> str:
    principal.require(Permission.MANAGE_SECRETS)
    try:
        origin = egress.origin_of(address.strip(), any_scheme=True)
    except ValueError as error:
        raise Refusal(t("{address} cannot be allowed: {error}.", address=address, error=error)) from None
    secrets.allow(name, origin)
    audit.record(principal, "secret.allowed", name, origin=origin)
    return origin


@transaction.atomic
def delete(principal: Principal, name: str, *, confirmed: bool = False) -> None:
    principal.require(Permission.MANAGE_SECRETS)
    if not (secret := Secret.objects.filter(name=name).first()):
        raise NotFound(t("There is no secret {name}.", name=name))
    if not (users := dependents.using_secret(name)):
        secret.delete()
    elif not secret.ciphertext:
        raise Conflict(
            t(
                "{name} has no value. It stays listed while releases of {listed} need one.",
                name=name,
                listed=dependents.listed(users),
            )
        )
    elif not confirmed:
        raise Unconfirmed(
            t(
                "Published releases of {listed} use {name}, and fail at once without it.",
                listed=dependents.listed(users),
                name=name,
            )
        )
    else:  # its origins stay, so that setting it again mends those releases
        Secret.objects.filter(name=name).update(ciphertext="", replaced="", leaving=None)
    audit.record(principal, "secret.deleted", name)


def lacking(destinations: dict[str, set[str]]) -> list[str]:
    """Those of these secrets that are not set, or may not go to all of their origins."""
    allowed = dict(Secret.objects.filter(name__in=destinations).exclude(ciphertext="").values_list("name", "origins"))
    return sorted(name for name, origins in destinations.items() if not origins.issubset(allowed.get(name, ())))


def bind_for(plan: Plan) -> None:
    """Refuses a plan whose variables would send a secret to a new origin. Call it in a transaction.

    An origin that is written out was checked when its tool was saved, but a variable may have changed since.
    """
    tools = [tool for tool in plan.tools.values() if tool.variable_names]
    models = [plan.models_to_ask[name] for name, model in plan.models.items() if model.variable_names]
    destinations = destinations_of(tools, models)
    for name in lacking(destinations):
        secrets.bind(name, destinations[name])


@transaction.atomic
def drop_old_origins() -> None:
    """Removes a moved secret's former origins, and the old values kept for them, once nothing uses them."""
    Secret.objects.exclude(replaced="").exclude(may_rebind_until__gt=timezone.now()).update(replaced="")
    for secret in Secret.objects.select_for_update().filter(leaving__isnull=False).order_by("name"):
        name, env = secret.name, Variable.values_of()
        tools = [stored_tool(row.spec).with_env(env) for row in ToolVersion.latest().values() if name in dump(row.spec)]
        models = [ModelSpec.model_validate(row.spec).with_env(env) for row in ModelVersion.latest().values()]
        # A knowledge base is searched with its earlier model until the new one has done every passage.
        serving = KnowledgeBase.objects.filter(serving__isnull=False).values_list("serving", flat=True)
        models += [ModelSpec.model_validate(embedder["model"]) for embedder in serving]
        left = (
            set(secret.leaving) - dependents.origins_of_secret(name) - destinations_of(tools, models).get(name, set())
        )
        secret.origins = [origin for origin in secret.origins if origin not in left]
        secret.leaving = {origin: old for origin, old in secret.leaving.items() if origin not in left} or None
        secret.save(update_fields=["origins", "leaving"])


@transaction.atomic
def encrypt_again(principal: Principal) -> int:
    principal.require(Permission.MANAGE_SECRETS)
    audit.record(principal, "secret.rotated", "")
    user_tokens.encrypt_again()
    connections.encrypt_again()
    return secrets.encrypt_again()
