"""The one way out over HTTP, for tools and models alike. It checks each address as it connects."""

import asyncio
import socket
import time
import weakref
from collections.abc import Callable, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import IPv6Address, ip_address
from typing import Any, TypeVar

import httpx2

from tools.base.errors import Failure, Unavailable, Unreachable
from tools.base.event_loop import per_loop
from tools.base.phrases import t
from tools.http import decoding, proxy
from tools.keyring import BLANK

Read = TypeVar("Read")

MAX_RESPONSE = 5 * 2**20
LARGE = 2**14
CONNECT_SECONDS = 10
# Behind a proxy, the local DNS often knows no outside name, and may say so slowly or never.
LOOK_UP_SECONDS, UNKNOWN_NAME_SECONDS, MOST_UNKNOWN_NAMES = 2, 60, 1000

# Cloud metadata services that are outside the link-local ranges: AWS's and Google's over IPv6, and Alibaba's.
_METADATA = {ip_address("fd00:ec2::254"), ip_address("fd20:ce::254"), ip_address("100.100.100.200")}

_look_ups = ThreadPoolExecutor(32, "dns")  # uvloop makes two at a time, so one slow name would hold up the rest


def origin_of(url: str | httpx2.URL, *, any_scheme: bool = False) -> str:
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL as error:
        raise ValueError(t("not a valid URL: {error}", error=error)) from None
    if not parsed.host or not (parsed.scheme in ("http", "https") or (any_scheme and parsed.scheme)):
        raise ValueError(t("the URL must begin with http:// or https:// and a host"))
    if (parsed.port or 0) > 65535:
        raise ValueError(t("{port} is not a port", port=parsed.port))
    if parsed.userinfo:
        raise ValueError(t("a URL must not hold a password: send a secret in a header instead"))
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def is_forbidden(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return address.is_link_local or address in _METADATA


async def resolve(host: str, port: int) -> list[str]:
    try:
        return [str(ip_address(host))]
    except ValueError:
        look_up = partial(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
        found = await asyncio.get_running_loop().run_in_executor(_look_ups, look_up)
        return list(dict.fromkeys(str(address[0]) for *_, address in found))


async def allowed_addresses(host: str, port: int) -> list[str]:
    """Resolves a host, and refuses it if any of its addresses is forbidden.

    Connect to these addresses and not to the name, so that a second DNS answer cannot bypass the check.
    """
    try:
        addresses = await resolve(host, port)
    except OSError:
        raise Unavailable(t("the name {host} was not found", host=host)) from None
    _refuse_forbidden(host, addresses)
    return addresses


def _refuse_forbidden(host: str, addresses: list[str]) -> None:
    if any(map(is_forbidden, addresses)):
        raise Unavailable(t("{host} is a link-local or metadata address, which is never allowed", host=host))


class _ProxyChooser:
    """Looks a name up before it is left to the proxy, to refuse a forbidden address and to keep loopback here.

    A name that only the proxy can resolve is the proxy's to guard.
    """

    def __init__(self, proxies: proxy.Proxies) -> None:
        self._proxies = proxies
        self._unknown_until: dict[str, float] = {}

    async def __call__(self, url: httpx2.URL) -> proxy.Proxy | None:
        host = url.raw_host.decode().rstrip(".")
        if not (chosen := self._proxies.choose(url.scheme, host, url.port)):
            return None
        addresses = await self._addresses(host, url.port or proxy.PORTS[url.scheme])
        _refuse_forbidden(host, addresses)
        return None if any(map(proxy.is_loopback, addresses)) else chosen

    async def _addresses(self, host: str, port: int) -> list[str]:
        if self._unknown_until.get(host, 0) > time.monotonic():
            return []
        try:
            async with asyncio.timeout(LOOK_UP_SECONDS):
                return await resolve(host, port)
        except (OSError, UnicodeError):  # a TimeoutError is an OSError
            if len(self._unknown_until) >= MOST_UNKNOWN_NAMES:
                self._unknown_until.clear()
            self._unknown_until[host] = time.monotonic() + UNKNOWN_NAME_SECONDS
            return []


async def _cap_whole_reads(response: httpx2.Response) -> None:
    """Limits the size of `response.aread()`, which a model's SDK calls on an error or a redirect of any size."""
    own = weakref.proxy(response)  # or the response would refer to itself, and wait for the garbage collector

    async def read() -> bytes:
        own._content = content = await read_bytes(own)
        return content

    response.aread = read  # type: ignore[method-assign]


def _transport(*, reuses_connections: bool) -> httpx2.AsyncBaseTransport:
    from tools.http.transport import Transport  # noqa: PLC0415  (the web process seldom needs aiohttp's memory)

    proxies = proxy.from_environment()
    return Transport(
        allowed_addresses,
        lambda address: _refuse_forbidden(address, [address]),
        _ProxyChooser(proxies) if proxies else None,
        reuses_connections=reuses_connections,
    )


class _Client(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        """A streamed request with no options skips httpx2's authentication, cookies and logging, none of them used."""
        if options or not stream or request.url.userinfo:
            return await super().send(request, stream=stream, **options)
        self._set_timeout(request)
        response = await self._transport.handle_async_request(request)
        response.request = request
        await _cap_whole_reads(response)
        if response.has_redirect_location:
            with suppress(httpx2.RemoteProtocolError):
                response.next_request = self._build_redirect_request(request, response)
        return response


def _client(*, reuses_connections: bool) -> httpx2.AsyncClient:
    return _Client(
        transport=_transport(reuses_connections=reuses_connections),
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),  # callers set deadlines for whole exchanges
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # all users share the client
        headers={"User-Agent": "Callboard"},
        event_hooks={"response": [_cap_whole_reads]},
    )


@per_loop
def client() -> httpx2.AsyncClient:
    return _client(reuses_connections=True)


@per_loop
def client_for_writes() -> httpx2.AsyncClient:
    """A client that never reuses a connection.

    If the server had closed an idle one, a write sent on it would needlessly get an unknown outcome.
    """
    return _client(reuses_connections=False)


async def read_bytes(response: httpx2.Response, limit: int = MAX_RESPONSE) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            raise Failure(t("The response is larger than {limit} MB.", limit=limit // 2**20))
    if (relay := response.extensions.get("relayed_by")) and relay.credentials:
        body = body.replace(relay.credentials.encode(), BLANK.encode())  # its page may quote the request's headers
    return bytes(body)


async def read_text(response: httpx2.Response) -> str:
    """The body, capped after decompression. Bytes that are not text in their charset are a Failure."""
    return await without_blocking(
        decoding.text_of, await read_bytes(response), response.headers.get("Content-Type", "")
    )


async def without_blocking(read: Callable[..., Read], content: Sized, *more: object) -> Read:
    """Reads large content on a thread, so that other runs go on. For small content the handover would cost more."""
    return await asyncio.to_thread(read, content, *more) if len(content) > LARGE else read(content, *more)


def as_failure(error: httpx2.HTTPError) -> Unavailable:
    return (Unreachable if isinstance(error, httpx2.TransportError) else Unavailable)(describe(error))


def describe(error: BaseException) -> str:
    """A network error without its raw text, which may quote a header."""
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return t("Could not connect: {error}.", error=str(error) or t("it timed out"))
    if isinstance(error, httpx2.DecodingError):
        return t("The response is not compressed as its Content-Encoding says.")
    return t("The connection broke ({type}).", type=type(error).__name__)
