"""Forecasts of days, hours and minutes, as a weighted mean of simple rules.

Most rules are the shape of a typical week, times or plus a recent level. Each can be worked out at any point
of the history from the values before it, so the weights for each distance ahead are fitted to real
forecasts (stacking, after Wolpert and Breiman).
"""

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.forecasting.filters import discounted_mean, trimmed_mean
from datasmart_xl.analytics.forecasting.seasons import Floats, centred_average

Steps = NDArray[np.intp]

WEEKS_KEPT, _FEWEST_KEPT = 16, 1100
_TYPICAL_WEEKS = 8
_TRIALS = 600
_WEIGHT_SPREAD = 0.4
_REWEIGHTINGS = 2
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def profile_forecast(series: Floats, day: int, week: int, horizon: int, confidence: float) -> Floats:
    """Mean, lower and upper bound stacked. The series hold more than one `week`, which may be one `day`."""
    series = series[:, -max(WEEKS_KEPT * week, _FEWEST_KEPT) :]
    length = series.shape[1]
    floor = np.minimum(series.min(axis=1, keepdims=True), 0)
    rules = _Rules(series - floor, day, week)
    farthest = min(horizon, max(1, (length - week) // 2))
    leads = np.unique(np.geomspace(1, farthest, int(np.log(farthest)) + 2).round().astype(int))
    weights, spreads = _fit(rules, leads, confidence)

    ahead = np.arange(1, horizon + 1)
    blend = np.array([np.interp(np.log(ahead), np.log(leads), unit) for unit in np.eye(len(leads))])
    forecasts = rules.forecasts(np.full(horizon, length - 1), ahead)
    mean = np.maximum((weights.transpose(0, 2, 1) @ blend * forecasts).sum(axis=1), 0)
    constant, slope, below, above = spreads @ blend
    size = (constant + slope * mean) * np.maximum(ahead / farthest, 1) ** 0.25
    bands = np.stack([mean, mean - below * size, mean + above * size])
    return np.where(_always_closed(series, week, horizon), 0, bands + floor)


class _Rules:
    """What each rule knows after each step, for series that are never negative."""

    def __init__(self, series: Floats, day: int, week: int) -> None:
        self.series, self.day, self.week = np.ascontiguousarray(series), day, week
        sums = np.cumsum(series, axis=1)
        level = np.concatenate(
            [np.repeat(sums[:, week - 1, None], week, 1), sums[:, week:] - sums[:, :-week]], 1
        )
        level = np.maximum(level / week, 0) + 1e-9
        ratios = self.series / level
        self.factors = self._pool_like_days(trimmed_mean(ratios, week, _TYPICAL_WEEKS))
        self.amounts = self._pool_like_days(trimmed_mean(self.series - level, week, _TYPICAL_WEEKS))
        self.other_factors = [discounted_mean(ratios, week, memory) for memory in (0.5, 0.9)]
        self.daily_factors = discounted_mean(ratios, day, 0.9)

        factors, amounts = (
            np.hstack([shape[:, :week], shape[:, :-week]]) for shape in (self.factors, self.amounts)
        )
        self.spans = np.array([1, max(2, day / 4), max(4, day), max(8, week), max(32, 4 * week)])
        memories = 1 - 1 / self.spans
        # A quiet hour says little about the level, so it leans on the level of the week.
        self.scales = [
            (discounted_mean(self.series, 1, memory) + 0.1 * level)
            / (discounted_mean(factors, 1, memory) + 0.1)
            for memory in memories
        ]
        self.shifts = [discounted_mean(self.series - amounts, 1, memory) for memory in memories]
        self.daily_misses = discounted_mean(self.series - factors * self.scales[3], day, 0.7)

        # Days add levels that a few wet or wild days do not move. Hours add a shape that ignores the week.
        if day == 1:
            adjusted = (self.series + 0.01 * level) / (factors + 0.01)
            self.further = [trimmed_mean(adjusted, 1, count) for count in (7, 21)]
        else:
            self.daily_amounts = trimmed_mean(self.series - level, day, 14)
            shape = np.hstack([self.daily_amounts[:, :day], self.daily_amounts[:, :-day]])
            self.further = [discounted_mean(self.series - shape, 1, memory) for memory in memories[[0, 2]]]

    def _pool_like_days(self, shape: Floats) -> Floats:
        """Averages each step with the same time on the days that look like its own, as weekdays do."""
        day, week, length = self.day, self.week, shape.shape[1]
        if day in (1, week):
            return shape
        last = shape[:, -week:]
        gaps = np.array([(last - np.roll(last, back, axis=1)) ** 2 for back in range(day, week, day)])
        distances = centred_average(np.pad(gaps, ((0, 0), (0, 0), (day // 2, day // 2)), mode="wrap"), day)
        chance = np.median(distances.min(axis=0), axis=1, keepdims=True) + 1e-12
        likeness = np.exp(-np.maximum(distances / chance - 1, 0) / 3)[
            :, :, (np.arange(length) - length) % week
        ]
        sums, weights = shape.copy(), np.ones_like(shape)
        for back, like in zip(range(day, week, day), likeness, strict=True):
            sums[:, back:] += like[:, back:] * shape[:, :-back]
            weights[:, back:] += like[:, back:]
        return sums / weights

    def forecasts(self, origins: Steps, leads: Steps) -> Floats:
        """By series, any further axes of the arguments, rule and trial. An origin is the last known step."""
        last_week, last_day = (origins - -leads % period for period in (self.week, self.day))
        factor, amount = self.factors.take(last_week, 1), self.amounts.take(last_week, 1)
        scales = [scale.take(origins, 1) for scale in self.scales]
        further = [level.take(origins, 1) for level in self.further]
        rules = [
            *(factor * scale for scale in scales),
            *(amount + shift.take(origins, 1) for shift in self.shifts),
            *(factors.take(last_week, 1) * scales[3] for factors in self.other_factors),
            self.daily_factors.take(last_day, 1) * scales[3],
            factor * scales[3] + self.daily_misses.take(last_day, 1),
            self.series.take(last_week, 1),
            self.series.take(last_day, 1),
            self.series.take(origins, 1),
            *(
                factor * each if self.day == 1 else self.daily_amounts.take(last_day, 1) + each
                for each in further
            ),
        ]
        return np.stack(rules, axis=-2)

    def usual_weights(self, lead: int) -> Floats:
        """The weights before any trial, ordered as `forecasts`. A level lasts about as long as its span."""
        levels = np.exp(-np.sqrt(lead / self.spans / 2))
        levels /= levels.sum()
        further = [0.2 * (self.day == 1)] * 2
        weights = np.concatenate([0.5 * levels, 0.25 * levels, [0.05, 0.1, 0, 0.1, 0, 0, 0], further])
        return weights / weights.sum()


def _fit(rules: _Rules, around: Steps, confidence: float) -> tuple[Floats, Floats]:
    """By series and lead: the weights of least absolute error, drawn to the usual ones; and the spread."""
    length = rules.series.shape[1]
    first = min(rules.week + max(rules.day, 7), max(rules.week, length // 2)) - 1
    trials = np.arange(min(_TRIALS, 2 * (length - first)))
    # Leads vary, so that the weights do not suit one time of day or day of the week alone.
    leads = np.round(around[:, None] * 2 ** (trials * _GOLDEN_RATIO % 1 - 0.5)).astype(int)
    leads = np.clip(leads, 1, length - 1 - first)
    origins = first + (trials * 2**0.5 % 1 * (length - first - leads)).astype(int)
    departures, actual = rules.forecasts(origins, leads), rules.series.take(origins + leads, 1)

    usual = np.array([rules.usual_weights(lead) for lead in around])
    start = usual[:, None] @ departures
    # Departures from the usual blend, so that the weights always add up to 1.
    departures -= start
    errors = misses = actual - start[:, :, 0]
    independent = (length - first) / (around[:, None] + rules.day / 8) ** 0.75
    for _ in range(_REWEIGHTINGS):
        typical = np.abs(errors).mean(axis=-1, keepdims=True) + 1e-9
        importance = independent / len(trials) / typical / np.maximum(np.abs(errors), typical / 4)
        weighted = departures * importance[:, :, None]
        gram = weighted @ departures.swapaxes(-1, -2) + np.eye(usual.shape[1]) / _WEIGHT_SPREAD**2
        change = np.linalg.solve(gram, weighted @ misses[..., None])[..., 0]
        errors = misses - (change[:, :, None] @ departures)[:, :, 0]
    weights = usual * (1 - change.sum(axis=-1, keepdims=True)) + change
    return weights, _spread(np.maximum(actual - errors, 0), errors, confidence)


def _spread(fitted: Floats, errors: Floats, confidence: float) -> Floats:
    """The usual miss as a line in the forecast, and how many such misses reach each bound, stacked."""
    size, miss = fitted.mean(axis=-1), np.abs(errors).mean(axis=-1) + 1e-12
    slope = ((fitted - size[..., None]) * np.abs(errors)).mean(axis=-1) / (fitted.var(axis=-1) + 1e-12)
    slope = np.clip(slope, 0, 0.9 * miss / (size + 1e-12))
    constant = miss - slope * size
    ordered = np.sort(errors / (constant[..., None] + slope[..., None] * fitted))
    beyond = int((1 - confidence) / 2 * (errors.shape[-1] - 1))
    low, high = ordered[..., beyond], ordered[..., -1 - beyond]
    # The errors of the past lean one way by chance, so each bound is drawn towards the other's distance.
    half = (high - low) / 2
    return np.stack([constant, slope, np.maximum(half - low, 0) / 2, np.maximum(half + high, 0) / 2])


def _always_closed(series: Floats, week: int, horizon: int) -> NDArray[np.bool_]:
    """The steps ahead that have been 0 in every recent week, in a series that is seldom 0 at other times."""
    weeks = min(series.shape[1] // week, _TYPICAL_WEEKS)
    zeros = series[:, -weeks * week :].reshape(len(series), weeks, week) == 0
    closed = zeros.all(axis=1)
    by_chance = (zeros & ~closed[:, None]).mean(axis=(1, 2)) > 0.2
    return (closed & ~by_chance[:, None] & (weeks > 1))[:, np.arange(horizon) % week]
