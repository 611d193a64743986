"""What kinds of tools and of nodes may use beyond their own config.

Kinds import neither Django nor settings. The worker passes them a `Services` with each call, so a kind that needs
storage gets it by a method here, which workflows/runtime/replay/services.py implements.
"""

from collections.abc import Collection
from typing import Protocol

from tools.base.installation import Installation
from tools.base.languages import Notify
from tools.base.passages import Passage
from tools.base.values import Json
from tools.connections.service import Records, Service
from tools.files import Files
from tools.keyring import Keyring
from tools.masking import Mask
from tools.passages import Numbering


class Services(Protocol):
    installation: Installation
    files: Files
    mask: Mask  # what the run's workflow keeps out of results
    numbering: Numbering  # of the passages that the run's conversation is shown

    async def keyring(self, names: Collection[str], origins: Collection[str] = ()) -> Keyring:
        """The present values of the named secrets, and of those that an answer from these origins could repeat."""

    async def oauth_records(self, service: Service) -> Records:
        """Where the tokens are that this call may use at the service. Raises NotConnected if it can have none."""

    async def search(self, base: str, query: str, limit: int, user: dict[str, Json]) -> list[Passage]:
        """The passages of a knowledge base that this user may see, the best first. Raises Failure."""

    async def current(self, versions: Collection[int], user: dict[str, Json]) -> set[int]:
        """Those of these versions of documents that a search could still find for this user."""

    async def run_code(self, code: str, arguments: dict[str, Json], seconds: float, user: Json, notify: Notify) -> Json:
        """Calls the code's `main` in the sandbox. Raises TimeoutError once it has run for `seconds`."""
