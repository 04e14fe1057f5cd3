"""A result in real LibreOffice, whose data is moved by Calc itself and then refreshed."""

import openpyxl
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.hosts import session
from datasmart_xl.tools.refreshing.record import read_record
from datasmart_xl.tools.refreshing.saved_look import saved_look
from datasmart_xl.tools.sheets.watch import NOTICE
from datasmart_xl.workbook.edits import AddChart, ColorScale, Format, SetValues
from datasmart_xl.workbook.snapshot import Snapshot

pytestmark = [pytest.mark.calc, pytest.mark.usefixtures("sample_tool")]


@pytest.fixture
def saved(book, tmp_path):
    def save():
        book.save(tmp_path / "copy.xlsx")
        return tmp_path / "copy.xlsx"

    return save


@pytest.fixture
def press(book, apply_in_calc, saved):
    def press(tool, selection="Largest!A1", then=()):
        status = session.poll_job(session.start_job(tool, str(saved()), selection, {}), 60)
        assert status.state == "done", status.text
        apply_in_calc([*status.edits, *then], status.undo)

    book.write("A1", [["Shop", "Amount"], *([f"Shop {at}", 10.5 * at] for at in range(1, 21))])
    press("largest", "Sheet1!A1")
    return press


def look(path):
    book = Snapshot.open(path)
    parts = read_record(book, "Largest").layout.parts.values()
    edits = [edit for area in parts for edit in saved_look(book, area)]
    drawn = [edit for edit in edits if isinstance(edit, AddChart | ColorScale)]
    painted = {
        (edit.area, edit.fill, edit.merge)
        for edit in edits
        if isinstance(edit, Format) and (edit.fill or edit.merge)
    }
    return drawn, painted, *(row for area in parts for row in book.rows(area))


def insert_column(document):
    sheet = document.Sheets[0]
    sheet.Columns.insertByIndex(1, 1)
    sheet.getCellRangeByName("B1:B21").setDataArray((("Staff",), *((at % 7 + 2,) for at in range(20))))


def insert_row_under(document):
    document.Sheets[0].Rows.insertByIndex(21, 1)
    document.Sheets[0].getCellRangeByName("A22:B22").setDataArray((("Shop X", 999),))


def rename_and_move(document):
    document.Sheets[0].Rows.insertByIndex(0, 2)
    document.Sheets[0].Name = "Jan's data"
    document.Sheets["Largest rows"].Name = "All"
    document.Sheets[0].getCellRangeByName("A24:B24").setDataArray((("Shop X", 999),))


def replace_all_rows(document):
    document.Sheets[0].Rows.removeByIndex(0, 30)
    rows = (("Shop", "Amount"), *((f"Shop {at}", at * at) for at in range(1, 9)), ("Shop X", 999))
    document.Sheets[0].getCellRangeByName("A1:B10").setDataArray(rows)


@pytest.mark.parametrize(
    ("change", "largest", "used"),
    [
        (insert_column, "Shop 20", "20 rows of Sheet1!A1:C21"),
        (insert_row_under, "Shop X", "21 rows of Sheet1!A1:B22"),
        (rename_and_move, "Shop X", "21 rows of 'Jan''s data'!A3:B24"),
        (replace_all_rows, "Shop X", "9 rows of Sheet1!A1:B10"),
    ],
)
def test_a_change_is_noticed_and_refresh_follows_it(book, press, change, largest, used):
    assert not book.read("Largest!A2")[0][0]
    book.run(change)
    assert book.read("Largest!A2") == [[NOTICE]]
    sheets = book.sheet_names
    press("refresh")
    _, notice, headline, *rest = (row[0] for row in book.read("Largest!A1:A60"))
    assert not notice and largest in headline and any(used in str(line) for line in rest)
    assert book.sheet_names == sheets
    ranked = [row for row in book.read("Largest!A1:L60") if row[0] in range(1, 6)]
    assert [sum(str(cell).startswith("Shop") for cell in row) for row in ranked] == [1] * 5


def test_the_summary_prints_on_one_page_and_hides_its_working(press, saved):
    book = openpyxl.load_workbook(saved())
    sheet = book["Largest"]
    assert book.active is sheet and sheet.print_area.startswith("'Largest'!$A$1:$L$")
    assert sheet.sheet_properties.pageSetUpPr.fitToPage and sheet.page_setup.fitToHeight == 1
    assert sheet.column_dimensions["AA"].hidden and book["Largest rows"].freeze_panes == "A3"


def test_restore_and_a_failure_both_bring_the_earlier_result_back(book, press, saved):
    book.run(insert_row_under)
    book.write("Largest!D38", [[7]])
    before = look(saved())
    assert len(before[0]) == 4
    with pytest.raises(RuntimeError):
        press("refresh", then=[SetValues(Area.parse("Gone!A1"), [[1]])])
    assert look(saved()) == before
    press("refresh")
    assert len(look(saved())[0]) == 4 and look(saved()) != before
    press("restore")
    assert look(saved()) == before
