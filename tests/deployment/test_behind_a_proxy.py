"""`doctor`, and the libraries with clients of their own, behind a proxy. Every server is the test's own."""

import asyncio
import os
import subprocess
import sys

import pytest

from callboard.doctor import Problem, way_out
from tests.support.bundles import http_tool, node, workflow
from tests.support.processes import environment, free_port
from tests.support.tinyproxy import BEHIND, PASSWORD, tinyproxy
from tests.tools.http.test_outgoing_proxy import use  # noqa: F401  (a fixture, which also fakes the resolver)
from tests.tools.http.test_transport import in_a_loop, wire
from workflows.models import Workflow

NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
LIBRARIES = """
import django, contextlib, huggingface_hub.errors
django.setup()
from django.core.files.storage import default_storage
from workflows.monitoring import spans
default_storage.exists("a")
spans._exporter().export([])
with contextlib.suppress(huggingface_hub.errors.HfHubHTTPError):
    huggingface_hub.model_info("a/b")
"""


def test_doctor_tries_the_proxy_with_a_live_workflows_server(use, admin, backend, tmp_path, monkeypatch):  # noqa: F811
    assert "None is set" in way_out.proxy_server()
    tool = http_tool(backend, "behind_a_proxy", {"url": backend.url.replace("127.0.0.1", BEHIND)})
    slug = admin.publish(workflow(node("call", "tool", tool=tool["name"]), tools=[tool]))
    monkeypatch.setattr(way_out, "Workflow", type("Own", (), {"objects": Workflow.objects.filter(slug=slug)}))
    with tinyproxy(tmp_path) as real:
        use(real.url)
        assert way_out.proxy_server().startswith(f"http:// goes through http://127.0.0.1:{real.port}.")
        assert way_out.through_the_proxy() == f"The proxy reaches {BEHIND}."
        use(real.url.replace(PASSWORD, "wrong"))
        with pytest.raises(Problem, match="wants a valid user and password"):
            way_out.through_the_proxy()
    use(f"me:hunter2@127.0.0.1:{(port := free_port())}")
    with pytest.raises(Problem, match=rf"^http://127.0.0.1:{port} does not answer"):
        way_out.proxy_server()
    os.environ["SSL_CERT_FILE"] = __file__
    with pytest.raises(Problem, match="must name a PEM file"):
        way_out.authorities()


@pytest.mark.parametrize("is_loopback", [False, True])
@in_a_loop
async def test_s3_traces_and_model_downloads_use_the_proxy_except_for_loopback(tmp_path, is_loopback):
    async with wire(*[NOT_FOUND] * 9) as mock, wire(*[NOT_FOUND] * 9) as server:
        endpoint = server.url if is_loopback else server.url.replace("127.0.0.1", BEHIND)
        env = environment(
            tmp_path,
            **dict.fromkeys(["AWS_ENDPOINT_URL", "OTEL_EXPORTER_OTLP_ENDPOINT", "HF_ENDPOINT"], endpoint),
            **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "CALLBOARD_S3_BUCKET"], "test"),
            AWS_EC2_METADATA_DISABLED="true",
            AWS_CONFIG_FILE=os.devnull,
            HF_HUB_OFFLINE="0",
            HF_HUB_DISABLE_IMPLICIT_TOKEN="1",
            HTTP_PROXY=mock.url.replace("//", "//me:pw@"),
        )
        await asyncio.to_thread(subprocess.run, [sys.executable, "-c", LIBRARIES], env=env, check=True)
    used, unused = (server, mock) if is_loopback else (mock, server)
    sent = b"\n".join(used.requests)
    assert ([path in sent for path in (b"/test/a", b"/v1/traces", b"/api/models/a/b")], unused.requests) == (
        [True] * 3,
        [],
    )
    assert all((b"Basic bWU6cHc=" in request) != is_loopback for request in used.requests)
