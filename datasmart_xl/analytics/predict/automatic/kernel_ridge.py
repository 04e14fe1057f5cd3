"""Ridge regression with a Matérn kernel, on columns stretched by how much they matter.

A column's stretch is the size of an earlier fit's slope along it, as in the recursive feature machines of
Radhakrishnan and others (2024), so that useless columns drop out of the distance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from datasmart_xl.analytics.predict.automatic.examples import some_rows
from datasmart_xl.analytics.threads import chunks

_MOST_ROWS_IN_FULL = 1_500
_CELLS_A_PIECE = 60_000
_ROWS_FOR_STRETCH, _PENALTY_FOR_STRETCH = 600, 0.02
# The usual distance between two rows, in the kernel's units.
_USUAL_DISTANCE = 1.8


@dataclass(frozen=True)
class KernelFit:
    """`weights` has a matrix for each penalty: a row for each landmark and a column for each outcome."""

    stretch: np.ndarray
    landmarks: np.ndarray
    weights: np.ndarray
    mean: np.ndarray

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return np.asarray(_kernel(matrix * self.stretch, self.landmarks) @ self.weights + self.mean)


def fit(matrix: np.ndarray, outcomes: np.ndarray, penalties: Sequence[float], landmarks: int) -> KernelFit:
    """A long table is fitted through some of its rows as `landmarks`, by Nyström's method."""
    mean, some = outcomes.mean(axis=0), some_rows(len(matrix), _ROWS_FOR_STRETCH)
    stretch = _USUAL_DISTANCE * _stretch(matrix[some], outcomes[some] - mean)
    points = matrix * stretch
    if len(points) <= _MOST_ROWS_IN_FULL:
        marks, system, cost, pull = points, _kernel(points, points), np.eye(len(points)), outcomes - mean
    else:
        marks = points[some_rows(len(points), landmarks)]
        near = _kernel(points, marks)
        # The small ridge keeps repeated rows from making the system singular.
        cost = _kernel(marks, marks) + 1e-4 * np.eye(len(marks))
        system, pull = near.T @ near, near.T @ (outcomes - mean)
    weights = [_solve(system + penalty * cost, pull) for penalty in penalties]
    return KernelFit(stretch, marks, np.array(weights), mean)


def _solve(system: np.ndarray, pull: np.ndarray) -> np.ndarray:
    return np.asarray(cho_solve(cho_factor(system.T, overwrite_a=True, check_finite=False), pull))


def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = points @ (-2 * others.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def _kernel(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(1 + d) exp(-d), worked out in pieces that stay in the processor's cache."""
    near = np.empty((len(points), len(others)))
    for rows in chunks(len(points), 1 + _CELLS_A_PIECE // len(others)):
        distances = _distances(points[rows], others)
        np.multiply(np.exp(-distances), 1 + distances, out=near[rows])
    return near


def _stretch(matrix: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """A factor for each column, scaled so that two rows are usually 1 apart."""

    def normalised(stretch: np.ndarray) -> np.ndarray:
        return stretch / (np.sqrt(2 * (matrix * stretch).var(axis=0).sum()) or 1)

    stretch = normalised(np.ones(matrix.shape[1]))
    for _ in range(2):
        points = matrix * stretch
        distances = _distances(points, points)
        decay = np.exp(-distances)
        weights = _solve((1 + distances) * decay + _PENALTY_FOR_STRETCH * np.eye(len(points)), outcomes)
        slopes = (decay @ (own[:, None] * points) - (decay @ own)[:, None] * points for own in weights.T)
        stretch = normalised(stretch * np.sqrt(sum(np.square(slope).mean(axis=0) for slope in slopes)))
    return stretch
