"""Bag and Boost, pressed on workbooks through the file host."""

import numpy as np
import pytest

from datasmart_xl import call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.core.registry import find_tool
from datasmart_xl.tools.core.running import run
from datasmart_xl.workbook.snapshot import Snapshot
from tests.support import shared
from tests.tools.prediction.customers import customers, press, workbook
from tests.tools.sheets import Pressed


def test_boost_follows_its_settings(tmp_path):
    rows, held = customers(), customers(40, 1)
    sheet = press("boost", workbook(tmp_path, Data=rows, Test=held))
    sheet.change("Rules", "book")
    sheet.change("Cutoff", -0.5)
    scores = call("BOOST_PREDICT", held, [row[2:3] for row in rows], rows, 200, "book", None, "-Full name")
    [[auc]] = call("AUC", [row[2:3] for row in held], scores)
    assert "On the test rows" in sheet.said and f"AUC of {auc:.3f}" in sheet.said
    assert "cutoff of -0.50" in sheet.said


def test_without_test_rows_the_stumps_are_judged_on_rows_that_they_never_saw(tmp_path):
    random = np.random.default_rng(0)
    noise = [
        [*row, label] for row, label in zip(random.random((80, 6)).tolist(), ["Yes", "No"] * 40, strict=True)
    ]
    sheet = press("boost", workbook(tmp_path, Data=[[*"ABCDEF", "Won"], *noise]))
    assert sheet.details["findings"][0].startswith("These columns say little about Won")


def test_a_test_row_is_filled_from_the_known_rows(tmp_path):
    rows, scores = customers(), []
    for visits in (0, 12):
        held = [[*row[:4], visits, *row[5:]] for row in customers(20, 1)[1:]]
        held[0][4] = None
        scores.append(
            press("bag", workbook(tmp_path, Data=rows, Test=[rows[0], *held])).column(
                "Votes for Churned = Yes"
            )
        )
    assert scores[0][0] == scores[1][0] and scores[0][1] != scores[1][1]


@pytest.mark.parametrize("tool", ["bag", "boost"])
def test_remarks_blanks_and_rows_still_to_come(tool, tmp_path):
    rows = [[*row[:5], "Remarks" if row[0] == "ID" else None] for row in customers(60)]
    rows[3][5], rows[20][5], rows[7][1] = "rang", "rang", None
    for row in rows[56:]:
        row[2] = None
    sheet = press(tool, workbook(tmp_path, Data=rows))
    assert "Visits moves the score most" in sheet.said and "Blanks in Age were filled" in sheet.said
    assert sheet.details["rows"] == 55 and "Remarks" not in sheet.details["columns"]


def test_of_three_labels_the_rarest_is_set_against_the_rest(tmp_path):
    bands = [[row[4], "High" if row[1] > 62 else "Mid" if row[1] > 40 else "Low"] for row in customers()[1:]]
    assert "Band = High" in press("bag", workbook(tmp_path, Data=[["Visits", "Band"], *bands])).said


def test_chapter_7_as_a_sheet(tmp_path):
    said = Pressed("boost", shared("book/Ensemble.xlsx"), tmp_path, select="TD!C5", rules="book").said
    assert "AUC of 0.885" in said and "51 of the 60 cases (85%)" in said and "(27%)" in said


def test_written_stumps_give_the_functions_scores(tmp_path):
    rows = customers()
    path = workbook(tmp_path, Data=rows, Model=[])
    run_tool("boost", path, path, n=60, output="Model!B2", direction="down")
    scores = np.zeros(len(rows) - 1)
    for _, column, test, alpha in Snapshot.open(path).rows(Area.parse("Model!B2:E61")):
        values = np.array([row[int(column)] for row in rows[1:]])
        sign = next((sign for sign in ("<=", "<>", ">", "=") if test.startswith(sign)), None)
        bound = test.removeprefix(sign or "")
        passes = values > float(bound) if sign in (">", "<=") else values.astype(str) == bound
        scores += np.where(passes != (sign in ("<=", "<>")), alpha, -alpha)
    expected = call("BOOST_PREDICT", rows[1:], [row[2:3] for row in rows], rows, 60, terms="-Full name")
    assert scores == pytest.approx([row[0] for row in expected])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "Data!F1"}, "would overwrite the table"),
        ({"output": "Data!J1:K9"}, "2 rows by 200 columns"),
        ({"output": "Data!XFA1"}, "run off the sheet"),
        ({"target": "Spend"}, "needs two labels"),
        ({"target": "Height"}, "no such column"),
        ({"test": "Data!A50:G91"}, "overlap the table"),
    ],
)
def test_refusals_change_nothing(tmp_path, options, message):
    path = workbook(tmp_path, Data=customers())
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        run_tool("bag", path, path, **options)
    assert path.read_bytes() == before


def test_chapter_7_into_the_books_own_sheets():
    book = Snapshot.open(shared("book/Ensemble.xlsx"))
    context = Context(book, Area.parse("TD!C5"))
    boosted = run(find_tool("boost"), context, {"rules": "book", "output": "TestBoost!W1"}).edits[0]
    assert str(boosted.area) == "TestBoost!W1:HN4"
    assert np.array(boosted.rows) == pytest.approx(np.array(book.rows(boosted.area)), abs=1e-12)

    bagged = run(find_tool("bag"), context, {"output": "TestBag!W1:HN2"}).edits[0]
    calculator = Calculator(book)
    for (row, column), value in np.ndenumerate(bagged.rows):
        calculator.set("TestBag", bagged.area.top + row, bagged.area.left + column, float(value))
    new, y, x = (book.grid(Area.parse(a)) for a in ("'Test Set'!A2:S21", "TD!U1:U1002", "TD!A1:S1002"))
    votes = calculator.rows(Area.parse("TestBag!V4:V23"))
    assert np.array(votes) == pytest.approx(np.array(call("BAG_PREDICT", new, y, x)))
