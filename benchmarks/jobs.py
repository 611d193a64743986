"""The workflows that are measured."""

from itertools import pairwise
from typing import Any

from benchmarks.provider import Provider
from tests.support.bundles import LOOK_UP, assistant, find_order, http_tool, node, parameters, workflow

Bundle = dict[str, Any]

DESCRIPTION = "Finds out where an order is."


def order_assistant(provider: Provider, *, result_bytes: int = 0, tools: int = 1, **config: Any) -> Bundle:
    """Its turn is two streamed replies, the second of 20 chunks, and one HTTP call between them."""
    query = {"query": {"bytes": result_bytes}} if result_bytes else {}
    schema = parameters(customer={"type": "string"}, year={"type": "integer", "minimum": 2000})
    others = [
        http_tool(provider, f"report_{number}", description=f"Reads report {number}.", effect="read", parameters=schema)
        for number in range(1, tools)
    ]
    return assistant(provider, find_order(provider, description=DESCRIPTION, config=query), *others, **config)


def chain_of_conditions(length: int) -> Bundle:
    """The cheapest node that does something: it tests the message, and is no step in the journal."""
    case = {"port": "yes", "all": [{"left": "{{ message }}", "op": "contains", "right": "order"}]}
    nodes = [node(f"n{number}", "branch", cases=[case]) for number in range(length)]
    edges = [(source["id"], "yes", target["id"]) for source, target in pairwise(nodes)]
    return workflow(*nodes, edges=[("start", "n0"), *edges])


def chain_of_variables(length: int) -> Bundle:
    return workflow(*(node(f"n{number}", "set", values={"last": "{{ message }}"}) for number in range(length)))


def chain_of_requests(provider: Provider, length: int) -> Bundle:
    """Each node calls an HTTP read tool, which is a step in the journal."""
    name, arguments = LOOK_UP
    nodes = [node(f"n{number}", "tool", tool=name, arguments=arguments) for number in range(length)]
    return workflow(*nodes, tools=[find_order(provider)])
