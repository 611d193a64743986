"""Asking an MCP server which tools it has, so that an admin can pick from them."""

from dataclasses import asdict

from tools import credentials, secrets
from tools.base.values import Json
from tools.importing import mcp
from tools.importing.sources import Candidate, Source
from tools.mcp.address import ServerAddress
from workflows.actions import library, sources, typed_addresses
from workflows.runtime.store.connections import Holder
from workflows.runtime.worker import probes, worker_calls

_SIGN_IN = ("token", "connect", "issuer", "client_id", "client_secret", "scope", "service_name")


def server_as_typed(written: dict[str, Json], prefix: str = "") -> tuple[ServerAddress, dict[str, str]]:
    """Returns the server's address without its credentials, and the secrets to store when its tools are imported.

    A credential that is already stored for this server keeps its secret's name. If no token was typed, the token of the
    last import is used.
    """
    given = written | {"url": typed_addresses.filled_in(written.get("url", ""))}
    address = library.checked(ServerAddress, {name: value for name, value in given.items() if value})
    if not address.url:
        return address, {}
    config, stored = address.as_written(), secrets.keyring((), [str(address.origin())])
    for each in sources.earlier(source_of(address, prefix, typed_url(written)), ())[:1]:
        config = _still_meant(each.source.credentials, config) | config
    typed = credentials.take_out(config, ())[1].values()
    same = {
        name for name, value in stored.values.items() if value in typed and address.origin() in stored.origins[name]
    }
    config, unsaved = credentials.take_out(config, library.secret_names() - same)
    return library.checked(ServerAddress, config), unsaved


def _still_meant(earlier: dict[str, str], config: dict[str, Json]) -> dict[str, str]:
    """The last import's token or client secret, unless the server is now signed in to in another way."""
    is_the_same_client = all(earlier.get(name) == config.get(name) for name in ("issuer", "client_id"))
    wanted = {"token": not (config.get("connect") or config.get("client_id")), "client_secret": is_the_same_client}
    return {name: value for name, value in earlier.items() if wanted.get(name)}


def typed_url(written: dict[str, Json]) -> dict[str, str]:
    """The server's URL with its variables' values, and as it was typed. Its query may hold a credential."""
    url = written.get("url", "").partition("?")[0]
    return {typed_addresses.filled_in(url): url}


def source_of(address: ServerAddress, prefix: str, url: dict[str, str]) -> Source:
    where = typed_addresses.as_typed(address.url, url) if address.url else str(address.server)
    sign_in = {name: value for name in _SIGN_IN if (value := getattr(address, name))}
    return Source(kind="mcp", title=where.partition("?")[0], address=where, prefix=prefix, credentials=sign_in)


def discover(address: ServerAddress, unsaved: dict[str, str], holder: Holder | None = None) -> list[Candidate]:
    """Has a worker list the server's tools, and stores nothing. `holder` is whose own account it may use."""
    order = {"address": address.as_written(), "secrets": unsaved, "holder": holder and asdict(holder)}
    return mcp.from_listing(address, worker_calls.send(probes.list_mcp_tools, order, probes.DISCOVER_SECONDS))
