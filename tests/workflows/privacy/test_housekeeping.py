"""Retention, and exporting and erasing one end user."""

import json
import signal
import subprocess
from datetime import timedelta
from uuid import uuid4

import pytest
from django.apps import apps
from django.conf import settings
from django.db.models import F

from tests.support.actions import start
from tests.support.backend import Pause, after, calls, says
from tests.support.bundles import REFUND, assistant, node, refund, workflow
from tests.support.conversations import staff_write
from tests.support.processes import callboard, eventually
from workflows import models
from workflows.actions import runs
from workflows.actions.principals import OPERATOR, Principal, Visitor
from workflows.models import Conversation, Run
from workflows.privacy import retention
from workflows.runtime.store import redis


@pytest.fixture
def user():
    return {"id": f"user-{uuid4().hex}"}


def echo(admin):
    return admin.publish(workflow(node("say", "reply", text="{{ message }}")))


def exists(run):
    return Run.objects.filter(id=run["id"]).exists()


def case_from(run, words):
    source = Run.objects.get(id=run["id"])
    test_set = models.TestSet.objects.create(workflow=source.release.workflow, name=uuid4().hex)
    return test_set.cases.create(source=source, spec={"message": words})


def tables_that_hold(*marks):
    rows = {
        table.__name__: str(list(table.objects.values())) for table in apps.get_app_config("workflows").get_models()
    }
    return {name for name, text in rows.items() if any(mark in text for mark in marks)}


def test_export_has_all_of_it_and_erasure_leaves_none(staff, admin, backend, user):
    words, stored = uuid4().hex, redis.blocking_client()
    backend.script = [says("Hi."), calls(REFUND), says("Done."), says("Copy."), says("Test.")]
    bundle = assistant(backend, refund(backend, rate_limit="5/hour"))
    bundle["workflows"][0]["limits"] = {"messages": "9/hour"}
    slug = admin.publish(bundle)
    other = admin.run(slug, user={"id": f"{user['id']} of mine"})
    keys_before = set(stored.scan_iter("callboard:[esr]*"))
    visitor = Principal.of_visitor(Visitor(slug, user, "127.0.0.1"))
    run = admin.at_rest({"id": start(visitor, slug, runs.RunRequest(message=words, user=user)).id})
    runs.decide(visitor, run["id"], run["pending"][0]["id"], "approve")
    admin.at_rest(run)
    for source, who in (("candidate", user), ("evaluation", {})):
        request = runs.RunRequest(message=words, user=who, shadow=True)
        admin.at_rest({"id": (copy := start(OPERATOR, slug, request, source=source)).id})
    models.Review.objects.create(run_id=run["id"], calls=[], was_right=False, by="someone")
    case = case_from(run, words)
    evaluation = case.test_set.evaluations.create(release=copy.release, finished_at=copy.created_at)
    evaluation.results.create(case=case, source=case.source, run=copy)

    held = {"conversations": 2, "runs": 2, "reviews": 1, "cases": 1, "files": 0, "audit_entries": 1, "remembered": 0}
    held["connections"] = 0
    assert staff.admin.ok("POST", "/end-users/look", user) == held
    exported = staff.admin.ok("POST", "/end-users/export", user)
    [first] = exported["conversations"][0]["runs"]
    assert (first["message"], first["answer"], first["review"]["was_right"]) == (words, "Done.", False)
    assert [step["kind"] for step in first["steps"]] == ["model", "approval", "tool", "model"]
    assert exported["test_cases"][0]["spec"] == {"message": words}
    assert exported["audit_entries"][0]["action"] == "call.decided"

    marks = (words, run["id"], run["conversation_id"], f"user {user['id']} of {slug}")
    assert tables_that_hold(*marks) >= {"Run", "Step", "RequestPart", "RunFigures", "Review", "Case", "AuditEntry"}
    assert {key.split(b":")[1] for key in set(stored.scan_iter("callboard:[esr]*")) - keys_before} == {
        b"events",
        b"session",
        b"rate",
    }
    assert staff.admin.ok("POST", "/end-users/erase", user) == held
    assert tables_that_hold(*marks) == set()
    assert set(stored.scan_iter("callboard:[esr]*")) <= keys_before
    assert exists(other)
    assert staff.admin.ok("GET", "/audit")["rows"][0]["action"] == "user.erased"


def test_no_erasure_while_a_run_moves_or_waits_for_staff(staff, admin, backend, user):
    pause = Pause()
    backend.script, backend.answers = [after(pause, calls(REFUND)), says("Done.")], [None]
    run = admin.run(admin.publish(assistant(backend, refund(backend, confirm=False))), wait=0, user=user)
    pause.reached()
    assert staff.admin.refusal("POST", "/end-users/erase", user)[0] == 409
    pause.release()
    run = admin.at_rest(run)
    assert run["pending"][0]["kind"] == "unknown_outcome"
    assert run["id"] in staff.admin.refusal("POST", "/end-users/erase", user)[1]
    admin.decide(run, "done")
    assert staff.admin.ok("POST", "/end-users/erase", user)["audit_entries"] == 1


def test_the_command(admin, user):
    here, there = (admin.run(echo(admin), "你好", user=user) for _ in range(2))
    exported = json.loads(callboard("user", "export", user["id"]).stdout)
    assert [each["runs"][0]["answer"] for each in exported["conversations"]] == ["你好", "你好"]
    assert "Add --yes to erase, for good: conversations 2" in callboard("user", "erase", user["id"]).stderr
    assert callboard("user", "erase", user["id"], "--workflow", here["slug"], "--yes").returncode == 0
    assert (exists(here), exists(there)) == (False, True)
    assert "at least 1 character" in callboard("user", "erase", "", "--yes").stderr
    assert "Nothing is kept" in callboard("user", "export", "nobody-at-all").stderr


def age(run, days):
    earlier = timedelta(days=days)
    Conversation.objects.filter(id=run["conversation_id"]).update(created_at=F("created_at") - earlier)
    Run.objects.filter(id=run["id"]).update(
        created_at=F("created_at") - earlier, finished_at=F("finished_at") - earlier
    )


def test_a_worker_deletes_only_what_is_old_and_settled(server, staff, admin, backend):
    backend.script, backend.answers, slug = [calls(REFUND)], [None], echo(admin)
    old, recent, continued, source, answered = (admin.run(slug) for _ in range(5))
    in_doubt = admin.run(admin.publish(assistant(backend, refund(backend, confirm=False))))
    admin.reply(continued)
    staff_write(answered["conversation_id"], "One more thing.")
    staff.agent.ok("POST", f"/inbox/{old['conversation_id']}/notes", {"text": "A note goes with its conversation."})
    case_from(source, "Hello.")
    for run in (old, recent, continued, source, answered, in_doubt):
        age(run, 29 if run is recent else 31)
    assert (staff.admin.ok("GET", "/retention"), retention.delete_a_batch()) == ({"days": None}, None)
    assert staff.admin.refusal("PUT", "/retention", {"days": 0}) == (422, "Keep conversations for 1 to 36500 days.")
    staff.admin.ok("PUT", "/retention", {"days": 30})
    try:
        server.replace_worker(signal.SIGTERM)
        eventually(lambda: not exists(old))
    finally:
        staff.admin.ok("PUT", "/retention", {"days": None})
    assert all(map(exists, (recent, continued, source, answered, in_doubt)))


def test_erased_words_leave_the_files_and_the_runs_stream_ends(staff, admin, backend, user):
    words = uuid4().hex
    backend.script = [calls(REFUND, text=words)]
    run = admin.run(admin.publish(assistant(backend, refund(backend))), words, user=user)
    events = admin.follow(run)
    next(events)

    def holders():
        """By another process: closing the database's file in this one would drop this one's locks on it."""
        return subprocess.run(["grep", "-rl", words, settings.HOME], capture_output=True, check=False).stdout.split()

    eventually(holders)
    staff.admin.ok("POST", "/end-users/erase", user)
    assert holders() == []
    assert list(events)[-1]["type"] == "run.waiting"
