"""Solving a program, and deciding how much of the answer is proven."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from datasmart_xl.analytics.linear.highs import Budget, Highs, ModelStatus
from datasmart_xl.analytics.linear.program import LinearProgram, Solution, gap, tidy, whole_bounds
from datasmart_xl.analytics.linear.rays import proves_infeasible, runaway
from datasmart_xl.analytics.linear.scaling import widest_row
from datasmart_xl.analytics.linear.tabu import tabu_search

# Callbacks times matrix entries: a clock that reads the same on every machine.
_WORK_BEFORE_TABU = 200_000
_LONGEST_STALL = 300.0
_TIGHTEST = 1e-10
# Where a row's coefficients differ by more, branch and bound has been seen to cut off true answers.
_WIDEST_OPTIMAL, _WIDEST_INFEASIBLE = 1e10, 1e8
_NODES_OF_A_SECOND_OPINION = 200
_INFEASIBLE, _STOPPED = Solution("infeasible"), Solution("stopped")
_CLEAR_ENDINGS = (ModelStatus.kOptimal, ModelStatus.kTimeLimit, ModelStatus.kInterrupt)


def optimize(
    program: LinearProgram, budget: Budget | None = None, start: np.ndarray | None = None
) -> Solution:
    """`start` gives values for the first columns, and is used if it is feasible."""
    budget = budget or Budget()
    if program.integer.any():
        lower, upper = whole_bounds(program.lower, program.upper, program.integer)
        program = replace(program, lower=lower, upper=upper)
        return _whole_relaxation(program, budget) or _branch_and_bound(program, budget, start)
    return simplex(Highs(program, budget))


def simplex(highs: Highs) -> Solution:
    status = highs.run()
    if status == ModelStatus.kUnbounded and runaway(highs.program, highs.budget).any():
        return Solution("unbounded")
    if status in (ModelStatus.kInfeasible, ModelStatus.kUnknown) and proves_infeasible(highs):
        return _INFEASIBLE
    if status not in _CLEAR_ENDINGS:
        # Presolve cannot always tell infeasible from unbounded, and either way can trip on odd numbers.
        highs.core.clearSolver()
        highs.set(presolve="off" if highs.presolves else "on")
        status = highs.run()
    if status == ModelStatus.kInfeasible:
        if proves_infeasible(highs):
            return _INFEASIBLE
        return _without_optimum(highs.program, highs.budget) if highs.program.cost.any() else _STOPPED
    if status == ModelStatus.kUnbounded and runaway(highs.program, highs.budget).any():
        return Solution("unbounded")
    x = highs.answer()
    if x is None:
        return _STOPPED
    value = highs.program.value(x)
    return (
        Solution("optimal", x, value, value)
        if status == ModelStatus.kOptimal
        else Solution("best_found", x, value)
    )


def precise(program: LinearProgram, budget: Budget) -> Solution:
    """An LP solved to the tightest tolerance. It finishes an answer, so it gets a moment past any limit."""
    highs = Highs(program, Budget(max(budget.left, 2.0)))
    highs.set(primal_feasibility_tolerance=_TIGHTEST)
    return simplex(highs)


def _whole_relaxation(program: LinearProgram, budget: Budget) -> Solution | None:
    """Transport, assignment and other flow models have whole answers anyway, and simplex is far quicker."""
    if not np.all(np.abs(program.matrix.data) == 1):
        return None
    relaxed = simplex(Highs(program.relaxed(), budget.part(budget.left / 2)))
    if relaxed.status != "optimal" or relaxed.x is None:
        return None
    x = tidy(relaxed.x)
    return Solution("optimal", x, program.value(x), program.value(x)) if program.allows(x) else None


def _without_optimum(program: LinearProgram, budget: Budget) -> Solution:
    """Presolve reports some unbounded programs as infeasible, so ask again without the objective."""
    found = optimize(program.without_objective(), budget)
    if found.x is None:
        return found
    if runaway(program, budget).any():
        return Solution("unbounded")
    return Solution("best_found", found.x, program.value(found.x))


def _branch_and_bound(program: LinearProgram, budget: Budget, start: np.ndarray | None) -> Solution:
    """HiGHS takes 0.000001 for 0, which a large coefficient turns into a real amount.

    So each answer is worked out again with its integers exact, and is optimal only if it still meets the
    bound. If it does not, the search is repeated with less slack.
    """
    best = _STOPPED
    if start is not None and len(start) == len(program.cost) and program.allows(start):
        best = Solution("best_found", start, program.value(start))
    for slack in (1e-6, 1e-9):
        highs = Highs(program, budget)
        highs.set(mip_feasibility_tolerance=slack)
        if start is not None:
            highs.start_from(start if best.x is None else best.x)
        monitor = _Monitor(highs)
        status = highs.run()
        if status in (ModelStatus.kUnbounded, ModelStatus.kUnboundedOrInfeasible, ModelStatus.kInfeasible):
            return _no_integer_optimum(program, budget, best, status == ModelStatus.kInfeasible)
        for x in (highs.answer(), monitor.tabu_answer):
            best = _better(program, best, with_exact_integers(program, x, budget))
        bound = highs.objective(highs.core.getInfo().mip_dual_bound)
        searched = status in (ModelStatus.kOptimal, ModelStatus.kTimeLimit, ModelStatus.kInterrupt)
        is_sound = widest_row(program, highs.units) < _WIDEST_OPTIMAL
        if best.objective is not None and is_sound and searched and np.isfinite(bound):
            # The bound itself is out by as much as the slack lets a continuous variable stray.
            stray = slack * min(np.abs(program.cost).max(), 1)
            if status == ModelStatus.kOptimal and program.meets(best.objective - program.sign * stray, bound):
                return replace(best, status="optimal", bound=best.objective)
            best = replace(best, bound=bound)
        if status != ModelStatus.kOptimal and searched:
            break
    return best


def _no_integer_optimum(program: LinearProgram, budget: Budget, best: Solution, infeasible: bool) -> Solution:
    relaxed = optimize(program.relaxed(), budget)
    if relaxed.status == "unbounded":
        return _without_optimum(program, budget)
    if best.x is not None or (budget.spent and not infeasible):
        return best
    return _INFEASIBLE if relaxed.status == "infeasible" else _second_opinion(program, budget, relaxed.x)


def _second_opinion(program: LinearProgram, budget: Budget, relaxed: np.ndarray | None) -> Solution:
    """Only whole numbers seem to conflict. No ray shows that, and presolve errs on odd numbers."""
    highs = Highs(program, budget.part(budget.left / 2))
    highs.set(presolve="off", mip_max_nodes=_NODES_OF_A_SECOND_OPINION)
    highs.run()
    for x in (highs.answer(), relaxed):
        if (found := with_exact_integers(program, x, budget)).x is not None:
            return found
    return _INFEASIBLE if widest_row(program, highs.units) < _WIDEST_INFEASIBLE else _STOPPED


def with_exact_integers(program: LinearProgram, x: np.ndarray | None, budget: Budget) -> Solution:
    if x is None:
        return _STOPPED
    x = np.where(program.integer, np.round(x), x) + 0.0
    if not program.integer.all():
        rest = precise(program.with_integers_fixed(x), budget).x
        x = x if rest is None else rest
    return Solution("best_found", x, program.value(x)) if program.allows(x) else _STOPPED


def _better(program: LinearProgram, held: Solution, found: Solution) -> Solution:
    if held.objective is None or found.objective is None:
        return found if held.objective is None else held
    return found if program.sign * found.objective < program.sign * held.objective else held


class _Monitor:
    """Reports progress, offers HiGHS a local search's answer once it proves slow, and ends a stalled run.

    A run has stalled when half its time has brought no better answer, and the gap is closing too slowly to
    be closed in twice the time left. Stalls are timed in processor seconds, so a busy machine is no stall.
    """

    def __init__(self, highs: Highs) -> None:
        self.highs, self.budget = highs, highs.budget
        self.tabu_answer: np.ndarray | None = None
        self._work, self._offered = 0, False
        self._patience = min(self.budget.left / 2, _LONGEST_STALL)
        self._improved = self._measured = time.thread_time()
        self._best = self._distance = np.inf
        highs.core.cbMipInterrupt.subscribe(self._look)
        highs.core.cbMipUserSolution.subscribe(self._offer)

    def _look(self, event: Any) -> None:
        self._work += self.highs.program.matrix.nnz
        best, bound = event.data_out.mip_primal_bound, event.data_out.mip_dual_bound
        if not np.isfinite(best):
            self.budget.progress.report("Looking for a feasible answer")
            return
        value = self.highs.objective(best)
        share = gap(value, self.highs.objective(bound))
        within = "" if share is None else f", within {share:.2%} of the best possible"
        self.budget.progress.report(f"Best so far: {value:,.8g}{within}")
        now, distance = time.thread_time(), best - bound
        if best != self._best:
            self._best, self._improved = best, now
        if now - self._measured > self._patience / 3:
            rate = (self._distance - distance) / (now - self._measured)
            self._measured, self._distance = now, distance
            if now - self._improved > self._patience and not distance < rate * 2 * self.budget.left:
                event.interrupt()

    def _offer(self, event: Any) -> None:
        if self._offered or self._work < _WORK_BEFORE_TABU:
            return
        self._offered = True
        program = self.highs.program
        start = np.clip(0.0, program.lower, program.upper)
        self.tabu_answer = tabu_search(program, start, self.budget.part(self.budget.left / 2))
        if self.tabu_answer is not None:
            event.data_in.setSolution(self.tabu_answer / self.highs.units)
