"""A workflow's `notify`: the outbox, its attempts and its log."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from tests.support.actions import start
from tests.support.backend import Backend, Pause, Response, after, as_json
from tests.support.bundles import REFUND, body, http_tool, node, parameters, refund, workflow
from tests.support.mail_server import email_tool, mail_server
from tests.support.processes import eventually
from tests.support.timers import end_early
from tests.support.triggers import deliver, hook, run_of
from workflows.actions.principals import Principal
from workflows.actions.runs import RunRequest
from workflows.models import Conversation, Notification, Run
from workflows.notifications import sending
from workflows.privacy import retention

EVERYTHING = ["staff_approval", "unknown_outcome", "handoff", "failed", "finished"]
PAY = node("pay", "tool", tool="refund", arguments=REFUND[1])
DONE = node("done", "end", output={"total": 5})


@pytest.fixture
def receiver(server):
    with Backend() as running:
        yield running
    Notification.objects.filter(state="sending").update(state="failed")  # so that nothing knocks on a reused port


def alert(receiver, **fields):
    return http_tool(receiver, "alert", **{"parameters": parameters(event={})} | fields)


def notifying(receiver, *nodes, tools=(), tool=None, rule=None, **fields):
    rules = [{"when": EVERYTHING, "tool": "alert", "arguments": {"event": "{{ event }}"}} | (rule or {})]
    return workflow(*nodes, tools=[*tools, tool or alert(receiver)], notify=rules, **fields)


def told(receiver, count):
    eventually(lambda: len(receiver.shop_requests) >= count)
    return [request.json["event"] for request in receiver.shop_requests]


def logged(staff, run, **wanted):
    def find():
        rows = staff.viewer.ok("GET", f"/workflows/{run['slug']}/notifications")["rows"]
        return next((row for row in rows if wanted.items() <= row.items()), None)

    return eventually(find)


def test_staff_are_told_once_of_each_approval_and_then_of_the_end(admin, backend, receiver):
    tool = refund(backend, confirm="staff", title={"en": "Refund {{ args.order }}", "zh": "退款 {{ args.order }}"})
    again = node("again", "tool", tool="refund", arguments={"order": "X8", "amount": 1})
    edges = [("start", "pay"), ("start", "again"), ("pay", "done")]
    bundle = notifying(receiver, PAY, again, DONE, tools=[tool], rule={"language": "zh"}, edges=edges, name="Shop")
    run = admin.run(admin.publish(bundle))
    first = min(told(receiver, 2), key=lambda event: event["title"])
    assert (first["type"], first["tool"], first["arguments"]) == ("staff_approval", "refund", REFUND[1])
    assert (first["summary"], first["run_id"]) == ("Shop 正在等待工作人员处理：退款 X7", run["id"])
    item = next(each["id"] for each in run["pending"] if each["arguments"] == REFUND[1])
    assert first["link"].endswith(f"/inbox/{first['conversation_id']}?item={item}")
    assert first["conversation_id"] == run["conversation_id"]
    assert admin.decide(admin.decide(run, "approve"), "approve")["status"] == "succeeded"
    assert (told(receiver, 3)[2]["type"], told(receiver, 3)[2]["output"]) == ("finished", {"total": 5})
    assert Notification.objects.filter(run=run["id"]).count() == 3


def test_staff_are_told_while_another_branch_is_still_at_work(admin, backend, receiver):
    backend.answers = [after(pause := Pause(), as_json({}))]
    slow, edges = node("slow", "tool", tool="slow"), [("start", "pay"), ("start", "slow")]
    tools = [refund(backend, confirm="staff"), http_tool(backend, "slow", effect="read", timeout=60)]
    run = admin.run(admin.publish(notifying(receiver, PAY, slow, tools=tools, edges=edges)), wait=0)
    assert told(receiver, 1)[0]["type"] == "staff_approval"
    pause.release()
    assert admin.cancel(run)["status"] == "cancelled"
    assert Notification.objects.filter(run=run["id"]).count() == 1


def test_an_unknown_outcome_and_each_failure_are_told(admin, staff, backend, receiver):
    backend.answers = [lambda _: None, as_json({"why": "closed"}, 400)]
    run = admin.run(admin.publish(notifying(receiver, PAY, tools=[refund(backend)])))
    assert (told(receiver, 1)[0]["type"], "broke" in told(receiver, 1)[0]["error"]) == ("unknown_outcome", True)
    assert admin.decide(run, "failed")["status"] == "failed"
    assert told(receiver, 2)[1]["type"] == "failed"
    staff.admin.ok("POST", f"/runs/{run['id']}/resume")
    assert "closed" in told(receiver, 3)[2]["summary"]


def test_a_triggered_runs_question_is_told_from_inside_a_loop(server, admin, receiver):
    ask = node(
        "each",
        "each",
        items=["A1"],
        body=body(node("ask", "ask", question="Refund {{ item }}?", choices=["Yes", "No"])),
    )
    run = run_of(admin, deliver(server, admin.publish(notifying(receiver, ask, triggers=[hook()])), {}))
    assert [(event["type"], event["title"]) for event in told(receiver, 1)] == [("staff_approval", "Refund A1?")]
    admin.cancel(run)


def test_a_triggered_run_waits_in_every_way_inside_nested_loops_and_tells_of_each_once(
    server, admin, backend, receiver
):
    backend.answers = [as_json({}), as_json({}, 500), as_json({}, 404)]
    pay = node("pay", "tool", tool="refund", arguments={"order": "{{ item }}{{ index }}", "amount": 1}, confirm=True)
    inner = node("twice", "repeat", body=body(pay), max_rounds=2, pause=3600)
    loop = node("orders", "each", items=["A", "B"], parallel=1, body=body(inner))
    slug = admin.publish(notifying(receiver, loop, tools=[refund(backend)], triggers=[hook()]))
    run = end_early(admin, admin.decide(run_of(admin, deliver(server, slug, {})), "approve"))
    for decision in ("approve", "done", "approve"):
        run = admin.decide(run, decision)
    assert run["status"] == "failed"
    admin.ok("POST", f"/runs/{run['id']}/resume")
    run = admin.decide(end_early(admin, admin.decide(admin.at_rest(run), "approve")), "approve")
    assert (run["status"], len(run["writes"])) == ("succeeded", 4)
    assert [request.json["order"] for request in backend.shop_requests] == ["A0", "A1", "B0", "B0", "B1"]
    types = sorted(event["type"] for event in told(receiver, 8))
    assert types == ["failed", "finished", *["staff_approval"] * 5, "unknown_outcome"]


def test_an_email_tells_of_an_error_that_has_lines_and_a_blanked_secret(admin, staff, backend):
    backend.answers = [Response([b"Bad token:\r\n[secret]"], 401)]
    with mail_server("none") as mailbox:
        tool = email_tool(mailbox, to="ops@shop.example", subject="{{ args.subject }}")
        rule = {"tool": "mail", "arguments": {"subject": "{{ event.summary }}"}}
        run = admin.run(admin.publish(notifying(None, PAY, tools=[refund(backend)], tool=tool, rule=rule)))
        row = logged(staff, run, attempts=1)
    assert (row["state"], row["error"]) == ("sent", None)
    (message,) = mailbox.messages
    assert (message["Subject"].endswith("Bad token: [secret]"), row["id"] in message["Message-ID"]) == (True, True)


def test_a_nested_workflows_rule_applies_to_its_waits_but_not_to_its_end(admin, backend, receiver):
    inner = admin.publish(notifying(receiver, PAY, tools=[refund(backend, confirm="staff")]))
    helper = {"name": "helper", "kind": "workflow", "config": {"workflow": inner}}
    run = admin.run(
        admin.publish(workflow(node("c", "tool", tool="helper", arguments={"message": "Hi"}), tools=[helper]))
    )
    assert told(receiver, 1)[0]["run_id"] == run["id"]
    assert admin.decide(run, "approve")["status"] == "succeeded"
    assert Notification.objects.filter(run=run["id"]).count() == 1


def test_it_is_sent_again_by_itself_under_one_key_and_holds_up_no_run(admin, staff, receiver):
    receiver.answers = [after(pause := Pause(), as_json({}, 500))]
    run = admin.run(admin.publish(notifying(receiver, DONE, tool=alert(receiver, effect="read"))))
    assert run["status"] == "succeeded"
    pause.release()
    row = logged(staff, run, state="sent")
    first, second = receiver.shop_requests
    assert (first.body, row["attempts"], row["error"]) == (second.body, 2, None)
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"] == row["id"]


def test_an_admin_sends_one_again_through_the_tool_as_it_was_since_corrected(admin, staff, backend, receiver):
    backend.answers = [as_json({}, 429, **{"Retry-After": "5000"})]
    run = admin.run(admin.publish(bundle := notifying(backend, DONE)))
    row = logged(staff, run, state="sending", attempts=1)
    stored = Notification.objects.get(id=row["id"])
    assert ("HTTP 429" in row["error"], stored.due_at - stored.tried_at >= timedelta(seconds=5000)) == (True, True)
    assert len(staff.viewer.ok("GET", f"/workflows/{run['slug']}/notifications", unsent=True)["rows"]) == 1
    admin.publish(bundle | {"tools": [alert(receiver)]})
    for attempts in (2, 3):
        staff.admin.ok("POST", f"/notifications/{row['id']}/attempts")
        logged(staff, run, state="sent", attempts=attempts)
    sent = {(each.body, each.headers["Idempotency-Key"]) for each in backend.shop_requests + receiver.shop_requests}
    assert (len(sent), len(receiver.shop_requests)) == (1, 2)
    assert staff.viewer.ok("GET", f"/workflows/{run['slug']}/notifications", unsent=True)["rows"] == []


def test_retention_waits_for_one_that_is_still_trying(admin, staff, receiver):
    receiver.answers = [as_json({}, 503, **{"Retry-After": "5000"})]
    row = logged(staff, run := admin.run(admin.publish(notifying(receiver, DONE))), attempts=1)
    long_ago = timezone.now() - timedelta(days=2)
    Conversation.objects.filter(id=run["conversation_id"]).update(created_at=long_ago)
    Run.objects.filter(id=run["id"]).update(finished_at=long_ago)
    expired = retention._expired(1).filter(id=run["conversation_id"])
    assert not expired.exists()
    Notification.objects.filter(id=row["id"]).update(state="sent")
    assert expired.exists()


def test_it_is_given_up_after_three_days(admin, staff, receiver):
    receiver.answers = [as_json({}, 503, **{"Retry-After": "5000"})] * 2
    row = logged(staff, run := admin.run(admin.publish(notifying(receiver, DONE))), attempts=1)
    Notification.objects.filter(id=row["id"]).update(attempts=sending.MOST_ATTEMPTS - 1)
    sending.SEND_AGAIN.add(row["id"], row["id"])
    assert logged(staff, run, state="failed")["due_at"] is None
    waits = [sending.wait_after(attempts, None) for attempts in range(1, sending.MOST_ATTEMPTS)]
    assert (waits[0] < 4, waits[:11] == sorted(waits[:11]), 3 <= sum(waits) / 86_400 < 3.7) == (True, True, True)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"parameters": parameters(event={"type": "integer"})}, "Invalid arguments"),
        ({"rules": [{"check": "event.type == 'failed'", "message": "Only failures."}]}, "Only failures."),
    ],
)
def test_no_bad_argument_is_sent(admin, staff, receiver, fields, reason):
    run = admin.run(admin.publish(notifying(receiver, DONE, tool=alert(receiver, **fields))))
    assert (reason in logged(staff, run, state="failed")["error"], receiver.shop_requests) == (True, [])


def test_a_tool_that_is_switched_off_sends_once_it_is_on_again(admin, staff, receiver):
    tool = alert(receiver) | {"name": (name := f"alert_{uuid4().hex}")}
    slug = admin.publish(notifying(receiver, DONE, tool=tool, rule={"tool": name}))
    staff.admin.ok("PUT", "/tool/switch", {"name": name, "on": False})
    row = logged(staff, run := admin.run(slug), attempts=1)
    assert ("switched" in row["error"], receiver.shop_requests) == (True, [])
    staff.admin.ok("PUT", "/tool/switch", {"name": name, "on": True})
    staff.admin.ok("POST", f"/notifications/{row['id']}/attempts")
    logged(staff, run, state="sent")


def test_shadow_runs_and_tests_tell_nobody(admin, receiver):
    slug = admin.publish(notifying(receiver, DONE))
    assert admin.run(slug, shadow=True)["status"] == "succeeded"
    test = start(Principal.of_person(1, "ann", "builder"), slug, RunRequest())
    assert (test.source, admin.at_rest({"id": test.id})["status"]) == ("test", "succeeded")
    assert not Notification.objects.filter(workflow__slug=slug).exists()


@pytest.mark.parametrize(
    ("rule", "fields", "reason"),
    [
        ({"when": []}, {}, "choose when"),
        ({"tool": "nothing"}, {}, "there is no tool nothing"),
        ({"arguments": {}}, {}, "fill in the argument event"),
        ({"arguments": {"event": "{{ event.lnk }}"}}, {}, "did you mean link"),
        ({"arguments": {"event": "{{ secrets.KEY }}"}}, {}, "not in reach"),
        ({}, {"confirm": "staff"}, "confirm: staff, which a notification would get around"),
        ({}, {"once_per": ["event"]}, "once_per"),
        ({}, {"kind": "code", "effect": "read", "config": {"code": "def main(event): return 1"}}, "cannot send it"),
    ],
)
def test_a_faulty_rule_is_not_published(admin, backend, rule, fields, reason):
    response = admin.http.post(
        "/bundles?publish=true", json=notifying(backend, tool=alert(backend) | fields, rule=rule)
    )
    assert (response.status_code, reason in response.text) == (422, True), response.text


def test_its_tool_is_exported_renamed_and_kept_from_deletion_like_a_nodes(admin, staff, backend):
    old, new = (f"alert_{uuid4().hex}" for _ in range(2))
    slug = admin.draft(notifying(backend, tool=alert(backend) | {"name": old}, rule={"tool": old}))
    assert staff.admin.refusal("DELETE", "/tool", name=old)[0] == 409
    staff.admin.ok("POST", "/tool/name", {"name": old, "to": new})
    bundle = admin.ok("GET", f"/workflows/{slug}/bundle")
    assert (bundle["workflows"][0]["notify"][0]["tool"], [each["name"] for each in bundle["tools"]]) == (new, [new])
