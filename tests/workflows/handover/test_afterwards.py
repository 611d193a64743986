"""What a run knows and may do once the conversation is back with the assistant."""

import pytest

from tests.support.backend import calls, says
from tests.support.bundles import LOOK_UP, REFUND, assistant, body, find_order, model, node, refund, workflow
from tests.support.handovers import hand_back, owner, patience_ends, staff_say
from tests.support.processes import eventually
from workflows.llm.prompt import ASKED_BEFORE_STAFF
from workflows.models import Handover

HAND_OVER = ("hand_over", {"reason": "They asked for a person."})
STAFF = node("staff", "handoff")
AGENT = node("agent", "llm", model="scripted", hand_over=True)


def offered(backend):
    return [[each["function"]["name"] for each in prompt.get("tools", ())] for prompt in backend.prompts]


def handovers_in(run):
    return Handover.objects.filter(conversation=run["conversation_id"]).count()


@pytest.mark.parametrize("port", ["out", "timeout"])
def test_a_model_cannot_hand_over_again_until_the_user_has_written(admin, backend, port):
    case = {"port": "person", "all": [{"left": "{{ message }}", "op": "contains", "right": "person"}]}
    edges = [("start", "route"), ("route", "person", "staff"), ("route", "else", "agent"), ("staff", port, "agent")]
    bundle = workflow(node("route", "branch", cases=[case]), STAFF, AGENT, edges=edges, models=[model(backend)])
    run = admin.run(admin.publish(bundle), "A person, please.")
    backend.script = [calls(HAND_OVER), says("How can I help?"), calls(HAND_OVER)]
    hand_back(admin, run) if port == "out" else patience_ends(run)
    assert (admin.at_rest(run)["answer"], owner(admin, run), offered(backend)) == (
        "How can I help?",
        "assistant",
        [[], []],
    )
    *_, note, repeated = (each["content"] for each in backend.histories[0])
    assert (note.endswith(ASKED_BEFORE_STAFF), repeated) == (True, "A person, please.")
    assert owner(admin, admin.reply(run, "Now my kettle is broken.")) == "staff"
    hand_back(admin, run)


def test_an_answer_to_the_runs_question_is_something_new(admin, backend):
    ask = node("ask", "ask", question="Solved?", choices=["No"])
    run = admin.run(admin.publish(workflow(STAFF, ask, AGENT, models=[model(backend)])))
    hand_back(admin, run)
    backend.script = [calls(HAND_OVER)]
    answer = {"id": admin.at_rest(run)["pending"][0]["id"], "decision": "answer", "value": "No"}
    admin.ok("POST", f"/runs/{run['id']}/decisions", json=answer)
    assert owner(admin, admin.at_rest(run)) == "staff"
    hand_back(admin, run)
    assert (admin.at_rest(run)["status"], len(backend.prompts), handovers_in(run)) == ("succeeded", 1, 2)


def test_a_hand_over_in_a_finished_round_still_counts_after_another_wait(admin, backend):
    nodes = [node("once", "each", items=[1], body=body(STAFF)), node("nap", "wait", seconds=0.01), AGENT]
    run = admin.run(admin.publish(workflow(*nodes, models=[model(backend)])))
    backend.script = [says("Hello.")]
    hand_back(admin, run)
    eventually(lambda: admin.at_rest(run)["answer"])
    assert offered(backend) == [[]]


def test_a_model_that_calls_a_workflow_again_does_not_bring_staff_back(admin, backend):
    nodes = [STAFF, node("longer", "handoff"), node("done", "end", output="Over.")]
    inner = workflow(*nodes)["workflows"][0]
    tool = {"name": "escalate", "kind": "workflow", "effect": "read", "config": {"workflow": inner["slug"]}}
    bundle = assistant(backend, tool)
    bundle["workflows"].append(inner)
    admin.publish(bundle)
    backend.script = [*[calls(("escalate", {"message": "Help."}))] * 2, says("Anything else?")]
    run = admin.run(bundle["workflows"][0]["slug"])
    for _ in range(2):  # the two nodes of the first call
        assert owner(admin, run) == "staff"
        hand_back(admin, run)
        run = admin.at_rest(run)
    assert (run["answer"], handovers_in(run)) == ("Anything else?", 2)


def test_a_run_that_waited_for_an_approval_learns_that_staff_came_and_went(admin, backend):
    backend.script = [calls(REFUND), says("I am sorry.")]
    run = admin.run(admin.publish(assistant(backend, refund(backend, confirm="staff"))))
    staff_say(admin, run, "Would a voucher do?")
    admin.reply(run, "Yes, a voucher is fine.")
    hand_back(admin, run)
    admin.decide(run, "reject")
    assert all(each in str(backend.histories[1]) for each in ("Would a voucher do?", "a voucher is fine"))


def test_what_the_user_told_staff_is_a_source_of_values_and_what_staff_wrote_is_not(admin, backend):
    tool = find_order(backend, taken_from={"order": "user"})
    agent = node("agent", "llm", model="scripted", tools=[tool["name"]])
    run = admin.run(admin.publish(workflow(STAFF, agent, tools=[tool], models=[model(backend)])))
    staff_say(admin, run, "Is it Z9?")
    admin.reply(run, f"No, it is {LOOK_UP[1]['order']}.")
    backend.script = [calls(("find_order", {"order": "Z9"}), LOOK_UP), says("Found.")]
    hand_back(admin, run)
    assert admin.at_rest(run)["answer"] == "Found."
    assert len(backend.shop_requests) == 1
    assert "Z9" in backend.last_results[0]


def test_an_approval_in_a_parallel_branch_sends_nothing_while_staff_have_it(admin, backend):
    pay = node("pay", "tool", tool="refund", arguments=REFUND[1], confirm=True)
    edges = [("start", "staff"), ("start", "other"), ("start", "pay")]
    run = admin.run(admin.publish(workflow(STAFF, node("other", "handoff"), pay, edges=edges, tools=[refund(backend)])))
    approval = [each for each in run["pending"] if each["kind"] == "approval"]
    admin.decide(run | {"pending": approval}, "approve")
    assert (owner(admin, run), backend.shop_requests) == ("staff", [])
    hand_back(admin, run)
    assert (admin.at_rest(run)["status"], len(backend.shop_requests), handovers_in(run)) == ("succeeded", 1, 1)


def test_a_user_who_waits_for_staff_can_be_erased(admin, staff):
    slug = admin.publish(workflow(STAFF))
    run = admin.run(slug, user={"id": slug})
    staff.admin.ok("POST", "/end-users/erase", {"id": slug})
    assert (handovers_in(run), staff.agent.ok("GET", "/inbox", workflow=slug)["rows"]) == (0, [])
