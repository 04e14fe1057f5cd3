import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from datasmart_xl import CellError, call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.dates import date_text, days_to_serials
from datasmart_xl.cells.values import Grid
from tests.support import shared_rows


@pytest.fixture
def swords():
    return shared_rows("book/SwordDemand.csv")


def numbers(rows, first=1):
    return np.array([row[first : first + 3] for row in rows[1:]], dtype=float).T


def serials(days):
    return days_to_serials(np.array(days, "datetime64[D]"), False).tolist()


def months(count, start="2023-01", end=False):
    month = np.datetime64(start) + np.arange(count)
    return serials((month + 1).astype("datetime64[D]") - 1 if end else month)


def seasonal(count, period=12, seed=0):
    time, rng = np.arange(count), np.random.default_rng(seed)
    return (100 + time) * (1 + 0.3 * np.sin(2 * np.pi * time / period)) * rng.lognormal(0, 0.03, count)


def test_the_books_smoothing_constants(swords):
    ses, holt, winters = (dict(call("FORECAST_FIT", swords, m)) for m in ("ses", "holt", "Holt-Winters"))
    assert (ses["Alpha"], ses["Standard error"]) == approx((0.7321, 20.393116), abs=5e-5)
    assert (holt["Alpha"], holt["Gamma"], holt["Standard error"]) == approx(
        (0.6591, 0.0531, 20.36236), abs=5e-5
    )
    names = ("Start level", "Start trend", "Alpha", "Gamma", "Delta", "Standard error", "Period")
    expected = (144.42354, 2.29045, 0.3080, 0.2310, 0, 10.38025, 12)
    assert [winters[name] for name in names] == approx(expected, abs=5e-5)
    assert dict(call("FORECAST_FIT", swords))["Method"] == "holtwinters"


@pytest.mark.parametrize("seed", range(3))
def test_the_books_forecast_and_interval(swords, seed):
    rows = call("HOLTWINTERS", swords, seed=seed)
    assert rows[0] == ["Step", "Forecast", "Lower", "Upper"]
    assert (rows[1][1], rows[12][1]) == approx((245.44, 368.32), abs=0.005)
    assert rows[1][2:] == approx([225.1, 265.8], abs=1)


def test_the_books_checks(swords):
    assert call("TREND_TEST", swords)[1][:2] == approx([2.53861, 0.340182], abs=5e-6)
    errors = [row[-1:] for row in call("FORECAST_STEPS", swords, "holt")]
    assert call("CORRELOGRAM", errors)[12] == approx([12, 0.4043, 1 / 3, -1 / 3], abs=5e-5)


def test_checks_agree_with_statsmodels_and_scipy():
    from scipy.stats import linregress
    from statsmodels.tsa.api import acf, seasonal_decompose

    series = seasonal(53, 7)
    line = linregress(np.arange(53), series)
    assert call("TREND_TEST", series)[1] == approx([line.slope, line.stderr, line.pvalue])
    assert numbers(call("CORRELOGRAM", series, 20))[0] == approx(acf(series, nlags=20)[1:])
    for form in ("multiplicative", "additive"):
        expected = seasonal_decompose(series, form, period=7).seasonal[:7]
        assert numbers(call("SEASONAL_FACTORS", series, None, form))[0] == approx(expected)


def test_additive_holt_winters_agrees_with_statsmodels():
    import pandas as pd
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    series, constants = seasonal(40, 4) - 130, [[0.4, 0.2, 0.3]]
    fit = dict(call("FORECAST_FIT", series, "holtwinters", 4, None, constants))
    model = ETSModel(pd.Series(series), trend="add", seasonal="add", seasonal_periods=4)
    season = [fit[f"Start season {step}"] for step in (4, 3, 2, 1)]
    peer = model.smooth([0.4, 0.4 * 0.2, 0.3 * 0.6, fit["Start level"], fit["Start trend"], *season])
    frame = peer.get_prediction(40, 47).summary_frame()
    mean, lower, upper = numbers(call("HOLTWINTERS", series, 8, 4, None, None, constants))
    assert mean == approx(frame["mean"].to_numpy())
    # Ours divides the squared errors by 37, and statsmodels by 40.
    assert upper - lower == approx((frame["pi_upper"] - frame["pi_lower"]) * np.sqrt(40 / 37), rel=0.06)


@pytest.mark.parametrize("seed", range(8))
def test_the_fit_is_as_good_as_a_general_optimiser(seed):
    from scipy.optimize import differential_evolution

    from datasmart_xl.analytics.forecasting.smoothing import smooth

    series = seasonal(48, 12, seed) + np.random.default_rng(seed).normal(0, 4, 48).cumsum() + 60
    best = differential_evolution(
        lambda fixed: smooth(series, "holtwinters", 12, True, fixed).standard_error, [(0, 1)] * 3, seed=0
    )
    assert smooth(series, "holtwinters", 12, True).standard_error <= best.fun * (1 + 1e-4)


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        (np.arange(1.0, 21), [21, 22, 23, 24]),
        (np.tile([10, 20, 30, 5], 6) + np.arange(24.0), [34, 45, 56, 32]),
        (np.tile([0, 0, 0, 50.0], 6), [0, 0, 0, 50]),
        (np.r_[np.zeros(20), np.full(6, 8.0)], [8] * 4),
        (np.zeros(9), [0] * 4),
        ([5, 9, 7], [7] * 4),
    ],
)
def test_plain_patterns_are_continued(series, expected):
    assert numbers(call("AUTOFORECAST", series, 4))[0] == approx(expected, abs=0.05)


def test_a_last_spike_does_not_carry_on():
    series = np.r_[np.random.default_rng(0).normal(10, 1, 30), 1000]
    assert numbers(call("AUTOFORECAST", series))[0].max() < 15


def test_sparse_demand_gets_its_rate_and_honest_bounds():
    rng = np.random.default_rng(1)
    many = rng.poisson(4, (60, 48)) * (rng.random((60, 48)) < 0.2)
    mean, lower, upper = np.stack([numbers(call("AUTOFORECAST", row[:36], 12, 1)) for row in many], axis=1)
    assert mean.mean() == approx(0.8, abs=0.12)
    assert 0.93 < np.mean((lower <= many[:, 36:]) & (many[:, 36:] <= upper)) < 0.99
    assert "Croston" in call("FORECAST_METHOD", many[0])[0][0]


@given(
    st.lists(st.integers(0, 3) | st.floats(0, 1e6), min_size=4, max_size=30),
    st.sampled_from(["AUTOFORECAST", "SES", "HOLT", "HOLTWINTERS"]),
)
def test_forecasts_are_finite_ordered_and_not_negative(series, name):
    rows = call(name, list(zip(months(len(series)), series, strict=True)))
    mean, lower, upper = numbers(rows)
    assert (lower >= 0).all() and (lower <= mean).all() and (mean <= upper).all()
    assert np.isfinite(upper).all()


@pytest.mark.parametrize(
    ("dates", "following"),
    [
        (months(30), ["2025-07-01", "2025-08-01"]),
        (months(25, end=True), ["2025-02-28", "2025-03-31"]),
        (months(36, end=True)[2::3], ["2026-03-31", "2026-06-30"]),
        (months(96)[::12], ["2031-01-01", "2032-01-01"]),
        (serials(np.datetime64("2024-01-07") + 7 * np.arange(10)), ["2024-03-17", "2024-03-24"]),
        (serials(np.datetime64("2024-02-01") + np.arange(28)), ["2024-02-29", "2024-03-01"]),
        (serials(np.busday_offset("2024-01-01", np.arange(20))), ["2024-01-29", "2024-01-30"]),
    ],
)
def test_dates_in_any_order_give_dated_steps(dates, following):
    values = seasonal(len(dates)).tolist()
    shuffled = np.random.default_rng(0).permutation(list(zip(dates, values, strict=True))).tolist()
    rows = call("HOLT", [["When", "Sales"], *shuffled], 2)
    assert [date_text(row[0], False) for row in rows[1:]] == following
    assert numbers(rows) == approx(numbers(call("HOLT", values, 2)))


def test_a_series_may_run_across():
    values = seasonal(30).tolist()
    down = numbers(call("AUTOFORECAST", values, 3, 12))
    for rows in ([values], [["Sales", *values]], [months(30), values]):
        assert numbers(call("AUTOFORECAST", rows, 3, 12)) == approx(down)


@pytest.mark.parametrize(
    ("rows", "more", "message"),
    [
        ([[4], [None], [6], [5]], (), "A2 is empty, which leaves a gap"),
        (
            list(zip(np.delete(months(9), 4), range(8), strict=True)),
            (),
            "no row for 2023-05-01, between A4 and A5",
        ),
        (
            list(zip([*months(8), months(1)[0]], range(9), strict=True)),
            (),
            "A1 and A9 fall in the same month",
        ),
        ([[4], [9], [6], [5]], (12, 12), "needs at least 24 values, but A1:A4 has 4"),
        ([[4], [0], [6], [5]], (12, 2, "multiplicative"), "A2 holds"),
        ([[4], [9], [6], [5]], (12, 2, None, None, [[0.5, 2]]), "is 2, but it must be at most 1"),
    ],
)
def test_a_bad_series_is_explained(rows, more, message):
    error, reason = call("HOLTWINTERS", Grid(rows, Area.at("", 1, 1, len(rows), len(rows[0]))), *more)[0]
    assert error is CellError.VALUE
    assert message in reason


def test_the_backtest_prefers_a_seasonal_method_for_a_seasonal_series(swords):
    errors = {row[0]: row[1] for row in call("FORECAST_BACKTEST", swords)[1:]}
    values = np.array(swords[1:])[:, 0]
    naive = np.concatenate([np.abs(values[at:] - values[at - 12 : 24]) for at in range(24, 36)])
    assert errors["Seasonal naive"] == approx(naive.mean())
    assert errors["Holt-Winters"] < errors["SES"]


def test_chance_does_not_pass_for_a_trend_or_a_season():
    noise = np.random.default_rng(0).poisson(20, (100, 6))
    misses = [call("AUTOFORECAST", row, 12, 1)[-1][1] - 20 for row in noise]
    assert np.mean(np.abs(misses)) < 3
    rng = np.random.default_rng(1)
    rare = (rng.random((100, 110)) < 0.1) * rng.gamma(1.5, 30, (100, 110))
    assert sum("season" in call("FORECAST_METHOD", row, 52)[0][0] for row in rare) <= 1


@pytest.mark.parametrize("quarters", [[1, 2, 3, 4], ["Q1", "Q2", "Q3", "Q4"]])
def test_years_beside_quarters_are_dates(quarters):
    rows = [[2020 + at // 4, quarters[at % 4], 10 + at] for at in range(10)]
    assert call("HOLT", [["Year", "Quarter", "Sales"], *rows], 1)[1][:2] == approx(
        [*serials(["2022-07-01"]), 20]
    )
