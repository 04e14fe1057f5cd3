"""Where the decisions may lie, which of them belong together, and how to draw points from there."""

import numpy as np
from scipy import sparse

from datasmart_xl.analytics.linear.program import whole_bounds
from datasmart_xl.analytics.threads import chunks
from datasmart_xl.compiler import evaluation
from datasmart_xl.compiler.graph import NOT_A_NUMBER, Flags, Floats, Integers
from datasmart_xl.solver.algebra import affine_nodes
from datasmart_xl.solver.search.landscape import FARTHEST, Landscape
from datasmart_xl.solver.search.magnitudes import Magnitudes

_MAX_LINEAR_WORK = 500_000_000
_BATCH = 2_000_000


class Space:
    """`lower` and `upper` are the bounds as given. `low` and `high` add what linear constraints imply.

    The linear constraints, marked in `linear`, are `matrix @ x <= limits`, or `=` where they are equalities.
    `grids` lays the decisions out as they are on the sheet.
    """

    def __init__(self, land: Landscape, random: np.random.Generator) -> None:
        problem = land.problem
        self.land, self.random, self.size = land, random, land.size
        self.integer, self.orders = problem.integer, problem.all_different
        self.ordered = land.ordered
        self.lower, self.upper = whole_bounds(
            np.where(self.ordered, problem.base_lower, problem.lower),
            np.where(self.ordered, problem.base_upper, problem.upper),
            self.integer,
        )
        self.real: Flags = ~self.integer & (self.lower < self.upper)
        ends = np.cumsum([area.size for area in problem.model.decisions])
        self.grids = [
            np.arange(end - area.size, end).reshape(area.height, area.width)
            for area, end in zip(problem.model.decisions, ends, strict=True)
        ]
        self.linear, self.matrix, self.limits = self._linear_part()
        self.low, self.high = self._implied()
        self.bounded: Flags = np.isfinite(self.low) & np.isfinite(self.high)
        # An unbounded decision is sought at sizes up to those of the model's own numbers.
        numbers = np.abs(np.concatenate([land.graph.nodes.offset, problem.start]))
        self.magnitudes = Magnitudes(land)
        reached = float((np.abs(self.magnitudes.origin) + self.magnitudes.unit).max())
        self.largest = max(float(np.clip(numbers[numbers < NOT_A_NUMBER].max(initial=0), 10, 1e9)), reached)
        self._numbers = np.unique(np.append(numbers[(numbers > 0) & (numbers < FARTHEST)], 1))
        self.anchor = np.clip(0, self.low, self.high)

    def lines(self) -> list[Integers]:
        """Decisions that trade off against each other: rows, columns, and those in one linear constraint."""
        lines = [line for grid in self.grids for line in (*grid, *grid.T)]
        lines += np.split(self.matrix.indices.astype(np.int64), self.matrix.indptr[1:-1])
        free = (line[~self.ordered[line] & (self.lower < self.upper)[line]] for line in lines)
        return list({line.tobytes(): line for line in free if len(line) > 1}.values())

    def sizes(self, x: Floats) -> Floats:
        """A step that would be large for each decision."""
        origin, unit = self.magnitudes.origin, self.magnitudes.unit
        own = np.maximum(np.abs(x - origin), np.where(origin, unit, np.minimum(unit, 1)))
        width = np.where(self.bounded & (self.high > self.low), self.high - self.low, np.inf)
        # A bound far beyond anything in the formulas only stands for no limit.
        return np.where(width < 1e4 * np.maximum(own, unit), width, np.maximum(own, self.integer))

    def fit(self, x: Floats) -> Floats:
        """The nearest point, or points, that the bounds and whole numbers allow."""
        x = np.where(self.integer, np.rint(x), x)
        x = np.clip(x, np.maximum(self.lower, -FARTHEST), np.minimum(self.upper, FARTHEST))
        for order in self.orders:
            x[..., order] = np.argsort(np.argsort(x[..., order], kind="stable")) + 1
        return x + 0.0

    def sample(self, count: int) -> Floats:
        random, shape = self.random, (count, self.size)
        pad = np.where(self.integer, 0.4999, 0)
        low, width = (
            np.where(self.bounded, self.low - pad, 0),
            np.where(self.bounded, self.high - self.low, 0),
        )
        even = low + random.random(shape) * (width + 2 * pad)
        # A wide box often holds its answer near 0, and a point's decisions are often of one size.
        shrink = np.where(random.random((count, 1)) < 0.3, 10 ** random.uniform(-3, 0, (count, 1)), 1)
        even = self.anchor + (even - self.anchor) * np.where(self.integer & (width < 10), 1, shrink)
        powers = random.uniform(-3, np.log10(self.largest) + 0.3, shape)
        powers = np.where(random.random((count, 1)) < 0.5, powers, np.maximum(powers[:, :1], -1))
        sign = np.where(
            np.isfinite(self.low), 1, np.where(np.isfinite(self.high), -1, random.choice([-1, 1, 1], shape))
        )
        edge = np.where(np.isfinite(self.low), self.low, np.where(np.isfinite(self.high), self.high, 0))
        edge = np.where(np.abs(edge) > self.largest, self.anchor, edge)
        wide = edge + sign * 10**powers * random.uniform(0.1, 1.5, shape)
        # A threshold, or the place of a peak, lies among the data.
        among = edge + sign * random.choice(self._numbers, shape) * random.uniform(0.98, 1.02, shape)
        points = np.where(
            self.bounded,
            even,
            np.where(random.random(shape) < 0.3 * random.integers(3, size=(count, 1)), among, wide),
        )
        origin, unit = self.magnitudes.origin, self.magnitudes.unit
        is_scaled = (origin != 0) | (unit != 1)
        if is_scaled.any():
            side = np.where(origin, random.choice([-1, 1], shape), sign)
            near = np.clip(origin + side * unit * 10 ** random.uniform(-1.5, 1, shape), self.low, self.high)
            points = np.where((is_scaled | ~self.bounded) & (random.random((count, 1)) < 0.4), near, points)
        for order in self.orders:
            points[:, order] = random.permuted(np.tile(np.arange(1, len(order) + 1), (count, 1)), axis=1)
        return self.fit(points)

    def _linear_part(self) -> tuple[Flags, sparse.csr_array, Floats]:
        land, graph = self.land, self.land.graph
        affine = affine_nodes(graph, self.size)
        linear = affine[land.left] & affine[land.right]
        if np.count_nonzero(linear) * graph.size > _MAX_LINEAR_WORK:
            linear[:] = False
        values = evaluation.evaluate(graph, np.zeros(graph.inputs))
        left, right = land.left[linear], land.right[linear]
        parts = [
            sparse.csr_array(evaluation.jacobian(graph, values, left[rows], right[rows])[:, : self.size])
            for rows in chunks(max(len(left), 1), _BATCH // graph.inputs + 1)
        ]
        return linear, sparse.vstack(parts, format="csr"), -land.gaps(values)[linear]

    def _implied(self) -> tuple[Floats, Floats]:
        equal = self.land.equal[self.linear]
        entries = sparse.vstack([self.matrix, -self.matrix[np.flatnonzero(equal)]]).tocoo()
        limits = np.concatenate([self.limits, -self.limits[equal]])
        row, column, weight = entries.row, entries.col, entries.data
        low, high = self.lower.copy(), self.upper.copy()
        for _ in range(3):
            least = weight * np.where(weight > 0, low[column], high[column])
            endless = np.isinf(least)
            least[endless] = 0
            others = np.bincount(row, least, len(limits))[row] - least
            known = np.bincount(row, endless, len(limits))[row] == endless
            bound = (limits[row] - others) / weight
            np.minimum.at(high, column[known & (weight > 0)], bound[known & (weight > 0)])
            np.maximum.at(low, column[known & (weight < 0)], bound[known & (weight < 0)])
            low, high = whole_bounds(low, high, self.integer)
        low, high = np.where(self.ordered, self.lower, low), np.where(self.ordered, self.upper, high)
        return (low, high) if (low <= high).all() else (self.lower, self.upper)
