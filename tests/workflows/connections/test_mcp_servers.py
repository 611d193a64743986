"""An MCP server names its provider, where Callboard registers itself."""

import httpx2
import pytest

from tests.support.bundles import node, workflow
from tests.support.connecting import connect_as_admin, connected
from tests.support.mcp_shop import Ledger
from tests.support.protected_mcp import protected_shop


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "ledger")


@pytest.fixture
def desk(ledger, provider):
    provider.set(access_seconds=3600)
    with protected_shop(ledger, provider) as running:
        yield running


def refund_among(offers):
    return next(each["tool"] for each in offers["offers"] if each["place"] == "refund")


def refunding(tool):
    return workflow(node("pay", "tool", tool="refund", arguments={"order": "X7"}), tools=[tool])


def test_an_admin_connects_to_import_and_each_user_connects_their_own(admin, staff, desk, ledger, provider, account):
    server = {"url": desk.url, "connect": "user"}
    assert "No account at" in staff.admin.refusal("POST", "/sources/mcp/offers", {"address": server})[1]
    provider.set_account("the admin")
    connect_as_admin(staff.admin, provider, "the admin", server=server)
    tool = refund_among(staff.admin.ok("POST", "/sources/mcp/offers", {"address": server}))

    run = connected(admin, admin.run(admin.publish(refunding(tool))), provider, account)
    assert (run["status"], ledger.entries()) == ("waiting", [])  # the server wants another scope for this call
    assert connected(admin, run, provider, account)["status"] == "succeeded"
    provider.revoke(account)
    run = admin.run(run["slug"])
    while run["pending"]:
        run = connected(admin, run, provider, account)
    assert (run["status"], desk.accounts, len(ledger.entries())) == ("succeeded", [account] * 2, 2)


def test_a_registered_client_is_connected_for_everyone(server, admin, staff, desk, provider, account):
    provider.add_client("desk", "the desk's secret", f"{server.url}/oauth/localhost/callback")
    address = {"url": desk.url, "connect": "shared", "scope": "orders refunds"}
    address |= {"issuer": provider.url, "client_id": "desk", "client_secret": "the desk's secret"}
    connect_as_admin(staff.admin, provider, account, server=address)
    offers = staff.admin.ok("POST", "/sources/mcp/offers", {"address": address})
    assert "the desk's secret" not in str([offers["offers"], offers["source"]])
    picks = [{"tool": (tool := refund_among(offers)) | {"name": "desk_refund"}, "version": 0}]
    staff.admin.ok("POST", "/sources/tools", {"picks": picks, "secrets": offers["secrets"], "source": offers["source"]})
    assert (admin.run(admin.publish(refunding(tool)), user={})["status"], desk.accounts) == ("succeeded", [account])

    again = staff.admin.ok("POST", "/sources/mcp/offers", {"address": address | {"client_secret": ""}})
    assert again["source"] == offers["source"]


def test_an_admin_is_told_which_scope_a_shared_account_lacks(admin, staff, desk, ledger, provider, account):
    address = {"url": desk.url, "connect": "shared"}
    connect_as_admin(staff.admin, provider, account, server=address)
    tool = refund_among(staff.admin.ok("POST", "/sources/mcp/offers", {"address": address}))
    assert "Add refunds to the tool's scope" in admin.run(admin.publish(refunding(tool)))["error"]
    tool["config"]["scope"] = "refunds"
    connect_as_admin(staff.admin, provider, account, tool=tool)
    assert (admin.run(admin.publish(refunding(tool)))["status"], len(ledger.entries())) == ("succeeded", 1)


def test_the_client_document_names_itself_and_one_redirect(server):
    address = f"{server.url}/oauth/desk.example/client.json"
    document = httpx2.get(address, trust_env=False).json()
    assert (document["client_id"], document["redirect_uris"]) == (
        address,
        [f"{server.url}/oauth/desk.example/callback"],
    )
