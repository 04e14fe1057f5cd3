"""Columns that give the outcome away, alone or together.

A strong predictor is no leak. Each test asks for a relation so exact that one side was worked out from the
other.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.analytics.predict.automatic.rules import find_rules
from datasmart_xl.analytics.threads import one_blas_thread

How = Literal["value", "blank", "bands", "sum", "product", "comparison", "rules"]

_MOST_ROWS, _FEWEST_ROWS = 4_000, 20
# The share of the outcome's variation that may be left unexplained.
_LEFT_OF_LABELS, _LEFT_OF_QUANTITY = 0.03, 0.001
# Chance alone would put this many rows of unlike labels side by side.
_FEWEST_CHANGES = 12
# A few rows may have been corrected by hand.
_SHARE_THAT_FITS = 0.97
_MOST_BANDS, _MOST_COMPARED, _MOST_IN_RULES = 20, 25, 3


@dataclass(frozen=True)
class Leak:
    columns: tuple[int, ...]
    how: How


@one_blas_thread()
def find_leaks(examples: Examples) -> list[Leak]:
    """Each is looked for among the columns that the ones before it left."""
    some = examples.sample(_MOST_ROWS)
    # Repeated rows agree with each other whatever the columns mean.
    cells = np.nan_to_num(np.column_stack([some.x, some.y]), nan=np.inf)
    distinct = np.unique(cells, axis=0, return_index=True)[1]
    rows = (
        distinct
        if 2 * len(distinct) < len(some) and len(distinct) >= 10 * _FEWEST_ROWS
        else np.arange(len(some))
    )
    some = some.take(np.random.default_rng(0).permutation(rows))
    if len(some) < _FEWEST_ROWS or np.ptp(some.y) == 0:
        return []
    width = len(some.kinds)
    leaks = [Leak((at,), how) for at in range(width) if (how := _alone(some, at))]
    while len(left := [at for at in range(width) if not any(at in leak.columns for leak in leaks)]) > 1:
        rest = some.with_columns(left)
        found = next((leak for leak in _together(rest) if leak.columns), None)
        if found is None:
            break
        leaks.append(Leak(tuple(left[at] for at in found.columns), found.how))
    return leaks


def _alone(examples: Examples, column: int) -> How | None:
    values, kind = examples.x[:, column], examples.kinds[column]
    blanks = np.isnan(values)
    if blanks.any() and _settles(examples, blanks.astype(float), is_label=True):
        return "blank"
    if examples.labels or kind == "label":
        if _settles(examples, values, kind == "label"):
            return "value"
    elif kind == "number" and blanks.mean() < 0.5 and _ranks_alike(values[~blanks], examples.y[~blanks]):
        return "value"
    return "bands" if not examples.labels and _are_bands_of(values, examples.y) else None


def _settles(examples: Examples, values: np.ndarray, is_label: bool) -> bool:
    """Whether rows that are neighbours in the order of these values nearly always share their outcome."""
    order = np.argsort(values, kind="stable")
    ordered, y = np.nan_to_num(values[order], nan=np.inf), examples.y[order]
    pairs = ordered[1:] == ordered[:-1] if is_label else np.ones(len(y) - 1, bool)
    if pairs.mean() < 0.5:
        return False
    if not examples.labels:
        # The rows that have a label to themselves might hold all the variation.
        paired = np.append(y[1:][pairs], y[:-1][pairs])
        return bool(np.square(np.diff(y)[pairs]).mean() < 2 * _LEFT_OF_QUANTITY * paired.var())
    shares = np.bincount(y[1:][pairs].astype(int)) / pairs.sum()
    by_chance = pairs.sum() * (1 - shares @ shares)
    # Along a column of numbers, each label has to start somewhere.
    changes = np.count_nonzero(np.diff(y)[pairs]) - (0 if is_label else np.count_nonzero(shares) - 1)
    return bool(by_chance >= _FEWEST_CHANGES and changes <= _LEFT_OF_LABELS * by_chance)


def _ranks_alike(values: np.ndarray, y: np.ndarray) -> bool:
    def ranks(numbers: np.ndarray) -> np.ndarray:
        ordered = np.sort(numbers)
        return np.searchsorted(ordered, numbers) + np.searchsorted(ordered, numbers, side="right")

    if np.ptp(values) == 0 or np.ptp(y) == 0:
        return False
    return bool(1 - np.corrcoef(ranks(values), ranks(y))[0, 1] ** 2 < _LEFT_OF_QUANTITY)


def _are_bands_of(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether its few values cut the outcome into ranges that meet and do not overlap."""
    levels, level_of = np.unique(values, return_inverse=True)
    if not 2 <= len(levels) <= _MOST_BANDS or np.sort(np.bincount(level_of))[-2] < _FEWEST_ROWS:
        return False
    lows, highs = np.array(
        sorted((y[level_of == at].min(), y[level_of == at].max()) for at in range(len(levels)))
    ).T
    gaps, widths = lows[1:] - highs[:-1], highs - lows
    # Groups that truly differ have room between them.
    return bool(gaps.min() > 0 and np.median(gaps / (widths[1:] + widths[:-1] + gaps)) < 0.05)


def _together(examples: Examples) -> Iterator[Leak]:
    numeric = [at for at, kind in enumerate(examples.kinds) if kind != "label"]
    x, y = np.nan_to_num(examples.x[:, numeric]), examples.y
    if examples.labels:
        for one, other in combinations(range(min(len(numeric), _MOST_COMPARED)), 2):
            if any(_settles(examples, x[:, one] + sign * x[:, other], False) for sign in (-1, 1)):
                yield Leak((numeric[one], numeric[other]), "comparison")
        yield Leak(_columns_of_perfect_rules(examples), "rules")
        return
    yield Leak(_parts_of_sum(x, y, numeric), "sum")
    if (y > 0).mean() >= _SHARE_THAT_FITS:
        # A rate enters a product as what is left after a discount, or as what a tax makes of 1.
        rates = [at for at in range(len(numeric)) if x[:, at].min() >= 0 and x[:, at].max() < 1]
        factors = np.column_stack([x, 1 - x[:, rates], 1 + x[:, rates]])
        sources = np.array(numeric + 2 * [numeric[at] for at in rates], int)
        usable = (factors > 0).mean(axis=0) >= _SHARE_THAT_FITS
        rows = (y > 0) & (factors[:, usable] > 0).all(axis=1)
        logs = np.log(factors[np.ix_(rows, usable)])
        yield Leak(_parts_of_sum(logs, np.log(y[rows]), sources[usable].tolist()), "product")


def _parts_of_sum(x: np.ndarray, y: np.ndarray, sources: list[int]) -> tuple[int, ...]:
    """The sources of the columns that add up to `y`, each times some number, if there are any."""
    if not x.shape[1] or len(y) < max(_FEWEST_ROWS, 4 * x.shape[1]):
        return ()
    rows = np.ones(len(y), bool)
    for _ in range(3):
        spread = x[rows].std(axis=0)
        scaled, wanted = (x - x[rows].mean(axis=0)) / np.where(spread > 0, spread, 1), y - y[rows].mean()
        weights = np.linalg.lstsq(scaled[rows], wanted[rows], rcond=1e-9)[0]
        misses = np.abs(wanted - scaled @ weights)
        rows = misses <= np.quantile(misses, _SHARE_THAT_FITS)
    left, whole = misses[rows].std() + misses[rows].mean(), y[rows].std()
    if left**2 >= _LEFT_OF_QUANTITY * whole**2:
        return ()
    return tuple(sorted({sources[at] for at in np.flatnonzero(np.abs(weights) > max(left, 1e-3 * whole))}))


def _columns_of_perfect_rules(examples: Examples) -> tuple[int, ...]:
    by_chance = len(examples) - np.bincount(examples.y.astype(int)).max()
    if by_chance < 3 * _FEWEST_CHANGES:
        return ()
    rules = find_rules(examples, examples.labels + _MOST_IN_RULES, least_share=0)
    wrong = sum(rule.rows * (1 - rule.mean.max()) for rule in rules)
    columns = sorted({condition.column for rule in rules for condition in rule.conditions})
    return tuple(columns) if wrong <= 0.005 * by_chance and len(columns) <= _MOST_IN_RULES else ()
