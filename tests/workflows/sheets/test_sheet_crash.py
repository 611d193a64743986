"""A worker that dies in the middle of a spreadsheet."""

import signal

from tests.support import sheets
from tests.support.backend import Pause, after, as_json
from tests.support.processes import eventually
from workflows.sheets.runner import AT_ONCE


def test_the_rest_is_run_and_the_writes_in_doubt_go_to_staff(server, staff, admin, backend):
    pause, count = Pause(), AT_ONCE + 2
    backend.answers = [after(pause, as_json({})) for _ in range(AT_ONCE)]
    content = "order,amount\n" + "".join(f"A{number},5\n" for number in range(count))
    sheet_id = sheets.start(staff.builder, admin.publish(sheets.shop(backend)), content)
    eventually(lambda: len(backend.shop_requests) == AT_ONCE)
    server.replace_worker(signal.SIGKILL)
    pause.release()
    sheets.once(staff.builder, sheet_id, lambda sheet: sheet["counts"] == {"waiting": AT_ONCE, "succeeded": 2})
    for row in sheets.results(staff.builder, sheet_id)[:AT_ONCE]:
        admin.decide(admin.ok("GET", f"/runs/{row['run_id']}"), "done")
    assert sheets.finished(staff.builder, sheet_id)["counts"] == {"succeeded": count}
    assert sorted(request.json["order"] for request in backend.shop_requests) == [f"A{n}" for n in range(count)]
