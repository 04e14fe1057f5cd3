"""Exact nearest neighbours, without ever holding all n × n distances.

Distances that agree to nine digits are tied, and a tie goes to the earlier row, so the answer does not
depend on rounding or on which search was used.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from datasmart_xl.analytics.distances import (
    Metric,
    Space,
    check_comparisons,
    coordinates,
    first_copies,
    squared_gaps,
)
from datasmart_xl.analytics.threads import chunks, one_blas_thread, parallel_map
from datasmart_xl.errors import InputError

MAX_NEIGHBOURS = 30_000_000

_TIE = 2.0**-29
_SMALL = 1_000
_TREE_ROWS = 4_000
_BLOCK_CELLS = 2**20

Found = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Neighbours:
    """Both are n × k, nearest first. A row is never its own neighbour."""

    index: np.ndarray
    distance: np.ndarray


@one_blas_thread()
def nearest_neighbours(data: np.ndarray, k: int, metric: Metric = "euclidean") -> Neighbours:
    """The `k` nearest other rows of each row, for 1 <= k < n."""
    if len(data) * k > MAX_NEIGHBOURS:
        raise InputError(
            f"k is {k:,}, which is too many neighbours for {len(data):,} rows. "
            f"Use {MAX_NEIGHBOURS // len(data):,} or fewer."
        )
    points = coordinates(data, metric)
    if len(points) <= _SMALL:
        return Neighbours(*_search(points, k, metric))
    # Copies of a row after the first k + 1 are nobody's neighbours, and have the neighbours of the last
    # of those. Leaving them out keeps the search from going quadratic on repetitive data.
    stand_in = _stand_ins(first_copies(points), k)
    searched = stand_in == np.arange(len(points))
    if searched.all():
        return Neighbours(*_search(points, k, metric))
    index, distance = _search(points[searched], k, metric)
    place = (np.cumsum(searched) - 1)[stand_in]
    return Neighbours(np.flatnonzero(searched)[index][place], distance[place])


def _stand_ins(first_copy: np.ndarray, k: int) -> np.ndarray:
    order = np.argsort(first_copy, kind="stable")
    grouped = first_copy[order]
    stand_in = np.empty_like(order)
    stand_in[order] = order[np.minimum(np.arange(len(order)), np.searchsorted(grouped, grouped) + k)]
    return stand_in


def _search(points: np.ndarray, k: int, metric: Metric) -> Found:
    count, width = points.shape
    by_product = metric in ("euclidean", "cosine")
    # A tree needs exponentially more rows to pay off as columns are added.
    tree_pays = count > (4**width // 2 if by_product else 2**width)
    if count > _TREE_ROWS and tree_pays and (by_product or metric == "manhattan"):
        index, distance = _search_tree(points, k, metric == "manhattan")
        return index, distance**2 / 2 if metric == "cosine" else distance
    check_comparisons(points.shape, metric)
    space = Space.of(points, metric)
    if count <= _SMALL:
        return _joined([_search_block(space, rows, k) for rows in chunks(count, 2**16 // count)])
    blocks = chunks(count, max(32, _BLOCK_CELLS // count))
    if by_product:
        screen = _Screen(space)
        return _joined(parallel_map(lambda rows: screen.search(rows, k), blocks))
    return _joined(parallel_map(lambda rows: _search_block(space, rows, k), blocks))


def _search_tree(points: np.ndarray, k: int, manhattan: bool) -> Found:
    """By scipy's k-d tree. A row whose kth neighbour ties with the last one found is asked for more."""
    from scipy.spatial import KDTree

    tree = KDTree(points, leafsize=32)
    index, distance = np.empty((len(points), k), np.int64), np.empty((len(points), k))

    def search(rows: np.ndarray, asked: int) -> np.ndarray:
        """Fills in these rows, and returns those that are still tied."""
        gaps, found = tree.query(points[rows], asked, p=1 if manhattan else 2)
        tied = (gaps[:, -1] <= gaps[:, k] * (1 + _TIE)) & (asked < len(points))
        ranks = np.where(found == rows[:, None], np.iinfo(np.int64).max, _ranks(gaps, found))
        nearest = np.argsort(ranks, axis=1)[:, :k]
        index[rows], distance[rows] = (np.take_along_axis(part, nearest, 1) for part in (found, gaps))
        return rows[tied]

    # In the tree's own order, each query walks much the same nodes as the last.
    rows, asked = tree.indices, min(k + 2, len(points))
    while len(rows):
        blocks = [rows[part] for part in chunks(len(rows), max(1, 2**16 // asked))]
        rows = np.concatenate(parallel_map(partial(search, asked=asked), blocks))
        asked = min(2 * asked, len(points))
    return index, distance


def _ranks(distance: np.ndarray, position: np.ndarray) -> np.ndarray:
    """One key that sorts by distance and then by position, since a float's bits rise with its value."""
    return (distance.view(np.int64) + 2**22) >> 23 << 22 | position


def _joined(parts: list[Found]) -> Found:
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def _nearest_of_pairs(row: np.ndarray, column: np.ndarray, distance: np.ndarray, k: int) -> Found:
    """The first k of each row's candidates, by distance and then by position. They come row by row."""
    counts = np.bincount(row)
    ranks = np.full((len(counts), counts.max()), np.iinfo(np.int64).max)
    ranks[np.arange(counts.max()) < counts[:, None]] = _ranks(distance, column)
    chosen = np.argsort(ranks, axis=1)[:, :k] + (np.cumsum(counts) - counts)[:, None]
    return column.take(chosen), distance.take(chosen)


def _search_block(space: Space, rows: slice, k: int) -> Found:
    distances = space.between(rows)
    np.fill_diagonal(distances[:, rows], np.inf)
    reach = np.partition(distances, k - 1, axis=1)[:, k - 1 : k] * (1 + _TIE)
    close = np.flatnonzero(distances <= reach)
    return _nearest_of_pairs(*np.divmod(close, len(space)), distances.take(close), k)


class _Screen:
    """Rules out nearly all pairs in single precision, and measures the rest exactly.

    The points are dealt into lanes. The kth least of the lanes' minima is at least the kth least
    distance, so only the few lanes whose minimum is within it need a second look.
    """

    DEPTH = 32

    def __init__(self, space: Space) -> None:
        self.space = space
        self.lanes = -(-len(space) // self.DEPTH)
        # Scaled so that the longest point has length 1, nothing overflows. Spare places are out of reach.
        shrink = space.squares.max() ** -0.5 if space.squares.any() else 1.0
        scale = np.full(space.points.shape[1], shrink)
        self.left = (space.left * np.r_[scale, 1, shrink**2]).astype(np.float32)
        right = np.zeros((self.DEPTH * self.lanes, len(scale) + 2), np.float32)
        right[: len(space)], right[len(space) :, -2] = space.right * np.r_[scale, shrink**2, 1], 1e30
        self.right = np.ascontiguousarray(right.reshape(self.DEPTH, self.lanes, -1).transpose(0, 2, 1))
        self.error = np.float32((space.left.shape[1] + 4) * 2.0**-22)

    def search(self, rows: slice, k: int) -> Found:
        if 2 * k > self.lanes:
            return _search_block(self.space, rows, k)
        rough = self.left[rows] @ self.right
        own = np.arange(rows.start, rows.stop)
        rough[own // self.lanes, own - rows.start, own % self.lanes] = np.inf
        minima = rough.min(axis=0)
        reach = np.partition(minima, k - 1, axis=1)[:, k - 1]
        # Rounding grows with both points' lengths, and a near point is not much longer than this one.
        reach += self.error * (3 * self.left[rows, -1] + 2 * np.abs(reach)) + np.float32(1e-30)
        close = np.flatnonzero(minima <= reach[:, None])
        row, lane = np.divmod(close, self.lanes)
        within = rough.reshape(self.DEPTH, -1).take(close, axis=1) <= reach[row]
        pair, depth = np.divmod(np.flatnonzero(within.T), self.DEPTH)
        if len(pair) > max(rough.size // 32, 4 * k * len(own)):
            return _search_block(self.space, rows, k)
        row, column = row[pair], depth * self.lanes + lane[pair]
        squared = squared_gaps(self.space.points[rows], row, self.space.points, column)
        return _nearest_of_pairs(row, column, self.space.from_squared(squared), k)
