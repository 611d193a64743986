import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support.backend import says
from tests.support.bundles import assistant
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
        assert "help@shop.example" in client.run("shop", "A human, please.")["answer"]
        assert "already running" in refusal("serve", "--port", free_port(), env=server.env)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_child_is_left_behind(tmp_path, how):
    with Server(env=environment(tmp_path)) as server:
        children = server.children()
        assert len(children) == 3
        server.process.send_signal(how)
        eventually(lambda: not any(map(is_alive, children)))
        assert "Traceback" not in server.log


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


def test_the_examples_follow_the_environment_and_keep_edits(tmp_path, backend):
    with Server(env=environment(tmp_path)) as server:
        key = server.new_key("admin")
        client = Client(server.url, key)
        shop = client.ok("GET", "/workflows/shop/bundle")
        assert shop["models"] == [{"name": "examples", "local": True}]
        shop["tools"][0]["description"] = "Edited."
        client.publish(shop)

    backend.script = [says("From the provider."), says("Hi.")]
    provider = {"OPENAI_BASE_URL": f"{backend.url}/v1", "OPENAI_MODEL": "big", "OPENAI_API_KEY": "sk-mine"}
    with Server(env=environment(tmp_path, OPENAI_CUSTOM_HEADERS="X-Private: 1", **provider)) as server:
        client = Client(server.url, key)
        assert client.run("shop")["answer"] == "From the provider."
        client.run(client.publish(assistant(backend)))
    example, unrelated = backend.model_requests
    assert (example.json["model"], example.headers["Authorization"]) == ("big", "Bearer sk-mine")
    assert "Edited." in example.body.decode()
    assert (unrelated.headers["Authorization"], unrelated.headers["X-Private"]) == (None, None)


def test_files_are_served_on_busy_connections_that_are_kept_alive(server):
    def browse(_):
        with httpx2.Client(base_url=server.url, trust_env=False) as browser:
            return {browser.get(path).status_code for path in ["/chat/shop", "/static/chat.js", "/widget.js"] * 30}

    with ThreadPoolExecutor(4) as browsers:
        assert set().union(*browsers.map(browse, range(4))) == {200}
