"""Runs whose figures are known beforehand."""

from datetime import timedelta

from django.utils import timezone

from tests.support.backend import as_json, calls, says, streamed
from tests.support.bundles import LOOK_UP, REFUND, assistant, find_order, refund

PRICES = {"input_price": 1000, "output_price": 2000}
WRONG_KEY = as_json({"error": {"message": "Incorrect API key."}}, 401)


def counted(reply):
    """At PRICES it costs 0.12."""
    return streamed(*reply.parts[:-1], {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def shop(backend):
    return assistant(backend, find_order(backend), refund(backend, confirm=False), model_fields=PRICES)


def play_four_runs(admin, backend, slug):
    """In three conversations, with six replies from the model. A seventh is left for resuming the last run."""
    bad_refund = ("refund", {"order": "X7", "amount": -1})
    replies = [says("Hi."), calls(bad_refund), calls(REFUND), says("Done."), calls(LOOK_UP), says("No."), says("Bye.")]
    backend.script = [*map(counted, replies[:6]), WRONG_KEY, counted(replies[6])]
    backend.answers = [as_json({"ok": True}), as_json("Gone", 404)]
    plain, corrected = admin.run(slug, "Plain"), admin.run(slug, "Corrected")
    erring, failed = admin.reply(corrected, "Erring"), admin.run(slug, "Failing")
    admin.ok("PUT", f"/runs/{plain['id']}/feedback", json={"rating": "up"})
    admin.ok("PUT", f"/runs/{erring['id']}/feedback", json={"rating": "down"})
    return plain, corrected, erring, failed


def dashboard(member, slug, **filters):
    since = (timezone.now() - timedelta(hours=3)).isoformat()
    return member.ok("GET", "/dashboard", **{"workflow": slug, "since": since} | filters)
