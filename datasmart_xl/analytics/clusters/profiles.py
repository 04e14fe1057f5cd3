"""What the rows of each cluster have in common."""

import warnings
from typing import Literal, TypeAlias

import numpy as np

from datasmart_xl.analytics.clusters.mixed import filled_with_means
from datasmart_xl.analytics.scaling import Scaling

Statistic: TypeAlias = Literal["mean", "sum", "lift", "median", "zscore"]


def profile(data: np.ndarray, labels: np.ndarray, statistic: Statistic) -> np.ndarray:
    """A row a column and a column a cluster. `labels` run from 0, with none unused.

    NaN is skipped. Lift is NaN for a column whose overall mean is 0.
    """
    sizes = np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    filled = filled_with_means(data)
    grouped = (Scaling.of(filled).apply(data) if statistic == "zscore" else data)[
        np.argsort(labels, kind="stable")
    ]
    if statistic == "median":
        # numpy warns of a cluster that has only blanks in a column, whose median is rightly NaN.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return np.column_stack([np.nanmedian(rows, axis=0) for rows in np.split(grouped, starts[1:])])
    sums, counts = (
        np.add.reduceat(part, starts, dtype=float).T for part in (np.nan_to_num(grouped), ~np.isnan(grouped))
    )
    if statistic == "sum":
        return sums
    means = sums / np.where(counts > 0, counts, np.nan)
    if statistic != "lift":
        return means
    overall = filled.mean(axis=0)
    overall[np.abs(overall) <= 1e-12 * np.abs(filled).mean(axis=0)] = np.nan
    return means / overall[:, None]


def contrasts(data: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shaped as `profile`: the mean, that of all other rows, and their gap in standard deviations."""
    sums, counts = (profile(part, labels, "sum") for part in (data, ~np.isnan(data) * 1.0))
    rest, outside = (part.sum(axis=1, keepdims=True) - part for part in (sums, counts))
    outside = np.maximum(outside, 1)
    gaps = np.nan_to_num(profile(data, labels, "zscore")) * counts.sum(axis=1, keepdims=True) / outside
    return sums / np.maximum(counts, 1), rest / outside, gaps.round(9)


def principal_components(data: np.ndarray, count: int) -> np.ndarray:
    """Each row's place along the `count` directions in which the rows vary most.

    Each direction points the way of its heaviest column. Those that the data lacks are all 0.
    """
    centred = data - data.mean(axis=0)
    tall = len(data) >= data.shape[1]
    variances, vectors = np.linalg.eigh(centred.T @ centred if tall else centred @ centred.T)
    real = vectors[:, variances > 1e-13 * variances[-1]][:, ::-1][:, :count]
    axes = real if tall else centred.T @ real
    axes = axes / np.linalg.norm(axes, axis=0)
    heaviest = np.abs(axes).round(9).argmax(axis=0)
    scores = centred @ (axes * np.sign(axes[heaviest, np.arange(axes.shape[1])]))
    return np.pad(scores, ((0, 0), (0, count - scores.shape[1])))


def separating_view(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's place along the two directions in which the clusters' means differ most."""
    centred = points - points.mean(axis=0)
    codes = np.unique(labels, return_inverse=True)[1]
    # A little of the rows' own spread gives a second direction where two means have only one between them.
    emphasised = profile(centred, codes, "mean").T[codes] + centred / 10
    axes = principal_components(emphasised, 2).T @ emphasised
    return centred @ axes.T


def scatter_columns(places: np.ndarray, labels: np.ndarray, groups: int, height: int) -> np.ndarray:
    """An X and a Y column of `height` points for each group, which repeats its points to fill them.

    Where a group has too many, all are thinned alike. One that has none is placed at -1, off the chart.
    """
    members = [np.flatnonzero(labels == at) for at in range(groups)]
    step = max(1, -(-max(map(len, members)) // height))
    places = np.vstack([places, [-1, -1]])
    return np.hstack([places[np.resize(rows[::step] if len(rows) else [-1], height)] for rows in members])
