"""The builder's routes, as a person's browser uses them."""

from uuid import uuid4

import httpx2

from tests.support.processes import eventually

PASSWORD = "correct horse battery"


class Browser:
    def __init__(self, url, **headers):
        self.url = url
        headers = {"X-Callboard": "builder", **headers}
        self.http = httpx2.Client(base_url=f"{url}/builder", headers=headers, timeout=60, trust_env=False)

    def ask(self, method, path, body=None, **query):
        return self.http.request(method, path, json=body, params=query)

    def ok(self, method, path, body=None, **query):
        response = self.ask(method, path, body, **query)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def refusal(self, method, path, body=None, **query):
        response = self.ask(method, path, body, **query)
        assert not response.is_success, response.text
        return response.status_code, response.json()["error"]

    def join(self, link, email="", password=PASSWORD):
        return self.ask("POST", "/join", {"token": link.partition("#")[2], "email": email, "password": password})

    def sign_in(self, email, password=PASSWORD):
        return self.ask("POST", "/session", {"email": email, "password": password})

    @property
    def cookie(self):
        return self.http.cookies["callboard_session"]

    def trace_at_rest(self, run_id):
        def read():
            trace = self.ok("GET", f"/runs/{run_id}")
            return trace["status"] not in ("queued", "running") and trace

        return eventually(read)


def new_member(server, role, slugs=None):
    from callboard.accounts import invitations  # noqa: PLC0415  (conftest imports this before Django is set up)
    from workflows.actions.principals import OPERATOR  # noqa: PLC0415

    member = Browser(server.url)
    member.email = f"{role}-{uuid4().hex[:6]}@example.com"
    assert member.join(invitations.invite(OPERATOR, member.email, role, slugs)).is_success
    return member
