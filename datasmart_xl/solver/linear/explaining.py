"""Sentences that say why a linear model has no answer."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from datasmart_xl.analytics.linear.diagnosis import conflict, shrink_conflict
from datasmart_xl.analytics.linear.highs import Budget
from datasmart_xl.analytics.linear.optimize import optimize
from datasmart_xl.analytics.linear.rays import runaway
from datasmart_xl.compiler.graph import Integers
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.linear.draft import NeedsBounds, NotLinear
from datasmart_xl.solver.linear.form import LinearForm, linearize
from datasmart_xl.solver.problem import Problem

_MOST_NAMED = 12
_SECONDS = 10.0


def listed(items: Sequence[str], count: int) -> str:
    """The first few of `count` things."""
    more = count - len(items[:_MOST_NAMED])
    return "; ".join(items[:_MOST_NAMED]) + (f"; and {more:,} more" if more else "")


def why_infeasible(problem: Problem, form: LinearForm, labels: Labels, budget: Budget) -> str:
    budget.progress.report("Looking for the constraints that conflict")
    budget = Budget(float(np.clip(budget.left, 2, _SECONDS)), budget.progress)
    rows = np.arange(len(problem.rows))
    if form.rewritten:
        # A big M rests on other constraints, so each trial needs a form of its own.
        rows = shrink_conflict(rows, lambda chosen: _is_infeasible(problem, chosen, budget), budget)
    else:
        rows = conflict(linearize(problem, budget, only=rows).program, budget, len(rows))
    named = _name_rows(problem, rows, labels)
    model = problem.model
    if model.goal == "value" and model.objective and not _conflict_without_target(problem, rows, budget):
        named.insert(0, f"the target {labels.cell(model.objective)} = {model.target:.15g}")
    if not named:
        return "No values of the decision cells meet the constraints."
    lead = "These constraints cannot all hold" if len(named) > 1 else "This constraint cannot hold"
    return f"{lead}{_assumptions(problem, rows, budget)}: {listed(named, len(named))}."


def why_unbounded(problem: Problem, form: LinearForm, labels: Labels, budget: Budget) -> str:
    direction = runaway(form.program, Budget(_SECONDS, budget.progress))[: problem.graph.inputs]
    moving = np.flatnonzero(direction)
    cells = problem.model.decision_cells()
    named = [
        f"{labels.cell(cells[index])} can {'rise' if direction[index] > 0 else 'fall'} without limit"
        for index in moving[:_MOST_NAMED]
    ]
    because = f": {listed(named, len(moving))}" if named else ""
    return (
        f"The objective can be improved for ever{because}. A constraint is missing or points the wrong way."
    )


def why_not_linear(problem: Problem, reason: NotLinear, labels: Labels) -> str:
    if isinstance(reason, NeedsBounds):
        return "This one would be, if its decision cells had upper and lower limits."
    if reason.node is not None:
        return f"The formula in {labels.cell(problem.graph.cell(reason.node))} is not."
    return "This one has an all-different constraint." if problem.all_different else "This one is not."


def _name_rows(problem: Problem, rows: Integers, labels: Labels) -> list[str]:
    """Cell by cell, unless that would make too long a list."""
    named = []
    for index, group in groupby(rows.tolist(), lambda row: problem.rows.constraint[row]):
        members, whole = list(group), problem.model.constraints[index]
        if len(rows) > _MOST_NAMED and len(members) > 2:
            share = "all" if len(members) == whole.left.size else f"{len(members):,}"
            named.append(
                f"{share} cells of {labels.rule(whole)}, such as {labels.cell(problem.rule(members[0]).left)}"
            )
        else:
            named += [labels.rule(problem.rule(row)) for row in members]
    return named


def _is_infeasible(problem: Problem, rows: Integers, budget: Budget) -> bool:
    try:
        program = linearize(problem, budget, only=rows).program
    except NotLinear:
        return False
    return optimize(program.without_objective(), budget.part(budget.left / 4)).status == "infeasible"


def _conflict_without_target(problem: Problem, rows: Integers, budget: Budget) -> bool:
    return _is_infeasible(replace(problem, objective=None), rows, budget)


def _assumptions(problem: Problem, rows: Integers, budget: Budget) -> str:
    """The settings without which the conflict would go away."""
    needed = []
    anything = np.full_like(problem.base_lower, -np.inf)
    signed = replace(problem, base_lower=np.where(np.isinf(problem.base_upper), anything, problem.base_lower))
    if problem.model.non_negative and not _is_infeasible(signed, rows, budget):
        needed.append("non-negative")
    fractional = replace(problem, integer=np.zeros_like(problem.integer))
    if problem.integer.any() and not _is_infeasible(fractional, rows, budget):
        needed.append("whole-number")
    return f" with {' '.join(needed)} decisions" if needed else ""
