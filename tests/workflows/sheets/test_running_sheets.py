"""Spreadsheets, run by the real worker."""

import signal
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from tests.support import sheets
from tests.support.backend import Pause, after, as_json
from tests.support.bundles import node
from tests.support.sheets import shop
from workflows.actions.principals import Principal, Visitor
from workflows.models import Run, Sheet, SheetRow
from workflows.sheets import managing, runner

ONE = "order,amount\nA1,5\n"


def orders(count):
    return "order,amount\n" + "".join(f"A{number},5\n" for number in range(count))


def refunded(backend):
    return sorted(request.json["order"] for request in backend.shop_requests if request.path == "/refund")


def test_rows_run_once_and_their_results_stand_beside_them(staff, admin, backend):
    slug, person = admin.publish(shop(backend)), staff.builder
    content = "Order;Amount;备注\n007;1,50;=1+1\nA2;lots;\n007;1,50;again\n合计;3;\n"
    seen = sheets.preview(person, slug, content)
    assert (seen["to_run"], seen["unfit"], seen["repeats"]) == (1, 2, 1)
    assert (seen["problems"][0]["number"], "amount" in seen["problems"][0]["problem"]) == (3, True)
    assert [(each["tool"], each["approval"]) for each in seen["writes"]] == [("refund", "never")]
    sheet_id = sheets.start(person, slug, content, ticket=seen["ticket"], run_repeats=False)
    assert sheets.start(person, slug, content, ticket=seen["ticket"], run_repeats=True) == sheet_id
    assert sheets.finished(person, sheet_id)["counts"] == {"succeeded": 1, "skipped": 3}
    assert [request.json for request in backend.shop_requests] == [{"order": "007", "amount": 1.5}]
    first = sheets.results(staff.viewer, sheet_id)[0]
    assert first.items() >= {"Order": "\t007", "备注": "'=1+1", "status": "succeeded", "output.paid": "\t007"}.items()

    workbook = person.ask("GET", f"/sheets/{sheet_id}/results", as_workbook=True).content
    person.ok("DELETE", f"/sheets/{sheet_id}")
    assert sheets.preview(person, slug, workbook)["repeats"] == 2
    assert "No row can be run" in sheets.try_to_start(person, slug, content).text
    sheets.finished(person, sheets.start(person, slug, content, run_repeats=True))
    assert refunded(backend) == ["007"] * 3


def test_neither_a_row_of_totals_nor_one_of_two_equal_headings_is_paid(staff, admin, backend):
    slug = admin.publish(shop(backend))
    for label in ("Total refunds", "Totals", "合计金额", "总计（2笔）", "合  计", "總計"):
        seen = sheets.preview(staff.builder, slug, f"order,amount\nTotal Care kit,5\nA2,5\n{label},10\n")
        assert [each["number"] for each in seen["problems"]] == [4], label
    assert sheets.preview(staff.builder, slug, "order,amount,Amount\nA1,100,5\n")["mapping"]["inputs"] == {"order": 0}


def test_a_rehearsal_sends_nothing_and_a_changed_workflow_needs_a_new_preview(staff, admin, backend):
    slug, person = admin.publish(shop(backend)), staff.builder
    for mode in ("draft", "shadow"):
        assert sheets.finished(person, sheets.start(person, slug, ONE, mode=mode))["counts"] == {"succeeded": 1}
    seen = sheets.preview(person, slug, ONE)
    admin.publish(shop(backend, slug=slug, confirm="staff"))
    assert sheets.try_to_start(person, slug, ONE, seen["ticket"]).status_code == 409
    assert (seen["to_run"], backend.shop_requests) == (1, [])


def test_columns_that_were_chosen_for_another_version_still_give_a_preview(staff, admin, backend):
    chosen = {"inputs": {"order": 0, "since_renamed": 1}}
    seen = sheets.preview(staff.builder, admin.publish(shop(backend)), ONE, mapping=chosen)
    assert (seen["mapping"]["inputs"], seen["inputs"], seen["to_run"]) == ({"order": 0}, ["order", "amount"], 0)


def test_a_retry_resumes_after_the_write_and_an_upload_replaces_only_what_wrote_nothing(staff, admin, backend):
    check = node("check", "tool", tool="find_order", arguments={"order": "x"})
    slug, person = admin.publish(shop(backend, check)), staff.builder
    backend.answers = [as_json({}), as_json({}, 404)]
    wrote = sheets.start(person, slug, ONE)
    assert sheets.finished(person, wrote)["counts"] == {"failed": 1}
    assert sheets.preview(person, slug, ONE)["to_run"] == 0
    for _ in range(2):
        person.ok("POST", f"/sheets/{wrote}/retry")
    assert (sheets.finished(person, wrote)["counts"], refunded(backend)) == ({"succeeded": 1}, ["A1"])

    backend.answers, other = [as_json({}, 422)], "order,amount\nB1,5\n"
    refused = sheets.start(person, slug, other)
    assert sheets.finished(person, refused)["can_be_retried"]
    assert sheets.finished(person, sheets.start(person, slug, other))["counts"] == {"succeeded": 1}
    person.ok("POST", f"/sheets/{refused}/retry")
    assert sheets.finished(person, refused).items() >= {"counts": {"failed": 1}, "can_be_retried": False}.items()
    assert "A later upload" in sheets.results(person, refused)[0]["error"]
    assert staff.admin.refusal("POST", f"/runs/{sheets.results(person, refused)[0]['run_id']}/resume")[0] == 409
    assert refunded(backend) == ["A1", "B1", "B1"]


def test_approvals_wait_in_the_inbox_and_cancelling_withdraws_them(staff, admin, backend):
    slug, person = admin.publish(shop(backend, confirm=True)), staff.builder
    sheet_id = sheets.start(person, slug, orders(2))
    sheets.once(person, sheet_id, lambda sheet: sheet["counts"] == {"waiting": 2})
    run = admin.ok("GET", f"/runs/{sheets.results(person, sheet_id)[0]['run_id']}")
    assert run["conversation_id"] in staff.agent.ask("GET", "/inbox", workflow=slug).text
    admin.decide(run, "approve")
    assert person.refusal("DELETE", f"/sheets/{sheet_id}")[0] == 409
    person.ok("POST", f"/sheets/{sheet_id}/cancel")
    assert person.ok("GET", f"/sheets/{sheet_id}")["counts"] == {"succeeded": 1, "cancelled": 1}
    assert (refunded(backend), sheets.preview(person, slug, orders(2))["to_run"]) == (["A0"], 1)


@pytest.fixture
def paused(staff, admin, backend):
    """A sheet whose first rows have ended, and whose last two have not started."""
    slug, pause, user = admin.publish(shop(backend, mask=["card"])), Pause(), uuid4().hex
    backend.answers = [after(pause, as_json({})) for _ in range(runner.AT_ONCE)]
    rows = "".join(f"A{n},5,{user}{n},4242 4242 4242 4242\n" for n in range(runner.AT_ONCE + 2))
    sheet_id = sheets.start(staff.builder, slug, f"order,amount,user id,card\n{rows}")
    sheets.once(staff.builder, sheet_id, lambda sheet: sheet["counts"] == {"running": runner.AT_ONCE, "pending": 2})
    staff.builder.ok("POST", f"/sheets/{sheet_id}/pause")
    pause.release()
    sheets.once(staff.builder, sheet_id, lambda sheet: sheet["counts"] == {"succeeded": runner.AT_ONCE, "pending": 2})
    yield slug, sheet_id, user
    staff.builder.ask("POST", f"/sheets/{sheet_id}/cancel")


def test_it_goes_on_with_another_worker(server, staff, backend, paused):
    staff.builder.ok("POST", f"/sheets/{paused[1]}/resume")
    server.replace_worker(signal.SIGTERM)
    sheets.finished(staff.builder, paused[1])
    assert refunded(backend) == [f"A{number}" for number in range(runner.AT_ONCE + 2)]


def test_masking_erasure_and_retention_reach_the_rows(staff, paused):
    slug, sheet_id, user = paused
    rows = SheetRow.objects.filter(sheet=sheet_id)
    assert {cells[-1] for cells in rows.values_list("cells", flat=True)} == {"[masked card]"}
    assert not Principal.of_visitor(Visitor(slug, {"id": f"{user}0"}, "")).conversations().exists()
    for each in (f"{user}0", f"{user}{runner.AT_ONCE}"):  # one has run, and one has not
        assert len(staff.admin.ok("POST", "/end-users/export", {"id": each})["spreadsheet_rows"]) == 1
        staff.admin.ok("POST", "/end-users/erase", {"id": each})
        assert not rows.filter(user_id=each).exists()
    Sheet.objects.filter(id=sheet_id).update(changed_at=(long_ago := timezone.now() - timedelta(days=400)))
    managing.delete_older_than(long_ago + timedelta(days=1))
    assert rows.count() == rows.exclude(run=None).count() == runner.AT_ONCE - 1
    Run.objects.filter(sheet_row__sheet=sheet_id).delete()
    managing.delete_older_than(long_ago + timedelta(days=1))
    assert not Sheet.objects.filter(id=sheet_id).exists()


def test_after_a_restore_staff_settle_each_write(staff, admin, backend, paused):
    managing.doubt_after_a_restore()
    staff.builder.ok("POST", f"/sheets/{paused[1]}/resume")
    sheets.once(staff.builder, paused[1], lambda sheet: sheet["counts"].get("waiting") == 2)
    for row in sheets.results(staff.builder, paused[1])[-2:]:
        admin.decide(admin.ok("GET", f"/runs/{row['run_id']}"), "done")
    assert len(refunded(backend)) == runner.AT_ONCE


def test_it_pauses_when_rows_keep_failing(staff, admin, backend):
    backend.answers = [as_json({}, 422)] * 40
    sheet_id = sheets.start(staff.builder, admin.publish(shop(backend)), orders(40))
    sheet = sheets.once(staff.builder, sheet_id, lambda sheet: sheet["state"] == "paused")
    assert ("20 rows failed" in sheet["reason"], sheet["counts"]["pending"] > 0) == (True, True)
    staff.builder.ok("POST", f"/sheets/{sheet_id}/cancel")
