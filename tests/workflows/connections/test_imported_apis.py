"""An OpenAPI document whose operations need somebody to sign in."""

import json
from uuid import uuid4

import pytest

from tests.support.api_documents import document
from tests.support.connecting import connect_as_admin
from tests.support.processes import callboard


def described(shop, provider, *, as_swagger=False):
    flow = {
        "authorizationUrl": f"{provider.url}/auth",
        "tokenUrl": f"{provider.url}/token",
        "scopes": dict.fromkeys(["orders", "refunds", "offline_access"], ""),
    }
    paths = {f"/{name}": {"get": {"operationId": name, "security": [{"s": [name]}]}} for name in ("orders", "refunds")}
    if as_swagger:
        schemes = {"s": {"type": "oauth2", "flow": "accessCode", **flow}}
        return {"swagger": "2.0", "info": {"title": "Shop"}, "paths": paths, "securityDefinitions": schemes}
    schemes = {"s": {"type": "oauth2", "flows": {"authorizationCode": flow}}}
    return document(paths, servers=[{"url": shop.url}], components={"securitySchemes": schemes})


def imported(staff, written, prefix, connect=None, **typed):
    parts = [{"scheme": "s", "part": part, "value": value} for part, value in typed.items()]
    settings = {"json_text": json.dumps(written), "prefix": prefix, "connect": connect, "typed": parts}
    answer = staff.admin.ok("POST", "/sources/openapi/offers", settings)
    picks = [{"tool": each["tool"], "version": each["version"]} for each in answer["offers"]]
    secrets = dict(zip(answer["secret_names"], typed.values(), strict=True))
    staff.admin.ok("POST", "/sources/tools", {"picks": picks, "secrets": secrets, "source": answer["source"]})
    return answer["offers"]


@pytest.mark.parametrize("is_public", [False, True])
def test_one_consent_serves_all_its_tools_in_place_of_a_pasted_token(staff, shop, provider, server, account, is_public):
    written, prefix = described(shop, provider), f"n{uuid4().hex[:6]}_"
    client = {"client_id": shop.client_id, "client_secret": shop.secret}
    if is_public:
        client = {"client_id": f"public-{prefix}"}
        provider.add_client(client["client_id"], None, f"{server.url}/oauth/localhost/callback")
    imported(staff, written, prefix, token="pasted-by-hand")
    tools = [each["tool"] for each in imported(staff, written, prefix, "shared", **client)]

    connect_as_admin(staff.admin, provider, account, tool=tools[0])
    for tool in tools:
        staff.admin.ok("POST", "/tool/try", {"tool": tool, "arguments": {}})
    assert shop.served == [("/orders", account), ("/refunds", account)]
    assert staff.admin.ok("POST", "/sources/openapi/document", written)["earlier"][0]["connect"] == "shared"
    assert [each["status"] for each in imported(staff, written, prefix, "shared")] == ["same", "same"]


@pytest.mark.parametrize("as_swagger", [False, True])
def test_the_command_connects_only_when_told_to(shop, provider, tmp_path, as_swagger):
    (file := tmp_path / "api.json").write_text(json.dumps(described(shop, provider, as_swagger=as_swagger)))

    def run(*options):
        return callboard("openapi", str(file), "--base-url", shop.url, *options)

    config = json.loads(run("--auth", "s", "--connect", "user").stdout)["tools"][0]["config"]
    assert (config["connect"], config["authorize_url"]) == ("user", f"{provider.url}/auth")
    assert config["scope"] == "orders offline_access"
    assert "Authorization" in json.loads(run("--auth", "s").stdout)["tools"][0]["config"]["headers"]
    assert "--connect needs --auth" in run("--connect", "user").stderr
