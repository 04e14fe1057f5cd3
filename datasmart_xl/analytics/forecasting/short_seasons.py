"""A yearly pattern from little more than one cycle, or borrowed from related series."""

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.forecasting.cycles import fewest_values
from datasmart_xl.analytics.forecasting.filters import running_median
from datasmart_xl.analytics.forecasting.seasons import LIKELY_SEASON, Floats, Season, estimate_season

# Log odds that a series has a pattern, before its values are seen.
DOUBTED, EXPECTED, ASSUMED = -0.5, 1.5, 8.0
_CYCLES_TO_STAND_ALONE = 4
_FEWEST_LENDERS = 3
# How far the noise of the lenders' mean must stand above chance for them to be related.
_LEAST_AGREEMENT = 1.5


def yearly_season(series: Floats, period: int, horizon: int, odds: float) -> Season:
    """For series of at least `fewest_values(period)`. `odds` counts only under two cycles."""
    if series.shape[1] >= 2 * period:
        return estimate_season(series, period, horizon)
    count, length = series.shape
    overlap = length - period
    # A pattern multiplies, unless the growth from one cycle to the next is far steadier as an amount.
    logs = np.log(np.maximum(series, 1e-300))
    by_amount, by_share = ((each[:, period:] - each[:, :overlap]).std(axis=1) for each in (series, logs))
    positive = (series.min(axis=1) > 0) & (by_amount >= by_share * series.mean(axis=1) / 3)
    values = np.where(positive[:, None], logs, series)
    growth = np.median(values[:, period:] - values[:, :overlap], axis=1, keepdims=True)
    values = values - growth * np.arange(length) / period
    seen = np.where(np.arange(period) < overlap, 2, 1)
    cycle = values[:, :period].copy()
    cycle[:, :overlap] = (cycle[:, :overlap] + values[:, period:]) / 2

    # Slow swings and single peaks are believed apart, each as far as it came back in the second cycle.
    reach, centre = period // 12, np.median(cycle, axis=1, keepdims=True)
    slow, slow_cycle = centre + np.zeros(length), np.zeros_like(cycle)
    if reach > 1:
        slow, slow_cycle = running_median(values, reach), running_median(cycle, reach, circular=True) - centre
    peaks = cycle - centre - slow_cycle
    slow_noise, slow_evidence = _agreement(slow - centre, period, (reach > 1) * overlap / (2 * reach + 1))
    noise, evidence = _agreement(values - slow, period, overlap)
    signal = np.maximum(np.mean(np.minimum(peaks**2, 9 * noise) - noise / seen, 1, keepdims=True), 0)
    signal = np.maximum(signal, peaks**2 - 4 * noise / seen)
    slow_signal = np.maximum(slow_cycle.var(axis=1, keepdims=True) - slow_noise / seen, 0)
    trust = signal / (signal + noise / seen)
    evidence = evidence + slow_evidence + odds
    belief = 1 / (1 + np.exp(-evidence))
    pattern = belief * (slow_cycle * slow_signal / (slow_signal + slow_noise / seen) + trust * peaks)
    pattern = np.where(positive[:, None], np.exp(pattern), pattern)[:, np.arange(length + horizon) % period]
    leverage = np.minimum((belief * trust / seen).mean(axis=1) + 0.2 * belief[:, 0], 0.6)
    return Season(
        pattern[:, :length], pattern[:, length:], positive, evidence.reshape(count) + LIKELY_SEASON, leverage
    )


def _agreement(values: Floats, period: int, independent: float) -> tuple[Floats, Floats]:
    """The variance of what differs a cycle later, and the log likelihood ratio that something repeats."""
    first, second = values[:, :-period], values[:, period:]
    noise = np.mean((second - first) ** 2, axis=1, keepdims=True) / 2 + 1e-12
    spread = np.mean(first**2 + second**2, axis=1, keepdims=True) / 2 + 1e-12
    correlations = np.array([0.2, 0.5, 0.8, 0.95])
    observed = 1 - noise / spread
    each = np.log(1 - correlations**2) / 2 - np.log(1 - correlations * observed)
    likelihoods = max(independent - 1, 0) * each
    return noise, np.logaddexp.reduce(likelihoods, axis=1, keepdims=True) - np.log(len(correlations))


def borrowed_season(values: Floats, steady: NDArray[np.bool_], period: int, horizon: int) -> Floats | None:
    """The factors, past and ahead, that each series takes from the pattern which the `steady` ones share.

    `values` is NaN where a series has none. The answer is `None` if the series have no pattern in common.
    """
    length = values.shape[1]
    known = ~np.isnan(values)
    borrowers = steady & (known.sum(axis=1) < _CYCLES_TO_STAND_ALONE * period)
    lenders = steady & known.all(axis=1)
    if lenders.sum() < _FEWEST_LENDERS or not borrowers.any() or length < fewest_values(period):
        return None
    size = np.nanmean(values[steady], axis=1, keepdims=True)
    logs = np.zeros_like(values)
    logs[steady] = np.log(np.maximum(values[steady] / size, 0.05))
    changes = np.diff(logs[lenders])
    if changes.mean(axis=0).var() * len(changes) <= _LEAST_AGREEMENT * changes.var(axis=1).mean():
        return None
    index = np.exp(logs[lenders].mean(axis=0, keepdims=True))
    season = yearly_season(index, period, horizon, EXPECTED)
    pattern = np.hstack([season.past, season.ahead])[0]
    shared = np.log(np.maximum(pattern if season.multiplies[0] else 1 + pattern / index.mean(), 0.02))

    # Changes over an eighth of a cycle show the pattern, and little of a series' own drift.
    lag = max(1, period // 8)
    own = logs[:, lag:] - logs[:, :-lag]
    common = np.where(np.isnan(own), 0, (shared[lag:length] - shared[: length - lag]))
    own = np.nan_to_num(own)
    information = (common**2).sum(axis=1) + 1e-12
    loading = (own * common).sum(axis=1) / information
    misses = ((own - loading[:, None] * common) ** 2).sum(axis=1) / np.maximum(known.sum(axis=1) - lag - 1, 1)
    doubt = 2 * np.maximum(misses, np.median(misses[lenders]) / 4) / information + 1e-12
    doubt[known.sum(axis=1) < lag + 3] = np.inf
    variety = max(loading[lenders].var() - np.median(doubt[lenders]), 0.01)
    loading = 1 + (loading / max(loading[lenders].mean(), 1) - 1) * variety / (variety + doubt)
    return np.exp(np.where(borrowers, np.clip(loading, 0, 3), 0)[:, None] * shared)
