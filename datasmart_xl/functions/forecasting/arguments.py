"""What the forecasting functions share: their arguments, and the choice of period and model."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np

from datasmart_xl.cells.kinds import is_blank, quoted
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg
from datasmart_xl.functions.core.parameters import Parameter
from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.time.series import Series

if TYPE_CHECKING:
    from datasmart_xl.analytics.forecasting.smoothing import Method, Smoothing

MAX_HORIZON = 5_000
# Log odds by which a season must beat none, for methods that take their pattern at face value.
SURE_OF_A_SEASON = 1.0

SeriesRange = Annotated[
    Grid, "Values in a row or column, oldest first; or dates beside values, in any order."
]
Horizon = Annotated[int, Arg("How many steps to forecast.", minimum=1, maximum=MAX_HORIZON)]
Confidence = Annotated[
    float, Arg("The share of outcomes that the bounds should hold.", minimum=0.01, maximum=0.999)
]
Period = Annotated[
    int | None,
    Arg("Steps in a seasonal cycle, such as 12 for months; 1 for none.", minimum=1, default="detected"),
]
Seasonality = Literal["auto", "multiplicative", "additive"]
SeasonalityArg = Annotated[
    Seasonality, "Whether the season multiplies or adds. auto multiplies unless a value is 0 or less."
]
Constants = Annotated[
    Grid | None,
    Arg(
        "Alpha, gamma and delta, for level, trend and season, from 0 to 1. Any left out is fitted.",
        default="fitted",
    ),
]
DriversArg = Annotated[
    Grid | None,
    "Columns such as price, promotion or weather, row for row with the values and on past the last of them.",
]
HolidaysArg = Annotated[
    Grid | None, "A country code such as US or GB-ENG, or a range of dates, with or without their names."
]

EXAMPLE_SERIES = [[value] for value in (20, 31, 42, 25, 25, 35, 49, 28, 28, 41, 55, 33)]

_CONSTANT = Parameter("smoothing", "number", Arg("", minimum=0, maximum=1), required=True)
_FEWEST = {"ses": 2, "holt": 3, "holtwinters": 4}


def period_of(series: Series, period: int | None) -> int:
    """The period to use, of which the series holds two cycles; 1 for no season."""
    from datasmart_xl.analytics.forecasting.seasons import detect_period

    if period is not None:
        if period > 1:
            series.require(2 * period, f"A period of {period}")
        return period
    if series.seasons is None:
        return detect_period(series.values, SURE_OF_A_SEASON)
    return next((cycle for cycle in series.seasons if cycle <= len(series.values) // 2), 1)


def multiplies(series: Series, seasonality: Seasonality) -> bool:
    lowest = int(series.values.argmin())
    if seasonality == "multiplicative" and series.values[lowest] <= 0:
        raise InputError(
            f"A multiplicative season needs values above 0, but {series.where(lowest)} holds "
            f'{quoted(float(series.values[lowest]))}. Use "additive".'
        )
    return seasonality != "additive" and bool(series.values[lowest] > 0)


def fit_smoothing(
    series: Series,
    method: "Method | Literal['auto']",
    constants: Grid | None,
    period: int | None = None,
    seasonality: Seasonality = "auto",
) -> "Smoothing":
    from datasmart_xl.analytics.forecasting.smoothing import CONSTANTS

    fixed = _read_constants(constants, CONSTANTS.get(method, 3))
    series.require(_FEWEST.get(method, 2), "Smoothing")
    cycle = period_of(series, period) if method in ("auto", "holtwinters") else 1
    scales = cycle > 1 and multiplies(series, seasonality)
    return _fitted(
        series.values, "holt" if method == "holtwinters" and cycle == 1 else method, cycle, scales, fixed
    )


@cached
def _fitted(
    values: Floats, method: "Method | Literal['auto']", period: int, scales: bool, fixed: Floats
) -> "Smoothing":
    from datasmart_xl.analytics.forecasting.smoothing import best_smoothing, smooth

    fit = (
        best_smoothing(values, period, scales, fixed)
        if method == "auto"
        else smooth(values, method, period, scales, fixed)
    )
    if not np.isfinite(fit.standard_error):
        raise InputError("With these smoothing constants the errors grow without end. Use smaller ones.")
    return fit


def forecast_table(series: Series, mean: Floats, lower: Floats, upper: Floats) -> Rows:
    floor = 0 if series.values.min() >= 0 else -np.inf
    columns = np.maximum([mean, lower, upper], floor)
    return table(["Step", "Forecast", "Lower", "Upper"], series.steps_ahead(len(mean)), *columns)


def _read_constants(grid: Grid | None, most: int) -> Floats:
    constants = np.full(3, np.nan)
    if grid is None:
        return constants
    if min(grid.height, grid.width) > 1 or grid.height * grid.width > 3:
        raise InputError(f"smoothing is up to three numbers in a row or column, but {grid.label} has more.")
    for at in range(grid.height * grid.width):
        row, column = divmod(at, grid.width)
        if not is_blank(cell := grid.rows[row][column]) and at < most:
            constants[at] = _CONSTANT.read(cell, f"The constant in {grid.where(row, column)}")
    return constants
