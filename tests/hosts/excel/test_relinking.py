"""What the add-in does when a workbook opens."""

import pytest
import xlsxwriter
from pyopenvba.apps.excel._model import Range

from datasmart_xl.bundle import bundled
from datasmart_xl.workbook.snapshot import Snapshot
from tests.hosts.excel.simulator import ADDIN_PATH, Excel
from tests.hosts.excel.stand_ins import error


def opened(excel):
    excel.app.run("ThisWorkbook.host_WorkbookOpen", excel.book)
    (scheduled,) = [call[2] for call in excel.calls if call[0] == "OnTime"]
    excel.app.run(scheduled.removeprefix("'DataSmart.xlam'!"))


@pytest.fixture
def entered(monkeypatch):
    found, original = [], Range.vba_set

    def noted(self, name, value, *rest, **named):
        found.append((self.vba_get("Address"), name))
        original(self, name, value, *rest, **named)

    monkeypatch.setattr(Range, "vba_set", noted)
    return found


def test_only_links_to_another_copy_of_the_addin_are_changed():
    excel = Excel()
    elsewhere = [r"C:\Users\Bo\XLSTART\datasmart.XLAM", "/Users/bo/DataSmart.xlam"]
    excel.links = [*elsewhere, ADDIN_PATH, r"C:\NotDataSmart.xlam", r"C:\Budget.xlsx"]
    opened(excel)
    changes = [call[1:3] for call in excel.calls if call[0] == "ChangeLink"]
    assert changes == [(link, ADDIN_PATH) for link in elsewhere]
    assert excel.commands == [] and any(call[0] == "MacroOptions" for call in excel.calls)


@pytest.mark.parametrize(("spills", "member"), [(True, "Formula2"), (False, "Formula")])
def test_bare_names_are_entered_again_and_nothing_else_is(entered, spills, member):
    excel = Excel(spills=spills)
    excel.fill([[1, "=A1*2", "=SUM(ZSCORE(A1:A3))"], [2, "=A2*2", '="MYLOF("'], [3, "=A3*2", None]])
    excel.range("E1:E3").vba_set("FormulaArray", "=ZSCORE(A1:A3)")
    excel.book.saved = True
    entered.clear()
    opened(excel)
    assert sorted(entered) == [("$C$1", member), ("$E$1:$E$3", "FormulaArray")]
    assert excel.values("E1:E3") == ((-1,), (0,), (1,)) and excel.book.saved
    assert excel.app.evaluate("Application.EnableEvents")


@pytest.mark.parametrize(
    ("failing", "cells"), [("=AUC(A1,A1:A3)", []), ("=unknown+AUC(A1,A1)", ["B1", "B2"])]
)
def test_a_linked_workbook_is_entered_again_only_if_a_name_is_unknown(entered, failing, cells):
    excel = Excel()
    excel.links = [ADDIN_PATH]
    excel.fill([[1, "=SUM(ZSCORE(A1:A3))"], [2, failing], [3, None]])
    entered.clear()
    opened(excel)
    assert [address.replace("$", "") for address, _ in entered] == cells


def test_filled_formulas_are_told_from_their_neighbours(entered):
    excel, ours, other = Excel(), "=SUM(ZSCORE($A$1:$A$3))", "=$A$1"
    excel.fill([[1, ours, ours, other], [2, ours, other, other], [3, other, ours, ours]])
    entered.clear()
    opened(excel)
    assert sorted(address for address, _ in entered) == ["$B$1", "$B$2", "$C$1", "$C$3", "$D$3"]


def test_a_formula_in_a_cell_formatted_as_text_is_entered_again_as_a_formula(entered):
    excel = Excel()
    excel.fill([[1, "=INDEX(ZSCORE(A1:A3),3)"], [2, None], [3, None]])
    excel.range("B1").vba_set("NumberFormat", "@")
    entered.clear()
    opened(excel)
    assert ("$B$1", "Formula2") in entered and excel.values("B1") == 1
    assert excel.range("B1").vba_get("NumberFormat") == "@"


@pytest.mark.parametrize("mode", ["xlCalculationManual", "xlCalculationAutomatic"])
def test_results_are_current_and_the_mode_of_calculation_stays(mode):
    excel = Excel()
    excel.fill([[1, "=INDEX(ZSCORE(A1:A3),3)", "=B1*2"], [2, None, None], [3, None, None]])
    excel.vba(f"Application.Calculation = {mode}")
    excel.fill([[3], [2], [1]])
    opened(excel)
    assert excel.values("B1:C1") == ((-1, -2),) and excel.app.evaluate(f"Application.Calculation = {mode}")


def test_the_tour_keeps_its_spills_and_its_results(entered):
    path = bundled("workbooks") / "Tour.xlsx"
    excel, saved = Excel(path), Snapshot.open(path)
    opened(excel)
    spills = [array.area for name in saved.sheet_names for array in saved.sheet(name).arrays.values()]
    assert len(spills) >= 4 and {member for _, member in entered} == {"Formula2"}
    for area in spills:
        assert (area.cell().local(absolute=True), "Formula2") in entered
        for row, expected in zip(excel.values(area.local(), area.sheet), saved.rows(area), strict=True):
            assert list(row) == pytest.approx(expected)


@pytest.mark.parametrize(("refusals", "is_told"), [(2, False), (3, True)])
def test_a_workbook_that_refuses_at_first_is_tried_again_and_failure_is_said(refusals, is_told):
    excel = Excel()
    excel.links, excel.refusals = [r"C:\Users\Bo\XLSTART\DataSmart.xlam"], refusals
    opened(excel)
    for _ in range(3):
        excel.app.run("Relinking.ServeWaiting")
    assert any(call[0] == "ChangeLink" for call in excel.calls) != is_told
    assert any("could not connect" in message for message in excel.told) == is_told
    assert excel.app.evaluate("Application.EnableEvents")


def test_a_formula_that_excel_will_not_take_again_is_named(monkeypatch):
    def refused(cell, name, *rest, **named):
        if name == "Formula2":
            raise error(1004, "Protected View is still closing")
        original(cell, name, *rest, **named)

    excel, original = Excel(), Range.vba_set
    excel.fill([[1, "=SUM(ZSCORE(A1:A2))"], [2, None]])
    monkeypatch.setattr(Range, "vba_set", refused)
    opened(excel)
    for _ in range(2):
        excel.app.run("Relinking.ServeWaiting")
    (message,) = excel.told
    assert "could not connect" in message and "$B$1" in message
    assert excel.app.evaluate("Application.Calculation = xlCalculationAutomatic")


def test_an_array_too_long_for_excel_2016_is_entered_again_through_a_name(tmp_path):
    path = tmp_path / "long.xlsx"
    with xlsxwriter.Workbook(path) as written:
        sheet = written.add_worksheet()
        sheet.write_column("A1", [1, 2, 3])
        sheet.write_array_formula("B1:B3", "{=ZSCORE($A$1:$A$3)" + "+0" * 150 + "}")
    excel = Excel(path, spills=False)
    opened(excel)
    assert excel.range("B1").vba_get("Formula") == "=DataSmart_B1"
    assert excel.values("B1:B3") == ((-1,), (0,), (1,))
