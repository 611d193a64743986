"""What a user may spend on a workflow. The live release's limits hold at once, in older conversations too."""

from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from uuid import UUID

from django.utils.crypto import salted_hmac

from tools.base.errors import TooMany
from tools.base.phrases import t
from workflows.actions.principals import Principal
from workflows.engine.graph import Graph
from workflows.models import Conversation
from workflows.runtime.store import budgets, rates

VISITORS_MESSAGES = "20/minute, 200/day"
VISITORS_DAILY_TOKENS = 2_000_000
# The limit for one network address across all chats, because a visitor can always ask for a new identity.
ONE_ADDRESS = "30/minute, 1000/day"


@dataclass(frozen=True)
class Allowance:
    budget: int | None  # the workflow's daily tokens, which the run has to keep to
    # Whose share of the budget is used. Only visitors have shares, as a server may do all its work as one user.
    spender: str
    rates: list[rates.Rate]

    def spend(self) -> None:
        """Counts one message, or raises TooMany. It waits for Redis, so call it outside any transaction."""
        if reached := rates.spend_all(self.rates):
            raise TooMany(t("Too many messages: the limit is {limit}.", limit=reached.limit))


def allowance(
    principal: Principal, workflow_id: int, graph: Graph, user_id: str, conversation_id: UUID | None = None
) -> Allowance:
    """Raises TooMany when the day's tokens are spent, unless staff have the conversation: they need none."""
    is_visitor, address = principal.visitor is not None, address_of(principal)
    budget = graph.limits.daily_tokens or (VISITORS_DAILY_TOKENS if is_visitor else None)
    spender = budgets.spender(address, user_id) if is_visitor else budgets.EVERYONE
    reason = budget and budgets.obstacle(graph.slug, budget, spender)
    if reason and not (conversation_id and Conversation.objects.filter(id=conversation_id, with_staff=True).exists()):
        raise TooMany(reason)
    limit = graph.limits.messages or (VISITORS_MESSAGES if is_visitor else None)
    own = rates.for_a_user(limit, messages_to(workflow_id), user_id or principal.name, address) if limit else []
    return Allowance(budget, spender, [*own, rates.Rate(ONE_ADDRESS, ("visitor", address))] if address else own)


def messages_to(workflow_id: int) -> tuple[str, str]:
    """The key under which a workflow's messages are counted.

    It uses the id, as another workflow may take the slug later.
    """
    return "messages", str(workflow_id)


def address_of(principal: Principal) -> str:
    """A keyed hash of an anonymous visitor's network address. Blank for any other principal."""
    if not principal.visitor or not principal.visitor.is_anonymous:
        return ""
    address = principal.visitor.address
    with suppress(ValueError):
        if isinstance(parsed := ip_address(address), IPv6Address):  # one household can use any address of its /64
            address = str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return salted_hmac("callboard.address", address, algorithm="sha256").hexdigest()
