import numpy as np
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.workbook.edits import SetValues
from tests.support import shared, shared_rows
from tests.tools.sheets import Pressed, workbook_of

STAFF = [
    ["Name", "Team", "Age", "Pay"],
    *(
        [f"Person {at}", ["Sales", "Stock", "Stock", "Admin"][at % 4], 20 + 3 * at, 900 + at**2]
        for at in range(12)
    ),
]


def prepared(rows, folder, **options):
    data = f"Data!A:{'ABCDEFGHIJK'[len(rows[0]) - 1]}"
    return Pressed("prepare", workbook_of(rows, folder), folder, data=data, **options)


def test_numbers_are_standardised(tmp_path):
    rows = shared_rows("book/CallCenter.csv")
    made, tickets = prepared(rows, tmp_path), np.array([row[1] for row in rows[1:]])
    assert made.column("ID", "table")[0] == 144624
    assert made.column("AvgTix", "table") == pytest.approx((tickets - tickets.mean()) / tickets.std(ddof=1))
    made.change("Centre", "median")
    made.change("Data!C9", -400)
    assert "column's median" in made.said and "furthest from its centre is in Rating" in made.said


def test_text_is_dummy_coded(tmp_path):
    made = prepared(STAFF, tmp_path)
    assert made.column("Team = Sales", "table") == [1, 0, 0, 0] * 3
    assert "the commonest is Team = Stock, in 50%" in made.said


def test_numbers_that_are_given_the_role_of_a_category_are_dummy_coded(tmp_path):
    rows = [["Floor", "Pay"], *([at % 3 + 1, 900 + at**2] for at in range(12))]
    made = prepared(rows, tmp_path, action="dummy-code", roles="Floor=category")
    assert made.column("Floor = 2", "table") == [0, 1, 0] * 4


def test_blanks_are_filled_and_counted(tmp_path):
    rows = [list(row) for row in STAFF]
    rows[2][2], rows[5][2], rows[7][1] = None, "n/a", None
    made = prepared(rows, tmp_path)
    assert made.column("Age", "table")[1] == 39.5
    assert "3 blanks are filled" in made.said and "Age had the most, with 2." in made.said


def test_the_books_transactions_are_pivoted(tmp_path):
    made = Pressed("prepare", shared("book/WineKMC.xlsx"), tmp_path, data="Transactions!A1:B325")
    assert "100 customers and 32 items" in made.said and 'most customers is "30", with 22' in made.said
    assert sum(made.column("22", "table")) == 21


def test_dated_sales_get_recency_frequency_and_money(tmp_path):
    sales = [[at + 1, DateSerial(46_000 + at), 700 + at % 20, 10.5 + at] for at in range(60)]
    made = prepared([["Order No.", "Date", "Customer", "Total"], *sales], tmp_path)
    assert made.column("Recency", "table") == list(range(19, -1, -1))
    assert "20 customers" in made.said and "biggest spender is 719, with 148.5" in made.said
    made.change("As of", 46_100)
    assert made.column("Recency", "table")[-1] == 41 and "from 2026-03-19" in made.said


def test_one_note_is_not_copied_into_every_row(tmp_path):
    rows = [[*row, None] for row in STAFF]
    rows[0][4], rows[2][4], rows[3][2] = "Note", "on leave", None
    made = Pressed("prepare", workbook_of(rows, tmp_path), tmp_path)
    assert made.column("Note", "table") == ["on leave"] and "1 blank is filled" in made.said


@pytest.mark.parametrize("sheet", ["Dummies", "Dummies table"])
def test_the_next_button_takes_the_table_and_refresh_goes_through_both(tmp_path, sheet):
    made = Pressed("prepare", workbook_of(STAFF, tmp_path), tmp_path)
    assert made.details["table"] == "'Dummies table'!A1:E13"
    details = run_tool("prepare", made.path, made.path, select=sheet, action="standardise").details
    assert details["rows"] == 12 and "Team = Sales" in details["columns"]
    made.edit(SetValues(Area.parse("Data!A14:D14"), [["Person 12", "Yard", 33, 950]]))
    assert made.is_out_of_date and made.book.value("Standardised", 2, 1)
    made.press("refresh", select="Data")
    assert made.details["refreshed"] == ["Dummies", "Standardised"]
    made.name = "Standardised"
    assert len(made.column("Team = Yard", "table")) == 13 and not made.book.value("Standardised", 2, 1)


def test_rows_that_are_left_out_do_not_count_against_the_blanks_filled(tmp_path):
    rows = [list(row) for row in STAFF]
    rows[2][2], rows[3][2] = None, "N/A"
    made = Pressed("prepare", workbook_of([*rows[:7], rows[0], *rows[7:]], tmp_path), tmp_path)
    assert made.details["findings"][0].startswith("2 blanks are filled")
