"""Authlib's client, through the one way out, against a real provider."""

import asyncio

import pytest
from authlib.integrations.base_client import OAuthError

from tests.support.oidc import Provider
from tools.http import egress
from tools.http.oauth_client import OAuthClient

BACK = "http://127.0.0.1/back"  # never visited


def test_a_code_gives_tokens_and_a_rotated_one_works_once():
    async def use(provider):
        client = OAuthClient("shop", "secret", scope="orders", redirect_uri=BACK, code_challenge_method="S256")
        proof, endpoint = {"code_verifier": "v" * 50}, f"{provider.url}/token"
        url, _ = client.create_authorization_url(f"{provider.url}/auth", **proof)
        first = dict(await client.fetch_token(endpoint, authorization_response=provider.consent(url, "mei"), **proof))
        second = await client.refresh_token(endpoint, first["refresh_token"])
        assert provider.read_token(second["access_token"])["sub"] == "mei"
        with pytest.raises(OAuthError, match="invalid_grant"):
            await client.refresh_token(endpoint, first["refresh_token"])
        assert provider.read_token(second["access_token"]) is None

    with Provider(scopes=["orders"], rotates=True) as provider:
        provider.add_client("shop", "secret", BACK)
        provider.set_account("mei")
        asyncio.run(use(provider))


def test_it_meets_the_address_guard(monkeypatch):
    monkeypatch.setattr(egress, "is_forbidden", lambda address: True)
    with Provider() as provider, pytest.raises(Exception, match="never allowed"):
        asyncio.run(OAuthClient("shop", "secret").refresh_token(f"{provider.url}/token", "any"))
