"""What an admin does with secrets. No action gives a value back."""

from django.db import transaction

from tools import egress, secrets
from tools.errors import NotFound, Refusal
from tools.models import Secret
from workflows.actions import audit
from workflows.actions.callers import Caller


@transaction.atomic
def store(caller: Caller, name: str, value: str) -> None:
    secrets.store(name, value)
    audit.record(caller, "secret.set", name)


@transaction.atomic
def allow(caller: Caller, name: str, address: str) -> str:
    try:
        origin = egress.origin_of(address.strip(), any_scheme=True)
    except ValueError as error:
        raise Refusal(f"{address}: {error}.") from None
    secrets.allow(name, origin)
    audit.record(caller, "secret.allowed", name, origin=origin)
    return origin


@transaction.atomic
def delete(caller: Caller, name: str) -> None:
    if not Secret.objects.filter(name=name).delete()[0]:
        raise NotFound(f"There is no secret {name}.")
    audit.record(caller, "secret.deleted", name)


@transaction.atomic
def encrypt_again(caller: Caller) -> int:
    audit.record(caller, "secret.rotated", "")
    return secrets.encrypt_again()
