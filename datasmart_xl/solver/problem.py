"""A model as numbers: what every engine is handed."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.compiler.graph import ExpressionGraph, Flags, Floats, Integers
from datasmart_xl.solver.model import Constraint, Model, Relation

# A constraint holds if it is out by no more than this share of its size, or of 1 if it is smaller.
TOLERANCE = 1e-6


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

    def excess(self, values: Floats, least_size: float = 1) -> Floats:
        """How far each row is from holding, as a share of its size. Infinite where a side is an error."""
        left, right = values[self.left], values[self.right]
        gap = np.where(self.relation == Relation.AT_LEAST, right - left, left - right)
        gap = np.where(self.relation == Relation.EQUAL, np.abs(gap), np.maximum(gap, 0))
        size = np.maximum(least_size, np.minimum(np.abs(left), np.abs(right)))
        return np.nan_to_num(gap / size, nan=np.inf, posinf=np.inf)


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

    def accepts(self, x: Floats, values: Floats) -> bool:
        """Whether some decisions, at which the graph has these values, meet every constraint."""
        allowed = TOLERANCE * max(abs(self.model.target), 1) if self.model.goal == "value" else np.inf
        return bool(
            self.shortfall(values) <= allowed
            and np.all((x >= self.base_lower) & (x <= self.base_upper) & ~(self.integer & (x % 1 != 0)))
            and all(len(set(x[order])) == len(order) for order in self.all_different)
            and np.all(self.rows.excess(values) <= TOLERANCE)
        )
