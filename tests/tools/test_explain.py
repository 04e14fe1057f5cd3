import pytest

from datasmart_xl.hosts.file import calculate, run_tool
from tests.files import points, raw_book, typed_book

CELLS = {
    "A1": points(),
    "D1": "=LOF(A1:B13,3)",
    "E1": "=LOF(A1:B13,99)",
    "H1": "=Other!A2*2",
    "Other!A1": [["=MAX(LOF(Data!A1:B13,99))"], ["=A1+1"]],
    "H2": '=IFERROR(MAX(LOF(A1:B13,99)),"none")',
    "I1": [[0], ["=1/I1"], ["=SUM(I1:I2)"], [4], [5]],
    "J1": "=ZSCORE(I1:I5)",
    "L1": [["=ZSCORE(A2:A13)"], ["12"]],
    "M1:M14": "=ZSCORE(A2:A13)",
    "N1:N3": "=ZSCORE(A2:A13)",
    "Q1": [["Shop", "Sales"], ["Ash", 40.5], ["Elm", 52], ["Fir", 71], ["Summe", 163.5]],
    "T1": "=ZSCORE(Q1:R5)",
    "O1": [["=A2+1"], ["#N/A"], ["=O2"]],
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = typed_book(tmp_path_factory.mktemp("explain") / "book.xlsx", CELLS)
    calculate(path, path)
    return path


@pytest.mark.parametrize(
    ("cell", "phrases"),
    [
        ("D5", ["part of the result of the formula in D1", "k = 3", "standardize = TRUE (default)"]),
        ("E1", ["shows #VALUE!", "LOF says: k is 99"]),
        ("F1", ["E1 shows #VALUE!", "LOF says: k is 99"]),
        ("H1", ["starts in Other!A1", "LOF says: k is 99"]),
        ("H2", ["hides an error of LOF: k is 99"]),
        ("I3", ["starts in Data!I2", "=1/I1", "divided by zero"]),
        ("I:I", ["Data!I2 shows #DIV/0!"]),
        ("J1", ["starts in Data!I2", "divided by zero"]),
        ("L1", ["needs L1:L12, but L2 is not empty"]),
        ("L2", ['the text "12"', "looks like a number"]),
        ("M14", ["fills only M1:M12"]),
        ("N2", ["cut off", "N1:N12"]),
        ("O1", ["=A2+1", "no error"]),
        ("O3", ["starts in Data!O2", "typed or pasted"]),
        (
            "T2",
            ["Q1:R5 is read as 3 rows", "Shop names the rows", 'Row 5 ("Summe"), because it is the'],
        ),
        ("Z9", ["is empty"]),
    ],
)
def test_the_reason_for_a_cell(path, cell, phrases):
    outcome = run_tool("explain", path, None, select=cell)
    assert [phrase for phrase in phrases if phrase not in outcome.message] == [], outcome.message
    assert not outcome.edits


def test_a_sound_formula_that_shows_name_points_to_the_installation(tmp_path):
    rows = '<row r="1"><c r="A1" t="e"><f>MAX([1]!ZSCORE({1;2;4}))</f><v>#NAME?</v></c></row>'
    assert "doctor" in run_tool("explain", raw_book(tmp_path / "b.xlsx", rows), None).message


def test_errors_that_feed_each_other_end_the_search(tmp_path):
    rows = '<row r="1"><c r="A1" t="e"><f>B1</f><v>#N/A</v></c><c r="B1" t="e"><f>A1</f><v>#N/A</v></c></row>'
    assert "starts in Data!B1" in run_tool("explain", raw_book(tmp_path / "b.xlsx", rows), None).message
