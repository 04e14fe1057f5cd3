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
    move_to_middles,
)
from datasmart_xl.analytics.clusters.rows import WeightedRows, pad
from datasmart_xl.analytics.distances import first_copies, squared_lengths, unit_rows
from datasmart_xl.analytics.threads import one_blas_thread, parallel_map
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
_MANY_ROWS = 20_000
_BORDER_SHARE = 0.15
_MOST_ROUNDS = 50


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


def _check_variety(points: np.ndarray, k: int, by_angle: bool) -> None:
    for rows in (points[: 2 * k], points):
        distinct = np.count_nonzero(first_copies(rows) == np.arange(len(rows)))
        if distinct >= k:
            return
    what = "directions among its non-zero rows" if by_angle else "rows"
    found = "no two" if distinct == 1 else f"only {distinct}"
    raise TooManyClusters(f"k is {k}, but the data has {found} different {what}.")


def _search(table: WeightedRows, k: int, random: np.random.Generator) -> np.ndarray:
    if k == 1:
        return table.descend(table.rows.mean(axis=0, keepdims=True), 0.0)[1]
    if len(table.rows) <= _ANNEALED_ROWS:
        return _settle(table, _best(_chains(table, k, random), 4, within=1e-3))
    sample_size, odds = max(2048, 64 * k), _sampling_odds(table, k, random)
    if len(table.rows) <= 2 * sample_size:
        found = [table.descend(start, 1e-4) for start in _clumped_starts(table, odds, k, random)]
        return _settle(table, _best(found + _chains(table, k, random), 4, within=1e-3))
    # Chains on one sample would all be misled by the same chance gaps in it.
    samples = [_sample(table, odds, sample_size, random) for _ in range(_SAMPLES)]
    seeds = random.spawn(_SAMPLES)
    ends = parallel_map(lambda at: _chains(samples[at], k, seeds[at], _SAMPLES), range(_SAMPLES))
    starts = [centres for found in ends for _, centres in found]
    # Where the groups already explain nearly all the variation, finer gains are not worth the passes.
    total = samples[0].descend(starts[0][:1], 1e-3)[0]
    explained = min(total / max(ends[0][0][0], 1e-300), 10)
    tolerance, is_cloud = 1e-5 * explained**2, explained < 2
    if len(table.rows) <= 16 * sample_size:
        starts += _clumped_starts(table, odds, k, random)
    else:
        # A small sample cannot rank close contenders, so a larger one takes them on.
        larger = _sample(table, odds, 8 * sample_size, random)
        starts += _clumped_starts(larger, np.full(len(larger.rows), 1 / len(larger.rows)), k, random)
        found = parallel_map(lambda start: larger.descend(start, tolerance), starts)
        starts = _best(found, len(found), within=0.02)
        if table.code == MEANS and not is_cloud:
            starts = _without_near_copies(starts, 0.01 * found[0][0] / len(table.rows))
        contenders, starts = starts, starts[: 8 if is_cloud else 3]
        if table.code == MEANS and max(starts[0].shape) <= descent.TILE:
            if is_cloud and _has_tails(larger, starts[0]):
                return _settle(table, _recombined(table, contenders, random))
            # In one cloud most starts gain by it; among groups, the best start's copy is enough.
            kept, pressed = (starts[:2], starts[2:]) if is_cloud else (starts, starts[:1])
            starts = kept + parallel_map(lambda start: _flattened(table, start), pressed)
    found = parallel_map(lambda start: table.descend(start, tolerance), starts)
    return _settle(table, _best(found, 2 if is_cloud or table.code != MEANS else 1, within=1e-3))


def _has_tails(table: WeightedRows, centres: np.ndarray) -> bool:
    """Whether centres sit out in long tails, as with money. A round cloud loses little if it is pressed."""
    return table.cost(_flattened(table, centres)) > 1.06 * table.cost(centres)


def _recombined(
    table: WeightedRows, contenders: list[np.ndarray], random: np.random.Generator
) -> list[np.ndarray]:
    """The best mixtures of several answers, which differ in the tails that they give a centre to.

    Tails are too alike for a sample to rank. So rows that every answer keeps together go as one, which leaves
    few enough to search, and keeps costs exact.
    """
    # A hash of each row's clusters. It may wrap around.
    histories = np.zeros(len(table.rows), np.int64)
    for labels in parallel_map(lambda centres: table.nearest(centres)[0], contenders):
        histories = histories * 1_000_003 + labels
    cores = np.unique(histories, return_inverse=True)[1]
    middles = np.empty((cores.max() + 1, table.rows.shape[1]))
    merged = WeightedRows.of(
        middles, MEANS, move_to_middles(table.rows, table.weights, cores, MEANS, middles)
    )
    starts = _best([merged.descend(start, 1e-5) for start in contenders], 2, within=0.02)
    tries = min(8 * len(starts[0]), 2 * len(table.rows) // len(middles))
    chains = zip(starts, random.integers(2**31, size=2).tolist(), strict=False)
    return _best(
        parallel_map(lambda chain: merged.explore(chain[0], tries, chain[1]), chains), 2, within=1e-3
    )


@one_blas_thread()
def _flattened(table: WeightedRows, centres: np.ndarray) -> np.ndarray:
    """Where m centres share one cloud of rows, presses them into its m - 1 widest directions.

    The best centres lie there (Ding and He, 2004). A sample misjudges those directions, and a descent
    turns towards them only slowly.
    """
    labels, costs = table.nearest(centres)
    k, width = centres.shape
    spreads = np.bincount(labels, costs, k) / np.maximum(np.bincount(labels, minlength=k), 1)
    overlap = ((centres[:, None] - centres) ** 2).sum(axis=2) <= spreads[:, None] + spreads
    clouds = np.linalg.matrix_power(overlap, k).argmax(axis=1)
    pressed = centres.copy()
    for cloud in np.unique(clouds):
        sharing = clouds == cloud
        count = np.count_nonzero(sharing)
        if 1 < count <= width < np.count_nonzero(inside := sharing[labels]):
            rows = table.rows.compress(inside, axis=0)
            middle = centres[sharing].mean(axis=0)
            rows -= middle
            directions = np.linalg.eigh(rows.T @ rows)[1][:, 1 - count :]
            pressed[sharing] = middle + (centres[sharing] - middle) @ directions @ directions.T
    return pressed


def _best(found: list[tuple[float, np.ndarray]], most: int, within: float) -> list[np.ndarray]:
    """The centres of the best few distinct results, leaving out any that cost `within` more than the best."""
    ranked = sorted(found, key=lambda result: result[0])
    kept = ranked[:1]
    for result in ranked[1:]:
        if kept[-1][0] * (1 + 1e-7) < result[0] <= kept[0][0] * (1 + within):
            kept.append(result)
    return [centres for _, centres in kept[:most]]


def _without_near_copies(starts: list[np.ndarray], squared_gap: float) -> list[np.ndarray]:
    """Several descents to the same place would otherwise crowd out a different answer."""
    kept: list[np.ndarray] = []
    for start in starts:
        if all(
            max(squared_lengths(other - centre).min() for centre in start) > squared_gap for other in kept
        ):
            kept.append(start)
    return kept


def _settle(table: WeightedRows, starts: list[np.ndarray]) -> np.ndarray:
    def settled(start: np.ndarray) -> tuple[float, np.ndarray]:
        if table.code == MEANS and len(table.rows) > _MANY_ROWS:
            start = _settle_borders(table, start)
        return table.descend(start, 1e-14 if table.code == DISTANCE else 0.0)

    run = parallel_map if table.rows.size > 50_000 else map
    return min(run(settled, starts), key=lambda found: found[0])[1]


def _settle_borders(table: WeightedRows, centres: np.ndarray) -> np.ndarray:
    """The last hundreds of passes move only rows near a border, so each cluster's other rows go as one."""
    k, count = len(centres), len(table.rows)
    before = np.full(count, -1)
    for _ in range(_MOST_ROUNDS):
        labels, margins = np.empty(count, np.int64), np.empty(count)
        descent.margins(table.tiles, centres, labels, margins)
        if (labels == before).all():
            break
        near = np.flatnonzero(margins < np.quantile(margins[::31], _BORDER_SHARE))
        weights, cores = table.weights.copy(), centres.copy()
        weights[near] = 0
        sizes = move_to_middles(table.rows, weights, labels, table.code, cores)
        rows = np.vstack([table.rows.take(near, axis=0), cores[sizes > 0]])
        if len(rows) <= k:
            break
        border = WeightedRows.of(rows, table.code, np.append(table.weights[near], sizes[sizes > 0]))
        centres = border.descend(centres, 0.0)[1]
        before = labels
        before[near] = border.nearest(centres)[0][: len(near)]
    return centres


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
        move_to_middles(table.rows, table.weights, partitions[run], MEANS, start)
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
    middles = _sample(table, odds, descent.TILE, random).rows
    sizes = move_to_middles(table.rows, table.weights, table.nearest(middles)[0], table.code, middles)
    if np.count_nonzero(sizes) <= k:
        return []
    clumps = WeightedRows.of(middles[sizes > 0], table.code, sizes[sizes > 0])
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
    _settle_borders(WeightedRows.of(data, MEANS), pad(find_clusters(data, 2).centres))
    for method in METRIC_OF:
        find_clusters(data[:6], 2, method)
