"""Coming as close as the constraints allow to a value that is out of reach."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from datasmart_xl.compiler.graph import Floats, Op
from datasmart_xl.solver import algebra
from datasmart_xl.solver.answer import AlwaysAnError, Answer, Brief
from datasmart_xl.solver.problem import Problem


def closest(
    problem: Problem,
    missed: Answer,
    brief: Brief,
    optimise: Callable[[Problem, Brief], Answer],
    values: Callable[[Floats], Floats],
) -> Answer:
    """`missed` is the attempt to reach the value, and `values` gives every node's value at some decisions."""
    assert problem.objective is not None and problem.target is not None
    objective, model = problem.objective, problem.model

    def miss(x: Floats) -> float:
        return float(values(x)[objective]) - model.target

    # Pushing the cell itself towards the value keeps a fit smooth. That will do unless it overshoots.
    found, side = Answer("not_found"), np.sign(miss(problem.start))
    if abs(side) == 1 and not problem.integer.any():
        pushed = replace(problem, model=replace(model, goal="min" if side > 0 else "max"), target=None)
        with suppress(AlwaysAnError):
            found = optimise(pushed, brief.share(0.6))
    if found.status != "infeasible" and (found.x is None or miss(found.x) * side < 0):
        found = optimise(_least_distance(problem), brief)
    if found.x is None:
        return found if found.status == "infeasible" or missed.status != "infeasible" else missed
    if problem.accepts(found.x, values(found.x), strictly=True):
        return Answer("optimal", found.x, found.method)
    verdict = "No values come closer." if found.status == "optimal" else "These are the closest values found."
    why = missed.words if missed.status == "infeasible" else ""
    return Answer("closest", found.x, found.method, " ".join(filter(None, [verdict, found.words, why])))


def _least_distance(problem: Problem) -> Problem:
    sides = np.array([[problem.objective, problem.target]])
    graph = algebra.appended(problem.graph, Op.SUM, sides, np.array([1.0, -1.0]))
    graph = algebra.appended(graph, Op.ABS, np.array([[graph.size - 1]]), np.zeros(1))
    model = replace(problem.model, goal="min")
    return replace(problem, model=model, graph=graph, objective=graph.size - 1, target=None)
