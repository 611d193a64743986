"""Calls whose outcome is unknown: sending an idempotent one again, and what staff supply and see."""

import pytest
from django.utils import timezone

from tests.support.backend import Pause, after, as_json, calls, says
from tests.support.bundles import REFUND, assistant, node, refund, workflow
from workflows.models import Run


@pytest.fixture
def idempotent(admin, backend):
    backend.script = [calls(REFUND), says("Done.")]
    return admin.publish(assistant(backend, refund(backend, effect="idempotent", confirm=False)))


def keys(backend):
    return [request.headers["Idempotency-Key"] for request in backend.shop_requests]


def settle(admin, run, value):
    body = {"id": run["pending"][0]["id"], "decision": "done", "value": value}
    return admin.http.post(f"/runs/{run['id']}/decisions?wait=30", json=body)


def test_an_idempotent_call_is_sent_again_under_its_key(admin, backend, idempotent):
    backend.answers = [None, as_json("R-1")]
    run = admin.run(idempotent)
    assert (run["answer"], backend.last_results, run["writes"][0]["tool"]) == ("Done.", ["R-1"], "refund")
    assert keys(backend) == keys(backend)[:1] * 2


def test_a_later_refusal_ends_no_doubt_and_the_call_stays_blocked(admin, backend, idempotent):
    backend.answers = [as_json("Bad gateway", 502), as_json("Under way", 409), as_json("Gone", 404)]
    run = admin.run(idempotent)
    assert [(each["kind"], each["reason"]) for each in run["pending"]] == [("unknown_outcome", "HTTP 502: Bad gateway")]
    backend.script = [calls(REFUND), says("Wait.")]
    admin.run(idempotent, "Try again.")
    assert "Not sent" in backend.last_results[0]
    assert keys(backend) == keys(backend)[:1] * 3


def test_a_plain_refusal_is_not_sent_again(admin, backend, idempotent):
    backend.answers = [as_json("No such order", 404)]
    assert (admin.run(idempotent)["writes"], len(backend.shop_requests)) == ([], 1)


def test_it_is_not_sent_again_after_a_stop(admin, backend, idempotent):
    backend.answers = [after(sending := Pause(), as_json("", 502))]
    run = admin.run(idempotent, wait=0)
    sending.reached()
    admin.cancel(run, wait=2)  # long enough for the worker to renew its lease, and so learn of it
    sending.release()
    assert (admin.at_rest(run)["pending"][0]["kind"], len(backend.shop_requests)) == ("unknown_outcome", 1)


def test_one_that_was_under_way_in_a_backup_is_not_sent_again(admin, backend, idempotent):
    backend.answers = [after(sending := Pause(), as_json("R-1"))]
    run = admin.run(idempotent, wait=0)
    sending.reached()
    Run.objects.filter(id=run["id"]).update(is_restored=True, status="queued", due_at=timezone.now())
    assert (admin.at_rest(run)["pending"][0]["kind"], len(backend.shop_requests)) == ("unknown_outcome", 1)
    sending.release()


@pytest.fixture
def paid_in_doubt(admin, backend):
    say = node("say", "reply", text="{{ pay.result.ticket.code }}, {{ pay.result.seats[0] }}")
    backend.answers = [as_json("", 504)]
    pay = node("pay", "tool", tool="refund", arguments=REFUND[1])
    return admin.run(admin.publish(workflow(pay, say, tools=[refund(backend)])))


def entry_of(staff, run):
    return staff.agent.ok("GET", f"/inbox/{run['conversation_id']}")["waits"][0]


def test_staff_supply_the_result_that_later_nodes_read(admin, staff, paid_in_doubt):
    assert entry_of(staff, paid_in_doubt)["result_fields"] == [["seats"], ["ticket", "code"]]
    value = {"ticket": {"code": "T-9"}, "seats": ["4A"]}
    assert settle(admin, paid_in_doubt, value).json()["answer"] == "T-9, 4A"
    assert [settle(admin, paid_in_doubt, each).status_code for each in (value, {"seats": []})] == [200, 409]


def test_a_run_that_fails_after_a_write_says_what_took_effect(admin, paid_in_doubt):
    run = admin.decide(paid_in_doubt, "done")
    assert (run["status"], run["writes"]) == ("failed", [{"tool": "refund", "title": "Refund"}])


def test_a_model_is_told_the_supplied_result_as_the_tool_would_pick_it(admin, backend):
    backend.script, backend.answers = [calls(REFUND), says("Done.")], [as_json("", 500)]
    run = admin.run(admin.publish(assistant(backend, refund(backend, confirm=False, result="{{ result.code }}"))))
    settle(admin, run, {"code": "R-7", "margin": "private"})
    assert backend.last_results[0].endswith('took effect."} Its result: R-7')


def test_the_inbox_gives_each_earlier_call_its_true_outcome(admin, staff, backend):
    pay = node("pay", "tool", tool="refund", arguments={"order": "X7", "amount": "{{ message | int }}"})
    slug = admin.publish(workflow(pay, tools=[refund(backend, confirm="staff", confirm_when="amount > 100")]))
    lost = as_json("", 504)
    backend.answers = [lost, lost, as_json("R-2"), lost, lost]
    admin.decide(admin.run(slug, "1"), "done")
    admin.decide(admin.run(slug, "2"), "retry")
    admin.decide(admin.run(slug, "3"), "failed")
    admin.run(slug, "4")
    admin.decide(admin.run(slug, "500"), "reject")
    earlier = entry_of(staff, admin.run(slug, "600"))["earlier"]
    assert [(each["arguments"]["amount"], each["outcome"], each["by_staff"]) for each in earlier] == [
        (500, "not_sent", False),
        (4, "unknown", False),
        (3, "failed", True),
        (2, "done", False),
        (1, "done", True),
    ]


def test_a_run_that_met_a_call_in_doubt_cannot_be_resumed_to_pay_again(admin, backend, paid_in_doubt):
    blocked = admin.reply(paid_in_doubt)
    admin.decide(paid_in_doubt, "done")
    assert (admin.http.post(f"/runs/{blocked['id']}/resume").status_code, len(backend.shop_requests)) == (409, 1)
