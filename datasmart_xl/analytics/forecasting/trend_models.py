"""Exponential smoothing of level and trend, over a whole grid of constants at once.

The errors of a linear smoother are linear in its start values, so those are integrated out exactly, and
every point of the grid gets its marginal likelihood in one pass. Averaging by that likelihood is steadier
than taking the best point, and carries the doubt about the constants into the intervals.
"""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.compiled import kernel
from datasmart_xl.analytics.forecasting.seasons import Floats


@dataclass(frozen=True)
class Family:
    """One entry a model. `trend_spread` is the prior spread of the first trend, in standard errors."""

    alpha: Floats
    beta: Floats
    phi: Floats
    trend_spread: Floats

    @classmethod
    def grid(cls, alphas: Floats, shares: list[float], phis: list[float], spreads: list[float]) -> "Family":
        alpha, share, phi, spread = (axis.ravel() for axis in np.meshgrid(alphas, shares, phis, spreads))
        return cls(alpha, alpha * share, phi, spread)


_ALPHAS = np.array([0.02, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0])
LEVEL = Family.grid(_ALPHAS, shares=[0], phis=[1], spreads=[0])
# For rare sales, where one large order must not become the level.
SLOW_LEVEL = Family.grid(_ALPHAS[:4], shares=[0], phis=[1], spreads=[0])
# The usual range of damping, 0.8 to 0.98.
DAMPED = Family.grid(_ALPHAS, shares=[0.02, 0.08, 0.2, 0.5], phis=[0.8, 0.9, 0.95, 0.98], spreads=[0.3])
STRAIGHT = Family.grid(_ALPHAS, shares=[0, 0.02, 0.08], phis=[1], spreads=[0.1, 0.5, 1000])


@dataclass(frozen=True)
class Fit:
    """One row a series. `evidence` is a log likelihood."""

    mean: Floats
    variance: Floats
    evidence: Floats


def fit_family(series: Floats, weights: Floats, family: Family, horizon: int) -> Fit:
    """`weights` are the inverse variances of the values, up to a factor."""
    count, length = series.shape
    out = np.empty((7, count, len(family.alpha)))
    centre = series[:, :1]
    precision = 1 / np.maximum(family.trend_spread, 1e-9) ** 2
    _filter(series - centre, weights, family.alpha, family.beta, family.phi, precision, out)
    level, trend, squares, determinant, level_doubt, joint_doubt, trend_doubt = out
    squares = np.maximum(squares, 1e-18)
    evidence = -((length - 1) * np.log(squares) + np.log(determinant / precision)) / 2
    best = evidence.max(axis=1, keepdims=True)
    shares = np.exp(evidence - best)
    total = shares.sum(axis=1, keepdims=True)
    shares /= total

    reach = np.cumsum(family.phi[:, None] ** np.arange(1, horizon + 1), axis=1)
    echoes = (family.alpha[:, None] + family.beta[:, None] * reach) ** 2
    shocks = 1 + np.cumsum(echoes, axis=1) - echoes
    noise = shares * squares / max(length - 1, 1)

    def quadratic(constant: Floats, linear: Floats, square: Floats) -> Floats:
        return constant.sum(axis=1, keepdims=True) + 2 * linear @ reach + square @ reach**2

    mean = (shares * level).sum(axis=1, keepdims=True) + (shares * trend) @ reach
    disagreement = quadratic(shares * level**2, shares * level * trend, shares * trend**2) - mean**2
    start_doubt = quadratic(noise * level_doubt, noise * joint_doubt, noise * trend_doubt)
    variance = noise @ shocks / weights[:, -1:] + start_doubt + np.maximum(disagreement, 0)
    return Fit(mean + centre, variance, (best + np.log(total / len(family.alpha)))[:, 0])


@kernel
def _filter(
    series: Floats, weights: Floats, alpha: Floats, beta: Floats, phi: Floats, precision: Floats, out: Floats
) -> None:
    """Runs each model three times over: on the data from rest, and on nothing from a unit level or trend."""
    models = len(alpha)
    for row in range(series.shape[0]):
        level, trend = np.zeros(models), np.zeros(models)
        level_l, trend_l = np.ones(models), np.zeros(models)
        level_t, trend_t = np.zeros(models), np.ones(models)
        ee, el, et = np.zeros(models), np.zeros(models), np.zeros(models)
        ll, lt, tt = np.zeros(models), np.zeros(models), precision.copy()
        for step in range(series.shape[1]):
            value, weight = series[row, step], weights[row, step]
            for m in range(models):
                error = value - level[m] - phi[m] * trend[m]
                by_level = level_l[m] + phi[m] * trend_l[m]
                by_trend = level_t[m] + phi[m] * trend_t[m]
                level[m] = value - (1 - alpha[m]) * error
                trend[m] = phi[m] * trend[m] + beta[m] * error
                # The tiny terms keep what dies away out of the subnormal range, which is very slow.
                level_l[m] = (1 - alpha[m]) * by_level + 1e-100
                trend_l[m] = phi[m] * trend_l[m] - beta[m] * by_level + 1e-100
                level_t[m] = (1 - alpha[m]) * by_trend + 1e-100
                trend_t[m] = phi[m] * trend_t[m] - beta[m] * by_trend + 1e-100
                ee[m] += weight * error * error
                el[m] += weight * error * by_level
                et[m] += weight * error * by_trend
                ll[m] += weight * by_level * by_level
                lt[m] += weight * by_level * by_trend
                tt[m] += weight * by_trend * by_trend
        for m in range(models):
            determinant = ll[m] * tt[m] - lt[m] * lt[m]
            v_ll, v_lt, v_tt = tt[m] / determinant, -lt[m] / determinant, ll[m] / determinant
            first_level, first_trend = v_ll * el[m] + v_lt * et[m], v_lt * el[m] + v_tt * et[m]
            a, b, c, d = level_l[m], level_t[m], trend_l[m], trend_t[m]
            out[0, row, m] = level[m] + a * first_level + b * first_trend
            out[1, row, m] = trend[m] + c * first_level + d * first_trend
            out[2, row, m] = ee[m] - first_level * el[m] - first_trend * et[m]
            out[3, row, m] = determinant
            out[4, row, m] = a * a * v_ll + 2 * a * b * v_lt + b * b * v_tt
            out[5, row, m] = a * c * v_ll + (a * d + b * c) * v_lt + b * d * v_tt
            out[6, row, m] = c * c * v_ll + 2 * c * d * v_lt + d * d * v_tt


def warm_up() -> None:
    fit_family(np.arange(4.0)[None], np.ones((1, 4)), LEVEL, 1)
