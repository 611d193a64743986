import pytest

from tests.support.backend import Pause, after, as_json, calls, says
from tests.support.bundles import (
    LOOK_UP,
    REFUND,
    assistant,
    find_order,
    http_tool,
    model,
    node,
    parameters,
    refund,
    workflow,
)
from tests.support.processes import eventually

WRONG_KEY = as_json({"error": {"message": "Wrong key."}}, 401)


def resume(admin, run):
    return run | admin.ok("POST", f"/runs/{run['id']}/resume?wait=30")


@pytest.fixture
def failed(admin, backend):
    backend.answers, backend.script = (
        [as_json("Gone", 404)],
        [calls(LOOK_UP), calls(REFUND, text="One moment."), WRONG_KEY],
    )
    run = admin.run(admin.publish(assistant(backend, find_order(backend), refund(backend, confirm=False))))
    assert run["status"] == "failed"
    return run


def test_only_the_failed_question_is_asked_again(admin, backend, failed):
    backend.script = [WRONG_KEY, says("Refunded.")]
    assert resume(admin, failed)["status"] == "failed"
    run = resume(admin, failed)
    assert (run["status"], run["error"], run["answer"]) == ("succeeded", None, "One moment.\n\nRefunded.")
    assert (backend.prompts[2] == backend.prompts[4], len(backend.shop_requests)) == (True, 2)
    assert admin.events(run)[-1]["status"] == "succeeded"
    assert sum("Wrong key" in step.get("raw", "") for step in admin.steps(run)) == 2
    assert admin.http.post(f"/runs/{run['id']}/resume").status_code == 409


def test_not_once_the_conversation_has_gone_on(admin, backend, failed):
    backend.script = [says("Hello again.")]
    admin.reply(failed)
    assert "has gone on" in admin.http.post(f"/runs/{failed['id']}/resume").text


def test_a_refused_write_needs_a_new_approval_which_the_old_answer_does_not_give(admin, backend):
    nodes = (
        node("find", "tool", tool="find_order", arguments=LOOK_UP[1]),
        node("pay", "tool", tool="refund", arguments=REFUND[1]),
    )
    backend.answers = [as_json("Found"), as_json("Busy", 503)]
    first = admin.run(admin.publish(workflow(*nodes, tools=[find_order(backend), refund(backend, confirm=True)])))
    assert admin.decide(first, "approve")["status"] == "failed"
    again = resume(admin, first)
    assert admin.try_to_decide(first, "approve").status_code == 404
    assert admin.decide(again, "approve")["status"] == "succeeded"
    assert [request.path for request in backend.shop_requests] == ["/find_order", "/refund", "/refund"]


def test_another_branchs_approval_is_asked_again(admin, backend):
    reading = Pause()
    nodes = (
        node("find", "tool", tool="find_order", arguments=LOOK_UP[1]),
        node("pay", "tool", tool="refund", arguments=REFUND[1]),
    )
    tools, backend.answers = [find_order(backend), refund(backend, confirm=True)], [after(reading, as_json("", 404))]
    run = admin.run(admin.publish(workflow(*nodes, edges=[("start", "find"), ("start", "pay")], tools=tools)), wait=0)
    eventually(lambda: admin.ok("GET", f"/runs/{run['id']}")["pending"])
    reading.release()
    assert admin.at_rest(run)["status"] == "failed"
    assert admin.decide(resume(admin, run), "approve")["status"] == "succeeded"


def test_an_answer_that_did_not_fit_is_asked_for_again(admin, backend):
    backend.script = [says("No")] * 3 + [says('{"a": 1}')]
    run = admin.run(admin.publish(assistant(backend, output_schema=parameters(a={}))))
    assert (run["status"], resume(admin, run)["status"]) == ("failed", "succeeded")


def test_a_decision_from_before_does_not_settle_a_new_unknown_outcome(admin, backend):
    backend.answers = [as_json("First", 500), as_json("Second", 500)]
    pay = node("pay", "tool", tool="refund", arguments=REFUND[1])
    first = admin.run(admin.publish(workflow(pay, tools=[refund(backend)])))
    assert admin.decide(first, "failed")["status"] == "failed"
    assert resume(admin, first)["status"] == "waiting"
    assert admin.try_to_decide(first, "failed").status_code == 404
    [entry] = [each for each in admin.ok("GET", "/inbox") if each["run_id"] == first["id"]]
    assert [each["error"] for each in entry["earlier"]] == ["HTTP 500: First"]


def test_staff_are_asked_again_though_the_run_was_replayed_after_it_failed(admin, backend):
    reading = Pause()
    backend.answers = [lambda r: as_json("", 500) if r.path == "/pay" else after(reading, as_json("", 404))(r)] * 2
    backend.script = [calls(REFUND)]
    nodes = (
        node("pay", "tool", tool="pay"),
        node("find", "tool", tool="find_order", arguments=LOOK_UP[1]),
        node("agent", "llm", model="scripted", tools=["refund"]),
    )
    tools = http_tool(backend, "pay"), find_order(backend), refund(backend, confirm="staff")
    bundle = workflow(*nodes, edges=[("start", each["id"]) for each in nodes], tools=tools, models=[model(backend)])
    run = admin.run(admin.publish(bundle), wait=0)
    eventually(lambda: len(admin.ok("GET", f"/runs/{run['id']}")["pending"]) == 2)
    reading.release()
    assert admin.decide(admin.at_rest(run), "done")["status"] == "failed"
    assert [entry["by"] for entry in resume(admin, run)["pending"]] == ["staff"]
