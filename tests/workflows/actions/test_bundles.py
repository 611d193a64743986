import json
import subprocess
from uuid import uuid4

import pytest
from django.conf import settings

from tests.support.backend import Backend, as_json, calls, says
from tests.support.bundles import LOOK_UP, assistant, find_order, node, parameters, workflow
from tools import secrets
from tools.models import Secret, ToolVersion


@pytest.fixture
def secret(server):
    name = f"TOKEN_{uuid4().hex}"
    secrets.store(name, "the-first-value")
    return name


def using(secret, backend):
    return assistant(backend, find_order(backend, config={"headers": {"X-Token": f"{{{{ secrets.{secret} }}}}"}}))


def test_a_refused_import_changes_nothing(admin, backend, secret):
    bundle = using(secret, backend)
    bundle["workflows"] += workflow(node("say", "reply", text="{{ typo }}"))["workflows"]
    versions = ToolVersion.objects.count()
    assert "typo" in admin.http.post("/bundles?publish=true", json=bundle).json()["error"]
    assert ToolVersion.objects.count() == versions
    assert Secret.objects.get(name=secret).origins == []
    assert admin.http.get(f"/workflows/{bundle['workflows'][0]['slug']}/bundle").status_code == 404


def test_a_draft_with_problems_is_saved_but_cannot_run(admin):
    [report] = admin.ok("POST", "/bundles", json=workflow(node("a", "tool", tool="nope")))["workflows"]
    assert report["problems"] == ["node a: there is no tool nope: choose another, or define it"]
    assert "not published" in admin.try_to_start(report["slug"]).json()["error"]


def test_a_release_keeps_its_tools_and_their_order(admin, backend):
    backend.script = [says("Hi.")]
    slug = admin.publish(assistant(backend, find_order(backend, parameters=parameters(zebra={}, a={}, mid={}))))
    admin.ok("POST", "/bundles", json={"tools": [find_order(backend)]})
    admin.run(slug)
    assert list(backend.prompts[0]["tools"][0]["function"]["parameters"]["properties"]) == ["zebra", "a", "mid"]
    assert admin.ok("GET", f"/workflows/{slug}/bundle")["tools"] == [find_order(backend)]


def test_publishing_the_same_again_makes_no_release(admin):
    bundle, numbers = workflow(), []
    for name in ("One", "One", "Two"):
        bundle["workflows"][0]["name"] = name
        numbers.append(admin.ok("POST", "/bundles?publish=true", json=bundle)["workflows"][0]["release"])
    assert numbers == [1, 1, 2]


def test_a_release_uses_the_current_secret(admin, backend, secret):
    backend.script = [calls(LOOK_UP), says("Done.")]
    slug = admin.publish(using(secret, backend))
    secrets.store(secret, "the-second-value")
    admin.run(slug)
    assert backend.shop_requests[0].headers["X-Token"] == "the-second-value"


@pytest.mark.parametrize("consent", [lambda name, _: secrets.store(name, "again"), secrets.allow], ids=["set", "allow"])
def test_a_secret_moves_to_another_origin_only_with_consent(admin, backend, secret, consent):
    admin.publish(using(secret, backend))
    with Backend() as elsewhere:
        as_model_key = assistant(elsewhere, model_fields={"api_key": f"{{{{ secrets.{secret} }}}}"})
        for bundle in (using(secret, elsewhere), as_model_key):
            assert f"is bound to {backend.url}" in admin.http.post("/bundles", json=bundle).json()["error"]
        consent(secret, elsewhere.url)
        admin.publish(using(secret, elsewhere))


def test_a_secret_set_for_a_new_origin_does_not_reach_the_old_one(admin, backend, secret):
    backend.script = [calls(LOOK_UP), says("Sorry.")]
    old = admin.publish(using(secret, backend))
    secrets.store(secret, "for-the-new-vendor")
    with Backend() as elsewhere:
        admin.publish(using(secret, elsewhere))
    assert "may not be sent" in admin.steps(admin.run(old))[1]["result"]["error"]
    assert not backend.shop_requests


def test_a_call_is_not_sent_without_its_secret(admin, backend):
    backend.script = [calls(LOOK_UP), says("Sorry.")]
    report = admin.ok("POST", "/bundles?publish=true", json=using("NEVER_SET", backend))
    run = admin.run(report["workflows"][0]["slug"])
    assert report["unset_secrets"] == ["NEVER_SET"]
    assert "NEVER_SET is not set" in admin.steps(run)[1]["result"]["error"]
    assert "NEVER_SET" not in backend.last_results[0]
    assert not backend.shop_requests


def test_a_model_key_typed_into_a_bundle_is_never_kept_or_shown_in_the_clear(server, admin, backend):
    key = uuid4().hex
    backend.script = [as_json({"error": {"message": f"Wrong key {key} {'.' * 925} {key}"}}, 401)]
    slug = admin.publish(assistant(backend, model_fields={"api_key": key}))
    run = admin.run(slug)
    assert backend.model_requests[0].headers["Authorization"] == f"Bearer {key}"
    assert "Wrong key [secret]" in run["error"]
    shown = [admin.steps(run), admin.events(run), admin.ok("GET", f"/workflows/{slug}/bundle"), server.log]
    assert key[:12] not in json.dumps(shown)
    found = subprocess.run(["grep", "-rl", key, settings.HOME], capture_output=True, check=False)
    assert not found.stdout


def test_a_secret_under_another_encryption_key_is_an_error(secret, monkeypatch):
    monkeypatch.setattr(settings, "SECRET_KEYS", lambda: ["another"])
    assert secret in secrets.keyring().unreadable
