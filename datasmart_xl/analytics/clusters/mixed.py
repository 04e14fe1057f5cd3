"""Clustering a table of numbers, categories and blanks, in which each column weighs the same."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from datasmart_xl.analytics.clusters import Method
from datasmart_xl.analytics.scaling import Scaling
from datasmart_xl.analytics.skew import log_knee, thins_out

if TYPE_CHECKING:
    from datasmart_xl.analytics.clusters.kmeans import Clustering

# A category's rarer labels are alike in being none of its commonest.
MOST_LABELS = 15

# The variance of an answer that 5% give. A rarer one is stretched no further, or it would be a cluster alone.
_LEAST_VARIANCE = 0.095
_MOST_DEVIATIONS = 4.0
_MOST_PASSES = 30


@dataclass(frozen=True)
class NumberCoding:
    """With a `knee`, the numbers are first put on a log scale. The result is kept within ±`limit`."""

    centre: float = 0.0
    scale: float = 1.0
    knee: float | None = None
    limit: float = np.inf

    def apply(self, values: np.ndarray) -> np.ndarray:
        seen = values if self.knee is None else np.arcsinh(values / self.knee)
        return np.clip((seen - self.centre) / self.scale, -self.limit, self.limit)[:, None]

    def undo(self, points: np.ndarray) -> np.ndarray:
        seen = points[:, 0] * self.scale + self.centre
        return seen if self.knee is None else np.sinh(seen) * self.knee


@dataclass(frozen=True)
class CategoryCoding:
    """A column for each of `codes`, centred on that label's share of the rows."""

    codes: np.ndarray
    shares: np.ndarray
    scale: float

    def apply(self, values: np.ndarray) -> np.ndarray:
        marks = ((values[:, None] == self.codes) - self.shares) / self.scale
        marks[np.isnan(values)] = np.nan
        return marks

    def undo(self, points: np.ndarray) -> np.ndarray:
        return self.codes[(points * self.scale + self.shares).argmax(axis=1)]


_AS_GIVEN = NumberCoding()


@dataclass(frozen=True)
class Encoding:
    """Turns a table into points. In the table a category is a code from 0, and a blank is NaN."""

    columns: list[NumberCoding | CategoryCoding]

    @classmethod
    def of(cls, values: np.ndarray, categorical: np.ndarray, standardize: bool, tame: bool = False) -> Self:
        """With `standardize`, or any category, each column gets a variance of 1.

        `tame` then also puts long-tailed amounts on a log scale, and draws in the wildest values.
        """
        if not (standardize or categorical.any()):
            return cls([_AS_GIVEN] * values.shape[1])
        answered = (column[~np.isnan(column)] for column in values.T)
        return cls(
            [
                _category(column) if is_category else _number(column, tame)
                for column, is_category in zip(answered, categorical, strict=True)
            ]
        )

    def apply(self, values: np.ndarray) -> np.ndarray:
        """A blank stays NaN."""
        if all(how is _AS_GIVEN for how in self.columns):
            return values
        return np.hstack([how.apply(column) for how, column in zip(self.columns, values.T, strict=True)])

    def undo(self, points: np.ndarray) -> np.ndarray:
        """Points, such as centres, as rows of the table. A category gets its likeliest code."""
        ends = np.cumsum([len(how.codes) if isinstance(how, CategoryCoding) else 1 for how in self.columns])
        parts = np.split(points, ends[:-1], axis=1)
        return np.column_stack([how.undo(part) for how, part in zip(self.columns, parts, strict=True)])


def _category(codes: np.ndarray) -> CategoryCoding:
    shares = np.bincount(codes.astype(int), minlength=1) / max(len(codes), 1)
    commonest = np.argsort(-shares, kind="stable")[:MOST_LABELS]
    variance = float(shares[commonest] @ (1 - shares[commonest]))
    # Of many labels that are each rare, the commonest are a small part, and get a small part of the weight.
    variance /= shares[commonest].sum() or 1.0
    return CategoryCoding(commonest, shares[commonest], max(variance, _LEAST_VARIANCE) ** 0.5)


def _number(values: np.ndarray, tame: bool) -> NumberCoding:
    if not len(values):
        return _AS_GIVEN
    knee = log_knee(values) if tame and thins_out(values) else None
    scaling = Scaling.of(NumberCoding(knee=knee).apply(values))
    return NumberCoding(scaling.centre[0], scaling.scale[0], knee, _MOST_DEVIATIONS if tame else np.inf)


def mostly_filled(values: np.ndarray) -> np.ndarray:
    """Which rows have at least half as many cells filled as the median row has."""
    filled = (~np.isnan(values)).sum(axis=1)
    return (filled > 0) & (2 * filled >= np.median(filled))


def filled_with_means(points: np.ndarray) -> np.ndarray:
    blank = np.isnan(points)
    if not blank.any():
        return points
    means = np.nansum(points, axis=0) / np.maximum((~blank).sum(axis=0), 1)
    return np.where(blank, means, points)


def cluster_around_blanks(points: np.ndarray, k: int, method: Method, seed: int) -> "Clustering":
    """As `find_clusters`, but a blank has no say in a row's cluster, nor in a mean.

    The other methods' centres are those of the rows with each blank set to its column's mean.
    """
    from datasmart_xl.analytics.clusters.kmeans import find_clusters

    found = find_clusters(filled_with_means(points), k, method, seed)
    known = ~np.isnan(points)
    if method != "kmeans" or known.all():
        return found
    zeroed, labels = np.nan_to_num(points), found.labels
    for _ in range(_MOST_PASSES):
        members = (labels == np.arange(k)[:, None]).astype(float)
        counts = members @ known
        centres = np.where(counts > 0, members @ zeroed / np.maximum(counts, 1), found.centres)
        nearest = _nearest_by_known(zeroed, known, centres)
        if (nearest == labels).all() or len(np.unique(nearest)) < k:
            break
        labels = nearest
    order = np.argsort(-np.bincount(labels), kind="stable")
    cost = float(((zeroed - centres[labels]) ** 2).sum(where=known))
    return replace(found, centres=centres[order], labels=np.argsort(order)[labels], cost=cost)


def assign_around_blanks(clustering: "Clustering", points: np.ndarray) -> np.ndarray:
    """The nearest centre to each row. A row with blanks is compared on the columns that it has."""
    known, zeroed = ~np.isnan(points), np.nan_to_num(points)
    labels = clustering.assign(zeroed)
    gapped = ~known.all(axis=1)
    labels[gapped] = _nearest_by_known(zeroed[gapped], known[gapped], clustering.centres)
    return labels


def _nearest_by_known(zeroed: np.ndarray, known: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (known @ (centres**2).T - 2 * zeroed @ centres.T).argmin(axis=1)
