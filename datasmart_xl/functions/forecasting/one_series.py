"""Forecasts of one series."""

from typing import TYPE_CHECKING

from datasmart_xl.cells.values import Rows
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Example, Seed, cell_function
from datasmart_xl.functions.forecasting.arguments import (
    EXAMPLE_SERIES,
    Confidence,
    Constants,
    Horizon,
    Period,
    SeasonalityArg,
    SeriesRange,
    cycles_of,
    fit_smoothing,
    forecast_table,
)
from datasmart_xl.tables.time.series import read_series

if TYPE_CHECKING:
    from datasmart_xl.analytics.forecasting.automatic import Forecast
    from datasmart_xl.tables.columns import Floats


@cell_function(
    "Forecast",
    example=Example(
        (EXAMPLE_SERIES, 1), [["Step", "Forecast", "Lower", "Upper"], [1, 31.417, 28.424, 34.41]]
    ),
)
def autoforecast(
    series: SeriesRange, horizon: Horizon = 12, period: Period = None, confidence: Confidence = 0.95
) -> Rows:
    """Forecasts a series by the method that suits it, with prediction intervals. Start with this one.

    It averages exponential smoothing models (no, damped and straight trend) by their likelihood, and
    combines that with the Theta method. A seasonal pattern needs two whole cycles, may drift, and is shrunk
    as far as other cycles fail to bear it out. Daily dates get a weekly and a yearly pattern. One-off spikes
    are pulled in, and zeros before a launch are left out. A series that is zero in a quarter of its periods
    or more goes to Croston's method, and one of under four values is averaged.

    The result is Step, Forecast, Lower, Upper. With dates, Step is a date: give the column a date format.
    A missing or repeated period is an error; `DEMAND_SERIES` mends both. A series that was never negative
    gets no negative forecast or bound. All this holds for `SES`, `HOLT` and `HOLTWINTERS` too.
    """
    read = read_series(series)
    found = _automatic(read.values, horizon, cycles_of(read, period), confidence)
    return forecast_table(read, found.mean, found.lower, found.upper)


@cell_function(
    "Forecast",
    one_value=True,
    example=Example((EXAMPLE_SERIES,), [["ETS and Theta, straight trend, season of 4"]]),
)
def forecast_method(series: SeriesRange, period: Period = None) -> str:
    """Says in words which method AUTOFORECAST uses for a series."""
    read = read_series(series)
    return _automatic(read.values, 1, cycles_of(read, period), 0.95).method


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


@cached
def _automatic(values: "Floats", horizon: int, cycles: tuple[int, ...], confidence: float) -> "Forecast":
    from datasmart_xl.analytics.forecasting.automatic import forecast_all

    return forecast_all([values], horizon, cycles, confidence)[0]
