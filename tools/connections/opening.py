"""Opens a connection. The MCP SDK is large and slow to import, so it is loaded only when one is needed."""

import asyncio
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from tools.connections.service import Records, Service

if TYPE_CHECKING:
    from tools.connections.client import Connection


async def connection(
    service: Service, records: Records, secrets: dict[str, str], conceal: Callable[[str], None] = lambda _: None
) -> "Connection":
    client = await asyncio.to_thread(import_module, "tools.connections.client")
    opened: Connection = client.Connection(service, records, secrets, conceal)
    return opened
