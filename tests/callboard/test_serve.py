import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import pytest

from callboard import embedded_redis
from tests.support.client import Client
from tests.support.processes import Server, callboard, environment, eventually, free_port, is_alive


def refusal(*words, env):
    done = callboard(*words, env=env)
    assert done.returncode != 0
    [line] = done.stderr.splitlines()
    return line


def test_a_child_that_dies_is_restarted(tmp_path):
    awkward_home = tmp_path / "数据 folder" / ("long" * 30)
    with Server(env=environment(awkward_home)) as server:
        client = Client(server.url, server.new_key("runner"))
        for names in (["redis-server", "valkey-server"], ["callboard.asgi"], ["callboard worker"]):
            server.child(*names).kill()
        assert client.run("shop", "A human, please.")["pending"][0]["kind"] == "handoff"
        assert "already running" in refusal("serve", "--port", free_port(), env=server.env)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_child_is_left_behind(tmp_path, how):
    with Server(env=environment(tmp_path)) as server:
        # Redis forks a further process for a moment whenever it saves.
        children = eventually(lambda: len(found := server.children()) == 3 and found)
        server.process.send_signal(how)
        eventually(lambda: not any(map(is_alive, children)))
        assert "Traceback" not in server.log


def _last_word_of(process):
    with suppress(psutil.Error, IndexError):  # it has just ended
        return process.cmdline()[-1]


def test_several_workers_are_each_restarted_and_all_stopped(tmp_path):
    def workers():
        own = psutil.Process(server.process.pid).children()  # theirs come and go
        return {each for each in own if _last_word_of(each) == "worker"}

    with Server("--no-examples", "--workers", "2", env=environment(tmp_path)) as server:
        killed, spared = eventually(lambda: len(found := workers()) == 2 and found)
        killed.kill()
        eventually(lambda: len(workers() - {killed}) == 2)
        assert spared in workers()
        eventually(lambda: "workers)" in callboard("doctor", env=server.env).stdout, 90)
        children = server.children()
    assert not any(map(is_alive, children))


@pytest.mark.parametrize("words", [["0"], ["two"], ["65"], ["1", "--no-worker"]])
def test_a_wrong_number_of_workers_is_refused(tmp_path, words):
    refused = callboard("serve", "--workers", *words, env=environment(tmp_path))
    assert (refused.returncode, "--workers" in refused.stderr.splitlines()[-1]) == (2, True)


def test_a_taken_port_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal("serve", "--port", port, env=environment(tmp_path))
    assert line.startswith(f"Cannot listen on 127.0.0.1:{port}: Address already in use.")


def test_an_unwritable_folder_gets_one_line(tmp_path):
    (tmp_path / "file").touch()
    assert refusal("serve", env=environment(tmp_path / "file" / "home")).startswith("Cannot write to the data folder")


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"DATABASE_URL": "oracle"}, "DATABASE_URL must look like"),
        ({"DATABASE_URL": f"postgres://nobody@127.0.0.1:{free_port()}/none"}, "The database cannot be used"),
        ({"REDIS_URL": "localhost"}, "REDIS_URL must begin with"),
        ({"OPENAI_BASE_URL": "http://127.0.0.1/v1"}, "OPENAI_MODEL"),
    ],
)
def test_a_wrong_setting_gets_one_line(tmp_path, variables, words):
    assert words in refusal("serve", "--port", free_port(), env=environment(tmp_path) | variables)


@pytest.fixture
def old_redis():
    """The URL of a server that, like Redis 6.0, has no GETDEL."""
    with tempfile.TemporaryDirectory(prefix="callboard-redis-") as folder:
        address = Path(folder, "redis.sock")
        command = [*embedded_redis.command(Path(folder), address), "--rename-command", "GETDEL", ""]
        with subprocess.Popen(command) as process:
            eventually(address.exists)
            yield f"unix://{address}"
            process.kill()


def test_an_old_redis_is_named_as_the_cause(tmp_path, old_redis):
    env, words = environment(tmp_path, REDIS_URL=old_redis), "Callboard needs Redis 6.2 or later, and this one is"
    assert refusal("serve", "--no-examples", "--port", free_port(), env=env).startswith(words)
    assert refusal("worker", env=env).startswith(words)
    assert f"PROBLEM  Redis: {words}" in callboard("doctor", env=env).stdout


def test_files_are_served_on_busy_connections_that_are_kept_alive(server):
    def browse(_):
        with httpx2.Client(base_url=server.url, trust_env=False) as browser:
            return {browser.get(path).status_code for path in ["/chat/shop", "/static/chat.js", "/widget.js"] * 30}

    with ThreadPoolExecutor(4) as browsers:
        assert set().union(*browsers.map(browse, range(4))) == {200}
