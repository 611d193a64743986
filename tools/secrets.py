"""Stores secrets encrypted, each bound to the origins that it may be sent to."""

import base64
import re
from functools import cache

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

from tools.errors import NotFound, Refusal
from tools.keyring import Keyring
from tools.models import Secret

MAX_SECRET = 20_000


@cache
def _cipher(secret_key: str) -> Fernet:
    key = salted_hmac("callboard.secrets", "encryption", secret_key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def encrypt(text: str) -> str:
    return _cipher(settings.SECRET_KEY).encrypt(text.encode()).decode()


def decrypt(ciphertext: str) -> str:
    """Raises InvalidToken."""
    return _cipher(settings.SECRET_KEY).decrypt(ciphertext).decode()


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,127}", name):
        raise Refusal(f"{name!r} cannot name a secret: use letters, digits and underscores, as in SHOP_TOKEN.")


@transaction.atomic
def store(name: str, value: str) -> None:
    _check_name(name)
    if not 0 < len(value) <= MAX_SECRET:
        raise Refusal(f"A secret must hold 1 to {MAX_SECRET:,} characters.")
    secret, created = Secret.objects.select_for_update().get_or_create(name=name)
    # Whoever knows the value may choose where it goes next. Filling in an awaited secret accepts what awaits it.
    secret.may_rebind = created or bool(secret.ciphertext)
    secret.ciphertext = encrypt(value)
    secret.save()


def bind(name: str, origins: set[str]) -> None:
    """Records where an import sends a secret, or refuses the import. Call it inside a transaction."""
    _check_name(name)
    secret, _ = Secret.objects.select_for_update().get_or_create(name=name)
    new = sorted(origins.difference(secret.origins))
    if new and secret.ciphertext and not secret.may_rebind:
        raise Refusal(
            f"The secret {name} is bound to {', '.join(secret.origins)}, and this would send it to {new[0]}. "
            "To allow that, set it again, or add the origin under Secrets or with `callboard secret allow`."
        )
    if new:  # a value that was set for a new origin must not reach the old ones through an older release
        secret.origins = sorted(origins if secret.ciphertext else {*secret.origins, *origins})
    secret.may_rebind = False
    secret.save()


@transaction.atomic
def allow(name: str, origin: str) -> None:
    secret = Secret.objects.select_for_update().filter(name=name).first()
    if not secret:
        raise NotFound(f"There is no secret {name}.")
    secret.origins, secret.may_rebind = sorted({*secret.origins, origin}), False
    secret.save()


def unset(names: set[str]) -> list[str]:
    return sorted(names.difference(Secret.objects.exclude(ciphertext="").values_list("name", flat=True)))


def keyring() -> Keyring:
    ring = Keyring()
    for secret in Secret.objects.exclude(ciphertext=""):
        ring.origins[secret.name] = secret.origins
        try:
            ring.values[secret.name] = decrypt(secret.ciphertext)
        except InvalidToken:
            ring.unreadable.add(secret.name)
    return ring
