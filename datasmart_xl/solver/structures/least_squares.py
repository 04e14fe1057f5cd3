"""Linear least squares, solved as such."""

import numpy as np

from datasmart_xl.analytics.linear.program import tidy
from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.compiler.graph import Floats, Integers, Op
from datasmart_xl.solver import algebra
from datasmart_xl.solver.answer import Answer
from datasmart_xl.solver.problem import TOLERANCE, Problem
from datasmart_xl.solver.structures.centring import LOST_IN_ROUNDING, Axes, is_affordable

_METHOD = "linear least squares"


def solve_least_squares(problem: Problem) -> Answer | None:
    """`None` unless the objective is a sum of squares, and its lowest point meets every constraint."""
    found = _residuals(problem)
    if found is None:
        return None
    graph, (residuals, scales) = problem.graph, found

    def errors(x: Floats) -> Floats:
        return scales * evaluate(graph, x)[residuals]

    matrix = scales[:, None] * algebra.slopes(graph, residuals, np.arange(graph.inputs))
    axes = Axes.of(matrix)
    x = np.where(matrix.any(axis=0), 0, np.clip(problem.start, problem.lower, problem.upper))
    observed = errors(x)
    # Each further step corrects the rounding of the one before.
    for _ in range(3):
        x = x - axes.back @ (axes.basis.T @ errors(x))
    left = errors(x)
    perfect = 1e-13 * len(observed) * observed.var() + 1e-28 * (observed @ observed)
    allowed = TOLERANCE * (left @ left) + perfect
    if np.sum(errors(tidy(x)) ** 2) <= (left @ left) * (1 + 1e-13):
        x = tidy(x)
    if not problem.accepts(x, evaluate(graph, x), strictly=True):
        return None
    # What another step could still gain, and how far rounding in the terms moves the sum of squares.
    gain = np.sum((axes.basis.T @ left) ** 2)
    blur = np.finfo(float).eps * np.linalg.norm(left * (np.abs(matrix) @ np.abs(x)))
    if axes.is_complete and gain + blur <= allowed:
        return Answer("optimal", x, _METHOD)
    return Answer("best_found", x, _METHOD, LOST_IN_ROUNDING)


def _residuals(problem: Problem) -> tuple[Integers, Floats] | None:
    """The affine nodes whose squares are added up, and the square root of each one's weight."""
    graph, goal = problem.graph, problem.model.goal
    if problem.objective is None or goal == "value" or problem.integer.any():
        return None
    if (
        not is_affordable(problem, graph.inputs)
        or not np.isin(graph.nodes.op, (Op.SQUARE, Op.MULTIPLY)).any()
    ):
        return None
    total, sign = algebra.unwrapped(graph, problem.objective, 1 if goal == "min" else -1)
    squares, weights, _ = algebra.terms(graph, np.array([total]), np.array([sign]))
    nodes = graph.nodes
    if not (
        len(squares) and np.isin(nodes.op[squares], (Op.SQUARE, Op.MULTIPLY)).all() and weights.min() > 0
    ):
        return None
    first, last = nodes.arguments[nodes.start[squares]], nodes.arguments[nodes.start[squares + 1] - 1]
    if (first != last).any() or not algebra.affine_nodes(graph, graph.inputs)[first].all():
        return None
    return first.astype(np.int64), np.sqrt(weights)
