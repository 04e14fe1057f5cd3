"""Whether clusters are real, how stable they are, and how many to make."""

from dataclasses import dataclass
from itertools import combinations, takewhile
from typing import Literal, TypeAlias

import numpy as np

from datasmart_xl.analytics.clusters import METRIC_OF, Method
from datasmart_xl.analytics.clusters.kmeans import Clustering, quick_clusters
from datasmart_xl.analytics.clusters.mixed import Encoding, filled_with_means
from datasmart_xl.analytics.clusters.silhouette import silhouettes
from datasmart_xl.analytics.distances import unit_rows
from datasmart_xl.analytics.shuffling import CONTINUOUS, beats_chance, shuffled_columns, shuffled_purchases
from datasmart_xl.analytics.threads import parallel_map

Structure: TypeAlias = Literal["distinct", "gradual", "none"]

_SAMPLE_ROWS, _FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS = 2_000, 400, 150_000
_SHUFFLES = 5
_STABLE = 0.75
_OBVIOUS = 0.8
# Of what shuffled data leaves unexplained, the share that clusters must explain for their gaps to count.
_CLEAR_GAIN = 0.2
_SMALLEST_SHARE = 0.02
# Where the rows have no gaps, any number of cuts fits. These are as many as people can name and act on.
_USEFUL = range(3, 6)


@dataclass(frozen=True)
class Trial:
    """How `k` clusters fare. `explained` is the share of the cost of one cluster that they save.

    Clusters are obvious where they need no test against shuffled data, which a tiny table could not pass.
    """

    k: int
    explained: float
    explained_by_chance: float
    beats_chance: bool
    silhouette: float
    stability: float
    smallest_share: float
    has_gaps: bool
    is_obvious: bool


class Sample:
    """Some rows of a table, few enough to be clustered many times."""

    def __init__(self, values: np.ndarray, encoding: Encoding, method: Method, seed: int) -> None:
        self.method, self.seed = method, seed
        self.by_angle = METRIC_OF[method] == "cosine"
        random = np.random.default_rng(seed)
        affordable = _SAMPLE_CELLS // encoding.apply(values[:1]).size
        self.rows = np.sort(
            random.permutation(len(values))[: np.clip(affordable, _FEWEST_SAMPLE_ROWS, _SAMPLE_ROWS)]
        )
        values = values[self.rows]
        self.points = filled_with_means(encoding.apply(values))
        is_purchases = self.by_angle and bool((self.points >= 0).all())
        self._shuffled = [
            shuffled_purchases(self.points, random)
            if is_purchases
            else filled_with_means(encoding.apply(shuffled_columns(values, random)))
            for _ in range(_SHUFFLES)
        ]

    def trials(self, most: int) -> list[Trial]:
        """From 2 clusters up to `most`, or as far as the rows differ enough."""
        distinct = len(np.unique(unit_rows(self.points) if self.by_angle else self.points, axis=0))
        return list(takewhile(bool, parallel_map(self._trial, range(2, min(most, distinct) + 1))))  # type: ignore[arg-type]

    def _trial(self, k: int) -> Trial | None:
        random = np.random.default_rng([self.seed, k])
        found = quick_clusters(self.points, k, self.method, random)
        if len(np.unique(found.labels)) < k:
            return None
        explained = self._explained(self.points, found)
        cuts = [quick_clusters(points, k, self.method, random) for points in self._shuffled]
        by_chance = np.array(list(map(self._explained, self._shuffled, cuts)))
        silhouette = float(silhouettes(self.points, found.labels, METRIC_OF[self.method]).mean())
        seen = unit_rows(self.points) if self.by_angle else self.points
        # Five shuffles can agree closely by luck, so the gain must also suit the number of rows.
        margin = max(0.015, 0.55 / len(seen) ** 0.5)
        is_obvious = not self.by_angle and _splits_a_column(seen, found.labels, silhouette > _OBVIOUS)
        is_obvious |= silhouette > _OBVIOUS and explained > by_chance.max() + 0.05
        has_gaps = silhouette > 0.7 or _all_apart(seen, found.labels)
        if (
            has_gaps
            and not is_obvious
            and explained - by_chance.mean() < _CLEAR_GAIN * (1 - by_chance.mean())
        ):
            # A cut between the labels of one category leaves a gap in any table, even a shuffled one.
            has_gaps = not any(map(self._is_gapped, self._shuffled, cuts))
        return Trial(
            k,
            explained,
            float(by_chance.mean()),
            beats_chance(explained, by_chance, margin * (1 - by_chance.mean())),
            silhouette,
            float(self.staying(found, resamples=6).mean()),
            np.bincount(found.labels).min() / len(seen),
            has_gaps,
            is_obvious,
        )

    def staying(self, clustering: Clustering, resamples: int) -> np.ndarray:
        """For each row, the share of bootstrap resamples that put it in the counterpart of its cluster."""
        from scipy.optimize import linear_sum_assignment

        random, k = np.random.default_rng(self.seed), len(clustering.centres)
        labels, stays = clustering.assign(self.points), np.zeros(len(self.points))
        for _ in range(resamples):
            drawn = self.points[random.integers(len(labels), size=len(labels))]
            again = quick_clusters(drawn, k, self.method, random).assign(self.points)
            overlaps = np.bincount(labels * k + again, minlength=k * k).reshape(k, k)
            stays += linear_sum_assignment(overlaps, maximize=True)[1][labels] == again
        return stays / resamples

    def _is_gapped(self, points: np.ndarray, found: Clustering) -> bool:
        labels = np.unique(found.labels, return_inverse=True)[1]
        return _all_apart(unit_rows(points) if self.by_angle else points, labels)

    def _explained(self, points: np.ndarray, found: Clustering) -> float:
        whole = quick_clusters(points, 1, self.method, np.random.default_rng(0)).cost
        return 1 - found.cost / whole if whole else 0.0


def structure_of(trials: list[Trial], k: int) -> Structure:
    """Whether `k` clusters have gaps between them, cut up a real pattern that has none, or are chance."""
    own = next((trial for trial in trials if trial.k == k), None)
    is_patterned = sum(trial.beats_chance for trial in trials) >= min(2, len(trials))
    if own is None or not (is_patterned or any(trial.is_obvious for trial in trials)):
        return "none"
    return "distinct" if own.has_gaps else "gradual"


def suggested_k(trials: list[Trial]) -> int:
    """The best number of distinct clusters, else the most that are stable and useful, or 1 for none."""
    real = [trial for trial in trials if structure_of(trials, trial.k) != "none"]
    if not real:
        return 1
    real = [trial for trial in real if trial.smallest_share >= _SMALLEST_SHARE] or real
    best = max(trial.silhouette for trial in real)
    distinct = [t for t in real if t.has_gaps and t.stability >= _STABLE and t.silhouette >= 0.95 * best]
    if distinct:
        # Among answers to questions every further cut has a gap, so a larger k must also fit about as well.
        top = max(trial.silhouette for trial in distinct)
        return max(trial.k for trial in distinct if trial.silhouette >= 0.93 * top)
    useful = [
        trial
        for trial in real
        if trial.stability >= _STABLE and (trial.k in _USEFUL or (trial.k > 2 and trial.silhouette == best))
    ]
    if useful:
        return max(useful, key=lambda trial: trial.stability + trial.silhouette + 0.025 * trial.k).k
    return max(real, key=lambda trial: trial.stability).k


def _has_valley(along: np.ndarray, deviations: float = 2.5) -> bool:
    """Whether far fewer rows lie midway between two centres, at 0 and 1, than at either of them."""
    first, second, *between = ((np.abs(along - at) <= 0.15).sum() for at in (0, 1, 0.4, 0.5, 0.6))
    peak, valley = min(first, second), min(between)
    return bool(valley < 0.6 * peak and peak - valley > deviations * np.sqrt(peak + valley))


def _all_apart(points: np.ndarray, labels: np.ndarray) -> bool:
    for one, other in combinations([points[labels == at] for at in range(labels.max() + 1)], 2):
        start, way = one.mean(axis=0), other.mean(axis=0) - one.mean(axis=0)
        if not way.any() or not _has_valley((np.vstack([one, other]) - start) @ way / (way @ way)):
            return False
    return True


def _splits_a_column(points: np.ndarray, labels: np.ndarray, are_far_apart: bool) -> bool:
    """Whether one measurement alone has a gap between clusters. Shuffling keeps such a gap.

    Many columns are tried for each k, so the valley must be deeper than chance would make in any of them.
    """
    for column in points.T:
        if len(np.unique(column)) >= min(CONTINUOUS, 0.8 * len(column)):
            means = np.sort(np.bincount(labels, column) / np.bincount(labels))
            widest = int(np.diff(means).argmax())
            low, high = means[widest : widest + 2]
            if high - low > column.std() / 2 and (
                are_far_apart or _has_valley((column - low) / (high - low), deviations=4)
            ):
                return True
    return False
