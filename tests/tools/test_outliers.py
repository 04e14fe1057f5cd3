import numpy as np
import pytest

from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from tests.support import shared, shared_rows
from tests.tools.sheets import Pressed, workbook_of

FIRST = "Open these first"


def pressed(rows, folder, **options):
    return Pressed("outliers", workbook_of(rows, folder), folder, **options)


def test_card_payments_get_a_short_list_with_who_what_and_when(tmp_path):
    made = Pressed("outliers", shared("exports/card-payments.xlsx"), tmp_path)
    listed = made.table(FIRST)
    assert list(listed) == [
        "Row",
        "TRANS DATE",
        "MERCHANT NAME",
        "CARD NUMBER",
        "BILLING GROSS AMT",
        "What is odd",
    ]
    amounts = listed["BILLING GROSS AMT"]
    assert listed["Row"] == made.details["top"] and len(amounts) == 20
    assert amounts[0] == 22_286.72 and -4344 in amounts[:12] and min(map(abs, amounts)) > 50
    assert sum(score >= 1 for score in made.column("Score")) < 60
    assert any(each["what"] == "ORIGINAL GROSS AMT" for each in made.details["left_out"])


def test_the_call_centre_from_one_click_to_the_books_scores(tmp_path):
    made = pressed(shared_rows("book/CallCenter.csv"), tmp_path, data="Data!A:K")
    ids = made.column("ID")
    assert {who for who, count in zip(ids, made.column("Indegree"), strict=True) if not count} == {
        143406,
        137155,
    }
    assert [ids[row - 2] for row in made.details["top"][:2]] == [143406, 137155]

    made.change("Neighbours (k)", 5)
    assert made.table(FIRST)["ID"][:2] == [143406, 137155]
    assert made.column("LOF")[ids.index(143406)] == pytest.approx(1.970422, abs=1e-6)
    assert "2 of the 400 rows stand apart. The most unusual is ID 143406" in made.said

    made.change("Data!B2", 900)
    assert "The most unusual is ID 144624" in made.said and "AvgTix (900" in made.said


def test_pregnancies_get_the_books_fences(tmp_path):
    made = Pressed("outliers", shared("book/PregnancyDuration.xlsx"), tmp_path, data="Pregnancies!A:A")
    assert made.column("Value")[:7] == [260, 267, 272, 242, 290, 224, 308]
    assert "10 of the 1,000 values stand apart. The furthest out is 349, at row 2" in made.said
    assert "1 value lies outside the outer fences of 224 and 308" in made.said

    made.change("Pregnancies!A2", 270)
    assert "9 of the 1,000" in made.said and "No value lies outside the outer" in made.said


@pytest.mark.parametrize(
    ("case", "rows", "oddest"),
    [("total_column", 60, 21), ("total_brand", 12, 13), ("mobile_column", 40, 7), ("spacer_row", 60, 43)],
)
def test_a_word_or_an_empty_row_hides_nothing(tmp_path, case, rows, oddest):
    details = Pressed("outliers", shared(f"cases/{case}.xlsx"), tmp_path).details
    assert (details["rows"], details["top"][0]) == (rows, oddest)


@pytest.mark.parametrize("header", [[], [["Shop", "Region", "Town", "Staff", "Sales"]]])
def test_rows_line_up_around_an_empty_one(tmp_path, header):
    rows = [
        [f"Shop {at}", 1 + at % 3, "AB"[at % 2], 4 + at % 5, 41 + 10 * (at % 5) + at / 9] for at in range(24)
    ]
    rows[20][4] = 900
    rows.insert(6, [None] * 5)
    made = pressed(header + rows, tmp_path, data="Data!A1:E26")
    assert (
        made.details["rows"] == 24 and made.details["top"][0] == 22 + len(header) and "Shop 20" in made.said
    )


def test_an_ordinary_ledger_has_nothing_to_open(tmp_path):
    random = np.random.default_rng(1)
    rows = [["Kind", "Amount"], *(["AB"[at % 2], random.uniform(20, 60) * (1 + at % 2)] for at in range(200))]
    assert pressed(rows, tmp_path).details["findings"][0] == "Nothing stands out in these 200 rows."


def test_a_table_of_names_is_refused(tmp_path):
    with pytest.raises(InputError, match="no column of numbers"):
        pressed([["Name"], ["Ana"], ["Bo"]], tmp_path, data="Data!A:A")


@pytest.mark.parametrize("options", [{}, {"columns": "Sales"}, {"method": "neighbours"}])
def test_blanks_are_no_obstacle(tmp_path, options):
    rows = [["Shop", "Staff", "Sales"], *([f"Shop {at}", 4 + at % 5, 50.5 + at * 7 % 30] for at in range(30))]
    rows[9][2] = 900
    for row in rows[10:20]:
        row[2] = None
    made = pressed(rows, tmp_path, **options)
    assert made.details["top"][0] == 10 and "Shop 8" in made.said


def test_a_store_that_has_no_holiday_peak_is_not_odd_for_missing_it(tmp_path):
    random, rows = np.random.default_rng(0), [["Store", "Date", "Month", "Sales"]]
    for store in range(12):
        for week in range(104):
            peak = 1.7 if week % 52 in (46, 49, 50) and store else 1
            sales = (
                1_000 * (3 + store) * peak * random.normal(1, 0.02) * (0.6 if (store, week) == (5, 20) else 1)
            )
            rows.append([f"Store {store}", DateSerial(45_000 + 7 * week), f"M{week % 52 // 5}", sales])
    made = pressed(rows, tmp_path)
    listed = made.table(FIRST)
    assert listed["Row"][0] == 2 + 5 * 104 + 20 and "Store 0" not in listed["Store"]
    assert "Month" not in listed and "adds up" not in made.said


def test_a_tax_that_follows_its_amount_is_no_second_reason(tmp_path):
    amounts = np.random.default_rng(0).lognormal(4, 0.3, 200).round(2)
    amounts[50] *= 40
    rows = [
        ["Kind", "Amount", "Tax"],
        *(["AB"[at % 2], paid, paid / 5] for at, paid in enumerate(amounts.tolist())),
    ]
    made = pressed(rows, tmp_path)
    assert made.table(FIRST)["What is odd"][0].count("times") == 1 and "refunds" not in made.said


def test_a_month_of_sale_is_no_amount_and_a_year_has_no_separator(tmp_path):
    rows = [
        ["Area", "MoSold", "Built", "SalePrice"],
        *(
            ["AB"[at % 2], 1 + at * 5 % 12, 2000 + at * 3 % 7, 150_000 + at * 37 % 90 * 500]
            for at in range(90)
        ),
    ]
    rows[30][2] = 1905
    listed = pressed(rows, tmp_path).table(FIRST)
    assert "SalePrice" in listed and "MoSold" not in listed and "(1905 vs 2003)" in listed["What is odd"][0]


def test_the_chains_weeks_list_no_step_in_a_rate_and_no_echo_of_another_year(tmp_path):
    listed = Pressed("outliers", shared("exports/store-weeks.xlsx"), tmp_path).table(FIRST)
    assert listed["Row"][0] == 2515 and 6250 not in listed["Row"]
    assert all(why.startswith("Weekly_Sales") for why in listed["What is odd"])


def test_one_of_a_houses_many_figures_is_not_added_up_as_money_at_stake(tmp_path):
    rng = np.random.default_rng(2)
    figures = rng.lognormal(5, 0.2, (300, 7)).round(2)
    figures[[10, 20, 30], [1, 2, 3]] *= 30
    header = ["Heating", "Land value", "Lot", "Area", "Age", "Rooms", "Porch", "Garden"]
    rows = [[["gas", "oil"][at % 2], *row] for at, row in enumerate(figures.tolist())]
    made = pressed([header, *rows], tmp_path)
    assert set(made.details["top"][:3]) == {12, 22, 32} and "adds up to" not in made.said
