"""The share of conversations that needed no person, and the time to staff's first answer."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from tests.support.bundles import node, workflow
from tests.support.inbox import at, front_desk, refund_desk, reply
from workflows.models import Handover


def figures_of(staff, slug):
    since = (timezone.now() - timedelta(days=1)).isoformat()
    return staff.viewer.ok("GET", "/dashboard", workflow=slug, since=since)["staff"]


def test_each_conversation_counts_once_and_only_asked_for_hand_overs_are_timed(admin, staff, backend):
    slug = admin.publish(workflow(node("hello", "reply", text="Hello.")))
    assert figures_of(staff, slug)["without_staff"] == {"count": 0, "of": 0}
    admin.reply(admin.run(slug))
    reply(staff.agent, stepped_into := admin.run(slug))
    admin.run(slug, shadow=True)
    admin.publish(refund_desk(backend, slug=slug))
    admin.decide(admin.run(slug, "X7"), "approve")
    undecided = admin.run(slug, "Y8")
    admin.publish(front_desk(slug=slug))
    answered, waiting = admin.run(slug), admin.run(slug)
    reply(staff.agent, answered)
    Handover.objects.filter(run=answered["id"]).update(started_at=F("answered_at") - timedelta(seconds=90))
    reply(staff.agent, answered, "A second reply changes nothing.")
    assert figures_of(staff, slug) == {
        "without_staff": {"count": 1, "of": 6},
        "first_answer_p50": 90,
        "first_answer_p95": 90,
        "unanswered": {"count": 0, "of": 1},
    }
    admin.cancel(undecided)
    for run in (stepped_into, answered, waiting):
        staff.agent.ok("POST", at(run, "/hand-back"))
