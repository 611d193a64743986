"""A real OpenID Connect and OAuth provider on loopback: npm's oidc-provider."""

import json
import subprocess
from pathlib import Path

import httpx2


class Provider:
    """Its endpoints are /auth, /token, /token/revocation, /me, /reg and /jwks. It demands PKCE.

    `localhost` is another site than 127.0.0.1, so a browser treats Callboard's cookies as it would in production.
    With `rotates`, a refresh token works once, and using it again revokes the whole grant.
    """

    def __init__(self, *, host="localhost", scopes=(), rotates=False, access_seconds=3600, claims_in_id_token=False):
        self._options = {
            "host": host,
            "scopes": list(scopes),
            "rotates": rotates,
            "access_seconds": access_seconds,
            "claims_in_id_token": claims_in_id_token,
        }

    def __enter__(self):
        command = ["node", Path(__file__).with_name("oidc_provider.mjs"), json.dumps(self._options)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.url = self._process.stdout.readline().strip()
        assert self.url.startswith("http://"), "oidc-provider did not start. Run `npm ci` in frontend/."
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=20)

    def _control(self, control, /, **given):
        return httpx2.post(f"{self.url}/control/{control}", json=given, trust_env=False).raise_for_status().json()

    def set(self, **changes):
        """Changes `rotates` or `access_seconds`."""
        self._control("set", **changes)

    def add_client(self, client_id, secret, *redirect_uris, **metadata):
        """With no secret, the client is a public one."""
        proof = {"client_secret": secret} if secret else {"token_endpoint_auth_method": "none"}
        usual = {"grant_types": ["authorization_code", "refresh_token"], "redirect_uris": redirect_uris}
        self._control("client", client_id=client_id, **proof | usual | metadata)

    def set_account(self, sub, **claims):
        """The scope `email` gives email and email_verified, and `profile` gives name and groups."""
        self._control("account", sub=sub, **claims)

    def revoke(self, sub):
        self._control("revoke", sub=sub)

    def read_token(self, access_token):
        """Its sub, scope, aud and client_id, or None if it is not valid. For a mock API to check its callers."""
        return self._control("token", token=access_token)

    def token_requests(self):
        """Each as [grant type, error or None]."""
        return self._control("token_requests")

    def consent(self, authorization_url, sub):
        """Signs in and allows, with no browser, or denies if `sub` is None. Returns where the provider sends them."""
        with httpx2.Client(trust_env=False) as browser:
            response = browser.get(authorization_url)
            assert response.is_redirect, response.text
            while (url := str(response.next_request.url)).startswith(f"{self.url}/"):
                form = {"account": sub} if sub else {"deny": "1"}
                response = browser.post(url, data=form) if "/interaction/" in url else browser.get(url)
                assert response.is_redirect, response.text
        return url


def consent_in(page, sub):
    """The same in a browser that is on its way to the provider's page."""
    page.get_by_label("Account", exact=True).fill(sub)
    page.get_by_role("button", name="Allow").click()
