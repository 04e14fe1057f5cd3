"""Columns that only name, count or date the rows, and rows that have no name."""

import numpy as np
import pandas as pd
import pytest

from datasmart_xl import call
from datasmart_xl.cells.values import Grid
from datasmart_xl.tables.reading import read_table
from tests.tools.sheets import Pressed, workbook_of

RNG = np.random.default_rng(3)
N = 40
SIZE = RNG.normal(50, 5, N).round(1).tolist()
WHOLE = RNG.integers(10_000, 99_999, N).tolist()
FEW = [1 + at * at % 5 % 3 + at % 2 for at in range(N)]


@pytest.mark.parametrize(
    ("header", "values", "measures"),
    [
        ("TIME", range(1, N + 1), False),
        ("S/N", RNG.permutation(N).tolist(), False),
        ("Entry", [at + (at > 9) for at in range(N)], False),
        ("Year", [2001 + at % 10 for at in range(N)], False),
        ("Quarter", [1 + at % 4 for at in range(N)], False),
        ("StoreID", FEW, False),
        ("Order No", FEW, False),
        ("Postal code", WHOLE, False),
        ("Year built", [1950 + at // 2 for at in range(N)], True),
        ("Year", [1950 + value % 60 for value in WHOLE], True),
        ("Sales target", WHOLE, True),
        ("Visits per store", FEW, True),
        ("Number", WHOLE[:20] * 2, True),
    ],
)
def test_what_counts_as_a_measurement(header, values, measures):
    table = read_table(Grid([["Size", header], *map(list, zip(SIZE, values, strict=True))]))
    assert [column.header for column in table.measurements] == ["Size", header][: 1 + measures]


def under_a_title(tmp_path, header, rows):
    """The first row of data is the sheet's row 4, and row 7 is empty."""
    rows = [["Survey"], [], header, *rows[:3], [], *rows[3:]]
    return workbook_of(rows, tmp_path)


@pytest.mark.parametrize("columns", [None, "Size"])
def test_outliers_go_by_the_sheets_own_rows(tmp_path, columns):
    rows = [[1980 + at, size, size + at % 3] for at, size in enumerate(SIZE)]
    rows[20][1] = 500
    book = under_a_title(tmp_path, ["Year", "Size", "Weight"], rows)
    made = Pressed("outliers", book, tmp_path, **({"columns": columns} if columns else {}))
    assert made.details["top"][0] == 25 and made.column("Row") == list(range(4, N + 5))
    assert columns or made.details["columns"] == ["Size", "Weight"]


def test_without_first_row_the_functions_count_within_the_range():
    rows = [["Size"], *([size] for size in SIZE), [500]]
    for name, between in (("TOP_OUTLIERS", [None] * 4), ("TUKEY_EXTREMES", [None])):
        assert call(name, rows, 1)[1][0] == N + 2
        assert call(name, rows, 1, *between, 10)[1][0] == N + 11


@pytest.mark.parametrize("ticks", [False, True])
def test_communities_go_by_the_sheets_own_rows(tmp_path, ticks):
    rows = [[*[at % 2] * 2, *[1 - at % 2] * 2] for at in range(N)]
    rows = (
        rows if ticks else [[100 * cell + size for cell in row] for row, size in zip(rows, SIZE, strict=True)]
    )
    made = Pressed("communities", under_a_title(tmp_path, ["Tea", "Jam", "Ale", "Pie"], rows), tmp_path)
    assert list(map(int, made.column("Node", "nodes"))) == [4, 5, 6, *range(8, N + 5)]
    assert "best connected: rows " in made.said and "High in" in made.said


def test_predict_drops_counters_and_postcodes_and_takes_codes_as_labels(tmp_path):
    effect = {1: 0, 2: 30, 3: -10, 4: 5}
    regions = [1 + at % 4 for at in range(N)]
    rows = [
        [size, postcode, region, 2 * size + effect[region], at]
        for at, (size, postcode, region) in enumerate(zip(SIZE, WHOLE, regions, strict=True))
    ]
    rows = [[*row[:3], row[3] + (-1) ** (row[4] // 4) * 4, row[4]] for row in rows]
    source = under_a_title(tmp_path, ["Size", "Zip", "Region", "Rent", "Line"], rows)
    made = Pressed("predict", source, tmp_path)
    assert made.details["columns"] == ["Rent", "Size", "Region"] and made.column("Row")[0] == 4
    assert made.column("Term", "models")[1:] == ["Size", "Region = 2", "Region = 3", "Region = 4"]
    assert made.column("Coefficient", "models")[1:] == pytest.approx([2, 30, -10, 5], abs=1)


def test_a_lone_total_column_is_the_measurement(tmp_path):
    rows = [[f"Invoice {at}", "AB"[at % 2], size] for at, size in enumerate([*SIZE, 900])]
    made = Pressed("outliers", workbook_of([["Invoice", "Shop", "Total"], *rows], tmp_path), tmp_path)
    assert f"Invoice {N}" in made.details["findings"][1] and made.details["top"][0] == N + 2


def test_subtotals_are_no_outliers(tmp_path):
    rows = [["Shop", "Size"]]
    for shop, sizes in (("Ash", SIZE[:20]), ("Elm", SIZE[20:])):
        rows += [*([shop, size] for size in sizes), [f"{shop} Total", sum(sizes)]]
    made = Pressed("outliers", workbook_of([*rows, ["Grand Total", sum(SIZE)]], tmp_path), tmp_path)
    assert f"Nothing stands out in these {N} rows" in made.said


def test_a_sales_export_with_line_numbers_and_a_total_is_read_by_order(tmp_path):
    rows = [[at + 1, 500 + at // 2, ("tea", "jam", "ale", "pie")[at % 4], 1, 2.5] for at in range(N)]
    rows = [["Line", "Order No", "Product", "Qty", "Total"], *rows, ["Total", None, None, N, 2.5 * N]]
    assert Pressed("baskets", workbook_of(rows, tmp_path), tmp_path).table("The best rules")["Orders"] == [
        10,
        10,
    ]


def test_the_blanks_of_a_series_are_interpolated(tmp_path):
    sizes = [None if at in (0, 7, 8, N - 1) else size + at for at, size in enumerate(SIZE)]
    book = workbook_of([["Year", "Size"], *([1980 + at, size] for at, size in enumerate(sizes))], tmp_path)
    expected = pd.Series(sizes).interpolate(limit_direction="both").tolist()
    assert Pressed("prepare", book, tmp_path).column("Size", "table") == pytest.approx(expected)


def test_interpolating_carries_a_label_down():
    rows = [["Region", "Sales"], ["East", 1], [None, 2], ["West", 3], [None, 4], ["East", 9]]
    assert [row[0] for row in call("IMPUTE", rows, "interpolate")[1:]] == ["East"] * 2 + ["West"] * 2 + [
        "East"
    ]


def test_predict_says_when_nothing_predicts(tmp_path):
    book = workbook_of([["Size", "Rent"], *zip(SIZE, WHOLE, strict=True)], tmp_path)
    assert "These columns say little" in Pressed("predict", book, tmp_path).said


@pytest.mark.parametrize("tool", ["outliers", "segment", "communities"])
def test_headings_between_groups_are_not_filled_in(tmp_path, tool):
    rows = [[f"Shop {at}", size, size + at % 3] for at, size in enumerate(SIZE)]
    rows[5][1] = None
    rows = [["Shop", "Size", "Weight"], ["East", "-", "-"], *rows[:20], ["West"], *rows[20:]]
    assert Pressed(tool, workbook_of(rows, tmp_path), tmp_path).details["rows"] == N


def test_a_name_in_a_later_column_is_given_with_the_row(tmp_path):
    rows = [["Size", "Shop"], *([size, f"Shop {at}"] for at, size in enumerate([*SIZE, 900]))]
    assert f"row {N + 2} (Shop {N})" in Pressed("outliers", workbook_of(rows, tmp_path), tmp_path).said
