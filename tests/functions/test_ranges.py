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


def test_a_masked_value_is_a_blank():
    assert call("IMPUTE", np.ma.masked_equal([1.0, 2.0, -999.0, 9.0], -999)) == [[1], [2], [2], [9]]


def test_a_column_name_is_a_header_whatever_it_says():
    assert call("DUMMIES", pd.Series(list("abc"), name="Zork")) == [
        ["Zork = b", "Zork = c"],
        [0, 0],
        [1, 0],
        [0, 1],
    ]
    new, labels, texts = (
        pd.Series(cells, name=name)
        for name, cells in (("inbox", ["cash"]), ("desk", ["a", "b"]), ("said", ["win cash", "meeting"]))
    )
    assert [row[0] for row in call("TEXT_CLASSIFY", new, labels, texts, "words")] == ["Prediction", "a"]
    edges = pd.DataFrame({"Ann": ["Ed", "Bo", "Bo"], "Zed": ["Cy", "Cy", "Ed"]})
    assert sorted(row[0] for row in call("NODE_DEGREE", edges)[1:]) == ["Bo", "Cy", "Ed"]


def test_an_array_of_numbers_has_no_header():
    numbers = np.array([[2010, 2015, 2020], [5, 1, 7], [9, 4, 4], [3, 8, 1]])
    for data in (numbers, pd.DataFrame(numbers)):
        assert np.allclose(call("ZSCORE", data), (numbers - numbers.mean(0)) / numbers.std(0, ddof=1))


def test_several_levels_of_headers_are_joined():
    frame = pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_product([["Sales"], ["sum", "mean"]]))
    assert as_grid(frame).rows[0] == ["Sales sum", "Sales mean"]
