"""An admin connects an account once, for everyone."""

import time

import httpx2
import psutil
import pytest
from pydantic import ValidationError

from tests.support.backend import Backend, Pause, after, as_json
from tests.support.bundles import LOOK_UP, REFUND, http_tool, node, workflow
from tests.support.connecting import connect_as_admin
from tests.support.processes import eventually
from tools.contract import ToolSpec
from workflows.actions import vault
from workflows.actions.principals import OPERATOR
from workflows.models import OAuthRecord

FIND = node("find", "tool", tool="find_order", arguments=LOOK_UP[1])
PAY = node("pay", "tool", tool="refund", arguments=REFUND[1])


def standing(staff, tool):
    return staff.admin.ok("POST", "/connections/look", {"tool": tool})["connected"]


def test_one_consent_serves_every_user_and_tool_until_it_is_revoked(admin, staff, shop, provider, account):
    find, pay = shop.find_order("shared"), shop.refund("shared")
    slug = admin.publish(workflow(FIND, PAY, tools=[find, pay]))
    assert "An admin connects it" in (failed := admin.run(slug))["error"]
    assert staff.builder.refusal("POST", "/connections/ticket", {"tool": find})[0] == 403

    connect_as_admin(staff.admin, provider, account, tool=find)
    assert admin.ok("POST", f"/runs/{failed['id']}/resume?wait=30")["status"] == "succeeded"
    assert admin.run(slug, user={})["status"] == "succeeded"
    tried = staff.admin.ok("POST", "/tool/try", {"tool": find, "arguments": LOOK_UP[1]})["tried"]
    assert ("Bearer [secret]" in tried["request"], shop.tokens[0] in str(tried)) == (True, False)
    assert staff.builder.refusal("DELETE", f"/connections/{standing(staff, pay)['id']}")[0] == 404

    provider.revoke(account)
    assert "has expired, or was revoked" in admin.run(slug)["error"]
    assert standing(staff, pay)["is_expired"]
    staff.admin.ok("DELETE", f"/connections/{standing(staff, pay)['id']}")
    assert standing(staff, find) is None
    actions = [entry["action"] for entry in staff.admin.ok("GET", "/audit")["rows"]]
    assert {"connection.made", "connection.ended"} <= {*actions}


def test_the_home_page_tells_admins_of_an_account_to_connect(admin, staff, shop, provider, account):
    tool = shop.find_order("shared")
    slug = admin.publish(workflow(FIND, tools=[tool, shop.refund("shared")]))

    def to_connect(member=staff.admin):
        return member.ok("GET", "/activity").get(slug, {}).get("tool_to_connect")

    assert (to_connect(), to_connect(staff.builder)) == ("find_order", None)
    connect_as_admin(staff.admin, provider, account, tool=tool)
    assert to_connect() is None
    provider.revoke(account)
    admin.run(slug)
    assert to_connect() == "find_order"


def test_a_token_goes_to_no_other_origin(admin, staff, shop, backend, provider, account):
    tool = shop.find_order("shared")
    connect_as_admin(staff.admin, provider, account, tool=tool)
    moved = tool | {"config": tool["config"] | {"url": f"{backend.url}/find_order"}}
    assert "No account at The Shop is connected" in admin.run(admin.publish(workflow(FIND, tools=[moved])))["error"]
    shop.answers = [as_json({}, 307, Location=f"{backend.url}/find_order")]
    assert "another origin" in admin.run(admin.publish(workflow(FIND, tools=[tool])))["error"]
    assert backend.shop_requests == []


def test_a_provider_that_is_down_loses_no_grant_and_leaves_no_doubt(admin, staff, shop, provider, account):
    with Relay(provider) as relay:
        tool = shop.refund("shared")
        tool["config"]["token_url"] = relay.token_url
        connect_as_admin(staff.admin, provider, account, tool=tool)
        slug = admin.publish(workflow(PAY, tools=[tool]))
        relay.answers, shop.answers = [as_json({}, 503)], [as_json({}, 401)]
        run = admin.run(slug)
        assert (run["status"], "HTTP 503" in run["error"], standing(staff, tool)["is_expired"]) == (
            "failed",
            True,
            False,
        )
        assert admin.run(slug)["status"] == "succeeded"


def test_a_refresh_that_outlasts_its_call_is_still_stored(admin, staff, shop, provider, account):
    with Relay(provider) as relay:
        tool = shop.refund("shared")
        tool["config"]["token_url"] = relay.token_url
        connect_as_admin(staff.admin, provider, account, tool=tool)
        patient = admin.publish(workflow(PAY, tools=[tool]))
        assert admin.run(patient)["status"] == "succeeded"
        shop.reject_the_tokens_so_far()
        relay.seconds, before = 1.2, len(provider.token_requests())
        run = admin.run(admin.publish(workflow(PAY, tools=[tool | {"timeout": 1}])))
        if run["pending"]:  # on a very slow machine, the time ran out before the 401 came
            run = admin.decide(run, "failed")
        assert run["status"] == "failed"
        relay.seconds = 0
        assert admin.run(patient)["status"] == "succeeded"
        assert provider.token_requests()[before:] == [["refresh_token", None]]


def test_tokens_follow_a_rotation_of_the_key(admin, staff, shop, provider, account):
    connect_as_admin(staff.admin, provider, account, tool=(tool := shop.find_order("shared")))
    record = OAuthRecord.objects.filter(id=standing(staff, tool)["id"]).values_list("ciphertext")
    before = record.get()
    vault.encrypt_again(OPERATOR)
    assert record.get() != before
    assert admin.run(admin.publish(workflow(FIND, tools=[tool])))["status"] == "succeeded"


class Relay(Backend):
    """Stands before the provider's token endpoint. It is slow, so that a second worker has time to go wrong."""

    def __init__(self, provider):
        super().__init__()
        self.provider, self.token_url = provider, f"http://localhost:{self.server_port}/token"
        self.seconds = 0.3

    def respond(self, request):
        if self.answers:
            return self.answers.pop(0)
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
        answer = httpx2.post(f"{self.provider.url}/token", content=request.body, headers=headers, trust_env=False)
        time.sleep(self.seconds if b"refresh_token" in request.body else 0)
        return as_json(answer.json(), answer.status_code)


@pytest.fixture
def two_workers(server):
    server.start_worker()
    yield [psutil.Process(worker.pid) for worker in server.workers]
    second = server.workers.pop()
    second.terminate()
    second.wait(20)


def test_two_workers_that_refresh_at_once_lose_no_grant(admin, staff, shop, backend, provider, account, two_workers):
    """The provider's refresh tokens work once, and it revokes the whole grant if one is used again."""

    def is_at_the_line(worker):
        return any(
            each.raddr and each.raddr.port == backend.server_port and each.status == "ESTABLISHED"
            for each in worker.net_connections()
        )

    def race():
        """Runs wait at a starting line until each worker holds some, and then all need the token."""
        line, runs, before = Pause(), [], len(provider.token_requests())
        backend.answers = [after(line, as_json("go"))] * 1000

        def both_are_ready():
            runs.append(admin.run(slug, wait=0.2, user={}))
            return all(map(is_at_the_line, two_workers))

        eventually(both_are_ready, 50)
        line.release()
        assert {admin.at_rest(run)["status"] for run in runs} == {"succeeded"}
        return provider.token_requests()[before:]

    with Relay(provider) as relay:
        tool = shop.find_order("shared", timeout=120)
        tool["config"]["token_url"] = relay.token_url
        provider.set(access_seconds=1)
        connect_as_admin(staff.admin, provider, account, tool=tool)
        provider.set(access_seconds=3600)
        expires = time.time() + 1
        line_up = node("line", "tool", tool="line_up")
        slug = admin.publish(
            workflow(line_up, FIND, tools=[tool, http_tool(backend, "line_up", effect="read", timeout=120)])
        )
        eventually(lambda: time.time() > expires)

        assert race() == [["refresh_token", None]]  # the token had expired
        for _ in range(2):
            shop.reject_the_tokens_so_far()
            assert race() == [["refresh_token", None]]  # the API turned it down
    assert {who for _, who in shop.served} == {account}


API = {"url": "https://api.example/x", "connect": "user", "client_id": "c"}
API |= {"authorize_url": "https://id.example/auth", "token_url": "https://id.example/token"}
MCP = {"url": "https://desk.example/mcp", "tool": "t", "connect": "shared"}


@pytest.mark.parametrize(
    ("kind", "config", "fault"),
    [
        ("http", API | {"authorize_url": ""}, "needs an authorize_url"),
        ("http", API | {"connect": None}, "go with connect"),
        ("http", API | {"authorize_url": "javascript:alert(1)"}, "must begin with http"),
        ("http", API | {"client_id": "{{ user.id }}"}, "only a secret"),
        ("http", API | {"scope": "{{ args.scope }}"}, "written out"),
        ("http", API | {"scope": "订单"}, "ASCII"),
        ("http", API | {"headers": {"Authorization": "x"}}, "only one of"),
        ("mcp", MCP | {"token": "{{ secrets.T }}"}, "only one of"),
        ("mcp", MCP | {"client_id": "c"}, "the issuer"),
        ("mcp", MCP | {"url": "https://desk.example/{{ secrets.T }}"}, "written out"),
        ("mcp", {"server": "local", "tool": "t", "connect": "user"}, "needs the server's url"),
    ],
)
def test_settings_that_cannot_work_are_refused(kind, config, fault):
    with pytest.raises(ValidationError, match=fault):
        ToolSpec(name="t", kind=kind, config=config)


def test_a_client_secret_is_bound_to_every_address_that_gets_it():
    config = API | {"client_secret": "{{ secrets.S }}", "revoke_url": "https://bye.example/revoke"}
    origins = {"https://api.example", "https://id.example", "https://bye.example"}
    assert ToolSpec(name="t", kind="http", config=config).destinations == {"S": origins}
