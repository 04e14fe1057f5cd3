"""Compiled local search for centres: descend to a local best, disturb it, and descend again.

Rows come twice: as they are, and in tiles that hold each column's values side by side, so that the
processor measures many rows at once without reordering any sum. For the two angle methods, rows and
centres have length 1, which makes cosine distance half the squared Euclidean one.
"""

from typing import Any, Literal

import numpy as np

from datasmart_xl.analytics.clusters.centres import (
    DISTANCE,
    MEANS,
    MEDIANS,
    fill_empty,
    move_centres,
    move_to_means,
    move_to_medians,
    step_to_geometric_medians,
    totals,
)
from datasmart_xl.analytics.compiled import brief_kernel, kernel, outer_loop
from datasmart_xl.analytics.random_draws import RandomState, random_below, random_share

# Loops take their length from an array, not from this: unrolled, they compile twice as slowly for no gain.
TILE = 128
# Columns are padded with zeros to a multiple of this.
STRIDE = 4
# A plain int would have numba compile each kernel that receives it once more, for that one value.
_MEANS: Any = np.int64(MEANS)
_PASSES = 100


@kernel
def measure(tile: np.ndarray, centres: np.ndarray, method: int, gaps: np.ndarray) -> None:
    """Fills `gaps[centre, row]`: Manhattan distance for medians, otherwise squared Euclidean."""
    for c in range(centres.shape[0]):
        for p in range(gaps.shape[1]):
            gaps[c, p] = 0.0
        for j in range(0, centres.shape[1], STRIDE):
            w, x, y, z = centres[c, j], centres[c, j + 1], centres[c, j + 2], centres[c, j + 3]
            if method == MEDIANS:
                for p in range(gaps.shape[1]):
                    first = abs(tile[j, p] - w) + abs(tile[j + 1, p] - x)
                    gaps[c, p] += first + (abs(tile[j + 2, p] - y) + abs(tile[j + 3, p] - z))
            else:
                for p in range(gaps.shape[1]):
                    first = (tile[j, p] - w) ** 2 + (tile[j + 1, p] - x) ** 2
                    gaps[c, p] += first + ((tile[j + 2, p] - y) ** 2 + (tile[j + 3, p] - z) ** 2)


@kernel
def assign(
    tiles: np.ndarray, centres: np.ndarray, method: int, labels: np.ndarray, costs: np.ndarray
) -> None:
    """Each row's nearest centre, the first on a tie, and what the row costs there."""
    gaps = np.empty((centres.shape[0], TILE))
    least, nearest = np.empty(TILE), np.empty(TILE, np.int64)
    for t in range(tiles.shape[0]):
        measure(tiles[t], centres, method, gaps)
        for p in range(gaps.shape[1]):
            least[p], nearest[p] = gaps[0, p], 0
        for c in range(1, centres.shape[0]):
            for p in range(gaps.shape[1]):
                nearer = gaps[c, p] < least[p] * (1 - 1e-12)
                least[p] = gaps[c, p] if nearer else least[p]
                nearest[p] = c if nearer else nearest[p]
        for p in range(min(TILE, len(labels) - t * TILE)):
            labels[t * TILE + p] = nearest[p]
            costs[t * TILE + p] = np.sqrt(least[p]) if method == DISTANCE else least[p]


def squared_distances(rows: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """Between every two rows of a small table."""
    gaps = np.empty((len(tiles), len(rows), TILE))
    for tile, own in zip(tiles, gaps, strict=True):
        measure(tile, rows, MEANS, own)
    return np.ascontiguousarray(np.hstack(list(gaps))[:, : len(rows)])


@kernel
def _squared_gap(rows: np.ndarray, i: int, centres: np.ndarray, c: int) -> float:
    w = x = y = z = 0.0
    for j in range(0, rows.shape[1], STRIDE):
        w += (rows[i, j] - centres[c, j]) ** 2
        x += (rows[i, j + 1] - centres[c, j + 1]) ** 2
        y += (rows[i, j + 2] - centres[c, j + 2]) ** 2
        z += (rows[i, j + 3] - centres[c, j + 3]) ** 2
    return (w + x) + (y + z)


@kernel
def _transfer_rows(
    rows: np.ndarray,
    tiles: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    centres: np.ndarray,
    least_gain: float,
    max_passes: int,
) -> None:
    """Hartigan's method, which counts how a row's move shifts both means, until a pass gains too little."""
    fill_empty(rows, labels, costs, centres)
    sizes = move_to_means(rows, weights, labels, centres)
    gaps = np.empty((centres.shape[0], TILE))
    weight, least, target = np.ones(TILE), np.empty(TILE), np.empty(TILE, np.int64)
    for _ in range(max_passes):
        gain = 0.0
        for t in range(tiles.shape[0]):
            measure(tiles[t], centres, _MEANS, gaps)
            start = t * TILE
            filled = min(TILE, len(labels) - start)
            for p in range(filled):
                own, weight[p] = labels[start + p], weights[start + p]
                least[p], target[p] = gaps[own, p] * sizes[own] / (sizes[own] - weight[p]), own
                gaps[own, p] = np.inf
            for c in range(centres.shape[0]):
                size = sizes[c]
                for p in range(gaps.shape[1]):
                    joining = gaps[c, p] * size / (size + weight[p])
                    nearer = joining < least[p]
                    least[p] = joining if nearer else least[p]
                    target[p] = c if nearer else target[p]
            for p in range(filled):
                i, old, new = start + p, labels[start + p], target[p]
                if new == old or sizes[old] < weight[p] * (1 + 1e-6):
                    continue
                # Earlier moves in this tile have shifted the means, so measure again.
                left, joined = sizes[old] - weight[p], sizes[new] + weight[p]
                saved = _squared_gap(rows, i, centres, old) * sizes[old] / left
                spent = _squared_gap(rows, i, centres, new) * sizes[new] / joined
                if spent < saved * (1 - 1e-10):
                    gain += weight[p] * (saved - spent)
                    push, pull = weight[p] / left, weight[p] / joined
                    for j in range(rows.shape[1]):
                        centres[old, j] -= (rows[i, j] - centres[old, j]) * push
                    for j in range(rows.shape[1]):
                        centres[new, j] += (rows[i, j] - centres[new, j]) * pull
                    labels[i], sizes[old], sizes[new] = new, left, joined
        if gain <= least_gain:
            return


@brief_kernel
def weighted_sum(weights: np.ndarray, costs: np.ndarray) -> float:
    total = 0.0
    for i in range(len(costs)):
        total += weights[i] * costs[i]
    return total


@kernel
def _accelerated_lloyd(
    rows: np.ndarray,
    tiles: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    centres: np.ndarray,
    tolerance: float,
) -> None:
    """Lloyd's passes with Nesterov's momentum. In a large cloud with no gaps, plain passes only creep."""
    k, width = centres.shape
    sums, sizes = totals(rows, weights, labels, k)
    means, counted = centres.copy(), labels.copy()
    cost, run = weighted_sum(weights, costs), 0
    for _ in range(500):
        momentum = run / (run + 3)
        for c in range(k):
            for j in range(width if sizes[c] > 1e-6 else 0):
                mean = sums[c, j] / sizes[c]
                centres[c, j], means[c, j] = mean + momentum * (mean - means[c, j]), mean
        assign(tiles, centres, _MEANS, labels, costs)
        before, cost = cost, weighted_sum(weights, costs)
        if before - cost <= tolerance * cost and (run == 0 or cost <= before):
            return
        run = run + 1 if cost < before else 0
        for i in range(len(labels)):
            old, new = counted[i], labels[i]
            if old != new:
                counted[i], sizes[old], sizes[new] = new, sizes[old] - weights[i], sizes[new] + weights[i]
                for j in range(width):
                    sums[old, j] -= weights[i] * rows[i, j]
                    sums[new, j] += weights[i] * rows[i, j]


@outer_loop
def descend(
    rows: np.ndarray,
    tiles: np.ndarray,
    weights: np.ndarray,
    ranked: np.ndarray,
    method: int,
    by_transfers: Literal[True] | None,
    centres: np.ndarray,
    tolerance: float,
    max_passes: int,
) -> tuple[float, np.ndarray, np.ndarray]:
    """Improves `centres` until a pass gains no more than `tolerance` of the cost.

    Returns the cost, the labels and each row's cost. `by_transfers` is for means only. Otherwise it is
    `None`, which numba can tell from its type, and so it does not compile that branch.
    """
    labels, costs = np.empty(len(rows), np.int64), np.empty(len(rows))
    assign(tiles, centres, method, labels, costs)
    cost = weighted_sum(weights, costs)
    if by_transfers is not None:
        if len(rows) > 500 * len(centres):
            _accelerated_lloyd(rows, tiles, weights, labels, costs, centres, tolerance)
        _transfer_rows(rows, tiles, weights, labels, costs, centres, tolerance * cost, max_passes)
        assign(tiles, centres, method, labels, costs)
        return weighted_sum(weights, costs), labels, costs
    for done in range(max_passes):
        fill_empty(rows, labels, costs, centres)
        if method == DISTANCE:
            step_to_geometric_medians(rows, weights, labels, costs, centres)
        elif method == MEDIANS:
            move_to_medians(rows, weights, ranked, labels, centres)
        else:
            move_centres(rows, weights, labels, method, centres)
        assign(tiles, centres, method, labels, costs)
        before, cost = cost, weighted_sum(weights, costs)
        # A start need not be a centre of the method's kind, so the first pass may raise the cost.
        if done > 0 and before - cost <= tolerance * cost:
            break
    return cost, labels, costs


@kernel
def _draw(weights: np.ndarray, costs: np.ndarray, state: RandomState) -> int:
    """A row, with odds in proportion to its share of the cost."""
    remaining = random_share(state) * weighted_sum(weights, costs)
    for i in range(len(costs)):
        remaining -= weights[i] * costs[i]
        if remaining < 0:
            return i
    return len(costs) - 1


@kernel
def spread_centres(
    rows: np.ndarray,
    tiles: np.ndarray,
    weights: np.ndarray,
    method: int,
    k: int,
    draws: int,
    state: RandomState,
) -> np.ndarray:
    """A k-means++ start, each centre the best of `draws`."""
    centres = np.empty((k, rows.shape[1]))
    labels, costs = np.empty(len(rows), np.int64), np.ones(len(rows))
    trial, kept = np.empty(len(rows)), np.empty(len(rows))
    for c in range(k):
        least = np.inf
        for _ in range(draws):
            row = _draw(weights, costs, state)
            assign(tiles, rows[row : row + 1], method, labels, trial)
            for i in range(len(rows) if c else 0):
                trial[i] = min(trial[i], costs[i])
            cost = weighted_sum(weights, trial)
            if cost < least:
                least, kept, trial = cost, trial, kept
                for j in range(rows.shape[1]):
                    centres[c, j] = rows[row, j]
        costs, kept = kept, costs
    return centres


@brief_kernel
def _disturb(
    rows: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    centres: np.ndarray,
    state: RandomState,
) -> tuple[bool, float]:
    """Moves one centre to a row, or shuffles some labels. Says if it shuffled, and draws the next noise."""
    k, shuffles = centres.shape[0], random_share(state) >= 0.5
    if shuffles:
        share = 0.6 * random_share(state)
        for i in range(len(rows)):
            if random_share(state) < share:
                labels[i] = random_below(state, k)
    else:
        moved, row = random_below(state, k), _draw(weights, costs, state)
        for j in range(rows.shape[1]):
            centres[moved, j] = rows[row, j]
    return shuffles, -np.log(1 - random_share(state))


def explore(
    rows: np.ndarray,
    tiles: np.ndarray,
    weights: np.ndarray,
    ranked: np.ndarray,
    method: int,
    by_transfers: Literal[True] | None,
    centres: np.ndarray,
    tries: int,
    tolerance: float,
    heat: float,
    state: RandomState,
) -> tuple[float, np.ndarray]:
    """The best cost and centres seen over `tries` disturbances, each followed by a descent.

    A result that is worse by about `heat` times one row's cost still becomes the next starting point.
    """
    cost, labels, costs = descend(
        rows, tiles, weights, ranked, method, by_transfers, centres, tolerance, _PASSES
    )
    best_cost, best = cost, centres
    for _ in range(tries):
        trial, shuffled = centres.copy(), labels.copy()
        shuffles, noise = _disturb(rows, weights, shuffled, costs, trial, state)
        if shuffles:
            move_centres(rows, weights, shuffled, method, trial)
        found = descend(rows, tiles, weights, ranked, method, by_transfers, trial, tolerance, _PASSES)
        if found[0] < cost * (1 + heat / len(rows) * noise):
            centres, (cost, labels, costs) = trial, found
        if cost < best_cost:
            best_cost, best = cost, centres
    return best_cost, best


# Worth its compiling only for the methods that make thousands of short tries.
explore_compiled = kernel(explore)
