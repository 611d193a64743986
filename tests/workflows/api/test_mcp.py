"""/mcp, through the official client."""

import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.backend import calls, says
from tests.support.bundles import REFUND, assistant, node, parameters, refund, workflow
from tests.support.handovers import hand_back, staff_say


@pytest.fixture(params=["auto", "legacy"])
def mcp(request, server, runner):
    async def session(method, arguments, headers):
        headers = {"Authorization": runner.http.headers["Authorization"], **headers}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=request.param) as client,
        ):
            return await getattr(client, method)(*arguments)

    return lambda method, *arguments, headers=None: asyncio.run(session(method, arguments, headers or {}))


def test_published_workflows_are_listed_with_their_inputs(admin, mcp):
    bundle = workflow(description="Quotes a price.")
    bundle["workflows"][0]["nodes"][0]["config"] = {"inputs": parameters(size={"type": "integer"})}
    published, draft = admin.publish(bundle), admin.draft(workflow())
    tools = {tool.name: tool for tool in mcp("list_tools").tools}
    assert (tools[published].description, draft in tools) == ("Quotes a price.", False)
    assert tools[published].input_schema["properties"]["inputs"]["required"] == ["size"]


def test_a_call_answers_and_its_conversation_can_go_on(admin, backend, mcp):
    backend.script = [says("Noted."), says("Blue.")]
    slug = admin.publish(assistant(backend))
    first = mcp("call_tool", slug, {"message": "I like blue."}).structured_content
    second = mcp("call_tool", slug, {"message": "Which?", "conversation_id": first["conversation_id"]})
    assert (first["answer"], second.structured_content["answer"], len(backend.histories[1])) == ("Noted.", "Blue.", 3)


def test_nobody_is_handed_over_to_and_a_client_is_told_if_staff_step_in(admin, mcp):
    refused = mcp("call_tool", admin.publish(workflow(node("staff", "handoff"))), {"message": "A person."})
    assert (refused.is_error, "cannot reach the user" in refused.content[0].text) == (True, True)
    slug = admin.publish(workflow(node("say", "reply", text="Hello.")))
    first = mcp("call_tool", slug, {"message": "Hi."}).structured_content
    again = {"message": "Hi?", "conversation_id": first["conversation_id"]}
    staff_say(admin, first)
    for_staff = mcp("call_tool", slug, again)
    assert (for_staff.is_error, "Staff have this conversation" in for_staff.content[0].text) == (True, True)
    hand_back(admin, first)
    assert mcp("call_tool", slug, again).structured_content["answer"] == "Hello."


def test_the_user_comes_from_the_header_and_never_from_the_arguments(admin, mcp):
    slug = admin.publish(workflow(node("done", "end", output="{{ user }}")))
    arguments, headers = {"message": "Hi", "user": {"id": "boss"}}, {"X-Callboard-User": '{"id": "u1", "plan": "gold"}'}
    assert mcp("call_tool", slug, arguments, headers=headers).structured_content["output"] == {
        "id": "u1",
        "plan": "gold",
    }
    assert mcp("call_tool", slug, arguments).structured_content["output"] == {}


def test_an_idempotency_key_gives_the_same_run_and_refuses_another_request(admin, backend, mcp):
    pay = node("pay", "tool", tool="refund", arguments=REFUND[1])
    slug = admin.publish(workflow(pay, tools=[refund(backend)]))
    first, again, other = (
        mcp("call_tool", slug, {"message": message}, headers={"Idempotency-Key": slug}) for message in "aab"
    )
    assert (first.structured_content, len(backend.shop_requests)) == (again.structured_content, 1)
    assert (other.is_error, "different request" in other.content[0].text) == (True, True)


def test_a_failure_names_the_writes_that_took_effect(admin, backend, mcp):
    nodes = node("pay", "tool", tool="refund", arguments=REFUND[1]), node("say", "reply", text="{{ pay.result.no }}")
    result = mcp("call_tool", admin.publish(workflow(*nodes, tools=[refund(backend)])), {"message": "Hi"})
    assert "took effect, so do not ask for them again: refund" in result.content[0].text


def test_a_long_number_arrives_exactly(admin, runner, server):
    slug = admin.publish(workflow(node("done", "end", output="{{ inputs.n }}")))
    call = f'{{"name": "{slug}", "arguments": {{"message": "Hi", "inputs": {{"n": 1.123456789012345678}}}}}}'
    body = f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {call}}}'
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    assert "1.123456789012345678" in runner.http.post(f"{server.url}/mcp", content=body, headers=headers).text


def test_a_401_says_how_to_sign_in(server):
    assert httpx2.post(f"{server.url}/mcp", trust_env=False).headers["WWW-Authenticate"] == "Bearer"


def test_no_write_is_sent_unasked(admin, backend, mcp):
    backend.script = [calls(REFUND), says("I cannot.")]
    result = mcp("call_tool", admin.publish(assistant(backend, refund(backend))), {"message": "Refund X7."})
    assert (result.structured_content["answer"], backend.shop_requests) == ("I cannot.", [])


@pytest.mark.parametrize(
    ("slug", "arguments", "words"),
    [("nowhere", {"message": "Hi"}, "nowhere"), ("shop", {"message": 5}, "message"), ("shop", {}, "message")],
)
def test_a_refusal_is_a_result_that_names_its_cause(mcp, slug, arguments, words):
    result = mcp("call_tool", slug, arguments)
    assert (result.is_error, words in result.content[0].text) == (True, True)
