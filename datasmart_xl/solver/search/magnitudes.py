"""Finding the sizes at which a model's decisions matter, which may be far from where they start."""

import numpy as np

from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.compiler.graph import Floats, Op
from datasmart_xl.solver import algebra
from datasmart_xl.solver.search.landscape import FARTHEST, Landscape

_MOST_DECISIONS = 60
_MOST_WORK = 20_000_000
_MOST_LANDMARKS = 24
# These functions change over about one unit of their argument, and are flat or huge elsewhere.
_WITH_A_WIDTH = (Op.EXP, Op.NORMAL_CDF, Op.TANH, Op.SIN, Op.COS)
_COMPARING = (Op.LESS, Op.LESS_EQUAL, Op.EQUAL, Op.MIN, Op.MAX)
_FAR_FROM_1 = 1e-3


class Magnitudes:
    """What the formulas say about each decision, with the others at 0.

    `landmarks` are values at which a sum inside a curve, a comparison or a constraint passes 0, and `typical`
    is the middle one. Where they lie close together, far from 0, that is also the `origin`. `unit` is the
    distance over which things happen.
    """

    def __init__(self, land: Landscape) -> None:
        self.origin, self.unit = np.zeros(land.size), np.ones(land.size)
        self.typical = np.zeros(land.size)
        self.landmarks = [np.zeros(0)] * land.size
        graph, nodes = land.graph, land.graph.nodes
        if land.size > _MOST_DECISIONS or land.size * graph.size > _MOST_WORK:
            return
        affine = algebra.affine_nodes(graph, land.size)
        sums = algebra.outermost_sums(graph, affine, np.zeros(0, np.int64))
        first = nodes.start[:-1][np.isin(nodes.op, _COMPARING) & (np.diff(nodes.start) == 2)]
        left = np.concatenate([nodes.arguments[first], land.left]).astype(np.int64)
        right = np.concatenate([nodes.arguments[first + 1], land.right]).astype(np.int64)
        left, right = (side[affine[left] & affine[right]] for side in (left, right))

        at_zero, decisions = evaluate(graph, np.zeros(graph.inputs)), np.arange(land.size)
        offsets = np.concatenate([at_zero[sums], at_zero[left] - at_zero[right]])
        found = algebra.slopes(graph, np.concatenate([sums, left, right]), decisions)
        slopes = found[: len(offsets)]
        slopes[len(sums) :] -= found[len(offsets) :]
        sets_width = np.isin(sums, nodes.arguments[nodes.start[:-1][np.isin(nodes.op, _WITH_A_WIDTH)]])
        for index, slope in enumerate(slopes.T):
            places = -offsets[slope != 0] / slope[slope != 0]
            widths = 1 / np.abs(slope[: len(sums)][sets_width & (slope[: len(sums)] != 0)])
            self._learn(index, places[(places != 0) & (np.abs(places) < FARTHEST)], widths, slope)

    def notice(self, x: Floats) -> None:
        """Takes smaller units from a good point whose decisions are tiny."""
        sizes = np.abs(x - self.origin)
        self.unit = np.where(
            (self.origin == 0) & (sizes > 0) & (sizes < _FAR_FROM_1 * self.unit), sizes, self.unit
        )

    def _learn(self, index: int, places: Floats, widths: Floats, slope: Floats) -> None:
        places = np.unique(places)
        self.landmarks[index] = places[:: len(places) // _MOST_LANDMARKS + 1]
        if len(places):
            middle = self.typical[index] = places[len(places) // 2]
            spreads = np.abs(places[places != middle] - middle)
            width = np.median(widths if len(widths) else spreads if len(spreads) else 1 / np.abs(slope).max())
            if width < 10 * _FAR_FROM_1 * abs(middle):
                self.origin[index], self.unit[index] = middle, width
                return
        sizes = np.concatenate([np.abs(places), widths])
        if len(sizes) and not _FAR_FROM_1 < (size := np.median(sizes)) < 1 / _FAR_FROM_1:
            self.unit[index] = min(size, FARTHEST / 10)
