"""Points of a series, or of many side by side, that are odd for their time and season."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from datasmart_xl.analytics.outliers.evidence import Evidence, Records
from datasmart_xl.analytics.outliers.robust import Grouped, combined, deflated, steadied

_FEWEST_POINTS = 12
_FEWEST_SERIES = 5
_YEAR = 365.25


@dataclass(frozen=True)
class Timeline:
    """The dated rows in the order of their series and then of time. `step` is the usual gap, in days.

    `keys` are the columns of groups that tell the series apart.
    """

    rows: np.ndarray
    series: np.ndarray
    days: np.ndarray
    step: float
    keys: tuple[int, ...]


def timeline_of(records: Records) -> Timeline | None:
    """`None` unless the table, or each of its groups, has about one row for each period."""
    if records.days is None:
        return None
    dated = np.flatnonzero(~np.isnan(records.days))
    times, time = np.unique(records.days[dated], return_inverse=True)
    if len(times) < _FEWEST_POINTS:
        return None
    gaps = np.diff(times)
    step = float(np.median(gaps))
    if np.mean(np.abs(gaps / step - 1) < 0.15) < 0.7:
        return None
    columns = range(records.groups.shape[1])
    for key in [(), *combinations(columns, 1), *combinations(columns, 2)]:
        series = np.zeros(len(dated), np.int64)
        for column in key:
            series = series * (records.groups[:, column].max() + 2) + records.groups[dated, column] + 1
        series = np.unique(series, return_inverse=True)[1]
        slots = (series.max() + 1) * len(times)
        if 0.6 * slots <= len(dated) <= 1.05 * slots and combined(series, time).max() + 1 >= 0.95 * len(
            dated
        ):
            order = np.lexsort((time, series))
            return Timeline(dated[order], series[order], times[time[order]], step, key)
    return None


def odd_for_the_season(records: Records, timeline: Timeline, measure: int) -> Evidence:
    """A point is set against the median of its neighbours in time, after the seasons are taken out.

    The seasons are the hour, the weekday, the time of year and, among many series, whatever they all did on
    that date. No point has a say in its own expected value.
    """
    known = ~np.isnan(records.measures[timeline.rows, measure])
    rows, series, days = timeline.rows[known], combined(timeline.series[known]), timeline.days[known]
    values = records.measures[rows, measure]
    # Seasons multiply an amount, and add to a level.
    knee = values.mean() / 10 if values.min() >= 0 and values.any() and records.adds_up[measure] else None
    seen = values if knee is None else np.arcsinh(values / knee)
    reach = 12 if timeline.step < 0.5 else 5
    level = _local_medians(seen, series, 2 * reach)
    seasons = np.zeros(len(rows))
    shared = [combined(days)] if series.max() + 1 >= _FEWEST_SERIES else []
    for at, season in enumerate(shared + _seasons(series, days, timeline.step)):
        left = seen - level - seasons
        effect = np.nan_to_num(Grouped(season, left).median_of_others())
        if at < len(shared):
            effect *= _responses(series, effect, left)[series]
        # A season that was seen only once before may excuse a point, but is too unsure to accuse one.
        is_unsure = (np.bincount(season)[season] == 2) & (np.abs(left - effect) > np.abs(left))
        if np.abs(left - effect).mean() < 0.97 * np.abs(left).mean():
            seasons += effect * ~is_unsure
    expected = min(
        (seasons + _local_medians(seen - seasons, series, near) for near in (2, reach)),
        key=lambda guess: np.abs(seen - guess).mean(),
    )
    misses = np.abs(seen - expected)
    grouped = Grouped(series, misses)
    least = max(misses.mean() / 2, 0.04 * seen.std(), 1e-9 * np.abs(seen).max(), 1e-300)
    scores = misses / steadied(grouped.quantile(0.8) / 1.28, grouped.sizes, least)[series]
    if not records.adds_up[measure]:
        # A rate that is revised now and then holds each value for a while, and its steps are not odd.
        is_held = (np.diff(values) == 0) & (np.diff(series) == 0)
        if is_held.any() and is_held.mean() > 0.5:
            scores[np.r_[is_held, False] | np.r_[False, is_held]] = 0
    usual = expected if knee is None else np.maximum(np.sinh(expected) * knee, 0)
    return Evidence.of("season", rows, deflated(scores), measure, usual, next(iter(timeline.keys), -1))


def _responses(series: np.ndarray, shared: np.ndarray, own: np.ndarray) -> np.ndarray:
    """How strongly each series follows what they all do, as a corner shop does not follow Christmas.

    It is the slope with the least absolute error, which is a weighted median of the ratios.
    """
    ratios = np.divide(own, shared, out=np.ones(len(own)), where=shared != 0)
    order, totals = np.lexsort((ratios, series)), np.bincount(series, np.abs(shared))
    middles = np.searchsorted(np.cumsum(np.abs(shared)[order]), np.cumsum(totals) - totals / 2)
    return np.maximum(ratios[order[np.minimum(middles, len(order) - 1)]], 0)


def _seasons(series: np.ndarray, days: np.ndarray, step: float) -> list[np.ndarray]:
    """For each kind of season that the data repeats often enough, each point's place in it."""
    span, seasons = np.ptp(days), []
    if step < 0.75 and span >= 4:
        seasons.append(combined(series, np.round(days % 1 / step)))
    if step < 4 and span >= 27:
        seasons.append(combined(series, np.round(days % 7 / step)))
    if 0.75 <= step < 200 and span + step >= 2.7 * _YEAR:
        dates = np.datetime64("1899-12-30") + days.astype("timedelta64[D]")
        if step > 25:
            place = dates.astype("datetime64[M]").astype(int) % 12
        else:
            place = (dates - dates.astype("datetime64[Y]")).astype(int) // round(step)
        seasons.append(combined(series, place))
    return seasons


def _local_medians(values: np.ndarray, series: np.ndarray, reach: int) -> np.ndarray:
    """The median of up to `reach` points on each side of each point, allowing for the series' slope."""
    medians = []
    for part in np.split(values, np.flatnonzero(np.diff(series)) + 1):
        near, half = min(reach, len(part) - 1), len(part) // 2
        if near < 2:
            medians.append(part)
            continue
        line = np.median(part[half:] - part[:-half]) / half * np.arange(len(part))
        windows = sliding_window_view(np.pad(part - line, near, "symmetric"), 2 * near + 1).copy()
        # At either end the mirror would show a point itself, so the points further in stand in for it.
        for end in (0, -1):
            windows[end] = np.resize((part - line)[:: 1 if end == 0 else -1][1 : near + 2], 2 * near + 1)
        medians.append(line + np.median(np.delete(windows, near, axis=1), axis=1))
    return np.concatenate(medians)
