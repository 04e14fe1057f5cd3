"""How the optimum of a linear program answers to its numbers, with the signs of Excel's report."""

from dataclasses import dataclass

import highspy
import numpy as np

from datasmart_xl.analytics.linear.highs import Budget, Highs
from datasmart_xl.analytics.linear.optimize import simplex
from datasmart_xl.analytics.linear.program import LinearProgram, Solution


@dataclass(frozen=True)
class Sensitivity:
    """A price is the change in the objective for one more unit, whether maximising or minimising.

    `cost_increase` and `cost_decrease` say how far one cost can move before the answer changes.
    `limit_increase` and `limit_decrease` say how far one row's limit can move before its price does.
    """

    reduced_costs: np.ndarray
    cost_increase: np.ndarray
    cost_decrease: np.ndarray
    shadow_prices: np.ndarray
    limit_increase: np.ndarray
    limit_decrease: np.ndarray


def sensitivity(
    program: LinearProgram, budget: Budget | None = None, answer: np.ndarray | None = None
) -> tuple[Solution, Sensitivity | None]:
    """Solve a program without integers, each of whose rows has one limit or is an equation.

    Of several equally good corners, it stays at a known `answer`.
    """
    rows = program.matrix.shape[0]
    highs = Highs(program, budget or Budget())
    if answer is not None and len(answer) == len(program.cost):
        highs.start_from(answer)
    solution = simplex(highs)
    if solution.x is None or solution.status != "optimal":
        return solution, None
    reduced, shadow_prices = prices(highs)
    basis = highs.core.getBasis()
    cost_moves, limit_moves = _moves_off_the_basis(program, solution.x, reduced)
    if program.matrix.nnz:
        _, ranging = highs.core.getRanging()
        width = len(program.cost)
        costs = np.array([ranging.col_cost_up.value_[:width], ranging.col_cost_dn.value_[:width]])
        costs = np.sort(costs / highs.cost_scale / highs.units, axis=0)[::-1]
        basic = _basic(basis.col_status)
        cost_moves[:, basic] = _distance(costs, program.cost)[:, basic]
        limits = np.array([ranging.row_bound_up.value_[:rows], ranging.row_bound_dn.value_[:rows]])
        binding = ~_basic(basis.row_status)
        limit_moves[:, binding] = _distance(limits / highs.row_scale, program.matrix @ solution.x)[:, binding]
    return solution, Sensitivity(reduced, *cost_moves, shadow_prices, *limit_moves)  # type: ignore[call-arg]


def prices(highs: Highs) -> tuple[np.ndarray, np.ndarray]:
    """The reduced costs and shadow prices at an optimum."""
    duals = highs.core.getSolution()
    reduced = _without_noise(duals.col_dual) / highs.cost_scale / highs.units
    return reduced + 0.0, _without_noise(duals.row_dual) * highs.row_scale / highs.cost_scale + 0.0


def _without_noise(duals: list[float]) -> np.ndarray:
    """Duals are in HiGHS's units, in which the largest cost is at least 1."""
    values = np.array(duals)
    return np.where(np.abs(values) > max(1e-11, 1e-13 * np.abs(values).max(initial=0)), values, 0.0)


def _distance(ends: np.ndarray, here: np.ndarray) -> np.ndarray:
    distance = np.abs(ends - here)
    return np.where(distance > 1e-11 * np.abs(here), distance, 0.0)


def _basic(statuses: list[highspy.HighsBasisStatus]) -> np.ndarray:
    return np.array([status == highspy.HighsBasisStatus.kBasic for status in statuses], dtype=bool)


def _moves_off_the_basis(
    program: LinearProgram, x: np.ndarray, reduced: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(increase, decrease) for variables that sit at a bound, and for rows that have room."""
    can_rise, can_fall = x < program.upper, x > program.lower
    raise_to_move, cut_to_move = (can_rise, can_fall) if program.maximize else (can_fall, can_rise)
    costs = np.where([raise_to_move, cut_to_move], np.abs(reduced), np.inf)
    activity = program.matrix @ x
    return costs, _distance(np.array([program.row_lower, program.row_upper]), activity)
