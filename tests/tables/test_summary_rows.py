import numpy as np
import pytest

from datasmart_xl import call
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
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


RNG = np.random.default_rng(2)
GROUPS = [
    [[f"{area}{at}", int(RNG.integers(2, 30)), round(RNG.uniform(20, 900), 2)] for at in range(size)]
    for area, size in zip("ABCD", (4, 1, 3, 5), strict=True)
]
ROWS = [row for group in GROUPS for row in group]


def summed(label, rows):
    return [label, *(sum(row[at] for row in rows) for at in (1, 2))]


def averaged(label, rows):
    return [label, *(total / len(rows) for total in summed(label, rows)[1:])]


REPORTS = {
    "total": lambda word: [*ROWS, summed(word, ROWS)],
    "total first": lambda word: [summed(word, ROWS), *ROWS],
    "average": lambda word: [*ROWS, averaged(word, ROWS)],
    "total with an averaged column": lambda word: [*ROWS, [word, 11.5, summed(word, ROWS)[2]]],
    "subtotals": lambda word: [row for group in GROUPS for row in (*group, summed(word, group))],
    "subtotals and total": lambda word: [*REPORTS["subtotals"](word), summed(word, ROWS)],
    "subtotals above, total below": lambda word: [
        *(row for group in GROUPS for row in (summed(word, group), *group)),
        summed(word, ROWS),
    ],
    "two levels": lambda word: [
        *REPORTS["subtotals"](word)[:7],
        summed(word, ROWS[:5]),
        *REPORTS["subtotals"](word)[7:],
        summed(word, ROWS[5:]),
        summed(word, ROWS),
    ],
}


@pytest.mark.parametrize("word", ["Total", "Gesamt", "合計", "Mindösszesen", "Whole chain"])
@pytest.mark.parametrize("report", REPORTS)
def test_summaries_are_proven_by_their_numbers_under_any_label(report, word):
    table = read_table(Grid([HEADER, *REPORTS[report](word)]))
    assert table.columns[0].values == [row[0] for row in ROWS]
    assert table.left_out


def test_averages_of_groups_need_their_label():
    rows = [row for group in GROUPS for row in (*group, averaged("Area Average", group))]
    assert names(rows) == [row[0] for row in ROWS]


def test_a_total_that_is_out_of_date_is_asked_about():
    with pytest.raises(InputError, match=r"row 15 .* is not the sum"):
        names([*ROWS, summed("Total", ROWS[1:])])
    rows = REPORTS["subtotals"]("Area Total")
    rows[0] = ["A0", rows[0][1] + 3, rows[0][2] + 50]
    with pytest.raises(InputError, match=r"row 6 .* is not the sum"):
        names(rows)


def test_extremes_go_with_a_total_and_other_rows_below_it_are_asked_about():
    largest = [max(row[at] for row in ROWS) for at in (1, 2)]
    assert len(names([*ROWS, summed("Yhteensä", ROWS), ["Suurin", *largest]])) == len(ROWS)
    assert len(names([*ROWS, ["Max", *largest], averaged("Average", ROWS)])) == len(ROWS)
    with pytest.raises(InputError, match=r"row 15 .* other rows follow"):
        names([*ROWS, summed("Total", ROWS), ["Last year", 170, 5100.5]])


def test_notes_need_no_known_word():
    for text in ("Forrás: pénztárak", "Minden adat előzetes és ezer forintban értendő"):
        assert len(names([*ROWS, note(text)])) == len(ROWS)


def test_every_row_left_out_is_reported():
    rows = [note("Sales report"), HEADER, *ROWS[:3], note(None), HEADER, *ROWS[3:], summed("Total", ROWS)]
    assert [(each.what, each.why) for each in read_table(Grid(rows)).left_out] == [
        ('Row 1 ("Sales report")', "it is a title above the table"),
        ("Row 6", "it is empty"),
        ('Row 7 ("Shop")', "it repeats the header"),
        ('Row 18 ("Total")', "it is the total of the rows above"),
    ]


def test_ordinary_small_numbers_are_never_dropped_as_totals():
    rng = np.random.default_rng(0)
    for _ in range(1500):
        height, width, most = rng.integers(3, 15), rng.integers(1, 4), rng.choice([2, 4, 10, 60])
        rows = [[f"r{at}", *row] for at, row in enumerate(rng.integers(0, most, (height, width)).tolist())]
        try:
            table = read_table(Grid([["Name", "A", "B", "C"][: width + 1], *rows]))
        except InputError as doubt:
            assert "is the sum of the rows above" in str(doubt)
        else:
            assert len(table) == height, rows


def branches(count, seed=0):
    rng = np.random.default_rng(seed)
    return [[f"B{at}x", int(rng.integers(100, 900)), round(rng.uniform(5, 50), 2)] for at in range(count)]


def total_of(rows, label):
    return [label, *np.sum([row[1:] for row in rows], axis=0).tolist()]


@pytest.mark.parametrize("label", ["Total", "World", "Kokku"])
def test_a_total_that_was_sorted_in_among_its_rows_is_left_out(label):
    rows = branches(40)
    assert names([*rows[:9], total_of(rows, label), *rows[9:]]) == [row[0] for row in rows]


def test_a_total_and_an_average_may_come_first():
    assert names([TOTAL, AVERAGE, *SHOPS]) == ["Ash", "Elm", "Fir", "Oak"]


@pytest.mark.parametrize("label", ["Total", "Kokku"])
@pytest.mark.parametrize("pasted", [3, 30])
def test_rows_pasted_under_a_total_are_asked_about(label, pasted):
    rows = branches(20)
    with pytest.raises(InputError, match=r"row 22 .* other rows follow"):
        names([*rows, total_of(rows, label), *branches(pasted, seed=1)])


def test_a_total_that_misses_many_of_its_rows_is_asked_about():
    rows = branches(20)
    for stale in (total_of(rows[:8], "Total"), [*total_of(rows[:8], "Total")[:2], 25.0]):
        with pytest.raises(InputError, match="is not the sum"):
            names([*rows, stale])


def test_a_spike_among_small_counts_is_data():
    counts = [0, 1, 2, 0, 1, 3, 0, 2, 1, 0, 1, 11, *[1, 0] * 11]
    assert len(read_table(Grid([["Sold"], *([count] for count in counts)]))) == len(counts)
