"""Authlib's OAuth client, sending through the one way out.

Import this module where it is used, so that a process which meets no OAuth does not load Authlib.
"""

from typing import Any

import httpx2
from authlib.integrations.httpx_client import AsyncOAuth2Client

from tools.http import egress

SECONDS = 15


class _Egress(httpx2.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # A code or a refresh token works only once, so it is not risked on an idle connection that may have closed.
        response = await egress.client_for_writes().send(request)
        # The body has been read within the limit on size, and is no longer compressed.
        headers = [each for each in response.headers.multi_items() if each[0] not in _OF_THE_SENT_BODY]
        return httpx2.Response(response.status_code, headers=headers, content=response.content)


_OF_THE_SENT_BODY = ("content-encoding", "content-length", "transfer-encoding")


class OAuthClient(AsyncOAuth2Client):
    """It follows no redirect. It holds no connection of its own, so it need not be closed."""

    def __init__(self, *given: Any, **options: Any) -> None:
        super().__init__(*given, **{"timeout": SECONDS, **options}, transport=_Egress(), trust_env=False)
