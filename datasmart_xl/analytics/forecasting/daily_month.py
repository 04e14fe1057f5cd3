"""The days of the month that stand out in a series of days, as paydays and billing runs do."""

import numpy as np

from datasmart_xl.analytics.forecasting.filters import running_median
from datasmart_xl.analytics.forecasting.panel import Rows
from datasmart_xl.analytics.forecasting.seasons import Floats, Season

_FEWEST_MONTHS, _MONTHS_KEPT = 4, 36
_DAYS_FROM_THE_END = 3
_OFFSET = 0.1
# In standard errors. About 30 days are tested, and the noise of real series has long tails.
_CLEAR = 4.5


def daily_month(series: Floats, week: int, dates: Floats) -> Season | None:
    """For series that are about 1 in size, if any has such days. `dates` run on over the horizon."""
    count, length = series.shape
    if dates[length - 1] - dates[0] < 31 * _FEWEST_MONTHS:
        return None
    kept = min(length, 31 * _MONTHS_KEPT) // week * week
    multiplies = (series.min(axis=1) >= 0)[:, None]
    values = np.where(multiplies, np.log(np.abs(series) + _OFFSET), series)[:, -kept:]
    weeks = (values - running_median(values, 2 * week)).reshape(count, -1, week)
    misses = (weeks - np.median(weeks, axis=1, keepdims=True)).reshape(count, -1)

    # Each series counts its days in the way that leaves less unexplained.
    past = slice(length - kept, length)
    counted, dated = (_effects(misses, places[past])[:, places] for places in _places(dates, week))
    left = [np.abs(misses - each[:, past]).sum(axis=1, keepdims=True) for each in (counted, dated)]
    effects = np.where(left[0] <= left[1], counted, dated)
    if not effects.any():
        return None
    # Tall peaks leave an ordinary day far below the mean of 1.
    usual = np.median(series[:, past], axis=1, keepdims=True)
    offset = _OFFSET / np.where(usual > 0, usual, 1)
    pattern = np.where(multiplies, np.maximum(1 + np.expm1(effects) * (1 + offset), 0.05), effects)
    evidence = np.where(effects.any(axis=1), np.inf, 0)
    return Season(pattern[:, :length], pattern[:, length:], multiplies[:, 0], evidence, np.zeros(count))


def _effects(misses: Floats, places: Rows) -> Floats:
    """By series and place in the month: the usual miss where that is clear, and otherwise 0."""
    count, length = misses.shape
    # By series, place and month, in rising order, with infinity for the months that lack the place.
    seen, order = np.bincount(places, minlength=31), np.argsort(places, kind="stable")
    table = np.full((count, 31, seen.max()), np.inf)
    table[:, places[order], np.arange(length) - np.repeat(np.cumsum(seen) - seen, seen)] = misses[:, order]
    table.sort()
    usable = np.flatnonzero(seen >= _FEWEST_MONTHS)
    times, effects = seen[usable], np.zeros((count, 31))
    low, middle, high = (table[:, usable, at] for at in (times // 4, times // 2, times - 1 - times // 4))
    noise = np.quantile(np.abs(misses), 0.75, axis=1, keepdims=True) / 1.15 + 1e-3
    # Holidays fall on one date too, but only an effect in most of the months is believed.
    is_clear = (np.abs(middle) > _CLEAR * 1.25 * noise / np.sqrt(times)) & (low * high > middle**2 / 4)
    effects[:, usable] = np.where(is_clear, (low + middle + high) / 3, 0)
    return effects


def _places(dates: Floats, week: int) -> tuple[Rows, Rows]:
    """Each date's place in its month, from 0 to 30, in two ways.

    The first counts the open days, as in "the first working day", and the last few from the month's end.
    The second is the date itself, as in "the 28th".
    """
    days = dates.astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    is_open = np.bincount((dates[:week].astype(int) + 3) % 7, minlength=7) > 0
    since = np.busday_count(months.astype("datetime64[D]"), days, is_open)
    left = np.busday_count(days, (months + 1).astype("datetime64[D]"), is_open)
    counted = np.where(left <= _DAYS_FROM_THE_END, 31 - np.maximum(left, 1), since)
    return counted, (days - months).astype(np.intp)
