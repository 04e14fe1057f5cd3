"""The model's forecast of each series on its own.

A steady series is adjusted for season and forecast by two members, weighted by their one-step precision
(Bates and Granger): the likelihood-weighted mean of ETS models with no, damped and straight trend, and
Theta. Days and hours get a blend of simple rules instead. A series that is often zero goes to Croston's
method.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from datasmart_xl.analytics.forecasting.cycles import Cycles, fewest_values
from datasmart_xl.analytics.forecasting.daily_month import daily_month
from datasmart_xl.analytics.forecasting.daily_year import daily_year
from datasmart_xl.analytics.forecasting.intermittent import is_intermittent, sparse_forecast
from datasmart_xl.analytics.forecasting.one_offs import without_spikes
from datasmart_xl.analytics.forecasting.profiles import profile_forecast
from datasmart_xl.analytics.forecasting.seasons import (
    LIKELY_SEASON,
    Floats,
    Season,
    centred_average,
    fit_line,
)
from datasmart_xl.analytics.forecasting.short_seasons import ASSUMED, DOUBTED, yearly_season
from datasmart_xl.analytics.forecasting.trend_models import DAMPED, LEVEL, STRAIGHT, fit_family

FEWEST_FOR_A_TREND = 4
_TREND_NAMES = ("no trend", "damped trend", "straight trend")
# A log likelihood ratio.
_SURE_SEASON = 8
_FEWEST_WEEKS_FOR_A_PROFILE = 6
_SKEW, _TREND_DOUBT = 0.6, 0.5
_DRIFT_DOUBT, _SHORT_HISTORY = 0.15, 38


@dataclass(frozen=True)
class Forecasts:
    """`bands` stacks mean, lower and upper bound. `yearly` is the chance that each has a yearly pattern."""

    bands: Floats
    methods: list[str]
    yearly: Floats


def has_profile(length: int, cycles: Cycles) -> bool:
    """Whether there are enough days or hours for the blend of simple rules."""
    if cycles.day > 1:
        return length >= 2 * cycles.day
    return cycles.week > 1 and length >= _FEWEST_WEEKS_FOR_A_PROFILE * cycles.week


def forecast_batch(
    series: Floats, horizon: int, cycles: Cycles, confidence: float, dates: Floats | None = None
) -> Forecasts:
    """For series of one length, a row each. `dates` run on over the horizon."""
    unit = np.abs(series).mean(axis=1, keepdims=True)
    scaled = series / np.where(unit, unit, 1)
    is_profiled = has_profile(series.shape[1], cycles)
    sparse = is_intermittent(scaled) & (cycles.day == 1 or not is_profiled)
    if sparse.any():
        # Zeros that come at the same time every cycle are a quiet season, which Croston's method cannot see.
        # A few sales can line up by chance, so the evidence counts only as far as there are sales.
        evidence = [season.evidence for season in _seasons(scaled[sparse], horizon, cycles)[1].values()]
        sold = np.minimum(1, 2 * np.mean(scaled[sparse] != 0, axis=1))
        sparse[sparse] = np.max([0 * sold, *evidence], axis=0) * sold < _SURE_SEASON
    bands, yearly = np.empty((3, len(series), horizon)), np.zeros(len(series))
    methods = np.full(len(series), "Croston and smoothing", object)
    if sparse.any():
        bands[:, sparse] = sparse_forecast(scaled[sparse], confidence)[:, :, None]
    if not sparse.all():
        task = scaled[~sparse], horizon, cycles, confidence
        made = _by_rules(*task, dates) if is_profiled else _by_smoothing(*task)
        bands[:, ~sparse], methods[~sparse], yearly[~sparse] = made.bands, made.methods, made.yearly
    methods[unit[:, 0] == 0] = "No demand"
    return Forecasts(bands * unit, methods.tolist(), yearly)


def _by_rules(
    series: Floats, horizon: int, cycles: Cycles, confidence: float, dates: Floats | None
) -> Forecasts:
    (count, length), day, year = series.shape, cycles.day, cycles.year
    week = cycles.week if length > cycles.week else day
    month = daily_month(series, week, dates) if dates is not None and not cycles.are_given else None
    series = month.remove(series) if month else series
    season = daily_year(series, week, horizon, dates) if year > 1 and length >= fewest_values(year) else None
    bands = profile_forecast(season.remove(series) if season else series, day, week, horizon, confidence)
    if day < week and length < week + 3 * day:
        # A week and a bit has too few trials to show the misses, which those of a typical day then stand for.
        by_day = profile_forecast(series, day, day, horizon, confidence)
        bands = bands[0] + by_day - by_day[0]
    named = f"seasons of {day} and {week}" if 1 < day < week else f"season of {week}"
    methods = [f"Typical {'week' if week > day else 'cycle'} at the recent level, {named}"] * count
    yearly = np.zeros(count)
    if season:
        bands, methods, yearly = (
            season.restore(bands),
            _with_season(methods, year, season, cycles),
            _chance(season),
        )
    if month:
        bands = month.restore(bands)
        for row in np.flatnonzero(month.evidence):
            methods[row] += ", days of the month"
    return Forecasts(bands, methods, yearly)


def _by_smoothing(series: Floats, horizon: int, cycles: Cycles, confidence: float) -> Forecasts:
    calm = without_spikes(series, _periods(series.shape[1], cycles))
    adjusted, seasons = _seasons(np.where(is_intermittent(series)[:, None], series, calm), horizon, cycles)
    bands, methods = _steady_forecast(adjusted, list(seasons.values()), horizon, confidence)
    for season in reversed(seasons.values()):
        bands = season.restore(bands)
    for period, season in seasons.items():
        methods = _with_season(methods, period, season, cycles)
    yearly = _chance(seasons[cycles.year]) if cycles.year in seasons else np.zeros(len(series))
    return Forecasts(bands, methods, yearly)


def _periods(length: int, cycles: Cycles) -> list[int]:
    shortest = cycles.week if cycles.day == 1 else cycles.day
    return [period for period in (shortest, cycles.year) if period > 1 and length >= fewest_values(period)]


def _seasons(series: Floats, horizon: int, cycles: Cycles) -> tuple[Floats, dict[int, Season]]:
    """The series with each season taken out in turn, and those seasons by period."""
    seasons = {}
    for period in _periods(series.shape[1], cycles):
        seasons[period] = yearly_season(series, period, horizon, ASSUMED if cycles.is_assumed else DOUBTED)
        series = seasons[period].remove(series)
    return series, seasons


def _with_season(methods: list[str], period: int, season: Season, cycles: Cycles) -> list[str]:
    faint = f", faint season of {period}" if cycles.are_given else ""
    return [
        method + (f", season of {period}" if evidence > LIKELY_SEASON else faint)
        for method, evidence in zip(methods, season.evidence.tolist(), strict=True)
    ]


def _chance(season: Season) -> Floats:
    return (np.ptp(season.past, axis=1) > 1e-6) / (1 + np.exp(LIKELY_SEASON - season.evidence))


def _steady_forecast(
    series: Floats, seasons: Sequence[Season], horizon: int, confidence: float
) -> tuple[Floats, list[str]]:
    """Mean, lower and upper bound stacked, for series with no season left in them; and the methods."""
    count, length = series.shape
    if length < FEWEST_FOR_A_TREND:
        level = series.mean(axis=1, keepdims=True)
        # So few values cannot show how much they vary, so assume at least a quarter of their size.
        variance = np.maximum(series.var(axis=1, keepdims=True) * length / max(length - 1, 1), 1 / 16)
        variance = variance * (1 + np.arange(1, horizon + 1) / length)
        return _bands(level + np.zeros(horizon), variance, max(length - 1, 2), confidence), [
            "Average"
        ] * count

    weights = _precision_weights(series)
    fits = [fit_family(series, weights, family, horizon) for family in (LEVEL, DAMPED, STRAIGHT)]
    evidence = np.array([fit.evidence for fit in fits])
    # A few values often line up by chance. This is AICc's small-sample term for a trend's two constants.
    evidence[1:] -= 6 / max(length - 3, 1)
    shares = np.exp(evidence - evidence.max(axis=0))[:, :, None]
    shares /= shares.sum(axis=0)
    means = np.array([fit.mean for fit in fits])
    ets = (shares * means).sum(axis=0)
    variance = (shares * (np.array([fit.variance for fit in fits]) + (means - ets) ** 2)).sum(axis=0)

    # Theta is simple smoothing with half the least-squares slope as drift (Hyndman and Billah).
    drift = _credible_slope(series)[:, None] / 2 * np.arange(length + horizon)
    smoothed = fit_family(series - drift[:, :length], weights, LEVEL, horizon)
    theta = smoothed.mean + drift[:, length:]
    share = 1 / (1 + np.exp(2 * (evidence.max(axis=0) - smoothed.evidence) / (length - 1)))[:, None]
    variance += share * (1 - share) * (theta - ets) ** 2

    # A trend can break in a way that a short history has not shown. The doubt is in proportion to the
    # lasting part of the recent changes, so plain noise adds none.
    changes = np.diff(series)
    echo = (changes[:, 1:] * changes[:, :-1]).mean(axis=1) / (np.mean(changes**2, axis=1) + 1e-300)
    persistence = np.clip(1 + 2 * echo, 0, 2)[:, None] * min(1, _SHORT_HISTORY / length) ** 2
    lasting = np.mean(changes[:, -8:] ** 2, axis=1, keepdims=True) * persistence
    variance += _DRIFT_DOUBT * lasting * np.minimum(np.arange(1, horizon + 1), 12) ** 2

    for season in seasons:
        # The pattern took up some of the noise, and carries that noise into the forecast.
        leverage = season.leverage[:, None]
        variance = (variance + leverage * variance[:, :1]) / (1 - leverage)
    methods = [f"ETS and Theta, {_TREND_NAMES[best]}" for best in evidence.argmax(axis=0)]
    mean, _, upper = _bands(ets + share * (theta - ets), variance, length - 2, confidence)
    margin = upper - mean
    # Changes compound, so what is never negative can rise by more than it can fall.
    skew = 1 + _SKEW * margin / np.maximum(mean, margin + 1e-300) * (series.min(axis=1, keepdims=True) > 0)
    # The blend damps a trend, and is caught out on that side when the trend goes on or gathers pace.
    onward = _TREND_DOUBT * 2 * drift[:, 1 : horizon + 1]
    below, above = margin / skew - np.minimum(onward, 0), margin * skew + np.maximum(onward, 0)
    return np.stack([mean, mean - below, mean + above]), methods


def _credible_slope(series: Floats) -> Floats:
    """The least-squares slope, less the share of it that noise alone would give (James and Stein)."""
    length = series.shape[1]
    slope = fit_line(series)[1]
    explained = slope**2 * (length**2 - 1) / 12
    # Two fewer than the degrees of freedom, since the noise is itself estimated.
    noise = (series.var(axis=1) - explained) / max(length - 4, 1)
    return slope * np.clip(1 - noise / (explained + 1e-300), 0, 1)


def _bands(mean: Floats, variance: Floats, freedom: int, confidence: float) -> Floats:
    margin = stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(variance)
    return np.stack([mean, mean - margin, mean + margin])


def _precision_weights(series: Floats) -> Floats:
    """Noise may be constant, or grow with the level or its root. The changes between steps say which."""
    length = series.shape[1]
    reach = min(6, length - 1)
    level = centred_average(np.pad(series, ((0, 0), (reach, reach)), mode="reflect"), 2 * reach + 1)
    positive = series.min(axis=1, keepdims=True) > 0
    size = np.log(np.where(positive, np.clip(level / level[:, -1:], 1e-3, 1e3), 1))
    powers = np.array([0, 0.5, 1])
    squares = (np.diff(series) ** 2 * np.exp(-2 * powers[:, None, None] * size[:, 1:])).sum(axis=2)
    evidence = -(length - 1) / 2 * np.log(squares + 1e-300) - powers[:, None] * size[:, 1:].sum(axis=1)
    shares = np.exp(evidence - evidence.max(axis=0))
    return np.exp(-2 * (powers @ shares / shares.sum(axis=0))[:, None] * size)
