"""A shop whose API wants a provider's tokens, and a browser's way through a consent."""

import html
import re
from uuid import uuid4

import httpx2

from tests.support.backend import Backend, as_json
from tests.support.bundles import find_order, refund

SCOPES = ("orders", "refunds")
BACK = "https://shop.example/back?from=chat"


class ProtectedShop(Backend):
    """It answers with whose token it got, and with the token too, as a careless API might."""

    def __init__(self, provider, *sites):
        super().__init__()
        self.provider, self.client_id, self.secret = provider, f"shop-{uuid4().hex[:8]}", uuid4().hex
        self.tokens, self.rejected, self.served, self.keys = [], set(), [], []
        provider.add_client(self.client_id, self.secret, *(f"{site}/oauth/localhost/callback" for site in sites))

    def sign_in(self, whose, scope, **more):
        return {
            "connect": whose,
            "service_name": "The Shop",
            "authorize_url": f"{self.provider.url}/auth",
            "token_url": f"{self.provider.url}/token",
            "revoke_url": f"{self.provider.url}/token/revocation",
            "client_id": self.client_id,
            "client_secret": self.secret,
            "scope": scope,
            **more,
        }

    def find_order(self, whose="user", **fields):
        return find_order(self, config=self.sign_in(whose, "orders"), **fields)

    def refund(self, whose="user", **fields):
        return refund(self, config=self.sign_in(whose, "refunds"), **fields)

    def reject_the_tokens_so_far(self):
        self.rejected |= {*self.tokens}

    def respond(self, request):
        if request.path.startswith("/v1/"):
            return super().respond(request)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        self.tokens.append(token)
        self.keys.append(request.headers["Idempotency-Key"])
        if token in self.rejected or not (known := self.provider.read_token(token)):
            return as_json({"error": "invalid_token"}, 401)
        self.served.append((request.path, known["sub"]))
        return self.answers.pop(0) if self.answers else as_json({"account": known["sub"], "token": token})


class Tab:
    """A browser's tab, with that browser's cookies."""

    def __init__(self, site):
        self.site, self.http = site, httpx2.Client(trust_env=False, timeout=60)

    def post(self, ticket, origin=None):
        return self.http.post(
            f"{self.site}/oauth/begin", data={"ticket": ticket}, headers={"Origin": origin or self.site}
        )

    def begin(self, ticket):
        """The provider's page that it is sent to."""
        page = self.post(ticket)
        assert page.status_code == 200, words_of(page)
        return next_address(page)

    def connect(self, ticket, provider, account):
        page = self.http.get(provider.consent(self.begin(ticket), account))
        assert page.status_code == 200, words_of(page)


def next_address(page):
    return html.unescape(re.search('url=([^"]+)', page.text)[1])


def words_of(page):
    return html.unescape(" ".join(re.findall("<(?:h1|p)>(.*?)</", page.text, re.DOTALL)))


def connect_as_admin(member, provider, account, **typed):
    """`typed` is a `tool` or a `server`."""
    Tab(member.url).connect(member.ok("POST", "/connections/ticket", typed)["ticket"], provider, account)


def code_for(client, run, provider, account):
    """What the caller's own page is brought, once the user has allowed access."""
    url = client.ok("POST", f"/runs/{run['id']}/connect", json={"id": run["pending"][0]["id"], "return_url": BACK})[
        "url"
    ]
    onward = httpx2.URL(httpx2.get(provider.consent(url, account), trust_env=False).headers["Location"])
    assert (onward.host, onward.params["from"]) == ("shop.example", "chat")
    return onward.params["callboard_code"]


def connected(client, run, provider, account):
    assert [each["kind"] for each in run["pending"]] == ["connection"], run
    finishing = {"code": code_for(client, run, provider, account), "user_id": f"customer-of-{run['slug']}"}
    return run | client.ok("POST", "/connections?wait=40", json=finishing)
