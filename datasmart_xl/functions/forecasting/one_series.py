"""Forecasts of one series."""

from typing import TYPE_CHECKING

import numpy as np

from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.functions.core.declaration import Example, Seed, cell_function
from datasmart_xl.functions.forecasting.arguments import (
    EXAMPLE_SERIES,
    Confidence,
    Constants,
    DriversArg,
    HolidaysArg,
    Horizon,
    Period,
    SeasonalityArg,
    SeriesRange,
    fit_smoothing,
    forecast_table,
)
from datasmart_xl.functions.forecasting.fitting import (
    cycles_for,
    daily_dates,
    holiday_columns,
    planned,
    refuse_unplanned,
)
from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.time.drivers import by_period, driver_columns, terms_of
from datasmart_xl.tables.time.series import Series, read_series

if TYPE_CHECKING:
    from datasmart_xl.analytics.forecasting.plan import Plan


@cell_function(
    "Forecast",
    example=Example(
        (EXAMPLE_SERIES, 1), [["Step", "Forecast", "Lower", "Upper"], [1, 31.417, 28.269, 35.441]]
    ),
)
def autoforecast(
    series: SeriesRange,
    horizon: Horizon = 12,
    period: Period = None,
    confidence: Confidence = 0.95,
    drivers: DriversArg = None,
    holidays: HolidaysArg = None,
) -> Rows:
    """Forecasts a series by the method that suits it, with prediction intervals. Start with this one.

    Years, quarters, months and weeks get a blend of exponential smoothing and Theta, with a yearly pattern
    once there is a little over one cycle. Days, hours and minutes get a blend of a typical week at the recent
    level and of what followed on days like the latest. Repeating the last cycle is blended in as far as it
    has done better. One-off closures and surges are set aside, a series that is often zero goes to Croston's
    method, and the intervals are calibrated on backtests.

    Each of `drivers` needs a value for every step ahead. A driver that does not help on held-out periods is
    dropped, and so is a holiday with no clear effect.

    The result is Step, Forecast, Lower, Upper. With dates, Step is a date: give the column a date format.
    A missing or repeated period is an error; `DEMAND_SERIES` mends both. A series that was never negative
    gets no negative forecast or bound. This paragraph holds for `SES`, `HOLT` and `HOLTWINTERS` too.
    """
    read = read_series(series)
    plan = _automatic(read, horizon, period, confidence, drivers, holidays)
    return forecast_table(read, plan.mean[0], plan.lower[0], plan.upper[0])


@cell_function(
    "Forecast",
    one_value=True,
    example=Example((EXAMPLE_SERIES,), [["ETS and Theta, straight trend, season of 4"]]),
)
def forecast_method(series: SeriesRange, period: Period = None) -> str:
    """Says in words which method AUTOFORECAST uses for a series."""
    read = read_series(series)
    return _automatic(read, 1, period, 0.95).methods[0]


@cell_function(
    "Forecast",
    example=Example(
        (EXAMPLE_SERIES, 1), [["Step", "Forecast", "Lower", "Upper"], [1, 34.333, 13.704, 54.963]]
    ),
)
def ses(
    series: SeriesRange, horizon: Horizon = 12, confidence: Confidence = 0.95, smoothing: Constants = None
) -> Rows:
    """Simple exponential smoothing: a flat forecast from a level that follows recent values.

    The level starts at the mean of the first 12 values, and alpha minimises the squared one-step errors.
    """
    read = read_series(series)
    fit = fit_smoothing(read, "ses", smoothing)
    return forecast_table(read, fit.forecast(horizon), *fit.bounds(horizon, confidence, 0))


@cell_function(
    "Forecast",
    example=Example(
        (EXAMPLE_SERIES, 1), [["Step", "Forecast", "Lower", "Upper"], [1, 40.524, 21.14, 59.908]]
    ),
)
def holt(
    series: SeriesRange, horizon: Horizon = 12, confidence: Confidence = 0.95, smoothing: Constants = None
) -> Rows:
    """Holt's smoothing: a forecast from a level and a trend that both follow recent values.

    They start from the least-squares line through the first half of the series. The level moves by alpha
    times each error, and the trend by gamma times that.
    """
    read = read_series(series)
    fit = fit_smoothing(read, "holt", smoothing)
    return forecast_table(read, fit.forecast(horizon), *fit.bounds(horizon, confidence, 0))


@cell_function(
    "Forecast",
    example=Example(
        (EXAMPLE_SERIES, 2, 4),
        [["Step", "Forecast", "Lower", "Upper"], [1, 32.109, 30.842, 33.376], [2, 45.608, 44.313, 46.903]],
    ),
)
def holtwinters(
    series: SeriesRange,
    horizon: Horizon = 12,
    period: Period = None,
    seasonality: SeasonalityArg = "auto",
    confidence: Confidence = 0.95,
    smoothing: Constants = None,
    seed: Seed = 0,
) -> Rows:
    """Holt-Winters smoothing: a forecast from level, trend and season, with simulated prediction intervals.

    It needs two whole cycles. The season starts from the centred moving average, and level and trend from
    the line through the series with that season taken out. The season moves by delta times the part of each
    error that the level left. The bounds come from 4,000 simulated futures. If no period is given and none
    is found, the result is `HOLT`'s.
    """
    read = read_series(series)
    fit = fit_smoothing(read, "holtwinters", smoothing, period, seasonality)
    return forecast_table(read, fit.forecast(horizon), *fit.bounds(horizon, confidence, seed))


def _automatic(
    series: Series,
    horizon: int,
    period: int | None,
    confidence: float,
    drivers: Grid | None = None,
    holidays: Grid | None = None,
) -> "Plan":
    from datasmart_xl.analytics.forecasting.drivers import Drivers
    from datasmart_xl.analytics.forecasting.plan import Problem

    values, count = series.values[None], len(series.values) + horizon
    given = None
    if drivers is not None or holidays is not None:
        columns = _driver_values(series, drivers, horizon) if drivers else np.zeros((1, 0, count))
        given = Drivers(columns, holiday_columns(holidays, series.times, series.timeline, count)[1])
    cycles = cycles_for(values, series.seasons, period)
    dates = daily_dates(series.times, series.timeline, count)
    return planned(Problem(values, horizon, cycles, confidence, given, dates=dates), shows_backtest=False)


def _driver_values(series: Series, drivers: Grid, horizon: int) -> Floats:
    """By series, term and period. The rows below the last value are the steps ahead, in order."""
    known, rows = len(series.values), series.column.rows
    ahead = np.arange(horizon)
    terms = terms_of(driver_columns(drivers, series.column, np.concatenate([rows, rows[-1] + 1 + ahead])))
    steps = np.concatenate([series.steps, known + ahead])
    values = np.stack([by_period(term, steps, (1, known + horizon), known)[0] for term in terms], 1)
    refuse_unplanned(terms, values[:, :, known:], lambda step: f"step {step + 1}")
    return values
