"""The five ways of placing k centres, all by one search.

Several chains of local search run on the rows, or on a weighted sample of a large table. The best of
them are then settled on every row.
"""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.clusters import METRIC_OF, Method, TooManyClusters, descent
from datasmart_xl.analytics.clusters.annealing import anneal
from datasmart_xl.analytics.clusters.centres import (
    BINARY,
    DISTANCE,
    MEANS,
    MEDIANS,
    SPHERICAL,
    move_centres,
)
from datasmart_xl.analytics.clusters.weighted_rows import WeightedRows, pad
from datasmart_xl.analytics.distances import first_copies, squared_lengths, unit_rows
from datasmart_xl.analytics.threads import parallel_map
from datasmart_xl.errors import InputError

# Rows × columns × clusters that settle within a few minutes.
MAX_WORK = 2 * 10**9

_CODES = {
    "kmeans": MEANS,
    "distance": DISTANCE,
    "medians": MEDIANS,
    "cosine": BINARY,
    "spherical": SPHERICAL,
}
_ANNEALED_ROWS = 500
_SWEEPS = 12
_SAMPLES = 6
_QUICK_STARTS = 5


@dataclass(frozen=True)
class Clustering:
    """Clusters count from 0, largest first, and a row as near to two centres joins the earlier."""

    method: Method
    centres: np.ndarray
    labels: np.ndarray
    cost: float

    def assign(self, data: np.ndarray) -> np.ndarray:
        """The nearest centre to each row."""
        code = _CODES[self.method]
        if code < BINARY:
            return WeightedRows.of(data, code).nearest(pad(self.centres))[0]
        return WeightedRows.of(unit_rows(data), code).nearest(pad(unit_rows(self.centres)))[0]


def check_work(shape: tuple[int, ...], clusters: int, job: str) -> None:
    if shape[0] * shape[1] * clusters > MAX_WORK:
        raise InputError(
            f"{job} of {shape[0]:,} rows and {shape[1]:,} columns would take too long. "
            f"Rows × columns × the clusters made may be at most {MAX_WORK:,}."
        )


def find_clusters(data: np.ndarray, k: int, method: Method = "kmeans", seed: int = 0) -> Clustering:
    """The best `k` clusters found.

    The cost sums, over the rows, squared distance (`kmeans`), Euclidean distance (`distance`), Manhattan
    distance (`medians`) or cosine distance (`cosine`, `spherical`) to the nearest centre.
    """
    check_work(data.shape, k, f"Making {k:,} clusters")
    code = _CODES[method]
    by_angle = code >= BINARY
    # A row of zeros has no angle. It is 1 from every centre, so it has no say in where they go.
    counted = data.any(axis=1) if by_angle else slice(None)
    points = unit_rows(data[counted]) if by_angle else data
    _check_variety(points, k, by_angle)
    table = WeightedRows.of(points, code)
    centres, labels, costs = _largest_first(table, _search(table, k, np.random.default_rng(seed)))
    sizes = np.bincount(labels, minlength=k)
    if not sizes.all():
        raise TooManyClusters(
            f'k is {k}, but method "{method}" finds only {np.count_nonzero(sizes)} distinct centres for '
            "these rows. Lower k, or try another method."
        )
    centres = centres[:, : data.shape[1]]
    if not by_angle:
        return Clustering(method, centres, labels, float(costs.sum()))
    if method == "cosine":
        centres = (centres > 0).astype(float)
    else:
        centres = centres * (np.bincount(labels, np.sqrt(squared_lengths(data[counted]))) / sizes)[:, None]
    every_label = np.zeros(len(data), np.int64)
    every_label[counted] = labels
    return Clustering(method, centres, every_label, float(costs.sum()) / 2 + len(data) - len(points))


def quick_clusters(data: np.ndarray, k: int, method: Method, random: np.random.Generator) -> Clustering:
    """The best of a few plain descents, for the many fits that resampling needs. A cluster may be empty.

    The clusters are in no particular order.
    """
    code = _CODES[method]
    table = WeightedRows.of(unit_rows(data) if code >= BINARY else data, code)
    seeds = random.integers(2**31, size=_QUICK_STARTS if k > 1 else 1).tolist()
    starts = [table.spread(k, 2 + int(np.log(k)), seed) for seed in seeds]
    cost, centres = min((table.descend(start, 3e-4) for start in starts), key=lambda found: found[0])
    return Clustering(method, centres[:, : data.shape[1]], table.nearest(centres)[0], cost)


def _check_variety(points: np.ndarray, k: int, by_angle: bool) -> None:
    for rows in (points[: 2 * k], points):
        distinct = np.count_nonzero(first_copies(rows) == np.arange(len(rows)))
        if distinct >= k:
            return
    what = "directions among its non-zero rows" if by_angle else "rows"
    found = "no two" if distinct == 1 else f"only {distinct}"
    raise TooManyClusters(f"k is {k}, but the data has {found} different {what}.")


def _search(table: WeightedRows, k: int, random: np.random.Generator) -> np.ndarray:
    """The best centres found."""
    if k == 1:
        return table.descend(table.rows.mean(axis=0, keepdims=True), 0.0)[1]
    if len(table.rows) <= _ANNEALED_ROWS:
        return _settle(table, _best(_chains(table, k, random), 4, within=1e-3))
    sample_size, odds = max(2048, 64 * k), _sampling_odds(table, k, random)
    starts = _clumped_starts(table, odds, k, random)
    if len(table.rows) <= 2 * sample_size:
        found = [table.descend(start, 1e-4) for start in starts]
        return _settle(table, _best(found + _chains(table, k, random), 4, within=1e-3))
    # Chains on one sample would all be misled by the same chance gaps in it.
    samples = [_sample(table, odds, sample_size, random) for _ in range(_SAMPLES)]
    seeds = random.spawn(_SAMPLES)
    ends = parallel_map(lambda at: _chains(samples[at], k, seeds[at], _SAMPLES), range(_SAMPLES))
    starts += [centres for found in ends for _, centres in found]
    if len(table.rows) > 16 * sample_size:
        # A small sample cannot rank close contenders, so a larger one takes them on.
        larger = _sample(table, odds, 8 * sample_size, random)
        starts = _best(parallel_map(lambda start: larger.descend(start, 1e-5), starts), 6, within=0.02)
    found = parallel_map(lambda start: table.descend(start, 1e-5), starts)
    return _settle(table, _best(found, 2, within=1e-3))


def _best(found: list[tuple[float, np.ndarray]], most: int, within: float) -> list[np.ndarray]:
    """The centres of the best few distinct results, leaving out any that cost `within` more than the best."""
    ranked = sorted(found, key=lambda result: result[0])
    kept = ranked[:1]
    for result in ranked[1:]:
        if kept[-1][0] * (1 + 1e-7) < result[0] <= kept[0][0] * (1 + within):
            kept.append(result)
    return [centres for _, centres in kept[:most]]


def _settle(table: WeightedRows, starts: list[np.ndarray]) -> np.ndarray:
    """The best of the starts, once each has descended until no row moves."""

    def settled(start: np.ndarray) -> tuple[float, np.ndarray]:
        return table.descend(start, 1e-14 if table.code == DISTANCE else 0.0)

    run = parallel_map if table.rows.size > 50_000 else map
    return min(run(settled, starts), key=lambda found: found[0])[1]


def _chains(
    table: WeightedRows, k: int, random: np.random.Generator, shares: int = 1
) -> list[tuple[float, np.ndarray]]:
    """Where each of several independent searches ends. Of `shares` such calls, each runs its part."""
    work = table.tiles.size * k
    small = len(table.rows) <= _ANNEALED_ROWS
    if table.code == MEANS:
        chains, tries = (4, 8 + 2 * k) if small else (8, 4 + k // 2)
    else:
        # Without Hartigan's moves a descent stops sooner, so these methods need many more tries.
        chains, tries = (16 if small else 8), max(4 + k // 2, min(500, 10**7 // work))
    chains = -(-chains // shares)
    tries = min(tries, 1 + 10**9 // work)
    annealed = _annealed_starts(table, k, chains // 2, random) if small else []
    seeds = random.integers(2**31, size=chains).tolist()

    def chain(number: int) -> tuple[float, np.ndarray]:
        draws = 2 + int(np.log(k))
        start = annealed[number] if number < len(annealed) else table.spread(k, draws, seeds[number])
        return table.explore(start, tries, seeds[number] + 1)

    run = parallel_map if work * tries > 10**6 and shares == 1 else map
    return list(run(chain, range(chains)))


def _annealed_starts(
    table: WeightedRows, k: int, wanted: int, random: np.random.Generator
) -> list[np.ndarray]:
    count = len(table.rows)
    squared = descent.squared_distances(table.rows, table.tiles)
    partitions = random.permuted(
        np.tile(np.arange(count) % k, (max(wanted, min(32, 4000 // count)), 1)), axis=1
    )
    noise = random.exponential(size=(_SWEEPS + len(partitions), count))
    errors = [anneal(squared, k, labels, _SWEEPS, noise[run:]) for run, labels in enumerate(partitions)]
    starts = [np.empty((k, table.rows.shape[1])) for _ in range(wanted)]
    for start, run in zip(starts, np.argsort(errors, kind="stable"), strict=False):
        move_centres(table.rows, table.weights, partitions[run], MEANS, start)
    return starts


def _clumped_starts(
    table: WeightedRows, odds: np.ndarray, k: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Starts from a long search over small clumps of rows.

    With more natural groups than clusters, the best answer may be several whole groups away from a good
    one. Moving one row at a time does not get there, and moving clumps is cheap.
    """
    if table.code != MEANS or 4 * k > descent.TILE:
        return []
    means = _sample(table, odds, descent.TILE, random).rows
    sizes = move_centres(table.rows, table.weights, table.nearest(means)[0], table.code, means)
    if np.count_nonzero(sizes) <= k:
        return []
    clumps = WeightedRows.of(means[sizes > 0], table.code, sizes[sizes > 0])
    seeds = random.integers(2**31, size=4).tolist()
    return _best([clumps.explore(clumps.spread(k, 2, seed), 15 * k, seed + 1) for seed in seeds], 3, 0.02)


def _sampling_odds(table: WeightedRows, k: int, random: np.random.Generator) -> np.ndarray:
    """Odds that favour far rows and small groups, which a plain sample would miss."""
    labels, costs = table.nearest(table.spread(k, 1, int(random.integers(2**31))))
    by_group = 1 / np.bincount(labels)[labels]
    odds = 1 / len(costs) + by_group / k / 2 + (costs / costs.sum() if costs.any() else 0)
    return odds / odds.sum()


def _sample(table: WeightedRows, odds: np.ndarray, size: int, random: np.random.Generator) -> WeightedRows:
    """Evenly spaced draws along the odds, weighted so that costs estimate the whole table's."""
    marks = (np.arange(size) + random.random(size)) / size
    drawn, times = np.unique(np.searchsorted(np.cumsum(odds[:-1]), marks), return_counts=True)
    return WeightedRows.of(table.rows[drawn], table.code, times / (size * odds[drawn]))


def _largest_first(table: WeightedRows, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Renumbering hands tied rows to the larger cluster, which can change the order again."""
    for _ in range(len(centres)):
        labels, costs = table.nearest(centres)
        first_rows = np.full(len(centres), len(labels))
        np.minimum.at(first_rows, labels, np.arange(len(labels)))
        order = np.lexsort((first_rows, -np.bincount(labels, minlength=len(centres))))
        if (order == np.arange(len(centres))).all():
            return centres, labels, costs
        centres = centres[order]
    return centres, *table.nearest(centres)


def warm_up() -> None:
    data = np.random.default_rng(0).random((1200, 2))
    find_clusters(data, 2)
    for method in METRIC_OF:
        find_clusters(data[:6], 2, method)
