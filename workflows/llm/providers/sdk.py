"""Sends a request with OpenAI's SDK. Only workers import this, as the SDK is slow to load."""

from functools import lru_cache
from typing import Any

import httpx2
from openai import AsyncOpenAI, __version__, omit
from openai._models import FinalRequestOptions

from tools.base.values import Json
from tools.http import egress

JSON = "application/json"
_HEADERS = {
    "Accept": JSON,
    "Accept-Encoding": "gzip, deflate, br",
    "Content-Type": JSON,
    "User-Agent": f"AsyncOpenAI/Python {__version__}",
}

_parsed = lru_cache(maxsize=256)(httpx2.URL)


class _Sdk(AsyncOpenAI):
    """Hands its request straight to the one way out.

    A request brings its own key, so the steps in which the SDK would fetch, add or renew one are left out.
    """

    custom_auth = None

    async def _prepare_options(self, options: FinalRequestOptions) -> FinalRequestOptions:
        return options

    async def _prepare_request(self, request: httpx2.Request) -> None:
        pass

    async def _send_request(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        return await egress.client().send(request, stream=True)

    @property
    def default_headers(self) -> dict[str, Json]:
        """The SDK's other headers describe this machine, and each costs time in every request."""
        return _HEADERS


class _Direct(httpx2.AsyncClient):
    """The SDK has made its request whole, so httpx2's merging of headers and cookies would add nothing."""

    def build_request(self, method: str, url: Json, **parts: Any) -> httpx2.Request:
        body = httpx2.ByteStream(parts["content"])
        return httpx2.Request(method, _parsed(url), headers=parts["headers"], stream=body)


async def post(base_url: str, path: str, headers: dict[str, str], content: bytes) -> httpx2.Response:
    """The response's body is not read yet."""
    sdk, usual = _sdk_and_options(base_url, path)
    options = usual.model_copy(update={"headers": {"Authorization": omit, **headers}, "content": content})
    return await sdk.request(httpx2.Response, options, stream=True)


@lru_cache(maxsize=256)
def _sdk_and_options(base_url: str, path: str) -> tuple[AsyncOpenAI, FinalRequestOptions]:
    """For every request, `sdk.post` would join the base URL and the path again, and deep-copy each option's default."""
    sdk = _Sdk(base_url=base_url, api_key="per request", http_client=_Direct(transport=httpx2.AsyncBaseTransport()))
    address = str(sdk.base_url.copy_with(raw_path=sdk.base_url.raw_path + path.lstrip("/").encode()))
    return sdk, FinalRequestOptions.construct(method="post", url=address, max_retries=0, timeout=None, security={})
