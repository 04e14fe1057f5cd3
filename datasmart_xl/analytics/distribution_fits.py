"""Fitting the usual distributions to past data by maximum likelihood, and ranking them by AIC."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

Floats = NDArray[np.float64]

# Three-point fits are searched for, on at most this many evenly spaced values.
_MOST_SEARCHED = 500
_FEWEST_SMOOTHED_COUNTS = 10


@dataclass(frozen=True)
class Fit:
    """`parameters` are a low, likely and high value, or a mean and standard deviation, as the family needs.

    A lower `aic` is better. `gap` is the largest difference between the fitted and the observed share of
    values below any point, which is the Kolmogorov-Smirnov statistic.
    """

    family: str
    parameters: tuple[float, ...]
    aic: float
    gap: float


@np.errstate(all="ignore")
def ranked_fits(values: Floats) -> list[Fit]:
    """The best first. The values must not all be the same."""
    values = np.sort(values)
    distinct, counts = np.unique(values, return_counts=True)
    # A whole number stands for all that would round to it, which makes counts and amounts comparable.
    half = 0.0 if (values % 1).any() or np.ptp(values) > 1e6 else 0.5
    fits = []
    for family, parameters, law in _candidates(values, half):
        above, below = law.cdf(distinct + half), law.cdf(distinct - half)
        upper_tail = law.sf(distinct - half) - law.sf(distinct + half)
        likelihood = np.log(np.maximum(above - below, upper_tail)) if half else law.logpdf(distinct)
        observed = np.cumsum(counts) / len(values)
        gap = max(np.abs(above - observed).max(), np.abs(below - observed + counts / len(values)).max())
        aic = 2 * len(parameters) - 2 * float(counts @ likelihood)
        fits.append(Fit(family, tuple(map(float, parameters)), aic, float(gap)))
    return sorted((fit for fit in fits if np.isfinite(fit.aic)), key=lambda fit: fit.aic)


def is_acceptable(fit: Fit, count: int) -> bool:
    """Whether the gap is small, or no more than chance leaves in 19 samples of 20 of this size.

    The limit is Lilliefors's, rounded up, since the parameters were fitted to the same values.
    """
    return bool(fit.gap <= max(1.1 / np.sqrt(count), 0.02))


def _candidates(values: Floats, half: float) -> Iterator[tuple[str, tuple[float, ...], Any]]:
    mean, least, most = values.mean(), values[0], values[-1]
    if set(values) == {0, 1}:
        yield "yes-no", (mean,), stats.bernoulli(mean)
        return
    if half and least >= 0:
        yield "poisson", (mean,), stats.poisson(mean)
    # A smooth distribution would draw fractions, which are a poor stand-in for a few small counts or codes.
    if half and most - least < _FEWEST_SMOOTHED_COUNTS:
        return
    yield "normal", (mean, values.std(ddof=1)), stats.norm(mean, values.std(ddof=1))
    # The true ends lie about one average gap beyond the values seen.
    room = half or (most - least) / (len(values) - 1)
    yield "uniform", (least - room, most + room), stats.uniform(least - room, most - least + 2 * room)
    if least > 0 and values.std() > 1e-4 * mean:
        law = stats.lognorm(np.log(values).std(), scale=np.exp(np.log(values).mean()))
        yield "lognormal", (law.mean(), law.std()), law
        law = stats.gamma(*stats.gamma.fit(values, floc=0))
        yield "gamma", (law.mean(), law.std()), law
    for family in ("triangular", "pert"):
        yield family, *_three_points(family, values)


def _three_points(family: str, values: Floats) -> tuple[tuple[float, ...], Any]:
    sample = values[np.linspace(0, len(values) - 1, min(len(values), _MOST_SEARCHED)).astype(int)]
    law: Any = stats.triang if family == "triangular" else stats.beta

    def arguments(free: Floats) -> tuple[float, tuple[float, ...], float, float]:
        """Any three numbers give ends outside the values, and a peak between those ends."""
        low, high = values[[0, -1]] + np.ptp(values) * np.exp(free[:2]) * [-1, 1]
        peak = 1 / (1 + np.exp(-free[2]))
        return peak, (peak,) if family == "triangular" else (1 + 4 * peak, 5 - 4 * peak), low, high - low

    def misfit(free: Floats) -> float:
        _, shapes, low, width = arguments(free)
        return -float(law.logpdf(sample, *shapes, low, width).sum())

    best = optimize.minimize(
        misfit, [-3.0, -3.0, -0.5], method="Nelder-Mead", options={"xatol": 0.01, "fatol": 0.01}
    )
    peak, shapes, low, width = arguments(best.x)
    return (low, low + peak * width, low + width), law(*shapes, low, width)
