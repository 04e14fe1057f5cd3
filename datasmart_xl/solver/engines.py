"""Choosing the method. The searches are imported only when needed, as they take a moment to load."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.compiler.graph import Floats, Op
from datasmart_xl.errors import InputError
from datasmart_xl.solver.answer import AlwaysAnError, Answer, Brief
from datasmart_xl.solver.closest import closest
from datasmart_xl.solver.linear.solving import solve_linear
from datasmart_xl.solver.problem import Problem
from datasmart_xl.solver.structures.centring import centred
from datasmart_xl.solver.structures.invoices import solve_subset_sum
from datasmart_xl.solver.structures.least_squares import solve_least_squares

_FEW_DECISIONS = 30
_JUMPS_FOR_EACH_DECISION = 20
_SHARE_FOR_A_FIRST_LOOK = 0.1
# The rest of the time is kept for coming as close as possible.
_SHARE_FOR_REACHING = 0.7
_UNSETTLED = "No answer was found. The model's numbers may differ too much in size: try other units."


Recalculate: TypeAlias = Callable[[Floats], Floats] | None


def find_answer(problem: Problem, brief: Brief, recalculate: Recalculate) -> Answer:
    """`recalculate` gives the graph's further inputs from the decisions, if the sheet must supply any."""
    optimise = partial(_optimise, recalculate=recalculate)
    if problem.target is None or problem.objective is None:
        return optimise(problem, brief)
    answer = optimise(problem, brief.share(_SHARE_FOR_REACHING))

    def values(x: Floats) -> Floats:
        return evaluate(problem.graph, np.concatenate([x, recalculate(x)]) if recalculate else x)

    # HiGHS's tolerance grows with the units, so it may pass a large value that is just out of reach.
    is_linear = not recalculate and problem.graph.nodes.op.max() <= Op.SUM
    if answer.x is not None and (not is_linear or problem.accepts(answer.x, values(answer.x), strictly=True)):
        return answer
    if brief.progress.cancelled:
        return answer
    return closest(problem, answer, brief, optimise, values)


def _optimise(problem: Problem, brief: Brief, recalculate: Recalculate) -> Answer:
    if recalculate or brief.engine != "auto":
        return _by_general_methods(problem, brief, recalculate)
    if fitted := solve_least_squares(problem):
        return fitted
    if matched := solve_subset_sum(problem, brief.share(0.5)):
        return matched if matched.status != "best_found" else _improved(problem, brief, matched)
    if problem.all_different:
        from datasmart_xl.solver.structures.tours import solve_tour

        has_other_rules = not problem.rows.is_bound.all()
        tour = solve_tour(problem, brief.share(0.3 if has_other_rules else 0.97))
        if tour and tour.x is not None:
            if problem.accepts(tour.x, evaluate(problem.graph, tour.x)):
                return tour
            problem = replace(problem, start=tour.x)
    if turned := centred(problem):
        with suppress(AlwaysAnError):
            if answer := turned.turned_back(_by_general_methods(turned.problem, brief.share(0.7), None)):
                return answer
    return _by_general_methods(problem, brief, None)


def _improved(problem: Problem, brief: Brief, held: Answer) -> Answer:
    """The general methods go on from an answer that is not proven. It stands unless they beat or prove it."""
    assert held.x is not None
    found = _by_general_methods(replace(problem, start=held.x), brief, None) if brief.goes_on() else held
    if found.x is None:
        return held
    before, after = (problem.shortfall(evaluate(problem.graph, x)) for x in (held.x, found.x))
    return found if after < before or found.status == "optimal" else held


def _by_general_methods(problem: Problem, brief: Brief, recalculate: Recalculate) -> Answer:
    linear = held = None
    if not recalculate and (reached := _reached_at_once(problem, brief)):
        return reached
    if not recalculate and not _is_tiny(problem, brief):
        linear = solve_linear(problem, brief.labels, brief.seconds_left, brief.progress, brief.engine)
    if linear is None and brief.engine != "auto":
        raise InputError(
            f"The model is not linear, so {brief.engine} cannot solve it. Leave the engine on auto."
        )
    if linear:
        if linear.status in ("optimal", "infeasible", "unbounded"):
            return Answer(
                linear.status,
                linear.x,
                linear.method,
                linear.explanation,
                linear.bound,
                linear.status == "unbounded",
            )
        held = replace(brief.cut_short(linear.x, linear.method), bound=linear.bound)
        # HiGHS also stops by itself, when it stalls or cannot settle the model.
        if not brief.progress.cancelled and brief.seconds_left > 1 and brief.engine == "auto":
            held = replace(held, words=_UNSETTLED if linear.x is None else "")
        if not linear.rewritten or brief.progress.cancelled:
            return held

    from datasmart_xl.solver.search.solving import search

    if held is None or held.x is None:
        return search(problem, brief, [problem.start], recalculate)
    found = search(problem, brief, [problem.start, held.x])
    if found.x is None and not found.runs_away:
        return held
    return replace(found, method=f"{held.method}, then {found.method}", bound=held.bound)


def _reached_at_once(problem: Problem, brief: Brief) -> Answer | None:
    """A goal seek through many roundings, as in a loan schedule, is easy to search and hard to branch on."""
    seeks = problem.objective is None or problem.target is not None
    jumps = (problem.graph.nodes.op >= Op.ABS).sum()
    if brief.engine != "auto" or not seeks or jumps < _JUMPS_FOR_EACH_DECISION * len(problem.start):
        return None

    from datasmart_xl.solver.search.solving import search

    with suppress(AlwaysAnError):
        found = search(problem, brief.share(_SHARE_FOR_A_FIRST_LOOK), [problem.start])
        return found if found.status == "optimal" else None
    return None


def _is_tiny(problem: Problem, brief: Brief) -> bool:
    """Trying a few thousand combinations is quicker than solving a rewritten form of them."""
    few = problem.integer.all() and len(problem.start) <= _FEW_DECISIONS
    if brief.engine != "auto" or not few or problem.graph.nodes.op.max() <= Op.SUM:
        return False

    from datasmart_xl.solver.search.solving import is_enumerable

    return is_enumerable(problem, brief)
