"""Asking an MCP server which tools it has, so that an admin can pick from them."""

from tools import credentials
from tools.mcp import candidates
from tools.mcp.address import ServerAddress
from tools.sources import Candidate
from tools.values import Json
from workflows.actions import library
from workflows.runtime import errands, trials


def server_as_typed(written: dict[str, Json]) -> tuple[ServerAddress, dict[str, str]]:
    """The address with no credential left in it, and the secrets to store along with any of its tools."""
    address = library.checked(ServerAddress, {name: value for name, value in written.items() if value})
    if not address.url:
        return address, {}
    config, unsaved = credentials.take_out(address.as_written(), library.secret_names())
    return library.checked(ServerAddress, config), unsaved


def discover(written: dict[str, Json]) -> list[Candidate]:
    """Stores nothing. The tools refer to a typed credential by the name that `server_as_typed` gives it."""
    address, unsaved = server_as_typed(written)
    order = {"address": address.as_written(), "secrets": unsaved}
    return candidates.from_listing(address, errands.send(trials.list_mcp_tools, order, trials.DISCOVER_SECONDS))
