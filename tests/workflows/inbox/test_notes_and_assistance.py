"""Notes stay with staff, and what a model writes for staff goes nowhere by itself."""

import pytest

from tests.support.backend import as_json, calls, says
from tests.support.bundles import REFUND, assistant, refund, workflow
from tests.support.conversations import said_in, staff_write
from tests.support.inbox import at, reply
from workflows.inbox import assisting
from workflows.models import StaffNote

NOTE = "Careful: a known chancer."


def test_a_note_reaches_no_model_and_no_user_but_is_exported_and_erased(admin, staff, backend):
    backend.script = [says("Hello."), says("A summary."), says("A reply."), says("Back again.")]
    run = admin.run(admin.publish(assistant(backend)))
    staff.agent.ok("POST", at(run, "/notes"), {"text": NOTE})
    reply(staff.agent, run, "I have checked.")
    for task in ("summary", "reply"):
        staff.agent.ok("POST", at(run, "/assistance"), {"task": task})
    staff.agent.ok("POST", at(run, "/hand-back"))
    after = admin.reply(run)
    assert ("I have checked." in str(backend.prompts[-1]), len(backend.prompts)) == (True, 4)
    assert NOTE not in str([backend.prompts, said_in(admin, run), admin.steps(after), admin.events(after)])

    user = {"id": f"customer-of-{run['slug']}"}
    assert NOTE in staff.admin.ask("POST", "/end-users/export", user).text
    staff.admin.ok("POST", "/end-users/erase", user)
    assert not StaffNote.objects.filter(conversation=run["conversation_id"]).exists()


def test_a_note_is_masked_and_only_its_author_deletes_it(admin, staff, colleague):
    run = admin.run(admin.publish(workflow(mask=["card"])))
    for text in (" ", "x" * 10_001):
        assert staff.agent.refusal("POST", at(run, "/notes"), {"text": text})[0] == 422
    staff.agent.ok("POST", at(run, "/notes"), {"text": "Paid with 4242 4242 4242 4242\0"})
    note = colleague.ok("GET", at(run))["timeline"][-1]
    assert (note["by"], "4242 4242" in note["text"]) == (staff.agent.email, False)
    path = at(run, f"/notes/{note['id'].removeprefix('note-')}")
    assert [each.ask("DELETE", path).status_code for each in (colleague, staff.agent, staff.agent)] == [403, 204, 204]
    assert len(colleague.ok("GET", at(run))["timeline"]) == 1


def test_a_reply_that_the_mask_would_garble_is_refused_and_takes_nothing_over(admin, staff):
    run = admin.run(admin.publish(workflow(mask=["email"])))
    status, error = staff.agent.refusal("POST", at(run, "/messages"), {"text": "Write to help@shop.example now."})
    assert (status, error.endswith("Write to [masked email] now.")) == (422, True)
    assert (said_in(admin, run), staff.agent.ok("GET", at(run))["handover"]) == ([("user", "Hello.")], None)


def test_a_suggestion_knows_the_true_outcomes_has_no_tools_and_is_not_sent(admin, staff, backend):
    backend.script = [calls(REFUND), says("It is refunded."), says(" Sorry, it failed. ")]
    backend.answers = [as_json({"error": "internal detail"}, 400)]
    run = admin.run(admin.publish(assistant(backend, refund(backend, confirm=False))))
    before = said_in(admin, run)
    assert staff.agent.ok("POST", at(run, "/assistance"), {"task": "reply"}) == "Sorry, it failed."
    asked = backend.prompts[-1]
    record = asked["messages"][-1]["content"].replace(" ", "")
    assert ('"outcome":"failed"' in record, "internal" in record, "tools" in asked) == (True, False, False)
    assert (said_in(admin, run), staff.agent.ok("GET", at(run))["handover"]) == (before, None)


def test_a_model_gets_as_much_of_the_end_as_fits(admin, staff, backend):
    backend.script = [says("Hello."), says("A summary.")]
    run = admin.run(admin.publish(assistant(backend, model_fields={"context_tokens": 4000})), "The beginning")
    for number in range(4):
        staff_write(run["conversation_id"], f"part{number} " + "x" * assisting.LONGEST_MESSAGE)
    staff.agent.ok("POST", at(run, "/assistance"), {"task": "summary"})
    record = backend.prompts[-1]["messages"][-1]["content"]
    assert [each in record for each in ("left out", "The beginning", "part3")] == [True, False, True]


@pytest.mark.parametrize("answer", [as_json({"error": {"message": "No such key"}}, 401), None])
def test_without_a_working_model_staff_are_told_why(admin, staff, backend, answer):
    backend.script = [says("Hello."), answer]
    run = admin.run(admin.publish(assistant(backend) if answer else workflow()))
    status, error = staff.agent.refusal("POST", at(run, "/assistance"), {"task": "summary"})
    assert (status, "No such key" in error) == (422, True) if answer else (status, "no model" in error) == (409, True)
