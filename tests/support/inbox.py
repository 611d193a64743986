"""Conversations that wait for staff, and the Inbox as an agent reads it."""

from tests.support.bundles import node, refund, workflow

PAY = node("pay", "tool", tool="refund", arguments={"order": "{{ message }}", "amount": 20})


def front_desk(**fields):
    """Hands every message over."""
    back = node("back", "reply", text="The assistant is back.")
    return workflow(node("person", "handoff", reason="Wants a person"), back, **fields)


def refund_desk(backend, **fields):
    """Asks staff to approve a refund of the order that the message names."""
    return workflow(PAY, tools=[refund(backend, confirm="staff", title="Refund {{ args.order }}")], **fields)


def at(run, path=""):
    return f"/inbox/{run['conversation_id']}{path}"


def listed(member, slug, **filters):
    return member.ok("GET", "/inbox", workflow=slug, **filters)["rows"]


def reply(member, run, text="I am here."):
    return member.ask("POST", at(run, "/messages"), {"text": text})


def decide(member, run, decision, **fields):
    body = {"id": run["pending"][0]["id"], "decision": decision, **fields}
    return member.ask("POST", f"/runs/{run['id']}/decisions", body)
