"""The guide's pipeline, run as it is written."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.backend import calls, says
from tests.support.processes import ROOT, done, free_port
from tests.support.sites import new_site
from tests.test_docs import blocks
from tools import secrets

GUIDE = ROOT / "docs/guides/environments.md"


def test_ci_tests_a_bundle_on_staging_and_publishes_it_to_production(server, admin, backend, tmp_path):
    (tmp_path / "orders.yaml").write_text(blocks(GUIDE, "yaml")[0].replace("slug: orders", "slug: orders-in-git"))
    (tmp_path / "smoke.csv").write_text(blocks(GUIDE, "csv")[0])
    env = new_site(tmp_path / "unused") | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "TMPDIR": str(tmp_path),
        "MODEL_URL": f"{backend.url}/v1",
        "ORDERS_URL": f"{backend.url}/staging",
        "ORDERS_TOKEN": "staging-token",
        "PRODUCTION_URL": server.url,
        "PRODUCTION_KEY": server.new_key("admin"),
    }

    def run(script):
        script = script.replace("8123", str(free_port())).replace("eval orders", "eval orders-in-git")
        result = subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    testing, publishing = blocks(GUIDE, "sh")
    backend.script = [calls(("order_details", {"order": "A1001"})), says("It has shipped.")] * 2
    assert "Smoke: passed. 1 of 1" in run(testing)

    done("variable", "set", "MODEL_URL", f"{backend.url}/v1")
    done("variable", "set", "ORDERS_URL", f"{backend.url}/production")
    secrets.store("ORDERS_TOKEN", "production-token")
    assert "The new workflow orders-in-git:" in run(publishing)
    assert '"release":1' in run(publishing).replace(" ", "")
    backend.script = [calls(("order_details", {"order": "A1001"})), says("It has shipped.")]
    admin.run("orders-in-git")
    assert [(each.path, each.headers["Authorization"]) for each in backend.shop_requests] == [
        ("/staging/orders/A1001", "Bearer staging-token"),
        ("/production/orders/A1001", "Bearer production-token"),
    ]
