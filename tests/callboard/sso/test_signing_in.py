"""Single sign-on against a real provider."""

from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import pytest

from tests.support.members import PASSWORD, Browser
from tests.support.oidc import Provider
from tests.support.processes import callboard
from tests.support.sign_on import Company

pytestmark = pytest.mark.database


@pytest.fixture(scope="module")
def provider():
    with Provider() as running:
        yield running


@pytest.fixture(scope="module")
def company(provider, tmp_path_factory):
    with Company(provider, tmp_path_factory.mktemp("company")) as running:
        running.admin = running.sign_in(running.hire("it"))
        yield running


def me(browser):
    return browser.ok("GET", "/session")["me"]


def row(admin, email):
    return next(each for each in admin.ok("GET", "/people")["people"] if each["email"] == email)


def audited(company, name):
    return [(each["action"], each["details"]) for each in company.admin.ok("GET", "/audit", search=name)["rows"]][::-1]


def with_a_password(company, role="viewer"):
    browser, email = Browser(company.url), f"{uuid4().hex[:10]}@example.com"
    assert browser.join(company.admin.ok("POST", "/invitations", {"email": email, "role": role})).is_success
    return browser, email


def doctor(company, **variables):
    result = callboard("doctor", env=company.env | {"REDIS_URL": "unix:///nowhere"} | variables)  # it awaits no worker
    assert result.stderr == ""
    return "\n".join(line for line in result.stdout.splitlines() if "Single sign-on:" in line or "Sign-in:" in line)


def test_the_request_has_pkce_a_state_and_a_nonce(company):
    first, second = (dict(parse_qsl(urlsplit(Browser(company.url).ok("POST", "/sso/begin")).query)) for _ in range(2))
    assert (first["code_challenge_method"], first["scope"]) == ("S256", "openid email profile")
    assert all(first[name] != second[name] for name in ("state", "nonce", "code_challenge"))


def test_groups_are_applied_at_each_sign_in(company):
    sub = company.hire("cn=all,dc=example", "support", "travel")
    first, email = company.sign_in(sub), f"{sub}@example.com"
    joined = row(company.admin, email)
    assert (joined["role"], joined["slugs"], joined["is_linked"]) == ("agent", ["flights", "shop"], True)
    company.sign_in(sub)
    company.move(sub, "makers")
    company.sign_in(sub)
    assert (me(first)["role"], row(company.admin, email)["slugs"]) == ("builder", None)
    assert [action.removeprefix("person.") for action, _ in audited(company, sub)] == [
        *("joined", "signed_in", "signed_in", "changed", "signed_in")
    ]
    assert "groups" in company.admin.refusal("PUT", f"/people/{joined['id']}", {"role": "admin"})[1]


def test_a_limited_builder_keeps_what_they_made(company):
    sub = company.hire("tailors")
    made = company.sign_in(sub).ok("POST", "/workflows", {"name": "Their own"})
    company.move(sub, "cooks")
    for _ in range(2):
        company.sign_in(sub)
        assert row(company.admin, f"{sub}@example.com")["slugs"] == ["restaurant", made]


def test_a_session_lasts_twelve_hours_and_its_cookie_stays_strict(company):
    browser = Browser(company.url)
    answer, before = company.answer_for(browser, company.hire("makers")), browser.cookie
    cookie = browser.ask("POST", "/sso/finish", answer).headers["Set-Cookie"]
    assert ("SameSite=Strict" in cookie, "Max-Age=43" in cookie, browser.cookie != before) == (True, True, True)


def test_a_trip_that_was_given_up_does_not_shorten_a_passwords_session(company):
    browser, (_, email) = Browser(company.url), with_a_password(company)
    browser.ok("POST", "/sso/begin")
    assert "Max-Age=1209600" in browser.sign_in(email).headers["Set-Cookie"]


def test_someone_in_no_group_is_refused_and_signed_out_everywhere(company):
    sub = company.hire("canteen")
    assert "no group" in company.refusal(sub)
    assert audited(company, sub) == [("person.refused", {"reason": "no_group", "account": sub, "groups": ["canteen"]})]
    company.move(sub, "it")
    earlier = company.sign_in(sub)
    link = earlier.ok("POST", "/invitations", {"email": f"spare-{sub}@example.com", "role": "admin"})
    company.move(sub)
    assert "no group" in company.refusal(sub)
    assert (me(earlier), Browser(company.url).join(link).status_code) == (None, 404)


def test_an_answer_works_once_and_only_in_the_browser_that_asked(company):
    sub, browser, other = company.hire("makers"), Browser(company.url), Browser(company.url)
    answer = company.answer_for(browser, sub)
    others_state = company.answer_for(other, sub)["state"]
    browser.ok("POST", "/sso/begin")  # in another tab
    assert "another browser" in other.refusal("POST", "/sso/finish", answer)[1]
    assert "invalid_grant" in other.refusal("POST", "/sso/finish", answer | {"state": others_state})[1]  # by PKCE
    browser.ok("POST", "/sso/finish", answer)
    assert "already used" in browser.refusal("POST", "/sso/finish", answer)[1]
    assert (me(browser)["role"], me(other)) == ("builder", None)


def test_saying_no_and_the_wrong_address_are_explained(company):
    assert (
        company.refusal(None, Browser(company.url, **{"Accept-Language": "zh"}))
        == "身份提供方未让你登录：access_denied"
    )
    elsewhere = Browser(company.url, Origin=f"http://localhost:{company.port}")
    assert company.url in elsewhere.refusal("POST", "/sso/begin")[1]


def test_an_email_address_opens_nobodys_account_but_its_owner_can_link(company):
    browser, email = with_a_password(company, "admin")
    sub, elsewhere = company.hire("makers", email=email.upper(), email_verified=True), Browser(company.url)
    assert "is not linked" in company.refusal(sub)
    assert elsewhere.sign_in(email).is_success
    browser.ok("POST", "/sso/finish", company.answer_for(browser, sub, "/sso/link"))
    assert me(browser) == me(company.sign_in(sub))
    assert (me(browser)["role"], me(browser)["is_linked"], me(elsewhere)) == ("builder", True, None)
    assert not elsewhere.sign_in(email).is_success


def test_a_link_that_is_refused_changes_nothing(company):
    (browser, email), taken = with_a_password(company), company.hire("makers")
    owner = company.sign_in(taken)
    assert f"already signs in as {taken}@" in company.refusal(taken, browser, "/sso/link")
    assert "no group" in company.refusal(company.hire(), browser, "/sso/link")
    assert "already linked" in company.refusal(company.hire("it"), owner, "/sso/link")
    answer = company.answer_for(browser, company.hire("it"), "/sso/link")
    company.admin.ok("DELETE", f"/people/{row(company.admin, email)['id']}")
    assert "Start again" in browser.refusal("POST", "/sso/finish", answer)[1]
    assert me(owner)["role"] == "builder"


def test_a_new_password_undoes_a_link(company):
    sub, browser = company.hire("makers"), Browser(company.url)
    person = row(company.admin, me(company.sign_in(sub))["email"])
    assert browser.join(company.admin.ok("POST", f"/people/{person['id']}/password")).is_success
    assert (me(browser)["is_linked"], "is not linked" in company.refusal(sub)) == (False, True)


def test_a_person_keeps_their_account_when_their_address_changes(company):
    sub = company.hire("makers")
    person, renamed = row(company.admin, me(company.sign_in(sub))["email"]), f"new-{sub}@example.com"
    for claims in ({"email": me(company.admin)["email"]}, {"email": renamed, "email_verified": False}, {"email": ""}):
        company.move(sub, "makers", **claims)
        assert me(company.sign_in(sub))["email"] == person["email"]
    company.move(sub, "makers", email=renamed)
    company.sign_in(sub)
    assert row(company.admin, renamed)["id"] == person["id"]
    assert "no email" in company.refusal(company.hire("makers", email=""))


def test_a_removed_person_stays_out_until_let_back_in(company):
    sub = company.hire("makers")
    browser, email = company.sign_in(sub), f"{sub}@example.com"
    company.admin.ok("DELETE", f"/people/{row(company.admin, email)['id']}")
    assert (me(browser), "removed you" in company.refusal(sub)) == (None, True)
    [removed] = company.admin.ok("GET", "/sso/removed")
    for _ in range(2):
        company.admin.ok("DELETE", f"/sso/removed/{removed['id']}")
    assert (removed["last_email"], me(company.sign_in(sub))["role"]) == (email, "builder")
    assert [action for action, _ in audited(company, sub)].count("person.let_back_in") == 1


def test_doctor_finds_a_wrong_secret_and_a_missing_workflow(company):
    found = doctor(company, CALLBOARD_SSO_CLIENT_SECRET="wrong")
    assert "PROBLEM  Single sign-on: The provider does not accept" in found
    assert "workflows that do not exist: not-yet." in found


def test_turning_passwords_off_locks_no_admin_out(provider, tmp_path):
    groups = "it=admin; makers=builder"
    with Company(provider, tmp_path, "--no-examples", CALLBOARD_PASSWORDS="off", CALLBOARD_SSO_GROUPS=groups) as site:
        owner, email = Browser(site.url), "owner@example.com"
        assert Browser(site.url).join(site.link_for(email, "--role", "admin")).is_success
        assert owner.sign_in(email).is_success  # no admin is known to the provider yet
        found = doctor(site)
        assert ("ok       Single sign-on" in found, "passwords still work" in found) == (True, True)

        sub = site.hire("makers")
        assert "only admin" in site.refusal(sub, owner, "/sso/link")
        assert (me(owner)["role"], me(owner)["is_linked"]) == ("admin", False)

        second = site.hire("it")
        admin, late = site.sign_in(second), Browser(site.url)
        assert "Passwords are turned off" in late.sign_in(email).json()["error"]
        assert "turned off" in owner.refusal("PUT", "/session/password", {"old": PASSWORD, "new": PASSWORD * 2})[1]
        assert "turned off" in admin.refusal("POST", "/invitations", {"email": "a@example.com", "role": "viewer"})[1]

        # Whoever did not link in time gets a link that signs them in once.
        link = admin.ok("POST", f"/people/{row(admin, email)['id']}/password")
        assert [late.join(link, password="").status_code for _ in range(2)] == [204, 404]
        late.ok("POST", "/sso/finish", site.answer_for(late, sub, "/sso/link"))
        assert me(late)["role"] == "builder"

        site.move(second, "makers")
        assert ("only admin" in site.refusal(second), me(admin)) == (True, None)
        assert admin.join(site.link_for(f"{second}@example.com"), password="").is_success
        assert (me(admin)["role"], me(admin)["is_linked"]) == ("admin", True)
