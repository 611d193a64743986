import asyncio
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.utils import timezone
from redis import RedisError

from tests.support import bundles
from tests.support.backend import calls, says
from tests.support.bundles import model, node, parameters, refund, workflow
from tests.support.triggers import NEVER_SOON, SECRET, deliver, echo, history, hook, post, run_of, signed
from tools.base.errors import Busy, SignedOut
from workflows.actions import inbox
from workflows.actions.principals import OPERATOR
from workflows.models import Conversation, Firing
from workflows.runtime.store import rates
from workflows.triggers import managing, schemes, webhooks
from workflows.triggers.schemes import Delivery

SCHEMES = ["standard", "stripe", "github", "token"]
OTHER_SECRET = "whsec_b3RoZXIgc2VjcmV0"


def runs_of(admin, slug):
    return admin.ok("GET", "/runs", params={"workflow": slug})["runs"]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_genuine_delivery_starts_one_run_however_often_it_comes(server, admin, scheme):
    slug, fields = admin.publish(echo(hook(scheme))), {"order": "订单 7"}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: deliver(server, slug, fields, scheme, "first"), range(4)))
    [run_id] = {run_of(admin, answer)["id"] for answer in answers}
    other = run_of(admin, deliver(server, slug, fields, scheme, "second"))
    assert other["output"]["order"] == "订单 7"

    assert deliver(server, slug, fields, scheme, secret=OTHER_SECRET).status_code == 401
    assert post(server, slug, "{}", {}).status_code == 401
    listed = [(run["id"], run["source"], run["trigger"]) for run in runs_of(admin, slug)]
    assert listed == [(other["id"], "webhook", "paid"), (run_id, "webhook", "paid")]
    assert [(each.outcome, each.inputs) for each in history(slug)[2:]] == [("refused", None)] * 2


@pytest.mark.parametrize("scheme", SCHEMES[:3])
def test_a_changed_body_is_refused(scheme):
    headers = signed(scheme, '{"amount": 1}', "one")
    schemes.verify(scheme, SECRET, Delivery(headers, b'{"amount": 1}'))
    with pytest.raises(SignedOut, match="does not match"):
        schemes.verify(scheme, SECRET, Delivery(headers, b'{"amount": 9}'))


@pytest.mark.parametrize("scheme", SCHEMES[:2])
@pytest.mark.parametrize("minutes", [-6, 6])
def test_a_signature_from_another_time_is_refused(scheme, minutes):
    headers = signed(scheme, "{}", "one", at=datetime.now(UTC) + timedelta(minutes=minutes))
    with pytest.raises(SignedOut, match="more than 300 seconds"):
        schemes.verify(scheme, SECRET, Delivery(headers, b"{}"))


def test_a_sender_may_sign_with_two_secrets_while_it_changes_them():
    now = datetime.now(UTC)
    old, new = (signed("standard", "{}", "one", secret, now) for secret in (OTHER_SECRET, SECRET))
    new["webhook-signature"] = f"{old['webhook-signature']} {new['webhook-signature']}"
    schemes.verify("standard", SECRET, Delivery(new, b"{}"))
    old, new = (signed("stripe", "{}", "one", secret, now)["Stripe-Signature"] for secret in (OTHER_SECRET, SECRET))
    schemes.verify("stripe", SECRET, Delivery({"Stripe-Signature": f"{old},{new.split(',')[1]},v0=00"}, b"{}"))
    with pytest.raises(SignedOut):  # only v1 counts
        schemes.verify("stripe", SECRET, Delivery({"Stripe-Signature": new.replace("v1=", "v0=")}, b"{}"))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("junk", ["", " ", "é", "t=²,v1=é", "t=" + "9" * 5000, "v1,", "9" * 19])
def test_headers_that_make_no_sense_are_refused(scheme, junk):
    with pytest.raises(SignedOut):
        schemes.verify(scheme, SECRET, Delivery(dict.fromkeys(signed(scheme, "{}", "one"), junk), b"{}"))


def test_what_githubs_own_library_signs_is_accepted():
    script = """import { sign } from "@octokit/webhooks-methods"; console.log(await sign(...process.argv.slice(1)));"""
    body, frontend = '{"title": "退款"}', Path(__file__).parents[3] / "frontend"
    signature = subprocess.check_output(["node", "--input-type=module", "-e", script, SECRET, body], cwd=frontend)
    schemes.verify("github", SECRET, Delivery({"X-Hub-Signature-256": signature.decode()}, body.encode()))


def test_githubs_form_is_read_and_its_ping_starts_nothing(server, admin):
    slug, body = admin.publish(echo(hook("github"))), urlencode({"payload": json.dumps({"ref": "a&b c"})})
    ping = post(server, slug, body, signed("github", body, "one") | {"X-GitHub-Event": "ping"})
    assert (ping.status_code, runs_of(admin, slug)) == (200, [])
    assert run_of(admin, post(server, slug, body, signed("github", body, "two")))["output"] == {"ref": "a&b c"}


def test_a_token_with_no_key_starts_a_run_each_time_and_the_triggers_inputs_win(server, admin):
    slug = admin.publish(echo(hook(inputs={"shop": "ours"})))
    answers = [post(server, slug, '{"shop": "theirs", "n": 1}', {"X-Webhook-Token": SECRET}) for _ in range(2)]
    first, second = (run_of(admin, answer) for answer in answers)
    assert (first["id"] != second["id"], first["output"]) == (True, {"shop": "ours", "n": 1})


def test_a_bad_body_is_refused_with_its_cause(server, admin):
    slug = admin.publish(echo(hook()))
    cases = [
        ("{", 422, "not valid JSON"),
        (b"\xff", 422, "not valid JSON"),
        ("[1]", 422, "must be a JSON object"),
        ("[" * 5000, 422, "nested"),
        (json.dumps({"many": [0] * 30_000}), 422, "more than 20,000 values"),
        (json.dumps({"long": "x" * 2**20}), 413, "at most 1 MB"),
    ]
    for body, status, cause in cases:
        answer = post(server, slug, body, {"X-Webhook-Token": SECRET})
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text
    assert [each.outcome for each in history(slug)] == ["refused"] * len(cases)


def test_only_a_live_webhook_with_a_secret_takes_deliveries(server, admin, staff):
    bundle = echo(hook(), {"name": "nightly", "cron": NEVER_SOON}, hook(name="unset", secret="NEVER_SET"))
    report = admin.ok("POST", "/bundles", json=bundle)
    slug = report["workflows"][0]["slug"]
    assert (report["unset_secrets"], deliver(server, slug, {}).status_code) == (["NEVER_SET"], 404)

    admin.publish(bundle)
    assert post(server, slug, "{}", {"X-Webhook-Token": SECRET}, "nightly").status_code == 404
    assert post(server, slug, "{}", {"Authorization": "Bearer x"}, "unset").status_code == 401
    first = run_of(admin, deliver(server, slug, {}, delivery_id="one"))
    assert staff.admin.refusal("DELETE", "/secrets/HOOK_SECRET")[0] == 428

    staff.admin.ok("DELETE", f"/workflows/{slug}/release")
    assert deliver(server, slug, {}).status_code == 404
    bundle["workflows"][0]["name"] = "A later release"
    admin.publish(bundle)
    assert deliver(server, slug, {}, delivery_id="one").json() == {"run_id": first["id"]}


def test_the_rate_counts_only_new_genuine_deliveries(server, admin):
    slug = admin.publish(echo(hook(rate="2/hour")))
    for _ in range(35):
        assert deliver(server, slug, {}, secret="wrong").status_code == 401
    answers = [deliver(server, slug, {}, delivery_id=each) for each in "aabbc"]
    assert [answer.status_code for answer in answers] == [202, 202, 202, 202, 429]
    assert answers[-1].headers["Retry-After"] == "60"
    assert [each.outcome for each in history(slug)] == ["refused", "started", "started", "refused"]


def test_a_delivery_is_taken_while_redis_is_away(server, admin, monkeypatch):
    def away(*_):
        raise RedisError

    slug = admin.publish(echo(hook()))
    monkeypatch.setattr(rates, "spend", away)
    run_id = asyncio.run(webhooks.receive(slug, "paid", Delivery({"X-Webhook-Token": SECRET}, b"")))
    assert admin.at_rest({"id": run_id})["status"] == "succeeded"


def test_a_paused_webhook_asks_for_the_delivery_again(server, admin):
    slug = admin.publish(echo(hook()))
    managing.pause(OPERATOR, slug, "paid", is_paused=True)
    assert deliver(server, slug, {"n": 1}, delivery_id="one").status_code == 503
    managing.pause(OPERATOR, slug, "paid", is_paused=False)
    assert run_of(admin, deliver(server, slug, {"n": 1}, delivery_id="one"))["output"] == {"n": 1}


def test_a_refused_body_is_kept_masked_and_not_for_long(server, admin):
    bundle = echo(hook(), mask=["card"])
    bundle["workflows"][0]["nodes"][0]["config"] = {"inputs": parameters(card={"type": "boolean"})}
    slug = admin.publish(bundle)
    assert deliver(server, slug, {"card": "4242 4242 4242 4242"}).status_code == 422
    [refused] = history(slug)
    assert "card" in refused.inputs
    assert "4242 4242" not in f"{refused.inputs} {refused.reason}"

    Firing.objects.filter(id=refused.id).update(at=timezone.now() - timedelta(days=8))
    managing.forget_old_firings()
    assert [each.inputs for each in history(slug)] == [None]
    Firing.objects.filter(id=refused.id).update(at=timezone.now() - timedelta(days=36))
    managing.forget_old_firings()
    assert history(slug) == []


def test_only_the_latest_refusals_are_kept(server, admin, monkeypatch):
    slug = admin.publish(echo(hook()))
    managing.pause(OPERATOR, slug, "paid", is_paused=True)
    monkeypatch.setattr(webhooks, "REFUSALS_KEPT", 2)
    for name in "abc":
        with pytest.raises(Busy):
            asyncio.run(webhooks.receive(slug, "paid", Delivery(signed("token", "", name), b"")))
    assert [each.delivery for each in history(slug)] == ["b", "c"]


def test_a_delivery_is_still_known_once_its_run_is_deleted(server, admin):
    slug = admin.publish(echo(hook()))
    run = run_of(admin, deliver(server, slug, {}, delivery_id="one"))
    Conversation.objects.filter(id=run["conversation_id"]).delete()
    assert deliver(server, slug, {}, delivery_id="one").json() == {"run_id": run["id"]}
    assert runs_of(admin, slug) == []


def test_what_a_user_would_approve_goes_to_staff_once(server, admin, runner, backend):
    pay = node("pay", "tool", tool="refund", arguments={"order": "{{ inputs.order }}", "amount": 5}, confirm=True)
    slug = admin.publish(workflow(pay, tools=[refund(backend, confirm="staff")], triggers=[hook()]))
    run = run_of(admin, deliver(server, slug, {"order": slug}))
    assert [(entry["kind"], entry["by"]) for entry in run["pending"]] == [("approval", "staff")]
    assert (runner.try_to_decide(run, "approve").status_code, backend.shop_requests) == (404, [])
    assert admin.decide(run, "approve")["status"] == "succeeded"
    assert len(backend.shop_requests) == 1


def test_a_question_waits_for_staff_in_the_inbox(server, admin, staff):
    nodes = (
        node("which", "ask", question="Which?", choices=["A", "B"]),
        node("done", "end", output="{{ which.answer }}"),
    )
    slug = admin.publish(workflow(*nodes, triggers=[hook()]))
    run = run_of(admin, deliver(server, slug, {}))
    [asked] = run["pending"]
    assert (asked["kind"], asked["by"]) == ("question", "staff")
    [entry] = map(inbox.describer(OPERATOR), inbox.waiting(OPERATOR).filter(run=run["id"]))
    assert (entry.title, entry.options, entry.trigger) == ("Which?", ["A", "B"], "paid")

    path, answer = f"/runs/{run['id']}/decisions", {"id": asked["id"], "decision": "answer", "value": "B"}
    assert not staff.builder.ask("POST", path, answer).is_success
    staff.admin.ok("POST", path, answer)
    assert admin.at_rest(run)["output"] == "B"


@pytest.mark.parametrize(
    ("choices", "decision", "told"),
    [
        (["A7", "B8"], {"decision": "answer", "value": "B8"}, "Staff answered: B8"),
        ([], {"decision": "answer", "value": {"answer": "B8"}}, "Staff answered: B8"),
        ([], {"decision": "reject"}, "Staff declined"),
    ],
)
def test_a_models_question_waits_for_staff_and_the_run_goes_on(server, admin, staff, backend, choices, decision, told):
    backend.script = [
        calls(("ask_user", {"question": "Which order?", "choices": choices})),
        says("Noted."),
        says("Bye."),
    ]
    agent = node("agent", "llm", model="scripted", ask_user=True)
    loop, later = node("loop", "each", items=[1], body=bundles.body(agent)), node("later", "llm", model="scripted")
    slug = admin.publish(workflow(loop, later, models=[model(backend)], triggers=[hook(message="Go.")]))
    run = run_of(admin, deliver(server, slug, {}))
    [entry] = map(inbox.describer(OPERATOR), inbox.waiting(OPERATOR).filter(run=run["id"]))
    assert (run["status"], entry.title, entry.options) == ("waiting", "Which order?", choices)

    [item] = staff.agent.ok("GET", "/inbox", workflow=slug, kind="question")["rows"]
    staff.agent.ok("POST", f"/runs/{run['id']}/decisions", {"id": item["id"], **decision})
    logged = staff.admin.ok("GET", "/audit")["rows"][0]
    assert (logged["action"], logged["actor"]) == ("question.answered", staff.agent.email)
    run = admin.at_rest(run)
    assert (run["status"], run["answer"].endswith("Bye.")) == ("succeeded", True)
    assert told in str(backend.histories[1][-1])
