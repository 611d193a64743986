"""What a screen costs must not grow faster than what it shows. These count statements and read plans, not time."""

from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from callboard.builder.history import Filters
from tests.support.bundles import REFUND, find_order, node, refund, workflow
from workflows.actions import bundle_file, bundles, inbox
from workflows.actions.principals import OPERATOR

pytestmark = pytest.mark.database


def statements_of(work):
    with CaptureQueriesContext(connection) as captured:
        work()
    return len(captured)


def test_the_inbox_reads_a_users_earlier_calls_once_and_filters_find_their_runs(admin, backend):
    pay = node("pay", "tool", tool="refund", arguments=REFUND[1] | {"order": "{{ message }}"})
    slug = admin.publish(workflow(pay, tools=[refund(backend, confirm="staff")]))
    runs = [admin.run(slug, f"X{number}") for number in range(8)]
    steps = inbox.waiting(OPERATOR).filter(run__release__workflow__slug=slug)
    entries = list(map(inbox.describer(OPERATOR), steps))
    assert [call.arguments["order"] for call in entries[-1].earlier] == ["X6", "X5", "X4", "X3", "X2"]
    assert statements_of(lambda: list(map(inbox.describer(OPERATOR), steps.all()))) == 3

    for run in runs[1:]:
        admin.cancel(run)
    waiting = Filters(workflow=slug, status="waiting")
    assert [str(each.id) for each in waiting.conversations(OPERATOR)] == [runs[0]["conversation_id"]]
    assert Filters(workflow=slug).conversations(OPERATOR).count() == 8
    admin.cancel(runs[0])


def test_many_tools_are_imported_in_as_few_statements_as_one(server, backend):
    def cost(count):
        bundle = bundle_file.checked({"tools": [find_order(backend) | {"name": uuid4().hex} for _ in range(count)]})
        return statements_of(lambda: bundles.import_bundle(OPERATOR, bundle))

    assert cost(40) <= cost(1)


@pytest.mark.parametrize(
    ("filters", "index"), [({"status": "failed"}, "unsuccessful_runs"), ({"source": "test"}, "runs_of_other_sources")]
)
def test_rare_runs_are_found_by_an_index(server, filters, index):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL chooses by the table's size, which is small here.")
    assert index in Filters(**filters).runs(OPERATOR).order_by("-created_at").explain()
