"""Multiplying out the graph's sums, for all rows at once."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, diags_array

from datasmart_xl.compiler.graph import ExpressionGraph, Flags, Floats, Integers, Op

_DEEPEST = 40
_MOST_COPIED_TERMS = 200_000
_FEW = 8


class Sums:
    """Expresses nodes in terms of leaves: inputs, nodes that are not sums, and the sums marked `kept`.

    A sum is kept, to become a variable of its own, where writing it out would make the matrix dense: at
    intervals along a running balance, and where many formulas read one long total.
    """

    def __init__(self, graph: ExpressionGraph) -> None:
        nodes = graph.nodes
        self.size, self.offset = graph.size, nodes.offset
        self.weights = csr_array(
            (nodes.weights, nodes.arguments.astype(np.int64), nodes.start.astype(np.int64)),
            shape=(self.size, self.size),
            copy=True,
        )
        self.kept = _kept(graph)
        self.open = (nodes.op == Op.CONSTANT) | ((nodes.op == Op.SUM) & ~self.kept)

    def of_nodes(self, nodes: Integers) -> csr_array:
        return csr_array(
            (np.ones(len(nodes)), nodes, np.arange(len(nodes) + 1)), shape=(len(nodes), self.size)
        )

    def expand(self, forms: csr_array) -> tuple[csr_array, Floats]:
        """Rows of weights on any nodes, as weights on leaves and a constant."""
        found, constant = self._expand(forms, self.weights, self.offset)
        # What is left when terms cancel is rounding error, which would be taken for a coefficient.
        sizes, _ = self._expand(abs(forms), abs(self.weights), self.offset)
        return csr_array(found.multiply(abs(found) > sizes * 1e-14)), constant

    def _expand(self, forms: csr_array, weights: csr_array, offset: Floats) -> tuple[csr_array, Floats]:
        leaves = diags_array((~self.open).astype(float), format="csr")
        inner = diags_array(self.open.astype(float), format="csr")
        found, constant = csr_array(forms.shape), np.zeros(forms.shape[0])
        while forms.nnz:
            found = found + forms @ leaves
            forms = forms @ inner
            constant += forms @ offset
            forms = forms @ weights
        return found, constant


def _kept(graph: ExpressionGraph) -> Flags:
    nodes = graph.nodes
    start, is_sum = nodes.start.astype(np.int64), nodes.op == Op.SUM
    readers = np.bincount(nodes.arguments, minlength=graph.size)
    depth, terms, kept = np.zeros(graph.size), np.ones(graph.size), np.zeros(graph.size, bool)
    edges = np.searchsorted(graph.level, np.arange(1, graph.level[-1] + 2))
    for first, last in pairwise(edges.tolist()):
        read, starts = nodes.arguments[start[first] : start[last]], start[first:last] - start[first]
        deep = np.maximum.reduceat(depth[read], starts) + 1
        long = np.minimum(np.add.reduceat(terms[read], starts), graph.size)
        copies = readers[first:last]
        costly = (np.minimum(long, copies) > _FEW) & (long * copies > _MOST_COPIED_TERMS)
        kept[first:last] = is_sum[first:last] & ((deep > _DEEPEST) | costly)
        written_out = is_sum[first:last] & ~kept[first:last]
        depth[first:last], terms[first:last] = deep * written_out, np.where(written_out, long, 1)
    return kept
