"""Estimates for missing values.

Data comes as numbers with NaN for a blank. A categorical column holds its labels' codes, from 0.
"""

from typing import Literal, TypeAlias

import numpy as np

from datasmart_xl.analytics.scaling import Scaling
from datasmart_xl.analytics.threads import chunks, one_blas_thread, parallel_map

Estimate: TypeAlias = Literal["median", "regression", "knn"]

MAX_DONORS = 5_000
# A column with more labels than this is more a name than a category, and helps to estimate nothing.
MAX_LEVELS = 30

_ROUNDS = 10


def impute(
    data: np.ndarray, categorical: np.ndarray, method: Estimate, k: int = 5, known: int | None = None
) -> np.ndarray:
    """`data` with no NaN. Only the first `known` rows, by default all, are learnt from.

    Every column must hold at least one value in those rows.
    """
    known = len(data) if known is None else known
    missing = np.isnan(data)
    filled = data.copy()
    gappy = np.flatnonzero(missing.any(axis=0)).tolist()
    for column in gappy:
        seen = data[:known][~missing[:known, column], column]
        usual = np.bincount(seen.astype(int)).argmax() if categorical[column] else np.median(seen)
        filled[missing[:, column], column] = usual
    if method == "median" or not gappy:
        return filled
    coded = _Coded(filled, categorical, known)
    targets = [column for column in gappy if (coded.source == column).any()]
    if method == "regression":
        _regress(filled, missing, coded, targets)
    else:
        with one_blas_thread():
            _borrow(filled, missing, coded, targets, k)
    return filled


class _Coded:
    """The columns on one scale: numbers standardised, and each label as a 0/1 column.

    `source` gives the data column behind each column of `matrix`.
    """

    def __init__(self, filled: np.ndarray, categorical: np.ndarray, known: int) -> None:
        self.categorical, self.known = categorical, known
        self.scaling = Scaling.of(filled[:known])
        levels = np.where(categorical, filled[:known].max(axis=0) + 1, 1).astype(int)
        self.widths = np.where(levels > MAX_LEVELS, 0, levels)
        self.source = np.repeat(np.arange(filled.shape[1]), self.widths)
        self.matrix = np.hstack([self.code(filled[:, column], column) for column in range(filled.shape[1])])

    def code(self, values: np.ndarray, column: int) -> np.ndarray:
        if self.categorical[column]:
            return (values[:, None] == np.arange(self.widths[column])).astype(float)
        return ((values - self.scaling.centre[column]) / self.scaling.scale[column])[:, None]

    def decode(self, estimates: np.ndarray, column: int) -> np.ndarray:
        if self.categorical[column]:
            return estimates.argmax(axis=1)
        return estimates[:, 0] * self.scaling.scale[column] + self.scaling.centre[column]


def _regress(filled: np.ndarray, missing: np.ndarray, coded: _Coded, targets: list[int]) -> None:
    """Chained least squares: each column in turn from the others, until the estimates settle."""
    design = np.column_stack([coded.matrix, np.ones(len(filled))])
    learnt = design[: coded.known]
    products = learnt.T @ learnt
    for _ in range(_ROUNDS):
        before = filled[missing]
        for column in targets:
            own, gaps = np.append(coded.source == column, False), missing[:, column]
            rows, own_gaps = design[gaps], np.count_nonzero(gaps[: coded.known])
            known = products - rows[:own_gaps].T @ rows[:own_gaps]
            # The slight ridge settles columns that repeat each other, and spares the intercept.
            ridge = np.diag(np.append(np.full(np.count_nonzero(~own) - 1, 1e-10 * coded.known), 0))
            weights = np.linalg.solve(known[np.ix_(~own, ~own)] + ridge, known[np.ix_(~own, own)])
            estimates = coded.decode(rows[:, ~own] @ weights, column)
            observed = filled[: coded.known][~gaps[: coded.known], column]
            filled[gaps, column] = np.maximum(estimates, 0) if observed.min() >= 0 else estimates
            rows[:, own] = coded.code(filled[gaps, column], column)
            design[gaps], products = rows, known + rows[:own_gaps].T @ rows[:own_gaps]
        # New rows get every round, so that how soon one settles cannot affect another.
        if coded.known == len(filled) and np.allclose(before, filled[missing], rtol=1e-6, atol=0):
            break


def _borrow(filled: np.ndarray, missing: np.ndarray, coded: _Coded, targets: list[int], k: int) -> None:
    """The mean or vote of the k nearest rows that have the value, judged by the columns both rows have."""
    present = (~missing[:, coded.source]).astype(float)
    values = coded.matrix * present
    for column in targets:
        donors, takers = np.flatnonzero(~missing[: coded.known, column]), np.flatnonzero(missing[:, column])
        donors = donors[np.linspace(0, len(donors) - 1, min(len(donors), MAX_DONORS)).astype(int)]
        nearest = _nearest_donors(values, present, takers, donors, min(k, len(donors)))
        helped = nearest[:, 0] >= 0
        lent = coded.matrix[:, coded.source == column]
        usable = (nearest[helped] >= 0)[:, :, None]
        if coded.categorical[column]:
            filled[takers[helped], column] = coded.decode(
                (lent[nearest[helped]] * usable).sum(axis=1), column
            )
        else:
            filled[takers[helped], column] = filled[nearest[helped], column].mean(
                axis=1, where=usable[..., 0]
            )


def _nearest_donors(
    values: np.ndarray, present: np.ndarray, takers: np.ndarray, donors: np.ndarray, k: int
) -> np.ndarray:
    """k donors a taker, nearest first, with -1 in place of one that shares no column with it."""
    theirs = np.hstack([present[donors], values[donors] ** 2, -2 * values[donors]]).T
    they_have = present[donors].T

    def search(part: slice) -> np.ndarray:
        mine, have = values[takers[part]], present[takers[part]]
        shared = have @ they_have
        # Rounded, so that a tie goes to the earlier row on any processor.
        gaps = (np.hstack([mine**2, have, mine]) @ theirs / np.maximum(shared, 1)).round(9)
        gaps[shared == 0] = np.inf
        found, every = np.empty((len(gaps), k), int), np.arange(len(gaps))
        for place in range(k):
            best = gaps.argmin(axis=1)
            found[:, place] = np.where(np.isfinite(gaps[every, best]), donors[best], -1)
            gaps[every, best] = np.inf
        return found

    return np.vstack(parallel_map(search, chunks(len(takers), 32)))
