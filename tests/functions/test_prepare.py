import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.impute import KNNImputer

from datasmart_xl import call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, DateSerial, Grid
from datasmart_xl.workbook.snapshot import Snapshot
from tests.support import shared

SKEWED = np.random.default_rng(0).lognormal(size=(37, 3))
Q1, Q2, Q3 = np.percentile(SKEWED, [25, 50, 75], axis=0)
CENTRES = {
    "mean": SKEWED.mean(axis=0),
    "median": Q2,
    "midhinge": (Q1 + Q3) / 2,
    "trimean": (Q1 + 2 * Q2 + Q3) / 4,
    "trimmed": stats.trim_mean(SKEWED, 0.1),
    "winsorized": stats.mstats.winsorize(SKEWED, (0.1, 0.1), axis=0).mean(axis=0),
}
SCALES = {
    "sd": stats.tstd(SKEWED),
    "iqr": stats.iqr(SKEWED, axis=0),
    "interdecile": stats.iqr(SKEWED, axis=0, rng=(10, 90)),
    "mad": stats.median_abs_deviation(SKEWED),
}


@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("scale", SCALES)
def test_centres_and_scales_equal_scipy(centre, scale):
    expected = (SKEWED - CENTRES[centre]) / SCALES[scale]
    np.testing.assert_allclose(call("ZSCORE", SKEWED, centre, scale), expected, atol=1e-12)


def test_zscore_keeps_the_shape_and_whatever_is_not_a_measurement():
    rows = [
        ["ID", "Joined", "Pay", "Rate"],
        [7, 45000.0, 10, 0.1],
        [8, 45001.0, 20, 0.1],
        [9, 45003.0, 30, 0.1],
    ]
    found = call("ZSCORE", Grid(rows, date_columns=frozenset({1})))
    assert found == [rows[0], [7, 45000, -1, 0], [8, 45001, 0, 0], [9, 45003, 1, 0]]
    assert isinstance(found[1][1], DateSerial)
    assert call("ZSCORE", [[30, 10, 20]]) == [[1, -1, 0]]


def test_dummies_equal_pandas():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"Pay": random.random(30), "Home": random.choice(["Rent", "Own", "Boat"], 30)})
    expected = pd.get_dummies(frame, prefix_sep=" = ", drop_first=True, dtype=float)
    assert call("DUMMIES", [list(frame), *frame.to_numpy().tolist()]) == [
        list(expected),
        *expected.to_numpy().tolist(),
    ]


def test_dummies_can_code_numbers():
    rows = [["Pay", "Region"], [5, 3], [9, 1], [7, 3]]
    assert call("DUMMIES", rows, "Region") == [["Pay", "Region = 3"], [5, 1], [9, 0], [7, 1]]


def holed(data, share, seed=2):
    return np.where(np.random.default_rng(seed).random(data.shape) < share, np.nan, data)


def test_knn_equals_scikit_learn_on_standardised_columns():
    data = holed(np.random.default_rng(3).normal([0, 50, 900, 4], [1, 9, 200, 2], (80, 4)), 0.1)
    spread = np.where(np.isnan(data), np.nanmedian(data, axis=0), data).std(axis=0)
    np.testing.assert_allclose(
        call("IMPUTE", data, "knn"), KNNImputer().fit_transform(data / spread) * spread
    )


@pytest.mark.parametrize(("method", "tolerance"), [("regression", 1e-5), ("knn", 4)])
def test_estimates_use_the_other_columns(method, tolerance):
    sizes = np.linspace(1, 30, 60).tolist()
    rows = [
        [size, 3 * size + 40 * (at % 2), "AB"[at % 2], 2 * size + 9 * (at % 2)]
        for at, size in enumerate(sizes)
    ]
    truth = rows[31][1]
    rows[31][1] = rows[41][2] = None
    filled = call("IMPUTE", [["Size", "Price", "Grade", "Weight"], *rows], method)
    assert filled[32][1] == pytest.approx(truth, abs=tolerance) and filled[42][2] == "B"


def test_zero_and_indicators():
    rows = [["Name", "Pay", "Home"], ["Ana", "n/a", "Own"], ["Bo", 4, None], ["Cy", 6, "Own"]]
    assert call("IMPUTE", rows, "zero", True) == [
        ["Name", "Pay", "Home", "Pay missing", "Home missing"],
        ["Ana", 0, "Own", 1, 0],
        ["Bo", 4, "(none)", 0, 1],
        ["Cy", 6, "Own", 0, 0],
    ]


def test_a_gap_in_a_lone_column_or_among_dates_is_filled():
    assert call("IMPUTE", ["Pay", 1, None, 2, 9]) == [["Pay"], [1], [2], [2], [9]]
    dated = Grid([["Day", "Pay"], [45000.0, 1], [None, 5], [45010.0, 2]], date_columns=frozenset({0}))
    assert call("IMPUTE", dated)[2] == [45005, 5]


def test_the_pivot_and_distances_equal_the_wine_workbooks():
    book = Snapshot.open(shared("book/WineKMC.xlsx"))
    matrix = call("BASKET_MATRIX", *(book.grid(Area.parse(f"Transactions!{c}:{c}")) for c in "AB"))
    saved = zip(*book.rows(Area.parse("Matrix!H1:DC33")), strict=True)
    assert matrix[1:] == [[cell or 0 for cell in customer] for customer in saved]
    distances = [row[1:] for row in call("DISTANCE_MATRIX", matrix)[1:]]
    np.testing.assert_allclose(distances, book.rows(Area.parse("Distances!C3:CX102")), atol=1e-12)


def test_numbered_customers_and_items_stay_names_in_the_next_function():
    ids, items = ["Payer", 501, 502, 501, 501, 503], ["Offer", 1, 2, 3, 3, 1]
    matrix = call("BASKET_MATRIX", ids, items)
    assert matrix[:2] == [["Payer ID", "1", "2", "3"], [501, 1, 0, 1]]
    assert call("BASKET_MATRIX", ids, items, 1)[1] == [501, 1, 0, 2]
    assert call("DISTANCE_MATRIX", matrix, "manhattan")[:2] == [
        ["Payer ID", "501", "502", "503"],
        [501, 0, 3, 1],
    ]


@pytest.mark.parametrize("as_of", [None, 45_100])
def test_rfm_equals_pandas(as_of):
    random = np.random.default_rng(4)
    frame = pd.DataFrame(
        {
            "Who": random.choice(list("abcdefgh"), 60),
            "When": random.uniform(45_000, 45_300, 60),
            "Paid": random.random(60),
        }
    )
    found = call("RFM", *([name, *frame[name]] for name in frame), as_of)
    frame["When"] //= 1
    today = as_of or frame.When.max()
    groups = frame[frame.When <= today].groupby("Who")
    assert [row[0] for row in found[1:]] == list(groups.groups)
    expected = np.column_stack([today - groups.When.max(), groups.size(), groups.Paid.sum()])
    np.testing.assert_allclose([row[1:] for row in found[1:]], expected)


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("ZSCORE", ([["A", "B"], [2, 5], [None, 3], [4, 9]],), "row 3 of data, column 1 is empty"),
        ("DISTANCE_MATRIX", (np.arange(6000.0)[:, None] ** 2,), "KNN_GRAPH"),
        ("BASKET_MATRIX", (["Who", "a", None, "b"], ["What", "x", "y", "x"]), "row 3 of ids is empty"),
        ("RFM", (["a", "a"], [45_000, 45_002], [3, 4], "2020-01-01"), "first transaction is on 2023-03-15"),
    ],
)
def test_bad_input_is_explained(name, arguments, reason):
    [[error, said]] = call(name, *arguments)
    assert error is CellError.VALUE and reason in said


def test_impute_leaves_unlisted_and_empty_columns_as_they_are():
    rows = [["Age", "Note", "Spare"], [30, None, None], [None, "rang", None], [50, None, None]]
    assert call("IMPUTE", rows, None, None, None, "Age") == [*rows[:2], [40, "rang", None], rows[3]]


def test_baskets_listed_across_are_pivoted_with_or_without_ids():
    baskets = [["tea", "jam", None], ["Tea", None, None], ["egg", "jam", "tea"]]
    header = ["egg", "jam", "tea"]
    assert call("BASKET_MATRIX", baskets)[1:] == [[1, 0, 1, 1], [2, 0, 0, 1], [3, 1, 1, 1]]
    named = call("BASKET_MATRIX", ["Bo", "Al", "Al"], baskets)
    assert named == [["ID", *header], ["Al", 1, 1, 1], ["Bo", 0, 1, 1]]
