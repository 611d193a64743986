"""Single sign-on in a browser. The provider is another site, so the Strict cookie is left out of its redirect."""

import pytest
from playwright.sync_api import expect

from tests.support.members import PASSWORD
from tests.support.oidc import Provider, consent_in
from tests.support.sign_on import Company


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    home = tmp_path_factory.mktemp("company")
    with Provider() as provider, Company(provider, home, "--no-examples", CALLBOARD_PASSWORDS="off") as running:
        yield running


@pytest.fixture
def visit(open_page, company):
    return lambda **options: open_page(url=company.url, also=(company.provider.url,), **options)


def test_from_the_first_admin_to_passwords_off_and_the_way_back_in(company, visit):
    owner = visit()
    owner.goto(company.link_for("owner@example.com", "--role", "admin"))
    owner.get_by_label("Password").fill(PASSWORD)
    owner.get_by_role("button", name="Continue").click()
    owner.get_by_role("link", name="Settings").click()
    owner.get_by_role("button", name="Link your account").click()
    owner.get_by_role("dialog").get_by_role("button", name="Continue").click()
    consent_in(owner, company.hire("it", email="owner@example.com"))
    expect(owner.get_by_text("Single sign-on", exact=True)).to_be_visible()
    expect(owner.get_by_role("button", name="Change password")).to_have_count(0)

    # The address that was asked for outlasts a refusal, and a change of account.
    page, asked, sub = visit(locale="zh-CN"), "/runs?status=failed#top", company.hire("makers")
    page.goto(asked)
    page.get_by_role("button", name="使用 Acme 登录").dblclick()
    consent_in(page, company.hire("canteen"))
    expect(page.get_by_role("alert")).to_contain_text("你不在任何可以使用 Callboard 的用户组中")
    page.get_by_role("button", name="换一个账号").click()
    consent_in(page, sub)
    expect(page.get_by_role("navigation")).to_contain_text(f"{sub}@example.com")
    assert page.url == company.url + asked

    owner.goto("/settings/people")
    owner.get_by_role("row").filter(has_text=sub).get_by_role("button", name="Remove").click()
    owner.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(owner.get_by_role("button", name="Let back in")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="使用 Acme 登录")).to_be_visible()
    expect(page.locator("input[type=password]")).to_have_count(0)
    page.get_by_role("button", name="使用 Acme 登录").click()  # the provider still knows them, and asks nothing
    expect(page.get_by_role("alert")).to_contain_text("管理员已将你")
    owner.get_by_role("button", name="Let back in").click()
    expect(owner.get_by_role("button", name="Let back in")).to_have_count(0)
    page.get_by_role("link", name="返回").click()
    page.get_by_role("button", name="使用 Acme 登录").click()
    expect(page.get_by_role("navigation")).to_contain_text(f"{sub}@example.com")

    locked_out = visit()
    locked_out.goto(company.link_for("owner@example.com"))
    locked_out.get_by_role("button", name="Continue").click()
    expect(locked_out.get_by_role("navigation")).to_contain_text("owner@example.com")
