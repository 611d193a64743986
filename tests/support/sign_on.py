"""A Callboard of its own that signs people in through a real provider."""

from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

from tests.support.members import Browser
from tests.support.processes import Server, done
from tests.support.sites import new_site

GROUPS = "it=admin; makers=builder; cn=all,dc=example=viewer; tailors=builder:shop; cooks=builder:restaurant; "
GROUPS += "support=agent:shop; travel=agent:flights,not-yet"


class Company(Server):
    def __init__(self, provider, home, *flags, **variables):
        self.provider, client = provider, uuid4().hex
        sso = {"ISSUER": provider.url, "CLIENT_ID": client, "CLIENT_SECRET": "a+b/c=", "GROUPS": GROUPS, "NAME": "Acme"}
        env = new_site(home, **{f"CALLBOARD_SSO_{name}": value for name, value in sso.items()} | variables)
        super().__init__("--no-worker", *flags, env=env)
        provider.add_client(client, sso["CLIENT_SECRET"], f"{self.url}/sso/callback")

    def hire(self, *groups, **claims):
        """A new account at the provider. Its subject is also the start of its email address."""
        sub = uuid4().hex[:10]
        self.move(sub, *groups, **claims)
        return sub

    def move(self, sub, *groups, **claims):
        self.provider.set_account(sub, **{"email": f"{sub}@example.com", "groups": groups} | claims)

    def answer_for(self, browser, sub, path="/sso/begin"):
        """What the provider sends a browser back with."""
        return dict(parse_qsl(urlsplit(self.provider.consent(browser.ok("POST", path), sub)).query))

    def sign_in(self, sub):
        browser = Browser(self.url)
        browser.ok("POST", "/sso/finish", self.answer_for(browser, sub))
        return browser

    def refusal(self, sub, browser=None, path="/sso/begin"):
        browser = browser or Browser(self.url)
        return browser.refusal("POST", "/sso/finish", self.answer_for(browser, sub, path))[1]

    def link_for(self, email, *flags):
        return done("invite", email, "--url", self.url, *flags, env=self.env).strip()
