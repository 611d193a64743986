"""From a file to its results, in both languages and both themes."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import sheets
from tests.support.backend import as_json
from tests.support.screens import button, check_and_press, choose
from tests.support.sheets import shop

CHINESE = json.loads((Path(__file__).parents[2] / "tools/locale/zh.json").read_bytes())
FILE = {"name": "退款.csv", "mimeType": "text/csv", "buffer": "订单号,Amount\n007,5\nA2,lots\nA3,7\n".encode()}


@pytest.mark.parametrize(("locale", "theme"), [("en-GB", "light"), ("zh-CN", "dark")])
def test_a_file_is_mapped_run_retried_and_downloaded(open_page, staff, admin, backend, locale, theme):
    def t(phrase, **values):
        return (CHINESE[phrase] if locale == "zh-CN" else phrase).format(**values)

    slug, backend.answers = admin.publish(shop(backend)), [as_json({}, 422)]
    page = open_page(staff.builder, locale=locale, color_scheme=theme, reduced_motion="reduce")
    page.goto(f"/sheets/new?workflow={slug}")
    page.get_by_label(t("CSV or Excel file")).set_input_files(FILE)
    expect(page.get_by_text(t("Rows that will be skipped: {count}", count=3))).to_be_visible()
    choose(page, t("Input: {name}", name="order"), "0")
    choose(page, t("How to run"), "live")
    expect(page.get_by_text(t("Sent without asking."))).to_be_visible()
    check_and_press(page, t("Run for real (rows: {count})", count=2))
    expect(page.get_by_text(t("{ended} of {total} rows", ended=3, total=3))).to_be_visible()
    page.wait_for_timeout(700)
    check_and_press(page, t("Retry failed rows"))
    expect(button(page, f"{t('Succeeded')} 2")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name=t("Results for Excel")).click()
    assert (download.value.suggested_filename, len(backend.shop_requests)) == ("退款-results.xlsx", 3)


def test_a_file_that_is_corrected_on_disk_can_be_chosen_again(open_page, staff, admin, backend, tmp_path):
    page, path = open_page(staff.builder), tmp_path / "refunds.csv"
    page.goto(f"/sheets/new?workflow={admin.publish(shop(backend))}")
    path.write_text("order,amount\nA1,5\nA2,lots\n")
    page.get_by_label("CSV or Excel file").set_input_files(path)
    expect(button(page, "Rehearse (rows: 1)")).to_be_enabled()
    path.write_text("order,amount\nA1,5\nA2,6\n")
    choose(page, "How to run", "live")
    expect(button(page, "Run for real (rows: 1)")).to_be_enabled()
    page.get_by_label("CSV or Excel file").set_input_files(path)
    expect(button(page, "Run for real (rows: 2)")).to_be_enabled()


def test_starting_again_after_a_lost_answer_repeats_no_write(open_page, staff, admin, backend):
    page, slug = open_page(staff.builder), admin.publish(shop(backend))
    page.goto(f"/sheets/new?workflow={slug}")
    page.get_by_label("CSV or Excel file").set_input_files(FILE | {"buffer": b"order,amount\nA1,5\nA1,5\n"})
    expect(button(page, "Rehearse (rows: 2)")).to_be_enabled()
    choose(page, "How to run", "live")
    page.get_by_role("checkbox").check()
    page.route(re.compile(rf"/{slug}/sheets\?"), lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Run for real (rows: 2)").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    button(page, "Run for real (rows: 2)").click()
    expect(button(page, "Succeeded 2")).to_be_visible()
    assert (len(staff.builder.ok("GET", "/sheets", workflow=slug)["rows"]), len(backend.shop_requests)) == (1, 2)


def test_a_builder_comes_from_the_canvas_and_a_viewer_gets_no_form(edit, open_page, staff, backend):
    page = edit(shop(backend))
    button(page, "More").click()
    page.get_by_role("link", name="Run over a spreadsheet").click()
    expect(page.get_by_role("combobox", name="Workflow", exact=True)).to_have_value(page.slug)
    (viewers := open_page(staff.viewer)).goto(page.url)
    expect(viewers.get_by_text("no page at this address for your role")).to_be_visible()


def test_an_open_page_says_that_its_sheet_was_deleted(open_page, staff, admin, backend):
    sheet_id = sheets.start(staff.builder, admin.publish(shop(backend, confirm=True)), "order,amount\nA1,5\n")
    (page := open_page(staff.viewer)).goto(f"/sheets/{sheet_id}")
    expect(button(page, "Waiting 1")).to_be_visible()
    staff.builder.ok("POST", f"/sheets/{sheet_id}/cancel")
    staff.builder.ok("DELETE", f"/sheets/{sheet_id}")
    expect(page.get_by_role("alert")).to_contain_text("There is no spreadsheet")
