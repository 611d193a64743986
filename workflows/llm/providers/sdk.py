"""Sends a request with OpenAI's SDK. Only workers import this, as the SDK is slow to load."""

from functools import lru_cache
from typing import Any

import httpx2
from openai import AsyncOpenAI, __version__, omit

from tools.base.values import Json
from tools.http import egress

JSON = "application/json"
_HEADERS = {
    "Accept": JSON,
    "Accept-Encoding": "gzip, deflate, br",
    "Content-Type": JSON,
    "User-Agent": f"AsyncOpenAI/Python {__version__}",
}
# The SDK would deep-copy its own default for each of these, in every request.
_OPTIONS: Json = {"max_retries": 0, "timeout": None, "params": {}, "security": {}}

_parsed = lru_cache(maxsize=256)(httpx2.URL)


class _Sdk(AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, Json]:
        """The SDK's other headers describe this machine, and each costs time in every request."""
        return _HEADERS


class _Direct(httpx2.AsyncClient):
    """Hands the SDK's request straight to the one way out.

    The SDK has made it whole, so httpx2's merging of headers, cookies, authentication and redirects would add nothing.
    """

    def build_request(self, method: str, url: Json, **parts: Any) -> httpx2.Request:
        body = httpx2.ByteStream(parts["content"])
        return httpx2.Request(method, _parsed(url), headers=parts["headers"], stream=body)

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        return await egress.client().send(request, stream=True)


async def post(base_url: str, path: str, headers: dict[str, str], content: bytes) -> httpx2.Response:
    """The response's body is not read yet."""
    sdk, address = _sdk_and_address(base_url, path)
    options = _OPTIONS | {"headers": {"Authorization": omit, **headers}}
    return await sdk.post(address, cast_to=httpx2.Response, content=content, options=options, stream=True)


@lru_cache(maxsize=256)
def _sdk_and_address(base_url: str, path: str) -> tuple[AsyncOpenAI, str]:
    """The address is whole, as the SDK would join the base URL and the path again for every request."""
    sdk = _Sdk(base_url=base_url, api_key="per request", http_client=_Direct(transport=httpx2.AsyncBaseTransport()))
    return sdk, str(sdk.base_url.copy_with(raw_path=sdk.base_url.raw_path + path.lstrip("/").encode()))
