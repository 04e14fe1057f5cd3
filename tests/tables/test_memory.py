"""Readings that are kept between calls change no result."""

from unittest import mock

import numpy as np
import pytest

from datasmart_xl import CellError, Grid, call
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.tables import reading
from datasmart_xl.tables.memory import remembering


@pytest.mark.parametrize("name", all_functions())
def test_a_function_leaves_a_kept_reading_as_it_was(name):
    arguments = all_functions()[name].example.arguments
    expected = call(name, *arguments)
    with remembering([]):
        assert [call(name, *arguments) for _ in range(2)] == [expected, expected]


def test_a_formula_filled_down_reads_its_known_rows_once():
    rng = np.random.default_rng(0)
    y, x = Grid(rng.normal(size=(50, 1)).tolist()), Grid(rng.normal(size=(50, 2)).tolist())
    new = rng.normal(size=(30, 2)).tolist()
    with remembering([]), mock.patch.object(reading, "_read_lined_up", wraps=reading._read_lined_up) as spy:
        one_by_one = [call("LINREG_PREDICT", [row], y, x)[0][0] for row in new]
    assert spy.call_count == 1
    assert one_by_one == pytest.approx([cell for (cell,) in call("LINREG_PREDICT", new, y, x)])


@pytest.mark.parametrize(("before", "after"), [(1.0, True), ("#N/A", CellError.NA)])
def test_cells_that_python_takes_for_equal_are_told_apart(before, after):
    def classified(label):
        return repr(call("NB_CLASSIFY", [["cash"]], [[label], [0.0]], [["cash prize"], ["meeting notes"]]))

    expected = [classified(before), classified(after)]
    assert expected[0] != expected[1]
    with remembering([]):
        assert [classified(before), classified(after)] == expected
