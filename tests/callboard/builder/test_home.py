"""The home page's first steps and activity."""

from django.db.models import F

from tests.support.backend import as_json
from tests.support.bundles import LOOK_UP, REFUND, find_order, model, node, refund, workflow
from tests.support.members import new_member
from tests.support.processes import eventually
from workflows.models import RunFigures
from workflows.monitoring.activity import DAY


def done(member):
    return {name for name, value in member.ok("GET", "/first-steps").items() if value is True}


def test_the_steps_follow_what_was_really_done(server, admin, backend):
    admin.publish(workflow(models=[model(backend)]))
    member = new_member(server, "builder", [])
    assert (done(member), member.ok("GET", "/first-steps")["workflow"]) == ({"has_a_model"}, None)

    slug = member.ok("POST", "/workflows", {"name": "First", "like": workflow(node("end", "end"))["workflows"][0]})
    assert (done(member), member.ok("GET", "/first-steps")["workflow"]) == ({"has_a_model", "has_a_workflow"}, slug)
    member.ok("POST", f"/workflows/{slug}/release", {"revision": 0})
    assert "has_shared" not in done(member)  # nobody can open it yet
    admin.run(slug)
    assert done(member) == {"has_a_model", "has_a_workflow", "has_shared"}


def test_hiding_the_steps_is_each_persons_own(server, staff):
    member = new_member(server, "builder")
    for is_hidden in (True, True, False):
        member.ok("PUT", "/first-steps", {"is_hidden": is_hidden})
        assert ["is_hidden" in done(each) for each in (member, staff.builder)] == [is_hidden, False]


def test_activity_counts_real_runs_by_day_and_recent_failures(admin, staff, backend):
    looking = node("look", "tool", tool=LOOK_UP[0], arguments=LOOK_UP[1])
    slug = admin.publish(workflow(looking, tools=[find_order(backend)]))
    assert slug not in staff.viewer.ok("GET", "/activity")
    backend.answers = [as_json({}, 400)] * 3
    runs = [admin.run(slug) for _ in range(4)]
    eventually(lambda: RunFigures.objects.filter(release__workflow__slug=slug).count() == 4)
    for run, days in zip(runs, (8, 2), strict=False):
        RunFigures.objects.filter(run=run["id"]).update(began=F("began") - days * DAY)
    found = staff.viewer.ok("GET", "/activity")[slug]
    assert (found["runs"], found["failed"], found["waiting"]) == ([0, 0, 0, 0, 1, 0, 2], 1, 0)


def test_approvals_and_hand_overs_count_while_they_wait(admin, staff, backend):
    paying = node("pay", "tool", tool=REFUND[0], arguments=REFUND[1])
    for bundle in (workflow(paying, tools=[refund(backend, confirm="staff")]), workflow(node("staff", "handoff"))):
        run = admin.run(slug := admin.publish(bundle))
        assert staff.viewer.ok("GET", "/activity")[slug]["waiting"] == 1
        admin.cancel(run)
        eventually(lambda slug=slug: not staff.viewer.ok("GET", "/activity").get(slug, {}).get("waiting"))
