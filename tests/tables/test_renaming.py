"""Renaming a column or a row to any word leaves the numbers of a result as they were, or gives an error."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datasmart_xl import CellError, call
from datasmart_xl.tables.vocabulary import WORDS

KNOWN_WORDS = sorted(
    {word.strip("*").replace("_", " ") for words in WORDS.values() for word in words.split()}
)
TRAPS = [
    "Total",
    "Grand Total",
    "Summe",
    "Average",
    "Max",
    "Mobile",
    "Reynolds number",
    "Source: tills",
    "ID",
]
WORD = st.one_of(
    st.sampled_from(TRAPS),
    st.sampled_from(KNOWN_WORDS).map(str.title),
    st.text("abcdefghijklmnopqrstuvwxyzäé", min_size=5, max_size=9),
)
JOBS = {
    "ZSCORE": lambda rows: call("ZSCORE", rows),
    "LOF": lambda rows: call("LOF", rows, 3),
    "LINREG": lambda rows: call("LINREG", [row[1:2] for row in rows], [row[:1] + row[2:] for row in rows]),
}


def shops(seed, total_row, total_column):
    rng = np.random.default_rng(seed)
    numbers = np.column_stack([rng.normal(90, 9, 12).round(2), rng.integers(1000, 9999, (12, 3))])
    header = ["Shop", "Rent", "Tea", "Jam", "Oil"]
    if total_column:
        header, numbers = [*header, "Everything"], np.column_stack([numbers, numbers.sum(axis=1)])
    rows = [[f"Shop {at}", *row] for at, row in enumerate(numbers.tolist())]
    return [header, *rows, *[["Chain", *numbers.sum(axis=0).tolist()]] * total_row]


def numbers_in(result):
    return [cell for row in result for cell in row if isinstance(cell, int | float)]


@pytest.mark.parametrize("job", JOBS)
@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 20),
    totals=st.tuples(st.booleans(), st.booleans()),
    place=st.sampled_from([(0, 0), (0, 1), (0, 2), (0, -1), (1, 0), (5, 0), (-2, 0), (-1, 0)]),
    word=WORD,
)
def test_a_new_name_never_changes_a_result_in_silence(job, seed, totals, place, word):
    rows = shops(seed, *totals)
    before = JOBS[job](rows)
    assert numbers_in(before)
    rows[place[0]][place[1]] = word
    after = JOBS[job](rows)
    assert after[0][0] is CellError.VALUE or numbers_in(after) == pytest.approx(numbers_in(before))
    assert "unexpectedly" not in str(after[0])


@pytest.mark.parametrize(
    ("header", "values"),
    [
        *((word, range(1000, 9000, 7)) for word in ("Bill", "Stock", "Offer", "Store")),
        ("Mobile", range(10**6, 10**7, 999)),
        ("Atomic number", range(1, 41)),
    ],
)
def test_a_first_column_that_the_outcome_follows_is_not_dropped_in_silence(header, values):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.choice(values, 40, replace=False), rng.normal(50, 9, 40)])
    y = (x[:, 0] / x[:, 0].std() + rng.normal(0, 0.5, 40)).tolist()
    expected = np.linalg.lstsq(np.column_stack([np.ones(40), x]), y)[0]
    found = call("LINREG", ["Y", *y], [[header, "Rent"], *x.tolist()])
    if found[0][0] is CellError.VALUE:
        assert "name it in terms" in found[0][1]
        found = call("LINREG", ["Y", *y], [[header, "Rent"], *x.tolist()], f"{header} + Rent")
    assert [row[1] for row in found[1:]] == pytest.approx(expected)


def test_a_first_edge_is_not_lost_for_a_name_that_starts_like_a_header():
    edges = [["Van Dam", "Oslo"], ["Bern", "Riga"], ["Riga", "Kyiv"], ["Bern", "Kyiv"]]
    assert "could be headers" in call("NODE_DEGREE", edges)[0][1]
