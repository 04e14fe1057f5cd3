"""Predict, pressed on workbooks through the file host."""

import numpy as np
import pytest

from datasmart_xl import call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.core.registry import find_tool
from datasmart_xl.workbook.edits import SetValues
from datasmart_xl.workbook.snapshot import Snapshot
from tests.office import Office
from tests.support import shared
from tests.tools.prediction.customers import customers, press, workbook
from tests.tools.sheets import Pressed


def test_the_dialog_finds_the_ids_and_the_other_sheets(tmp_path):
    new = [[*row[:2], "Churned" if row[0] == "ID" else None, *row[3:]] for row in customers(5, 2)]
    path = workbook(tmp_path, Data=customers(), Test=customers(30, 1), New=new)
    options = find_tool("predict").suggest(Context(Snapshot.open(path), Area.parse("Data!B5")))
    assert "Churned" in options["target"].choices
    assert [line.name for line in options["columns"].lines() if not line.ticked] == ["ID", "Full name"]
    assert [str(options[name]) for name in ("data", "test", "new")] == [
        "Data!A1:G91",
        "Test!A1:G31",
        "New!A1:G6",
    ]


def test_rows_with_no_outcome_are_ranked_and_the_plan_follows_the_settings(tmp_path):
    rows = customers(140)
    for row in rows[3::7]:
        row[2] = None
    sheet = press("predict", workbook(tmp_path, Data=rows), target="Churned", compare="no")
    predicted = call("AUTOPREDICT", rows, [row[2:3] for row in rows], rows, terms="-Full name")
    chances = sorted((row[1] for row in predicted[3::7]), reverse=True)
    assert sheet.details["rows"] == 120 and "Visits matters most" in sheet.said
    assert sheet.column("Probability", "ranked") == pytest.approx(chances)
    assert sheet.column("Raised by", "ranked")[0].startswith("Visits is ")

    sheet.change("Value of a success", 100)
    sheet.change("Cost of a contact", 10)
    sheet.change("Budget", 35)
    assert "Contact the first 3 rows" in sheet.said and not sheet.is_out_of_date
    assert f"expected profit of {100 * sum(chances[:3]) - 30:,.0f}." in sheet.said


def test_a_value_may_be_a_column(tmp_path):
    rows = customers()
    sheet = press(
        "predict", workbook(tmp_path, Data=rows), target="Churned", value="Spend", cost="40", compare="no"
    )
    spend = np.array([rows[int(number) - 1][6] for number in sheet.column("Row", "ranked")])
    profits = np.array(sheet.column("Probability", "ranked")) * spend - 40
    assert sheet.column("Expected profit", "ranked") == pytest.approx(sorted(profits, reverse=True))
    assert f"Contact the first {(profits > 0).sum()} rows" in sheet.said
    assert {rows[int(number) - 1][2] for number in sheet.column("Row", "ranked")} == {"No"}


def test_a_quantity_with_test_rows_and_new_rows(tmp_path):
    rows, held, new = customers(), customers(30, 1), [row[:-1] for row in customers(5, 2)]
    sheet = press(
        "predict", workbook(tmp_path, Data=rows, Test=held, Later=new), target="Spend", new="Later!A1:F6"
    )
    known = [row[-1:] for row in rows], rows, None, None, "-Full name"
    expected = sorted((row[0] for row in call("AUTOPREDICT", new, *known)[1:]), reverse=True)
    assert sheet.column("Prediction", "ranked") == pytest.approx(expected)
    misses = [abs(a[-1] - b[0]) for a, b in zip(held[1:], call("AUTOPREDICT", held, *known)[1:], strict=True)]
    assert (
        f"misses Spend by {np.mean(misses):.0f} on average" in sheet.said and "Age matters most" in sheet.said
    )


def test_a_weak_model_says_so_first_and_gives_no_drivers(tmp_path):
    noise = np.random.default_rng(0).normal(size=(200, 4)).tolist()
    sheet = press("predict", workbook(tmp_path, Data=[[*"ABC", "Sales"], *noise]), compare="no")
    assert sheet.details["findings"][0].startswith("These columns say little about Sales")
    assert "matters most" not in sheet.said and "Rules of thumb" not in sheet.said


def test_leaks_are_named_first_and_time_is_respected(tmp_path):
    sheet = Pressed("predict", shared("exports/bike-days.xlsx"), tmp_path)
    assert sheet.details["findings"][0].startswith("casual and registered give the answer away. Without them")
    assert "forward in time" in sheet.said and sheet.details["leaks"] == ["casual", "registered"]
    assert {"casual", "registered", "instant"} == {each["what"] for each in sheet.details["left_out"]}
    assert len(sheet.column("Prediction")) == 366


def test_a_leak_can_be_kept(tmp_path):
    rows = [[*row, "Refund" if row[0] == "ID" else row[1] * (row[2] == "Yes")] for row in customers()]
    sheet = press("predict", workbook(tmp_path, Data=rows), target="Churned", keep_leaks=True, compare="no")
    assert "Refund gives the answer away. With it" in sheet.said and "Refund" in sheet.details["columns"]


def test_price_bands_are_labels(tmp_path):
    sheet = Pressed("predict", shared("exports/phones.xlsx"), tmp_path)
    assert "taken as labels" in sheet.said and "ram matters most" in sheet.said
    assert min(sheet.column("Found")) > 0.9 and len(sheet.table("The commonest confusions")["Rows"]) == 4


def test_an_age_that_counts_up_is_a_predictor(tmp_path):
    sheet = Pressed("predict", shared("cases/age_counter.xlsx"), tmp_path, compare="no")
    misses = np.subtract(sheet.column("Response"), sheet.column("Prediction"))
    assert "Age" in sheet.details["columns"] and not sheet.details["leaks"]
    assert 1 - np.square(misses).mean() / np.var(sheet.column("Response")) > 0.98


def test_a_new_row_gets_one_score_whatever_rows_are_beside_it(tmp_path):
    scores = {}
    for name, last in (("Low", 22), ("High", 22), ("Joiners", 12)):
        sheet = Pressed("predict", shared("cases/churn_batches.xlsx"), tmp_path, new=f"{name}!A1:T{last}")
        scores[name] = dict(
            zip(sheet.column("Row", "ranked"), sheet.column("Probability", "ranked"), strict=True)
        )
    assert scores["Low"][2] == pytest.approx(scores["High"][2], abs=1e-9) and len(scores["Joiners"]) == 11


@pytest.mark.parametrize("tool", ["predict", "bag", "boost"])
def test_a_table_with_no_header_and_an_empty_row(tmp_path, tool):
    rows = [[row[1], int(row[2] == "Yes"), row[4]] for row in customers()[1:]]
    sheet = press(
        tool, workbook(tmp_path, Data=[*rows[:40], [], *rows[40:]]), data="Data!A1:C91", target="Column 2"
    )
    assert "Column 2 = 1" in sheet.said and sheet.details["rows"] == 90


def test_refresh_takes_in_new_rows_and_keeps_the_plan(tmp_path):
    rows = customers(120)
    sheet = press("predict", workbook(tmp_path, Data=rows[:91]), target="Churned", compare="no")
    sheet.change("Budget", 4)
    sheet.edit(SetValues(Area.parse("Data!A92:G121"), rows[91:]))
    assert sheet.is_out_of_date
    sheet.press("refresh")
    assert (
        "Used 120 rows" in sheet.said
        and "Contact the first 4 rows" in sheet.said
        and not sheet.is_out_of_date
    )


@pytest.mark.calc
def test_calc_recalculates_the_summary_to_the_same_values(tmp_path):
    sheet = press("predict", workbook(tmp_path, Data=customers()), target="Churned", value="100", cost="30")
    with Office(extension=True) as office:
        book = office.open(sheet.path)
        book.recalculate()
        rows = book.read(sheet.name)
    for saved, recalculated in zip(sheet.page, rows, strict=False):
        assert [cell for cell in recalculated[:12] if cell] == pytest.approx([cell for cell in saved if cell])


def test_chapter_6_from_the_raw_training_data(tmp_path):
    sheet = Pressed("predict", shared("book/RetailMart.xlsx"), tmp_path, select="'Training Data'!C3")
    logistic = dict(zip(sheet.column("Term", "models"), sheet.column("Coefficient", "models"), strict=True))
    assert logistic["Folic Acid"] == pytest.approx(4.077666)


def test_chapter_6_on_its_test_set(tmp_path):
    sheet = Pressed(
        "predict", shared("book/RetailMart.xlsx"), tmp_path, select="'Training Data w Dummy Vars'!C3"
    )
    assert sheet.column("AUC", "models")[:2] == pytest.approx([0.905, 0.904], abs=5e-4)


@pytest.mark.parametrize(("headers", "target"), [("Price x y z", "Price"), ("Price x y w", "y")])
def test_y_is_no_outcome_beside_x_and_z(tmp_path, headers, target):
    rows = [headers.split(), *np.random.default_rng(0).uniform(1, 9, (40, 4)).round(2).tolist()]
    book = Snapshot.open(workbook(tmp_path, Data=rows))
    assert find_tool("predict").suggest(Context(book, Area.parse("Data!A1")))["target"].value == target


def test_sales_are_a_likelier_outcome_than_a_price_beside_them():
    book = Snapshot.open(shared("exports/store-weeks.xlsx"))
    assert find_tool("predict").suggest(Context(book, book.selection))["target"].value == "Weekly_Sales"


@pytest.mark.parametrize(("usual", "rare", "sought"), [(1, 2, 2), (2, 1, 1), (1, 0, 1), (1, -1, 1)])
def test_of_codes_that_do_not_say_which_is_the_event_the_rarer_is_sought(tmp_path, usual, rare, sought):
    rows = [["Visits", "Default"], *([at % 17, rare if at % 17 + at % 5 > 14 else usual] for at in range(90))]
    sheet = press("predict", workbook(tmp_path, Data=rows), target="Default", compare="no")
    assert f"cases of Default = {sought}," in sheet.said
