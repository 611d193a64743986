"""Staff step into a conversation, and what becomes of the work that was open in it."""

from uuid import UUID

import pytest
from django.db import transaction
from django.utils import timezone

from tests.support.backend import Pause, after, as_json, calls, says
from tests.support.bundles import LOOK_UP, REFUND, assistant, find_order, node, refund, workflow
from tests.support.conversations import said_in
from tests.support.handovers import desk, hand_back, owner, staff_say
from tests.support.processes import eventually
from tests.support.timers import end_early, time_passes
from workflows.actions import audit, handing_over
from workflows.actions.principals import OPERATOR
from workflows.models import Conversation, DailyTokens, Handover, Message, Run, Step
from workflows.privacy import end_users
from workflows.runtime.store import silencing, wakeups

STAFF = ("staff", "I will see to this.")


@pytest.fixture
def unsignalled(monkeypatch):
    """Staff write, and the signal that would stop the worker is lost."""
    monkeypatch.setattr(wakeups, "send_on_commit", lambda *_: None)
    return lambda run: handing_over.say(OPERATOR, UUID(run["conversation_id"]), STAFF[1])


def test_a_worker_that_missed_the_signal_commits_no_message_and_no_write(admin, backend, unsignalled):
    late = after(pause := Pause(), calls(REFUND, text="Refunding it."))
    backend.script = [calls(LOOK_UP, text="Let me look."), late, says("Hello again.")]
    run = admin.run(admin.publish(assistant(backend, find_order(backend), refund(backend, confirm=False))), wait=0)
    pause.reached()
    eventually(lambda: Step.objects.filter(run=run["id"]).count() == 2)
    unsignalled(run)
    pause.release()
    assert (admin.at_rest(run)["status"], admin.at_rest(run)["answer"]) == ("cancelled", "Let me look.")
    assert said_in(admin, run) == [("user", "Hello."), ("assistant", "Let me look."), STAFF]
    assert [each.path for each in backend.shop_requests] == ["/find_order"]
    *_, snapshot, closing = admin.events(run)
    assert ("Refunding" in str(snapshot), snapshot["type"], closing["type"]) == (False, "run.snapshot", "run.finished")
    hand_back(admin, run)
    admin.reply(run)
    assert "Refunding" not in str(backend.histories[-1])


def test_words_that_a_dead_worker_streamed_are_taken_back():
    items = [{"id": f"agent/{n}/ask-1", "kind": "message", "text": text} for n, text in ((1, "Whole."), (2, "Hal"))]
    kept = silencing.without_late_words(Run(heard=["agent/1/ask-1"]), silencing.Said({"items": items}, []), [])
    assert kept.transcript["items"] == items[:1]


def test_a_write_in_flight_finishes_and_the_model_learns_of_it(admin, backend):
    backend.script, backend.answers = [calls(REFUND), says("Hi.")], [after(pause := Pause(), as_json({"paid": 100}))]
    run = admin.run(admin.publish(assistant(backend, refund(backend, confirm=False))), wait=0)
    pause.reached()
    staff_say(admin, run)
    pause.release()
    run = admin.at_rest(run)
    assert (run["status"], run["answer"], [each["tool"] for each in run["writes"]]) == ("cancelled", "", ["refund"])
    hand_back(admin, run)
    admin.reply(run)
    assert "paid" in backend.last_results[0]


@pytest.mark.parametrize(
    "asking",
    [
        node("pay", "tool", tool="refund", arguments=REFUND[1], confirm=True),
        node("ask", "ask", question="Sure?", choices=["Yes"]),
    ],
    ids=["approval", "question"],
)
def test_what_the_user_was_asked_is_withdrawn(admin, backend, asking):
    run = admin.run(admin.publish(workflow(asking, tools=[refund(backend)])))
    staff_say(admin, run)
    assert (admin.at_rest(run)["status"], backend.shop_requests) == ("cancelled", [])
    assert not admin.try_to_decide(run, "approve").is_success


def test_a_call_that_staff_approve_is_sent_and_the_rest_of_its_run_waits(admin, backend):
    backend.script = [calls(REFUND), says("It is refunded.")]
    run = admin.run(admin.publish(assistant(backend, refund(backend, confirm="staff"))))
    staff_say(admin, run)
    admin.reply(run, "Thank you.")
    held = admin.decide(run, "approve")
    assert ([each["kind"] for each in held["pending"]], len(held["writes"]), len(backend.prompts)) == (
        ["handoff"],
        1,
        1,
    )
    hand_back(admin, run)
    assert (admin.at_rest(run)["answer"], len(backend.shop_requests)) == ("It is refunded.", 1)
    assert STAFF[1] in str(backend.histories[1])
    assert said_in(admin, run)[1:] == [STAFF, ("user", "Thank you."), ("assistant", "It is refunded.")]


def test_a_run_that_wakes_is_held_until_they_hand_back(admin, backend, staff):
    pay = node("pay", "tool", tool="refund", arguments=REFUND[1])
    nodes = [node("nap", "wait", seconds=3600), pay, node("tell", "reply", text="Paid.")]
    run = admin.run(admin.publish(workflow(*nodes, tools=[refund(backend)])))
    staff_say(admin, run)
    held = end_early(admin, run)
    assert ([each["kind"] for each in held["pending"]], held["answer"], backend.shop_requests) == (["handoff"], "", [])
    assert staff.admin.ok("GET", f"/runs/{run['id']}")["status"] == "waiting"
    hand_back(admin, run)
    assert (admin.at_rest(run)["answer"], len(backend.shop_requests)) == ("Paid.", 1)


def test_handing_back_and_at_once_taking_over_again_loses_no_run(admin, backend):
    back = node("back", "reply", text="Anything else?")
    run = admin.run(admin.publish(desk(backend, nodes=[back], edges=[("staff", "back")])), "A person.")
    with transaction.atomic():  # so that no worker comes between them
        handing_over.hand_back(OPERATOR, UUID(run["conversation_id"]))
        handing_over.take_over(OPERATOR, UUID(run["conversation_id"]))
    assert (admin.at_rest(run)["status"], admin.at_rest(run)["answer"]) == ("waiting", "")
    hand_back(admin, run)
    assert admin.at_rest(run)["answer"] == "Anything else?"


def test_a_reminder_is_put_off(admin, backend):
    backend.script = [calls(("set_reminder", {"message": "Tea.", "in_minutes": 60})), says("Set.")]
    run = admin.run(admin.publish(assistant(backend, reminders=True)))
    staff_say(admin, run)
    reminder = Step.objects.filter(run=run["id"], kind="reminder")
    reminder.update(wake_at=(due := timezone.now()))
    Run.objects.filter(id=run["id"]).update(due_at=due)
    eventually(reminder.filter(wake_at__gt=due, finished_at=None).exists)
    hand_back(admin, run)
    time_passes(run)
    assert said_in(admin, run)[-2:] == [STAFF, ("assistant", "Tea.")]


def test_a_failed_run_is_not_resumed_over_staff(admin):
    run = admin.run(admin.publish(workflow(node("bad", "reply", text="{{ 1 // 0 }}"))))
    staff_say(admin, run)
    assert admin.http.post(f"/runs/{run['id']}/resume").status_code == 409


def test_the_user_can_write_to_staff_when_the_tokens_are_spent(admin, backend):
    run = admin.run(admin.publish(desk(backend, limits={"daily_tokens": 10})), "A person.")
    DailyTokens.objects.create(slug=run["slug"], day=timezone.now().date(), tokens=10)
    assert (admin.try_to_start(run["slug"]).status_code, admin.reply(run)["status"]) == (429, "succeeded")


def test_a_message_that_is_sent_twice_is_said_once(admin, backend):
    run, once = admin.run(admin.publish(desk(backend)), "A person."), {"Idempotency-Key": "one"}
    staff_say(admin, run, headers=once)
    staff_say(admin, run, headers=once)
    path = f"/conversations/{run['conversation_id']}/messages"
    assert admin.http.post(path, json={"text": "Another."}, headers=once).status_code == 422
    assert [admin.http.post(path, json={"text": text}).status_code for text in (" ", "x" * 100_001)] == [422, 422]
    assert said_in(admin, run)[1:] == [STAFF]


def test_only_staff_may(admin, runner, staff, backend):
    run = runner.run(admin.publish(desk(backend)), "A person.")
    for action in ("messages", "hand-back"):
        assert (
            runner.http.post(f"/conversations/{run['conversation_id']}/{action}", json={"text": "x"}).status_code == 403
        )
        assert (
            staff.builder.ask("POST", f"/test-chats/{run['conversation_id']}/{action}", {"text": "x"}).status_code
            == 404
        )
    assert owner(runner, run) == "staff"


def test_staffs_words_are_masked_exported_and_erased(admin, backend):
    user = end_users.EndUser(id=f"masked-{timezone.now().timestamp()}")
    run = admin.run(admin.publish(desk(backend, mask=["card"])), "A person.", user={"id": user.id})
    staff_say(admin, run, "Is it 4242 4242 4242 4242?", name="Ann")
    hand_back(admin, run)
    admin.at_rest(run)
    staff_say(admin, run)
    audit.record(OPERATOR, "claim.taken_over", run["slug"], conversation=run["conversation_id"])
    exported = end_users.export(OPERATOR, user)
    first = exported["conversations"][0]["messages"][1]
    assert (first["author"], first["name"], "4242 4242" in str(exported)) == ("staff", "Ann", False)
    assert end_users.erase(OPERATOR, user).audit_entries == 3
    assert not Conversation.objects.filter(id=run["conversation_id"]).exists()
    assert not any(each.objects.filter(conversation=run["conversation_id"]).exists() for each in (Message, Handover))
