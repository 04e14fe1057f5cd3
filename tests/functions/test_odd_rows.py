from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datasmart_xl import call
from datasmart_xl.analytics.outliers.robust import Grouped

START = datetime(2020, 1, 15)
USUAL = {"Fuel": 50, "Hotel": 900, "Food": 12, "Tools": 200}


def ledger(seed, count=1_000):
    random = np.random.default_rng(seed)
    rows = [["Date", "Category", "Merchant", "Card", "Amount"]]
    for kind in random.choice(list(USUAL), count).tolist():
        amount = round(USUAL[kind] * random.lognormal(0, 0.35), 2)
        day = START + timedelta(int(random.integers(90)))
        rows.append([day, kind, f"{kind} shop {random.integers(8)}", f"Card {random.integers(30)}", amount])
    return rows


def flagged(rows):
    return {row[0]: row[1:3] for row in call("ODD_ROWS", rows)[1:] if row[3] >= 1}


@pytest.mark.parametrize("seed", range(3))
def test_each_kind_of_fault_in_a_ledger_is_listed_and_little_else(seed):
    rows = ledger(seed)
    rows[100][1:] = ["Fuel", "Fuel shop 1", "Card 1", 700.0]
    rows[200][1:] = ["Tools", "Tools shop 1", "Card 1", -2_500.0]
    rows[300][1:] = ["Tools", "Tools shop 2", "Card 2", 187.31]
    rows[400] = list(rows[300])
    rows[500][1:] = ["Tools", "Food shop 3", "Card 3", 190.0]
    rows[600][4] = rows[601][2] = rows[602][0] = None
    found = flagged(rows)
    assert {101, 201, 401, 501} <= found.keys() and len(found) <= 9
    assert "times the usual for Fuel" in found[101][1] and found[201][1].startswith("Negative")
    assert found[401] == ["Likely duplicate", "Likely duplicate of row 301"]
    assert "only this one has" in found[501][1]


def test_of_two_rows_that_are_as_odd_the_larger_comes_first():
    rows = ledger(0)
    rows[10][1:], rows[20][1:] = (
        ["Food", "Food shop 1", "Card 1", 120.0],
        ["Hotel", "Hotel shop 1", "Card 1", 9e3],
    )
    assert list(flagged(rows))[:2] == [21, 11]


def test_piles_of_equal_amounts_flag_nothing():
    amounts = [35.0] * 300 + [50.0] * 200 + [35.3, 34.5, 51.0, 42.0, 60.0, 20.0]
    assert not flagged([["Amount"], *([amount] for amount in amounts)])


@pytest.mark.parametrize(("step", "cycle"), [(1, 7), (1 / 24, 24), (30.4375, 12)])
def test_a_point_that_is_ordinary_in_another_season_is_odd_in_its_own(step, cycle):
    count, random = max(6 * cycle, 120), np.random.default_rng(cycle)
    sales = (
        (200 + np.arange(count))
        * np.where(np.arange(count) % cycle == 0, 2.5, 1)
        * random.normal(1, 0.02, count)
    )
    sales[4 * cycle] /= 2.5
    days = [START + timedelta(at * step if step < 1 else round(at * step)) for at in range(count)]
    found = flagged([["Date", "Sales"], *map(list, zip(days, sales.tolist(), strict=True))])
    assert next(iter(found)) == 4 * cycle + 2 and len(found) <= 2


def test_a_total_that_is_not_price_times_quantity_is_found():
    random = np.random.default_rng(0)
    figures = np.column_stack([random.lognormal(3, 1, 500), random.integers(1, 20, 500)])
    rows = [["Price", "Quantity", "Cost"], *np.column_stack([figures, figures.prod(axis=1)]).tolist()]
    rows[50] = [20.0, 10.0, 400.0]
    assert next(iter(flagged(rows).items()))[0] == 51


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-5, 5)), min_size=1, max_size=25))
def test_the_median_of_the_others_equals_numpys(pairs):
    groups, values = np.array(pairs).T
    others = [np.delete(values, at)[np.delete(groups, at) == group] for at, group in enumerate(groups)]
    expected = [np.median(rest) if len(rest) else np.nan for rest in others]
    np.testing.assert_array_equal(Grouped(groups, values.astype(float)).median_of_others(), expected)
