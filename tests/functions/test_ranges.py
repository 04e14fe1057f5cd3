"""What scripts pass to `call`: pandas frames and series, and numpy arrays."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from datasmart_xl import call
from datasmart_xl.functions.core.ranges import as_grid

ROWS = [["Name", "Age", "Home"], ["Ana", 20, "Rent"], ["Bo", None, None], ["Cy", 40, "Rent"]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.convert_dtypes(), FRAME.set_index("Name"), FRAME.astype({"Home": "category"})]
)
def test_a_frame_is_its_header_and_rows(frame):
    assert as_grid(frame).rows == ROWS
    assert call("IMPUTE", frame) == call("IMPUTE", ROWS)


def test_a_series_or_an_array_is_a_column():
    assert call("ZSCORE", pd.Series([20, 30, 40], name="Age")) == [["Age"], [-1], [0], [1]]
    for unnamed in (pd.Series([20, 30, 40], index=[7, 3, 9]), np.array([20, 30, 40]), pd.Index([20, 30, 40])):
        assert call("ZSCORE", unnamed) == [[-1], [0], [1]]


@pytest.mark.parametrize(
    "days",
    [
        pd.to_datetime(["2024-01-01", None]),
        pd.to_datetime(["2024-01-01", None]).tz_localize("Asia/Tokyo"),
        pd.PeriodIndex(["2024-01", None], freq="M"),
        np.array(["2024-01-01", "NaT"], "datetime64[D]"),
        pd.Series([date(2024, 1, 1), None]),
    ],
)
def test_dates_become_day_numbers(days):
    grid = as_grid(days)
    assert (grid.rows, grid.date_columns) == ([[45292], [None]], {0})


def test_a_series_brings_its_dates():
    sales = pd.Series([5.0, 6.0], pd.date_range("2024-01-01", periods=2), name="Sales")
    assert as_grid(sales).rows == [["", "Sales"], [45292, 5], [45293, 6]]


def test_numpy_scalars_are_values():
    points = np.random.default_rng(0).normal(size=(9, 2))
    assert call("LOF", pd.DataFrame(points), np.int64(3), standardize=np.True_) == call(
        "LOF", list(points), 3
    )
