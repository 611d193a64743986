"""The exchanges with the provider, which Authlib makes and checks.

Import this module where it is used, so that an installation without single sign-on does not load Authlib.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, MismatchingIssuerError
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.oidc.discovery import get_well_known_url
from joserfc.errors import JoseError

from callboard.accounts.sso import accounts
from callboard.accounts.sso.config import Config, is_protected
from tools.base.errors import Failure, Refusal
from tools.base.phrases import t
from tools.http import egress
from tools.http.oauth_client import OAuthClient

SECONDS = 20
LONGEST_CAUSE = 300

_NEEDED_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class _App(AsyncOAuth2Mixin[httpx2.Response], AsyncOpenIDMixin, BaseApp[Any]):
    client_cls = OAuthClient


async def request(config: Config, redirect_uri: str, *, afresh: bool) -> dict[str, Any]:
    """The `url` to send the browser to, with its `state`, `nonce` and `code_verifier`."""
    async with _discovered(config) as app:
        return await app.create_authorization_url(redirect_uri, **({"prompt": "login"} if afresh else {}))


async def redeem(config: Config, asked: Mapping[str, Any], code: str, named_issuer: str) -> accounts.Account:
    async with _discovered(config) as app:
        # RFC 9207: an answer that came from another provider must not be redeemed at this one.
        is_named = named_issuer or app.server_metadata.get("authorization_response_iss_parameter_supported")
        if is_named and named_issuer != config.issuer:
            raise _refused("iss")
        token = await app.fetch_access_token(asked["redirect_uri"], code=code, code_verifier=asked["code_verifier"])
        if not (claims := await app.parse_id_token(token, nonce=asked["nonce"])):
            raise _refused("id_token")
        more: Mapping[str, Any] = {}
        if accounts.lacks_something(config, claims) and app.server_metadata.get("userinfo_endpoint"):
            more = await app.userinfo(token={**token, "userinfo": claims})  # Authlib compares the two subjects
        return accounts.of_claims(config, {**more, **claims})


async def check(config: Config, redirect_uri: str) -> None:
    """Reads the provider's keys, and sends it a code that it never issued, to learn whether it knows the client."""
    async with _discovered(config) as app:
        await app.fetch_jwk_set()
        try:
            await app.fetch_access_token(redirect_uri, code="callboard-doctor", code_verifier="0" * 48)
        except AuthlibBaseError as error:
            if error.error in ("invalid_client", "unauthorized_client"):
                raise


@asynccontextmanager
async def _discovered(config: Config) -> AsyncIterator[_App]:
    """Nothing is cached, so a provider's new keys count at once. Each way to fail becomes a Refusal."""
    app = _App(
        FrameworkIntegration("sso"),
        client_id=config.client_id,
        client_secret=config.client_secret or None,
        server_metadata_url=get_well_known_url(config.issuer, external=True),
        client_kwargs={"scope": config.scopes, "code_challenge_method": "S256"},
        user_agent="Callboard",
        issuer=config.issuer,
    )
    try:
        async with asyncio.timeout(SECONDS):
            metadata = await app.load_server_metadata()
            for name in (*_NEEDED_ENDPOINTS, *(metadata.keys() & {"userinfo_endpoint"})):
                if not is_protected(metadata.get(name) or ""):
                    raise Refusal(t("The provider's {name} is missing, or does not use HTTPS.", name=name))
            methods = metadata.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
            if config.client_secret and "client_secret_basic" not in methods:
                app.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"  # noqa: S105
            yield app
    except MismatchingIssuerError as error:
        cause = str(error.description).partition(". If the provider")[0][:LONGEST_CAUSE]
        raise Refusal(t("CALLBOARD_SSO_ISSUER must be exactly the provider's issuer. {cause}", cause=cause)) from None
    except (AuthlibBaseError, JoseError) as error:
        if error.error in ("invalid_client", "unauthorized_client"):
            raise Refusal(
                t("The provider does not accept CALLBOARD_SSO_CLIENT_ID with CALLBOARD_SSO_CLIENT_SECRET.")
            ) from None
        raise _refused(str(error)) from None
    except httpx2.HTTPStatusError as error:
        address, status = error.request.url, error.response.status_code
        raise Refusal(t("The provider answered {status} at {address}.", status=status, address=address)) from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _unreachable(egress.describe(error)) from None
    except Failure as error:
        raise _unreachable(str(error)) from None
    except TimeoutError:
        raise _unreachable(t("it timed out")) from None
    except (ValueError, TypeError, KeyError, AttributeError) as error:  # Authlib takes the shape of answers on trust
        raise Refusal(t("The provider's answer is not valid OpenID Connect.")) from error


def _refused(cause: str) -> Refusal:
    return Refusal(t("The provider's answer was refused: {cause}", cause=cause[:LONGEST_CAUSE]))


def _unreachable(cause: str) -> Refusal:
    return Refusal(t("The provider cannot be reached: {cause}", cause=cause))
