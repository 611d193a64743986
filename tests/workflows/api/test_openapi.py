import subprocess
import sys

from tests.support.bundles import node, workflow


def test_schemathesis_finds_no_server_error_and_no_answer_that_breaks_the_document(server, admin, tmp_path):
    run = admin.run(admin.publish(workflow(node("say", "reply", text="Hi."))))
    known = f'[parameters]\n"path.slug" = "{run["slug"]}"\n"path.run_id" = "{run["id"]}"\n'
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/openapi.json", "--seed=1"]
    command += ["--checks=not_a_server_error,status_code_conformance,response_schema_conformance"]
    command += ["--max-examples=20", "--phases=coverage,fuzzing", "--suppress-health-check=all"]
    command += [f"--header=Authorization: {admin.http.headers['Authorization']}"]
    for configuration in ("", known):  # made-up ids are only ever refused
        (tmp_path / "schemathesis.toml").write_text(configuration)
        found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (found.returncode, "generated" in found.stdout) == (0, True), found.stdout + found.stderr
