"""Workbooks that openpyxl and LibreOffice write, and ours as they read them."""

import csv
import io
import shutil
import subprocess
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from servers import PATIENCE_SECONDS

from .samples import saved, workbook

TYPED = """
source:
  file: {path: in.csv}
  fields:
    - {name: count, type: integer}
    - {name: price, type: decimal}
    - {name: live, type: boolean}
    - {name: day, type: date}
    - {name: at, type: datetime}
target: {file: {path: out.xlsx, xlsx: {sheet: Stock & more}}}
"""
TYPED_INPUT = """code,count,price,live,day,at
007,12,0.1,true,2024-02-29,2024-02-29T23:59:59
=1+1,9007199254740993,-18.07,false,1899-12-31,2024-03-01T08:00:00+01:00
 Ærø <😀> ,,,,,
"""


def read(penstock, book, options="", more="", exit=0):
    penstock.write("in.xlsx", saved(book))
    penstock.connect(f"source: {{file: {{path: in.xlsx, {options}}}, {more}}}")
    stderr = penstock.run(exit=exit).stderr
    return penstock.read() if exit == 0 else stderr


def test_values(penstock):
    rich = CellRichText("two ", TextBlock(InlineFont(b=True), "parts"))
    values = {"007": "007", 18.07: "18.07", 1e-7: "0.0000001", 1e15: "1000000000000000", -3: "-3"}
    values |= {True: "true", ' "a",\nb ': ' "a",\nb ', "#N/A": "#N/A", "é😀<&>": "é😀<&>"}
    output = read(penstock, workbook([["a"], *([value] for value in values), [rich]]))
    assert [row["a"] for row in csv.DictReader(io.StringIO(output))] == [
        *values.values(),
        "two parts",
    ]


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH], ids=["1900", "1904"])
def test_dates(penstock, epoch):
    moments = [date(1904, 1, 2), date(2024, 2, 29), datetime(2024, 12, 31, 23, 59, 59), time(8, 30)]
    book = workbook([["a"], *([moment] for moment in moments), [timedelta(hours=36)]])
    book.epoch = epoch
    assert read(penstock, book).split() == ["a", *(m.isoformat() for m in moments), "36:00:00"]


def test_dates_around_the_leap_day_that_1900_lacked(penstock):
    book = workbook([["a"], [date(1900, 2, 28)], [date(1900, 3, 1)]])
    assert read(penstock, book) == "a\n1900-02-28\n1900-03-01\n"


def test_a_number_format_tells_dates_from_numbers(penstock):
    shown = {
        "mm-dd-yy": "2024-01-01",
        "[$-407]d. mmmm yyyy;@": "2024-01-01",
        "mmm": "2024-01-01",
        "dd/mm/yyyy hh:mm": "2024-01-01T00:00:00",
        '0 "days"': "45292",
        "#,##0.00 [$USD];[Red]-#,##0.00": "45292",
        r"0\ \m": "45292",
        "0.00E+00": "45292",
        "0%": "45292",
        "0000000": "0045292",
    }
    book = workbook([["a"]])
    for row, code in enumerate(shown, start=2):
        book.active.cell(row, 1, 45292).number_format = code
    assert read(penstock, book).split() == ["a", *shown.values()]


def test_cells_need_no_pattern_or_locale(penstock):
    book = workbook([["day", "n"], [date(2024, 2, 1), 1.234], ["02.03.2024", "1.234,5"]])
    fields = "[{name: day, type: date, pattern: dd.MM.yyyy}, {name: n, type: decimal}]"
    output = read(penstock, book, more=f"locale: de-DE, fields: {fields}")
    assert output == "day,n\n2024-02-01,1.234\n2024-03-02,1234.5\n"


def test_titles_and_gaps(penstock):
    rows = [["Stock report"], [], ["a", "b", "c"], [1, None, 3], [], [4], [None, None, 6]]
    book = workbook(rows)
    book.active.merge_cells("A1:C1")
    book.active["H20"].number_format = "0.00"
    wanted = "a,b,c\n1,,3\n4,,\n,,6\n"
    assert read(penstock, book) == wanted
    assert read(penstock, book, "csv: {header_line: 3}") == wanted


def test_a_table_that_starts_at_c3(penstock):
    book = workbook([["a", "b"], [1, 2]])
    book.active.move_range("A1:B2", rows=2, cols=2)
    assert read(penstock, book) == "a,b\n1,2\n"


def test_no_header(penstock):
    book = workbook([[1], [2, 3]])
    assert read(penstock, book, "csv: {header: false, columns: [a, b]}") == "a,b\n1,\n2,3\n"


def test_a_formula_without_a_saved_result(penstock):
    stderr = read(penstock, workbook([["a", "b"], [1, "=A2*2"]]), exit=1)
    assert "row 2, column 2: a formula has no saved result" in stderr


def test_sheets(penstock):
    book = openpyxl.Workbook()
    for name in ["Q1 & Q2", "Later"]:
        book.create_sheet(name).append(["sheet"])
        book[name].append([name])
    book.active = 2
    book["Sheet"].sheet_state = "hidden"
    assert read(penstock, book) == "sheet\nQ1 & Q2\n"
    assert any("Later" in entry["message"] for entry in penstock.log())
    assert read(penstock, book, "xlsx: {sheet: later}") == "sheet\nLater\n"
    assert "Q1 & Q2" in read(penstock, book, "xlsx: {sheet: Q3}", exit=1)


def test_a_failure_names_the_row_of_the_sheet(penstock):
    book = workbook([["a", "n"], ["two\nlines", 1], [], ["x", "many"]])
    read(penstock, book, more="fields: [{name: n, type: integer}]", exit=3)
    assert [int(failure["line"]) for failure in penstock.failures()] == [4]


def test_openpyxl_reads_ours(penstock):
    penstock.connect(TYPED, TYPED_INPUT)
    penstock.run()
    sheet = openpyxl.load_workbook(penstock.folder / "out.xlsx")["Stock & more"]
    assert list(sheet.values) == [
        ("code", "count", "price", "live", "day", "at"),
        ("007", 12, 0.1, True, datetime(2024, 2, 29), datetime(2024, 2, 29, 23, 59, 59)),
        ("=1+1", "9007199254740993", -18.07, False, "1899-12-31", "2024-03-01T08:00:00+01:00"),
        (" Ærø <😀> ", None, None, None, None, None),
    ]
    assert sheet["A3"].data_type == "s"


def test_awkward_texts_come_back(penstock):
    given = 'a\n"x\r\ny"\n_x0041_\n\x01\n<r>x</r>\n' + "x" * 32_767 + "\n"
    penstock.connect("target: {file: {path: out.xlsx}}", given + "x" * 32_768 + "\n")
    assert penstock.run(exit=3).counters == {"inserted": 5, "rejected": 1}
    penstock.connect("source: {file: {path: out.xlsx}}")
    penstock.run()
    assert penstock.read() == given


@pytest.mark.long
def test_a_sheet_has_at_most_1048576_rows(penstock):
    penstock.connect("target: {file: {path: out.xlsx}}", "a\n" + "1\n" * 1_048_576)
    assert "1048576 rows" in penstock.run(exit=1).stderr
    assert penstock.files() == {"connection.yaml", "in.csv"}


@pytest.mark.long
def test_a_round_trip_through_libreoffice(penstock):
    assert shutil.which("soffice"), "install libreoffice-calc-nogui"
    penstock.connect(TYPED, TYPED_INPUT)
    penstock.run()
    formulas = [["n", "text", "blank", "day"], ["=6*7", '="a"&"b"', '=""', "=DATE(2024,2,29)"]]
    book = workbook(formulas)
    book.active["D2"].number_format = "dd/mm/yyyy"
    penstock.write("formulas.xlsx", saved(book))
    profile = f"-env:UserInstallation={(penstock.folder / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", "saved"]
    subprocess.run(
        ["soffice", profile, *convert, "out.xlsx", "formulas.xlsx"],
        cwd=penstock.folder,
        check=True,
        timeout=PATIENCE_SECONDS,
    )
    for name, wanted in [
        ("out", TYPED_INPUT),
        ("formulas", "n,text,blank,day\n42,ab,,2024-02-29\n"),
    ]:
        penstock.connect(f"source: {{file: {{path: saved/{name}.xlsx}}}}")
        penstock.run()
        assert penstock.read() == wanted
