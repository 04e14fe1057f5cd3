"""Solving a problem through its linear form, and holding the answer to the sheet's own formulas."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from datasmart_xl.analytics.linear.highs import Budget
from datasmart_xl.analytics.linear.optimize import optimize, precise
from datasmart_xl.analytics.linear.program import LinearProgram, Solution, tidy
from datasmart_xl.analytics.linear.rays import runaway
from datasmart_xl.analytics.progress import Progress
from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.compiler.graph import NOT_A_NUMBER, Floats
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.linear.draft import NeedsBounds, NotLinear
from datasmart_xl.solver.linear.explaining import why_infeasible, why_unbounded
from datasmart_xl.solver.linear.form import LinearForm, linearize
from datasmart_xl.solver.problem import Problem

# A search may do better on what was not linear as written, so it is left some of the time.
_SHARE_FOR_REWRITES = 0.6
# (strict, borderline): margins that move an answer off the edge of a comparison.
_FINE_MARGINS = ((0, 0), (0, 1e-10), (1e-6, 0), (1e-6, 1e-10))
_COARSE_MARGIN = 1e-4
_FAR = 1e9


@dataclass(frozen=True)
class LinearAnswer(Solution):
    """`x` holds only the decisions. `explanation` says why there is no answer, where that is proven."""

    method: str = ""
    explanation: str = ""
    rewritten: bool = False


def solve_linear(
    problem: Problem, labels: Labels, seconds: float, progress: Progress, engine: str = "auto"
) -> LinearAnswer | None:
    """`None` where the problem has no linear form, or where that form's answer is an error on the sheet."""
    budget = Budget(seconds, progress)
    form: LinearForm | None
    try:
        try:
            form, held = linearize(problem, budget), None
        except NeedsBounds:
            form, held = _bounded_by_an_answer(problem, budget.part(seconds * _SHARE_FOR_REWRITES), engine)
    except NotLinear:
        return None
    if form is None:
        return held
    allowed = Budget(seconds * _SHARE_FOR_REWRITES, progress, budget.started) if form.rewritten else budget
    answer = _solve_form(problem, form, allowed, engine, problem.start if held is None else held.x)
    if answer is None or answer.x is None:
        answer = held or answer
    if answer and answer.status == "infeasible":
        return replace(answer, explanation=why_infeasible(problem, form, labels, budget))
    if answer and answer.status == "unbounded":
        return replace(answer, explanation=why_unbounded(problem, form, labels, budget))
    return answer


def _bounded_by_an_answer(
    problem: Problem, budget: Budget, engine: str
) -> tuple[LinearForm | None, LinearAnswer]:
    """Find some answer inside guessed bounds. That no optimum is worse than it often proves real ones."""
    constants = np.abs(problem.graph.nodes.offset)
    guess = float(np.clip(10 * constants[constants < NOT_A_NUMBER].sum(), 1e3, 1e7))
    boxed = replace(problem, lower=np.maximum(problem.lower, -guess), upper=np.minimum(problem.upper, guess))
    trial = _solve_form(
        problem, linearize(boxed, budget), budget.part(budget.left / 2), engine, problem.start
    )
    if trial is None or trial.x is None or np.abs(trial.x).max() > guess / 2:
        raise NotLinear
    if problem.objective is None or problem.model.goal == "value":
        return None, trial
    held = replace(trial, status="best_found", bound=None)
    try:
        return linearize(problem, budget, no_worse_than=trial.objective), held
    except NeedsBounds:
        return None, held


def _solve_form(
    problem: Problem, form: LinearForm, budget: Budget, engine: str, start: Floats | None
) -> LinearAnswer | None:
    program = form.program
    kind = "branch and bound" if program.integer.any() else "simplex"
    answer = partial(
        LinearAnswer, method=f"{'HiGHS' if engine == 'auto' else engine} {kind}", rewritten=form.rewritten
    )
    budget.progress.report(f"Solving a linear model with {problem.graph.inputs:,} decisions")
    run = _engine(
        engine, budget, start if start is not None and _sheet_value(problem, start) is not None else None
    )
    first = run(program)
    has_strict_edges = form.strict.any()
    if first.x is None:
        if first.status == "unbounded" and not _runs_away_on_the_sheet(problem, form, budget):
            return None
        return answer(first.status)

    best = _on_the_sheet(problem, form, first.x, budget)
    if has_strict_edges and not (best and _keeps_promise(problem, program, best[1], first.x)):
        second = run(form.inside_edges(_COARSE_MARGIN, 0))
        other = None if second.x is None else _on_the_sheet(problem, form, second.x, budget)
        best = min(filter(None, (best, other)), key=lambda found: program.sign * found[1], default=None)
    if best is None:
        return None
    x, value = best
    reported = None if problem.objective is None else value
    if first.status == "optimal" and _keeps_promise(problem, program, value, first.x):
        return answer("optimal", x, reported, reported)
    return answer("best_found", x, reported, first.bound)


def _runs_away_on_the_sheet(problem: Problem, form: LinearForm, budget: Budget) -> bool:
    """The program knows nothing of errors, such as 0/0 in a ratio, so a far point is tried on the sheet."""
    program = form.inside_edges(_COARSE_MARGIN, 0) if form.strict.any() else form.program
    ray, near = runaway(program, budget), optimize(program.without_objective(), budget).x
    if near is None or not ray.any():
        return False
    far = near + ray / np.abs(ray).max() * _FAR * (1 + np.abs(near).max())
    values, rows = evaluate(problem.graph, far[: problem.graph.inputs]), problem.rows
    return bool(abs(problem.shortfall(values)) < NOT_A_NUMBER and np.isfinite(rows.breaches(values)).all())


def _engine(engine: str, budget: Budget, start: Floats | None) -> Callable[[LinearProgram], Solution]:
    if engine == "auto":
        return partial(optimize, budget=budget, start=start)
    from datasmart_xl.analytics.linear.exchange import optimize_with

    return partial(optimize_with, engine, budget=budget)


def _keeps_promise(problem: Problem, program: LinearProgram, value: float, point: Floats) -> bool:
    """Whether the sheet's objective is as good as the program's at this point."""
    rounding = 1e-12 * (np.abs(program.cost) @ np.abs(point) + abs(program.offset))
    return problem.model.goal == "value" or program.meets(
        value - program.sign * rounding, program.value(point)
    )


def _on_the_sheet(
    problem: Problem, form: LinearForm, point: Floats, budget: Budget
) -> tuple[Floats, float] | None:
    """Decisions at or beside a point of the program that the sheet accepts, and their objective there."""
    best = None
    for nearby in _nearby(form, point, budget):
        exact = nearby[: problem.graph.inputs]
        for x in (tidy(exact), exact):
            value = _sheet_value(problem, x)
            if value is not None and _keeps_promise(problem, form.program, value, point):
                return x, value
            if value is not None and (best is None or form.program.sign * (value - best[1]) < 0):
                best = x, value
    return best


def _nearby(form: LinearForm, point: Floats, budget: Budget) -> Iterator[Floats]:
    yield point
    for strict, borderline in _FINE_MARGINS:
        if (strict and not form.strict.any()) or (borderline and not form.borderline.any()):
            continue
        moved = precise(form.inside_edges(strict, borderline).with_integers_fixed(point), budget).x
        if moved is not None:
            yield moved


def _sheet_value(problem: Problem, x: Floats) -> float | None:
    """The objective by the sheet's formulas, or 0 if it has none; `None` where `x` is not feasible."""
    values = evaluate(problem.graph, x)
    value = 0.0 if problem.objective is None else float(values[problem.objective])
    return value if problem.accepts(x, values) and abs(value) < NOT_A_NUMBER else None
