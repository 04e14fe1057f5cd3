"""A recent, abrupt change of level, which rules that were weighed in calmer times would be slow to follow."""

import numpy as np

from datasmart_xl.analytics.forecasting.seasons import Floats

_WEEKS_BEFORE, _WEEKS_SINCE = 4, 3
# A new level has held for so many days, of hours or of single values.
_DAYS_OF_HOURS, _DAYS = 3, 5
# The gap is this many times the scatter of the days on either side.
_ABRUPT = 8
# A deeper fall is more likely to be a closure.
_DEEPEST_FALL, _HIGHEST_RISE = 0.4, 10


def at_present_level(series: Floats, day: int, week: int) -> tuple[Floats, Floats]:
    """The series, never below 0, with the values before such a change scaled to the level after it.

    Beside them is a column of those scales, with 1 where there was no change.
    """
    (count, length), days = series.shape, week // day
    weeks = min(length // week, _WEEKS_BEFORE + _WEEKS_SINCE)
    if weeks <= _WEEKS_SINCE or days == 1:
        return series, np.ones((count, 1))
    sums = series[:, -weeks * week :].reshape(count, weeks, days, day).sum(axis=3)
    typical = np.median(sums[:, : min(_WEEKS_BEFORE, weeks - 1)], axis=1, keepdims=True)
    actual, usual = sums.reshape(count, -1), np.tile(typical[:, 0], weeks)
    # For each split, a ratio to the typical week is fitted on either side.
    after = np.cumsum(np.stack([actual * usual, usual**2, actual**2])[:, :, ::-1], axis=2)
    since = np.arange(_DAYS_OF_HOURS if day > 1 else _DAYS, min(_WEEKS_SINCE, weeks // 2) * days + 1)
    sides = np.stack([after[:, :, since - 1], after[:, :, -1:] - after[:, :, since - 1]], axis=1) + 1e-12
    ratios, squares = sides[0] / sides[1], sides[2] - sides[0] ** 2 / sides[1]
    rows, best = np.arange(count), squares.sum(axis=0).argmin(axis=1)
    (now, then), lengths = ratios[:, rows, best], np.stack([since[best], weeks * days - since[best]])
    scatter = np.sqrt(np.maximum(squares / sides[1], 0)[:, rows, best] * lengths / (lengths - 1))
    noise = np.maximum(scatter[0] * np.minimum(then / now, 1), scatter[1])
    is_abrupt = (np.abs(now - then) > _ABRUPT * noise + 1e-6) & (now > _DEEPEST_FALL * then)
    scales = np.where(is_abrupt, np.minimum(now / then, _HIGHEST_RISE), 1)[:, None]
    return np.where(np.arange(length) < length - day * since[best, None], series * scales, series), scales
