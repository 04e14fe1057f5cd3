"""A problem as the search sees it: a cost, constraints, a clock, and the best point so far."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.compiler import evaluation
from datasmart_xl.compiler.graph import Flags, Floats, Integers, Op
from datasmart_xl.solver.model import Relation
from datasmart_xl.solver.problem import ROUNDING, TOLERANCE, Problem

# A cost this low, or a decision this large, has run away.
RUNAWAY_COST = -1e30
FARTHEST = 1e15

_DIFFERENCE_STEP = 1e-7


class Stop(Exception):
    """Time is up, the user has cancelled, or nothing better can be had."""


@dataclass(frozen=True)
class Point:
    """`violation` is 0 if every constraint holds, and infinite if the model gives an error there."""

    x: Floats
    cost: float
    violation: float

    @property
    def feasible(self) -> bool:
        return self.violation == 0

    def beats(self, other: "Point", margin: float = 0.0) -> bool:
        """Whether it is better by more than this share."""
        if self.feasible and other.feasible:
            return self.cost < other.cost - margin * abs(other.cost)
        return self.violation < other.violation * (1 - margin)


class Landscape:
    """The constraints are `gaps <= 0`, or `= 0` where `equal`. A value to reach is one more of them.

    `recalculate` gives the graph's further inputs, if it has any, from the decisions. `effort` counts work
    in rough microseconds from sizes alone, so that a seed gives the same search on any machine.
    """

    def __init__(
        self,
        problem: Problem,
        deadline: float,
        progress: Progress,
        recalculate: Callable[[Floats], Floats] | None = None,
    ) -> None:
        self.problem, self.graph, self.recalculate = problem, problem.graph, recalculate
        self.deadline, self.progress, self._began = deadline, progress, time.monotonic()
        self.size = len(problem.start)
        model, rows = problem.model, problem.rows
        self.ordered = np.zeros(self.size, bool)
        for order in problem.all_different:
            self.ordered[order] = True
        # Moves that rearrange an order cannot keep to bounds, so there those count as constraints.
        on_order = np.isin(np.minimum(rows.left, rows.right), np.flatnonzero(self.ordered))
        self.rows: Integers = np.flatnonzero(~rows.is_bound | on_order)
        mirrored = rows.relation[self.rows] == Relation.AT_LEAST
        self.left = np.where(mirrored, rows.right[self.rows], rows.left[self.rows])
        self.right = np.where(mirrored, rows.left[self.rows], rows.right[self.rows])
        self.equal: Flags = rows.relation[self.rows] == Relation.EQUAL
        if problem.objective is not None and problem.target is not None:
            self.left, self.right = (
                np.append(self.left, problem.objective),
                np.append(self.right, problem.target),
            )
            self.equal = np.append(self.equal, True)
        self.sign = 0.0 if problem.objective is None else {"min": 1.0, "max": -1.0, "value": 0.0}[model.goal]
        self.objective = problem.objective or 0
        self.gap_scale = np.ones(len(self.left))
        # Near 0, a breach is a share of this. Constraints on tiny constants would otherwise hold anywhere.
        offset = np.abs(self.graph.nodes.offset)
        limits = np.where(self.graph.nodes.op == Op.CONSTANT, offset, 0)
        constant = np.fmax(limits[self.left], limits[self.right])
        constant = np.where(constant > 0, constant, np.fmax(offset[self.left], offset[self.right]))
        self.least_size = np.where(constant > 0, np.minimum(constant, 1), 1)
        # A breach is a share of its constraint's size, but of no more than 1 where it can be met exactly.
        self.is_strict: Flags = problem.is_exact[self.left] & problem.is_exact[self.right]
        self._least_share = np.where(self.is_strict, 4 * ROUNDING / TOLERANCE, 1e-4 if self.is_smooth else 1)
        if problem.target is not None and self.is_smooth:
            self.is_strict[-1] = True
        self.rounding = np.zeros(len(self.left))
        # A large constant in the objective would make every gain look small, so the cost may leave it out.
        self.constant = self.sign * float(self.graph.nodes.offset[self.objective])
        self.left_out = 0.0
        self.best = Point(problem.start, math.inf, math.inf)
        self.effort = 0.0
        self.point_effort = 0.003 * self.graph.size + 0.0005 * len(self.graph.nodes.weights)
        self.point_effort += 1000 if recalculate else 0
        self._values, self._reported = np.full(self.graph.size, np.nan), 0.0
        self._further: Floats | None = None

    @property
    def is_smooth(self) -> bool:
        """IFERROR only ever guards a smooth model against errors, so it does not count as a jump."""
        op = self.graph.nodes.op
        return not ((op >= Op.ABS) & (op != Op.IFERROR)).any()

    def spend(self, effort: float) -> None:
        self.effort += effort
        now = time.monotonic()
        if now >= self.deadline or self.progress.cancelled:
            raise Stop
        if now - self._reported > 0.1:
            self._reported = now
            self.progress.report(self._news(), (now - self._began) / (self.deadline - self._began))

    def release(self) -> None:
        """Lets the few evaluations that follow a search go on whatever the clock says."""
        self.deadline, self.progress = math.inf, Progress()

    def values(self, x: Floats) -> Floats:
        """Every node's value. The array is reused by the next call."""
        if not (self._values[: self.size] == x).all():
            self._values[: self.graph.inputs] = self._inputs(x)
            evaluation.forward(self.graph.nodes, self.graph.inputs, self._values)
            self._further = None
            self.effort += self.point_effort
        return self._values

    def cost(self, values: Floats) -> float:
        return self.sign * float(values[self.objective]) - self.left_out

    def cost_size(self, cost: float) -> float:
        """What a change in the cost is a share of: the objective or its changing part, whichever is less."""
        whole = cost + self.left_out
        return min(abs(whole), abs(whole - self.constant) + 1e-9 * abs(whole))

    def gaps(self, values: Floats) -> Floats:
        return values[self.left] - values[self.right]

    def breaches(self, gaps: Floats) -> Floats:
        return np.where(self.equal, gaps, np.maximum(gaps, 0))

    def gradient(self, x: Floats, of_cost: float, of_gaps: Floats | None = None) -> Floats:
        """The slope of a weighted sum of the cost and the gaps."""
        nodes, weights = np.array([self.objective]), np.array([of_cost * self.sign])
        if of_gaps is not None:
            nodes = np.concatenate([nodes, self.left, self.right])
            weights = np.concatenate([weights, of_gaps, -of_gaps])
        self.spend(self.point_effort + 50)
        return self._chained(x, evaluation.gradient(self.graph, self.values(x), nodes, weights))

    def jacobian(self, x: Floats, rows: Flags | slice = slice(None)) -> Floats:
        left, right = self.left[rows], self.right[rows]
        self.spend(len(left) * (0.001 * self.graph.size + 0.0002 * self.size**2))
        return self._chained(x, evaluation.jacobian(self.graph, self.values(x), left, right))

    def measure(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The cost, violation and gaps of each point. Any use of the tolerance raises the cost a little."""
        outputs = np.concatenate([[self.objective], self.left, self.right])
        inputs = np.array([self._inputs(x) for x in points]) if self.recalculate else points
        results = evaluation.evaluate_many(self.graph, inputs, outputs)
        self.effort += len(points) * self.point_effort + 30
        cost, (left, right) = self.sign * results[:, 0] - self.left_out, np.split(results[:, 1:], 2, axis=1)
        breach = np.maximum(np.abs(self.breaches(left - right)) - self.rounding, 0)
        size = np.minimum(np.abs(left), np.abs(right))
        # A constant on both sides must not loosen a constraint, so its size counts only as far as it varies.
        ceiling = np.maximum(np.where(self.is_strict, 1, self.gap_scale), self._least_share * size)
        size = np.maximum(np.minimum(self.gap_scale, self.least_size), np.minimum(size, ceiling))
        excess = (breach / size).max(axis=1, initial=0)
        violation = np.where(excess <= TOLERANCE / 4, 0, (breach / self.gap_scale).sum(axis=1))
        violation[np.isnan(cost + excess)] = np.inf
        cost += np.abs(cost) * 100 * np.where(violation == 0, excess, 0)
        return np.where(np.isnan(cost), np.inf, cost), violation, left - right

    def offer(self, x: Floats) -> Point:
        """Takes note of a point that is within the bounds, and whole where it must be."""
        cost, violation, _ = self.measure(x[None])
        point = Point(x.copy(), float(cost[0]), float(violation[0]))
        if point.beats(self.best):
            self.best = point
            if point.feasible and (not self.sign or point.cost < RUNAWAY_COST):
                raise Stop
        return point

    def allow_for_rounding(self, x: Floats) -> None:
        """Lets a constraint be out by as much as the last digits of the decisions move it."""
        values = self.values(x)
        breach = np.abs(self.breaches(self.gaps(values)))
        for row in np.flatnonzero((breach > self.rounding) & (breach < 1e-9 * self.gap_scale))[:50]:
            rounding = self.problem.rounding(values, self.left[row], self.right[row]) / 2
            if breach[row] <= rounding < 1e-9 * self.gap_scale[row]:
                self.rounding[row] = rounding

    def _inputs(self, x: Floats) -> Floats:
        if not self.recalculate:
            return x
        if self.effort > self.point_effort:
            self.spend(0)
        return np.concatenate([x, self.recalculate(x)])

    def _chained(self, x: Floats, slopes: Floats) -> Floats:
        """Slopes in the decisions alone. Those of recalculated cells are found by nudging."""
        if not self.recalculate:
            return slopes
        if self._further is None:
            here = self._values[self.size : self.graph.inputs]
            further = np.zeros((len(here), self.size))
            for index in np.flatnonzero(~self.problem.integer):
                step = _DIFFERENCE_STEP * max(abs(x[index]), 0.1)
                step = step if x[index] + step <= self.problem.upper[index] else -step
                nudged = x.copy()
                nudged[index] += step
                further[:, index] = (self._inputs(nudged)[self.size :] - here) / step
            self._further = np.nan_to_num(further)
            self.effort += self.size * self.point_effort
        return slopes[..., : self.size] + slopes[..., self.size :] @ self._further

    def _news(self) -> str:
        if self.best.feasible:
            value = self.sign * (self.best.cost + self.left_out)
            return f"Best so far: {value:,.7g}. Press Esc to stop and keep it."
        return "Looking for values that meet every constraint"
