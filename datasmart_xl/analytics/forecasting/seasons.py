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
_MEMORIES = np.array([1.0, 0.8, 0.6, 0.4])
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
    departures = np.vstack([series - trend, (series - trend) / size])
    both = _Pattern(departures, np.vstack([1 / size**2, np.ones_like(size)]), period)
    multiplies = positive & (
        length / 2 * np.log(both.error[count:] / both.error[:count]) < _ADDITIVE_HANDICAP
    )
    chosen = np.arange(count) + count * multiplies
    pattern = both.cycles[chosen]
    pattern = np.where(multiplies[:, None, None], np.maximum(1 + pattern, _SMALLEST_FACTOR), pattern)
    return Season(
        past=pattern.reshape(count, -1)[:, -length:],
        ahead=pattern[:, -1, np.arange(horizon) % period],
        multiplies=multiplies,
        evidence=-length / 2 * np.log(both.error[chosen]),
        leverage=both.leverage[chosen],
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
        sums, weights = _discounted(table, _MEMORIES), _discounted(seen, _MEMORIES)
        transfers, own_shares = _blurs(period)
        # By blur, memory, series, cycle and step.
        others = _blurred((sums - table) / (weights - seen), transfers[:, None, None, None])
        foretold = np.einsum("bmscp,scp->bms", others, weighted)
        spread = np.einsum("bmscp,scp->bms", others * others, importance)
        shrink = np.clip(foretold / (spread + 1e-300), 0, 1)
        errors = np.maximum(1 - shrink * (2 * foretold - shrink * spread) / total, 1e-12)
        self.error = errors.min(axis=(0, 1))
        shares = (self.error / errors) ** (length / 2)
        # With every cycle in, the estimate is less noisy than the one that is scored.
        weight = weights.mean(axis=(2, 3))
        gain = weight / (weight - seen.mean())
        shares *= shrink * gain / (1 + shrink * (gain - 1)) / shares.sum(axis=(0, 1))
        mixed = np.einsum("bms,mscp->bscp", shares, sums / weights)
        cycles = _blurred(mixed, transfers[:, None, None]).sum(axis=0)
        self.cycles = cycles - cycles.mean(axis=2, keepdims=True)
        self.leverage = (shares * own_shares[:, None, None] / weight).sum(axis=(0, 1))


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
def _discounted(table: Floats, memories: Floats) -> Floats:
    """For each memory and cycle, the sum over all cycles, weighted down by their distance from it."""
    count, cycles, period = table.shape
    sums = np.zeros((len(memories), count, cycles, period))
    for at, memory in enumerate(memories):
        for row in range(count):
            for step in range(period):
                before = after = 0.0
                for cycle in range(cycles):
                    before = memory * before + table[row, cycle, step]
                    sums[at, row, cycle, step] += before
                    sums[at, row, cycles - 1 - cycle, step] += after
                    after = memory * (after + table[row, cycles - 1 - cycle, step])
    return sums


@lru_cache(maxsize=16)
def _blurs(period: int) -> tuple[Floats, Floats]:
    """Transfers that leave a pattern as it is or smooth it round the cycle; and the weight a step keeps."""
    variances = [0, 0.2, 0.6, *((period / parts) ** 2 for parts in (50, 20) if period > parts)]
    rates = np.cos(2 * np.pi * np.fft.rfftfreq(period)) - 1
    transfers = np.exp(np.outer(variances if period > 7 else [0], rates))
    return transfers, np.fft.irfft(transfers, period)[:, 0]


def _blurred(patterns: Floats, transfers: Floats) -> Floats:
    return np.fft.irfft(np.fft.rfft(patterns) * transfers, patterns.shape[-1])


def warm_up() -> None:
    _discounted(np.ones((1, 2, 2)), _MEMORIES)
