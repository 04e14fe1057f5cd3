"""The yearly pattern of a series of days: smooth swings, and single days such as holidays."""

from functools import lru_cache

import numpy as np
from scipy.fft import dct

from datasmart_xl.analytics.forecasting.filters import running_median
from datasmart_xl.analytics.forecasting.panel import Rows
from datasmart_xl.analytics.forecasting.seasons import LIKELY_SEASON, Floats, Season, centred_average

_WEEKS_A_YEAR = 365.25 / 7
_YEARS_KEPT = 5
_OFFSET, _MOST_WEEKS_CLOSED = 0.1, 0.06
_WEEKS_EITHER_SIDE = 3
# In standard deviations.
_PEAK = 3.5
_HARMONICS = np.arange(1, 21)
# The models that are averaged: the variance of the level's weekly step, and that of the first harmonic,
# over that of the noise; and the power by which the higher harmonics fade.
_WANDERS, _SIZES, _FADES = (0.01, 0.05, 0.3, 2, 20), np.geomspace(0.03, 3000, 11), (1, 2, 4)
_PRIOR_ODDS = 4


def daily_year(series: Floats, week: int, horizon: int, dates: Floats | None) -> Season:
    """For series that are about 1 in size, and hold a little over a year of `week` days a week.

    `dates` are those of the values and of the horizon, in days since 1970.
    """
    count, length = series.shape

    def by_week(days: Floats) -> Floats:
        return days[:, length % week :].reshape(count, -1, week)

    # Factors would leave no level to go on from, after a season with nothing in it.
    has_closed_season = (~by_week(series).any(axis=2)).mean(axis=1) > _MOST_WEEKS_CLOSED
    multiplies = ((series.min(axis=1) >= 0) & ~has_closed_season)[:, None]
    values = np.where(multiplies, np.log(np.abs(series) + _OFFSET), series)
    reach = _WEEKS_EITHER_SIDE * week
    typical = np.median(by_week(values - running_median(values, reach)), axis=1)
    plain = values - typical[:, (np.arange(length) - length) % week]
    calm = by_week(values - _peaks(plain, reach)[0])[:, -round(_YEARS_KEPT * _WEEKS_A_YEAR) :]
    weekly = np.where(multiplies, np.log(np.exp(calm).mean(axis=2)), calm.mean(axis=2))
    amplitudes, evidence = _harmonics(weekly)
    weeks = weekly.shape[1] + (np.arange(-length, horizon) - (week - 1) / 2) / week
    swings = amplitudes @ _waves(weeks).T
    peaks, noise = _peaks(plain - swings[:, :length], reach)
    events = _events(peaks, week, horizon, dates)
    pattern = swings + events
    pattern = np.where(multiplies, np.maximum(np.exp(pattern) * (1 + _OFFSET) - _OFFSET, 0.05), pattern)
    evidence = np.where((np.abs(events) > _PEAK * noise).any(axis=1), np.maximum(evidence, 1), evidence)
    return Season(
        pattern[:, :length], pattern[:, length:], multiplies[:, 0], evidence + LIKELY_SEASON, np.zeros(count)
    )


def _peaks(values: Floats, reach: int) -> tuple[Floats, Floats]:
    """What stands far out from the days round it, or else nearly 0; and the size of the noise."""
    misses = values - running_median(values, reach)
    noise = np.quantile(np.abs(misses), 0.75, axis=1, keepdims=True) / 1.15 + 1e-9
    return misses * (1 - 1 / (1 + np.square(np.square(misses / (_PEAK * noise))))), noise


def _events(peaks: Floats, week: int, horizon: int, dates: Floats | None) -> Floats:
    """The peaks and dips that the other years share, on the same date or on the same day of the week."""
    length = peaks.shape[1]
    steps, years = np.arange(length + horizon), np.arange(1, _YEARS_KEPT + horizon // (52 * week))
    years, found = np.append(years, [-1, -2]), []
    by_weekday = steps[:, None] - week * np.round(years * _WEEKS_A_YEAR).astype(int)
    by_date = steps[:, None] - np.round(week * years * _WEEKS_A_YEAR).astype(int)
    for at in (by_weekday, by_date if dates is None else _same_dates(dates, years)):
        known = (at >= 0) & (at < length)
        others, seen = np.sort(np.where(known, peaks[:, at % length], np.inf)), known.sum(axis=1)
        # Of the two middle years, the one nearer to no event is believed.
        shared = np.clip(0, others[:, steps, (seen - 1) // 2], others[:, steps, seen // 2])
        shared[:, seen == 0] = 0
        # What only one other year shows counts as far as such peaks have come back so far.
        later = np.flatnonzero(known[:length, 0])
        first, second = peaks[:, at[later, 0]], peaks[:, later]
        doubt = 20 * np.mean(peaks**2, axis=1) + 1e-12
        returned = np.clip((first * second).sum(axis=1) / ((first**2).sum(axis=1) + doubt), 0, 1)
        ahead, past = shared[:, length:], shared[:, :length]
        ahead[:, seen[length:] == 1] *= returned[:, None]
        past[:] = np.clip(0, np.minimum(past, peaks), np.maximum(past, peaks))
        found.append(shared)
    # Two days off in a row overlap both ways, so the way that explains more of that week is believed alone.
    weekday, date = (centred_average(np.pad(np.abs(each[:, :length]), ((0, 0), (3, 3))), 7) for each in found)
    latest = np.where(by_weekday[:, :-2] < length, by_weekday[:, :-2], -1).max(axis=1)
    weekday, date = (each[:, np.append(steps[:length], latest[length:])] for each in (weekday, date))
    keeps_weekday = np.where(
        np.minimum(weekday, date) > np.maximum(weekday, date) / 4 + 1e-6,
        weekday > 1.1 * date,
        np.abs(found[0]) > np.abs(found[1]),
    )
    return np.where(keeps_weekday, *found)


def _same_dates(dates: Floats, years: Rows) -> Rows:
    """The step with the same date so many years before each, or -1. A fixed lag would slip at a leap day."""
    days = dates.astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    wanted = (months[:, None] - 12 * years).astype("datetime64[D]") + (days - months)[:, None]
    at = np.minimum(np.searchsorted(days, wanted), len(days) - 1)
    return np.where(days[at] == wanted, at, -1)


def _waves(weeks: Floats) -> Floats:
    turns = np.exp(2j * np.pi / _WEEKS_A_YEAR * weeks)
    return np.cumprod(np.repeat(turns[:, None], len(_HARMONICS), axis=1), axis=1).view(float)


def _harmonics(weekly: Floats) -> tuple[Floats, Floats]:
    """The amplitudes of `_waves` round a wandering level, averaged over the models; and the log odds of any.

    The cosine transform makes the steps of such a level independent, so each model is a ridge regression.
    """
    count = weekly.shape[1]
    spreads, columns, strengths, to_amplitudes = _models(count)
    outcome = dct(weekly, norm="ortho")[:, 1:] / spreads[:, None]
    squares, scores = (outcome**2).sum(axis=2, keepdims=True), outcome @ columns
    gains = _SIZES / (1 + _SIZES * strengths)
    costs = np.log(spreads).sum(axis=1)[:, None, None]
    without = -(count - 1) / 2 * np.log(squares + 1e-12) - costs
    fits = -(count - 1) / 2 * np.log(np.maximum(squares - scores**2 @ gains, 0) + 1e-12) - costs
    fits += (
        np.log(_PRIOR_ODDS / len(_SIZES) / len(_FADES)) - np.log1p(_SIZES * strengths).sum(2)[:, :, None] / 2
    )
    best = np.maximum(fits.max(axis=(0, 1, 3)), without.max(axis=(0, 2)))[:, None]
    shares, none = np.exp(fits - best), np.exp(without - best).sum(axis=(0, 2))
    some = shares.sum(axis=(0, 1, 3))
    amplitudes = ((shares @ gains.swapaxes(2, 3) * scores) @ to_amplitudes).sum(axis=(0, 1))
    return amplitudes / (some + none)[:, None], np.log((some + 1e-9) / (none + 1e-9) / _PRIOR_ODDS)


@lru_cache(maxsize=16)
def _models(count: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The spread of each cosine by wander; and by fade and wander, the waves on their principal axes."""
    weeks, wanders = np.arange(float(count)), np.array(_WANDERS)[:, None]
    spreads = np.sqrt((1 + wanders / (2 - 2 * np.cos(np.pi * weeks[1:] / count))) / (1 + wanders))
    priors = np.repeat(_HARMONICS, 2) ** (-np.array(_FADES)[:, None, None, None] / 2)
    columns = dct(_waves(weeks), norm="ortho", axis=0)[1:] / spreads[:, :, None] * priors
    strengths, axes = np.linalg.eigh(columns.swapaxes(2, 3) @ columns)
    return spreads, columns @ axes, np.maximum(strengths, 0)[..., None], axes.swapaxes(2, 3) * priors
