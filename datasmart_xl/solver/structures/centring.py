"""Centring and scaling a fit whose terms are nearly alike, as the powers of a date serial are.

In the user's coefficients such a model is a valley too narrow for any method to follow, or to know that it
has not. So it is solved along orthogonal axes, and the answer is turned back.
"""

from dataclasses import dataclass, replace

import numpy as np

from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.compiler.graph import Floats, Integers, Op
from datasmart_xl.compiler.ordering import pruned
from datasmart_xl.solver import algebra
from datasmart_xl.solver.answer import Answer
from datasmart_xl.solver.problem import TOLERANCE, Problem

LOST_IN_ROUNDING = (
    "The model's terms are so nearly alike that rounding blurs the answer. "
    "Subtract a typical value from large inputs such as dates."
)
_WELL_CONDITIONED = 1e-4
_RESOLUTION = 2e-15
_MOST_DECISIONS = 300
_MOST_WORK = 2e8


@dataclass(frozen=True)
class Axes:
    """`matrix @ back` is `basis`, whose columns are orthonormal. Directions that change nothing are left out.

    `conditioning` is the smallest singular value kept, as a share of the largest.
    """

    basis: Floats
    back: Floats
    conditioning: float

    @classmethod
    def of(cls, matrix: Floats) -> "Axes":
        lengths = np.linalg.norm(matrix, axis=0)
        lengths[lengths == 0] = 1
        left, strengths, right = np.linalg.svd(matrix / lengths, full_matrices=False)
        kept = strengths > _RESOLUTION * strengths[0]
        back = right[kept].T / strengths[kept] / lengths[:, None]
        return cls(left[:, kept], back, float(strengths[kept].min(initial=1) / (strengths[0] or 1)))

    @property
    def is_complete(self) -> bool:
        """Whether any direction left out is truly idle. Among like terms, it may only be too faint."""
        return self.back.shape[0] == self.back.shape[1] or self.conditioning > _WELL_CONDITIONED


def is_affordable(problem: Problem, decisions: int) -> bool:
    return 0 < decisions <= _MOST_DECISIONS and decisions * len(problem.graph.nodes.weights) <= _MOST_WORK


@dataclass(frozen=True)
class Centred:
    """`problem` is `original` with the `turned` decisions measured along `axes`."""

    original: Problem
    problem: Problem
    turned: Integers
    axes: Axes

    def turned_back(self, answer: Answer) -> Answer | None:
        """The answer in the user's decisions, or `None` if the sheet would not accept it."""
        if answer.x is None:
            return None
        x, back = answer.x.copy(), self.axes.back
        x[self.turned] = back @ answer.x[self.turned[: back.shape[1]]]
        values = evaluate(self.original.graph, x)
        if not self.original.accepts(x, values):
            return None
        promised = self.problem.shortfall(evaluate(self.problem.graph, answer.x))
        is_kept = abs(self.original.shortfall(values) - promised) <= TOLERANCE * (abs(promised) + 1e-3)
        if (is_kept and self.axes.is_complete) or self.original.model.goal == "value":
            return replace(answer, x=x)
        return Answer("best_found", x, answer.method, LOST_IN_ROUNDING)


def centred(problem: Problem) -> Centred | None:
    """The same problem along better axes, where its unbounded decisions need them."""
    graph, rows = problem.graph, problem.rows
    is_free = np.isinf(problem.lower) & np.isinf(problem.upper) & ~problem.integer
    if problem.objective is None or is_free.sum() < 2:
        return None
    reader = algebra.readers(graph)
    is_free &= ~np.isin(np.arange(graph.inputs), graph.nodes.arguments[graph.nodes.op[reader] != Op.SUM])
    turned = np.flatnonzero(is_free)
    if not is_affordable(problem, len(turned)):
        return None
    outputs = np.concatenate([rows.left, rows.right, [problem.objective, problem.target or 0]])
    affine = algebra.affine_nodes(graph, graph.inputs)
    sums = algebra.outermost_sums(graph, affine, outputs[: len(outputs) - (problem.target is None)])
    matrix = algebra.slopes(graph, sums, turned)
    sums, matrix = sums[matrix.any(axis=1)], matrix[matrix.any(axis=1)]
    if len(sums) < len(turned) or (axes := Axes.of(matrix)).conditioning > _WELL_CONDITIONED:
        return None

    # Each outermost sum loses its old terms in these decisions, and is read through a node that has the new.
    nodes, used = graph.nodes, turned[: axes.basis.shape[1]]
    renamed = np.arange(graph.size)
    renamed[sums] = graph.size + np.arange(len(sums))
    nodes = nodes._replace(
        arguments=np.where(affine[reader], nodes.arguments, renamed[nodes.arguments]),
        weights=np.where(affine[reader] & np.isin(nodes.arguments, turned), 0, nodes.weights),
    )
    arguments = np.column_stack([sums, np.tile(used, (len(sums), 1))])
    weights = np.column_stack([~np.isin(sums, turned), axes.basis])
    graph, outputs = pruned(
        algebra.appended(replace(graph, nodes=nodes), Op.SUM, arguments, weights), renamed[outputs]
    )
    start = problem.start.copy()
    start[used] = axes.basis.T @ (matrix @ start[turned])
    rows = replace(rows, left=outputs[: len(rows)], right=outputs[len(rows) : -2])
    target = None if problem.target is None else int(outputs[-1])
    changed = replace(problem, graph=graph, rows=rows, objective=int(outputs[-2]), target=target, start=start)
    return Centred(problem, changed, turned, axes)
