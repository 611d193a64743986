"""Each user connects their own account, and the run waits for that."""

import json

import httpx2
import pytest
from websockets.sync.client import connect

from tests.support.backend import as_json, calls, says
from tests.support.bundles import LOOK_UP, REFUND, assistant, node, refund, workflow
from tests.support.client import Client
from tests.support.connecting import Tab, code_for, connected, words_of
from tests.support.identities import identity, with_sign_in
from tests.support.processes import callboard
from tests.support.sockets import Visitor, forget_rates
from workflows.models import OAuthRecord, Run, Step


def looking_up(shop, **fields):
    return workflow(node("find", "tool", tool="find_order", arguments=LOOK_UP[1]), tools=[shop.find_order()], **fields)


def refunding(shop, **fields):
    return workflow(node("pay", "tool", tool="refund", arguments=REFUND[1]), tools=[shop.refund(**fields)])


def kinds(run):
    return [each["kind"] for each in run["pending"]]


def test_a_run_waits_for_the_connection_and_then_nobody_sees_the_token(server, admin, runner, shop, provider, account):
    shop.script = [calls(LOOK_UP), says("Found."), calls(LOOK_UP), says("Again.")]
    run = runner.run(admin.publish(assistant(shop, shop.find_order())))
    assert run["pending"] == [
        {"id": run["pending"][0]["id"], "kind": "connection", "tool": "find_order", "service": "The Shop"}
    ]
    assert runner.try_to_decide(run, "connected").status_code == 422
    run = connected(runner, run, provider, account)
    assert (run["status"], runner.run(run["slug"])["answer"]) == ("succeeded", "Again.")
    assert shop.served == [("/find_order", account)] * 2
    assert json.loads(shop.last_results[0]) == {"account": account, "token": "[secret]"}
    stored = [list(table.objects.values()) for table in (OAuthRecord, Step, Run)]
    seen = str([stored, shop.prompts, admin.steps(run), admin.events(run), server.log])
    assert shop.tokens[0] not in seen
    assert shop.secret not in seen


def test_a_connection_serves_one_user_of_one_workflow(admin, shop, provider, account):
    run = connected(admin, admin.run(admin.publish(looking_up(shop))), provider, account)
    assert kinds(admin.run(run["slug"], user={"id": "another"})) == ["connection"]
    assert kinds(admin.run(admin.publish(looking_up(shop)), user={"id": f"customer-of-{run['slug']}"})) == [
        "connection"
    ]
    assert len(shop.served) == 1


def test_a_code_that_another_user_brings_connects_nothing_even_later(server, admin, runner, shop, provider, account):
    run = runner.run(admin.publish(looking_up(shop)))
    code, own = code_for(runner, run, provider, account), f"customer-of-{run['slug']}"
    stranger = Client(server.url, server.new_key("runner"))
    assert stranger.http.post("/connections", json={"code": code, "user_id": own}).status_code == 404
    assert runner.http.post("/connections", json={"code": code, "user_id": "the victim"}).status_code == 403
    assert runner.http.post("/connections", json={"code": code, "user_id": own}).status_code == 404
    assert runner.http.post("/connections", json={"code": "made up 码", "user_id": own}).status_code == 404
    assert (kinds(runner.at_rest(run)), shop.tokens) == (["connection"], [])


@pytest.fixture
def chat(server, admin, staff, shop):
    slug = admin.publish(with_sign_in(staff, looking_up(shop, public=True)))
    with connect(f"ws://127.0.0.1:{server.port}/ws/chat/{slug}") as socket:
        visitor = Visitor(socket, identity=identity(slug))
        run_id = visitor.send()["run"]["id"]
        path = f"runs/{run_id}/tickets/{visitor.until('run.waiting')['pending'][0]['id']}"

        def ask(method, path, user="u1"):
            headers = {"X-Callboard-Identity": identity(slug, user)}
            return httpx2.request(method, f"{server.url}/chat/{slug}/{path}", headers=headers, trust_env=False)

        assert ask("POST", path, user="u2").status_code == 404
        visitor.request, visitor.ticket, visitor.slug = ask, ask("POST", path).json()["ticket"], slug
        yield visitor
    forget_rates()


def test_a_forwarded_link_connects_nobody(server, chat, shop, provider, account):
    forwarder, victim = Tab(server.url), Tab(server.url)
    assert victim.post(chat.ticket, origin="http://localhost:1").status_code == 403
    assert victim.http.get(f"{server.url}/oauth/begin", params={"ticket": chat.ticket}).status_code == 405
    answer = provider.consent(forwarder.begin(chat.ticket), account)
    assert "begun in another browser" in words_of(victim.http.get(answer))
    assert "expired" in words_of(forwarder.http.get(answer))
    assert (chat.request("GET", "connections").json(), shop.tokens) == ([], [])


def test_a_visitor_may_deny_try_again_reload_and_disconnect(server, chat, shop, provider, account):
    tab = Tab(server.url)
    assert "was not allowed" in words_of(tab.http.get(provider.consent(tab.begin(chat.ticket), None)))
    answer = provider.consent(tab.begin(chat.ticket), account)
    tab.begin(chat.ticket)  # a second tab, which is left open
    assert ["Connected to The Shop" in words_of(tab.http.get(answer)) for _ in range(2)] == [True, True]
    assert chat.until("run.finished")["status"] == "succeeded"
    assert tab.post(chat.ticket).status_code == 409

    [connection] = chat.request("GET", "connections").json()
    assert chat.request("GET", "connections", user="u2").json() == []
    assert chat.request("DELETE", f"connections/{connection['id']}", user="u2").status_code == 404
    assert chat.request("DELETE", f"connections/{connection['id']}").status_code == 200
    assert not OAuthRecord.objects.filter(workflow__slug=chat.slug).exists()
    assert provider.read_token(shop.tokens[0]) is None


def test_calls_of_one_reply_share_a_card_and_a_refusal_holds_for_the_run(admin, shop):
    other = ("find_order", {"order": "X8"})
    shop.script = [calls(LOOK_UP, other), calls(LOOK_UP), says("Then I cannot.")]
    run = admin.run(admin.publish(assistant(shop, shop.find_order())))
    assert kinds(run) == ["connection"]
    assert admin.decide(run, "reject")["answer"] == "Then I cannot."
    assert ["chose not to connect" in each for each in shop.last_results] == [True] * 3
    assert shop.tokens == []


def test_one_consent_lets_each_of_the_users_conversations_go_on(admin, shop, provider, account):
    slug = admin.publish(looking_up(shop))
    first, second, third = admin.run(slug), admin.run(slug), admin.run(slug, user={"id": "another"})
    connected(admin, first, provider, account)
    assert [admin.at_rest(run)["status"] for run in (second, third)] == ["succeeded", "waiting"]


def test_a_new_message_ends_the_wait(admin, shop):
    shop.script = [calls(LOOK_UP), says("As you like.")]
    run = admin.run(admin.publish(assistant(shop, shop.find_order())))
    assert (admin.reply(run)["answer"], admin.at_rest(run)["status"]) == ("As you like.", "cancelled")
    assert "has not done so" in shop.last_results[0]


@pytest.mark.parametrize("confirm", [False, True, "staff"])
def test_a_write_whose_grant_was_revoked_asks_again_and_takes_effect_once(admin, shop, provider, account, confirm):
    def approved(run):
        assert kinds(run) == (["approval"] if confirm else [])
        return admin.decide(run, "approve") if confirm else run

    tool = shop.refund(confirm=confirm, once_per=["order"])
    bundle = workflow(
        node("pay", "tool", tool="refund", arguments={"order": "{{ message }}", "amount": 5}), tools=[tool]
    )
    run = approved(connected(admin, admin.run(admin.publish(bundle), f"{account}-1"), provider, account))
    provider.revoke(account)

    run = admin.run(run["slug"], f"{account}-2")
    run = connected(admin, admin.decide(run, "approve") if confirm else run, provider, account)
    assert (run["status"], len(run["writes"]), len(shop.served), len(shop.tokens)) == ("succeeded", 1, 2, 3)
    assert not Step.objects.filter(run=run["id"], kind="unknown_outcome").exists()
    assert not Run.objects.get(id=run["id"]).has_failed_calls
    assert "already" in admin.run(run["slug"], f"{account}-2")["error"]


def test_a_nested_loop_of_writes_asks_once_and_sends_each_under_its_own_key(admin, shop, provider, account):
    arguments = {"order": "{{ item }}", "amount": 5}
    loop = node("all", "each", items=[f"X{number}" for number in range(12)], tool="refund", arguments=arguments)
    inner = {"name": "refund_all", "kind": "workflow"}
    inner["config"] = {"workflow": admin.publish(workflow(loop, tools=[shop.refund()]))}
    slug = admin.publish(workflow(node("call", "tool", tool="refund_all", arguments={"message": "Go."}), tools=[inner]))
    assert connected(admin, admin.run(slug), provider, account)["status"] == "succeeded"
    provider.revoke(account)
    shop.keys.clear()
    run = connected(admin, admin.run(slug), provider, account)
    assert (run["status"], len(run["writes"]), len(shop.served)) == ("succeeded", 12, 24)
    assert len({*shop.keys}) == 12 < len(shop.keys)


def test_the_command_line_says_what_the_run_waits_for(admin, shop):
    result = callboard("run", admin.publish(looking_up(shop)), "Hello.", "--user", "u1")
    assert "waits for its user to connect The Shop" in result.stderr


def test_a_token_that_is_turned_down_is_refreshed_without_asking(admin, shop, provider, account):
    run = connected(admin, admin.run(admin.publish(refunding(shop))), provider, account)
    shop.reject_the_tokens_so_far()
    assert (admin.run(run["slug"])["status"], len(shop.served)) == ("succeeded", 2)


def test_a_write_that_may_have_acted_is_not_sent_again_for_a_401(admin, shop, provider, account):
    shop.answers = [as_json({}, 303, Location="/receipt"), as_json({}, 401)]
    run = connected(admin, admin.run(admin.publish(refunding(shop))), provider, account)
    assert (kinds(run), [path for path, _ in shop.served]) == (["unknown_outcome"], ["/refund", "/receipt"])
    admin.decide(run, "done")


def test_a_service_that_accepts_no_token_stops_asking(admin, shop, provider, account):
    shop.answers = [as_json({}, 401)] * 6
    run = admin.run(admin.publish(looking_up(shop)))
    for _ in range(3):
        run = connected(admin, run, provider, account)
    assert (run["status"], "has expired, or was revoked" in run["error"]) == ("failed", True)


def test_a_tool_with_another_scope_asks_for_both(admin, shop, provider, account):
    nodes = (
        node("find", "tool", tool="find_order", arguments=LOOK_UP[1]),
        node("pay", "tool", tool="refund", arguments=REFUND[1]),
    )
    run = admin.run(admin.publish(workflow(*nodes, tools=[shop.find_order(), shop.refund()])))
    run = connected(admin, connected(admin, run, provider, account), provider, account)
    assert [provider.read_token(each)["scope"] for each in shop.tokens] == ["orders", "orders refunds"]
    [connection] = admin.ok(
        "GET", "/connections", params={"workflow": run["slug"], "user_id": f"customer-of-{run['slug']}"}
    )
    assert (connection["scopes"], connection["is_expired"]) == (["orders", "refunds"], False)


def test_a_fact_asks_for_its_own_connection_and_staffs_changes_use_it(admin, shop, backend, provider, account):
    facts = {"order": {"tool": "find_order", "arguments": {"order": "{{ args.order }}"}}}
    tools = [shop.find_order(), refund(backend, facts=facts, confirm="staff")]
    run = admin.run(admin.publish(workflow(node("pay", "tool", tool="refund", arguments=REFUND[1]), tools=tools)))
    run = connected(admin, run, provider, account)
    decision = {"id": run["pending"][0]["id"], "decision": "approve", "arguments": {"order": "X7", "amount": 1}}
    assert admin.ok("POST", f"/runs/{run['id']}/decisions?wait=40", json=decision)["status"] == "succeeded"
    assert [each.json["amount"] for each in backend.shop_requests] == [1]


def test_where_nobody_can_be_asked_a_call_fails_unless_its_user_is_connected(server, admin, shop, provider, account):
    slug = admin.publish(looking_up(shop))
    user = f"customer-of-{slug}"

    def through_v1():
        body = {"model": slug, "user": user, "messages": [{"role": "user", "content": "Hello."}]}
        return admin.http.post(f"{server.url}/v1/chat/completions", json=body)

    assert "there is no signed-in user" in admin.run(slug, user={})["error"]
    assert "No account at The Shop is connected" in admin.run(slug, shadow=True)["error"]
    assert "No account at The Shop is connected" in through_v1().text
    connected(admin, admin.run(slug), provider, account)
    assert (admin.run(slug, shadow=True)["status"], through_v1().status_code) == ("succeeded", 200)


def test_an_anonymous_visitor_is_not_asked(server, admin, shop):
    shop.script = [calls(LOOK_UP), says("Please sign in.")]
    with connect(
        f"ws://127.0.0.1:{server.port}/ws/chat/{admin.publish(assistant(shop, shop.find_order(), public=True))}"
    ) as socket:
        visitor = Visitor(socket)
        visitor.send()
        assert visitor.until("run.finished")["status"] == "succeeded"
    assert "there is no signed-in user" in shop.last_results[0]


def test_a_builder_who_plays_a_real_user_gets_only_their_own_account(server, admin, staff, shop, provider, account):
    run = connected(admin, admin.run(admin.publish(looking_up(shop))), provider, account)
    provider.set_account("the builder")
    cookie = {"Cookie": f"callboard_session={staff.builder.cookie}"}
    with connect(f"ws://127.0.0.1:{server.port}/ws/draft/{run['slug']}", additional_headers=cookie) as socket:
        tester = Visitor(socket)
        run_id = tester.send(user={"id": f"customer-of-{run['slug']}"})["run"]["id"]
        path = f"/runs/{run_id}/tickets/{tester.until('run.waiting')['pending'][0]['id']}"
        assert staff.admin.refusal("POST", path)[0] == 403
        Tab(server.url).connect(staff.builder.ok("POST", path)["ticket"], provider, "the builder")
        assert tester.until("run.finished")["status"] == "succeeded"
    assert [who for _, who in shop.served] == [account, "the builder"]
    [row] = staff.builder.ok("GET", "/connections")["rows"]
    assert row["tester"] == staff.builder.email
    staff.builder.ok("DELETE", f"/connections/{row['connection']['id']}")


def test_an_export_has_no_token_and_erasure_revokes_it(admin, staff, shop, provider, account):
    run = connected(admin, admin.run(admin.publish(looking_up(shop))), provider, account)
    user = {"id": f"customer-of-{run['slug']}"}
    exported = staff.admin.ok("POST", "/end-users/export", user)
    assert ([each["service"] for each in exported["connections"]], shop.tokens[0] in str(exported)) == (
        ["The Shop"],
        False,
    )
    assert staff.admin.ok("POST", "/end-users/erase", user)["connections"] == 1
    assert (OAuthRecord.objects.filter(user_id=user["id"]).count(), provider.read_token(shop.tokens[0])) == (0, None)
