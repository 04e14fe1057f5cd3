"""Formulas, through the shipped VBA and the real dispatcher."""

import pytest
from pyopenvba.apps.excel._model import Range
from pyopenvba.interpreter._values import EMPTY, VBAArray

import datasmart_xl
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.excel import server
from datasmart_xl.hosts.excel.wire import ERROR_BASE, read_argument
from tests.hosts.excel.simulator import Excel
from tests.support import shared_rows

VALUE = ERROR_BASE + 2015
SCORES = ((-1.0,), (0.0,), (1.0,))


@pytest.fixture
def excel():
    excel = Excel()
    excel.fill([[1], [2], [3]])
    return excel


def test_lof_gives_the_books_figure():
    excel, staff = Excel(), shared_rows("book/CallCenter.csv")
    excel.fill(staff)
    excel.enter("M1", "=LOF(B1:K401,5)")
    row = 1 + [row[0] for row in staff].index(143406)
    assert excel.values(f"M{row}") == pytest.approx(1.970422, abs=1e-6)


def test_every_wrapper_gives_its_declared_example():
    excel = Excel()
    for function in all_functions().values():
        excel.book.vba_get("Worksheets").vba_get("Add")
        spelled = []
        for index, argument in enumerate(function.example.arguments):
            rows = argument if isinstance(argument, list) else [[argument]]
            rows = [row if isinstance(row, list | tuple) else [row] for row in rows]
            rows = [["'" + cell if isinstance(cell, str) else cell for cell in row] for row in rows]
            spelled.append("" if argument is None else excel.fill(rows, f"A{200 * index + 1}"))
        excel.enter("BA1", f"={function.name}({','.join(spelled)})")
        shown = [list(row) for row in excel.values("BA1:BZ60")]
        assert function.example.matches(shown), function.name


def test_an_error_is_a_real_error_with_its_reason_beside_it(excel):
    excel.range("A2").vba_set("Formula", "=1/0")
    excel.enter("C1", "=ZSCORE(A1:A3)")
    ((error, reason),) = excel.values("C1:D1")
    assert error == VALUE and "Sheet1!A2" in reason and "#DIV/0!" in reason


def test_a_result_of_one_cell_has_its_error_alone(excel):
    excel.enter("C1", "=AUC(A1:A3,A1:A2)")
    assert (excel.values("C1"), excel.values("D1")) == (VALUE, None)


def test_whole_columns_are_trimmed_before_they_cross_and_stay_lined_up():
    excel = Excel()
    excel.fill([[1], [2], [3]], "B3")
    excel.enter("E1", "=ZSCORE(A:B)")
    assert excel.requests[0][2][0][2] == "$A$1:$B$5"
    expected = datasmart_xl.call("ZSCORE", [[None, cell] for cell in (None, None, 1, 2, 3)])
    assert [row[-1] for row in expected[2:]] == [-1, 0, 1]
    assert [row[: len(expected[0])] for row in excel.values("E3:F5")] == [
        tuple("" if cell is None else cell for cell in row) for row in expected[2:]
    ]


@pytest.mark.parametrize(
    "formula", ['=ZSCORE(A1:A3,,"sd")', "=ZSCORE({1;2;3})", "=ZSCORE(A1:A3*2)", "=ZSCORE(ZSCORE(A1:A3),Z9)"]
)
def test_left_out_arguments_literals_arrays_and_empty_cells(excel, formula):
    excel.enter("C1", formula)
    assert excel.values("C1:C3") == SCORES


def test_a_literal_of_one_row_is_a_row():
    assert read_argument([(1.0, 2.0, 3.0)]).rows == ((1.0, 2.0, 3.0),)


def test_one_cell_is_a_range_or_a_value(excel):
    excel.fill([["Hello there"]], "B1")
    excel.enter("D1", "=TOKENIZE(B1)")
    excel.enter("D5", "=K_DISTANCE(A1:A3,A2,FALSE)")
    assert excel.values("D1:E1") == (("hello", "there"),)
    assert excel.values("D5:D7") == ((2.0,), (1.0,), (2.0,))


def test_a_range_of_several_parts_is_refused_not_cut_to_its_first(excel):
    excel.vba('Debug.Print ZSCORE(Range("A1:A3,C1:C3"))(0, 1)')
    assert "has 2 parts" in excel.app.console[0]


def test_date_columns_and_the_date_system_reach_python(excel):
    excel.date1904 = True
    excel.fill([[2024, "Note", 5], [40000, None, 6], [40001, None, 7]])
    excel.range("A2:A3").vba_set("NumberFormat", "d mmm yy")
    excel.enter("E1", "=ZSCORE(A1:C3)")
    grid = read_argument(excel.requests[-1][2][0])
    assert (grid.date_columns, grid.date1904, str(grid.area)) == ({0}, True, "Sheet1!A1:C3")


def test_an_array_has_the_date_system_of_its_formula(excel):
    excel.date1904 = True
    excel.enter("C1", "=ZSCORE(A1:A3*2)")
    _, _, (parcel, *_), date1904 = excel.requests[-1]
    assert read_argument(parcel, date1904).date1904


@pytest.mark.parametrize(("letter", "kept"), [("a", 254), ("𠀀", 127)])
def test_long_text_is_cut_since_excel_would_refuse_the_whole_result(letter, kept):
    rows = [["Name", "Size"], [letter * (kept + 2), 1.0], ["short", None]]
    parcel = [tuple(map(tuple, rows))]
    _, shown, _ = server.answer(["call", "IMPUTE", [parcel], False])
    assert [row[0] for row in shown[1:]] == [letter * kept + "…", "short"]


def test_one_server_starts_on_first_use_and_is_replaced_when_it_dies(excel):
    assert excel.commands == []
    for cell in ("C1", "D1"):
        excel.enter(cell, "=ZSCORE(A1:A3)")
    assert len(excel.commands) == 1
    excel.server.alive = False
    excel.enter("E1", "=ZSCORE(A1:A3)")
    (first, _), stopped, (second, _) = excel.commands
    assert excel.values("E1:E3") == SCORES and stopped == (first, -1) and second != first
    assert excel.told == []


@pytest.mark.parametrize("trouble", ["unregistered", "no library", "no start"])
def test_a_server_that_cannot_start_is_reported_once(excel, trouble):
    working = dict(excel.settings)
    excel.settings = {"unregistered": {}, "no library": working | {"Libraries": "X:"}}.get(trouble, working)
    excel.can_start = False
    for row in range(1, 6):
        excel.enter(f"C{row}", "=ZSCORE(A1:A3)")
    assert excel.values("C1:C5") == ((VALUE,),) * 5
    assert len(excel.told) == 1 and "installer" in excel.told[0] and len(excel.commands) <= 1

    excel.settings, excel.can_start = working, True
    excel.click("restore")
    excel.enter("E1", "=ZSCORE(A1:A3)")
    assert excel.values("E1:E3") == SCORES


@pytest.mark.parametrize("changed", [0, "'", False, "=NA()", 7.5])
def test_a_table_crosses_once_until_any_cell_of_it_changes(changed):
    excel = Excel()
    excel.fill([[float(row), None if row == 150 else float(row % 7)] for row in range(200)])

    def sent():
        excel.enter("D1", '=INDEX(IMPUTE(A1:B200,"zero"),200,1)')
        return excel.requests[-1][2][0][0] is not None

    assert sent() and not sent() and excel.values("D1") == 199
    excel.server.alive = False
    assert sent() and excel.values("D1") == 199 and not sent()
    excel.range("D1").vba_get("ClearContents")
    excel.fill([[changed]], "B151")
    assert sent() and sent() is (changed == "=NA()")


def test_a_call_whose_input_is_not_calculated_yet_leaves_without_asking_python(monkeypatch):
    excel = Excel()
    excel.fill([[1, 5], ["=A1+1", None], [3, 7]])
    asked = 'AwaitsCalculation(Array(2, ActiveSheet.Range("A1:B3")))'
    assert not excel.app.evaluate(asked)
    calculated = Range.vba_get

    def uncalculated(self, name, *rest, **named):
        found = calculated(self, name, *rest, **named)
        if name.lower() == "value2" and isinstance(found, VBAArray):
            found.items[:] = [EMPTY if item == 2 else item for item in found.items]
        return found

    monkeypatch.setattr(Range, "vba_get", uncalculated)
    assert excel.app.evaluate('IsError(ZSCORE(ActiveSheet.Range("A1:A3")))') and not excel.requests
