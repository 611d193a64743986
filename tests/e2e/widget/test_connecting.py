"""Connecting accounts by OAuth, in a browser, with the chat, its host and the provider on different sites."""

import pytest
from playwright.sync_api import expect

from tests.support.backend import calls, says
from tests.support.bundles import LOOK_UP, assistant
from tests.support.connecting import SCOPES, ProtectedShop
from tests.support.embedding import answers, opened, send
from tests.support.identities import identity, with_sign_in
from tests.support.oidc import Provider, consent_in
from tests.support.screens import accessibility_faults, button


@pytest.fixture(scope="module")
def provider():
    with Provider(scopes=SCOPES) as running:
        running.set_account("ada")
        yield running


@pytest.fixture
def shop(provider, server):
    with ProtectedShop(provider, server.url) as running:
        yield running


@pytest.fixture
def bundle(shop, staff, site):
    made = with_sign_in(staff, assistant(shop, shop.find_order(), public=True), origins=[site.url])
    made["workflows"][0]["name"] = "Help"
    return made


def allow_in_the_new_tab(page, press):
    with page.context.expect_page() as opening:
        press.click()
    consent_in(opening.value, "ada")
    expect(opening.value.get_by_role("heading")).to_have_text("Connected to The Shop")


def test_a_user_connects_from_the_widget_and_disconnects(embed, shop, provider, slug):
    shop.script = [calls(LOOK_UP), says("It is on its way."), calls(LOOK_UP), says("Then I cannot look.")]
    page = embed(f'data-identity="{identity(slug)}"', also=[provider.url])
    send(chat := opened(page))
    card = chat.get_by_role("group", name="Connect The Shop")
    expect(button(card, "Connect")).to_be_enabled()
    assert not accessibility_faults(page)
    allow_in_the_new_tab(page, button(card, "Connect"))
    expect(answers(chat)).to_have_text("It is on its way.")
    expect(card).to_contain_text("Connected")

    button(chat, "Earlier conversations").click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        button(chat, "Disconnect").click()
    button(chat, "Earlier conversations").click()
    send(chat)
    button(chat, "Not now").click()
    expect(answers(chat).last).to_have_text("Then I cannot look.")
    assert shop.served == [("/find_order", "ada")]


def test_an_admin_connects_a_tool_for_everyone(open_page, server, staff, shop, provider, slug):
    staff.admin.ok("PUT", "/tool", {"tool": shop.find_order("shared") | {"name": slug}, "version": 0})
    page = open_page(staff.admin, also=[provider.url])
    page.goto(f"/tools/edit?name={slug}")
    panel = page.get_by_role("region", name="Connection")
    expect(panel.get_by_label("Redirect URI")).to_have_value(f"{server.url}/oauth/localhost/callback")
    allow_in_the_new_tab(page, button(panel, "Connect"))
    expect(button(panel, "Connect again")).to_be_visible()
    assert not accessibility_faults(page)

    page.goto("/settings/connections")
    button(page.get_by_role("row").filter(has_text="Everyone").first, "Disconnect").click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        button(page.get_by_role("dialog"), "Disconnect").click()
    page.goto(f"/tools/edit?name={slug}")
    expect(panel).to_contain_text("Not connected")
