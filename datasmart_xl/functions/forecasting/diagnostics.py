"""Looking into a series and the models fitted to it."""

import math
from typing import Annotated, Literal

import numpy as np

from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.forecasting.arguments import (
    EXAMPLE_SERIES,
    Constants,
    Horizon,
    Period,
    SeasonalityArg,
    SeriesRange,
    fit_smoothing,
    multiplies,
    period_of,
)
from datasmart_xl.functions.forecasting.fitting import cycles_for
from datasmart_xl.tables.time.series import read_series

MethodArg = Annotated[
    Literal["auto", "ses", "holt", "holtwinters"],
    "The smoothing method. auto takes the one with the least AIC.",
]


@cell_function(
    "Forecast",
    example=Example((EXAMPLE_SERIES, "holt"), [["Statistic", "Value"], ["Method", "holt"], ["Alpha", 0]]),
)
def forecast_fit(
    series: SeriesRange,
    method: MethodArg = "auto",
    period: Period = None,
    seasonality: SeasonalityArg = "auto",
    smoothing: Constants = None,
) -> Rows:
    """The smoothing constants, start values and standard error behind SES, HOLT or HOLTWINTERS.

    The standard error is the root of the squared one-step errors over the number of values less the number
    of constants. What a method lacks is empty.
    """
    fit = fit_smoothing(read_series(series), method, smoothing, period, seasonality)
    trends, seasonal = fit.method != "ses", fit.method == "holtwinters"
    alpha, gamma, delta = fit.constants
    form = "multiplicative" if fit.start.multiplicative else "additive"
    return [
        ["Statistic", "Value"],
        ["Method", fit.method],
        ["Alpha", alpha],
        ["Gamma", gamma if trends else None],
        ["Delta", delta if seasonal else None],
        ["Start level", fit.start.level],
        ["Start trend", fit.start.trend if trends else None],
        ["Standard error", fit.standard_error],
        ["Squared error", fit.errors @ fit.errors],
        ["Period", len(fit.start.season) if seasonal else None],
        ["Seasonality", form if seasonal else None],
        *([f"Start season {step}", factor] for step, factor in enumerate(fit.start.season, 1) if seasonal),
    ]


@cell_function(
    "Forecast",
    example=Example(
        ([["Sales"], [10], [14], [12]], "ses", None, None, 0.5),
        [["Level", "Trend", "Season", "Forecast", "Error"], [11, 0, 0, 12, -2], [12.5, 0, 0, 11, 3]],
    ),
)
def forecast_steps(
    series: SeriesRange,
    method: MethodArg = "auto",
    period: Period = None,
    seasonality: SeasonalityArg = "auto",
    smoothing: Constants = None,
) -> Rows:
    """For each value of a series: level, trend and season after it, its one-step forecast, and the error.

    A method with no trend or season has zeros there. Give the Error column to `CORRELOGRAM` to see what the
    method has missed.
    """
    read = read_series(series)
    fit = fit_smoothing(read, method, smoothing, period, seasonality)
    steps = np.column_stack([fit.level, fit.trend, fit.season, fit.one_step, fit.errors])
    return read.per_row(steps, ["Level", "Trend", "Season", "Forecast", "Error"])


@cell_function(
    "Forecast",
    example=Example(
        (EXAMPLE_SERIES, 2, 4),
        [
            ["Method", "MAE", "RMSE", "sMAPE", "Versus naive"],
            ["Automatic", 1.239, 1.374, 3.304, 0.234],
            ["Holt-Winters", 0.779, 0.915, 1.977, 0.147],
        ],
    ),
)
def forecast_backtest(series: SeriesRange, horizon: Horizon = 12, period: Period = None) -> Rows:
    """How far off each method would have been, forecasting from earlier points of the series.

    Each method is refitted at up to 12 points in the later half, and scored on up to `horizon` steps after
    each. MAE and RMSE are in the series' units, and sMAPE in percent. Versus naive is the MAE over that of
    repeating the last cycle: below 1 is better.
    """
    from datasmart_xl.analytics.forecasting.backtest import FEWEST_VALUES
    from datasmart_xl.analytics.forecasting.comparison import compare_methods

    read = read_series(series)
    read.require(FEWEST_VALUES, "A backtest")
    scores = compare_methods(read.values, horizon, cycles_for(read.values[None], read.seasons, period))
    naive = scores[-1].mean_absolute
    rows: Rows = [["Method", "MAE", "RMSE", "sMAPE", "Versus naive"]]
    for score in scores:
        ratio = score.mean_absolute / naive if naive else None
        rows.append(
            [score.method, score.mean_absolute, score.root_mean_square, score.symmetric_percent, ratio]
        )
    return rows


@cell_function(
    "Forecast", example=Example((EXAMPLE_SERIES,), [["Slope", "Std error", "p"], [1.364, 0.816, 0.126]])
)
def trend_test(series: SeriesRange) -> Rows:
    """Tests for a straight-line trend: the slope a step, its standard error, and the two-sided p value."""
    from datasmart_xl.analytics.forecasting import diagnostics

    read = read_series(series)
    read.require(3, "A trend test")
    trend = diagnostics.trend_test(read.values)
    return [["Slope", "Std error", "p"], [trend.slope, trend.standard_error, trend.p]]


@cell_function(
    "Forecast",
    example=Example(
        (EXAMPLE_SERIES, 2),
        [["Lag", "Autocorrelation", "Upper", "Lower"], [1, 0.046, 0.577, -0.577], [2, -0.47, 0.577, -0.577]],
    ),
)
def correlogram(
    series: SeriesRange,
    lags: Annotated[
        int | None, Arg("The longest lag.", minimum=1, default="12, or fewer on a short series")
    ] = None,
) -> Rows:
    """The autocorrelation of a series at each lag, with critical values.

    One beyond Upper or Lower, which are ±2 over the root of the number of values, is unlikely to be chance.
    """
    from datasmart_xl.analytics.forecasting.diagnostics import autocorrelations

    read = read_series(series)
    count = len(read.values)
    lags = lags or max(1, min(12, count - 1))
    read.require(lags + 1, f"A lag of {lags}")
    critical = np.full(lags, 2 / math.sqrt(count))
    found = autocorrelations(read.values, lags)
    return table(["Lag", "Autocorrelation", "Upper", "Lower"], range(1, lags + 1), found, critical, -critical)


@cell_function(
    "Forecast", example=Example((EXAMPLE_SERIES, 4), [["Season", "Factor"], [1, 0.758], [2, 1.047]])
)
def seasonal_factors(
    series: SeriesRange,
    period: Period = None,
    seasonality: SeasonalityArg = "auto",
    normalize: Annotated[bool, "TRUE makes factors average 1, or amounts 0. FALSE is as in the book."] = True,
) -> Rows:
    """How each step of the cycle compares with the centred moving average. Season 1 is the oldest value's.

    An additive season gives amounts to add, under the header Amount.
    """
    from datasmart_xl.analytics.forecasting.seasons import classical_factors

    read = read_series(series)
    cycle = period_of(read, period)
    if cycle == 1:
        raise InputError(f"No season was found in {series.label}. Give a period, and two cycles of values.")
    scales = multiplies(read, seasonality)
    factors = classical_factors(read.values, cycle, scales)
    if normalize:
        factors = factors / factors.mean() if scales else factors - factors.mean()
    return table(["Season", "Factor" if scales else "Amount"], range(1, cycle + 1), factors)
