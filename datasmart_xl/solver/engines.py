"""Choosing the engine. The search is imported only when it is needed, as it takes a moment to load."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from datasmart_xl.compiler.graph import Floats, Op
from datasmart_xl.errors import InputError
from datasmart_xl.solver.answer import AlwaysAnError, Answer, Brief
from datasmart_xl.solver.linear.solving import solve_linear
from datasmart_xl.solver.problem import Problem

_FEW_DECISIONS = 30
_JUMPS_FOR_EACH_DECISION = 20
_SHARE_FOR_A_FIRST_LOOK = 0.1


def find_answer(problem: Problem, brief: Brief, recalculate: Callable[[Floats], Floats] | None) -> Answer:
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
            return Answer(linear.status, linear.x, linear.method, linear.explanation, linear.bound)
        held = replace(brief.cut_short(linear.x, linear.method), bound=linear.bound)
        # HiGHS also stops by itself, when it stalls.
        if linear.x is not None and not brief.progress.cancelled and brief.seconds_left > 1:
            held = replace(held, words="")
        if not linear.rewritten or brief.progress.cancelled:
            return held

    from datasmart_xl.solver.search.verdict import search

    if held is None or held.x is None:
        return search(problem, brief, [problem.start], recalculate)
    found = search(problem, brief, [problem.start, held.x])
    if found.x is None and found.status != "unbounded":
        return held
    return replace(found, method=f"{held.method}, then {found.method}", bound=held.bound)


def _reached_at_once(problem: Problem, brief: Brief) -> Answer | None:
    """A goal seek through many roundings, as in a loan schedule, is easy to search and hard to branch on."""
    seeks = problem.objective is None or problem.target is not None
    jumps = (problem.graph.nodes.op >= Op.ABS).sum()
    if brief.engine != "auto" or not seeks or jumps < _JUMPS_FOR_EACH_DECISION * len(problem.start):
        return None

    from datasmart_xl.solver.search.verdict import search

    deadline = brief.deadline - (1 - _SHARE_FOR_A_FIRST_LOOK) * brief.seconds_left
    with suppress(AlwaysAnError):
        found = search(problem, replace(brief, deadline=deadline), [problem.start])
        return found if found.status == "optimal" else None
    return None


def _is_tiny(problem: Problem, brief: Brief) -> bool:
    """Trying a few thousand combinations is quicker than solving a rewritten form of them."""
    few = problem.integer.all() and len(problem.start) <= _FEW_DECISIONS
    if brief.engine != "auto" or not few or problem.graph.nodes.op.max() <= Op.SUM:
        return False

    from datasmart_xl.solver.search.verdict import is_enumerable

    return is_enumerable(problem, brief)
