"""Two members of staff never answer at once."""

from concurrent.futures import ThreadPoolExecutor

from django.utils import timezone

from tests.support.conversations import said_in
from tests.support.inbox import at, decide, front_desk, listed, reply
from workflows.models import AuditEntry, InboxClaim


def owner_of(member, run):
    return listed(member, run["slug"])[0]["claimed_by"]


def test_of_two_replies_at_once_only_one_is_sent(admin, staff, colleague):
    slug = admin.publish(front_desk())
    for _ in range(5):
        run = admin.run(slug)
        with ThreadPoolExecutor() as threads:
            answers = list(threads.map(reply, (staff.agent, colleague), (run, run)))
        assert sorted(each.status_code for each in answers) == [204, 409]
        assert [author for author, _ in said_in(admin, run)] == ["user", "staff"]
        (staff.agent if answers[0].is_success else colleague).ok("POST", at(run, "/hand-back"))


def test_a_claim_keeps_others_from_all_but_notes_until_it_is_released(admin, staff, colleague, handed_over):
    staff.agent.ok("PUT", at(handed_over, "/claim"), {})
    tries = [("POST", "/messages", {"text": "Hi"}), ("POST", "/hand-back", None), ("POST", "/step-in", None)]
    for method, path, body in [*tries, ("PUT", "/claim", {}), ("DELETE", "/claim", None)]:
        status, error = colleague.refusal(method, at(handed_over, path), body)
        assert (status, staff.agent.email in error) == (409, True)
    by_a_bridge = admin.http.post(f"/conversations/{handed_over['conversation_id']}/messages", json={"text": "Hi"})
    assert by_a_bridge.status_code == 409
    colleague.ok("POST", at(handed_over, "/notes"), {"text": "She called yesterday."})
    staff.agent.ok("DELETE", at(handed_over, "/claim"))
    assert reply(colleague, handed_over).is_success
    assert owner_of(colleague, handed_over) == colleague.email
    colleague.ok("DELETE", at(handed_over, "/claim"))


def test_taking_over_names_the_owner_and_is_logged(staff, colleague, handed_over):
    reply(staff.agent, handed_over)
    assert colleague.refusal("PUT", at(handed_over, "/claim"), {"taken_from": staff.admin.email})[0] == 409
    for _ in range(2):
        colleague.ok("PUT", at(handed_over, "/claim"), {"taken_from": staff.agent.email})
    assert reply(staff.agent, handed_over).status_code == 409
    [entry] = AuditEntry.objects.filter(action="claim.taken_over", subject=handed_over["slug"])
    assert (entry.actor, entry.details["owner"]) == (colleague.email, staff.agent.email)
    colleague.ok("POST", at(handed_over, "/hand-back"))
    assert staff.agent.ok("GET", at(handed_over))["claim"] is None


def test_an_abandoned_claim_lapses_and_its_item_counts_again(staff, colleague, handed_over):
    def counts():
        return [member.ok("GET", "/inbox/news")["count"] for member in (staff.agent, colleague)]

    before = counts()
    staff.agent.ok("PUT", at(handed_over, "/claim"), {})
    assert counts() == [before[0], before[1] - 1]
    InboxClaim.objects.filter(conversation=handed_over["conversation_id"]).update(until=timezone.now())
    assert (counts(), owner_of(colleague, handed_over)) == (before, None)
    assert colleague.ok("GET", at(handed_over))["claim"]["has_lapsed"]
    assert reply(colleague, handed_over).is_success
    colleague.ok("DELETE", at(handed_over, "/claim"))


def test_only_its_owner_decides_and_the_log_names_them(admin, staff, colleague, backend, awaiting_approval):
    staff.agent.ok("PUT", at(awaiting_approval, "/claim"), {})
    assert [decide(each, awaiting_approval, "approve").status_code for each in (colleague, staff.admin)] == [409, 409]
    assert decide(staff.agent, awaiting_approval, "approve", arguments={"order": "X7", "amount": 5}).is_success
    assert admin.at_rest(awaiting_approval)["status"] == "succeeded"
    assert [each.json["amount"] for each in backend.shop_requests] == [5]
    entry = AuditEntry.objects.filter(action="call.decided").latest("id")
    assert (entry.actor, entry.details["run"]) == (staff.agent.email, awaiting_approval["id"])
    assert staff.agent.ok("GET", at(awaiting_approval))["claim"] is None


def test_a_program_decides_whoever_has_the_claim(admin, staff, awaiting_approval):
    staff.agent.ok("PUT", at(awaiting_approval, "/claim"), {})
    assert admin.decide(awaiting_approval, "approve")["status"] == "succeeded"
