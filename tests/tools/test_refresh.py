"""Refresh and the out-of-date notice, on workbook files."""

import gzip
import json
import zipfile

import openpyxl
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.folders import home
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.tools.refreshing.record import read_record, record_edits
from datasmart_xl.tools.refreshing.saved_look import saved_look
from datasmart_xl.workbook.edits import AddChart, AddSheet, SetFormula, SetName, SetValues
from tests.tools.sample_tool import sales_workbook
from tests.tools.sheets import Pressed

pytestmark = pytest.mark.usefixtures("sample_tool")
NEXT_MONTH = SetValues(Area.parse("Data!A22:C23"), [["Shop X", 999, "North"], ["Shop Y", 5, "South"]])


@pytest.fixture
def made(tmp_path):
    return Pressed("largest", sales_workbook(tmp_path), tmp_path, listed=3)


def put(address, value):
    return SetValues(Area.parse(address), [[value]])


def test_pasted_rows_are_noticed_and_taken_in(made):
    assert not made.is_out_of_date
    made.edit(NEXT_MONTH)
    assert made.is_out_of_date and "Shop X" not in made.said
    made.press("refresh")
    assert made.book.sheet_names == ["Data", "Largest", "Largest rows"] and not made.is_out_of_date
    assert made.details["findings"][0] == "The largest is £999.00, at Shop X."
    assert (made.details["rows"], len(made.column("Flag"))) == (22, 22)
    assert made.table("Open these first")["Shop"] == ["Shop X", "Shop 20", "Shop 19"]
    assert len(openpyxl.load_workbook(made.path)["Largest"]._charts) == 2
    assert len([name for name in zipfile.ZipFile(made.path).namelist() if "charts/chart" in name]) == 3


@pytest.mark.parametrize(
    "change",
    [
        SetValues(Area.parse("Data!B22:C22"), [[999, "North"]]),
        SetValues(Area.parse("Data!A1:B1"), [["Amount", "Shop"]]),
    ],
    ids=["a row with no name", "columns in another order"],
)
def test_other_changes_of_shape_are_noticed(made, change):
    assert apply_edits(made.path, [change], made.path).book.value("Largest", 2, 1)


def test_a_column_added_beside_the_table_is_noticed_and_taken_in(made):
    made.edit(SetValues(Area.parse("Data!D1:D21"), [["Staff"], *([at % 7 + 2] for at in range(20))]))
    assert made.is_out_of_date
    made.press("refresh", select="Data!A1")
    assert "Staff" in [each["what"] for each in made.details["left_out"]] and not made.is_out_of_date


def test_what_the_user_typed_is_kept_through_two_refreshes(made):
    note = Area.at(
        "Largest",
        made._row("Open these first") + 3,
        1 + made.page[made._row("Open these first") + 1].index("Your note"),
    )
    made.edit(SetValues(note, [["=Seen"]]))
    made.change("Large above", 200)
    assert not made.is_out_of_date
    made.change("Rows listed", 4)
    assert made.is_out_of_date
    for _ in range(2):
        made.press("refresh")
        assert (made.setting("Large above"), made.setting("Rows listed")) == (200, 4)
        assert made.table("Open these first")["Your note"] == ["=Seen", *["To check"] * 3]
        assert made.details["findings"][1] == "1 amounts are above £200.00."


def test_a_formula_typed_in_a_setting_stays_a_formula(made):
    made.edit(
        put("Data!H30", 150), SetFormula(Area.at("Largest", made._row("Large above") + 1, 4), "=Data!H30")
    )
    made.press("refresh")
    made.change("Data!H30", 205)
    assert "1 amounts are above £205.00." in made.said


def test_the_users_own_cells_and_references_outlive_a_refresh(made):
    mine = [AddSheet("Mine"), SetFormula(Area.parse("Mine!A1"), "=Largest!A3"), put("Largest!N3", "my note")]
    made.edit(*mine, NEXT_MONTH)
    made.press("refresh")
    assert made.book.value("Mine", 1, 1) == "The largest is £999.00, at Shop X."
    assert made.book.value("Largest", 3, 14) == "my note"


def test_a_result_does_not_grow_over_the_users_cells(made):
    made.edit(put("'Largest rows'!B24", "mine"), NEXT_MONTH)
    with pytest.raises(InputError, match="'Largest rows'!B24 holds something of yours"):
        made.press("refresh")


def test_a_cell_added_inside_the_result_is_told_of_and_restored(made):
    made.edit(put("'Largest rows'!E5", "mine"))
    assert "has been replaced" in run_tool("refresh", made.path, made.path).message
    made.press("restore")
    assert made.book.value("Largest rows", 5, 5) == "mine"


def test_a_part_of_a_table_stays_that_part(tmp_path):
    made = Pressed("largest", sales_workbook(tmp_path), tmp_path, data="Data!A1:B19")
    made.edit(NEXT_MONTH)
    made.press("refresh")
    assert made.details["rows"] == 18


def test_rows_put_above_a_total_are_taken_in(tmp_path):
    rows = [[f"Shop {at}", at * at + 0.5, "North"] for at in range(1, 9)]
    made = Pressed("largest", sales_workbook(tmp_path, [*rows, ["Total", 208]]), tmp_path)
    assert made.details["rows"] == 8 and 'Row 10 ("Total")' in made.said
    made.edit(SetValues(Area.parse("Data!A10:C11"), [["Shop X", 100, "North"], ["Total", 308, None]]))
    assert made.is_out_of_date
    made.press("refresh")
    assert made.details["rows"] == 9 and "£100.00, at Shop X" in made.said


def test_restore_brings_back_the_cells_formats_and_charts(made):
    def state():
        parts = read_record(made.book, "Largest").layout.parts.values()
        return [
            each for area in parts for each in (area, *made.book.rows(area), *saved_look(made.book, area))
        ]

    made.edit(NEXT_MONTH)
    made.change("Rows listed", 6)
    before = state()
    assert sum(isinstance(edit, AddChart) for edit in before) == 3
    made.press("refresh")
    assert state() != before
    made.press("restore")
    assert state() == before
    assert made.is_out_of_date


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (put("'Largest rows'!E5", "mine"), "Cells have been added"),
        (put("Largest!A1", "My title"), "A1 has changed"),
        (SetName("datasmart_source_1", "=Data!$B$1:$D$21", "Largest", True), "has moved or been renamed"),
    ],
)
def test_restore_refuses_after_later_changes(made, change, message):
    made.press("refresh")
    made.edit(change)
    with pytest.raises(InputError, match=message):
        made.press("restore")


def test_a_record_of_version_0_2_still_restores(tmp_path):
    token, cell = "0" * 32, ["Data", 2, 2, 2, 2]
    undo = [{"area": cell, "rows": [[["#N/A"]]]}, {"area": cell, "formula": "=6*7", "kind": "fill"}]
    record = {"format": 1, "tool": "Solve", "earlier": None, "written": [{"area": cell, "rows": [[10.5]]}]}
    (home() / "restore").mkdir(parents=True, exist_ok=True)
    stored = gzip.compress(json.dumps(record | {"undo": undo}).encode())
    (home() / "restore" / f"{token}.json.gz").write_bytes(stored)
    path = sales_workbook(tmp_path)
    apply_edits(path, [SetName("datasmart_restore", f'="{token}"', hidden=True)], path)
    run_tool("restore", path, path)
    assert openpyxl.load_workbook(path)["Data"]["B2"].value == "=6*7"


@pytest.mark.parametrize("tool", ["export", "examples", "freeze", "refresh", "os.system"])
def test_a_workbook_cannot_have_any_other_tool_run(made, tool):
    record = read_record(made.book, "Largest")
    made.edit(*record_edits(made.book, type(record)(**vars(record) | {"tool": tool})))
    with pytest.raises(InputError, match="Refresh cannot build Largest again"):
        made.press("refresh")


def test_a_damaged_record_is_named(made):
    made.edit(SetName("datasmart_result_1", '="[1"', "Largest", True))
    with pytest.raises(InputError, match="record of how Largest was made is damaged"):
        made.press("refresh")


def test_data_that_no_longer_suits_changes_nothing(made):
    apply_edits(made.path, [put("Data!B1", "Takings")], made.path)
    with pytest.raises(InputError, match=r'Largest was not refreshed\. Column is "Amount"'):
        made.press("refresh")


def test_a_workbook_with_no_result_says_what_to_do(tmp_path):
    with pytest.raises(InputError, match=r"not on those from DataSmart 0\.2: press their button again"):
        run_tool("refresh", sales_workbook(tmp_path), None)


def test_a_button_pressed_on_a_summary_takes_its_data(made):
    made.edit(NEXT_MONTH)
    assert made.book.active_sheet == "Largest"
    again = run_tool("largest", made.path, None).details
    assert (again["sheet"], again["rows"]) == ("Largest 2", 22)
