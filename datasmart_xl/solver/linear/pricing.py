"""Shadow prices, reduced costs and ranges, in terms of a problem's own decisions and rows."""

from dataclasses import dataclass, replace

import numpy as np

from datasmart_xl.analytics.linear.highs import Budget
from datasmart_xl.analytics.linear.program import tidy
from datasmart_xl.analytics.linear.sensitivity import Sensitivity, sensitivity
from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.evaluation import evaluate, gradient
from datasmart_xl.compiler.graph import Floats, Integers
from datasmart_xl.errors import InputError
from datasmart_xl.solver.linear.form import linearize
from datasmart_xl.solver.linear.rewriting import is_linear
from datasmart_xl.solver.model import Relation
from datasmart_xl.solver.problem import Problem

_NO_REPORT = "There is no sensitivity report, because"


@dataclass(frozen=True)
class Prices:
    """`rows` leaves out plain bounds on decisions, whose prices are the reduced costs, as Solver has it."""

    x: Floats
    objective: float
    costs: Floats
    rows: Integers
    left: Floats
    right: Floats
    sensitivity: Sensitivity


def price(problem: Problem, answer: Floats, seconds: float, progress: Progress) -> Prices:
    if problem.objective is None or problem.model.goal == "value":
        raise InputError(f"{_NO_REPORT} the model has nothing to maximise or minimise.")
    if not is_linear(problem.graph) or problem.graph.inputs != len(problem.start):
        raise InputError(
            f"{_NO_REPORT} the model is not linear as written. Sweep shows what an input is worth."
        )
    if problem.integer.any():
        raise InputError(f"{_NO_REPORT} the model has integer decisions. Sweep shows what an input is worth.")
    budget = Budget(seconds, progress)
    form = linearize(_with_only_plain_bounds(problem), budget)
    solution, found = sensitivity(form.program, budget, answer)
    if found is None or solution.x is None or solution.objective is None:
        raise InputError(f"{_NO_REPORT} the optimum was not reached in time.")
    x = tidy(solution.x[: problem.graph.inputs])
    values, count, height = evaluate(problem.graph, x), len(x), len(form.rows)
    own = Sensitivity(
        *(part[:count] for part in (found.reduced_costs, found.cost_increase, found.cost_decrease)),
        *(part[:height] for part in (found.shadow_prices, found.limit_increase, found.limit_decrease)),
    )
    costs = gradient(problem.graph, values, np.array([problem.objective]), np.ones(1))
    sides = values[problem.rows.left[form.rows]], values[problem.rows.right[form.rows]]
    return Prices(x, float(values[problem.objective]), costs, form.rows, *sides, own)


def _with_only_plain_bounds(problem: Problem) -> Problem:
    """A limit on a formula that happens to equal one decision is a constraint, and has a shadow price."""
    rows, decisions = problem.rows, problem.model.decisions
    on_decisions = [
        any(
            isinstance(side, Area) and side.overlap(area)
            for side in (rule.left, rule.right)
            for area in decisions
        )
        for rule in problem.model.constraints
    ]
    plain = rows.is_bound & np.array(on_decisions, bool)[rows.constraint]
    lower, upper = problem.base_lower.copy(), problem.base_upper.copy()
    for left, relation, right in zip(rows.left[plain], rows.relation[plain], rows.right[plain], strict=True):
        if right < left:
            left, relation, right = right, Relation(relation).mirrored, left
        limit = problem.graph.nodes.offset[right]
        lower[left] = lower[left] if relation == Relation.AT_MOST else max(lower[left], limit)
        upper[left] = upper[left] if relation == Relation.AT_LEAST else min(upper[left], limit)
    return replace(problem, rows=replace(rows, is_bound=plain), lower=lower, upper=upper)
