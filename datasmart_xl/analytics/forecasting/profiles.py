"""Forecasts of days, hours and minutes, as a weighted mean of simple rules.

Each rule can be worked out at any point of the history from the values before it, so the weights for each
distance ahead are fitted to real forecasts (stacking, after Wolpert and Breiman).
"""

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.forecasting.filters import discounted_mean
from datasmart_xl.analytics.forecasting.level_shifts import at_present_level
from datasmart_xl.analytics.forecasting.panel import Rows
from datasmart_xl.analytics.forecasting.rules import rule_forecasts
from datasmart_xl.analytics.forecasting.seasons import Floats

WEEKS_KEPT, _FEWEST_KEPT = 16, 1100
_TRIALS = 400
# The power of a rule's mean miss that gives its first weight, and how far the fit may usually move that.
_PREFERENCE, _WEIGHT_SPREAD = -6, 0.15
_REWEIGHTINGS = 2
# How much the trials of the next lead count.
_NEIGHBOUR = 0.3
_WEEKS_TO_SHOW_CLOSED = 8
# How many times the sum of the forecasts the total may be, before the rest is made up.
_MOST_SHORTFALL = 1.1
# The share of a bound's distance that follows how far the rules disagree.
_DOUBT_SHARE = 0.35
# The few highest values count as at most this many times the next.
_TALLEST_SPIKE = 1.25
_MOST_EXTENTS = 1.5
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def profile_forecast(series: Floats, day: int, week: int, horizon: int, confidence: float) -> Floats:
    """Mean, lower and upper bound stacked. The series hold more than one `week`, which may be one `day`."""
    series = _capped(series[:, -max(WEEKS_KEPT * week, _FEWEST_KEPT) :], day, week)
    count, length = series.shape
    floor = np.minimum(series.min(axis=1, keepdims=True), 0)
    unit = (series - floor).mean(axis=1, keepdims=True) + 1e-300
    values, shift = at_present_level(np.ascontiguousarray((series - floor) / unit), day, week)
    farthest = min(horizon, max(1, (length - week) // 2))
    around = np.unique(np.geomspace(1, farthest, int(np.log(farthest)) + 2).round().astype(int))
    first = min(week + max(day, 7), max(week, length // 2)) - 1
    origins, leads = _trials(first, length, around)

    ahead = np.arange(1, horizon + 1)
    made = rule_forecasts(
        values, day, week, np.append(origins, np.full(horizon, length - 1)), np.append(leads, ahead)
    )
    tried = made[:, :, :-horizon].reshape(count, -1, *origins.shape).swapaxes(1, 2)
    actual = values.take(origins + leads, 1)
    usual = _usual_weights(tried, actual)
    weights, errors = _stack(usual, tried, actual, (length - first) / (around[:, None] + day / 8) ** 0.75)

    blend = np.array([np.interp(np.log(ahead), np.log(around), each) for each in np.eye(len(around))])
    final, fitted = made[:, :, -horizon:], np.maximum(actual - errors, 0)
    # After little but zeros, ratios of levels run wild, so the highest value bounds the blend and range.
    extent = _MOST_EXTENTS * values.max(axis=1, keepdims=True) * (1 + ahead / length)
    median = np.clip((weights.swapaxes(1, 2) @ blend * final).sum(axis=1), 0, extent)
    mean = median + _shortfall(values, day if day > 1 else week, actual, fitted, horizon)

    doubt = (usual.swapaxes(1, 2) @ blend * np.abs(final - median[:, None])).sum(axis=1)
    doubts = (usual[:, :, None] @ np.abs(tried - fitted[:, :, None]))[:, :, 0]
    constant, slope, by_doubt, below, above = _spread(fitted, doubts, errors, confidence) @ blend
    # The weights were fitted to the trials, so new forecasts miss by more. They do so most after a short
    # history, and far ahead, where the trials overlap.
    optimism = 1.08 + 10 / (length - first + 10) + np.minimum(ahead / length, 0.5)
    size = optimism * (constant + slope * median + by_doubt * doubt) * np.maximum(ahead / farthest, 1) ** 0.25
    # A new level may not last, so the bounds take in the old one.
    below, above = np.minimum(below * size, extent), np.minimum(above * size, extent)
    reached = np.stack([median - below, median + above, mean, mean / shift])
    bands = np.stack([mean, reached.min(axis=0), reached.max(axis=0)])
    return np.where(_always_closed(series, week, horizon), 0, bands * unit + floor)


def _capped(series: Floats, day: int, week: int) -> Floats:
    """Pulls in up to two days, or four hours, that tower over all others.

    The trials hold nothing like them, so the weights would spread such a spike over the whole horizon.
    """
    # Fewer than there are weeks, so that a peak which comes every week stays.
    few = min(max(2, day // 6), series.shape[1] // week - 1)
    floor = np.minimum(series.min(axis=1, keepdims=True), 0)
    highest = np.partition(series, -1 - few)[:, -1 - few, None]
    return np.minimum(series, floor + _TALLEST_SPIKE * (highest - floor))


def _trials(first: int, length: int, around: Rows) -> tuple[Rows, Rows]:
    """Origins spread evenly from `first` on, and their leads, in a row for each of the leads `around`."""
    trials = np.arange(min(_TRIALS, 2 * (length - first)))
    # Leads vary, so that the weights do not suit one time of day or day of the week alone.
    leads = np.round(around[:, None] * 2 ** (trials * _GOLDEN_RATIO % 1 - 0.5)).astype(int)
    leads = np.clip(leads, 1, length - 1 - first)
    return first + (trials * 2**0.5 % 1 * (length - first - leads)).astype(int), leads


def _usual_weights(tried: Floats, actual: Floats) -> Floats:
    """By series, lead and rule. They follow each rule's own misses (after Bates and Granger)."""
    own = np.abs(tried - actual[:, :, None]).mean(axis=-1) + 1e-12
    weights = (own / own.min(axis=-1, keepdims=True)) ** _PREFERENCE
    return weights / weights.sum(axis=-1, keepdims=True)


def _stack(usual: Floats, tried: Floats, actual: Floats, independent: Floats) -> tuple[Floats, Floats]:
    """By series and lead: the weights of least absolute error, and their errors in the trials.

    They are drawn towards the usual ones, the more so the fewer trials are `independent`.
    """
    start = usual[:, :, None] @ tried
    # Departures from the usual blend, so that the weights always add up to 1.
    departures = tried - start
    errors = misses = actual - start[:, :, 0]
    places = np.arange(len(independent))
    shared = _NEIGHBOUR ** np.abs(places - places[:, None])
    for _ in range(_REWEIGHTINGS):
        typical = np.abs(errors).mean(axis=-1, keepdims=True) + 1e-5
        importance = independent / actual.shape[-1] / typical / np.maximum(np.abs(errors), typical / 4)
        weighted = departures * importance[:, :, None]
        gram, score = (
            np.einsum("ln,snij->slij", shared, weighted @ each)
            for each in (departures.swapaxes(-1, -2), misses[..., None])
        )
        change = np.linalg.solve(gram + np.eye(usual.shape[-1]) / _WEIGHT_SPREAD**2, score)[..., 0]
        errors = misses - (change[:, :, None] @ departures)[:, :, 0]
    return usual * (1 - change.sum(axis=-1, keepdims=True)) + change, errors


def _shortfall(series: Floats, period: int, actual: Floats, fitted: Floats, horizon: int) -> Floats:
    """What to add to medians, whose sum falls far short of the total where most values are small or 0."""
    share = 1 - _MOST_SHORTFALL * fitted.sum(axis=(1, 2)) / (actual.sum(axis=(1, 2)) + 1e-9)
    usual = discounted_mean(series, period, 0.95)[:, -period:]
    return np.maximum(share, 0)[:, None] * usual[:, np.arange(horizon) % period]


def _spread(fitted: Floats, doubts: Floats, errors: Floats, confidence: float) -> Floats:
    """The usual miss as a line in the forecast and the rules' disagreement; and the misses to each bound."""
    size, miss = fitted.mean(axis=-1), np.abs(errors).mean(axis=-1) + 1e-12
    slope = ((fitted - size[..., None]) * np.abs(errors)).mean(axis=-1) / (fitted.var(axis=-1) + 1e-12)
    slope = np.clip(slope, 0, 0.9 * miss / (size + 1e-12))
    constant, slope = (1 - _DOUBT_SHARE) * np.array([miss - slope * size, slope])
    # Rules that agreed in every trial say nothing of what their disagreement is worth.
    by_doubt = _DOUBT_SHARE * miss / np.maximum(doubts.mean(axis=-1), miss / 20)
    ordered = np.sort(
        errors / (constant[..., None] + slope[..., None] * fitted + by_doubt[..., None] * doubts)
    )
    beyond = int((1 - confidence) / 2 * (errors.shape[-1] - 1))
    low, high = ordered[..., beyond], ordered[..., -1 - beyond]
    # The errors of the past lean one way by chance, so each bound is drawn towards the other's distance.
    half = (high - low) / 2
    return np.stack(
        [constant, slope, by_doubt, np.maximum(half - low, 0) / 2, np.maximum(half + high, 0) / 2]
    )


def _always_closed(series: Floats, week: int, horizon: int) -> NDArray[np.bool_]:
    """The steps ahead that have been 0 in every recent week, in a series that is seldom 0 at other times."""
    weeks = min(series.shape[1] // week, _WEEKS_TO_SHOW_CLOSED)
    zeros = series[:, -weeks * week :].reshape(len(series), weeks, week) == 0
    closed = zeros.all(axis=1)
    by_chance = (zeros & ~closed[:, None]).mean(axis=(1, 2)) > 0.2
    return (closed & ~by_chance[:, None] & (weeks > 1))[:, np.arange(horizon) % week]
