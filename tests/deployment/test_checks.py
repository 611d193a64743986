import httpx2

from tests.support.members import PASSWORD
from tests.support.processes import done, environment


def test_djangos_deployment_checks_pass(tmp_path):
    report = done("check", "--deploy", "--fail-level", "WARNING", env=environment(tmp_path))
    assert report == "System check identified no issues (4 silenced).\n"


def test_the_cookie_is_secure_behind_a_proxy_that_does_not_say_so(server, staff):
    def flags(origin):
        login, headers = {"email": staff.viewer.email, "password": PASSWORD}, {"X-Callboard": "1", "Origin": origin}
        response = httpx2.post(f"{server.url}/builder/session", json=login, headers=headers, trust_env=False)
        return response.headers["Set-Cookie"].split("; ")

    assert ("Secure" in flags("https://localhost"), "Secure" in flags(server.url)) == (True, False)
