"""A linear program and its answer."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array

Status: TypeAlias = Literal["optimal", "best_found", "infeasible", "unbounded", "stopped"]

FEASIBILITY = 1e-6
# An answer this close to the bound, relative to its size, is as proven as floating point allows.
PROVEN_GAP = 1e-7


@dataclass(frozen=True)
class LinearProgram:
    """Optimise `cost @ x + offset`, with `row_lower <= matrix @ x <= row_upper` and `lower <= x <= upper`.

    A missing limit is infinite. `integer` is a mask over the columns.
    """

    cost: np.ndarray
    matrix: csr_array
    row_lower: np.ndarray
    row_upper: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    integer: np.ndarray
    maximize: bool = False
    offset: float = 0.0

    @property
    def sign(self) -> float:
        """What makes the objective one to minimise."""
        return -1.0 if self.maximize else 1.0

    def value(self, x: np.ndarray) -> float:
        return float(self.cost @ x + self.offset)

    def meets(self, value: float, bound: float) -> bool:
        """Whether nothing that respects the bound is measurably better than this value."""
        least = 1e-9 * min(float(np.abs(self.cost).max(initial=0)) or 1, 1)
        return self.sign * (value - bound) <= PROVEN_GAP * abs(bound) + least

    def relaxed(self) -> Self:
        return replace(self, integer=np.zeros_like(self.integer))

    def without_objective(self) -> Self:
        return replace(self, cost=np.zeros_like(self.cost), offset=0.0)

    def with_rows(self, rows: np.ndarray) -> Self:
        return replace(
            self, matrix=self.matrix[rows], row_lower=self.row_lower[rows], row_upper=self.row_upper[rows]
        )

    def with_integers_fixed(self, x: np.ndarray) -> Self:
        whole = np.round(x)
        lower, upper = np.where(self.integer, whole, self.lower), np.where(self.integer, whole, self.upper)
        return replace(self.relaxed(), lower=lower, upper=upper)

    def allows(self, x: np.ndarray) -> bool:
        """Whether `x` is feasible, give or take rounding in the terms of each row."""
        activity = self.matrix @ x
        room = FEASIBILITY * np.minimum(row_sizes(self.matrix), 1) + 1e-11 * (abs(self.matrix) @ abs(x))
        return bool(
            np.all((activity >= self.row_lower - room) & (activity <= self.row_upper + room))
            and np.all((x >= self.lower) & (x <= self.upper))
            and np.all(x[self.integer] == np.round(x[self.integer]))
        )


@dataclass(frozen=True)
class Solution:
    """`stopped` is a time limit or a cancel before any answer. No answer can beat `bound`."""

    status: Status
    x: np.ndarray | None = None
    objective: float | None = None
    bound: float | None = None

    @property
    def gap(self) -> float | None:
        return None if self.objective is None or self.bound is None else gap(self.objective, self.bound)


def gap(objective: float, bound: float) -> float | None:
    """How much better the best answer could be, as a share of this one."""
    if objective == bound:
        return 0.0
    return abs(objective - bound) / abs(objective) if objective and np.isfinite(bound) else None


def whole_bounds(lower: np.ndarray, upper: np.ndarray, integer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rounds the integers' bounds inwards, but for one that only rounding keeps from a whole number."""

    def rounded_down(bounds: np.ndarray) -> np.ndarray:
        slack = 1e-9 + np.minimum(1e-14 * np.abs(bounds), 0.1)
        return np.where(integer, np.floor(bounds + slack), bounds)

    return 0.0 - rounded_down(-lower), rounded_down(upper)


def row_sizes(matrix: csr_array) -> np.ndarray:
    """The largest coefficient of each row, without its sign; 1 for an empty row."""
    matrix.sum_duplicates()
    largest, filled = np.zeros(matrix.shape[0]), np.flatnonzero(np.diff(matrix.indptr))
    largest[filled] = np.maximum.reduceat(np.abs(matrix.data[: matrix.nnz]), matrix.indptr[filled])
    return np.where(largest > 0, largest, 1.0)


def sparse(matrix: np.ndarray) -> csr_array:
    """As `csr_array(matrix)`, which goes by way of another format and takes as long as a small solve."""
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return csr_array((matrix[rows, columns], columns, starts), matrix.shape)


def tidy(values: np.ndarray) -> np.ndarray:
    """Turns 4.9999999999999 into 5, and leaves a third as it is."""
    rounded, sizes = np.round(values, 6), np.abs(values)
    with np.errstate(invalid="ignore"):
        is_near = np.abs(rounded - values) <= 1e-11 * (min(1, sizes.max(initial=0)) + sizes)
    return np.where(is_near, rounded, values) + 0.0
