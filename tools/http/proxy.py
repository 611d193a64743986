"""The company's proxy, as HTTP_PROXY, HTTPS_PROXY and NO_PROXY describe it, and which hosts it is used for."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import unquote_to_bytes, urlsplit

PORTS = {"http": 80, "https": 443}
_NO_PORT = -1

# From a container, the last of these is the machine that it runs on. No proxy could find it.
_THIS_MACHINE = ("localhost", "host.docker.internal")
# The addresses that boto3, the OpenTelemetry exporter and huggingface_hub connect to with clients of their own.
_LIBRARIES_ENDPOINTS = (
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
    "HF_ENDPOINT",
)


@dataclass(frozen=True)
class Proxy:
    origin: str  # it has no user or password, so it may be shown
    credentials: str = field(default="", repr=False)  # as Basic authentication writes them

    @property
    def headers(self) -> dict[str, str]:
        return {"Proxy-Authorization": f"Basic {self.credentials}"} if self.credentials else {}


@dataclass(frozen=True)
class Proxies:
    by_scheme: dict[str, Proxy]
    exceptions: tuple[str, ...]  # the entries of NO_PROXY

    def choose(self, scheme: str, host: str, port: int | None) -> Proxy | None:
        """The proxy for an address as it is written, or None to connect directly."""
        host, port = host.lower().rstrip("."), port or PORTS.get(scheme)
        if is_loopback(host) or any(_covers(entry, host, port) for entry in (*_THIS_MACHINE, *self.exceptions)):
            return None
        return self.by_scheme.get(scheme)


def from_environment() -> Proxies | None:
    """None if no proxy is set. Raises ValueError, which never quotes a variable, as that may hold a password."""
    # As in curl, the name in small letters wins.
    names = {
        scheme: f"{scheme}_proxy" if os.environ.get(f"{scheme}_proxy") else f"{scheme.upper()}_PROXY"
        for scheme in PORTS
    }
    by_scheme = {scheme: _read(name) for scheme, name in names.items() if os.environ.get(name, "").strip()}
    listed = f"{os.environ.get('no_proxy', '')} {os.environ.get('NO_PROXY', '')}"
    return Proxies(by_scheme, tuple(dict.fromkeys(listed.lower().replace(",", " ").split()))) if by_scheme else None


def _read(variable: str) -> Proxy:
    text = os.environ[variable].strip()
    with suppress(ValueError):
        url = urlsplit(text if "://" in text else f"http://{text}")
        if (
            url.scheme in PORTS
            and url.hostname
            and url.port != 0
            and not (url.path.strip("/") or url.query or url.fragment)
        ):
            sign_in = unquote_to_bytes(f"{url.username}:{url.password or ''}") if url.username else b""
            return Proxy(f"{url.scheme}://{url.netloc.rpartition('@')[2]}", b64encode(sign_in).decode())
    raise ValueError(
        f"{variable} must look like http://proxy.example.com:3128 or http://user:password@proxy.example.com:3128. "
        "In a password, write / as %2F, ? as %3F and # as %23. SOCKS is not supported."
    )


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return False
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return address.is_loopback or address.is_unspecified


def _covers(entry: str, host: str, port: int | None) -> bool:
    """Whether an entry of NO_PROXY names this host: as itself, a domain above it, a range or a pattern."""
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]{1,5})", entry):
        if int(with_port[2]) != port:
            return False
        entry = with_port[1]
    entry = entry.strip("[]").removeprefix("*.").strip(".")
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    return fnmatchcase(host, entry) or fnmatchcase(host, f"*.{entry}")


def tell_libraries() -> None:
    """Makes the libraries that have their own HTTP clients follow the same rules, through the variables that they read.

    They find the proxy by themselves, but each reads NO_PROXY in its own way, and none spares loopback.
    """
    if authorities := os.environ.get("SSL_CERT_FILE"):
        os.environ.setdefault("AWS_CA_BUNDLE", authorities)
        os.environ.setdefault("OTEL_EXPORTER_OTLP_CERTIFICATE", authorities)
    if not (proxies := from_environment()):
        return
    endpoints = [urlsplit(os.environ.get(name, "")) for name in _LIBRARIES_ENDPOINTS]
    direct = [  # the host by itself where no port is proxied, as `requests` ignores an IP address that has a port
        entry
        for url in endpoints
        if url.hostname and url.scheme in proxies.by_scheme
        for entry, port in ((url.netloc.rpartition("@")[2], url.port), (url.hostname, _NO_PORT))
        if not proxies.choose(url.scheme, url.hostname, port)
    ]
    entries = ["*"] if "*" in proxies.exceptions else dict.fromkeys([*proxies.exceptions, *direct])
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(entries)
