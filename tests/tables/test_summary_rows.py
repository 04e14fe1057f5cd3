import pytest

from datasmart_xl import call
from datasmart_xl.cells.values import Grid
from datasmart_xl.tables.reading import read_table

HEADER = ["Shop", "Staff", "Sales"]
SHOPS = [["Ash", 4, 40.5], ["Elm", 6, 52], ["Fir", 5, 71], ["Oak", 9, 95]]
TOTAL, AVERAGE = ["Total", 24, 258.5], ["Average", 6, 64.6]


def note(text):
    return [text, None, None]


def names(rows):
    return read_table(Grid([HEADER, *rows])).columns[0].values


@pytest.mark.parametrize(
    "footer",
    [
        [note("Source: tills")],
        [note("Notes:"), note("Elm opened in May")],
        [note(None), note("* not yet audited")],
        [TOTAL, note("Ask the office for more")],
        [TOTAL, AVERAGE, ["Max", 9, 95]],
        [AVERAGE, TOTAL],
        [["Total (all shops)", 24, 258.5]],
        [["Sum", 24, None]],
    ],
)
def test_what_stands_below_a_table_is_left_out(footer):
    assert names(SHOPS + footer) == ["Ash", "Elm", "Fir", "Oak"]
    assert call("LOF", [HEADER, *SHOPS, *footer], 2) == call("LOF", [HEADER, *SHOPS], 2) + [[None]] * len(
        footer
    )


@pytest.mark.parametrize("last", [note("Yew"), ["Max", 9, 95], ["Total Oil", 7, 80], ["Average", 2, 10]])
def test_a_last_row_that_sums_nothing_up_is_data(last):
    assert names([*SHOPS, last])[-1] == last[0]


def test_among_texts_a_note_is_a_text():
    rows = [["Label", "Text"], ["a", "fine day"], ["b", "wet day"], ["a", "fine"], [None, "Note: fine"]]
    assert len(read_table(Grid(rows))) == 4


def test_subtotals_at_two_levels_and_repeated_headers_are_skipped():
    west = [["Yew", 1, 10], ["Box", 2, 20], ["Coast Total", 3, 30], ["Bay", 3, 5], ["Hill Total", 3, 5]]
    rows = [
        *SHOPS,
        ["East Total", 24, 258.5],
        HEADER,
        *west,
        ["West Total", 6, 35],
        ["Grand Total", 30, 293.5],
    ]
    assert names(rows) == ["Ash", "Elm", "Fir", "Oak", "Yew", "Box", "Bay"]


def test_years_as_headers_are_found_beside_their_own_column():
    header = ["Land", "2020", "2021", "2022", "2023"]
    rows = [[f"L{at}", at, at * at % 7, at % 3, 2 * at + 1] for at in range(9)]
    y = [[row[-1]] for row in (header, *rows)]
    assert call("LINREG", y, [header, *rows], "2020")[2][:2] == ["2020", pytest.approx(2)]
