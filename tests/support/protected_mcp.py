"""The MCP shop, behind a provider's tokens."""

from contextlib import contextmanager

from starlette.responses import JSONResponse

from tests.support.mcp_shop import over_http, shop
from tests.support.processes import free_port


@contextmanager
def protected_shop(ledger, provider):
    """Listing needs the scope `orders`, and a call also `refunds`. `accounts` has whose token each call came with."""
    with over_http(shop(ledger), free_port()) as gateway:
        inner, gateway.accounts = gateway.application, []
        metadata = {"resource": gateway.url, "authorization_servers": [provider.url], "scopes_supported": ["orders"]}

        async def guarded(scope, receive, send):
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            token = provider.read_token(headers.get("authorization", "none").removeprefix("Bearer "))
            is_a_call, answer = headers.get("mcp-method") == "tools/call", inner
            if scope["path"].startswith("/.well-known/oauth-protected-resource"):
                answer = JSONResponse(metadata)
            elif not token or token["aud"] != gateway.url:
                answer = JSONResponse({}, 401, {"WWW-Authenticate": "Bearer"})
            elif is_a_call and "refunds" not in token["scope"]:
                answer = JSONResponse(
                    {}, 403, {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="refunds"'}
                )
            elif is_a_call:
                gateway.accounts.append(token["sub"])
            await answer(scope, receive, send)

        gateway.application = guarded
        yield gateway
