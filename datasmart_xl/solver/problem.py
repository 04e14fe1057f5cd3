"""A model as numbers: what every engine is handed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datasmart_xl.compiler.graph import ExpressionGraph, Flags, Floats, Integers
from datasmart_xl.solver.model import Constraint, Model, Relation

# A constraint holds if it is out by no more than this share of its size, or of 1 if it is smaller.
TOLERANCE = 1e-6
# What rounding may add to a number that was worked out exactly, as a share of it.
ROUNDING = 1e-13


@dataclass(frozen=True)
class Rows:
    """One entry for each cell of each comparing constraint: `left` `relation` `right`, both nodes.

    `constraint` indexes `Model.constraints`, and `position` is the index for `Constraint.pair`.
    `is_bound` marks a decision against a constant, which `Problem.lower` and `upper` already hold.
    """

    left: Integers
    relation: Integers
    right: Integers
    constraint: Integers
    position: Integers
    is_bound: Flags

    def __len__(self) -> int:
        return len(self.left)

    def breaches(self, values: Floats) -> Floats:
        """How far each row is from holding. It is infinite where a side is an error."""
        left, right = values[self.left], values[self.right]
        gap = np.where(self.relation == Relation.AT_LEAST, right - left, left - right)
        gap = np.where(self.relation == Relation.EQUAL, np.abs(gap), np.maximum(gap, 0))
        return np.nan_to_num(gap, nan=np.inf, posinf=np.inf)

    def sizes(self, values: Floats) -> Floats:
        return np.nan_to_num(np.minimum(np.abs(values[self.left]), np.abs(values[self.right])))

    def with_equation(self, left: int, right: int) -> "Rows":
        added = (left, Relation.EQUAL, right, -1, 0, False)
        return Rows(*map(np.append, vars(self).values(), added))


@dataclass(frozen=True)
class Problem:
    """Decision `i` is node `i` of the graph, and cell `i` of `Model.decision_cells()`.

    `base_lower` and `base_upper` come from the non-negative setting and from binary and all-different
    constraints alone. `lower` and `upper` add the rows that are bounds; they are not rounded, and may cross.
    `integer` includes binary and all-different decisions. Each array in `all_different` lists decisions
    that take the values 1 to its length, once each. `start` is what the sheet holds now.
    `target` is the node of the value to reach, if that is the goal.
    """

    model: Model
    graph: ExpressionGraph
    objective: int | None
    rows: Rows
    base_lower: Floats
    base_upper: Floats
    lower: Floats
    upper: Floats
    integer: Flags
    all_different: tuple[Integers, ...]
    start: Floats
    target: int | None = None

    def rule(self, row: int) -> Constraint:
        """The constraint on one cell that a row stands for."""
        return self.model.constraints[self.rows.constraint[row]].pair(int(self.rows.position[row]))

    def shortfall(self, values: Floats) -> float:
        """The objective, signed so that less is better; for a value to reach, the distance from it."""
        if self.objective is None:
            return 0.0
        value, goal = float(values[self.objective]), self.model.goal
        return abs(value - self.model.target) if goal == "value" else value if goal == "min" else -value

    @cached_property
    def is_exact(self) -> Flags:
        """For each node, whether only whole-number decisions feed it, so that it needs no tolerance."""
        from datasmart_xl.compiler.evaluation import downstream

        real = np.zeros(self.graph.size, bool)
        real[: self.graph.inputs] = not self.integer.all()
        real[: len(self.integer)] = ~self.integer
        return ~downstream(self.graph, real)

    def rounding(self, values: Floats, left: int, right: int) -> float:
        """How far the last digits of the real decisions move the difference between two nodes."""
        from datasmart_xl.compiler.evaluation import gradient

        slopes = gradient(self.graph, values, np.array([left, right]), np.array([1.0, -1.0]))
        real = np.flatnonzero(~self.is_exact[: self.graph.inputs])
        return 1e-14 * float(np.abs(slopes[real]) @ np.abs(values[real]))

    def accepts(self, x: Floats, values: Floats, strictly: bool = False) -> bool:
        """Whether some decisions, at which the graph has these values, meet every constraint.

        With `strictly`, the tolerance does not grow with a constraint's size, and shrinks for a tiny one.
        """
        rows = self.rows
        if self.objective is not None and self.target is not None:
            rows = rows.with_equation(self.objective, self.target)
        sizes, breaches = rows.sizes(values), rows.breaches(values)
        if strictly:
            allowed = TOLERANCE * np.clip(sizes, 1e-4, 1)
        else:
            exact = self.is_exact[rows.left] & self.is_exact[rows.right]
            allowed = TOLERANCE * np.where(exact, 1, np.maximum(sizes, 1))
        return bool(
            not np.isnan(self.shortfall(values))
            and np.all((x >= self.base_lower) & (x <= self.base_upper) & ~(self.integer & (x % 1 != 0)))
            and all(len(set(x[order])) == len(order) for order in self.all_different)
            and all(
                breaches[row] <= self.rounding(values, rows.left[row], rows.right[row])
                for row in np.flatnonzero(breaches > allowed + ROUNDING * sizes)
            )
        )
