"""What each version has saved in tests/fixtures still opens, whole. If not, write a migration: never edit a fixture."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4
from zipfile import ZipFile

import pytest

from tests.fixtures.make import ADDRESS, CASE, EMAIL, FOLDER, SECRET, SECRET_KEY
from tests.support.backend import calls, says
from tests.support.bundles import LOOK_UP
from tests.support.client import Client
from tests.support.conversations import said_in
from tests.support.members import Browser
from tests.support.processes import Server, done, environment
from tests.support.sites import new_site
from tools.base.values import dump
from workflows.actions import bundle_file
from workflows.engine.history import said

pytestmark = pytest.mark.database


@pytest.fixture(params=sorted(path.parent for path in FOLDER.glob("*/facts.json")), ids=lambda folder: folder.name)
def saved(request, backend):
    """Reads one of a version's files."""
    return lambda name: (request.param / name).read_text(encoding="utf-8").replace(ADDRESS, backend.url)


def open_database(saved, home):
    """Its times are moved up to now, as an approval expires after a day."""
    age = datetime.now(UTC) - datetime.fromisoformat(json.loads(saved("facts.json"))["made_at"])
    moment = r"(?<=')\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?(?=')"
    script = re.sub(moment, lambda found: str(datetime.fromisoformat(found[0]) + age), saved("database.sql"))
    with closing(sqlite3.connect(home / "callboard.sqlite3")) as database:
        database.executescript(script)
    return environment(home, CALLBOARD_SECRET_KEY=SECRET_KEY)


def as_data(bundle):
    return bundle_file.load(bundle.encode())


def texts_in(conversation):
    return [(each["author"], each["text"]) for each in conversation["messages"]]


def test_a_database_opens_and_its_waiting_run_finishes(saved, backend, tmp_path):
    facts = json.loads(saved("facts.json"))
    with Server("--no-examples", env=open_database(saved, tmp_path)) as server:
        admin, person = Client(server.url, facts["key"]), Browser(server.url)
        for run, steps in zip(facts["runs"], facts["steps"], strict=True):
            assert admin.at_rest(run).items() >= run.items()
            assert len(admin.steps(run)) == steps
        assert admin.ok("GET", "/workflows/support/bundle") == as_data(saved("bundle.yaml"))
        assert admin.run("greeter")["answer"] == "Hello."
        for path, answer in facts.get("answers", {}).items():
            shown = admin.ok("GET", path)
            assert (shown["with"], texts_in(shown)) == (answer["with"], texts_in(answer))

        assert person.sign_in(EMAIL).is_success
        assert person.ok("GET", "/workflows/support/test-sets")["releases"] == [2, 1]
        assert [case["spec"] for case in person.ok("GET", f"/test-sets/{facts['test_set']}/cases")] == [CASE]
        [evaluation] = person.ok("GET", f"/test-sets/{facts['test_set']}/evaluations")
        assert evaluation["score"]["passed"] == 1

        finished, *_, waiting = facts["runs"]
        backend.script = [says("Refunded."), says("Goodbye.")]
        assert admin.decide(waiting, "approve")["answer"] == "Refunded."
        assert [(each.path, each.headers["X-Token"]) for each in backend.shop_requests] == [("/refund", SECRET)]
        assert admin.reply(finished, "Bye.")["answer"] == "Goodbye."
        assert [*map(json.loads, backend.last_results)] == [{"status": "delivered"}]


def test_a_backup_of_it_restores(saved, tmp_path):
    done("backup", tmp_path / "backup.zip", env=open_database(saved, tmp_path))
    env = new_site(tmp_path / "new", CALLBOARD_SECRET_KEY=SECRET_KEY)
    assert "Unfinished runs: 1." in done("restore", tmp_path / "backup.zip", env=env)
    assert as_data(done("export", "support", env=env)) == as_data(saved("bundle.yaml"))


AS_IF_IT_HAD_ASKED = r"""
UPDATE workflows_run SET turn = json_set(turn, '$.vars', json('{"size":"Large"}'), '$.entries[#]',
    json('{"node":"size","text":"Which size?\n(The user answered: Large)","spoken":true}')) WHERE message = 'Thanks.';
UPDATE workflows_run SET history = '[{"message":"Hi.","entries":[{"node":"","text":"Hello.","spoken":true}]}]'
    WHERE purpose = 'evaluation';
"""


@pytest.mark.parametrize("saved", [FOLDER / "0.1.0"], indirect=True)
def test_the_first_versions_turns_become_messages(saved, tmp_path):
    facts, env = json.loads(saved("facts.json")), open_database(saved, tmp_path)
    with closing(sqlite3.connect(tmp_path / "callboard.sqlite3")) as database:
        database.executescript(AS_IF_IT_HAD_ASKED)
    with Server("--no-examples", "--no-worker", env=env) as server:
        assert said_in(Client(server.url, facts["key"]), facts["runs"][0]) == [
            *[("user", "Where is X7?"), ("assistant", "It was delivered.")],
            *[("user", "Thanks."), ("assistant", "You are welcome."), ("assistant", "Which size?"), ("user", "Large")],
        ]
    with closing(sqlite3.connect(tmp_path / "callboard.sqlite3")) as database:
        kept = database.execute("SELECT coalesce(variables, history) FROM workflows_run ORDER BY created_at").fetchall()
    history = [[said("user", "Hi."), said("assistant", "Hello.")]]
    assert [json.loads(value) for [value] in kept if value] == [{"size": "Large"}, history]


TOKEN = "token-of-the-customer"
AS_IF_IT_HAD_WRITTEN_WITH_A_TOKEN = f"""
UPDATE workflows_run SET user = '{{"id":"ann","token":"{TOKEN}"}}', output = '"{TOKEN}"' WHERE purpose = 'live';
UPDATE workflows_run SET transcript = replace(replace(transcript, 'find_order', 'refund'), 'Find order', '{TOKEN}'),
    turn = replace(turn, '"X7"', '"{TOKEN}"') WHERE purpose = 'live';
UPDATE workflows_step SET request = replace(replace(request, 'find_order', 'refund'), '"X7"', '"{TOKEN}"')
    WHERE run_id IN (SELECT id FROM workflows_run WHERE purpose = 'live');
UPDATE workflows_step SET result = '{{"value":null,"error":"HTTP 404","in_doubt":false,"shown":null}}'
    WHERE kind = 'tool' AND run_id IN (SELECT id FROM workflows_run WHERE purpose = 'evaluation');
UPDATE workflows_case SET source_id = (SELECT id FROM workflows_run WHERE status = 'waiting'),
    spec = json_set(spec, '$.user', json('{{"token":"{TOKEN}"}}'));
UPDATE workflows_result SET spec = (SELECT spec FROM workflows_case);
"""


@pytest.mark.parametrize("saved", [FOLDER / "0.1.0"], indirect=True)
def test_the_first_versions_runs_lose_their_tokens_and_get_their_marks(saved, tmp_path):
    old, new = open_database(saved, tmp_path), new_site(tmp_path / "new", CALLBOARD_SECRET_KEY=SECRET_KEY)
    with closing(sqlite3.connect(tmp_path / "callboard.sqlite3")) as database:
        database.executescript(AS_IF_IT_HAD_WRITTEN_WITH_A_TOKEN)
    done("backup", tmp_path / "old.zip", env=old)
    done("restore", tmp_path / "old.zip", env=new)
    done("backup", tmp_path / "new.zip", env=new)
    with ZipFile(tmp_path / "new.zip") as backup:
        assert [name for name in backup.namelist() if TOKEN.encode() in backup.read(name)] == []
        columns = json.loads(backup.read("manifest.json"))["columns"]["workflows_run"]
        rows = map(json.loads, backup.read("tables/workflows_run.jsonl").splitlines())
    runs = sorted((dict(zip(columns, row, strict=True)) for row in rows), key=lambda run: run["created_at"])
    assert [(run["status"], bool(run["user_tokens"]), run["has_failed_calls"]) for run in runs] == [
        ("succeeded", False, False),
        ("succeeded", False, False),
        ("waiting", True, False),
        ("succeeded", False, True),
    ]
    cards = [item for run in runs for item in run["transcript"]["items"] if item["kind"] == "tool"]
    assert [(card.get("writes"), card.get("title")) for card in cards] == [(True, "Refund"), (None, None)]


def tool_step(error, *, refused=False, in_doubt=False):
    request = {"tool": "refund", "arguments": {}, "now": ""} | ({"refused": True} if refused else {})
    return "tool", request, {"value": None, "error": error, "in_doubt": in_doubt, "shown": None}, ""


FAULT = {"message": "it was refused (HTTP 400: no)", "habit": "no_temperature"}
# By its key: a step's kind, request, result and error as the first version stored them, and then the code that it gets.
OLD_STEPS = {
    "old/call/before-resuming-3": (*tool_step("HTTP 500"), "failed"),
    "old/1/ask-1/interrupted-2/before-resuming-4": (
        "model",
        None,
        None,
        "The run was stopped during this request.",
        "interrupted",
    ),
    "old/1/ask-2": ("model", None, {"fault": FAULT, "habits": ["told_to_call"]}, "", "provider_error"),
    "old/1/call-1": (*tool_step("Invalid arguments: no.", refused=True), "invalid_arguments"),
    "old/1/call-2": (*tool_step("Invalid arguments: says the shop."), "failed"),
    "old/1/call-3": (*tool_step("The tool timed out after 1 seconds.", in_doubt=True), "outcome_unknown"),
    "old/1/call-4": (
        *tool_step("Not sent: an equal call is already with staff.", refused=True),
        "equal_call_with_staff",
    ),
    "old/1/call-5": ("tool", {"tool": "x", "arguments": {}}, {"error": "There is no tool x."}, "", "no_such_tool"),
    "old/1/call-6": (*tool_step(None), None),
}


@pytest.mark.parametrize("saved", [FOLDER / "0.1.0"], indirect=True)
def test_the_first_versions_steps_get_their_codes_flags_and_times(saved, tmp_path):
    old, new = open_database(saved, tmp_path), new_site(tmp_path / "new", CALLBOARD_SECRET_KEY=SECRET_KEY)
    ids = {key: uuid4() for key in OLD_STEPS}
    beside_the_first = """
        INSERT INTO workflows_step (id, key, kind, request, result, error, started_at, finished_at, run_id)
        SELECT ?, ?, ?, ?, ?, ?, started_at, finished_at, run_id FROM workflows_step LIMIT 1"""
    with closing(sqlite3.connect(tmp_path / "callboard.sqlite3")) as database, database:
        for key, (kind, request, result, error, _) in OLD_STEPS.items():
            stored = [value and dump(value) for value in (request, result)]
            database.execute(beside_the_first, [ids[key].hex, key, kind, *stored, error])
    done("backup", tmp_path / "old.zip", env=old)
    done("restore", tmp_path / "old.zip", env=new)
    done("backup", tmp_path / "new.zip", env=new)
    with ZipFile(tmp_path / "new.zip") as backup:
        columns = json.loads(backup.read("manifest.json"))["columns"]["workflows_step"]
        rows = map(json.loads, backup.read("tables/workflows_step.jsonl").splitlines())
    by_id = {UUID(step["id"]): step for step in (dict(zip(columns, row, strict=True)) for row in rows)}
    steps = [by_id[each] for each in ids.values()]
    assert [step["error_code"] for step in steps] == [each[-1] for each in OLD_STEPS.values()]
    places = [(step["key"], step["superseded"]) for step in steps[:3]]
    assert places == [("old/call", 3), ("old/1/ask-1", 4), ("old/1/ask-2", None)]
    assert (steps[2]["result"]["fault"]["quirk"], steps[2]["result"]["quirks"]) == ("no_temperature", ["told_to_call"])
    [wait] = [step for step in by_id.values() if step["audience"]]
    lifetime = datetime.fromisoformat(wait["wake_at"]) - datetime.fromisoformat(wait["started_at"])
    assert (wait["audience"], wait["on_wake"], lifetime) == ("user", "give_up", timedelta(hours=24))


def test_a_bundle_imports_and_runs(saved, backend, tmp_path):
    with Server("--no-examples", env=new_site(tmp_path)) as server:
        admin = Client(server.url, server.new_key("admin"))
        done("secret", "set", "SHOP_TOKEN", stdin=SECRET, env=server.env)
        admin.ok("POST", "/bundles?publish=true", content=saved("bundle.yaml").encode())
        assert admin.ok("GET", "/workflows/support/bundle") == as_data(saved("bundle.yaml"))
        backend.script = [calls(LOOK_UP), says("Delivered.")]
        run = admin.run("support", "Where is X7?")
        assert (run["answer"], run["output"]) == ("Delivered.", {"length": 12})
        assert admin.run("support", "人工")["answer"] == "正在转接。"
