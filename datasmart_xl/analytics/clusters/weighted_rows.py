"""The rows to be clustered, with their weights, laid out for the compiled search."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from datasmart_xl.analytics.clusters import descent
from datasmart_xl.analytics.clusters.centres import MEANS, MEDIANS
from datasmart_xl.analytics.random_draws import random_state

_HEAT = 0.3


def pad(data: np.ndarray) -> np.ndarray:
    """The data with columns of zeros added, up to the multiple that the kernels step by."""
    if data.shape[1] % descent.STRIDE == 0:
        return np.require(data, float, ["C", "W"])
    padded = np.zeros((len(data), data.shape[1] + -data.shape[1] % descent.STRIDE))
    padded[:, : data.shape[1]] = data
    return padded


@dataclass(frozen=True)
class WeightedRows:
    """Weighted rows in the forms that the kernels read."""

    rows: np.ndarray
    tiles: np.ndarray
    weights: np.ndarray
    ranked: np.ndarray
    code: int

    @classmethod
    def of(cls, data: np.ndarray, code: int, weights: np.ndarray | None = None) -> Self:
        rows = pad(data)
        (whole, rest), width = divmod(len(rows), descent.TILE), rows.shape[1]
        tiles = np.zeros((whole + (rest > 0), width, descent.TILE))
        tiles[:whole] = rows[: len(rows) - rest].reshape(whole, descent.TILE, width).transpose(0, 2, 1)
        tiles[whole:, :, :rest] = rows[len(rows) - rest :].T
        ranked = np.argsort(data.T, axis=1) if code == MEDIANS else np.empty((0, 0), np.int64)
        weights = np.ones(len(rows)) if weights is None else weights
        return cls(rows, tiles, weights, np.ascontiguousarray(ranked), code)

    def nearest(self, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, costs = np.empty(len(self.rows), np.int64), np.empty(len(self.rows))
        descent.assign(self.tiles, centres, self.code, labels, costs)
        return labels, costs

    def cost(self, centres: np.ndarray) -> float:
        return descent.weighted_sum(self.weights, self.nearest(centres)[1])

    def spread(self, k: int, draws: int, seed: int) -> np.ndarray:
        return descent.spread_centres(
            self.rows, self.tiles, self.weights, self.code, k, draws, random_state(seed)
        )

    def descend(self, start: np.ndarray, tolerance: float) -> tuple[float, np.ndarray]:
        centres = start.copy()
        return descent.descend(*self._problem(), centres, tolerance, 1000)[0], centres

    def explore(self, start: np.ndarray, tries: int, seed: int) -> tuple[float, np.ndarray]:
        explore = descent.explore if self.code == MEANS else descent.explore_compiled
        return explore(*self._problem(), start, tries, 1e-4, _HEAT, random_state(seed))

    def _problem(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, Literal[True] | None]:
        return self.rows, self.tiles, self.weights, self.ranked, self.code, self.code == MEANS or None
