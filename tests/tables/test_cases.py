"""The faults of reading that users met, each on the workbook that shows it."""

import pytest

from datasmart_xl import CellError, call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.roles import Role
from datasmart_xl.tools.core.selection import region_around, table_in
from datasmart_xl.workbook.snapshot import Snapshot
from tests.support import shared


def ranges(case, *addresses):
    book = Snapshot.open(shared(f"cases/{case}.xlsx"))
    return [book.grid(book.resolve(address, "Data")) for address in addresses]


def clicked(name, cell=(1, 1)):
    book = Snapshot.open(shared(name))
    return table_in(book, region_around(book, Area.at(book.sheet_names[0], *cell)))[1]


@pytest.mark.parametrize(
    ("case", "y", "x", "term", "slope"),
    [
        ("total_predictor", "C1:C61", "A1:B61", "Total", 0.15),
        ("reynolds", "C1:C41", "A1:B41", "Reynolds number", 0.001),
    ],
)
def test_a_regression_uses_every_column_that_it_is_given(case, y, x, term, slope):
    slopes = {row[0]: row[1] for row in call("LINREG", *ranges(case, y, x))}
    assert slopes[term] == pytest.approx(slope, rel=0.1)


def test_a_customer_may_be_called_total():
    rows = call("RFM", *ranges("total_customer", "A1:A5", "B1:B5", "C1:C5"))
    assert sorted(row[0] for row in rows[1:]) == ["BP", "Shell", "Total"]


@pytest.mark.parametrize(
    ("case", "rows", "measured"),
    [
        ("total_column", 60, ["Age", "Visits", "Total"]),
        ("total_brand", 12, ["Stations", "Price"]),
        ("summe", 12, ["Umsatz", "Marge"]),
        ("years_descending", 12, ["2023", "2022", "2021"]),
        ("age_counter", 45, ["Age", "Dose", "Response"]),
        ("mobile_column", 40, ["Mobile", "Desktop", "Tablet"]),
        ("spacer_row", 60, ["A", "B"]),
    ],
)
def test_the_rows_and_measurements_that_a_button_gets(case, rows, measured):
    table = clicked(f"cases/{case}.xlsx")
    assert (len(table), [column.name for column in table.measurements]) == (rows, measured)


def test_a_click_below_a_spacer_finds_the_whole_table_and_reports_the_gap():
    table = clicked("cases/spacer_row.xlsx", (50, 2))
    assert len(table) == 60
    assert [(each.what, each.why) for each in table.left_out] == [
        ("Row 32", "it is empty"),
        ('Row 33 ("South")', "it is a heading between groups of rows"),
    ]


def test_a_total_that_is_trimmed_from_a_selection_is_still_reported():
    (total,) = clicked("cases/summe.xlsx").left_out
    assert (total.what, total.why) == ('Row 14 ("Summe")', "it is the total of the rows above")


def test_thousands_with_points_are_told_by_the_numbers_beside_them():
    (column,) = read_table(*ranges("german_thousands", "A1:A7")).columns
    assert column.numbers().tolist() == [950, 1200, 1350, 870, 2100, 990]


def test_a_first_edge_that_could_be_a_header_is_asked_about():
    (edges,) = ranges("edge_list", "A1:B13")
    error, reason = call("NODE_DEGREE", edges)[0]
    assert error is CellError.VALUE and "Data!A1" in reason and "From and To" in reason
    for header in (["From", "To"], ["Employee", "Manager"], ["Von", "Nach"]):
        assert len(call("NODE_DEGREE", [header, *edges.rows])) == 1 + 6


@pytest.mark.parametrize("case", ["price_twice_a_month", "balance", "weight"])
def test_a_level_is_known_under_any_header(case):
    table = clicked(f"cases/{case}.xlsx")
    renamed = read_table(type(table.grid)([["Dátum", "Érték"], *table.grid.rows[1:]]))
    assert table.role(table.columns[1]) is renamed.role(renamed.columns[1]) is Role.LEVEL


@pytest.mark.parametrize("method", ["median", "regression", "knn"])
def test_a_new_row_is_filled_alike_in_every_batch(method):
    known, low, high, joiners = ranges(
        "churn_batches", "Customers!A1:U400", "Low!A1:T22", "High!A1:T22", "Joiners!A1:T12"
    )
    filled = [call("IMPUTE", new, method, known=known) for new in (low, high, joiners)]
    charges = [next(row[-1] for row in rows if row[0] == "2923-ARZLG") for rows in filled]
    assert charges == pytest.approx([charges[0]] * 3, rel=1e-9) and charges[0] >= 0
