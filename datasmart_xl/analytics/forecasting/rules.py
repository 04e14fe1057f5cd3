"""Simple rules for days, hours and minutes. Each can forecast from any origin, with the values up to it."""

import numpy as np

from datasmart_xl.analytics.forecasting.analogues import Search, analogue_forecasts
from datasmart_xl.analytics.forecasting.filters import discounted_mean, trimmed_mean
from datasmart_xl.analytics.forecasting.panel import Rows
from datasmart_xl.analytics.forecasting.seasons import Floats, centred_average

# The weeks that make a typical one. Days also get a shape from many weeks, and hours one from a few.
_TYPICAL_WEEKS, _MANY_WEEKS, _FEW_WEEKS = 12, 26, 3
# A quiet hour says little about the level, so this share of the usual is added to both sides of a ratio.
_BALLAST = 0.1
# The weeks that a trend is measured over, and those that it lasts. Only days get the long one.
_TRENDS = ((4, 26), (52, 520))


def rule_forecasts(series: Floats, day: int, week: int, origins: Rows, leads: Rows) -> Floats:
    """By series, rule and trial, for series of about 1 that are never below 0. An origin is a known step."""
    roots = np.sqrt(np.sqrt(series + _BALLAST))
    distances = _day_distances(roots, day, week)
    analogues = [
        analogue_forecasts(roots, day, distances, search, origins, leads) for search in _searches(day)
    ]
    unrooted = np.square(np.square(np.maximum(np.concatenate(analogues), 0))) - _BALLAST
    return np.stack([*_typical_week_rules(series, day, distances, origins, leads), *unrooted], axis=1)


def _searches(day: int) -> list[Search]:
    """For days that are like this one just now, in their last hours' shape, and over longer."""
    if day == 1:
        return [Search(1.5, 1, 0, 1, 0.1), Search(12, 1, 0.7, 12, 1)]
    return [
        Search(max(day / 12, 1.5), 1, 0, 1, 0.1),
        Search(max(day / 4, 1.5), 3, 0.85, 1, 0.2),
        Search(day, 3, 0, max(day / 4, 1), 0.05, 9),
    ]


def _typical_week_rules(
    series: Floats, day: int, distances: Floats, origins: Rows, leads: Rows
) -> list[Floats]:
    """The last week and day repeated, and the shape of a typical week times or plus various levels."""
    week = distances.shape[1]
    last_week, last_day = (origins - -leads % period for period in (week, day))
    sums = np.cumsum(series, axis=1)
    weekly = np.hstack([np.repeat(sums[:, week - 1, None], week, 1), sums[:, week:] - sums[:, :-week]])
    weekly = np.maximum(weekly / week, 0) + 1e-9
    factors, amounts, other_factors = (
        _pool_like_days(trimmed_mean(shape, week, weeks), day, distances)
        for shape, weeks in (
            (series / weekly, _TYPICAL_WEEKS),
            (series - weekly, _TYPICAL_WEEKS),
            (series / weekly, _MANY_WEEKS if day == 1 else _FEW_WEEKS),
        )
    )
    expected, excess = _delayed(factors, week), series - _delayed(amounts, week)

    def scale(span: float) -> Floats:
        seen, usual = (discounted_mean(each, 1, 1 - 1 / span) for each in (series, expected))
        return (seen + _BALLAST * weekly) / (usual + _BALLAST)

    daily, recent = scale(day), scale(max(day, 4))
    shift = discounted_mean(excess, 1, 1 - 1 / (4 * week if day == 1 else day))
    # Levels that a few wet or wild days do not move.
    steady = [trimmed_mean(daily, day, days) for days in ((7, 21, 56) if day == 1 else (10,))]
    trends = [
        _damped_line(daily, span * week, lasts * week, origins, leads)
        for span, lasts in _TRENDS[: 2 if day == 1 else 1]
    ]

    factor, amount = factors.take(last_week, 1), amounts.take(last_week, 1)
    usual, misses = factor * steady[0].take(origins, 1), series - expected * _delayed(steady[0], 1)
    echoes = [misses]
    if day > 1:
        echoes += [discounted_mean(misses, day, 0.7), discounted_mean(misses, 1, 1 - min(4 / day, 0.3))]
    return [
        series.take(last_week, 1)
        * (recent.take(origins, 1) + _BALLAST)
        / (recent.take(last_week, 1) + _BALLAST),
        (trimmed_mean(series, 1, 28) if day == 1 else series).take(last_day, 1),
        *(factor * trend for trend in trends),
        other_factors.take(last_week, 1) * (recent if day == 1 else steady[0]).take(origins, 1),
        *(factor * level.take(origins, 1) for level in (scale(max(day / 4, 2)), *steady)),
        *(amount + level.take(origins, 1) for level in (excess, shift)),
        *(usual + echo.take(last_day, 1) for echo in echoes),
    ]


def _damped_line(series: Floats, span: int, lasts: int, origins: Rows, leads: Rows) -> Floats:
    """Discounted least squares (Brown), with a slope that fades over about `lasts` steps."""
    steps = np.arange(float(series.shape[1]))[None]
    time, square, level, product = (
        discounted_mean(each, 1, 1 - 1 / span).take(origins, 1)
        for each in (steps, steps**2, series, steps * series)
    )
    slope = (product - time * level) / (square - time**2 + 1e-9)
    return level + slope * (origins - time - lasts * np.expm1(-leads / lasts))


def _delayed(series: Floats, lag: int) -> Floats:
    return np.hstack([series[:, :lag], series[:, :-lag]])


def _day_distances(series: Floats, day: int, week: int) -> Floats:
    """How the hours round each step of the typical week differ from those some days before, beside chance.

    By series, step of the week and days back. The first step is the one after the last value.
    """
    typical, reach = discounted_mean(series, week, 0.9)[:, -week:], day // 4
    steps = np.arange(-reach, week + reach)
    gaps = typical[:, None, steps % week] - typical[:, (steps - np.arange(0, week, day)[:, None]) % week]
    distances = np.maximum(centred_average(gaps**2, 2 * reach + 1), 0)
    if week > day:
        distances /= np.median(distances[:, 1:].min(axis=1), axis=1)[:, None, None] + 1e-12
    return distances.transpose(0, 2, 1)


def _pool_like_days(shape: Floats, day: int, distances: Floats) -> Floats:
    """Averages each step with the same time on the days that look like its own, as weekdays do."""
    if day == 1:
        return shape
    length, week = shape.shape[1], distances.shape[1]
    likeness, steps = np.exp(-np.maximum(distances - 1, 0) / 3), (np.arange(length) - length) % week
    sums, weights = shape.copy(), np.ones_like(shape)
    for back in range(day, week, day):
        like = likeness[:, :, back // day].take(steps[back:], 1)
        sums[:, back:] += like * shape[:, :-back]
        weights[:, back:] += like
    return sums / weights
