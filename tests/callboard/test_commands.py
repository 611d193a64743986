import json
import os
import pty
import subprocess

import pytest

from tests.support.backend import Pause, after, as_json, calls, says
from tests.support.bundles import LOOK_UP, REFUND, assistant, find_order, node, refund, workflow
from tests.support.client import Client
from tests.support.processes import COMMAND, Server, callboard, environment
from tools import secrets


def test_run_prints_cards_and_the_answer(admin, backend):
    backend.script = [calls(LOOK_UP), says("It has ", "shipped.\x1b[2J")]
    slug = admin.publish(assistant(backend, find_order(backend, label="正在查询 {{ args.order }}…")))
    done = callboard("run", slug, "Where is X7?")
    assert (done.returncode, done.stdout) == (0, "◌ 正在查询 X7…\n✓ 正在查询 X7…\nIt has shipped.�[2J\n")


@pytest.mark.parametrize(("typed", "sent"), [("y\n", 1), ("\n", 0), ("", 0)])
def test_run_asks_before_a_write(admin, backend, typed, sent):
    backend.script = [calls(REFUND), says("Done.")]
    done = callboard("run", admin.publish(assistant(backend, refund(backend))), "Refund it.", stdin=typed)
    assert done.stdout.startswith("┌ Approve this action? Refund\n│ Order: X7\n│ Amount: 100\n")
    assert (done.returncode, len(backend.shop_requests)) == (0, sent)


def test_run_names_all_that_waits_for_staff(admin, backend):
    backend.answers = [as_json({}, 504)]
    tools = [refund(backend, confirm="staff"), refund(backend) | {"name": "credit"}]
    own = {"order": "left-with-staff", "amount": 1}  # an equal call in a later test would be refused
    nodes = [node(tool["name"], "tool", tool=tool["name"], arguments=own) for tool in tools]
    slug = admin.publish(workflow(*nodes, edges=[("start", "refund"), ("start", "credit")], tools=tools))
    told = callboard("run", slug, "Refund it.").stderr
    assert "staff to approve refund" in told
    assert "outcome of credit is unknown" in told


def test_a_yes_typed_before_the_card_approves_nothing(admin, backend):
    thinking = Pause()
    backend.script = [after(thinking, calls(REFUND)), says("Done.")]
    keyboard, terminal = pty.openpty()
    words = [*COMMAND, "run", admin.publish(assistant(backend, refund(backend))), "Refund it."]
    with subprocess.Popen(words, stdin=terminal, stdout=subprocess.PIPE, text=True) as process:
        thinking.reached()
        os.write(keyboard, b"y\n")
        thinking.release()
        next(character for character in iter(lambda: process.stdout.read(1), "") if character == "└")
        os.write(keyboard, b"n\n")
        process.communicate()
    assert (process.returncode, backend.shop_requests) == (0, [])


def test_run_shows_why_a_call_failed(admin, backend):
    backend.script = [calls(("find_order", {})), says("Sorry.")]
    done = callboard("run", admin.publish(assistant(backend, find_order(backend))), "Hi")
    assert "find_order: Invalid arguments: 'order' is a required property." in done.stderr


def test_run_fails_when_the_run_does(admin, backend):
    backend.script = [as_json({"error": {"message": "Wrong key."}}, 401)]
    done = callboard("run", admin.publish(assistant(backend)), "Hi")
    assert done.returncode == 1
    assert "HTTP 401: Wrong key." in done.stderr


def test_run_says_when_nothing_is_running(tmp_path):
    assert "not running" in callboard("run", "shop", "Hi", env=environment(tmp_path)).stderr


def test_an_export_imports_elsewhere_to_the_same_bytes(server, tmp_path):
    exported, fresh = callboard("export", "shop").stdout, environment(tmp_path)
    assert callboard("import", "-", "--publish", stdin=exported, env=fresh).returncode == 0
    assert callboard("export", "shop", env=fresh).stdout == exported
    assert "人工" in exported
    assert "code: |" in exported


def test_a_refused_import_says_why(server, tmp_path):
    (tmp_path / "bad.json").write_text(json.dumps({"tools": [{"name": "t", "kind": "htpp"}]}))
    done = callboard("import", tmp_path / "bad.json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "tool t: there is no tool kind htpp (did you mean http?)" in done.stderr


@pytest.mark.parametrize(("typed", "stored"), [("a b \r\n", "a b "), ("line\n\n", "line\n"), ("bare", "bare")])
def test_a_secret_loses_only_its_last_line_break(server, typed, stored):
    callboard("secret", "set", "TYPED", stdin=typed)
    assert secrets.whole_keyring().values["TYPED"] == stored


def test_the_migrations_match_the_models(server):
    assert callboard("makemigrations", "--check", "--dry-run").returncode == 0


def uses_its_secret(server, backend):
    admin = Client(server.url, server.new_key("admin"))
    tool = find_order(backend, config={"headers": {"X-Token": "{{ secrets.TOKEN }}"}})
    admin.run(admin.publish(workflow(node("find", "tool", tool="find_order", arguments=LOOK_UP[1]), tools=[tool])))
    return backend.shop_requests.pop().headers["X-Token"] == "a-secret-value"


def test_the_key_file_is_rotated_under_a_running_server(backend, tmp_path):
    env, file = environment(tmp_path), tmp_path / "secret.key"
    callboard("secret", "set", "TOKEN", stdin="a-secret-value", env=env)
    with Server("--no-examples", env=env) as server:
        old = file.read_text().strip()
        assert "new key: 1" in callboard("secret", "rotate", env=env).stdout
        new, kept = file.read_text().split()
        assert (kept, new != old, file.stat().st_mode & 0o777) == (old, True, 0o600)
        file.write_text(new)
        assert uses_its_secret(server, backend)


def test_a_key_from_the_environment_is_rotated_whole_or_not_at_all(backend, tmp_path):
    def keys(current, old=""):
        return environment(tmp_path, CALLBOARD_SECRET_KEY=current, CALLBOARD_OLD_SECRET_KEYS=old)

    callboard("secret", "set", "TOKEN", stdin="a-secret-value", env=keys("first"))
    assert "CALLBOARD_OLD_SECRET_KEYS" in callboard("secret", "rotate", env=keys("second")).stderr
    assert "No key can read the secret TOKEN" in callboard("secret", "rotate", env=keys("second", "wrong")).stderr
    assert callboard("secret", "rotate", env=keys("second", "first")).returncode == 0
    with Server("--no-examples", env=keys("second")) as server:
        assert uses_its_secret(server, backend)


@pytest.mark.parametrize("word", ["schema", "help"], ids=["long output", "short output"])
def test_a_command_ends_quietly_when_its_reader_has_gone(word):
    """As with `callboard user export ID | head`."""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        ended = subprocess.run(
            [*COMMAND, word], stdout=pipe, stderr=subprocess.PIPE, env=environment(PYTHONUNBUFFERED=""), check=False
        )
    assert (ended.returncode, ended.stderr) == (141, b"")
