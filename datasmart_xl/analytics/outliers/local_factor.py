"""Rows that lie far from their nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.distances import Metric, coordinates, first_copies
from datasmart_xl.analytics.neighbours import nearest_neighbours

DEFAULT_NEIGHBOURS = 20


@dataclass(frozen=True)
class Neighbourhoods:
    """Three scores a row, and the n × k positions of the neighbours that they come from."""

    lof: np.ndarray
    k_distance: np.ndarray
    indegree: np.ndarray
    neighbours: np.ndarray


def default_neighbours(rows: int) -> int:
    """When nearly every row is a neighbour of every other, all scores are close to 1."""
    return max(1, min(DEFAULT_NEIGHBOURS, 2 * rows // 3, rows - 2))


def neighbourhoods(data: np.ndarray, k: int, metric: Metric = "euclidean") -> Neighbourhoods:
    """Local outlier factors (Breunig, Kriegel, Ng and Sander, 2000), k-distances and indegrees."""
    found = nearest_neighbours(data, k, metric)
    k_distance = found.distance[:, -1].copy()
    radius = k_distance if k_distance.all() else _radii_with_piles(data, k_distance, k, metric)
    reach = np.maximum(found.distance, radius.take(found.index)).mean(axis=1)
    lof = (reach[:, None] / reach.take(found.index)).mean(axis=1)
    indegree = np.bincount(found.index.ravel(), minlength=len(data))
    return Neighbourhoods(lof, k_distance, indegree, found.index.astype(np.int32))


def _radii_with_piles(data: np.ndarray, k_distance: np.ndarray, k: int, metric: Metric) -> np.ndarray:
    """A pile of more than k equal rows has no radius, so its density and its neighbours' scores are infinite.

    It is treated as spread evenly over a disc that reaches the nearest different row.
    """
    distinct, pile, copies = np.unique(
        first_copies(coordinates(data, metric)), return_inverse=True, return_counts=True
    )
    gaps = nearest_neighbours(data[distinct], 1, metric).distance[:, 0] if len(distinct) > 1 else np.ones(1)
    radius = np.maximum(gaps * np.sqrt(k / copies), 1e-150)
    return np.where(k_distance > 0, k_distance, radius[pile])


def odd_columns(data: np.ndarray, row: int, usual: np.ndarray, scale: np.ndarray, most: int) -> list[int]:
    """The columns that account for most of a row's distance from `usual`, the largest part first."""
    parts = ((data[row] - usual) / scale) ** 2
    ranked = np.argsort(-parts, kind="stable")[:most]
    return [int(column) for column in ranked if parts[column] > 0.15 * parts[ranked[0]]]
