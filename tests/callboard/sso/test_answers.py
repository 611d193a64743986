"""Answers that a sound provider never gives, from a mock."""

import asyncio
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from callboard.accounts.sso import config, provider
from tests.support.backend import Response, as_json
from tests.support.website import Website
from tools.base.errors import Refusal
from tools.base.phrases import translated

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
DISCOVERY = "/.well-known/openid-configuration"
ASKED = {"redirect_uri": "http://127.0.0.1/back", "code_verifier": "v" * 48, "nonce": "once"}


class Mock(Website):
    def __init__(self):
        super().__init__()
        public = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "one"}
        self.pages["/keys"] = as_json({"keys": [public]})
        self.describe()
        self.issue()

    def describe(self, **changes):
        paths = {"authorization_endpoint": "auth", "token_endpoint": "token", "userinfo_endpoint": "me"}
        metadata = {name: f"{self.url}/{path}" for name, path in (paths | {"jwks_uri": "keys"}).items()}
        metadata |= {"issuer": self.url, "id_token_signing_alg_values_supported": ["RS256", "HS256", "none"]}
        self.pages[DISCOVERY] = as_json(metadata | changes)

    def issue(self, key=KEY, algorithm="RS256", **changes):
        now = int(time.time())
        claims = {"iss": self.url, "sub": "7", "aud": "callboard", "iat": now, "exp": now + 600, "nonce": "once"}
        claims |= {"email": "a@example.com", "groups": ["it"]} | changes
        given = {name: value for name, value in claims.items() if value is not None}
        id_token = jwt.encode(given, key, algorithm, headers={"kid": "one"})
        self.pages["/token"] = as_json({"access_token": "a", "token_type": "Bearer", "id_token": id_token})

    def redeem(self, named_issuer=""):
        given = {"ISSUER": self.url, "CLIENT_ID": "callboard", "CLIENT_SECRET": "s" * 32, "GROUPS": "it=admin"}
        settings = config.read({config.PREFIX + name: value for name, value in given.items()})
        return asyncio.run(provider.redeem(settings, ASKED, "code", named_issuer))

    def refusal(self, named_issuer=""):
        with pytest.raises(Refusal) as refused:
            self.redeem(named_issuer)
        assert translated(str(refused.value), "zh") != str(refused.value)
        return str(refused.value)


@pytest.fixture
def mock():
    with Mock() as running:
        yield running


def test_an_id_token_that_says_it_all_needs_no_userinfo(mock):
    account = mock.redeem()
    assert (account.subject, account.email, account.groups, "/me" in mock.asked) == (
        "7",
        "a@example.com",
        {"it"},
        False,
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"key": OTHER_KEY}, "bad_signature"),
        ({"key": None, "algorithm": "none"}, "algorithm"),
        ({"key": "s" * 32, "algorithm": "HS256"}, "key"),
        ({"iss": "https://other.example.com"}, "iss"),
        ({"aud": "other"}, "aud"),
        ({"aud": ["callboard", "other"], "azp": "other"}, "azp"),
        ({"exp": 1000}, "expired"),
        ({"exp": None}, "exp"),
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"at_hash": "wrong"}, "at_hash"),
        ({"sub": None}, "sub"),
        ({"sub": ""}, "sub"),
        ({"sub": "a\0"}, "sub"),
    ],
)
def test_a_bad_id_token_is_refused(mock, change, words):
    mock.issue(**change)
    assert words in mock.refusal()


def test_userinfo_must_be_of_the_same_subject_and_overrules_nothing(mock):
    mock.issue(groups=None)
    mock.pages["/me"] = as_json({"sub": "8", "groups": ["it"]})
    assert "sub does not match" in mock.refusal()
    mock.pages["/me"] = as_json({"sub": "7", "groups": ["it"], "email": "b@example.com"})
    assert (mock.redeem().groups, mock.redeem().email) == ({"it"}, "a@example.com")


def test_a_code_from_another_issuer_is_not_redeemed(mock):
    assert "iss" in mock.refusal("https://other.example.com")
    mock.describe(authorization_response_iss_parameter_supported=True)
    assert "iss" in mock.refusal()
    assert "/token" not in mock.asked


@pytest.mark.parametrize(
    ("path", "answer", "words"),
    [
        (DISCOVERY, Response([], 404), "answered 404"),
        (DISCOVERY, b"<html>", "not valid OpenID Connect"),
        (DISCOVERY, as_json([]), "not valid OpenID Connect"),
        (DISCOVERY, as_json({"issuer": "https://other.example.com"}), "must be exactly"),
        ("/token", as_json({"access_token": "a", "token_type": "Bearer"}), "id_token"),
        ("/token", as_json({"error": "invalid_client"}, 401), "CALLBOARD_SSO_CLIENT_SECRET"),
        ("/token", Response([], 502), "502"),
        ("/keys", as_json({}), "not valid OpenID Connect"),
        ("/keys", b" " * 6 * 2**20, "larger than 5 MB"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_broken_provider_gives_a_clear_error(mock, path, answer, words):
    mock.pages[path] = answer
    assert words in mock.refusal()


def test_the_browser_is_sent_only_to_https(mock):
    mock.describe(authorization_endpoint="javascript:void(0)")
    assert "authorization_endpoint" in mock.refusal()


def test_the_secret_goes_in_the_body_if_the_provider_takes_it_only_there(mock):
    answer, bodies = mock.pages["/token"], []
    mock.pages["/token"] = lambda request: bodies.append(request.body) or answer
    mock.redeem()
    mock.describe(token_endpoint_auth_methods_supported=["client_secret_post"])
    mock.redeem()
    assert [b"client_secret=" in body for body in bodies] == [False, True]
