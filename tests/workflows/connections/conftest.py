from uuid import uuid4

import pytest

from tests.support.connecting import SCOPES, ProtectedShop
from tests.support.oidc import Provider


@pytest.fixture(scope="session")
def provider():
    with Provider(scopes=SCOPES, rotates=True) as running:
        yield running


@pytest.fixture
def shop(provider, server):
    provider.set(access_seconds=3600)
    with ProtectedShop(provider, server.url) as running:
        yield running
    assert not running.surprises


@pytest.fixture
def account(provider):
    """Somebody's account at the provider."""
    provider.set_account(name := f"account-{uuid4().hex[:8]}")
    return name
