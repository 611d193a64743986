"""What a user may spend on a workflow. The live release's limits hold at once, in older conversations too."""

from tools.errors import TooMany
from workflows.actions.callers import Caller
from workflows.engine.graph import Graph
from workflows.runtime import budgets, rates

VISITORS_MESSAGES = "20/minute, 200/day"
VISITORS_DAILY_TOKENS = 2_000_000
ONE_ADDRESS = "30/minute, 1000/day"  # as a visitor can always ask for a new identity


def admit(caller: Caller, graph: Graph, user_id: str) -> int | None:
    """Counts one message, or raises TooMany. Returns the token budget that its run has to keep to."""
    is_visitor = caller.visitor is not None
    rate = graph.limits.messages or (VISITORS_MESSAGES if is_visitor else None)
    budget = graph.limits.daily_tokens or (VISITORS_DAILY_TOKENS if is_visitor else None)
    if budget and budgets.is_spent(graph.slug, budget):
        raise TooMany(budgets.SPENT)
    if rate and not rates.spend(rate, "messages", graph.slug, user_id or caller.name):
        raise TooMany(f"Too many messages: the limit is {rate}.")
    if (
        caller.visitor
        and caller.visitor.is_anonymous
        and not rates.spend(ONE_ADDRESS, "visitor", caller.visitor.address)
    ):
        raise TooMany(f"Too many messages: the limit is {ONE_ADDRESS}.")
    return budget
