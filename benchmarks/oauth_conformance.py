"""Runs the client `auth` scenarios of the MCP conformance suite against a real Callboard.

    python -m benchmarks.oauth_conformance [--version 0.1.16] [SCENARIO…]

npx fetches the suite, and the Node.js 22 that it needs. For each scenario the suite starts mock servers on loopback,
and runs this file again as its client. That client does only what an admin would do in a browser: it tests a workflow
that calls the server's tool, presses Connect whenever the chat asks, and then lists the server's tools to import them.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import httpx2
from websockets.sync.client import connect

from tests.support.bundles import node, workflow
from tests.support.client import Client
from tests.support.connecting import Tab, next_address, words_of
from tests.support.members import Browser
from tests.support.processes import ROOT, Server, done, environment

CLIENT_DOCUMENT = "https://conformance-test.local/client-metadata.json"  # the suite expects it, and nobody fetches it
NOT_OFFERED = {
    "auth/cross-app-access-complete-flow": "it exchanges the ID token of the company's own sign-in",
    "auth/enterprise-managed-authorization": "it exchanges the ID token of the company's own sign-in",
    "auth/wif-jwt-bearer": "it needs a workload's identity token",
    "auth/dpop": "it needs DPoP tokens, and the SDK takes only bearer tokens",
    "auth/dpop-nonce": "it needs DPoP tokens, and the SDK takes only bearer tokens",
}
# In this version, the mock's metadata names another issuer than its address does. RFC 8414 has a client refuse that.
FAULTY_MOCKS = {("0.1.16", "auth/2025-03-26-oauth-metadata-backcompat")}


def settings_for(url: str, scenario: str, given: dict[str, str]) -> dict[str, str]:
    """What an admin would type, from what the scenario says was registered beforehand."""
    if scenario == "auth/basic-cimd":
        return {"url": url, "connect": "user", "client_id": CLIENT_DOCUMENT}
    if "client_id" not in given:
        return {"url": url, "connect": "user"}
    metadata = httpx2.get(url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp"), trust_env=False).json()
    client = {"issuer": metadata["authorization_servers"][0], "client_id": given["client_id"]}
    client["client_secret"] = given.get("client_secret") or given["private_key_pem"]
    return {"url": url, **client} | ({} if "client-credentials" in scenario else {"connect": "user"})


def play(url: str) -> None:
    site, key, cookie = json.loads(os.environ["CONFORMANCE_CALLBOARD"])
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    settings = settings_for(url, os.environ["MCP_CONFORMANCE_SCENARIO"], given)
    signed_in = {"Cookie": f"callboard_session={cookie}"}
    admin = Browser(site, **signed_in)
    tool = {"name": "test_tool", "kind": "mcp", "effect": "read", "config": settings | {"tool": "test-tool"}}
    slug = Client(site, key).draft(workflow(node("call", "tool", tool="test_tool"), tools=[tool]))

    with connect(f"ws{site.removeprefix('http')}/ws/draft/{slug}", additional_headers=signed_in) as chat:
        chat.send(json.dumps({"type": "hello"}))
        chat.send(json.dumps({"type": "send", "id": slug, "message": "Go."}))
        for heard in map(json.loads, chat):
            event = heard.get("event", {})
            if event.get("type") == "run.waiting":
                consent(site, admin.ok("POST", f"/runs/{heard['run_id']}/tickets/{event['pending'][0]['id']}"))
            elif event.get("type") == "run.finished":
                break
    if event["error"]:
        sys.exit(event["error"])
    admin.ok("POST", "/sources/mcp/offers", {"address": settings})


def consent(site: str, given: dict[str, str]) -> None:
    """The suite's provider allows access at once, and sends the browser back."""
    tab = Tab(site)
    if (page := tab.post(given["ticket"])).status_code == 200:
        page = tab.http.get(next_address(page), follow_redirects=True)
    if page.status_code != 200:
        sys.exit(words_of(page))


def run_the_suite(version: str, wanted: list[str]) -> bool:
    suite = ["npx", "--yes", "-p", "node@22", "-p", f"@modelcontextprotocol/conformance@{version}", "conformance"]

    def ask(*words: str, **options: Any) -> subprocess.CompletedProcess[str]:
        return subprocess.run([*suite, *words], cwd=ROOT, capture_output=True, text=True, check=False, **options)

    scenarios = wanted or re.findall(r"- (auth/\S+)", ask("list", "--client").stdout)
    assert scenarios, "The suite listed no scenarios."
    verdicts = Counter[str]()
    with tempfile.TemporaryDirectory() as folder, Server(env=(env := environment(Path(folder, "home")))) as server:
        admin = Browser(server.url)
        admin.join(re.findall(r"http\S+", done("invite", "admin@example.com", "--role", "admin", env=env))[0])
        env = env | {"CONFORMANCE_CALLBOARD": json.dumps([server.url, server.new_key("admin"), admin.cookie])}
        for number, scenario in enumerate(scenarios):
            if scenario in NOT_OFFERED:
                verdict, details = "not offered", NOT_OFFERED[scenario]
            else:
                results, command = Path(folder, str(number)), f"{sys.executable} -m {__spec__.name} --play"
                options = ["--scenario", scenario, "--timeout", "120000", "-o", str(results)]
                ended = ask("client", "--command", command, *options, env=env)
                checks = Counter(each["status"] for each in json.loads(next(results.rglob("checks.json")).read_text()))
                # Where a client should refuse, the suite accepts any failure, even a crash. So the reason is shown.
                reason = next(results.rglob("stderr.txt")).read_text().strip()
                has_passed = not ended.returncode and checks.keys() <= {"SUCCESS", "INFO"} and "Traceback" not in reason
                verdict = "passed" if has_passed else "FAILED"
                details = (
                    f"{checks['SUCCESS']} checks. {reason}" if has_passed else (ended.stdout + ended.stderr)[-4000:]
                )
                if not has_passed and (version, scenario) in FAULTY_MOCKS:
                    verdict, details = "refused for its mock's fault", reason
            verdicts[verdict] += 1
            print(f"{scenario:48} {verdict}: {details}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return "FAILED" not in verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*")
    parser.add_argument("--version", default="0.1.16", help="of @modelcontextprotocol/conformance")
    parser.add_argument("--play", metavar="URL", help="be the client of one scenario, as the suite asks")
    options = parser.parse_args()
    if options.play:
        play(options.play)
    elif not run_the_suite(options.version, options.scenarios):
        sys.exit(1)


if __name__ == "__main__":
    main()
