"""Headers of two lines, and numbers that carry a unit."""

import numpy as np
import pytest

from benchmarks.harness import ToolInput
from benchmarks.measure import write_input
from datasmart_xl import call
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.tables.header_lines import two_lines
from datasmart_xl.tables.reading import read_new, read_table

RNG, _ = np.random.default_rng(0), None
STORES = [[f"S{at}", *RNG.uniform(1, 99, 4).round(1).tolist()] for at in range(60)]
QUARTERS = ["Store", "Sales Q1", "Sales Q2", "Cost Q1", "Cost Q2"]
GROUPED = [[_, "Sales", _, "Cost", _], ["Store", "Q1", "Q2", "Q1", "Q2"]]
CHOICES = [["Yes", "No"], ["Tea", _], ["Milk", _], ["Good", "Bad"], ["Good", "Bad"]]
ANSWERS = [[options[RNG.integers(2)] for options in CHOICES] for row in range(60)]


def names(table):
    return [column.header for column in table.grid_columns]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (GROUPED, QUARTERS),
        ([["Report", _, _, _, _], [_] * 5, *GROUPED], QUARTERS),
        ([["Store", "Sales", _, "Cost", _], [_, "Q1", "Q2", "Q1", "Q2"]], QUARTERS),
        ([["Store", "Sales", "Sales", "Cost", "Cost"], [_, "Q1", "Q2", "Q1", "Q2"]], QUARTERS),
        (
            [[_, 2023, _, 2024, _], ["Store", "Units", "Value", "Units", "Value"]],
            ["Store", "2023 Units", "2023 Value", "2024 Units", "2024 Value"],
        ),
        (
            [["Store", "Sales", _, "Cost", _], [_, 2023, 2024, 2023, 2024]],
            ["Store", "Sales 2023", "Sales 2024", "Cost 2023", "Cost 2024"],
        ),
        (
            [["Store", "Size", "Staff", "Sales", _], [_, _, _, "Q1", "Q2"]],
            ["Store", "Size", "Staff", "Sales Q1", "Sales Q2"],
        ),
        (
            [[_, "Sales", _, "Cost", _], ["Store", "Q1", "Plan", "Q1", "Q2"]],
            ["Store", "Sales Q1", "Plan", "Cost Q1", "Q2"],
        ),
        ([[_, "Size", _, "Money", _], ["Store", "a", "b", "c", "d"]], ["Store", "a", "b", "c", "d"]),
        ([["Store", "a", "b", "c", "d"], [_, "kg", "kg", "kg", "m"]], ["Store", "a", "b", "c", "d"]),
    ],
)
def test_two_lines_name_the_columns_where_one_does_not(lines, expected):
    table = read_table(Grid([*lines, *STORES]))
    assert names(table) == expected
    assert table.matrix().tolist() == [row[1:] for row in STORES]


def test_a_survey_s_second_line_is_no_respondent():
    lines = [["Do you fly?", "Drinks", _, "Rate these", _], ["Response", "Tea", "Milk", "Food", "Seat"]]
    table = read_table(Grid([*lines, *ANSWERS]))
    assert names(table) == ["Do you fly?", "Drinks Tea", "Drinks Milk", "Rate these Food", "Rate these Seat"]
    assert len(table) == len(ANSWERS)
    plain = read_table(Grid([["a?", "b?", "c?"], ["Response"] * 3, *([r[0], r[3], r[4]] for r in ANSWERS)]))
    assert (names(plain), len(plain)) == (["a?", "b?", "c?"], len(ANSWERS))


@pytest.mark.parametrize("seed", range(40))
def test_a_first_row_of_text_under_a_gap_in_the_header_stays_data(seed):
    rng = np.random.default_rng(seed)
    levels, height = rng.choice([2, 4, 12, 500], 4), rng.choice([6, 20, 100])
    rows = [
        [f"{'abcd'[at] * 2}{rng.integers(most)}x" for at, most in enumerate(levels)] for n in range(height)
    ]
    assert two_lines([Grid([["Name", _, "Type", "Region"], *rows])], 0, height + 1, None) is None


def test_the_outcome_in_a_merged_group_is_not_its_own_predictor():
    rows, plain = [*GROUPED, *STORES], [QUARTERS, *STORES]
    assert call("LINREG", [row[2:3] for row in rows], rows) == call(
        "LINREG", [row[2:3] for row in plain], plain
    )
    new = read_new(Grid([*GROUPED, STORES[0]]), read_table(Grid(rows)))
    assert new.matrix().tolist() == [STORES[0][1:]]


def column_of(*cells):
    return read_table(Grid([["Tare"], *([cell] for cell in cells)])).columns[0]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["12 kg", "7.5 kg", "n/a", "30 KG"], [12, 7.5, np.nan, 30]),
        (["12kg", "7,5kg", "1.200kg"], [12, 7.5, 1200]),
        (["1 day", 0.0, "3 days", "14 days"], [1, 0, 3, 14]),
        (["-3 °C", "4 °C", "21 °C"], [-3, 4, 21]),
        (["80 m²", "1,250.5 m²", "61 m²"], [80, 1250.5, 61]),
        (["90 km/h", "120 km/h", "45 km/h"], [90, 120, 45]),
    ],
)
def test_numbers_with_one_unit_are_numbers(cells, numbers):
    column = column_of(*cells)
    assert column.kind == "number"
    np.testing.assert_array_equal(column.numbers(blanks=True), numbers)


@pytest.mark.parametrize(
    "cells",
    [
        ["12 kg", "700 g", "3 kg"],
        ["2 door", "4 door"] * 5,
        ["12B", "14B", "31B"],
        ["5 m", "6 ms", "7 m"],
        ["1.2m", 950_000.0, "3m", "14m"],
        ["45k", "52k", "38k"],
        ["2 million", "3 million", "7 million"],
        ["3 May", "14 May", "21 May"],
        ["12.30 pm", "1.15 pm", "4.45 pm"],
        ["1 Elm Road", "5 Elm Road", "9 Elm Road"],
    ],
)
def test_labels_codes_and_mixed_units_stay_text(cells):
    assert read_table(Grid([["Tare"], *([cell] for cell in cells)]), header=True).columns[0].kind == "text"


@pytest.mark.parametrize("slip", ["45k", "2 m", "12 lb"])
def test_a_unit_among_plain_numbers_is_not_dropped(slip):
    plain = [["Tare"], *([1000 * row[1]] for row in STORES)]
    with pytest.raises(InputError, match=slip):
        read_table(Grid([*plain[:9], [slip], *plain[9:]])).matrix()
    with pytest.raises(InputError):
        read_new(Grid([["Tare"], [slip]]), read_table(Grid(plain))).matrix()


def test_a_model_takes_a_unit_s_numbers_and_refuses_another_unit():
    known = [["Tare"], *([f"{row[1]} kg"] for row in STORES)]
    cost = [["Cost"], *([3 * row[1] + 5] for row in STORES)]
    assert call("LINREG_PREDICT", [["Tare"], ["10 kg"]], cost, known)[-1][0] == pytest.approx(35)
    with pytest.raises(InputError, match="is in lb"):
        read_new(Grid([["Tare"], ["10 lb"]]), read_table(Grid(known)))


@pytest.mark.parametrize("button", ["predict", "outliers", "segment"])
def test_a_button_finds_what_it_finds_in_the_tidy_table(button, tmp_path):
    tidy = [[*row[:4], round(2 * row[1] + row[4] / 9, 1)] for row in STORES]
    untidy = [[row[0], f"{row[1]} kg", *row[2:]] for row in tidy]
    found = []
    for rows in ([QUARTERS, *tidy], [*GROUPED, *untidy]):
        write_input(ToolInput({"Data": rows}), tmp_path / "book.xlsx")
        found.append(run_tool(button, tmp_path / "book.xlsx", tmp_path / "out.xlsx").details)
    assert [found[0][key] for key in ("rows", "columns")] == [found[1][key] for key in ("rows", "columns")]
    assert found[0]["findings"][0] == found[1]["findings"][0]
