"""Going out through a proxy. Every name is fake-resolved, and every server is the test's own."""

import asyncio
import json
import os
import ssl
from base64 import b64encode
from contextlib import closing, suppress
from functools import cache

import httpx2
import pytest
import trustme

from callboard.accounts.sso import config as sso_config
from callboard.accounts.sso import provider
from tests.support.processes import free_port
from tests.support.sending import send
from tests.support.tinyproxy import BEHIND, PASSWORD, USER, tinyproxy
from tests.tools.http.test_transport import OK, hang_up, in_a_loop, wire
from tools.http import egress, proxy, transport
from workflows.engine.contract import Exchange
from workflows.engine.history import said
from workflows.engine.model_spec import ModelSpec
from workflows.llm.prompt import ModelFault, Prompt
from workflows.llm.providers import streaming
from workflows.llm.providers.protocols.adapter import Endpoint
from workflows.llm.providers.protocols.chat import Chat

CREDENTIALS = b64encode(f"{USER}:{PASSWORD}".encode()).decode()
NAMES = {"127.0.0.1": ["127.0.0.1"], "mine.test": ["127.0.0.1"], "metadata.test": ["10.0.0.1", "169.254.0.1"]}


@pytest.fixture(autouse=True)
def use(monkeypatch):
    """Sets the proxy for both schemes."""

    async def resolve(host, _):
        if host not in NAMES:
            raise OSError
        return NAMES[host]

    monkeypatch.setattr(egress, "resolve", resolve)
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")})
    return lambda url, **more: os.environ.update(HTTP_PROXY=url, HTTPS_PROXY=url, **more)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with tinyproxy(tmp_path_factory.mktemp("proxy")) as running:
        yield running


@pytest.fixture(params=["http", "https"])
def tls(request, monkeypatch, tmp_path):
    """The context of a server whose certificate is from a private authority, or None for plain HTTP."""
    if request.param == "http":
        return None
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(BEHIND, "127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    os.environ["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
    monkeypatch.setattr(transport, "_trusted_certificates", cache(httpx2.create_ssl_context))
    return context


def behind(server, host=BEHIND):
    return server.url.replace("127.0.0.1", host)


async def write(url, kind="http"):
    config = {"method": "POST", "url": url, "json": {"a": 1}} if kind == "http" else {"url": url, "tool": "refund"}
    result = await asyncio.to_thread(send, {"name": "refund", "kind": kind, "config": config})
    assert PASSWORD not in repr(result)
    assert CREDENTIALS not in repr(result)
    return result


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("", "localhost a.localhost 127.0.0.9 ::1 ::ffff:127.0.0.1 0.0.0.0 host.docker.internal", "a.test 10.0.0.1"),
        ("*", "a.test 10.0.0.1 fd00::1", ""),
        ("corp.test", "corp.test a.b.corp.test CORP.test.", "notcorp.test corp.test.evil.test"),
        (".corp.test", "corp.test a.corp.test", "notcorp.test"),
        ("*.Corp.test", "corp.test a.corp.test", "notcorp.test"),
        (" a.test, b.test c.test,,", "a.test b.test c.test", "d.test"),
        ("a.test:443,b.test:8443,[fd00::1]:443", "a.test fd00::1", "b.test"),
        ("10.0.0.0/8,192.168.1.5,fd00::/8", "10.2.3.4 192.168.1.5 fd00::7", "11.0.0.1 192.168.1.50 fe00::1"),
        ("192.168.*,[fd00::1],fd00::2", "192.168.4.4 fd00::1 fd00::2", "192.169.0.1 fd00::3"),
        ("10.0.0.0/99,:,.,[", "", "10.0.0.1 a.test"),
    ],
)
def test_the_forms_of_no_proxy(use, entry, direct, proxied):
    use("proxy.test:3128", NO_PROXY=entry)
    hosts = f"{direct} {proxied}".split()
    assert [host for host in hosts if proxy.from_environment().choose("https", host, None)] == proxied.split()


def test_each_scheme_has_its_own_proxy_and_small_letters_win():
    assert proxy.from_environment() is None
    os.environ.update(HTTPS_PROXY="http://big.test", https_proxy="me:p%40ss%2F@small.test:8080/", HTTP_PROXY="")
    proxies = proxy.from_environment()
    assert proxies.choose("http", "a.test", None) is None
    assert proxies.choose("https", "a.test", None) == proxy.Proxy(
        "http://small.test:8080", b64encode(b"me:p@ss/").decode()
    )


@pytest.mark.parametrize(
    "url", ["socks5://me:hunter2@p.test", "http://me:hunter2/x@p.test", "me:12#hunter2@p", "http://[hunter2"]
)
def test_a_proxy_that_cannot_be_used_is_refused_without_its_password(use, url):
    use(url)
    with pytest.raises(ValueError, match="HTTP_PROXY must look like") as refused:
        proxy.from_environment()
    assert "hunter2" not in str(refused.value)
    assert refused.value.__context__ is None


@in_a_loop
async def test_a_write_goes_through_a_real_proxy_and_the_server_never_sees_its_password(use, real, tls):
    use(real.url)
    async with wire(OK, tls=tls) as server:
        assert (await write(behind(server) + "/refund?x=1")).value == "ok"
    assert server.requests[0].startswith(b"POST /refund?x=1 ")
    assert server.requests[0].endswith(b'{"a":1}')
    assert b"proxy-authorization" not in server.requests[0].lower()
    assert behind(server).partition("//")[2] in real.log()


@in_a_loop
async def test_reads_follow_one_another_and_share_a_tunnel(use, real, tls):
    use(real.url)
    async with wire(OK, OK, OK, tls=tls) as server:
        assert [(await egress.client().get(behind(server))).text for _ in range(3)] == ["ok"] * 3
    assert server.connections == (1 if tls else 3)


@pytest.mark.parametrize("kind", ["http", "mcp"])
@in_a_loop
async def test_a_write_that_the_proxy_did_not_pass_on_is_not_in_doubt(use, real, tls, kind):
    async with wire(OK, tls=tls) as server:
        nobody = f"{server.url.partition(':')[0]}://{BEHIND}:{free_port()}"
        for through, url, words in [
            (real.url.replace(PASSWORD, "wrong"), behind(server), "wants a valid user and password"),
            (f"127.0.0.1:{real.port}", behind(server), "wants a valid user and password"),
            (real.url, behind(server, "0x7f.1"), "does not allow 0x7f.1"),
            (real.url, nobody, f"could not reach {BEHIND}"),
            (real.url.replace(str(real.port), str(free_port())), behind(server), "does not answer"),
        ]:
            use(through)
            result = await write(url, kind)
            assert words in result.error
            assert not result.in_doubt
    assert not server.requests


@in_a_loop
async def test_a_write_whose_answer_is_lost_behind_the_proxy_is_in_doubt(use, real, tls):
    async def half_a_head(writer):
        writer.write(b"HTTP/1.1 200 OK\r\nContent-")
        writer.close()

    use(real.url)
    for answer in (hang_up, half_a_head):
        async with wire(answer, tls=tls) as server:
            assert (await write(behind(server))).in_doubt
        assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("status", "header", "in_doubt"),
    [
        (502, "Proxy-Status: p; error=connection_refused", False),
        (504, "Proxy-Status: p; error=http_response_timeout", True),
        (503, "X-Squid-Error: ERR_DNS_FAIL 0", False),
        (503, "X-Squid-Error: ERR_WRITE_ERROR 32", True),
        (503, "Server: any", True),
        (403, "Server: any", False),
    ],
)
@in_a_loop
async def test_other_proxies_answers_which_may_quote_the_request(use, status, header, in_doubt):
    page = f"Proxy-Authorization: Basic {CREDENTIALS}"
    async with wire(f"HTTP/1.1 {status} No\r\n{header}\r\nContent-Length: {len(page)}\r\n\r\n{page}".encode()) as mock:
        use(mock.url.replace("//", f"//{USER}:{PASSWORD}@"))
        result = await write("http://shop.test/refund")
    assert (f"HTTP {status}" in result.error, result.in_doubt) == (True, in_doubt)
    assert mock.requests[0].startswith(b"POST http://shop.test/refund ")


@in_a_loop
async def test_a_certificate_from_an_unknown_authority_is_refused_inside_the_tunnel(use, real):
    use(real.url)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert(BEHIND).configure_cert(context)
    async with wire(OK, tls=context) as server:
        result = await write(behind(server))
    assert ("CERTIFICATE_VERIFY_FAILED" in result.error, result.in_doubt, server.requests) == (True, False, [])


@in_a_loop
async def test_a_proxy_that_never_opens_the_tunnel_times_out(use, monkeypatch):
    monkeypatch.setattr(egress, "CONNECT_SECONDS", 0.05)
    async with wire(b"", OK) as mock:
        use(mock.url)
        result = await write("https://shop.test")
    assert (result.error, result.in_doubt) == ("Could not connect: it timed out.", False)


@in_a_loop
async def test_loopback_stays_here_and_link_local_is_refused_before_the_proxy_is_asked(use):
    async with wire(OK) as mock, wire(OK, OK) as server:
        use(mock.url)
        assert (await write(server.url)).value == (await write(behind(server, "mine.test"))).value == "ok"
        for url in ("http://metadata.test", "https://metadata.test."):
            assert "link-local" in (await write(url)).error
    assert mock.connections == 0


@in_a_loop
async def test_a_silent_dns_is_waited_for_once(use, monkeypatch):
    asked = []

    async def resolve(host, _):
        asked.append(host)
        return NAMES.get(host) or await asyncio.Event().wait()

    monkeypatch.setattr(egress, "resolve", resolve)
    monkeypatch.setattr(egress, "LOOK_UP_SECONDS", 0.01)
    async with wire(OK, OK) as mock:
        use(mock.url)
        assert [(await egress.client().get("http://shop.test")).text for _ in range(2)] == ["ok", "ok"]
    assert asked == ["shop.test"]


def answer(body, status=200, kind="application/json"):
    return f"HTTP/1.1 {status} So\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


async def ask(url, exchange):
    adapter = Chat(Endpoint(url, "m", "sk-key"), Prompt("", [], [said("user", "Hi")]), frozenset(), lambda _: None)
    return await streaming.stream(adapter, ModelSpec(name="m", base_url=url, model="m"), exchange)


@in_a_loop
async def test_a_model_is_asked_through_a_real_proxy(use, real, tls):
    use(real.url)
    chunk = json.dumps({"choices": [{"index": 0, "delta": {"content": "Hello."}, "finish_reason": "stop"}]})
    reply = answer(f"data: {chunk}\n\ndata: [DONE]\n\n", kind="text/event-stream")
    async with wire(reply, reply, tls=tls) as server:
        assert [(await ask(behind(server) + "/v1", Exchange()))["text"] for _ in range(2)] == ["Hello."] * 2
    sent = server.requests[1]
    assert sent.startswith(b"POST /v1/chat/completions ")
    assert (b"Bearer sk-key" in sent, b"proxy-authorization" in sent.lower()) == (True, False)


@pytest.mark.parametrize(("status", "words"), [(407, "wants a valid user and password"), (502, "[secret]")])
@in_a_loop
async def test_a_models_error_leaves_out_the_proxys_password(use, status, words):
    async with wire(answer(f"Basic {CREDENTIALS}", status, "text/plain")) as mock:
        use(mock.url.replace("//", f"//{USER}:{PASSWORD}@"))
        with pytest.raises(ModelFault) as fault:
            await ask("http://model.test/v1", exchange := Exchange())
    told = f"{fault.value.record} {exchange.raw}"
    assert (words in told, CREDENTIALS in told) == (True, False)


@pytest.mark.parametrize("tls", ["https"], indirect=True)
@pytest.mark.parametrize("scheme", ["http", "https"])
@in_a_loop
async def test_the_proxy_itself_may_be_reached_by_tls(use, real, tls, scheme):
    async def pipe(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)

    async def to_the_real_one(reader, writer):
        answers, onward = await asyncio.open_connection("127.0.0.1", real.port)
        await asyncio.gather(pipe(reader, onward), pipe(answers, writer))

    front = await asyncio.start_server(to_the_real_one, "127.0.0.1", 0, ssl=tls)
    use(f"https://{USER}:{PASSWORD}@127.0.0.1:{front.sockets[0].getsockname()[1]}")
    with closing(front):
        async with wire(OK, tls=tls if scheme == "https" else None) as server:
            assert (await write(behind(server))).value == "ok"


@pytest.mark.parametrize("scheme", ["http", "https"])
@in_a_loop
async def test_a_proxy_that_hangs_up_leaves_a_write_in_doubt_only_if_it_had_the_request(use, scheme):
    async with wire(hang_up) as mock:
        use(mock.url)
        result = await write(f"{scheme}://shop.test/refund")
    assert (bool(result.error), result.in_doubt, len(mock.requests)) == (True, scheme == "http", 1)


@pytest.mark.parametrize("tls", ["https"], indirect=True)
@in_a_loop
async def test_sign_in_finds_its_provider_through_the_proxy(use, real, tls):
    use(real.url)
    async with wire(tls=tls) as server:
        issuer = behind(server)
        endpoints = dict.fromkeys(("authorization_endpoint", "token_endpoint", "jwks_uri"), f"{issuer}/x")
        server.answers.append(answer(json.dumps({"issuer": issuer} | endpoints)))
        given = {"ISSUER": issuer, "CLIENT_ID": "callboard", "GROUPS": "it=admin"}
        settings = sso_config.read({sso_config.PREFIX + name: value for name, value in given.items()})
        asked = await provider.request(settings, "http://127.0.0.1/back", afresh=False)
    assert (asked["url"].startswith(f"{issuer}/x?"), issuer.partition("//")[2] in real.log()) == (True, True)
