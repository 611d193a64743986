"""Files as people save them, and cells as they type them."""

import io
from datetime import date

import openpyxl
import pytest

from tools.base.errors import Refusal
from tools.documents import Unreadable, grid, workbooks
from workflows.sheets.cells import Column

NUMBER, DATE = {"type": "number"}, {"type": "string", "format": "date"}


@pytest.mark.parametrize(
    ("content", "encoding", "number"),
    [
        ('order,note\n007,"退款, 两件"\n'.encode(), "", 2),
        ("\ufeffsep=;\r\norder;note;;\r\n007;退款, 两件;;\r\n;;;\r\n".encode(), "", 2),
        ("Refunds\t\r\n\r\norder\tnote\r\n 007 \t退款, 两件\r\n".encode("utf-16"), "", 4),
        ('order,note\r007,"退款, 两件"'.encode("gbk"), "gb18030", 2),
    ],
)
def test_csv_gives_the_same_cells_however_it_was_saved(content, encoding, number):
    read = grid.parse(content, "", 0, encoding)
    assert (read.columns, read.rows) == (["order", "note"], [(number, ["007", "退款, 两件"])])


def test_one_column_is_not_split_and_a_broken_file_names_its_fault():
    assert grid.parse(b"message\nHello; you\n", "", 0, "").rows == [(2, ["Hello; you"])]
    faults = {b'a,b\n1,"2\n3,4\n': "Row 2", b"a,b\n": "headings", b"<html>": "xlsx", b"a\n" + b"1\n" * 10_001: "10,000"}
    for content, words in faults.items():
        with pytest.raises(Unreadable, match=words):
            grid.parse(content, "", 0, "")


def test_a_workbook_gives_exact_values_under_its_own_row_numbers():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("订单")
    for row in (["Refunds"], [], ["order", "amount", "day", "note"], [7, 12.5, date(2027, 1, 2), "two\nlines"], [8, 1]):
        sheet.append(row)
    sheet["A4"].number_format, sheet["B4"].number_format = "000", "0"
    sheet.row_dimensions[5].hidden = True
    book.save(saved := io.BytesIO())
    read = grid.parse(saved.getvalue(), "", 0, "")
    assert (read.tab, read.rows) == ("订单", [(4, ["007", "12.5", "2027-01-02", "two\nlines"])])
    assert "Hidden" in read.warning


def workbook(rows, merged=(), formats=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("heading_row", [0, 2])
def test_headings_that_are_merged_over_two_rows_are_not_run(heading_row):
    rows = [
        ["order", "customer", None, "note"],
        [None, "name", "phone"],
        ["A1", "Li", "1", "x"],
        ["A2", "Wu", "2", "y"],
    ]
    read = grid.parse(workbook(rows, ["A1:A2", "B1:C1"]), "", heading_row, "")
    assert (read.columns, [number for number, _ in read.rows]) == (["order", "name", "phone", "note"], [3, 4])
    assert (read.heading_row, read.warning) == (2, "")


@pytest.mark.parametrize(
    ("rows", "merged", "words"),
    [
        ([["order", "amount"], ["A1", 100], ["A2"]], ["B2:B3"], "as in row 2, counts in full"),
        ([["who", None, "what"], ["order", "name", "amount"], ["A1", "Li", 5]], ["A1:B1"], "Row 1 has merged headings"),
        ([["amount", "amount"], [100, 5]], [], "have the heading amount"),
    ],
)
def test_a_layout_that_can_be_read_in_two_ways_has_a_warning(rows, merged, words):
    assert words in grid.parse(workbook(rows, merged), "", 0, "").warning


def test_an_id_is_read_as_a_spreadsheet_shows_it_and_an_amount_is_not():
    formats = {"A2": r"000\-0000", "B2": '"SO"0000', "C2": "00-00", "D2": '"¥"0', "E2": "0.00", "F2": "000"}
    read = grid.parse(workbook([list("abcdef"), [123456, 42, 12345, 5, 5, 1.5]], formats=formats), "", 0, "")
    assert read.rows == [(2, ["012-3456", "SO0042", "123-45", "5", "5", "1.5"])]
    assert grid.parse(b'a,b,c\n="007","=""008""",\'="9"\n', "", 0, "").rows == [(2, ["007", "008", '="9"'])]


def test_a_line_break_from_windows_is_a_line_break():
    assert grid.parse(workbook([["message"], ["two_x000D_\nlines"]]), "", 0, "").rows == [(2, ["two\nlines"])]


def test_a_written_workbook_holds_only_text():
    row = ["=1+1", "007", "110101199003071234", "#N/A", "你好"]
    [cells] = openpyxl.load_workbook(io.BytesIO(workbooks.written([row]))).active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in row]


@pytest.mark.parametrize(
    ("schema", "cells", "values"),
    [
        (NUMBER, ["1,234", "$1,200.50", "(5)", "１２", "100", "0"], [1234, 1200.5, -5, 12, 100, 0]),
        (NUMBER, ["1.234", "12,50 €", "1 000"], [1234, 12.5, 1000]),
        (NUMBER, ["1.234", "15%"], [1.234, "15%"]),
        (DATE, ["01/02/2027", "31/01/2027", "2027年3月4日"], ["2027-02-01", "2027-01-31", "2027-03-04"]),
        ({"type": "string"}, ["007", "true"], ["007", "true"]),
        (DATE, ["3 Feb 2027", "March 4, 2027"], ["2027-02-03", "2027-03-04"]),
        ({"type": "boolean"}, ["TRUE", "否"], [True, False]),
        ({"enum": ["red", 5]}, ["Red", "5"], ["red", 5]),
        ({"type": "array", "items": NUMBER}, ["1|2", "[3]"], [[1, 2], [3]]),
    ],
)
def test_a_cell_is_read_as_its_input_takes_it(schema, cells, values):
    assert list(map(Column(schema, cells, ",").value, cells)) == values


@pytest.mark.parametrize(
    ("schema", "cell", "words"),
    [
        (NUMBER, "1,234", "could be"),
        (DATE, "1/2/2027", "could be"),
        ({}, "1.10101E+17", "rounded"),
        ({}, "#N/A", "error"),
    ],
)
def test_a_cell_that_may_not_mean_what_it_says_is_refused(schema, cell, words):
    with pytest.raises(Refusal, match=words):
        Column(schema, [cell], ",").value(cell)
