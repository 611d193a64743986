"""Tells a proxy's own answer from a server's. Only plain HTTP needs this, as a proxy cannot answer inside a tunnel."""

import re

import httpx2

from tools.base.phrases import t
from tools.http.proxy import Proxy

# The errors of a Proxy-Status header (RFC 9209) and of Squid that come before any byte has reached the server.
_STANDARD = re.compile(
    r"\berror=(dns_timeout|dns_error|destination_\w+|connection_refused|connection_timeout|http_request_denied)\b"
)
_SQUID = ("ERR_CONNECT_FAIL", "ERR_DNS_FAIL", "ERR_ACCESS_DENIED")


def is_refusal(response: httpx2.Response) -> bool:
    """Whether the proxy says that it did not pass the request on."""
    headers = response.headers
    if response.status_code < 400:
        return False
    if headers.get("Server", "").startswith("tinyproxy"):
        return response.is_client_error or response.reason_phrase == "Unable to connect"
    return (
        response.status_code == 407
        or headers.get("X-Squid-Error", "").startswith(_SQUID)
        or bool(_STANDARD.search(headers.get("Proxy-Status", "")))
    )


def refusal(proxy: Proxy, host: str, status: int) -> httpx2.ProxyError:
    """The error for a request that was not passed on. It leaves out the proxy's page, which may quote the password."""
    if status in (401, 407):
        reason = t(
            "the proxy {proxy} wants a valid user and password (HTTP {status})", proxy=proxy.origin, status=status
        )
    elif status < 500:
        reason = t(
            "the proxy {proxy} does not allow {host} (HTTP {status})", proxy=proxy.origin, host=host, status=status
        )
    else:
        reason = t(
            "the proxy {proxy} could not reach {host} (HTTP {status})", proxy=proxy.origin, host=host, status=status
        )
    return httpx2.ProxyError(reason)


def is_busy_server(response: httpx2.Response) -> bool:
    """Whether this is a 503 from the server, which then did nothing.

    A proxy may also answer 503 when the server took the request and hung up.
    """
    return response.status_code == 503 and "relayed_by" not in response.extensions
