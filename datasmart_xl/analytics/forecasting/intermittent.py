"""Demand that is zero in many periods."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv

from datasmart_xl.analytics.forecasting.seasons import Floats
from datasmart_xl.analytics.forecasting.trend_models import SLOW_LEVEL, fit_family

# Syntetos and Boylan's line between smooth and intermittent demand, in periods a sale.
_LONGEST_SMOOTH_INTERVAL = 1.32
_CROSTON_ALPHA = 0.1


def is_intermittent(series: Floats, fewest: int = 4) -> NDArray[np.bool_]:
    """Whether each row has at least `fewest` values, NaN aside, of which a quarter or more are 0."""
    length = (~np.isnan(series)).sum(axis=1)
    return (length > _LONGEST_SMOOTH_INTERVAL * (length - (series == 0).sum(axis=1))) & (length >= fewest)


def croston(series: Floats) -> tuple[Floats, Floats]:
    """The smoothed size of a sale, and the smoothed number of periods between sales."""
    sold = series != 0
    sales = np.maximum(sold.sum(axis=1), 1)
    size, interval = series.sum(axis=1) / sales, series.shape[1] / sales
    waited = np.zeros(len(series))
    for values, happened in zip(series.T, sold.T, strict=True):
        waited += 1
        size += _CROSTON_ALPHA * happened * (values - size)
        interval += _CROSTON_ALPHA * happened * (waited - interval)
        waited[happened] = 0
    # Plain Croston never notices that sales have stopped. A wait of thrice the usual says they may have.
    return size, np.maximum(interval, np.where(waited > 3 * interval, waited, 0))


def sparse_forecast(series: Floats, confidence: float) -> Floats:
    """Mean demand a period, and bounds for one period's demand, stacked. They hold for every step ahead."""
    size, interval = croston(series)
    smoothed = fit_family(series, np.ones_like(series), SLOW_LEVEL, 1).mean[:, 0]
    # The factor is Syntetos and Boylan's correction of Croston's bias.
    mean = ((1 - _CROSTON_ALPHA / 2) * size / interval + smoothed) / 2
    # Returns take back earlier sales, so they cannot make demand negative for good.
    mean = np.where(series.sum(axis=1) >= 0, np.maximum(mean, 0), mean)
    tail = (1 - confidence) / 2
    activity = series.shape[1] / np.maximum(np.count_nonzero(series, axis=1), 1) / interval
    upper = _size_exceeded(np.maximum(series, 0), activity, tail)
    lower = -_size_exceeded(np.maximum(-series, 0), activity, tail) + 0.0
    return np.stack([mean, np.minimum(lower, mean), np.maximum(upper, mean)])


def _size_exceeded(series: Floats, activity: Floats, tail: float) -> Floats:
    """The amount passed with chance `tail`, if a period has a sale by chance and sizes follow a gamma law."""
    sales = np.count_nonzero(series, axis=1)
    chance = np.minimum(1, activity * sales / series.shape[1])
    sales = np.maximum(sales, 1)
    size = series.sum(axis=1) / sales
    squares = (np.where(series, series - size[:, None], 0) ** 2).sum(axis=1)
    # One imagined sale, half a size from the mean, stands for what few sales cannot show.
    shape = np.nan_to_num(size**2 / ((squares + size**2 / 4) / sales * (1 + 1 / sales)), nan=1)
    return np.where(chance > tail, gammaincinv(shape, np.clip(1 - tail / chance, 0, 1)) * size / shape, 0)
