"""Which invoices make up a payment."""

import itertools

import numpy as np
import pytest

from datasmart_xl.solver.structures.subset_sums import SubsetSums
from tests.solver.books import model_book
from tests.solver.test_statuses import solved
from tests.support import shared


def ledger(folder, cents, payment, cells=None, rules=(), **aim):
    last = len(cents)
    cells = {
        "A1": np.array(cents)[:, None] / 100,
        "D1": f"=SUMPRODUCT(A1:A{last},B1:B{last})",
        "D2": payment / 100,
    } | (cells or {})
    aim = aim or {"reach": ("D1", payment / 100)}
    rules = [f"B1:B{last} binary", *rules]
    return solved(model_book(folder, cells, by=f"B1:B{last}", subject_to=rules, **aim))


def invoices(count, paid, seed=0):
    random = np.random.default_rng(seed)
    cents = random.integers(10_000, 9_000_000, count)
    return cents, int(random.choice(cents, paid, replace=False).sum())


@pytest.mark.parametrize("seed", range(20))
def test_every_match_and_the_nearest_misses_are_those_of_brute_force(seed):
    random = np.random.default_rng(seed)
    amounts, total = (
        random.integers(1, 300, 11) * random.choice([1, 1, 1, -1], 11),
        int(random.integers(-600, 1800)),
    )
    sets = np.array(list(itertools.product([False, True], repeat=11)))
    misses = sets @ amounts - total
    sums = SubsetSums(amounts, total, 0, lambda: True)
    assert sorted(map(tuple, sums.matches())) == sorted(map(tuple, sets[misses == 0]))
    if misses.all():
        expected = [
            side[np.abs(side).argmin()] for side in (misses[misses < 0], misses[misses > 0]) if len(side)
        ]
        assert sorted(chosen @ amounts - total for chosen in sums.nearest()) == expected


def test_the_known_case():
    result = solved(shared("cases/solve_invoices.xlsx"))
    assert (result.status, result.objective) == ("optimal", pytest.approx(563_330.06, abs=1e-6))


@pytest.mark.parametrize(("count", "paid"), [(40, 20), (300, 4), (300, 120)])
def test_many_invoices_are_matched_to_the_cent(tmp_path, count, paid):
    cents, payment = invoices(count, paid)
    result = ledger(tmp_path, cents, payment)
    assert (result.status, result.decisions @ cents) == ("optimal", payment)
    assert paid > 4 or result.decisions.sum() <= paid


@pytest.mark.parametrize(
    ("cents", "words"),
    [
        ([1001, 2002, 4004, 8008, 16016], "No other set matches."),
        ([1001, 2002, 3003, 8008, 16016], "1 other set matches too: B1, B2."),
    ],
)
def test_other_sets_that_match_are_reported(tmp_path, cents, words):
    assert ledger(tmp_path, cents, 3003).message.endswith(words)


@pytest.mark.parametrize(
    ("cells", "rules", "aim"),
    [
        ({"D3": "=D1-D2"}, [], {"reach": ("D3", 0)}),
        ({"D3": "=ABS(D1-D2)"}, [], {"reach": ("D3", 0)}),
        ({"D3": "=ABS(D1-D2)"}, [], {"minimize": "D3"}),
        ({"D3": "=(D2-D1)^2"}, [], {"minimize": "D3"}),
        ({"D3": "=ROUND(D1-D2,2)"}, [], {"reach": ("D3", 0)}),
        ({"D1": "=SUMIF(B1:B28,1,A1:A28)"}, [], {}),
        ({}, ["D1 <= D2"], {"maximize": "D1"}),
        ({"D3": "=SUM(B1:B28)"}, ["D1 = D2"], {"minimize": "D3"}),
        ({"D3": "=SUM(B1:B28)"}, ["D3 = 13"], {}),
    ],
)
def test_the_usual_ways_to_ask(tmp_path, cells, rules, aim):
    cents, payment = invoices(28, 13)
    result = ledger(tmp_path, cents, payment, cells, rules, **aim)
    assert (result.status, result.method, result.decisions @ cents) == ("optimal", "subset sums", payment)


def test_a_payment_that_nothing_matches_gets_the_closest_set(tmp_path):
    cents, payment = invoices(30, 14)
    result = ledger(tmp_path, 10 * cents, 10 * payment + 1)
    assert (result.status, result.decisions @ cents) == ("closest", payment)
    assert "No values come closer. No set of the amounts adds up to the total." in result.message
