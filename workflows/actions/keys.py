"""API keys. Only a hash is stored: a key is long and random, so a fast hash is enough."""

import secrets
from hashlib import sha256

from tools.errors import NotFound, Refusal
from workflows.models import ApiKey


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def create(name: str, role: str) -> str:
    if not 0 < len(name) <= 128:
        raise Refusal("A key's name must hold 1 to 128 characters.")
    token = f"cb_{secrets.token_urlsafe(32)}"
    ApiKey.objects.create(name=name, role=role, digest=_digest(token))
    return token


def find(token: str) -> ApiKey | None:
    return ApiKey.objects.filter(digest=_digest(token), revoked=False).first()


def revoke(name: str) -> int:
    """Revokes every key of that name, and returns how many there were."""
    if count := ApiKey.objects.filter(name=name, revoked=False).update(revoked=True):
        return count
    raise NotFound(f"There is no key {name}.")
