"""Closures, surges and spikes that happened once, and must not be learnt as a level or a season."""

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.forecasting.cycles import Cycles
from datasmart_xl.analytics.forecasting.filters import running_median
from datasmart_xl.analytics.forecasting.profiles import WEEKS_KEPT
from datasmart_xl.analytics.forecasting.seasons import Floats

# A one-off reaches the first many standard deviations, and lasts while it is beyond the second.
_PEAK, _EDGE = 6, 3
# In logs, about half as much again.
_LEAST_CHANGE = 0.4
_MOST_ONE_OFFS = 3
_SPIKE_DEVIATIONS, _SPIKE_SHARE = 5, 0.02


def without_one_offs(series: Floats, cycles: Cycles) -> Floats:
    """Each stretch that lay far from the usual, ended, and has no like in another year is made usual."""
    length = series.shape[1]
    if cycles.day > 1 and length > (kept := WEEKS_KEPT * max(cycles.week, 7 * cycles.day)):
        return np.hstack([series[:, :-kept], without_one_offs(series[:, -kept:], cycles)])
    period = next((p for p in (cycles.week, cycles.day, cycles.year) if 1 < p <= length // 2), 1)
    if length < 12 or cycles == Cycles():
        return series
    size = np.median(np.abs(series), axis=1, keepdims=True) + 1e-300
    positive = series.min(axis=1, keepdims=True) >= 0
    values = np.where(positive, np.log(np.abs(series) / size + 0.1), series / size)
    reach = min(length // 2, max(period, cycles.year // 3, 6))
    misses = values - sum(_median_polish(values, period, reach))
    # Medians fit some values exactly, which the middle of the misses would take for a lack of noise.
    noise = np.quantile(np.abs(misses), 0.75, axis=1, keepdims=True) / 1.15
    # With few cycles, a miss also holds the noise of the cycle that it is compared with.
    least = np.clip(_PEAK * noise * (1 + 2 * (period / length) ** 2), _LEAST_CHANGE, 2 * _LEAST_CHANGE)
    peaks = np.abs(misses) > np.maximum(_PEAK * noise, least)
    is_one_off = np.zeros(series.shape, bool)
    for row in np.flatnonzero(peaks.any(axis=1)):
        beyond = np.abs(misses[row]) > max(_EDGE * noise[row, 0], _LEAST_CHANGE / 3)
        found = [
            run for run in runs(beyond) if peaks[row, run].any() and run.stop - run.start >= cycles.day / 3
        ]
        # Surges that keep coming, as promotions do, are part of the demand.
        if len(found) <= _MOST_ONE_OFFS * max(1, length // 200):
            for run in found:
                is_over = run.start > 0 and run.stop < length
                is_one_off[row, run] = is_over and not _may_be_yearly(misses[row], run, cycles.year)
    cleaned, rows = series.copy(), is_one_off.any(axis=1)
    if rows.any():
        usual = _usual(values[rows], misses[rows], is_one_off[rows], period, reach)
        usual = np.where(positive[rows], np.maximum(np.exp(usual) - 0.1, 0), usual) * size[rows]
        cleaned[is_one_off] = usual[is_one_off[rows]]
    return cleaned


def _usual(values: Floats, misses: Floats, is_one_off: NDArray[np.bool_], period: int, reach: int) -> Floats:
    """The level without the one-offs, plus the pattern of the cycles that had none at that step."""
    level = _median_polish(values - misses * is_one_off, period, reach)[0]
    padding = (0, 0), (0, -values.shape[1] % period)
    sums, counts = (
        np.pad(each * ~is_one_off, padding).reshape(len(values), -1, period).sum(axis=1)
        for each in (values - level, 1)
    )
    return level + (sums / np.maximum(counts, 1))[:, np.arange(values.shape[1]) % period]


def runs(flags: NDArray[np.bool_]) -> list[slice]:
    """The stretches in which `flags` is true."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))


def _median_polish(values: Floats, period: int, reach: int) -> tuple[Floats, Floats]:
    """A level and a pattern that a few wild values do not move."""
    count, length = values.shape
    lag = period if period > 1 else length // 3
    line = np.median(values[:, lag:] - values[:, :-lag], axis=1, keepdims=True) / lag * np.arange(length)
    values, pattern = values - line, np.zeros_like(values)
    if period > 1:
        departures = values - running_median(values, reach)
        # Of two cycles that disagree, the one nearer to no pattern is believed.
        padded = np.hstack([departures, np.zeros((count, -length % period))]).reshape(count, -1, period)
        padded = padded if padded.shape[1] % 2 else np.hstack([padded, np.zeros((count, 1, period))])
        pattern = np.median(padded, axis=1)[:, np.arange(length) % period]
    return line + running_median(values - pattern, reach), pattern


def _may_be_yearly(misses: Floats, run: slice, year: int) -> bool:
    """Whether the like came at about that time of another year, or no other year has reached that time."""
    if year == 1 or len(misses) <= year:
        return False
    slack, height = max(1, year // 12), misses[run].mean()
    others = [
        misses[max(run.start + shift - slack, 0) : run.stop + shift + slack]
        for shift in range(-(run.start // year) * year, len(misses) - run.start, year)
        if shift
    ]
    width = run.stop - run.start
    return not others or any(np.sort(other / height)[-width:].mean() > 1 / 3 for other in others)


def without_spikes(series: Floats, periods: list[int]) -> Floats:
    """Single values far from their neighbours are pulled in. A peak that comes back each cycle stays."""
    if series.shape[1] < 8:
        return series
    typical = running_median(series, 2)
    departure = series - typical
    changes = np.abs(np.diff(series, prepend=series[:, 1:2]))
    noise = np.maximum(np.median(changes, axis=1, keepdims=True), running_median(changes, 2) / 2)
    limit = _SPIKE_DEVIATIONS * np.maximum(noise, np.abs(typical) / 10)
    spikes = np.abs(departure) > limit
    for period in periods:
        echo = np.zeros_like(departure)
        echo[:, period:] = departure[:, :-period] / departure[:, period:]
        echo[:, :-period] = np.fmax(echo[:, :-period], departure[:, period:] / departure[:, :-period])
        spikes &= ~(echo > 1 / 3)
        # A step of the cycle that has been seen only once may be its peak.
        spikes[:, max(series.shape[1] - period, 0) : period] = False
    spikes &= spikes.sum(axis=1, keepdims=True) <= 1 + _SPIKE_SHARE * series.shape[1]
    return np.where(spikes, typical + np.sign(departure) * limit, series)
