"""Random forests: the trees of scikit-learn's defaults, kept in a fifth of its memory.

Trees are grown in batches and packed into flat arrays, so that a large forest still fits the model cache and
one row is scored in microseconds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from datasmart_xl.analytics.compiled import kernel
from datasmart_xl.analytics.predict.trees import SEED_LIMIT, Grower, Tree
from datasmart_xl.analytics.progress import report_step
from datasmart_xl.analytics.threads import CORES, chunks, parallel_map
from datasmart_xl.errors import InputError

MOST_BYTES = 2 * 2**30
_ROWS_A_BATCH = 1_500_000  # summed over its trees
# Below this many cells, threads spend longer waiting for the interpreter than they save.
_CELLS_WORTH_THREADS = 30_000
_SMALL_SPAN = 1e-4


class Grove(NamedTuple):
    """Trees end to end. A row goes to the next node if it is at most the threshold, and otherwise to `jumps`.

    A leaf has a negative column, and its jump is a row of `leaves`.
    """

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    jumps: np.ndarray
    leaves: np.ndarray


@dataclass(frozen=True)
class Forest:
    groves: list[Grove]
    importances: np.ndarray
    origin: np.ndarray
    scale: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        """One column: a quantity, or the second label's probability. With more labels, a column for each."""
        cells = np.ascontiguousarray((x - self.origin) * self.scale, np.float32)
        totals = np.zeros((len(x), self.groves[0].leaves.shape[1]))

        def score(rows: slice) -> None:
            for grove in self.groves:
                _add_leaves(*grove, cells[rows], totals[rows])

        parallel_map(score, chunks(len(x), 4096))
        return totals / sum(len(grove.roots) for grove in self.groves)


def grow_forest(
    x: np.ndarray, y: np.ndarray, count: int, seed: int, labels: int = 0, groups: np.ndarray | None = None
) -> Forest:
    """`y` numbers each row's label from 0 when there are `labels` of them, and is a quantity otherwise.

    A column's importance is the impurity that it removes. Given `groups`, a number for each column, the
    importances are the groups': the rise in squared error when one is shuffled among the rows that a tree
    did not see (Breiman, 2001).
    """
    outputs = labels if labels > 2 else 1
    # A full tree has a leaf for up to 63% of the rows, or about a quarter of them with two noisy labels.
    tree_bytes = len(y) * (0.25 if labels == 2 else 0.63) * (20 + 8 * outputs)
    if count * tree_bytes > MOST_BYTES:
        raise InputError(
            f"{count:,} trees on {len(y):,} rows could take over {MOST_BYTES >> 30} GB of memory. "
            f"Ask for {int(MOST_BYTES // tree_bytes):,} trees or fewer."
        )
    # Trees compare in single precision, which would blur a column of large, close values such as timestamps.
    least, spans = x.min(axis=0), np.ptp(x, axis=0)
    origin = np.where(np.abs(least) > 100 * spans, least, 0)
    # Nor do they cut between values within 1E-07, which in small units may be all of a column.
    scale = np.where(spans < _SMALL_SPAN, np.ldexp(1.0, -np.frexp(spans)[1].clip(-500)), 1)
    cells = np.ascontiguousarray((x - origin) * scale, np.float32)
    if not np.isfinite(cells).all():
        raise InputError("A forest cannot use numbers beyond 3E+38. Put that column in larger units.")
    grower = Grower.of(cells, y, outputs, labels > 0)
    # One generator for all batches gives the trees that a single fit would.
    random, shuffler = np.random.RandomState(seed), np.random.default_rng(seed)
    groves, importances = [], np.zeros(x.shape[1] if groups is None else groups.max() + 1)
    for batch in chunks(count, CORES * (1 + _ROWS_A_BATCH // (len(y) * outputs * CORES))):
        report_step("Growing a forest", batch.start / count)
        trees = _grown(grower, batch.stop - batch.start, random)
        groves.append(_pack(trees))
        if groups is None:
            gains = [tree.gains / (tree.gains.sum() or 1) for tree in trees]
        else:
            gains = _shuffling_losses(groves[-1], trees, cells, y, groups, shuffler)
        importances = sum(gains, importances)
        del trees
    importances = np.maximum(importances, 0)
    return Forest(groves, importances / (importances.sum() or 1), origin, scale)


def warm_up() -> None:
    x = np.array([[0.0], [1.0]])
    grow_forest(x, x[:, 0], 1, 0, groups=np.arange(1)).predict(x)


def _grown(grower: Grower, count: int, random: np.random.RandomState) -> list[Tree]:
    seeds = random.randint(SEED_LIMIT, size=count).tolist()
    parts = chunks(count, 1 + _CELLS_WORTH_THREADS * 10 // grower.ranks.size)
    grown = parallel_map(lambda part: list(map(grower.grow, seeds[part])), parts)
    return [tree for part in grown for tree in part]


def _shuffling_losses(
    grove: Grove,
    trees: list[Tree],
    cells: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    shuffler: np.random.Generator,
) -> list[np.ndarray]:
    outputs = grove.leaves.shape[1]
    truth = (y[:, None] == np.arange(outputs) if outputs > 1 else y[:, None]).astype(np.float64, order="C")
    unseen = [shuffler.permutation(np.flatnonzero(tree.draws == 0)) for tree in trees]
    numbered = groups.astype(np.int64)

    def measure(tree: int) -> np.ndarray:
        losses = np.zeros(numbered.max() + 1)
        _add_losses(grove.roots[tree], *grove[1:], cells, truth, unseen[tree], numbered, losses)
        return losses

    return parallel_map(measure, range(len(unseen)))


def _pack(trees: list[Tree]) -> Grove:
    sizes = [len(tree.columns) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    columns = np.concatenate([tree.columns for tree in trees], dtype=np.int16)
    exact = np.concatenate([tree.thresholds for tree in trees])
    # Rounded down, a threshold splits single-precision cells just as the exact one does.
    thresholds = exact.astype(np.float32)
    np.nextafter(thresholds, -np.inf, out=thresholds, where=thresholds > exact)
    jumps = np.concatenate([tree.right_children for tree in trees], dtype=np.int32)
    jumps += np.repeat(roots.astype(np.int32), sizes)
    leaves = np.concatenate([tree.leaves for tree in trees])
    jumps[columns < 0] = np.arange(len(leaves))
    return Grove(roots, columns, thresholds, jumps, leaves)


@kernel
def _add_leaves(
    roots: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    jumps: np.ndarray,
    leaves: np.ndarray,
    cells: np.ndarray,
    totals: np.ndarray,
) -> None:
    for root in roots:
        for row in range(len(cells)):
            node = root
            while columns[node] >= 0:
                node = node + 1 if cells[row, columns[node]] <= thresholds[node] else jumps[node]
            for output in range(leaves.shape[1]):
                totals[row, output] += leaves[jumps[node], output]


@kernel
def _add_losses(
    root: int,
    columns: np.ndarray,
    thresholds: np.ndarray,
    jumps: np.ndarray,
    leaves: np.ndarray,
    cells: np.ndarray,
    truth: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    losses: np.ndarray,
) -> None:
    """`rows` is in random order, so each borrows a group's values from the row before it."""
    for place, row in enumerate(rows):
        unshuffled = 0.0
        for group in range(-1, len(losses)):
            node = root
            while columns[node] >= 0:
                lender = rows[place - 1] if groups[columns[node]] == group else row
                node = node + 1 if cells[lender, columns[node]] <= thresholds[node] else jumps[node]
            error = 0.0
            for output in range(leaves.shape[1]):
                error += (leaves[jumps[node], output] - truth[row, output]) ** 2
            if group < 0:
                unshuffled = error
            else:
                losses[group] += error - unshuffled
