"""aiohttp's connections beneath an httpx2 client, as they cost far less CPU than httpx2's own.

It only moves bytes. It follows no redirect, keeps no cookie, unpacks nothing and never sends a request twice.
A request's extension `on_sending` is called once there is a connection, just before the first byte is written.
A response's extension `rest`, if its reader sets one, gives the seconds for which to leave the socket unread.
Its extension `relayed_by` is the proxy, if one passed it on as plain HTTP and so may have written it.
httpx2.ProxyError means that the proxy did not pass the request on, even if `on_sending` has been called.
"""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import aiohttp
import httpx2
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from yarl import URL

from tools.base.errors import Unavailable
from tools.base.phrases import t
from tools.http import proxy_answers
from tools.http.proxy import Proxy

IDLE_SECONDS = 5
LONGEST_HEADER, MOST_HEADERS = 2**16, 256
TRICKLE = 2**14  # after a read of more bytes than this, the next read follows with no rest

# aiohttp frames the body itself, and would cut it to a stated length, or hold it back for a "100 Continue".
_FRAMING = (b"content-length", b"transfer-encoding", b"expect")
_LENGTH = re.compile(rb"\r\ncontent-length:[ \t]*([0-9]+)[ \t]*(?=\r\n|\Z)", re.IGNORECASE)

_trusted_certificates = cache(httpx2.create_ssl_context)
_on_connection: ContextVar[Callable[[ResponseHandler], None]] = ContextVar("on_connection")

Resolve = Callable[[str, int], Awaitable[list[str]]]
ChooseProxy = Callable[[httpx2.URL], Awaitable[Proxy | None]]


class Transport(httpx2.AsyncBaseTransport):
    """`resolve` gives a name's addresses, and `admit` sees every address before a socket is made for it.

    `choose_proxy` is None where there is no proxy. Each of the three refuses by raising Unavailable.
    """

    def __init__(
        self,
        resolve: Resolve,
        admit: Callable[[str], None],
        choose_proxy: ChooseProxy | None,
        *,
        reuses_connections: bool,
    ) -> None:
        def make_socket(target: aiohttp.AddrInfoType) -> socket.socket:
            family, kind, protocol, _, address = target
            admit(address[0])  # aiohttp asks no resolver about an address that is written in the URL
            return socket.socket(family, kind, protocol)

        keeping: Any = {"keepalive_timeout": IDLE_SECONDS} if reuses_connections else {"force_close": True}
        self._session = aiohttp.ClientSession(
            connector=_Connector(
                resolver=_Resolver(resolve), socket_factory=make_socket, use_dns_cache=False, limit=0, **keeping
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=LONGEST_HEADER,
            max_field_size=LONGEST_HEADER,
            max_headers=MOST_HEADERS,
        )
        self._session._retry_connection = False  # it would send a GET, PUT or DELETE again if its connection broke
        self._choose_proxy = choose_proxy
        self._closer = asyncio.create_task(self._close_with_the_loop())

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if self._choose_proxy:
            with _as_httpx2_errors():
                proxy = await self._choose_proxy(request.url)
            if proxy:
                return await self._through(proxy, request)
        return await self._send(request)

    async def _through(self, proxy: Proxy, request: httpx2.Request) -> httpx2.Response:
        try:
            response = await self._send(request, proxy)
        except _TunnelRefused as refused:
            raise proxy_answers.refusal(proxy, request.url.host, refused.args[0]) from None
        if request.url.scheme == "http":
            response.extensions["relayed_by"] = proxy
            if proxy_answers.is_refusal(response):
                await response.aclose()
                raise proxy_answers.refusal(proxy, request.url.host, response.status_code)
        return response

    async def _send(self, request: httpx2.Request, proxy: Proxy | None = None) -> httpx2.Response:
        url, timeouts, protocols = request.url, request.extensions["timeout"], []

        def note_connection(protocol: ResponseHandler) -> None:
            protocols.append(protocol)
            if proxy and url.scheme == "http":
                protocol.force_close()  # some proxies hang up after one answer, and do not say that they will
            if on_sending := request.extensions.get("on_sending"):
                on_sending()

        fields = [
            (name.decode(), value.decode()) for name, value in request.headers.raw if name.lower() not in _FRAMING
        ]
        options: dict[str, Any] = {}
        if proxy:
            options = {"proxy": proxy.origin, "proxy_headers": proxy.headers}  # those are sent only to open a tunnel
            if url.scheme == "http":
                fields += proxy.headers.items()
        uses_tls = url.scheme == "https" or (proxy and proxy.origin.startswith("https:"))
        _on_connection.set(note_connection)
        with _as_httpx2_errors():
            answer = await self._session.request(
                request.method,
                URL(f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode()}", encoded=True),
                headers=fields,
                skip_auto_headers=None if "Content-Type" in request.headers else ["Content-Type"],
                data=await request.aread() or None,
                allow_redirects=False,
                ssl=_trusted_certificates() if uses_tls else True,
                timeout=aiohttp.ClientTimeout(
                    connect=timeouts["connect"] if proxy else None,  # this one also covers the wait for a tunnel
                    sock_connect=timeouts["connect"],
                    sock_read=timeouts["read"],
                ),
                **options,
            )
        body = _Body(answer, protocols[0])
        reason = {"reason_phrase": (answer.reason or "").encode(errors="replace")}
        response = httpx2.Response(answer.status, headers=answer.raw_headers, stream=body, extensions=reason)
        body.extensions = response.extensions
        return response

    async def _close_with_the_loop(self) -> None:
        """A loop that ends cancels its tasks. aiohttp logs an error for a session that is never closed."""
        async with self._session:
            await asyncio.Event().wait()


class _TunnelRefused(Exception):
    """Its argument is the status that the proxy answered."""


class _Resolver(AbstractResolver):
    def __init__(self, resolve: Resolve) -> None:
        self._resolve = resolve

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_UNSPEC) -> list[ResolveResult]:
        return [
            ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=0)
            for address in await self._resolve(host, port)
        ]

    async def close(self) -> None:
        pass


class _Handler(ResponseHandler):
    """Mends what aiohttp does with bytes that it will not parse."""

    awaits_a_head = False

    def data_received(self, data: bytes) -> None:
        """Parses a head by itself, as a fault drops all that was parsed from one read.

        A write that was answered 204 with a stray body would otherwise lose its status, and have an unknown outcome.
        """
        if self.awaits_a_head:
            head, blank_line, rest = data.partition(b"\r\n\r\n")
            self.awaits_a_head = False
            if blank_line:
                super().data_received(_with_one_length(head) + blank_line)
                if not (data := rest):
                    return
        super().data_received(data)

    def resume_reading(self, resume_parser: bool = True) -> None:
        """aiohttp calls this for each chunk that is taken, and would run its parser each time."""
        if self._reading_paused or self._buffer_paused:
            super().resume_reading(resume_parser)

    def set_exception(self, error: BaseException, *cause: Any) -> None:
        """Also tells the reader of a body that has begun, who would otherwise wait for ever."""
        if isinstance(error, HttpProcessingError) and self._payload is not None and not self._payload.is_eof():
            self._payload.set_exception(error)
        super().set_exception(error, *cause)


def _with_one_length(head: bytes) -> bytes:
    """Drops a Content-Length that is repeated or stands beside a Transfer-Encoding, as some proxies send them.

    HTTP lets a client read both, but aiohttp refuses the response. Two lengths that differ are still refused.
    """
    lengths = _LENGTH.findall(head)
    is_chunked = b"\ntransfer-encoding:" in head.lower()
    if is_chunked or len(set(lengths)) == 1 < len(lengths):
        return _LENGTH.sub(b"", head, count=0 if is_chunked else len(lengths) - 1)
    return head


class _Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._factory = partial(_Handler, loop=asyncio.get_running_loop())  # type: ignore[assignment]

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        assert isinstance(connection.protocol, _Handler)
        connection.protocol.awaits_a_head = True
        _on_connection.get()(connection.protocol)
        return connection


class _Body(httpx2.AsyncByteStream):
    extensions: dict[str, Any]

    def __init__(self, answer: aiohttp.ClientResponse, protocol: ResponseHandler) -> None:
        self._answer, self._protocol = answer, protocol

    async def __aiter__(self) -> AsyncIterator[bytes]:
        content, headers = self._answer.content, self._answer.headers
        with _as_httpx2_errors():
            try:
                while chunk := await content.readany():
                    yield chunk
                    if len(chunk) < TRICKLE and (rest := self.extensions.get("rest")) and (seconds := rest()):
                        await self._leave_unread(seconds)
            except (aiohttp.ClientError, HttpProcessingError):
                yield content._read_nowait(-1)  # aiohttp raises ahead of the bytes that came before the fault
                raise
            # A body with no stated length ends with its connection, and aiohttp takes even a reset for that end.
            is_framed = "Content-Length" in headers or "Transfer-Encoding" in headers
            if not is_framed and isinstance(reset := self._protocol.exception(), aiohttp.ClientOSError):
                raise reset

    async def _leave_unread(self, seconds: float) -> None:
        connection = self._answer.connection  # None once the whole body has come
        if connection and (transport := connection.transport) and not transport.is_closing():
            transport.pause_reading()
            try:
                await asyncio.sleep(seconds)
            finally:
                if not transport.is_closing():
                    transport.resume_reading()

    async def aclose(self) -> None:
        self._answer.close()  # a connection whose body came whole is already back in the pool


@contextmanager
def _as_httpx2_errors() -> Iterator[None]:
    """Only an error in connecting keeps its text, as any other may quote a header."""
    try:
        yield
    except Unavailable as refusal:
        raise httpx2.ConnectError(str(refusal)) from None
    except aiohttp.ClientSSLError as error:
        raise httpx2.ConnectError(str(error.__cause__)) from None
    except aiohttp.ClientHttpProxyError as error:
        raise _TunnelRefused(error.status) from None
    except aiohttp.ClientProxyConnectionError as error:
        raise httpx2.ProxyError(
            t("the proxy at {host}:{port} does not answer", host=error.host, port=error.port)
        ) from None
    except aiohttp.ClientConnectorError as error:
        raise httpx2.ConnectError(t("nothing answers at {host}:{port}", host=error.host, port=error.port)) from None
    except aiohttp.ConnectionTimeoutError:
        raise httpx2.ConnectTimeout("") from None
    except aiohttp.InvalidURL:
        raise httpx2.ConnectError(t("the host is not a valid name or address")) from None
    except aiohttp.SocketTimeoutError:
        raise httpx2.ReadTimeout("") from None
    except (aiohttp.ClientOSError, ConnectionError):
        raise httpx2.ReadError("") from None
    except (aiohttp.ClientError, HttpProcessingError):
        raise httpx2.RemoteProtocolError("") from None
