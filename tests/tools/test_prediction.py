"""Predict, Bag and Boost, pressed on workbooks through the file host."""

import numpy as np
import pytest
import xlsxwriter

from datasmart_xl import call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.core.registry import find_tool
from datasmart_xl.tools.core.running import run
from datasmart_xl.workbook.snapshot import Snapshot
from tests.office import Office
from tests.support import shared
from tests.tools.sheets import Made


def customers(count=90, seed=0):
    random = np.random.default_rng(seed)
    age, visits = random.integers(18, 70, count), random.poisson(5, count)
    left = np.where(visits + random.normal(0, 2, count) < 4, "Yes", "No")
    columns = [range(1, count + 1), age, left, random.choice(["=East", "West"], count), visits]
    columns += [
        [f"Person {number}" for number in range(count)],
        (age * 3 + random.normal(0, 9, count)).round(2),
    ]
    header = ["ID", "Age", "Churned", "Region", "Visits", "Full name", "Spend"]
    return [header, *map(list, zip(*(np.asarray(column).tolist() for column in columns), strict=True))]


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"strings_to_formulas": False}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "book.xlsx"

    return write


def press(tool, path, **options):
    return Made(tool, path, path.parent, **options)


def pairs(sheet, heading, names, values):
    return dict(zip(sheet.column(heading, names), sheet.column(heading, values), strict=True))


def suggested(tool, path, cell):
    return find_tool(tool).suggest(Context(Snapshot.open(path), Area.parse(cell)))


def test_the_dialog_finds_the_target_the_ids_and_the_test_sheet(workbook):
    path = workbook(Data=customers(), Latest=customers(), Test=customers(30, 1))
    options = suggested("predict", path, "Data!B5")
    assert (options["target"].value, options["leave_out"]) == ("Churned", ["ID", "Full name"])
    assert (str(options["data"]), str(options["test"])) == ("Data!A1:G91", "Test!A1:G31")


def test_predict_on_its_defaults_and_after_each_change(workbook):
    rows = customers()
    sheet = press("predict", workbook(Data=rows))
    y = [row[2:3] for row in rows]
    best, auc = max(call("COMPARE_MODELS", y, rows, terms="-Full name")[1:], key=lambda row: row[1])[:2]
    assert f"Churned = Yes is {best}, with AUC {auc:.3f} by 5-fold" in sheet.said
    assert sheet.column("Logistic regression", "Term") == [
        "Intercept",
        "Age",
        "Region = West",
        "Visits",
        "Spend",
    ]

    sheet.change("Model to use", "forest")
    sheet.change("Gain from a hit", 6)
    scores = call("MODEL_SCORES", y, rows, terms="-Full name", model="Forest")
    [[cutoff]] = call("BEST_CUTOFF", y, scores, 6)
    [[_, hits, _], [_, alarms, _]] = call("CONFUSION", y, scores, cutoff)[1:]
    assert f"cutoff of {cutoff:.3f} earns most: it catches {hits} of" in sheet.said
    assert sheet.column("Each row", "Flagged").count("Yes") == hits + alarms
    assert "changed size" not in sheet.said


def test_predict_a_quantity_and_new_rows(workbook):
    rows, new = customers(), [row[:-1] for row in customers(5, 2)]
    sheet = press("predict", workbook(Data=rows, New=new), target="Spend", new="New!A1:F6")
    sheet.change("Model to use", "Linear")
    expected = call("LINREG_PREDICT", new, [row[-1:] for row in rows], rows, "-Full name")[1:]
    predicted = pairs(sheet, "Rows to predict", "ID", "Linear")
    assert predicted == pytest.approx({number: row[0] for number, row in enumerate(expected, 1)})
    assert "Linear misses by" in sheet.said and "leans most on Age" in sheet.said


def test_separation_is_told_and_leaves_no_error(workbook):
    path = workbook(
        Data=[[*row, "Refund" if row[0] == "ID" else row[1] * (row[2] == "Yes")] for row in customers()]
    )
    sheet = press("predict", path)
    assert 'Perfect separation: "Refund"' in sheet.said and "Logistic regression" not in sheet.rows[1]

    sheet = press("predict", path, leave_out=["Full name", "Refund"])
    sheet.change("Columns used", "-Full name -Spend")
    assert 'Perfect separation: "Refund"' in sheet.said and "z" not in sheet.rows[2]


@pytest.mark.calc
def test_calc_recalculates_the_predict_sheet_to_the_same_values(workbook):
    sheet = press("predict", workbook(Data=customers()))
    sheet.change("Model to use", "Forest")
    with Office(extension=True) as office:
        book = office.open(sheet.path)
        book.recalculate()
        rows = book.read(sheet.name)
    for saved, recalculated in zip(sheet.rows, rows, strict=True):
        assert [cell for cell in recalculated if cell] == pytest.approx([cell for cell in saved if cell])


@pytest.mark.parametrize("tool", ["predict", "bag", "boost"])
def test_a_table_with_no_header_and_an_empty_row(workbook, tool):
    rows = [[row[1], int(row[2] == "Yes"), row[4]] for row in customers()[1:]]
    sheet = press(tool, workbook(Data=[*rows[:40], [], *rows[40:]]), data="Data!A1:C91", target="Column 2")
    assert "Column 2 = 1" in sheet.said and "of the 34 positive rows" in sheet.said


def test_boost_follows_its_settings(workbook):
    rows, held = customers(), customers(40, 1)
    sheet = press("boost", workbook(Data=rows, Test=held))
    sheet.change("Rules", "book")
    sheet.change("Cutoff", -0.5)
    scores = call("BOOST_PREDICT", held, [row[2:3] for row in rows], rows, 200, "book", None, "-Full name")
    [[auc]] = call("AUC", [row[2:3] for row in held], scores)
    assert f"AUC of {auc:.3f} on the test rows" in sheet.said and "cutoff of -0.50" in sheet.said


def test_written_stumps_give_the_functions_scores(workbook):
    rows = customers()
    path = workbook(Data=rows, Model=[])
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
def test_refusals_change_nothing(workbook, options, message):
    path = workbook(Data=customers())
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        run_tool("bag", path, path, **options)
    assert path.read_bytes() == before


def test_chapter_6_from_the_raw_training_data(tmp_path):
    sheet = Made("predict", shared("book/RetailMart.xlsx"), tmp_path, select="'Training Data'!C3")
    linear = pairs(sheet, "Linear fit", "Statistic", "Value")
    assert [linear["Residual sum of squares"], linear["F"]] == pytest.approx([135.524328, 43.568079])
    assert pairs(sheet, "Logistic regression", "Term", "Coefficient")["Folic Acid"] == pytest.approx(4.077666)


def test_chapter_6_on_its_test_set(tmp_path):
    sheet = Made(
        "predict", shared("book/RetailMart.xlsx"), tmp_path, select="'Training Data w Dummy Vars'!C3"
    )
    assert sheet.column("How well", "AUC")[:2] == pytest.approx([0.905, 0.904], abs=5e-4)


def test_chapter_7_as_a_sheet(tmp_path):
    said = Made("boost", shared("book/Ensemble.xlsx"), tmp_path, select="TD!C5", rules="book").said
    assert "AUC of 0.885" in said and "51 of the 60 positive rows (85%)" in said and "(27%)" in said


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
