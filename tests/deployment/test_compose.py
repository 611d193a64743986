"""No Docker engine is needed: the file is read, and its health checks run as plain processes."""

import subprocess
import sys

from django.conf import settings
from ruamel.yaml import YAML

from tests.support.processes import ROOT, environment, eventually, free_port

SERVICES = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]


def test_only_the_web_server_is_published_and_no_secret_has_a_default():
    assert {name: each["ports"] for name, each in SERVICES.items() if "ports" in each} == {
        "web": ["127.0.0.1:8000:8000"]
    }
    assert SERVICES["web"]["environment"]["CALLBOARD_SECRET_KEY"].startswith("${CALLBOARD_SECRET_KEY:?")
    assert SERVICES["postgres"]["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")


def test_the_health_checks_pass_on_a_running_callboard(server):
    def is_healthy(service):
        script = SERVICES[service]["healthcheck"]["test"][-1].replace("http://127.0.0.1:8000", server.url)
        env = environment(REDIS_URL=settings.REDIS_URL, http_proxy=f"http://127.0.0.1:{free_port()}", no_proxy="")
        return subprocess.run([sys.executable, "-c", script], env=env, check=False).returncode == 0

    eventually(lambda: is_healthy("web") and is_healthy("worker"), 120)


def test_all_of_the_env_file_is_passed_on_and_the_host_can_be_reached():
    for service in (SERVICES["web"], SERVICES["worker"]):
        assert service["env_file"][0]["path"] == ".env"
        assert service["extra_hosts"] == ["host.docker.internal:host-gateway"]
        assert "host.docker.internal" in service["environment"]["CALLBOARD_MODEL_HOST"]
