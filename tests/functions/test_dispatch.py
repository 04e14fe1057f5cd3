import subprocess
import sys

import numpy as np
import pytest

from datasmart_xl import CellError, Grid, call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.results import finish
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core import cache
from datasmart_xl.functions.core.registry import all_functions

POINTS = [[1.0, 5.0], [2.0, 3.0], [4.0, 4.0], [9.0, 8.0]]


@pytest.mark.parametrize("name", all_functions())
def test_each_function_has_help_and_an_example_that_holds(name):
    function = all_functions()[name]
    assert function.example.result and function.example.matches(call(name, *function.example.arguments))
    assert all(0 < len(text) <= 255 for text in [function.summary, *(p.help for p in function.parameters)])


@pytest.mark.parametrize("k", [2, 2.0, "2", " 2 ", [[2]], Grid([[2.0]])])
def test_one_value_may_come_in_any_wrapping(k):
    assert call("lof", POINTS, k) == call("LOF", POINTS, k=2)


@pytest.mark.parametrize("left_out", [None, "", [[None]]])
def test_an_empty_argument_takes_its_default(left_out):
    assert call("LOF", POINTS, 2, left_out) == call("LOF", POINTS, 2, True)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((), "data is missing"),
        ((POINTS, 1.5), "k is 1.5, but it must be a whole number"),
        ((POINTS, 0), "k is 0, but it must be at least 1"),
        ((POINTS, Grid([["two"]], Area.parse("M1"))), 'k in M1 is "two"'),
        ((POINTS, CellError.REF), "k is #REF!"),
        ((POINTS, POINTS), "k takes one value"),
        ((POINTS, 2, "maybe"), "must be TRUE or FALSE"),
        ((POINTS, 2, True, "crow"), "must be one of euclidean"),
        ((POINTS, *[None] * 9), "do not fit LOF("),
    ],
)
def test_a_bad_argument_is_named(arguments, reason):
    ((error, *said),) = call("LOF", *arguments)
    assert error is CellError.VALUE
    assert not arguments or reason in said[0]


def test_an_error_that_fills_one_cell_comes_alone():
    assert call("AUC", [1, 0], [0.5, "x"]) == [[CellError.VALUE]]
    assert call("NB_CLASSIFY", "hello", [[None]], [[None]]) == [[CellError.VALUE]]
    assert call("NO_SUCH")[0][0] is CellError.NAME


def test_results_are_plain_rectangles_without_nan():
    assert finish(np.float64(2)) == [[2.0]]
    rows = finish([["a", np.int64(1), np.nan], [np.inf]])
    assert rows == [["a", 1, None], [CellError.NUM, None, None]]
    assert type(rows[0][1]) is int
    with pytest.raises(InputError, match="limits are"):
        finish([[0] * 16_385])


def test_the_cache_goes_by_content_and_keeps_to_its_bound(monkeypatch):
    fitted = []

    @cache.cached
    def fit(values, words):
        fitted.append(values[0])
        return np.zeros(100_000)

    monkeypatch.setattr(cache, "MAX_BYTES", 2_000_000)
    cache.clear()
    word = "ab"
    for first in (1, 1, 2, 1, 3, 1, 2):
        fit(np.array([first, 0.0]), [word, word if fitted else "".join(["a", "b"])])
    assert fitted == [1, 2, 3, 2]


def test_a_first_small_call_loads_no_library_that_it_does_not_use():
    script = (
        "import sys, datasmart_xl as d; assert d.call('LOF', [[1, 5], [2, 3], [9, 8]], 1)[0][0] > 0;"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "pandas", "highspy", "ironcalc", "lxml", "numba", "scipy"} & set(loaded.split())


def test_a_change_anywhere_in_a_large_array_is_a_new_fit():
    total, values = cache.cached(np.sum), np.zeros(1_200_000)
    for changed, at in enumerate((0, 600_000, -1), 1):
        values[at] = 1
        assert total(values) == changed
