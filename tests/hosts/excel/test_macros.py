"""DataSmartSolve, as a user's macro calls it, through the shipped VBA."""

import pytest

from datasmart_xl.hosts.excel import clicks
from tests.hosts.excel.simulator import Excel
from tests.solver.books import model_book


@pytest.fixture
def excel(tmp_path):
    cells = {"A1:A2": 0, "B1": "=3*A1+5*A2", "C1": "=A1+2*A2", "D1": 10, "Log!A1": "Runs"}
    return Excel(model_book(tmp_path, cells, maximize="B1", by="A1:A2", subject_to=["C1 <= D1"]))


def answer_to(excel, arguments):
    excel.vba(f'Worksheets("Log").Range("A2:B2").Value = Application.Run("DataSmartSolve"{arguments}, True)')
    assert excel.told == excel.dialogs == []
    return excel.values("A2:B2", "Log")[0]


@pytest.mark.parametrize("calculation", ["xlCalculationAutomatic", "xlCalculationManual"])
def test_a_loop_solves_for_each_input_with_no_window(excel, monkeypatch, calculation):
    monkeypatch.setattr(clicks, "_QUIET_SECONDS", 0.01)
    excel.vba(
        f"""
        Dim i As Long
        Application.Calculation = {calculation}
        For i = 1 To 3
            Range("D1").Value = 30 - 12 * i
            Worksheets("Log").Cells(i, 1).Value = Application.Run("DataSmartSolve")
            Worksheets("Log").Cells(i, 2).Value = Range("B1").Value
        Next i
        """
    )
    assert excel.values("A1:B3", "Log") == (("optimal", 54), ("optimal", 18), ("infeasible", 18))
    assert excel.told == excel.dialogs == []
    assert excel.book.active_sheet.name == "Model"


@pytest.mark.parametrize("sheet", ['"Model"', 'Worksheets("Model")'])
def test_the_sheet_need_not_be_the_active_one(excel, sheet):
    excel.vba('Worksheets("Log").Activate')
    assert answer_to(excel, f", {sheet}, 2.5") == ("optimal", "B1 is 30, which is proven optimal.")
    assert (excel.values("A1", "Model"), excel.book.active_sheet.name) == (10, "Log")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (', "Log", 5', "has no Solver model"),
        (', "Gone", 5', "no such worksheet"),
        (', "Model", 0', "at least"),
    ],
)
def test_a_mistake_is_a_status_and_the_next_call_works(excel, arguments, words):
    status, message = answer_to(excel, arguments)
    assert (status, words in message) == ("error", True), message
    assert answer_to(excel, ', "Model", 5')[0] == "optimal"


def test_a_python_that_does_not_start_is_a_status_too(excel):
    excel.can_start = False
    assert answer_to(excel, ', "Model", 5')[0] == "error"


def test_a_formula_cannot_start_it(excel):
    excel.caller = excel.range("A1")
    assert (answer_to(excel, ', "Model", 5')[0], excel.requests) == ("error", [])
