"""Importing tools from an API document, in the builder and with the command."""

import json
from uuid import uuid4

import pytest

from tests.support.api_documents import NUMBER, TEXT, parameter, shop
from tests.support.backend import Backend, Response, as_json
from tests.support.bundles import find_order
from tests.support.mcp_shop import Ledger, over_http
from tests.support.mcp_shop import shop as mcp_shop
from tests.support.processes import callboard, free_port


class Importer:
    def __init__(self, admin, backend):
        self.admin, self.prefix, self.document = admin, f"n{uuid4().hex[:6]}_", shop(backend.url)
        self.document["info"]["title"], self.settings = self.prefix, {}

    def read(self):
        return self.admin.ok("POST", "/sources/openapi/document", self.document)

    def compare(self, **typed):
        scheme = next(iter(self.document["components"]["securitySchemes"]))
        parts = [{"scheme": scheme, "part": part, "value": value} for part, value in typed.items()]
        settings = {"json_text": json.dumps(self.document), "prefix": self.prefix, "typed": parts}
        answer = self.admin.ok("POST", "/sources/openapi/offers", settings | self.settings)
        self.source = answer["source"]
        self.secrets = dict(zip(answer["secret_names"], typed.values(), strict=True))
        return answer["offers"]

    def save(self, offers):
        picks = [{"tool": each["tool"], "version": each["version"]} for each in offers if each["tool"]]
        return self.admin.ask(
            "POST", "/sources/tools", {"picks": picks, "secrets": self.secrets, "source": self.source}
        )

    def tool(self, name):
        return self.admin.ok("GET", "/tool", name=self.prefix + name)["tool"]

    def edit(self, name, **fields):
        stored = self.admin.ok("GET", "/tool", name=self.prefix + name)
        self.admin.ok("PUT", "/tool", stored | {"tool": stored["tool"] | fields})

    def get_order(self):
        return self.admin.ok("POST", "/tool/try", {"tool": self.tool("getOrder"), "arguments": {"id": "7"}})["tried"]


@pytest.fixture
def importer(staff, backend):
    return Importer(staff.admin, backend)


def statuses(offers):
    return [each["status"] for each in offers]


def test_a_typed_key_becomes_a_secret_that_the_next_import_keeps(importer, backend):
    offers = importer.compare(key="typed-in-the-dialog")
    assert statuses(offers) == ["new", "new", "unsupported"]
    assert importer.save(offers).json() == []
    assert "X-Key: [secret]" in importer.get_order()["request"]
    assert backend.shop_requests[0].headers["X-Key"] == "typed-in-the-dialog"
    assert statuses(importer.compare()) == ["same", "same", "unsupported"]


def test_another_key_gets_a_secret_of_its_own(importer, backend):
    def key_of(tool):
        importer.admin.ok("POST", "/tool/try", {"tool": tool, "arguments": {"id": "7"}})
        return backend.shop_requests[-1].headers["X-Key"]

    importer.save(importer.compare(key="the-first-key"))
    released, first_secrets = importer.tool("getOrder"), importer.secrets
    assert statuses(importer.compare(key="the-first-key"))[:2] == ["same", "same"]
    offers = importer.compare(key="the-second-key")
    assert statuses(offers)[:2] == ["changed", "changed"]
    importer.save(offers)
    assert (key_of(released), key_of(importer.tool("getOrder"))) == ("the-first-key", "the-second-key")
    assert statuses(importer.compare())[:2] == ["same", "same"]

    importer.prefix += "other_"
    offers = importer.compare()
    importer.secrets = dict.fromkeys(first_secrets, "sent-under-the-old-name")
    assert importer.save(offers).status_code == 409
    assert key_of(released) == "the-first-key"


def test_importing_again_recalls_the_settings_and_shows_what_was_removed(importer, backend):
    importer.settings = {"base_url": f"{backend.url}/staging"}
    importer.save(importer.compare())
    paths = importer.document["paths"]
    del paths["/refunds"]
    last = importer.read()["earlier"][0]
    assert (last["address"], last["prefix"]) == (f"{backend.url}/staging", importer.prefix)
    offers = importer.compare()
    assert (statuses(offers), offers[0]["place"]) == (["removed", "same", "unsupported"], f"{importer.prefix}addRefund")

    paths["/orders/{id}"]["get"] |= paths["/photos"]["post"] | {"operationId": "getOrder"}
    assert statuses(importer.compare()) == ["removed", "unsupported", "unsupported"]
    importer.document |= {"info": {"title": "Another API on that server"}, "paths": {"/stock": {"get": {}}}}
    assert (importer.read()["earlier"], statuses(importer.compare())) == ([], ["new"])


def test_an_unchanged_mcp_server_imports_as_unchanged(staff, tmp_path):
    prefix, extra = f"n{uuid4().hex[:6]}_", [{"name": "soon_gone", "inputSchema": {"type": "object"}}]

    def imported(token):
        body = {"address": {"url": gateway.url, "token": token}, "prefix": prefix}
        answer = staff.admin.ok("POST", "/sources/mcp/offers", body)
        picks = [{"tool": each["tool"], "version": each["version"]} for each in answer["offers"] if each["tool"]]
        staff.admin.ok("POST", "/sources/tools", {"picks": picks} | {key: answer[key] for key in ("secrets", "source")})
        return set(statuses(answer["offers"]))

    with over_http(mcp_shop(Ledger(tmp_path / "ledger"), extra=extra), free_port()) as gateway:
        gateway.token = first = uuid4().hex
        assert [imported(token) for token in (first, first, "")] == [{"new"}, {"same"}, {"same"}]
        released = staff.admin.ok("GET", "/tool", name=f"{prefix}track")["tool"] | {"effect": "read"}
        gateway.token = uuid4().hex
        extra.clear()
        assert imported(gateway.token) == {"removed", "changed"}
        gateway.token = first
        assert staff.admin.ok("POST", "/tool/try", {"tool": released, "arguments": {}})["tried"]["error"] is None


def test_a_client_secret_and_its_token_stay_with_their_origins(importer, backend):
    with Backend() as issuer:
        issuer.answers = [as_json({"access_token": "granted"})]
        flows = {"clientCredentials": {"tokenUrl": f"{issuer.url}/token"}}
        importer.document["components"]["securitySchemes"]["shopKey"] = {"type": "oauth2", "flows": flows}
        importer.settings = {"audience": "shop"}
        importer.save(importer.compare(client_id="the-client", client_secret="its-secret"))
        assert "Authorization: Bearer [secret]" in importer.get_order()["request"]
    assert issuer.shop_requests[0].body.endswith(b"&audience=shop")
    for field in ("url", "token_url"):
        tool = importer.tool("getOrder")
        tool["config"][field] = "https://elsewhere.example/"
        assert "is bound to" in importer.admin.refusal("PUT", "/tool", {"tool": tool, "version": 1})[1]


def test_importing_again_shows_changes_and_keeps_what_was_set_by_hand(importer):
    operation = importer.document["paths"]["/orders/{id}"]["get"]
    operation["parameters"] += [
        parameter("customer", required=True),
        parameter("token", schema={"items": TEXT}, explode=False),
    ]
    importer.save(importer.compare())
    tool = importer.tool("getOrder")
    del tool["parameters"]["properties"]["customer"]
    tool["parameters"]["required"].remove("customer")
    tool["config"]["query"]["customer"] = "{{ user.id }}"
    by_hand = {"confirm": "staff", "group": "Mine", "label": "Looking…", "only_for": "signed_in"}
    importer.edit("getOrder", **by_hand, parameters=tool["parameters"], config=tool["config"])
    assert statuses(importer.compare())[0] == "same"

    operation |= {"summary": "Find an order", "tags": ["Sales"]}
    operation["parameters"].append(parameter("year", schema=NUMBER, required=True))
    importer.document["paths"]["/more"] = {"get": {}}
    offers = importer.compare()
    assert statuses(offers) == ["changed", "same", "unsupported", "new"]
    changes = {each["place"]: each["after"] for each in offers[0]["changes"]}
    assert changes.keys() == {"description", "parameters.properties.year", "parameters.required", "config.query.year"}
    assert changes["parameters.required"] == '["id","year"]'
    assert {*by_hand, "config.query.customer"} <= {*offers[0]["kept"]}
    importer.save(offers)
    tool = importer.tool("getOrder")
    assert tool | by_hand | {"description": "Find an order"} == tool
    assert tool["config"]["query"]["customer"] == "{{ user.id }}"


def test_a_renamed_tool_is_still_matched(importer):
    importer.save(importer.compare())
    importer.admin.ok("POST", "/tool/name", {"name": f"{importer.prefix}getOrder", "to": f"{importer.prefix}mine"})
    importer.document["paths"]["/orders/{id}"]["get"]["summary"] = "Find an order"
    offers = importer.compare()
    assert statuses(offers) == ["changed", "same", "unsupported"]
    importer.save(offers)
    assert importer.tool("mine")["description"] == "Find an order"
    del importer.document["paths"]["/orders/{id}"]
    assert importer.compare()[0]["place"] == f"{importer.prefix}mine"


def test_a_change_that_breaks_a_hand_made_setting_is_not_offered(importer):
    importer.save(importer.compare())
    importer.edit("addRefund", label="Refunding {{ args.amount }}")
    del importer.document["paths"]["/refunds"]["post"]["requestBody"]
    offer = importer.compare()[1]
    assert (offer["status"], offer["remarks"][1]) == ("unsupported", "args has no field amount")


def test_a_tool_that_no_import_made_is_told_apart_and_keeps_its_guards(importer, backend):
    for name, effect in (("getOrder", "write"), ("addRefund", "read")):
        tool = find_order(backend, effect=effect, rate_limit="1/day") | {"name": importer.prefix + name}
        importer.admin.ok("PUT", "/tool", {"tool": tool, "version": 0})
    offers = importer.compare()
    assert statuses(offers)[:2] == ["taken", "taken"]
    importer.save(offers)
    for tool in map(importer.tool, ("getOrder", "addRefund")):
        assert (tool["effect"], tool["rate_limit"]) == ("write", "1/day")


def test_a_save_overwrites_no_unseen_version(importer):
    offers = importer.compare()
    assert [importer.save(offers).status_code for _ in range(2)] == [200, 409]


def test_a_password_in_a_bundle_becomes_a_secret_but_a_template_stays(admin, staff, backend):
    for typed, stored in (("typed-in", "{{ secrets.PASSWORD_"), ("{{ user.token }}", "{{ user.token }}")):
        tool = find_order(backend, config={"username": "me", "password": typed}) | {"name": uuid4().hex}
        admin.ok("POST", "/bundles", content=json.dumps({"tools": [tool]}).encode())
        assert staff.admin.ok("GET", "/tool", name=tool["name"])["tool"]["config"]["password"].startswith(stored)


def test_a_document_from_a_url(staff, backend):
    backend.answers = [as_json({}, 302, Location="/v1/api.json"), as_json(shop(".") | {"x-large": "x" * 6 * 2**20})]
    read = staff.admin.ok("POST", "/sources/openapi/document", url=f"{backend.url}/docs")
    assert (read["base_url"], read["schemes"][0]["parts"]) == (f"{backend.url}/v1", ["key"])
    settings = {"json_text": read["json_text"], "address": read["address"]}
    assert len(staff.admin.ok("POST", "/sources/openapi/offers", settings)["offers"]) == 3


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (as_json({}, 404), "answered 404"),
        (as_json({}, 302, Location="https://elsewhere.example/"), "redirects to https://elsewhere.example/"),
        (Response([b" " * 21 * 2**20]), "larger than 20 MB"),
        (Response([b"<html>Docs</html>"]), "not an OpenAPI document"),
    ],
)
def test_a_failed_download_names_its_cause(staff, backend, answer, words):
    backend.answers = [answer]
    assert words in staff.admin.refusal("POST", "/sources/openapi/document", url=backend.url)[1]


def test_the_command_prints_a_bundle_and_says_what_it_left_out(admin):
    def convert(*options):
        return callboard("openapi", "-", *options, stdin=json.dumps(shop("https://shop.example/v1")))

    done = convert("--base-url", "https://test.example/shop/")
    assert admin.ok("POST", "/bundles", content=done.stdout.encode())["tools"] == ["getOrder", "addRefund"]
    assert "https://test.example/shop/refunds" in done.stdout
    assert "secrets" not in done.stdout
    assert "Left out POST /photos: Its body is multipart/related" in done.stderr

    done = convert("--auth", "shopKey", "--only", "Orders")
    [tool] = json.loads(done.stdout)["tools"]
    assert f"secret set {tool['config']['headers']['X-Key'].split('.')[1].split()[0]}" in done.stderr
    assert "did you mean shopKey?" in convert("--auth", "shopkey").stderr


def test_an_apis_tools_keep_the_variable_that_was_typed_as_its_address(importer, staff, backend):
    name = importer.prefix.upper() + "URL"
    importer.settings = {"base_url": (typed := f"{{{{ env.{name} }}}}/v2") + "/"}
    body = {"json_text": json.dumps(importer.document)} | importer.settings
    assert f"{name} is not set" in staff.admin.refusal("POST", "/sources/openapi/offers", body)[1]
    staff.admin.ok("PUT", f"/variables/{name}", {"value": backend.url + "/"})
    flows = {"clientCredentials": {"tokenUrl": "token"}}
    importer.document["components"]["securitySchemes"]["shopKey"] = {"type": "oauth2", "flows": flows}
    assert importer.save(importer.compare(client_id="the-client", client_secret="its-secret")).is_success
    config = importer.tool("getOrder")["config"]
    assert (importer.source["address"], config["token_url"]) == (typed, f"{typed}/token")
    assert config["url"].startswith(f"{typed}/")
    backend.answers = [as_json({"access_token": "granted"})]
    assert importer.get_order()["error"] is None
    assert set(statuses(importer.compare())) <= {"same", "unsupported"}


def test_an_mcp_servers_tools_keep_the_variable_too(staff, tmp_path):
    prefix = f"n{uuid4().hex[:6]}_"
    typed = f"{{{{ env.{prefix} }}}}"

    def offered(token):
        return staff.admin.ok(
            "POST", "/sources/mcp/offers", {"address": {"url": typed, "token": token}, "prefix": prefix}
        )

    with over_http(mcp_shop(Ledger(tmp_path / "ledger")), free_port()) as gateway:
        gateway.token = uuid4().hex
        staff.admin.ok("PUT", f"/variables/{prefix}", {"value": gateway.url})
        answer = offered(gateway.token)
        picks = [{"tool": each["tool"], "version": each["version"]} for each in answer["offers"] if each["tool"]]
        staff.admin.ok("POST", "/sources/tools", {"picks": picks} | {key: answer[key] for key in ("secrets", "source")})
        assert {answer["source"]["address"], *(each["tool"]["config"]["url"] for each in picks)} == {typed}
        assert set(statuses(offered("")["offers"])) == {"same"}
