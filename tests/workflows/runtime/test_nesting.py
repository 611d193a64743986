"""A workflow as a tool."""

import pytest

from tests.support.backend import as_json, calls, says
from tests.support.bundles import LOOK_UP, REFUND, assistant, find_order, node, parameters, refund, workflow

PAY = node("pay", "tool", tool="refund", arguments=REFUND[1])
FIND = node("find", "tool", tool="find_order", arguments=LOOK_UP[1])


def running(slug, name="helper", **fields):
    return {"name": name, "kind": "workflow", "config": {"workflow": slug}, **fields}


def calling(slug, name="helper", **fields):
    call = node("call", "tool", tool=name, arguments={"message": "Hi"})
    return workflow(call, node("done", "end", output="{{ call.result }}"), tools=[running(slug, name)], **fields)


def test_its_write_is_asked_about_as_the_calling_models_would_be_and_its_words_are_its_result(admin, backend):
    inner = admin.publish(
        workflow(
            FIND,
            PAY,
            node("say", "reply", text="Paid for {{ message }}."),
            tools=[find_order(backend), refund(backend)],
        )
    )
    backend.script = [calls(("helper", {"message": "X7"})), says("Done.")]
    run = admin.run(admin.publish(assistant(backend, running(inner))))
    assert ([each["tool"] for each in run["pending"]], len(backend.shop_requests)) == (["refund"], 1)
    assert (admin.decide(run, "approve")["answer"], backend.last_results) == ("Done.", ["Paid for X7."])
    assert [request.path for request in backend.shop_requests] == ["/find_order", "/refund"]
    assert [event["tool"] for event in admin.events(run) if event["type"] == "tool.started"] == ["find_order", "refund"]


def test_arguments_are_its_inputs_and_a_release_keeps_the_version_that_it_was_published_with(admin):
    inner = workflow(node("done", "end", output="{{ inputs.n * 2 }}"))
    inner["workflows"][0]["nodes"][0]["config"] = {"inputs": parameters(n={"type": "integer"})}
    slug = admin.publish(inner)
    assert "needs the input n" in admin.http.post("/bundles?publish=true", json=calling(slug)).text
    call = node("call", "tool", tool="helper", arguments={"n": 21})
    outer = admin.publish(
        workflow(
            call, node("done", "end", output="{{ call.result }}"), tools=[running(slug, parameters=parameters(n={}))]
        )
    )
    admin.publish(workflow(node("done", "end", output=0), slug=slug))
    assert admin.run(outer)["output"] == 42


def test_staff_see_its_calls_and_the_trace_opens_its_model_steps(admin, staff, backend):
    backend.script = [calls(REFUND), says("Inner.")]
    run = admin.run(admin.publish(calling(admin.publish(assistant(backend, refund(backend, confirm="staff"))))))
    assert [each["tool"] for each in admin.ok("GET", "/inbox") if each["run_id"] == run["id"]] == ["refund"]
    ended = admin.decide(run, "approve")
    assert (ended["output"], ended["answer"]) == ("Inner.", "")
    steps = staff.viewer.ok("GET", f"/runs/{run['id']}")["nodes"][1]["steps"]
    asked = staff.viewer.ok("GET", f"/runs/{run['id']}/steps/{steps[1]['id']}")["question"]
    assert (asked["message"], list(asked["tools"])) == ("Hi", ["refund"])


def test_a_resume_does_only_its_failed_node_again(admin, backend):
    backend.answers = [as_json("Paid"), as_json("Busy", 503)]
    run = admin.run(
        admin.publish(calling(admin.publish(workflow(PAY, FIND, tools=[find_order(backend), refund(backend)]))))
    )
    assert "Its node find failed" in run["error"]
    assert admin.ok("POST", f"/runs/{run['id']}/resume?wait=30")["status"] == "succeeded"
    assert [request.path for request in backend.shop_requests] == ["/refund", "/find_order", "/find_order"]


def test_in_a_shadow_run_it_is_shadow_too(admin, backend):
    inner = admin.publish(workflow(PAY, FIND, tools=[find_order(backend), refund(backend)]))
    assert admin.run(admin.publish(calling(inner)), shadow=True)["status"] == "succeeded"
    assert [request.path for request in backend.shop_requests] == ["/find_order"]


def test_depth_cycles_and_a_missing_workflow_are_refused(admin):
    def refusal(bundle):
        return admin.http.post("/bundles?publish=true", json=bundle).text

    slugs = [admin.publish(workflow(node("say", "reply", text="Bottom.")))]
    for depth in range(3):
        slugs.append(admin.publish(calling(slugs[-1], f"level_{depth}")))
    assert admin.run(slugs[-1])["output"] == "Bottom."
    assert "nested 3 deep" in refusal(calling(slugs[-1]))
    circle = calling(slugs[1])
    circle["workflows"][0]["slug"] = slugs[0]
    assert "cannot run itself" in refusal(circle)
    assert "which is not published" in refusal(calling("nowhere"))


@pytest.mark.parametrize("order", [1, -1])
def test_one_bundle_holds_both_in_any_order_and_so_does_the_export(admin, order):
    inner = workflow(node("say", "reply", text="Inner."))
    bundle = calling(inner["workflows"][0]["slug"])
    graphs = bundle["workflows"] + inner["workflows"]
    admin.publish(bundle | {"workflows": graphs[::order]})
    assert admin.run(graphs[0]["slug"])["output"] == "Inner."
    assert admin.ok("GET", f"/workflows/{graphs[0]['slug']}/bundle")["workflows"] == graphs
