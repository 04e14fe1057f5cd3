"""A graph as a list of edges, and the measures that need no search."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

# Excel compares numbers at this many significant digits.
_EXCEL_DIGITS = 15


@dataclass(frozen=True)
class Network:
    """Nodes are numbered from 0. Weights are positive; repeated edges add up.

    Only `degrees` looks at direction. A `mutual` graph lists each edge once, and it runs both ways.
    """

    size: int
    sources: Integers
    targets: Integers
    weights: Floats
    mutual: bool = False

    def strengths(self) -> Floats:
        """The weight at each node's end of its edges. A loop has both its ends there."""
        ends = np.concatenate([self.sources, self.targets])
        return np.bincount(ends, np.tile(self.weights, 2), self.size).astype(float)

    def degrees(self) -> tuple[Integers, Integers]:
        """How many edges enter and leave each node."""
        entering = np.bincount(self.targets, minlength=self.size)
        leaving = np.bincount(self.sources, minlength=self.size)
        return (entering + leaving,) * 2 if self.mutual else (entering, leaving)

    def merged(self) -> "Network":
        """The same graph with one edge for each linked pair."""
        low, high = np.minimum(self.sources, self.targets), np.maximum(self.sources, self.targets)
        pairs, which = np.unique(low * self.size + high, return_inverse=True)
        weights = np.bincount(which, self.weights).astype(float)
        return Network(self.size, pairs // self.size, pairs % self.size, weights, mutual=True)


def from_matrix(matrix: Floats) -> Network:
    """The graph of a square matrix, whose rows are where edges start.

    A diagonal that is filled for every linked node is each node's likeness to itself, and is left out.
    """
    sources, targets = np.nonzero(matrix)
    weights = matrix[sources, targets]
    mutual = bool(np.allclose(weights, matrix[targets, sources], rtol=1e-9, atol=0))
    kept = sources <= targets if mutual else np.ones(len(sources), bool)
    if matrix.diagonal()[sources].all() and matrix.diagonal()[targets].all():
        kept &= sources != targets
    return Network(len(matrix), sources[kept], targets[kept], weights[kept], mutual)


def modularity(graph: Network, labels: Integers, resolution: float = 1.0) -> float:
    """The share of weight inside communities, less the share expected by chance (Newman, 2004)."""
    total = graph.weights.sum()
    inside = graph.weights[labels[graph.sources] == labels[graph.targets]].sum()
    shares = np.bincount(labels, graph.strengths()) / (2 * total)
    return float(inside / total - resolution * (shares**2).sum())


def top_share_cutoff(similarity: Floats, share: float) -> float:
    """The least value among the top `share` of the positive values off the diagonal."""
    positive = similarity > 0
    np.fill_diagonal(positive, False)
    values = similarity[positive]
    if not len(values):
        return np.inf
    rank = len(values) - max(1, int(np.ceil(share * len(values) - 1e-9)))
    return float(np.partition(values, rank)[rank])


def r_neighborhood(similarity: Floats, r: float) -> NDArray[np.bool_]:
    """Where the similarity is at least `r`, off the diagonal. 0.4999999999999999 is at least 0.5."""
    linked = similarity >= r
    if np.isfinite(r):
        near = np.abs(similarity - r) <= abs(r) * 10.0 ** (1 - _EXCEL_DIGITS)
        values, which = np.unique(similarity[near], return_inverse=True)
        *rounded, least = (float(f"{value:.{_EXCEL_DIGITS}g}") for value in (*values, r))
        linked[near] = (np.array(rounded) >= least)[which]
    np.fill_diagonal(linked, False)
    return linked
