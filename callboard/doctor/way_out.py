"""Checks of the proxy, and of the certificate authorities that outgoing requests trust."""

import asyncio
import os
import socket
import ssl
from urllib.parse import urlsplit

import httpx2

from callboard.doctor import Problem
from tools.http import egress, proxy
from workflows.models import Workflow
from workflows.runtime.store import plans

MOST_ORIGINS = 20
SECONDS = 15


def authorities() -> str:
    if not (file := os.environ.get("SSL_CERT_FILE")):
        return "The system's authorities are trusted."
    try:
        count = ssl.create_default_context(cafile=file).cert_store_stats()["x509"]
    except OSError as error:
        raise Problem(f"{file} cannot be read ({error.strerror}). SSL_CERT_FILE must name a PEM file.") from None
    return f"Only the {count} in {file} are trusted."


def proxy_server() -> str:
    if not (proxies := proxy.from_environment()):
        return "None is set, so requests go out directly."
    for scheme, each in proxies.by_scheme.items():
        url = urlsplit(each.origin)
        try:
            socket.create_connection((str(url.hostname), url.port or proxy.PORTS[url.scheme]), SECONDS).close()
        except OSError as error:
            reason = error.strerror or "it timed out"
            raise Problem(f"{each.origin} does not answer ({reason}). Correct {scheme.upper()}_PROXY.") from None
    return " ".join(
        f"{scheme}:// goes {f'through {used.origin}' if (used := proxies.by_scheme.get(scheme)) else 'out directly'}."
        for scheme in proxy.PORTS
    )


def through_the_proxy() -> str:
    """Sends HEAD /, with no secret, to the servers of live workflows. Any answer shows that one is reached."""
    proxies, origins = proxy.from_environment(), set[str]()
    assert proxies
    for release_id in Workflow.objects.exclude(live=None).values_list("live", flat=True):
        for plan in plans.of_release(release_id).with_inner():
            origins.update(*(tool.origins for tool in plan.tools.values()))
            origins.update(model.origin for model in plan.models_to_ask.values() if not model.local)
    urls = [url for url in map(httpx2.URL, sorted(origins)) if proxies.choose(url.scheme, url.host, url.port)]
    if not urls:
        return "No live workflow uses the proxy, so its password and its rules were not tried."
    if faults := asyncio.run(_faults(urls[:MOST_ORIGINS])):
        raise Problem(
            f"{' '.join(faults)} Check the proxy's password and rules, or add the host to NO_PROXY. "
            "If it inspects TLS, add its authority to SSL_CERT_FILE."
        )
    return f"The proxy reaches {', '.join(str(url.host) for url in urls[:MOST_ORIGINS])}."


async def _faults(urls: list[httpx2.URL]) -> list[str]:
    async def fault(url: httpx2.URL) -> str | None:
        try:
            await egress.client().head(url, timeout=SECONDS)
        except httpx2.HTTPError as error:
            return f"{url}: {egress.describe(error)}"
        return None

    return [each for each in await asyncio.gather(*map(fault, urls)) if each]
