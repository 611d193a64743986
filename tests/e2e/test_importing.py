import json
from uuid import uuid4

from playwright.sync_api import expect

from tests.support.api_documents import parameter, shop
from tests.support.backend import as_json
from tests.support.mcp_shop import Ledger, over_http
from tests.support.mcp_shop import shop as mcp_shop
from tests.support.processes import free_port
from tests.support.screens import accessibility_faults, button, choose, field


def test_importing_an_api_document_twice(open_page, staff, backend, tmp_path):
    prefix, page, written = f"n{uuid4().hex[:6]}_", open_page(staff.admin), shop(backend.url)
    written["info"]["title"] = prefix
    (file := tmp_path / "shop.json").write_text(json.dumps(written))
    staff.admin.ok("PUT", f"/variables/{prefix}", {"value": backend.url})
    base_url = f"{{{{ env.{prefix} }}}}/staging"
    page.goto("/tools")
    button(page, "Import").click()
    page.get_by_label("OpenAPI file").set_input_files(file)
    button(page, "Continue").click()
    field(page, "Base URL").fill(base_url)
    field(page, "Prefix for names").fill(prefix)
    page.get_by_label("API key").fill("typed-in-the-dialog")
    assert accessibility_faults(page) == []
    button(page, "Continue").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("listitem").filter(has_text="POST /photos")).to_contain_text(
        "Its body is multipart/related"
    )
    dialog.get_by_role("searchbox").fill("get orders")
    button(page, "Pick these").click()
    dialog.get_by_role("searchbox").fill("")
    dialog.get_by_role("checkbox", name=f"{prefix}addRefund").check()
    button(page, "Import 2").click()
    expect(page.get_by_role("link", name=f"{prefix}getOrder")).to_be_visible()

    written["paths"]["/orders/{id}"]["get"]["parameters"].append(parameter("year"))
    del written["paths"]["/refunds"]
    backend.answers = [as_json(written)]
    button(page, "Import").click()
    field(page, "Or its URL").fill(f"{backend.url}/openapi.json")
    button(page, "Continue").click()
    expect(field(page, "Base URL")).to_have_value(base_url)
    expect(field(page, "Prefix for names")).to_have_value(prefix)
    page.get_by_label("API key").fill("another-key")
    button(page, "Continue").click()
    expect(dialog).to_contain_text("Live workflows keep the old ones")
    expect(dialog.get_by_role("listitem").first).to_contain_text(f"{prefix}addRefundNo longer offered")
    expect(dialog.get_by_role("listitem").filter(has_text="Changed")).to_contain_text("parameters.properties.year")
    assert accessibility_faults(page) == []
    dialog.get_by_role("checkbox", name=f"{prefix}getOrder").check()
    button(page, "Import 1").click()
    expect(dialog).to_be_hidden()

    tool = staff.admin.ok("GET", "/tool", name=f"{prefix}getOrder")["tool"]
    staff.admin.ok("POST", "/tool/try", {"tool": tool, "arguments": {"id": "7", "year": "2027"}})
    request = backend.shop_requests[-1]
    assert (request.path, request.headers["X-Key"]) == ("/staging/orders/7?year=2027", "another-key")


def test_importing_from_an_mcp_server(open_page, staff, tmp_path):
    prefix, page = f"n{uuid4().hex[:6]}_", open_page(staff.admin)
    with over_http(mcp_shop(Ledger(tmp_path / "ledger")), free_port()) as running:
        staff.admin.ok("PUT", f"/variables/{prefix}", {"value": running.url})
        url = f"{{{{ env.{prefix} }}}}"
        page.goto("/tools")
        button(page, "Import").click()
        button(page, "MCP").click()
        field(page, "Server").fill(url)
        page.get_by_label("Bearer token").fill("typed-in-the-dialog")
        field(page, "Prefix for names").fill(prefix)
        assert accessibility_faults(page) == []
        button(page, "Continue").click()
        page.get_by_role("checkbox", name=f"{prefix}refund").first.check(timeout=30_000)
        button(page, "Import 1").click()
        expect(page.get_by_role("link", name=f"{prefix}refund")).to_be_visible()

        button(page, "Import").click()
        button(page, "MCP").click()
        choose(page, "Import again", f"{url} · {prefix}")
        button(page, "Continue").click()
        expect(page.get_by_role("listitem").filter(has_text=f"{prefix}refund")).to_contain_text("Same", timeout=30_000)
    tool = staff.admin.ok("GET", "/tool", name=f"{prefix}refund")["tool"]
    assert (tool["kind"], tool["config"]["token"].startswith("{{ secrets.")) == ("mcp", True)


def test_a_second_pasted_command_replaces_the_first(open_page, staff, backend):
    def paste(command):
        field(page, "cURL command").fill(command)
        button(page, "Fill in the form").click()
        expect(field(page, "cURL command")).to_be_empty()

    page, name = open_page(staff.admin), f"n{uuid4().hex[:6]}"
    page.goto("/tools/edit")
    paste(f"curl {backend.url}/orders/A1001/refunds -d amount=10.50")
    expect(field(page, "Tool name")).to_have_value("create_refund")
    paste(f"curl {backend.url}/tickets -F subject=Late")
    expect(field(page, "Tool name")).to_have_value("create_ticket")
    field(page, "Tool name").fill(name)
    paste(f"""curl {backend.url}/carts -d '{{"coupon": null, "amount": 2}}'""")
    backend.answers = [as_json({})]
    button(page, "Try").click()
    button(page.get_by_role("dialog"), "Send it").click()
    expect(page.get_by_role("figure", name="Response")).to_be_visible()
    assert backend.shop_requests[-1].json == {"coupon": None, "amount": 2}
    button(page, "Save").click()
    expect(page.get_by_role("link", name=name)).to_be_visible()
    assert staff.admin.ok("GET", "/tool", name=name)["tool"]["parameters"]["required"] == ["coupon", "amount"]
