"""Cell functions in real LibreOffice, with the extension installed."""

# ruff: noqa: F821

import os
import signal
import subprocess
import threading
import zipfile

import numpy as np
import pytest
import xlsxwriter

from datasmart_xl import CellError, call
from datasmart_xl.bundle import bundled
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.file import calculate
from datasmart_xl.tools.help.self_test import PASS, cases
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import add_links, typed_book
from tests.hosts.calc.clicking import child_processes, press, wait_for
from tests.hosts.calc.comparing import differences
from tests.office import Office
from tests.support import shared_rows

pytestmark = pytest.mark.calc
SCORES = [[-1], [0], [1]]


def result(book, formula, address="Z1:AA1"):
    book.enter(address, formula, array=True)
    rows = book.read(address)
    book.run(clear, address)
    return rows


def clear(document, address):
    document.Sheets[0].getCellRangeByName(address).clearContents(31)


def test_the_odd_employee_scores_as_in_the_book(book):
    rows = shared_rows("book/CallCenter.csv")
    book.write("A1", rows)
    scores = result(book, "=LOF(B1:K401,5)", "M1:M401")
    assert scores[[row[0] for row in rows].index(143406)][0] == pytest.approx(1.970422, abs=1e-6)


def test_every_example_and_edge_case_passes(book):
    def ignore_case(document):
        document.IgnoreCase = True

    # As in any .xlsx file. Calc then compares texts in another way.
    book.run(ignore_case)
    assert press(book, "self-test") == ""
    listed = book.read(f"'Self-test'!A6:B{len(cases()) + 5}")
    assert [name for name, verdict in listed if verdict != PASS] == []
    assert {name for name, _ in listed} >= set(all_functions())
    assert book.read("'Self-test'!A2") == [[f"All {len(cases())} cases pass."]]


@pytest.mark.parametrize("path", sorted(bundled("workbooks").glob("*.xlsx")), ids=lambda path: path.stem)
def test_a_companion_workbook_recalculates_to_the_file_hosts_values(office, path, tmp_path):
    """Both calculate it here, since the last digits of a saved fit depend on the processor."""
    calculate(path, tmp_path / path.name)
    expected = Snapshot.open(tmp_path / path.name)
    steady = [name for name in expected.sheet_names if not is_random(expected, name)]
    with office.open(path) as book:
        book.recalculate()
        assert differences(book, expected, steady) == []
    saved = Snapshot.open(path)
    cells = [(name, *at) for name in steady for at in saved.sheet(name).filled(saved.sheet(name).used)]
    pairs = [(saved.value(*at), expected.value(*at)) for at in cells]
    numbers = [pair for pair in pairs if all(isinstance(cell, float) for cell in pair)]
    stale = [then for then, now in numbers if then != pytest.approx(now, rel=1e-3, abs=1e-6)]
    assert len(stale) <= len(numbers) / 100, "Run: python -m workbooks.build"


def is_random(snapshot, name):
    formulas = snapshot.sheet(name).formulas.values()
    return any("RAND" in formula.text or "Uncertain inputs" in formula.text for formula in formulas)


def test_the_function_wizard_has_each_functions_help(office):
    def described():
        listing = context.ServiceManager.createInstance("com.sun.star.sheet.FunctionDescriptions")
        entries = ({field.Name: field.Value for field in entry} for entry in listing)
        return {
            entry["Name"]: (
                entry["Description"],
                [argument.Name for argument in entry.get("Arguments") or ()],
            )
            for entry in entries
        }

    found = office.run(described)
    for name, function in all_functions().items():
        assert found[name] == (function.summary, [parameter.name for parameter in function.parameters])


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_saved_workbook_is_still_live(office, book, tmp_path, suffix):
    book.write("A1", [[1], [2], [3]])
    book.enter("C1:C3", "=ZSCORE(A1:A3)", array=True)
    path = tmp_path / f"saved{suffix}"
    book.save(path)
    with office.open(path) as again:
        again.write("A1", [[3], [2], [1]])
        assert again.read("C1:C3") == SCORES[::-1]
    if suffix == ".xlsx":
        assert b">ZSCORE(A1:A3)</f>" in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_calls_that_excel_saved_are_live(tmp_path):
    cells = {"A1": [[1], [2], [3]], "C1:C3": "=[1]!ZSCORE(A1:A3)", "D1": '=[1]!AUC({0;1},A2:A3)&" [1]!LOF("'}
    path = add_links(typed_book(tmp_path / "linked.xlsx", cells), ["DataSmart.xlam"])
    # With a screen, Calc would first ask about the link.
    with Office(extension=True) as office:
        book = office.open(path)
        assert (book.read("C1:C3"), book.read("D1")) == (SCORES, [["1 [1]!LOF("]])


def test_an_error_is_real_and_its_reason_names_the_cell(book):
    book.write("B2", [["x", "y"], [1, 4], [2, None], [3, 6]])
    [[error, reason]] = result(book, "=ZSCORE(B2:C5)")
    assert error is CellError.VALUE and "Sheet1!C4 is empty" in reason
    assert result(book, '=IFERROR(SUM(ZSCORE(B2:C5)),"caught")', "Z1") == [["caught"]]
    assert "#VALUE!" in result(book, "=LOF(ZSCORE(B2:C5),1)")[0][1]


def test_predicted_labels_can_be_compared_counted_and_looked_up(book):
    book.write("A1", [["warm", "red sun"], ["warm", "red fire"], ["cool", "blue ice"], ["cool", "blue sea"]])
    book.enter("C1:C4", "=NB_CLASSIFY(B1:B4,A1:A4,B1:B4)", array=True)
    book.enter("D1:D4", "=NB_CLASSIFY(B1,$A$1:$A$4,$B$1:$B$4)")
    for column in "CD":
        labels = f"{column}1:{column}4"
        book.enter(
            "F1",
            f'=({column}1="warm")+({column}1<>{column}3)+COUNTIF({labels},"cool")+MATCH("cool",{labels},0)',
        )
        assert book.read("F1") == [[1 + 1 + 2 + 3]]
    book.write("A1", [["hot"], ["hot"]])
    assert book.read("C1:D1") == [["hot", "hot"]]


def test_text_in_a_table_of_numbers_is_found_once_joined_to_empty_text(book):
    book.write("A1", [["y", "x"], [3, 1], [5, 2], [7, 3], [9, 4]])
    book.enter("D1:E3", "=LINREG(A1:A5,B1:B5)", array=True)
    book.enter("G1", '=INDEX(E1:E3,MATCH("x",INDEX(D1:D3&"",0),0))')
    assert book.read("G1") == [[pytest.approx(2)]]


def test_two_ranges_of_one_shape_are_told_apart(book):
    book.write("A1", [[1, 4, None, 5, 9], [2, None, None, 6, 7], [3, 6, None, None, 8]])
    book.enter("H1:I1", "=ZSCORE(A1:B3)", array=True)
    book.enter("H2:I2", "=ZSCORE(D1:E3)", array=True)
    book.recalculate()
    assert [reason.split()[0] for _, reason in book.read("H1:I2")] == ["Sheet1!B2", "Sheet1!D3"]


def test_one_empty_cell_is_not_taken_as_zero(book):
    book.write("A1", [[1, 12, 5], [2, 14, None], [3, 16, 7]])
    book.enter("D1:D3", "=LINREG_PREDICT(C1,$B$1:$B$3,$A$1:$A$3)")
    first, blank, last = book.read("D1:D3")
    assert [first, last] == [[pytest.approx(20)], [pytest.approx(24)]]
    assert blank in ([None], [CellError.VALUE])
    # With a true 0 among them, Calc gives no way to tell the two apart.
    book.write("C1", [[0]])
    book.recalculate()
    assert book.read("D1:D2") == [[CellError.VALUE]] * 2
    book.write("C2", [[1]])
    book.recalculate()
    assert book.read("D1:D2") == [[pytest.approx(10)], [pytest.approx(12)]]


def test_an_empty_setting_is_never_taken_as_false(book):
    book.write("A1", [[1, 10], [2, 90], [3, 40], [9, 20]])
    book.enter("D1:E1", "=K_DISTANCE(A1:B4,1,H1)", array=True)
    assert book.read("D1") == [pytest.approx(call("K_DISTANCE", book.read("A1:B4"), 1)[0])]
    book.enter("D2:E2", "=K_DISTANCE(A1:B4,1,FALSE)", array=True)
    book.recalculate()
    assert all(error is CellError.VALUE and "H1 is empty" in reason for error, reason in book.read("D1:E2"))


@pytest.mark.parametrize(
    ("reference", "date1904"), [("'Q1 (a; b)'!A1:B25", False), ("History", True), ("'Q1 (a; b)'!A:B", False)]
)
def test_dates_are_known_through_any_reference(office, tmp_path, reference, date1904):
    months = np.arange("2022-01", "2024-02", dtype="datetime64[M]").astype("datetime64[D]").tolist()
    with xlsxwriter.Workbook(tmp_path / "dates.xlsx", {"date_1904": date1904}) as made:
        made.add_worksheet("Front").write_array_formula("A1:B2", f"=HOLT({reference},1)")
        sheet = made.add_worksheet("Q1 (a; b)")
        sheet.write_row("A1", ["Month", "Sales"])
        sheet.write_column("A2", months[:24], made.add_format({"num_format": "mmm yy"}))
        sheet.write_column("B2", range(10, 34))
        made.define_name("History", "='Q1 (a; b)'!$A$1:$B$25")
    with office.open(tmp_path / "dates.xlsx") as book:
        book.recalculate()
        new_year = 45292 - 1462 * date1904
        assert book.read("A2:B2") == [[new_year, pytest.approx(34, abs=0.01)]]


def test_whole_columns_and_rows_give_the_clean_result(book):
    book.write("A1", [[1, 2, 3], [2, None, None], [3, None, None]])
    assert result(book, "=ZSCORE(A:A)", "E5:E7") == SCORES
    assert result(book, "=TUKEY_FENCES(1:1)", "E5:F6") == [
        row[:2] for row in call("TUKEY_FENCES", [[1, 2, 3]])[:2]
    ]


def test_two_documents_keep_their_own_ranges(office, book):
    with office.open() as other:
        book.write("A1", [[1, 4], [2, None], [3, 6]])
        other.write("C5", [[1, 4], [2, None], [3, 6]])
        book.enter("H1:I1", "=ZSCORE(A1:B3)", array=True)
        other.enter("H1:I1", "=ZSCORE(C5:D7)", array=True)
        assert [each.read("I1")[0][0].split()[0] for each in (book, other)] == ["Sheet1!B2", "Sheet1!D6"]
        assert len(child_processes(office)) == 1


def test_a_killed_process_is_restarted(office, book):
    assert result(book, "=ZSCORE({1;2;3})", "A1:A3") == SCORES
    [first] = child_processes(office)
    os.kill(first, signal.SIGKILL)
    wait_for(lambda: not child_processes(office))
    assert result(book, "=ZSCORE({4;5;6})", "A1:A3") == SCORES

    # This forest takes many seconds, so the kill comes in the middle of the call.
    forest = "=FOREST_IMPORTANCE(SIN(ROW(A1:A6000)^2),COS(ROW(A1:A6000)*COLUMN(A1:T1)),5000)"
    [second] = child_processes(office)
    threading.Timer(1, os.kill, (second, signal.SIGKILL)).start()
    [[error, reason]] = result(book, forest)
    assert error is CellError.VALUE and "stopped" in reason
    assert result(book, "=ZSCORE({7;8;9})", "A1:A3") == SCORES


def test_a_second_calc_has_its_own_process_which_ends_with_it(office, book):
    with Office(extension=True) as second:
        assert result(second.open(), "=ZSCORE({1;2;3})", "A1:A3") == SCORES
        [child] = child_processes(second)
        calc = subprocess.run(["ps", "-o", "ppid=", "-p", str(child)], capture_output=True, check=True)
        os.kill(int(calc.stdout), signal.SIGKILL)
        wait_for(lambda: not child_processes(second))
    assert result(book, "=ZSCORE({1;2;3})", "A1:A3") == SCORES
