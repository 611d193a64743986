import json

import httpx2
import pytest

from tests.support.backend import calls, says
from tests.support.bundles import REFUND, assistant, node, refund, workflow
from tests.support.identities import identity, with_sign_in
from workflows.models import Run


@pytest.fixture
def private(admin, staff):
    return admin.publish(with_sign_in(staff, workflow(node("say", "reply", text="Hi."))))


def test_the_claims_become_the_user(visit, private):
    visitor = visit(private, identity=identity(private, 7, plan="gold", id="someone else"))
    run = visitor.send(timezone="Asia/Tokyo")["run"]
    assert Run.objects.get(id=run["id"]).user == {"id": 7, "plan": "gold", "timezone": "Asia/Tokyo"}


@pytest.mark.filterwarnings("ignore::jwt.InsecureKeyLengthWarning")
@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"secret": "another secret, as long as the right one"}, "Signature"),
        ({"algorithm": "none", "secret": None}, "alg"),
        ({"algorithm": "HS512"}, "alg"),
        ({"lasts": -60}, "expired"),
        ({"lasts": 86400}, "within 3600 seconds"),
        ({"exp": None}, "exp"),
        ({"exp": "soon"}, "exp"),
        ({"aud": "another-workflow"}, "Audience"),
        ({"sub": None}, "sub"),
        ({"sub": " "}, "sub"),
        ({"sub": {"id": 1}}, "sub"),
        ({"sub": "anonymous:a"}, "sub"),
    ],
)
def test_a_bad_token_is_refused_with_its_cause(visit, private, fields, words):
    refusal = visit(private, identity=identity(private, **fields)).welcome
    assert (refusal["status"], words in refusal["error"]) == (401, True)


def test_a_private_chat_admits_no_anonymous_visitor(visit, private):
    assert visit(private).welcome["status"] == 401


def test_a_chat_without_a_secret_signs_nobody_in(admin, visit):
    slug = admin.publish(workflow(public=True))
    assert visit(slug, identity=identity(slug)).welcome["status"] == 401


def test_a_user_reaches_their_own_runs_from_anywhere_and_nobody_elses(admin, runner, staff, backend, visit):
    backend.script = [says("By key."), calls(REFUND), says("Done.")]
    slug = admin.publish(with_sign_in(staff, assistant(backend, refund(backend), public=True)))
    by_key = runner.run(slug, user={"id": "u1"})
    owner = visit(slug, identity=identity(slug))
    accepted = owner.send()
    run_id, approval = accepted["run"]["id"], owner.until("run.waiting")["pending"][0]["id"]
    for hello in ({}, {"identity": identity(slug, "u2")}):
        outsider = visit(slug, conversation_id=accepted["conversation_id"], **hello)
        assert (outsider.welcome["runs"], outsider.ask("list")["conversations"]) == ([], [])
        assert outsider.ask("decide", run_id=run_id, id=approval, decision="approve")["status"] == 404
        assert outsider.ask("rate", run_id=run_id, rating="down")["status"] == 404
        assert [outsider.ask(kind, run_id=run_id)["status"] for kind in ("stop", "retry")] == [404, 404]
    elsewhere = visit(slug, identity=identity(slug), conversation_id=accepted["conversation_id"])
    assert [each["id"] for each in elsewhere.ask("list")["conversations"]] == [accepted["conversation_id"]]
    assert elsewhere.ask("stop", run_id=by_key["id"])["status"] == 404
    elsewhere.tell("decide", run_id=run_id, id=approval, decision="approve")
    assert owner.until("run.finished")["status"] == "succeeded"


def test_plain_http_has_the_same_checks(server, private):
    def post(*lines, **headers):
        body = "\n".join(map(json.dumps, lines))
        return httpx2.post(f"{server.url}/chat/{private}/messages", content=body, headers=headers, trust_env=False)

    hello, send = {"type": "hello", "identity": identity(private)}, {"type": "send", "id": "m1", "message": "Hi"}
    assert post(hello, send).json()[0]["type"] == "accepted"
    assert post({"type": "hello"}, send).json()[0]["status"] == 401
    assert post(send, send).json()[0]["status"] == 422
    assert post(hello, send, Origin="https://elsewhere.example").status_code == 403
