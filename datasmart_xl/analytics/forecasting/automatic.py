"""The model's forecast of each series on its own.

A steady series is adjusted for season and forecast by two members, weighted by their one-step precision
(Bates and Granger): the likelihood-weighted mean of ETS models with no, damped and straight trend, and
Theta. Days add the profile of a typical week, and hours use that alone. A series that is often zero goes to
Croston's method.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from datasmart_xl.analytics.forecasting.cycles import Cycles, fewest_values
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
_PROFILE_SHARE = 0.75
_COMPOUNDING = 2.5
_DRIFT_DOUBT, _SHORT_HISTORY = 0.15, 30


@dataclass(frozen=True)
class Forecasts:
    """`bands` stacks mean, lower and upper bound. `yearly` is the chance that each has a yearly pattern."""

    bands: Floats
    methods: list[str]
    yearly: Floats


def forecast_batch(series: Floats, horizon: int, cycles: Cycles, confidence: float) -> Forecasts:
    """For series of one length, a row each."""
    unit = np.abs(series).mean(axis=1, keepdims=True)
    scaled, length = series / np.where(unit, unit, 1), series.shape[1]
    if cycles.day > 1 and length >= 2 * cycles.day:
        week = cycles.week if length > cycles.week else cycles.day
        bands = profile_forecast(scaled, cycles.day, week, horizon, confidence)
        named = f"seasons of {cycles.day} and {week}" if week > cycles.day else f"season of {week}"
        method = f"Typical {'week' if week > cycles.day else 'cycle'} at the recent level, {named}"
        made = Forecasts(bands, [method] * len(series), np.zeros(len(series)))
    else:
        made = _seasonal_forecast(scaled, horizon, cycles, confidence)
    methods = [method if size else "No demand" for method, size in zip(made.methods, unit, strict=True)]
    return replace(made, bands=made.bands * unit, methods=methods)


def _seasonal_forecast(series: Floats, horizon: int, cycles: Cycles, confidence: float) -> Forecasts:
    length = series.shape[1]
    week, year = cycles.week if cycles.day == 1 else cycles.day, cycles.year
    periods = [period for period in (week, year) if period > 1 and length >= fewest_values(period)]
    sparse = is_intermittent(series)
    adjusted, seasons = np.where(sparse[:, None], series, without_spikes(series, periods)), []
    for period in periods:
        seasons.append(yearly_season(adjusted, period, horizon, ASSUMED if cycles.is_assumed else DOUBTED))
        adjusted = seasons[-1].remove(adjusted)
    bands, methods = _steady_forecast(adjusted, seasons, horizon, confidence)
    for season in reversed(seasons):
        bands = season.restore(bands)
        # Zeros that come at the same time every cycle are a quiet season, which Croston's method cannot see.
        # A few sales can line up by chance, so the evidence counts only as far as there are sales.
        sparse &= season.evidence * np.minimum(1, 2 * np.mean(series != 0, axis=1)) < _SURE_SEASON
    if week > 1 and length >= _FEWEST_WEEKS_FOR_A_PROFILE * week:
        yearly = seasons[-1] if year in periods else None
        profile = profile_forecast(yearly.remove(series) if yearly else series, 1, week, horizon, confidence)
        bands += _PROFILE_SHARE * ((yearly.restore(profile) if yearly else profile) - bands)
        methods = [f"Typical week, {method}" for method in methods]
    for period, season in zip(periods, seasons, strict=True):
        for row in np.flatnonzero((season.evidence > LIKELY_SEASON) | cycles.are_given):
            faint = "" if season.evidence[row] > LIKELY_SEASON else "faint "
            methods[row] += f", {faint}season of {period}"
    if sparse.any():
        bands[:, sparse] = sparse_forecast(series[sparse], confidence)[:, :, None]
        for row in np.flatnonzero(sparse):
            methods[row] = "Croston and smoothing"
    chance = np.zeros(len(series))
    if year in periods:
        chance = (np.ptp(seasons[-1].past, axis=1) > 1e-6) / (
            1 + np.exp(LIKELY_SEASON - seasons[-1].evidence)
        )
    return Forecasts(bands, methods, chance * ~sparse)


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

    if not seasons:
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
    mean, lower, upper = _bands(ets + share * (theta - ets), variance, length - 2, confidence)
    if not seasons:
        # Growth compounds, so what has been growing can surprise upwards by more.
        growth = np.clip(np.nan_to_num(mean / series[:, -3:].mean(axis=1, keepdims=True) - 1), 0, 1)
        upper += _COMPOUNDING * growth * (upper - mean) * (series.min(axis=1, keepdims=True) > 0)
    return np.stack([mean, lower, upper]), methods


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
