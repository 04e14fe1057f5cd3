"""Seasonal patterns: how long a cycle is, and what each step of it adds."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.compiled import kernel

Floats = NDArray[np.float64]

LONGEST_DETECTED_PERIOD = 366
# Prior odds against no season at all. Calendars make a few periods far likelier than the rest.
_CALENDAR_ODDS = {12: 0.5, 7: 0.2, 4: 0.2, 52: 0.05, 24: 0.05, 5: 0.02, 168: 0.02, 365: 0.02}
# The evidence at which a season is as likely as not. With less, it is too faint to name.
LIKELY_SEASON = 3
_OTHER_ODDS = 0.002
_DETECTION_WINDOW = 4000
# How much a cycle counts beside the next one.
_MEMORIES = (1.0, 0.8, 0.6, 0.4)
# A positive series is taken to be multiplicative unless the log likelihood says otherwise by this much.
_ADDITIVE_HANDICAP = 2.0
_SMALLEST_FACTOR = 0.02


def centred_average(series: Floats, period: int) -> Floats:
    """Along the last axis. It lacks `period // 2` steps at each end."""
    level = series.mean(axis=-1, keepdims=True)
    sums = np.cumsum(np.concatenate([np.zeros_like(level), series - level], axis=-1), axis=-1)
    averages = (sums[..., period:] - sums[..., :-period]) / period + level
    return averages if period % 2 else (averages[..., 1:] + averages[..., :-1]) / 2


def classical_factors(series: Floats, period: int, multiplicative: bool) -> Floats:
    """Each step's mean ratio to, or difference from, the centred average. The first is the first value's."""
    trend = centred_average(series, period)
    steps = np.arange(len(trend)) + period // 2
    departures = series[steps] / trend if multiplicative else series[steps] - trend
    return np.bincount(steps % period, departures, period) / np.bincount(steps % period, minlength=period)


def fit_line(series: Floats) -> tuple[Floats, Floats]:
    """Intercept and slope of least squares against time 1, 2, 3 and so on, along the last axis."""
    count = series.shape[-1]
    time = np.arange(count) - (count - 1) / 2
    slope = (series * time).sum(axis=-1) / max(time @ time, 1e-300)
    return series.mean(axis=-1) - slope * (count + 1) / 2, slope


def detect_period(series: Floats, caution: float = 0.0) -> int:
    """The cycle length with the best evidence, or 1 if none beats no season by `caution` in log odds."""
    series = series[-_DETECTION_WINDOW:]
    if len(series) < 6 or not np.ptp(series):
        return 1
    values = np.log(series) if series.min() > 0 else series / np.abs(series).max()
    intercept, slope = fit_line(values)
    values = values - intercept - slope * np.arange(1, len(values) + 1)
    if values.std() < 1e-9 or np.diff(series).std() < 1e-9 * np.ptp(series):
        return 1
    # Whatever merely carries over from the step before would pass for a long cycle.
    carried = max(0.0, values[1:] @ values[:-1] / (values @ values))
    shocks = values[1:] - carried * values[:-1]
    shocks -= shocks.mean()
    scores = {1: caution}
    for period in range(2, min(len(series) // 2, LONGEST_DETECTED_PERIOD) + 1):
        scores[period] = _evidence(shocks, period) + math.log(_CALENDAR_ODDS.get(period, _OTHER_ODDS))
    return max(scores, key=scores.__getitem__)


def _evidence(shocks: Floats, period: int) -> float:
    """Log likelihood ratio of a random effect for each step of the cycle against none."""
    steps = np.arange(len(shocks)) % period
    explained = (np.bincount(steps, shocks) ** 2 / np.bincount(steps)).sum() / (shocks @ shocks)
    unexplained, between, within = max(1 - explained, 1e-12), period - 1, len(shocks) - period
    ratio = max(1.0, explained / between / (unexplained / within))
    return (within * math.log(ratio) - (between + within) * math.log(1 + (ratio - 1) * unexplained)) / 2


@dataclass(frozen=True)
class Season:
    """One row a series: the pattern in the past and ahead, as factors or as amounts added.

    `evidence` is the log likelihood gained by foretelling each cycle from the others, and `leverage` the
    share of its own noise that a value's pattern has absorbed.
    """

    past: Floats
    ahead: Floats
    multiplies: NDArray[np.bool_]
    evidence: Floats
    leverage: Floats

    def remove(self, series: Floats) -> Floats:
        return np.where(
            self.multiplies[:, None], series / np.where(self.past, self.past, 1), series - self.past
        )

    def restore(self, adjusted: Floats) -> Floats:
        return np.where(self.multiplies[:, None], adjusted * self.ahead, adjusted + self.ahead)


def estimate_season(series: Floats, period: int, horizon: int) -> Season:
    """A pattern that may drift, shrunk towards none as far as leaving each cycle out in turn advises.

    It needs two whole cycles.
    """
    count, length = series.shape
    trend = _trend_to_the_ends(series, period)
    positive = series.min(axis=1) > 0
    size = np.where(positive[:, None], trend, 1)
    # Both forms are scored on relative errors, so that they can be compared.
    added = _Pattern(series - trend, 1 / size**2, period)
    scaled = _Pattern((series - trend) / size, np.ones_like(size), period)
    multiplies = positive & (length / 2 * np.log(scaled.error / added.error) < _ADDITIVE_HANDICAP)
    factors = np.maximum(1 + scaled.cycles, _SMALLEST_FACTOR)
    pattern = np.where(multiplies[:, None, None], factors, added.cycles)
    return Season(
        past=pattern.reshape(count, -1)[:, -length:],
        ahead=pattern[:, -1, np.arange(horizon) % period],
        multiplies=multiplies,
        evidence=-length / 2 * np.log(np.where(multiplies, scaled.error, added.error)),
        leverage=np.where(multiplies, scaled.leverage, added.leverage),
    )


class _Pattern:
    """`cycles` is by series, cycle and step, and its last cycle ends with the last value."""

    def __init__(self, departures: Floats, importance: Floats, period: int) -> None:
        length = departures.shape[1]

        def by_cycle(values: Floats) -> Floats:
            padded = np.concatenate([np.zeros((len(values), -length % period)), values], axis=1)
            return np.ascontiguousarray(padded.reshape(len(values), -1, period))

        table, seen, importance = by_cycle(departures), by_cycle(np.ones((1, length))), by_cycle(importance)

        weighted = table * importance
        total = (weighted * table).sum(axis=(1, 2)) + 1e-300
        patterns, errors, leverages = [], [], []
        for memory in _MEMORIES:
            sums, weights = _discounted(table, memory), _discounted(seen, memory)
            both, own_shares = _blurs(np.stack([(sums - table) / (weights - seen), sums / weights]))
            others, estimates = both.swapaxes(0, 1)
            foretold = np.einsum("bscp,scp->bs", others, weighted)
            spread = np.einsum("bscp,scp->bs", others * others, importance)
            shrink = np.clip(foretold / (spread + 1e-300), 0, 1)
            errors += list(np.maximum(1 - shrink * (2 * foretold - shrink * spread) / total, 1e-12))
            # With every cycle in, the estimate is less noisy than the one that is scored.
            gain = weights.mean() / (weights - seen).mean()
            shrink = shrink * gain / (1 + shrink * (gain - 1))
            patterns += list(shrink[:, :, None, None] * estimates)
            leverages += list(shrink * own_shares[:, None] / weights.mean())
        self.error = np.min(errors, axis=0)
        shares = (self.error / np.array(errors)) ** (length / 2)
        shares /= shares.sum(axis=0)
        cycles = np.einsum("ks,kscp->scp", shares, np.array(patterns))
        self.cycles = cycles - cycles.mean(axis=2, keepdims=True)
        self.leverage = (shares * np.array(leverages)).sum(axis=0)


def _trend_to_the_ends(series: Floats, period: int) -> Floats:
    middle = centred_average(series, period)
    reach, steps = min(period, middle.shape[1] - 1), np.arange(1, period // 2 + 1)
    first, last = middle[:, :1], middle[:, -1:]
    before = first + (first - middle[:, reach, None]) / reach * steps[::-1]
    after = last + (last - middle[:, -1 - reach, None]) / reach * steps
    # A steep line must not carry a positive series through zero.
    positive = series.min(axis=1, keepdims=True) > 0
    before = np.where(positive, np.maximum(before, first / 2), before)
    after = np.where(positive, np.maximum(after, last / 2), after)
    return np.concatenate([before, middle, after], axis=1)


@kernel
def _discounted(table: Floats, memory: float) -> Floats:
    """For each cycle, the sum over all cycles, weighted down by their distance from it."""
    count, cycles, period = table.shape
    from_before, from_after = table.copy(), table.copy()
    for row in range(count):
        for cycle in range(1, cycles):
            for step in range(period):
                from_before[row, cycle, step] += memory * from_before[row, cycle - 1, step]
                from_after[row, cycles - 1 - cycle, step] += memory * from_after[row, cycles - cycle, step]
    return from_before + from_after - table


def _blurs(patterns: Floats) -> tuple[Floats, Floats]:
    """The patterns as they are and smoothed round the cycle, stacked; and the weight a step keeps in each."""
    period = patterns.shape[-1]
    if period <= 7:
        return patterns[None], np.ones(1)
    transfers, own_shares = _transfers(period)
    return np.fft.irfft(np.fft.rfft(patterns) * transfers[:, None, None, None], period), own_shares


@lru_cache(maxsize=16)
def _transfers(period: int) -> tuple[Floats, Floats]:
    variances = [0, 0.2, 0.6, *((period / parts) ** 2 for parts in (50, 20) if period > parts)]
    transfers = np.exp(np.outer(variances, np.cos(2 * np.pi * np.fft.rfftfreq(period)) - 1))
    return transfers, np.fft.irfft(transfers, period)[:, 0]


def warm_up() -> None:
    _discounted(np.ones((1, 2, 2)), 0.5)
