"""The worker calls that speak to an OAuth provider for a person: beginning a consent, finishing it, and revoking it."""

import asyncio
import logging
from collections.abc import Awaitable
from typing import TYPE_CHECKING, TypeVar

from tools.base.errors import Failure
from tools.base.phrases import t
from tools.base.values import Json
from tools.connections import opening
from tools.connections.service import Records, Service, Standing
from tools.http import egress
from tools.templating import templates
from workflows.runtime.store import connections
from workflows.runtime.worker.probes import ProbeServices
from workflows.runtime.worker.worker_calls import worker_call

if TYPE_CHECKING:
    from tools.connections.client import Connection

logger = logging.getLogger(__name__)

SECONDS = 45

Answer = TypeVar("Answer")


@worker_call
async def begin_consent(order: Json) -> Json:
    return await _in_time((await _connection(order)).begin(order["site"], order["browser"], order["challenge"]))


@worker_call
async def finish_consent(order: Json) -> Json:
    await _in_time((await _connection(order)).finish(order["callback_url"], order["browser"]))


@worker_call
async def revoke_tokens(orders: Json) -> Json:
    """The tokens are already deleted here, so a provider that cannot be told is only logged."""

    async def revoke(order: Json) -> None:
        try:
            await _in_time((await _connection(order, _Deleted(order))).revoke())
        except Failure as failure:
            logger.warning("Tokens were deleted, but could not be revoked: %s", failure)

    await asyncio.gather(*map(revoke, orders))


async def _connection(order: Json, records: Records | None = None) -> "Connection":
    service = Service(**order["service"])
    names = templates.fields_used([service.client_id, service.client_secret], "secrets")
    origins = {name: {egress.origin_of(service.url), *service.further_origins(name)} for name in names}
    keyring = await ProbeServices(order.get("secrets", {}), *set().union(*origins.values())).keyring(names)
    records = records or connections.Records(connections.Holder(**order["holder"]), service)
    return await opening.connection(service, records, keyring.reveal_for(origins))


async def _in_time(work: Awaitable[Answer]) -> Answer:
    try:
        async with asyncio.timeout(SECONDS):
            return await work
    except TimeoutError:
        raise Failure(t("The service gave no answer in {seconds} seconds.", seconds=SECONDS)) from None


class _Deleted:
    """Stands in for a connection's record that is no longer in SQL."""

    def __init__(self, order: Json) -> None:
        self.holder = connections.Holder(**order["holder"]).digest
        self._value: str | None = order["value"]

    async def get(self, key: str) -> str | None:
        return self._value

    async def replace(
        self, key: str, expected: str | None, value: str | None, seconds: int | None, standing: Standing | None
    ) -> bool:
        self._value = value
        return True
