from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.reading import as_column, read_new, read_table, read_together

HEADER = ["Height", "Weight", "Age"]
BODY = [[1.5, 60.0, 31.0], [1.8, 85.0, 44.0], [1.6, 52.0, 27.0], [1.7, 71.0, 58.0]]
BLANK = [None, None, None]
NAMES = ["Ash", "Birch", "Cedar", "Elm"]


def grid(rows, **more):
    return Grid(rows, Area.at("", 1, 1, len(rows), len(rows[0])), **more)


def column(*values):
    return grid([[value] for value in values])


def beside(first, rows):
    return [[cell, *row] for cell, row in zip(first, rows, strict=True)]


CLEAN_FORMS = {
    "bare": BODY,
    "header": [HEADER, *BODY],
    "title": [["Survey", None, None], HEADER, *BODY],
    "title and gap": [["Survey", None, None], BLANK, HEADER, *BODY],
    "title and date line": [["Survey", None, None], ["Printed", 45000.0, None], BLANK, HEADER, *BODY],
    "title and no header": [["Survey", None, None], *BODY],
    "empty rows": [BLANK, HEADER, *BODY[:2], ["", " ", None], *BODY[2:], BLANK, BLANK],
    "empty columns": [[None, row[0], None, *row[1:], ""] for row in [HEADER, *BODY]],
    "header over nothing": [[*HEADER, "Notes"], *[[*row, None] for row in BODY]],
    "text numbers": [HEADER, *[[f" {cell} " for cell in row] for row in BODY]],
    "text numbers, no header": [[str(cell) for cell in row] for row in BODY],
    "decimal commas": [HEADER, *[[str(cell).replace(".", ",") for cell in row] for row in BODY]],
    "names": beside(["Tree", *NAMES], [HEADER, *BODY]),
    "names, no header": beside(NAMES, BODY),
    "names, empty corner": beside([None, *NAMES], [HEADER, *BODY]),
    "ids": beside(["Staff ID", 17, 4, 9, 12], [HEADER, *BODY]),
    "numbered customers": beside(["Customer", 17, 4, 9, 12], [HEADER, *BODY]),
    "a data frame's index": beside([None, 0, 1, 2, 3], [HEADER, *BODY]),
    "padded codes": beside(["Account", "0017", "0004", "0009", "1012"], [HEADER, *BODY]),
    "total row": beside(["Tree", *NAMES, "Grand Total"], [HEADER, *BODY, [6.6, 268.0, 160.0]]),
    "units": [HEADER, ["m", "kg", "-"], *BODY],
    "unlabelled total row": [HEADER, *BODY, [6.6, 268.0, 160.0]],
    "years": beside(["Tree", *NAMES], [[2021, 2022, 2023], *BODY]),
    "years from the newest": beside(["Tree", *NAMES], [[2023, 2022, 2021], *BODY]),
    "years at uneven steps": [[2010, 2015, 2022], *BODY],
    "total column": [[*HEADER, "Total"], *[[*row, sum(row)] for row in BODY]],
    "codes typed as text": [["11", "25", "7"], *BODY],
    "years under a word": beside(["No.", 1, 2, 3, 4], [[2021, 2022, 2023], *BODY]),
}


@pytest.mark.parametrize("form", CLEAN_FORMS)
def test_untidy_forms_give_the_clean_matrix(form):
    assert read_table(grid(CLEAN_FORMS[form])).matrix().tolist() == BODY


def changed(row, index, value):
    rows = [list(line) for line in [HEADER, *BODY]]
    rows[row][index] = value
    return rows


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (changed(2, 1, None), "B3 is empty.*IMPUTE"),
        (changed(1, 0, "tall"), 'A2 holds "tall"'),
        (changed(1, 0, "n/a")[1:], 'A1 holds "n/a"'),
        (changed(1, 0, "tall")[1:], 'A1 holds "tall"'),
        (changed(4, 2, "1,234"), "C5 .* different countries"),
        (changed(3, 2, CellError.NA), "C4 holds the error #N/A"),
        (changed(3, 2, 1e300), "C4 is too large"),
        ([[1, 2, 3], *BODY], "A1 counts up"),
        (beside(["Tree", *NAMES], [[1, 2, 3], *BODY]), "B1 counts up"),
        ([["Count"], [1], [2], [3], [6]], "A5, is the sum"),
        ([[*row, sum(row)] for row in BODY], "D1, is the sum"),
        (beside(["Kind", "a", "b", "a", "b"], [HEADER, *BODY]), r'"Kind" \(column A\) holds text'),
        (beside(["Day", *(date(2024, 1, day) for day in (1, 2, 3, 4))], [HEADER, *BODY]), "holds dates"),
        (beside(["Shop ID", 7, 7, 9, 9], [HEADER, *BODY]), "IDs .* measure nothing"),
        (beside(["Tree", *NAMES], beside(["ID", 7, 3, 9, 4], [HEADER, *BODY])), "IDs .* measure nothing"),
        ([BLANK, BLANK], "A1:C2 is empty"),
    ],
)
def test_doubts_and_faults_name_the_cell(rows, message):
    with pytest.raises(InputError, match=message):
        read_table(grid(rows)).matrix()


def test_without_an_address_the_argument_is_named():
    with pytest.raises(InputError, match="row 3 of data, column 2 is empty"):
        read_table(Grid(changed(2, 1, None))).matrix()


def test_an_outlier_after_duplicates_is_no_total():
    assert len(read_table(grid([[1, 1]] * 10 + [[10, 10]]))) == 11


def test_rows_that_all_count_up_are_data():
    assert len(read_table(grid([[1, 2, 3], [4, 5, 6], [7, 8, 9]]))) == 3


def test_blanks_are_zero_only_in_a_matrix_of_ones():
    rows = [
        ["Who", "Tea", "Jam", "Oil"],
        ["Ash", None, None, None],
        ["Elm", 1, None, None],
        ["Fir", 1, 1, ""],
    ]
    assert read_table(grid(rows)).matrix().tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0]]


def test_a_pivot_table_is_read_without_its_labels_blanks_and_totals():
    rows = [
        ["Count of Offer", "Column Labels", None, None, None],
        ["Row Labels", "Ash", "Elm", "(blank)", "Grand Total"],
        [7, 1, None, None, 1],
        [9, 1, 1, None, 2],
        ["(blank)", None, None, None, None],
        ["Grand Total", 2, 1, None, 3],
    ]
    assert read_table(grid(rows)).matrix().tolist() == [[1, 0], [1, 1]]


def test_a_per_row_result_lines_up():
    table = read_table(grid([["Survey", None, None], HEADER, *BODY[:2], BLANK, *BODY[2:], BLANK]))
    assert table.per_row(np.arange(4), "Score") == [[None], ["Score"], [0], [1], [None], [2], [3]]
    assert read_table(grid(BODY)).per_row(np.arange(4), "Score") == [[0], [1], [2], [3]]


@pytest.mark.parametrize(
    ("values", "first_row"),
    [
        (("Mood", "up", "down", "up", "down"), 1),
        (("up", "down", "Up ", "down"), 0),
        (("Mood", "rare", "up", "down", "up", "down", "up"), 1),
        (("Survey", None, "Mood", "up", "down", "up", "down"), 3),
        (("Fruit", "Fig", "Pear", "Plum", "Fig"), 1),
        (("T1", "T2", "T2", "T3", "T3"), 0),
        (("Tweet", "it broke", "love it"), 1),
        (("it broke", "love it", "meh"), 0),
        (("Survey", "Sales", 4, 9, 2), 2),
        (("12", 4, 9, 2), 0),
    ],
)
def test_the_header_of_one_column(values, first_row):
    assert read_table(column(*values)).rows[0] == first_row


def test_lined_up_arguments_share_a_header_and_skip_the_same_rows():
    y, x = read_together(column("Pick", "a", None, "b", "c", "d"), grid([HEADER, BODY[0], BLANK, *BODY[1:]]))
    assert y.only_column().labels().levels == ["a", "b", "c", "d"]
    assert x.matrix().tolist() == BODY


def test_lined_up_arguments_may_differ_by_a_header_but_not_by_data():
    y, x = read_together(column(1, 0, 0, 1), grid([HEADER, *BODY]))
    assert len(y) == len(x) == 4
    with pytest.raises(InputError, match="A1:A3 has 3 rows of data but A1:C5 has 4"):
        read_together(column(1, 0, 0), grid([HEADER, *BODY]))


def test_labels_ignore_case_spaces_and_storage():
    labels = read_table(column("b", " B", "a", 7.0, "7", "007", "a"), header=False).columns[0].labels()
    assert labels.levels == [7.0, "007", "a", "b"]
    assert labels.codes.tolist() == [3, 3, 2, 0, 0, 1, 2]


def test_new_columns_match_by_name_or_else_by_position():
    known = read_table(grid(beside(["Tree", *NAMES], [HEADER, *BODY])))
    shuffled = [["age", "Extra", "Weight", "Height"], [3, "x", 2, 1]]
    for rows in (shuffled, [[1, 2, 3]], [["Oak", 1, 2, 3]]):
        assert read_new(grid(rows), known).matrix().tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match='no column headed "Age"'):
        read_new(grid([["Height", "Weight"], [1, 2]]), known)
    with pytest.raises(InputError, match="B1 is empty"):
        read_new(grid([[1, None, 1]]), known).matrix()


def test_a_turned_range_names_cells_where_they_stand():
    with pytest.raises(InputError, match='C1 holds "x"'):
        read_table(as_column(grid([[4, 9, "x", 2]]))).matrix()


@pytest.mark.parametrize(
    ("text", "number"),
    [("1,234.5", 1234.5), ("1.234,5", 1234.5), ("$12", 12), ("(3.5)", -3.5), ("12%", 0.12), ("1 234", 1234)],
)
def test_numbers_as_people_type_them(text, number):
    assert read_table(column(1, text, 2)).matrix()[1, 0] == number


@pytest.mark.parametrize(
    "spelled",
    [
        ("2024-02-01", "2024-03-13"),
        ("01/02/2024", "13/03/2024"),
        ("2/1/24", "3/13/24"),
        ("Feb 2024", "13 March 2024"),
        (20240201, 20240313),
        (date(2024, 2, 1), 45364),
    ],
)
def test_dates_as_people_store_them(spelled):
    assert read_table(column(*spelled), header=False).columns[0].dates().tolist() == [45323, 45364]


def test_a_date_that_reads_both_ways_is_refused():
    with pytest.raises(InputError, match=r"A1 .* either way round"):
        read_table(column("01/02/2024", "01/03/2024")).columns[0].dates()


CELLS = st.sampled_from(
    [None, "", " ", "a", "B", "Total", "ID", "1", "1,234", "n/a", "2024-01-01", CellError.NA]
)


@given(
    st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.lists(CELLS | st.integers(0, 3) | st.floats() | st.booleans(), min_size=width, max_size=width),
            min_size=1,
            max_size=7,
        )
    )
)
def test_any_grid_gives_finite_numbers_or_a_reason(rows):
    try:
        table = read_table(grid(rows))
        matrix = table.matrix()
    except InputError as problem:
        assert str(problem).endswith(".")
    else:
        assert np.isfinite(matrix).all()
        assert len(table.per_row(matrix[:, 0], "x")) <= len(rows)


COUNTRIES = [
    [f"C{at}x", *row] for at, row in enumerate(np.random.default_rng(3).integers(1, 99, (12, 3)).tolist())
]


@pytest.mark.parametrize("run", [(14, 15, 16), (38, 40, 42), (2565, 2566, 2567)])
def test_weeks_sizes_or_years_of_another_calendar_are_not_taken_for_data(run):
    with pytest.raises(InputError, match="could be a header"):
        read_table(Grid([["Land", *run], *COUNTRIES]))


def test_years_may_stand_under_a_merged_heading():
    table = read_table(Grid([["Land", "Sales", None], [None, 2023, 2024], *(row[:3] for row in COUNTRIES)]))
    assert (len(table), [column.header for column in table.features]) == (12, ["2023", "2024"])


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("120 kr", 120),
        ("CHF 1’200.50", 1200.5),
        ("R$ 12,50", 12.5),
        ("12,50 zł", 12.5),
        ("US$7", 7),
        ("₩900", 900),
        ("1,23,456", 123456),
        ("$(40)", -40),
        ("–40", -40),
        ("\u200e40", 40),
        ("99,-", 99),
        ("１２．５", 12.5),
    ],
)
def test_money_is_read_as_each_country_writes_it(text, number):
    assert read_table(Grid([["Paid"], [text], [5]])).columns[0].numbers().tolist() == [number, 5]


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["$5", "USD 7", "€6"], "one currency"), (["101.325", "99", "100", "102"], "different countries")],
)
def test_numbers_in_doubt_are_asked_about(cells, message):
    with pytest.raises(InputError, match=message):
        read_table(Grid([["Paid"], *([cell] for cell in cells)])).columns[0].numbers()
