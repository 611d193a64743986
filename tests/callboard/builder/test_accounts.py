import re
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.utils import timezone

from callboard.accounts.models import Invitation, Person
from tests.support.members import PASSWORD, Browser, new_member
from tests.support.processes import Server, callboard, environment


def invited(staff, role="builder"):
    email = f"{uuid4().hex[:8]}@example.com"
    return email, staff.admin.ok("POST", "/invitations", {"email": email, "role": role})


def id_of(member):
    return Person.objects.get(email=member.email).id


def test_the_first_admin_comes_from_the_latest_printed_link_and_only_once(tmp_path):
    def started():
        return Server("--no-examples", "--no-worker", env=environment(tmp_path))

    with started() as server:
        outdated = re.search(r"/join#\S+", server.log)[0]
    with started() as server:
        link, owner = re.search(r"/join#\S+", server.log)[0], Browser(server.url)
        assert owner.ok("GET", "/session")["needs_first_admin"]
        assert owner.join(outdated, "owner@example.com").status_code == 404
        assert "not an email address" in owner.join(link, "owner").text
        assert owner.join(link, " Owner@Example.com ").is_success
        me = owner.ok("GET", "/session")["me"]
        assert (me["email"], me["role"]) == ("owner@example.com", "admin")
        assert Browser(server.url).join(link, "second@example.com").status_code == 404
        [me] = owner.ok("GET", "/people")["people"]
        assert "only admin" in owner.refusal("PUT", f"/people/{me['id']}", {"role": "viewer"})[1]
        assert "only admin" in owner.refusal("DELETE", f"/people/{me['id']}")[1]
    with started() as server:
        assert "/join" not in server.log


def test_an_invitation_fixes_the_address_and_role_and_works_once(server, staff):
    email, link = invited(staff, "viewer")
    with ThreadPoolExecutor(3) as pool:
        statuses = pool.map(lambda _: Browser(server.url).join(link, "other@example.com").status_code, range(3))
    assert sorted(statuses) == [204, 404, 404]
    assert Person.objects.get(email=email).role == "viewer"
    assert "already joined" in staff.admin.refusal("POST", "/invitations", {"email": email.upper(), "role": "admin"})[1]


@pytest.mark.parametrize(("password", "words"), [("short", "at least 10"), ("1234567890", "too common")])
def test_a_weak_password_does_not_use_up_the_link(server, staff, password, words):
    _, link = invited(staff)
    assert words in Browser(server.url).join(link, password=password).text
    assert Browser(server.url).join(link).is_success


def test_a_link_dies_when_it_expires_or_its_maker_stops_being_an_admin(server, staff):
    email, link = invited(staff)
    Invitation.objects.filter(email=email).update(expires_at=timezone.now())
    assert Browser(server.url).join(link).status_code == 404
    leaver = new_member(server, "admin")
    link = leaver.ok("POST", "/invitations", {"email": "way-back@example.com", "role": "admin"})
    staff.admin.ok("PUT", f"/people/{id_of(leaver)}", {"role": "builder"})
    assert Browser(server.url).join(link).status_code == 404
    assert leaver.ask("GET", "/people").status_code == 403
    staff.admin.ok("DELETE", f"/people/{id_of(leaver)}")
    assert leaver.ask("GET", "/workflows").status_code == 401


def test_guesses_are_throttled_without_locking_the_person_out_elsewhere(server):
    email = new_member(server, "viewer").email
    guesser = Browser(server.url, **{"X-Forwarded-For": "203.0.113.9"})
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda n: guesser.sign_in(email.upper(), f"guess {n}").status_code, range(8))
    assert sorted(statuses) == [422] * 5 + [429] * 3
    assert guesser.sign_in(email).status_code == 429
    assert Browser(server.url).sign_in(email).is_success


def test_a_wrong_address_reads_like_a_wrong_password(server, staff):
    stranger = Browser(server.url)
    assert stranger.sign_in("nobody@example.com").text == stranger.sign_in(staff.viewer.email, "wrong").text


def test_a_new_password_ends_the_other_sessions(server, staff):
    here, there = new_member(server, "viewer"), Browser(server.url)
    there.sign_in(here.email)
    assert here.refusal("PUT", "/session/password", {"old": "wrong", "new": "a longer password"})[0] == 422
    here.ok("PUT", "/session/password", {"old": PASSWORD, "new": "a longer password"})
    assert [each.ask("GET", "/workflows").status_code for each in (here, there)] == [200, 401]

    link = callboard("invite", here.email, "--role", "admin").stdout.strip()
    assert there.join(link).is_success
    assert there.ok("GET", "/session")["me"]["role"] == "viewer"
    assert here.ask("GET", "/workflows").status_code == 401


def test_the_cookie_is_out_of_reach_of_scripts_other_sites_and_plain_http(server, staff):
    cookie = Browser(server.url, **{"X-Forwarded-Proto": "https"}).sign_in(staff.viewer.email).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=Strict", "Secure"} <= set(cookie.split("; "))


def test_keys_and_secrets_are_audited_and_never_shown(staff):
    name = f"NAME_{uuid4().hex}"
    token = staff.admin.ok("POST", "/keys", {"name": name, "role": "runner"})
    staff.admin.ok("PUT", f"/secrets/{name}", {"value": "hunter2-hunter2"})
    staff.admin.ok("POST", f"/secrets/{name}/origins", {"value": "https://api.example.com/path"})
    shown = "".join(staff.admin.ask("GET", path).text for path in ("/keys", "/secrets", "/audit"))
    assert ("https://api.example.com" in shown, token in shown, "hunter2" in shown) == (True, False, False)
    staff.admin.ok("DELETE", f"/keys/{staff.admin.ok('GET', '/keys')[-1]['id']}")
    staff.admin.ok("DELETE", f"/secrets/{name}")
    entries = staff.admin.ok("GET", "/audit", search=name)["rows"][::-1]
    assert {entry["actor"] for entry in entries} == {staff.admin.email}
    assert [entry["action"] for entry in entries] == [
        "key.created",
        "secret.set",
        "secret.allowed",
        "key.revoked",
        "secret.deleted",
    ]
