"""A result of a large table is values, says when it is out of date, and can be made live."""

import numpy as np
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tools.sheets import large_results
from datasmart_xl.workbook.edits import SetValues
from tests.tools.sheets import Pressed, workbook_of


def customers():
    rng = np.random.default_rng(4)
    visits, plans = rng.integers(1, 30, 200).tolist(), rng.choice(["Basic", "Plus"], 200).tolist()
    left = np.where(rng.normal(visits, 3) < 12, "Yes", "No").tolist()
    return [["Visits", "Plan", "Left"], *map(list, zip(visits, plans, left, strict=True))]


@pytest.fixture
def large(tmp_path, monkeypatch):
    monkeypatch.setattr(large_results, "MOST_LIVE_ROWS", 100)
    return Pressed("predict", workbook_of(customers(), tmp_path), tmp_path, compare="no")


def is_live(pressed):
    return bool(pressed.book.sheet(f"{pressed.name} rows").formulas)


def test_it_says_that_it_is_values(large):
    assert "these results are values" in large.said
    assert not is_live(large) and not large.is_out_of_date


@pytest.mark.parametrize(("where", "value"), [("Data!A7", 77), ("Budget", 20)])
def test_a_change_puts_it_out_of_date_until_refresh(large, where, value):
    large.change(where, value)
    assert large.is_out_of_date
    large.press("refresh")
    assert not large.is_out_of_date and not is_live(large)
    assert ("Contact the first 20 rows" in large.said) == (where == "Budget")


@pytest.mark.parametrize("column", [0, 1, 2])
def test_sorting_the_rows_puts_it_out_of_date(large, column):
    rows = sorted(customers()[1:], key=lambda row: row[column])
    large.edit(SetValues(Area.parse("Data!A2:C201"), rows))
    assert large.is_out_of_date


def test_the_user_may_ask_for_formulas(large):
    large.change("Live formulas", "Yes")
    assert large.is_out_of_date
    large.press("refresh")
    assert is_live(large) and "these results are values" not in large.said


def test_its_model_can_be_shared(large):
    from datasmart_xl.hosts.file import run_tool

    assert run_tool("share", large.path, large.path).details["function"].startswith("AUTOPREDICT")


def test_a_live_result_notices_a_new_label_that_its_table_has_no_row_for(tmp_path):
    rows = [
        [visits, plan, visits + 8 * (plan == "Plus") + at % 11]
        for at, (visits, plan, _) in enumerate(customers()[1:])
    ]
    source = workbook_of([["Visits", "Plan", "Spend"], *rows], tmp_path)
    live = Pressed("predict", source, tmp_path, compare="no")
    live.change("Data!B2", "Plus" if rows[0][1] == "Basic" else "Basic")
    assert not live.is_out_of_date
    live.change("Data!B2", "Gold")
    assert live.is_out_of_date


def test_the_last_column_of_a_wide_table_is_watched_too(tmp_path, monkeypatch):
    monkeypatch.setattr(large_results, "MOST_LIVE_ROWS", 100)
    numbers = np.random.default_rng(0).normal(size=(120, 90)).tolist()
    rows = [[f"Gauge {at}" for at in range(91)], *([row[0] > 0, *row] for row in numbers)]
    wide = Pressed("outliers", workbook_of(rows, tmp_path), tmp_path)
    wide.change("Data!CM3", numbers[1][-1])
    assert not wide.is_out_of_date
    wide.change("Data!CM3", 9)
    assert wide.is_out_of_date


def test_a_typed_name_that_the_rows_do_not_show_yet_puts_it_out_of_date(tmp_path, monkeypatch):
    monkeypatch.setattr(large_results, "MOST_LIVE_ROWS", 100)
    made = Pressed("segment", workbook_of(customers(), tmp_path), tmp_path, k=2)
    header = next(at for at, row in enumerate(made.page, 1) if "Name (type over it)" in row)
    made.change(f"{made.name}!C{header + 2}", "=Regulars")
    assert made.is_out_of_date
    made.press("refresh")
    assert not made.is_out_of_date and made.column("Name").count("=Regulars") == made.details["sizes"][1]
