"""Runs as CSV, by REST and from the Runs screen."""

import asyncio
import csv
import io

import pytest

from tests.support.bundles import node, workflow
from tests.support.members import new_member
from tools.documents import csv_writing
from workflows.actions import run_export, run_list
from workflows.actions.principals import OPERATOR


def rows_of(response):
    assert response.content.startswith(b"\xef\xbb\xbf"), response.text
    assert response.headers["Content-Disposition"].startswith("attachment")
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


@pytest.fixture
def slug(admin):
    return admin.publish(workflow(node("say", "reply", text="{{ message }}"), node("done", "end", output={"n": 1})))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+8613800138000", "-2+3", "@SUM(A1)", "  =1", "\r@x", "＝1")),
        *((text, f"\t{text}") for text in ("007", "110101199003071234", "12E3", "3-4", "0.12345678901234567")),
        *(
            (text, text)
            for text in ("", "0", "-12.5", "13800138000", "2027-01-31", '你好, "李"', "Do:\n- this\n- that")
        ),
        ("a;=1+1;b", "a;'=1+1;b"),
        ("a\n+cmd|x", "a\n'+cmd|x"),
    ],
)
def test_a_cell_is_guarded_only_if_a_spreadsheet_would_run_or_change_it(text, written):
    assert list(csv.reader(io.StringIO(csv_writing.lines([[text]]), newline=""))) == [[written]]


def test_a_key_exports_the_runs_that_it_could_list(admin, runner, slug):
    own = runner.run(slug, '=HYPERLINK("x")\n你好', user={"id": "007"})
    other = admin.run(slug, "Other.")
    [row] = rows_of(runner.http.get("/runs.csv", params={"workflow": slug}))
    said = '\'=HYPERLINK("x")\n你好'
    wanted = {"id": own["id"], "workflow": slug, "release": "1", "user_id": "\t007", "status": "succeeded"}
    assert row.items() >= (wanted | {"message": said, "answer": said, "output": '{"n": 1}', "error": ""}).items()

    def ids(**filters):
        return [row["id"] for row in rows_of(admin.http.get("/runs.csv", params={"workflow": slug, **filters}))]

    assert ids() == [other["id"], own["id"]]
    assert ids(conversation_id=own["conversation_id"]) == [own["id"]]
    assert ids(status="failed") == ids(since="2999-01-01T00:00:00Z") == []
    assert admin.http.get("/runs.csv", params={"workflow": "no-such"}).status_code == 404


def test_the_screen_exports_what_its_filters_find_and_its_person_reaches(server, admin, staff, slug):
    found, _ = admin.run(slug, f"needle {slug}"), admin.run(slug, "hay")
    assert [row["id"] for row in rows_of(staff.viewer.ask("GET", "/runs.csv", search=slug))] == [found["id"]]
    limited = new_member(server, "viewer", [admin.publish(workflow())])
    assert rows_of(limited.ask("GET", "/runs.csv")) == rows_of(limited.ask("GET", "/runs.csv", workflow=slug)) == []


def test_a_long_export_has_each_run_once(admin, slug, monkeypatch):
    monkeypatch.setattr(run_export, "IDS_AT_ONCE", 3)
    monkeypatch.setattr(run_export, "ROWS_AT_ONCE", 2)
    ids = [admin.run(slug)["id"] for _ in range(6)]

    async def first_cells(table):
        return [row[0] async for batch in table for row in batch]

    assert asyncio.run(first_cells(run_list.table(OPERATOR, slug, None, None, None))) == ["id", *reversed(ids)]
