"""A node or a model hands the conversation to staff, and it comes back."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.backend import Pause, after, as_json, calls, says
from tests.support.bundles import REFUND, assistant, body, find_order, node, refund, workflow
from tests.support.cases import Suite, answer_by_message, case
from tests.support.conversations import said_in
from tests.support.handovers import desk, hand_back, owner, patience_ends, staff_say
from workflows.models import AuditEntry, Handover, RunFigures, Step

HAND_OVER = ("hand_over", {"reason": "The lamp is cracked."})
NOBODY = "Sorry, nobody from our team is free just now. Please try again later."


def test_staff_have_it_until_they_hand_back_and_then_the_model_knows_who_said_what(admin, backend):
    back = node("back", "reply", text="Anything else?")
    run = admin.run(admin.publish(desk(backend, nodes=[back], edges=[("staff", "back")])), "A person, please.")
    assert [(each["kind"], each["reason"]) for each in run["pending"]] == [("handoff", "Asked: A person, please.")]
    for_staff = admin.reply(run, "My lamp is cracked.")
    assert (for_staff["status"], for_staff["answer"], admin.steps(for_staff)) == ("succeeded", "", [])
    assert Handover.objects.get(run=run["id"]).waiting_since
    shown = staff_say(admin, run, "A new one is on its way.", name="Ann")
    assert (shown["with"], shown["messages"][-1]["name"]) == ("staff", "Ann")
    assert not Handover.objects.get(run=run["id"]).waiting_since
    assert hand_back(admin, run)["with"] == hand_back(admin, run)["with"] == "assistant"
    assert (admin.at_rest(run)["status"], admin.at_rest(run)["answer"]) == ("succeeded", "Anything else?")
    assert [author for author, _ in said_in(admin, run)] == ["user", "user", "staff", "assistant"]
    backend.script = [says("Welcome.")]
    assert admin.reply(run, "Thanks.")["answer"] == "Welcome."
    told = "\n".join(each["content"] for each in backend.histories[0])
    in_order = ["took over", "cracked", "(Ann, a member of staff, wrote", "Hand over again only if", "Anything else?"]
    assert (places := [told.index(each) for each in in_order]) == sorted(places)
    assert "key admin" not in told
    assert AuditEntry.objects.filter(action="conversation.handed_back", subject=run["slug"]).count() == 1


def test_a_model_after_the_node_sees_what_was_said_meanwhile(admin, backend):
    run = admin.run(admin.publish(desk(backend, edges=[("staff", "agent")])), "A person, please.")
    admin.reply(run, "It is order X7.")
    staff_say(admin, run, "I have refunded it.")
    backend.script = [says("Glad that is settled.")]
    hand_back(admin, run)
    assert admin.at_rest(run)["answer"] == "Glad that is settled."
    assert all(each in str(backend.histories[0]) for each in ("order X7", "I have refunded it.", "handed the conv"))


def test_the_user_is_told_when_nobody_comes(admin, backend):
    sorry = node("sorry", "reply", text="Nobody is here.")
    own = admin.run(
        admin.publish(desk(backend, timeout=0.2, nodes=[sorry], edges=[("staff", "timeout", "sorry")])), "A person."
    )
    usual = admin.run(admin.publish(desk(backend, timeout=None)), "A person.", user={"id": "li", "language": "zh"})
    assert Handover.objects.get(run=usual["id"]).due_at > timezone.now() + timedelta(hours=23)
    assert patience_ends(usual).ending == "timeout"
    assert [admin.events(each)[-1]["answer"] for each in (own, usual)] == [
        "Nobody is here.",
        "抱歉，目前没有空闲的客服，请稍后再试。",
    ]
    assert owner(admin, own) == "assistant"


def test_an_answer_ends_the_timeout_and_a_day_of_silence_hands_back(admin, backend):
    run = admin.run(admin.publish(desk(backend)), "A person.")
    staff_say(admin, run)
    assert Handover.objects.get(run=run["id"]).due_at > timezone.now() + timedelta(hours=23)
    assert patience_ends(run).ending == "silence"
    assert (admin.at_rest(run)["status"], admin.at_rest(run)["answer"], owner(admin, run)) == (
        "succeeded",
        "",
        "assistant",
    )


def test_cancelling_takes_the_request_back_only_until_staff_have_answered(admin, backend):
    run = admin.run(admin.publish(desk(backend)), "A person.")
    assert (admin.cancel(run)["status"], owner(admin, run)) == ("cancelled", "assistant")
    again = admin.reply(run, "A person after all.")
    staff_say(admin, again)
    assert (admin.cancel(again)["status"], owner(admin, run)) == ("cancelled", "staff")
    assert admin.try_to_decide(again, "skip").status_code == 422


def test_a_message_that_was_queued_behind_the_hand_over_goes_to_staff(admin, backend):
    backend.answers = [after(pause := Pause(), as_json({}))]
    look = node("look", "tool", tool="find_order", arguments={"order": "X7"})
    run = admin.run(admin.publish(workflow(look, node("staff", "handoff"), tools=[find_order(backend)])), wait=0)
    pause.reached()
    queued = admin.reply(run, "It is urgent.", wait=0)
    pause.release()
    assert (admin.at_rest(queued)["status"], admin.steps(queued), owner(admin, run)) == ("succeeded", [], "staff")
    assert RunFigures.objects.get(run=queued["id"]).seconds is None  # or the assistant would seem faster than it is
    assert said_in(admin, run) == [("user", "Hello."), ("user", "It is urgent.")]


def test_a_model_hands_over_and_nothing_else_in_that_reply_runs(admin, backend):
    backend.script = [calls(REFUND, HAND_OVER, text="One moment."), says("Welcome.")]
    run = admin.run(admin.publish(assistant(backend, refund(backend, confirm=False), hand_over=True)))
    assert (run["answer"], run["pending"][0]["reason"], owner(admin, run)) == (
        "One moment.",
        "The lamp is cracked.",
        "staff",
    )
    staff_say(admin, run)
    hand_back(admin, run)
    assert (admin.at_rest(run)["status"], len(backend.prompts), backend.shop_requests) == ("succeeded", 1, [])
    admin.reply(run, "Thanks.")
    assert "also handed" in backend.last_results[0]
    assert backend.last_results[1] == "Staff took the conversation, and have handed it back."


def test_nobody_comes_for_a_model(admin, backend):
    backend.script = [calls(HAND_OVER)]
    run = admin.run(admin.publish(assistant(backend, hand_over=True, hand_over_timeout=60)))
    assert Handover.objects.get(run=run["id"], asked_by="model").due_at < timezone.now() + timedelta(seconds=61)
    patience_ends(run)
    assert (admin.at_rest(run)["answer"], len(backend.prompts)) == (NOBODY, 1)


def test_it_works_inside_a_loop_and_a_nested_workflow(admin, backend):
    inner = workflow(node("staff", "handoff"), node("done", "end", output="back"))["workflows"][0]
    tool = {"name": "escalate", "kind": "workflow", "effect": "read", "config": {"workflow": inner["slug"]}}
    rounds = body(node("call", "tool", tool="escalate", arguments={"message": "Help."}), output="{{ call.result }}")
    each = node("twice", "each", items=[1, 2], body=rounds)
    bundle = workflow(each, node("done", "end", output="{{ twice.results }}"), tools=[tool])
    bundle["workflows"].append(inner)
    admin.publish(bundle)
    run = admin.run(bundle["workflows"][0]["slug"])
    for _ in range(2):
        hand_back(admin, run)
        run = admin.at_rest(run)
    assert (run["output"], owner(admin, run)) == (["back", "back"], "assistant")


def test_through_v1_the_node_fails_and_the_tool_is_not_offered(admin, backend):
    def ask(slug):
        body = {"model": slug, "messages": [{"role": "user", "content": "A person."}]}
        return admin.http.post(admin.http.base_url.copy_with(path="/v1/chat/completions"), json=body)

    refused = ask(slug := admin.publish(desk(backend)))
    assert (refused.is_success, "cannot reach the user" in refused.text) == (False, True)
    assert not Handover.objects.filter(conversation__release__workflow__slug=slug).exists()
    backend.script = [says("Hello.")]
    assert ask(admin.publish(assistant(backend, hand_over=True))).is_success
    assert not backend.prompts[0].get("tools")


def test_a_shadow_run_calls_nobody_and_is_not_held_by_staff(admin, backend):
    back = node("back", "reply", text="Back.")
    slug = admin.publish(desk(backend, nodes=[back], edges=[("staff", "back")]))
    shadow = admin.run(slug, "A person.", shadow=True)
    assert (shadow["answer"], owner(admin, shadow)) == ("Back.", "assistant")
    assert Step.objects.get(run=shadow["id"], kind="handoff").result["decision"] == "skip"
    assert admin.reply(admin.run(slug, "A person."), "A person.", shadow=True)["answer"] == "Back."


def test_a_test_case_can_expect_the_model_to_hand_over(admin, staff, backend):
    slug = admin.draft(assistant(backend, hand_over=True))
    answer_by_message(backend, lambda message, _: [HAND_OVER] if "person" in message else [])
    suite = Suite(staff.builder, slug, case("A person.", HAND_OVER), case("Hello.", HAND_OVER))
    assert suite.run()["score"]["passed"] == 1
    assert not Handover.objects.filter(conversation__release__workflow__slug=slug).exists()


@pytest.mark.parametrize("timeout", [-1, "soon", True])
def test_a_timeout_must_be_a_duration(admin, backend, timeout):
    refused = admin.http.post("/bundles?publish=true", json=desk(backend, timeout=timeout))
    assert (refused.status_code, "number of seconds" in refused.text) == (422, True)
