"""The services that a worker passes to kinds of tools and of nodes."""

from collections.abc import Collection

from tools import secrets
from tools.apps import installation
from tools.base.languages import Notify
from tools.base.passages import Passage
from tools.base.phrases import t
from tools.base.values import Json
from tools.connections.service import NotConnected, Records, Service
from tools.keyring import Keyring
from tools.masking import NO_MASK
from tools.passages import Numbering
from tools.sandbox import pool
from tools.services import Services
from workflows.engine.plan import Plan
from workflows.files.conversation_files import ConversationFiles
from workflows.knowledge import search
from workflows.models import Run
from workflows.runtime.store import connections, database
from workflows.runtime.store.connections import Holder


class WorkerServices(Services):
    def __init__(self, address: str = "") -> None:
        """`address` is the network address of an anonymous visitor."""
        self.installation = installation()
        self.mask = NO_MASK
        self.files = ConversationFiles(None, NO_MASK)
        self.numbering = Numbering()
        self.holder: Holder | None = None  # whose own accounts the calls may use, outside a run
        self._address = address

    async def oauth_records(self, service: Service) -> Records:
        if not (holder := await self._own_holder() if service.account == "user" else connections.EVERYONE):
            raise NotConnected(
                t("This needs the user's own account at {name}, and there is no signed-in user.", name=service.name)
            )
        return connections.Records(holder, service)

    async def _own_holder(self) -> Holder | None:
        return self.holder

    async def keyring(self, names: Collection[str], origins: Collection[str] = ()) -> Keyring:
        return await database.patiently(secrets.keyring, names, origins) if names else Keyring()

    async def search(self, base: str, query: str, limit: int, user: dict[str, Json]) -> list[Passage]:
        return (await search.search(base, query, limit, user))["passages"]

    async def current(self, versions: Collection[int], user: dict[str, Json]) -> set[int]:
        return await database.patiently(search.still_visible, versions, user)

    async def run_code(self, code: str, arguments: dict[str, Json], seconds: float, user: Json, notify: Notify) -> Json:
        # All visitors at one address share the sandbox as one user, because anyone can get a new anonymous identity.
        # Runs that name no user get one share for each piece of code.
        return await pool.run(code, arguments, seconds, self._address or str(user.get("id") or code), notify)


class RunServices(WorkerServices):
    """Also blanks the secrets that a call does not send, but that its run or its release has sent before."""

    def __init__(self, plan: Plan, address: str, run: Run | None = None) -> None:
        super().__init__(address)
        self.mask = plan.mask
        self._plan, self._run = plan, run
        self._loaded: set[str] = set()  # only for blanking: what is sent is always read afresh

    async def keyring(self, names: Collection[str], origins: Collection[str] = ()) -> Keyring:
        # A server can repeat to one tool what another has sent it, as in a list of its latest requests.
        known_there = {name for origin in origins for name in self._plan.secrets_sent_to.get(origin, ())}
        keyring = await super().keyring({*names, *known_there}, origins)
        self._loaded.update(keyring.values.values())
        keyring.others = self._loaded
        return keyring

    async def _own_holder(self) -> Holder | None:
        return await database.patiently(connections.holder_in, self._run) if self._run else None
