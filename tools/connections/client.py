"""The OAuth client of HTTP tools and MCP servers alike. It is the MCP SDK's, so import this module where it is used.

The SDK refreshes a token under a lock that it keeps inside the token's own record, and takes by compare-and-set. As the
records are rows that all workers share, only one of them ever presents a refresh token.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mcp.client import oauth
from mcp.client.auth.extensions.client_credentials import SignedJWTParameters

from tools.base.errors import Unavailable
from tools.base.phrases import t
from tools.base.values import Json
from tools.connections.service import NotConnected, Records, Service, Standing, redirect_uri
from tools.http import egress
from tools.templating import templates

CLIENT_NAME = "Callboard"
TOKEN_SECONDS = 15

Send = Callable[[], Awaitable[httpx2.Response]]


class Connection:
    """One holder's sign-in at one service. Every method raises NotConnected or Unavailable."""

    def __init__(
        self, service: Service, records: Records, secrets: dict[str, str], conceal: Callable[[str], None]
    ) -> None:
        """`conceal` is given each token before it is used."""
        self._service, self._conceal = service, conceal
        self._client_id, self._client_secret = (
            templates.render_text(each, {"secrets": secrets}) for each in (service.client_id, service.client_secret)
        )
        self._app = oauth.OAuthApp(
            CLIENT_NAME,
            store=_Store(records),
            client_metadata_url=service.client_document,
            server_settings={service.url: self._settings()},
            steps=_StepsOfAnApi(service) if service.token_url else None,
            http_client_factory=_Egress,
        )
        self._auth = self._app.auth(service.url, user_id=records.holder, account=service.key)

    async def token(self) -> str:
        """An access token, which is refreshed first if it is about to expire."""
        with self._in_words():
            if self._service.account != "client" and (scopes := set(self._service.scope.split())):
                held = await self._auth.get_tokens()
                if held and not scopes <= set(held.requested_scopes):  # it was made for another tool
                    raise oauth.AuthorizationRequiredError(reason="insufficient_scope")
            token = await self._auth.get_access_token()
        self._conceal(token)
        return token

    async def send(self, request: httpx2.Request, send: Send, did_nothing: Callable[[], bool]) -> httpx2.Response:
        """Sends the request with a token, and once more with a new one if the service turned that down.

        `did_nothing` says whether the refusal proves that the request had no effect.
        """
        if egress.origin_of(request.url) != egress.origin_of(self._service.url):
            raise Unavailable(t("The server redirected to another origin, which is never followed."))
        token = await self.token()
        for is_last in (False, True):
            request.headers["Authorization"] = f"Bearer {token}"
            response = await send()
            challenge = oauth.Challenge.from_response(response, self._service.url)
            if not challenge or not did_nothing():
                break
            await response.aclose()
            with self._in_words(challenge):
                if is_last:
                    raise oauth.AuthorizationRequiredError(reason="token_rejected")
                self._conceal(token := await self._auth.get_access_token(rejected_token=token, challenge=challenge))
        return response

    async def begin(self, site: str, browser: str, challenge: dict[str, str] | None) -> tuple[str, str]:
        """The provider's page to send the person to, and the `state` that it will send back.

        `site` is the origin at which they reach Callboard. Only `finish` with the same `browser` completes it.
        """
        service = self._service
        with self._in_words():
            request = await self._auth.start_authorization(
                None if challenge is None else oauth.Challenge(server_url=service.url, params=challenge),
                session_id=browser,
                additional_scopes=service.scope.split(),  # so that the scopes that were allowed before are kept
                redirect_uri=redirect_uri(site, service.provider or "{issuer_hash}"),
            )
        return request.url, request.state

    async def finish(self, callback_url: str, browser: str) -> None:
        with self._in_words():
            await self._app.finish_authorization(callback_url, user_id=self._auth.user_id, session_id=browser)

    async def revoke(self) -> bool:
        """Deletes the tokens, and returns whether the provider has withdrawn them too."""
        with self._in_words():
            return await self._auth.delete_tokens()

    def _settings(self) -> oauth.ServerSettings:
        service = self._service
        # An API's provider may refuse the `resource` that MCP adds to every request.
        for_an_api: dict[str, Json] = {
            "authorization_params": {"resource": None} | ({"audience": service.audience} if service.audience else {}),
            "token_params": {"resource": None},
        }
        is_a_machine = service.account == "client"
        return oauth.ServerSettings(
            client=self._registered_client(),
            issuer=service.issuer or None,
            grant=oauth.client_credentials if is_a_machine else None,
            scopes=service.scope.split() or ([] if is_a_machine else None),
            allow_fixed_redirect_uri=bool(service.provider),  # it names that provider
            allow_insecure_http=True,  # only for addresses that an admin wrote: discovered ones must still use HTTPS
            token_timeout=TOKEN_SECONDS,
            **for_an_api if service.token_url else {},
        )

    def _registered_client(self) -> oauth.RegisteredClient | None:
        if not self._client_id or self._service.client_document:
            return None
        is_a_key = self._client_secret.lstrip().startswith("-----BEGIN")
        return oauth.RegisteredClient(
            issuer=self._service.token_url or self._service.issuer,
            client_id=self._client_id,
            client_secret=None if is_a_key else self._client_secret or None,
            assertion_provider=_signer(self._client_id, self._client_secret) if is_a_key else None,
        )

    @contextmanager
    def _in_words(self, challenge: oauth.Challenge | None = None) -> Iterator[None]:
        """The SDK's messages quote no token. After their first sentence they advise a programmer, so that is cut."""
        name = self._service.name
        try:
            yield
        except oauth.PreRegistrationRequiredError as error:
            raise Unavailable(
                t(
                    "{issuer} takes only clients that are registered there. Give that issuer, and a client ID.",
                    issuer=error.issuer,
                )
            ) from None
        except oauth.OAuthError as error:
            if isinstance(error, oauth.AuthorizationRequiredError) and self._service.account != "client":
                raise NotConnected(
                    _why_not(self._service, error.reason, challenge), challenge.params if challenge else None
                ) from None
            if error.reason == "access_denied":
                raise NotConnected(t("Access to {name} was not allowed.", name=name)) from None
            reason = egress.describe(error.__cause__) if isinstance(error.__cause__, httpx2.HTTPError) else None
            raise Unavailable(
                t(
                    "Signing in to {name} failed: {reason}",
                    name=name,
                    reason=reason or f"{str(error).partition('. ')[0]}.",
                ),
                retry_after=(error.retry_after or 0) if isinstance(error, oauth.OAuthUnavailableError) else None,
            ) from None


def _why_not(service: Service, reason: str, challenge: oauth.Challenge | None) -> str:
    name = service.name
    if reason == "no_tokens":
        cause = t("No account at {name} is connected.", name=name)
    elif reason == "insufficient_scope":
        cause = t("The connection to {name} does not allow this.", name=name)
        if challenge and challenge.scopes and service.account == "shared":  # a user is asked for them anyway
            cause += t(" Add {scopes} to the tool's scope.", scopes=" ".join(challenge.scopes))
    else:
        cause = t("The connection to {name} has expired, or was revoked.", name=name)
    if service.account == "shared":
        return cause + t(" An admin connects it on the tool's page.")
    return cause + t(" The user connects it when a chat asks them to.")


def _signer(client_id: str, private_key: str) -> oauth.AssertionProvider:
    """For `private_key_jwt`, by which a client proves itself with a signature in place of a secret."""
    try:
        key = serialization.load_pem_private_key(private_key.encode(), password=None)
    except (ValueError, TypeError):
        raise Unavailable(t("The client secret is not a private key in PEM without a password.")) from None
    algorithm = "ES256" if isinstance(key, ec.EllipticCurvePrivateKey) else "RS256"
    return SignedJWTParameters(
        issuer=client_id, subject=client_id, signing_key=private_key, signing_algorithm=algorithm
    ).create_assertion_provider()


class _StepsOfAnApi(oauth.OAuthSteps):
    """An API's endpoints are in its tool, and its token URL stands for the issuer."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def discover(self, ctx: oauth.StepContext, /) -> oauth.Discovery:
        service = self._service
        server = oauth.AuthorizationServerMetadata(
            issuer=service.token_url,
            authorization_endpoint=service.authorize_url,
            token_endpoint=service.token_url,
            revocation_endpoint=service.revoke_url or None,
            code_challenge_methods_supported=("S256",),  # a provider without PKCE ignores it
        )
        return oauth.Discovery(authorization_server=server, resource=service.url)

    async def finish_authorization(
        self, ctx: oauth.StepContext, pending: oauth.PendingAuthorization, callback_url: str, /, **params: str | None
    ) -> oauth.Tokens:
        # The provider's own name for itself is not known. The redirect URI's path tells providers apart instead.
        without_issuer = str(httpx2.URL(callback_url).copy_remove_param("iss"))
        return await super().finish_authorization(ctx, pending, without_issuer, **params)


class _Store:
    def __init__(self, records: Records) -> None:
        self._records = records

    async def get(self, key: oauth.StoreKey, /) -> str | None:
        return await self._records.get(str(key))

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        standing = _standing(oauth.StoredTokens.model_validate_json(value)) if value and key.kind == "tokens" else None
        return await self._records.replace(str(key), expected, value, ttl, standing)


def _standing(stored: oauth.StoredTokens) -> Standing | None:
    if not (tokens := stored.tokens):
        return None
    if stored.status.state == "expired":
        return Standing(list(tokens.requested_scopes), tokens.issued_at)
    return Standing(list(tokens.requested_scopes), None if tokens.refresh_token else tokens.expires_at)


class _Egress(httpx2.AsyncClient):
    """The client that the SDK is given. It has no connections of its own, so the SDK may close it."""

    def __init__(self) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), headers={"User-Agent": CLIENT_NAME}, trust_env=False)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # A code or a refresh token works only once, so it is not risked on an idle connection that may have closed.
        return await egress.client_for_writes().send(request, **options)
