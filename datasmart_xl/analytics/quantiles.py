"""Inverse distribution functions for many draws at once. Each gives NaN where a spreadsheet gives an error.

scipy finds each quantile by iteration, which takes microseconds. Where all the draws share their parameters,
a table of a few hundred quantiles is interpolated instead, if that is accurate to a millionth of the spread.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.compiled import lean_kernel

Floats = NDArray[np.float64]

# The table is evenly spaced in the log-odds, in which the tails are smooth.
_LOG_ODDS = np.linspace(-12, 12, 385)
_FEWEST_FOR_A_TABLE = 50
_ACCURACY = 1e-6
_WIDEST_COUNT_TABLE = 100_000


def beta(share: Floats, a: Floats, b: Floats) -> Floats:
    from scipy.special import betaincinv

    return _tabulated(betaincinv, share, a, b)


def gamma(share: Floats, shape: Floats, scale: Floats) -> Floats:
    from scipy.special import gammaincinv

    return _tabulated(gammaincinv, share, shape) * np.where(scale > 0, scale, np.nan)


def student(share: Floats, freedom: Floats) -> Floats:
    from scipy.special import stdtrit

    return _tabulated(stdtrit, share, freedom)


def fisher(share: Floats, above: Floats, below: Floats) -> Floats:
    from scipy.special import fdtri

    return _tabulated(fdtri, share, above, below)


def binomial(share: Floats, trials: Floats, chance: Floats) -> Floats:
    from scipy.stats import binom

    share = np.where((share > 0) & (share < 1), share, np.nan)
    table = _count_table(trials[0], chance[0]) if _are_shared(trials, chance) else None
    if table is None:
        return np.asarray(binom.ppf(share, trials, chance))
    fewest, cumulative = table
    return np.where(np.isnan(share), np.nan, fewest + np.searchsorted(cumulative, share))


@lru_cache(1024)
def _count_table(trials: float, chance: float) -> tuple[float, Floats] | None:
    """The least count that is ever drawn, and the cumulative chances from there on."""
    from scipy.stats import binom

    mean, reach = trials * chance, 10 * np.sqrt(trials * chance * (1 - chance)) + 20
    if not 2 * reach < _WIDEST_COUNT_TABLE or trials < 0:
        return None
    counts = np.arange(max(np.floor(mean - reach), 0), min(mean + reach, trials))
    return counts[0] if len(counts) else 0.0, binom.cdf(counts, trials, chance)


def _are_shared(*parameters: Floats) -> bool:
    return len(parameters[0]) >= _FEWEST_FOR_A_TABLE and all(each.min() == each.max() for each in parameters)


def _tabulated(exact: Callable[..., Floats], share: Floats, *parameters: Floats) -> Floats:
    """`exact` takes the share last, as scipy's special functions do."""
    values = np.full(len(share), np.nan)
    if _are_shared(*parameters) and (table := _table(exact, *(each[0] for each in parameters))) is not None:
        _interpolate(table, (np.log(share / (1 - share)) - _LOG_ODDS[0]) / np.ptp(_LOG_ODDS[:2]), values)
    rest = np.flatnonzero(np.isnan(values))
    values[rest] = exact(*(each[rest] for each in parameters), share[rest])
    return values


@lru_cache(4096)
def _table(exact: Callable[..., Floats], *parameters: float) -> Floats | None:
    table = exact(*parameters, 1 / (1 + np.exp(-_LOG_ODDS)))
    # A cubic through four points errs by at most 3/128 of the fourth difference.
    error = 3 / 128 * np.abs(np.diff(table, 4))
    size = np.abs(table[2:-2]) + np.ptp(table[np.abs(_LOG_ODDS) < 1])
    return table if np.all(error <= _ACCURACY * size) else None


@lean_kernel
def _interpolate(table: Floats, places: Floats, values: Floats) -> None:
    """Lagrange's cubic through the four nearest entries. Places off the table are left alone."""
    for draw in range(len(places)):
        if 1 <= places[draw] < len(table) - 2:
            at = int(places[draw])
            t = places[draw] - at
            outer = t * (t - 1) * ((t + 1) * table[at + 2] - (t - 2) * table[at - 1]) / 6
            values[draw] = outer + (t + 1) * (t - 2) * ((t - 1) * table[at] - t * table[at + 1]) / 2
