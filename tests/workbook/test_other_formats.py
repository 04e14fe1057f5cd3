import re
import shutil
import subprocess
import sys
from datetime import datetime

import openpyxl
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits, calculate, converting, evaluate, run_tool
from datasmart_xl.workbook import sheet_reader
from datasmart_xl.workbook.edits import AddSheet, SetValues
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import parts, raw_book
from tests.support import SHARED, shared, unavailable

SAVED_ELSEWHERE = sorted(path.name for path in SHARED.glob("saved-elsewhere/*.xls[xm]")) or ["none.xlsx"]


def cells(path, sheet=""):
    book = Snapshot.open(path)
    return book.rows(book.sheet(sheet or book.active_sheet).used)


def csv_cells(tmp_path, text, encoding="utf-8"):
    (tmp_path / "export.csv").write_bytes(text.encode(encoding))
    return cells(tmp_path / "export.csv")


@pytest.mark.parametrize("name", SAVED_ELSEWHERE)
def test_a_workbook_saved_elsewhere_takes_an_edit_and_keeps_its_parts(name, tmp_path):
    source, output = shared(f"saved-elsewhere/{name}"), tmp_path / name
    before = Snapshot.open(source)
    edited = [Area.at(sheet, before.sheet(sheet).used.bottom + 9, 40) for sheet in before.sheet_parts]
    apply_edits(source, [AddSheet("New"), *(SetValues(cell, [["é"]]) for cell in edited)], output)
    after = Snapshot.open(output)
    for cell in edited:
        old, new = before.sheet(cell.sheet), after.sheet(cell.sheet)
        assert after.rows(cell) == [["é"]]
        assert after.rows(old.used) == before.rows(old.used)
        assert (new.column_styles, new.merged) == (old.column_styles, old.merged)
    old_parts, new_parts = parts(source), parts(output)
    rewritten = {part for part in old_parts if old_parts[part] != new_parts[part]}
    lists = {"[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"}
    assert all(re.fullmatch(r"xl/\w+sheets/sheet\d*\.xml", part) for part in rewritten - lists)
    for part in before.sheet_parts.values():
        assert new_parts[part].count(b"xdr:") == old_parts[part].count(b"xdr:")
    assert sum(b'tabSelected="1"' in content for content in new_parts.values()) == 1


def test_elements_of_other_namespaces_are_not_the_sheets_own(tmp_path):
    others = '<ext xmlns="urn:other"><col>3</col><row>0</row><mergeCell/><c r="B1"><v>9</v></c></ext>'
    assert cells(raw_book(tmp_path / "b.xlsx", '<row><c r="A1"><v>1</v></c></row>', after=others)) == [[1]]


def test_an_accounting_formats_zero_and_loss_are_numbers(tmp_path):
    text = 'Dollars,Euros\n" $1,200.00 ",5 €\n $(25.00),-2 €\n $-   , -   € \n'
    assert csv_cells(tmp_path, text)[1:] == [[1200, 5], [-25, -2], [0, 0]]


def test_a_fault_of_ours_is_not_called_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_reader, "is_too_deep", lambda text: {}[text])
    with pytest.raises(KeyError):
        cells(raw_book(tmp_path / "b.xlsx", "<row><c><f>1</f></c></row>"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('Café,Sum,Day\r\n"a,b","1,200.5",1/31/2024\r\n=1+1,-0.25,2/1/2024\r\n', "utf-8-sig"),
        ("Café;Sum;Day\na,b;1.200,5;31.01.2024\n=1+1;-0,25;01.02.2024\n", "cp1252"),
        ("Café\tSum\tDay\na,b\t1200.5\t2024-01-31\n=1+1\t-0.25\t2024-02-01\n", "utf-16"),
        ("Café;Sum;Day\na,b;1'200.5;2024-01-31\n=1+1;-0.25;2024-02-01", "utf-8"),
        ("sep=|\nCafé|Sum|Day\na,b|1 200,5|31/01/2024\n=1+1|(0,25)|01/02/2024\n", "utf-8"),
    ],
)
def test_csv_as_excel_saves_it_in_several_countries(tmp_path, text, encoding):
    expected = [["Café", "Sum", "Day"], ["a,b", 1200.5, 45322], ["=1+1", -0.25, 45323]]
    assert csv_cells(tmp_path, text, encoding) == expected


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["01234", "12345"], ["01234", "12345"]),
        (["4111111111111111"], ["4111111111111111"]),
        (["1/2/2024", "1/3/2024"], ["1/2/2024", "1/3/2024"]),
        (["$5", "€5"], ["$5", "€5"]),
        (["12.5%", "n/a", "#N/A", "TRUE"], [0.125, "n/a", CellError.NA, True]),
        (["31-Jan-24", "1 February 2024"], [45322, 45323]),
        (["−3.5", "6.25-"], [-3.5, -6.25]),
        (["1,5", "2", "3,25"], [1.5, 2, 3.25]),
    ],
)
def test_a_csv_column_is_typed_only_where_nothing_is_lost(tmp_path, column, expected):
    assert csv_cells(tmp_path, "\n".join(["x", *column])) == [[cell] for cell in ["x", *expected]]


def test_an_unclosed_quote_names_its_row(tmp_path):
    with pytest.raises(InputError, match=r"Row 2 of export\.csv"):
        csv_cells(tmp_path, 'a,b\n1,"x\n2,y\n')


def test_a_csv_is_saved_as_a_workbook_with_its_formats(tmp_path):
    csv_cells(tmp_path, 'Day,Paid\n2024-01-31 10:30,"$1,200.50"\n')
    calculate(tmp_path / "export.csv", tmp_path / "out.xlsx")
    day, paid = openpyxl.load_workbook(tmp_path / "out.xlsx")["export"][2]
    assert (day.value, paid.value) == (datetime(2024, 1, 31, 10, 30), 1200.5)
    assert paid.number_format == '"$"#,##0.00'


def test_an_xls_has_the_values_of_the_same_xlsx():
    old, new = shared("saved-elsewhere/datasets.xls"), shared("saved-elsewhere/datasets.xlsx")
    assert cells(old, "quakes") == cells(new, "quakes")
    assert evaluate("=COUNT(mtcars!A:A)", old) == [[32]]


@pytest.mark.parametrize("name", ["date.ods", "date.xlsb", "date_1904.xls"])
def test_dates_in_other_formats(name):
    book = Snapshot.open(shared(f"saved-elsewhere/{name}"))
    assert book.value(book.active_sheet, 1, 1) == (datetime(2021, 1, 1) - datetime(1899, 12, 30)).days
    assert book.style(book.active_sheet, 1, 1).is_date


def test_a_cut_off_xls_is_called_damaged(tmp_path):
    (tmp_path / "b.xls").write_bytes(shared("saved-elsewhere/datasets.xls").read_bytes()[:3000])
    with pytest.raises(InputError, match=r"b\.xls is damaged"):
        Snapshot.open(tmp_path / "b.xls")


def test_solve_without_libreoffice_says_what_it_needs(monkeypatch):
    monkeypatch.setattr(converting.registration, "program", lambda: None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"formulas in datasets\.xls.*LibreOffice"):
        run_tool("solve", shared("saved-elsewhere/datasets.xls"), None)


def test_libreoffice_gives_the_formulas_of_an_ods(tmp_path):
    if not shutil.which("soffice"):
        unavailable("LibreOffice is not installed")
    saved = calculate(shared("saved-elsewhere/date.ods"), tmp_path / "out.xlsx")
    assert saved.book.value(saved.book.active_sheet, 1, 2) == 15


@pytest.mark.parametrize(("encoding", "is_noted"), [("cp1250", True), ("utf-8", False), ("utf-16", False)])
def test_a_csv_of_another_alphabet_is_not_misread_in_silence(tmp_path, encoding, is_noted):
    (tmp_path / "export.csv").write_bytes("Miasto;Suma\nŁódź;12\nKraków;7\n".encode(encoding))
    command = [sys.executable, "-m", "datasmart_xl", "eval", "=SUM(B2:B3)", "--book", tmp_path / "export.csv"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert (done.stdout, done.stderr.count("save it as CSV UTF-8")) == ("19\n", is_noted)
