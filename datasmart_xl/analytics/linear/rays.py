"""The rays that prove a program unbounded or infeasible. HiGHS finds them, and they are checked here."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from datasmart_xl.analytics.linear.highs import Budget, Highs
from datasmart_xl.analytics.linear.program import LinearProgram


def runaway(program: LinearProgram, budget: Budget) -> np.ndarray:
    """Such a direction, moving few of the variables; all zeros if none holds up.

    HiGHS takes a step that is limited at 1E+14 or so for one without limit, so each of its rays is checked.
    """

    def cone(limits: np.ndarray) -> np.ndarray:
        return np.where(np.isfinite(limits), 0.0, limits)

    directions = replace(
        program.relaxed(),
        row_lower=cone(program.row_lower),
        row_upper=cone(program.row_upper),
        lower=cone(program.lower),
        upper=cone(program.upper),
    )
    for found in _rays(directions, Budget(max(budget.left, 2.0), budget.progress)):
        for noise in (1e-9, 0):
            ray = np.where(np.abs(found) > noise * np.abs(found).max(), found, 0.0)
            ray = np.clip(ray, directions.lower, directions.upper)
            activity, room = program.matrix @ ray, 1e-12 * (abs(program.matrix) @ np.abs(ray))
            holds = (activity >= directions.row_lower - room) & (activity <= directions.row_upper + room)
            gain = -program.sign * program.cost * ray
            if holds.all() and gain.sum() > 1e-12 * np.abs(gain).sum():
                return ray
    return np.zeros_like(program.cost)


def _rays(directions: LinearProgram, budget: Budget) -> Iterator[np.ndarray]:
    highs = Highs(directions, budget)
    highs.set(presolve="off")
    highs.run()
    _, found, ray = highs.core.getPrimalRay()
    if found:
        yield ray * highs.units
    boxed = replace(directions, lower=directions.lower.clip(-1), upper=directions.upper.clip(max=1))
    highs = Highs(boxed, budget)
    highs.run()
    if (best := highs.answer()) is not None:
        yield best


def proves_infeasible(highs: Highs) -> bool:
    """Whether some weighted sum of the rows needs more than the bounds allow (Farkas's lemma)."""
    program = highs.program
    is_empty = abs(program.matrix).sum(axis=1) == 0
    misses_zero = (program.row_lower > 0) | (program.row_upper < 0)
    crossed = (program.lower > program.upper).any() or (program.row_lower > program.row_upper).any()
    if crossed or (is_empty & misses_zero).any():
        return True
    _, found, ray = highs.core.getDualRay()
    for noise in (1e-9, 0) if found else ():
        weights = np.where(np.abs(ray) > noise * np.abs(ray).max(), ray, 0.0) * highs.row_scale
        limits = np.where(weights > 0, program.row_lower, program.row_upper)
        weights = np.where(np.isfinite(limits), weights, 0.0)
        row, sizes = program.matrix.T @ weights, abs(program.matrix).T @ np.abs(weights)
        ends = np.where(row > 0, program.upper, program.lower)
        # Terms that cancel leave their rounding behind.
        counts = np.abs(row) > np.where(np.isfinite(ends), 0, 1e-11 * sizes)
        terms = np.concatenate([weights[weights != 0] * limits[weights != 0], -row[counts] * ends[counts]])
        if terms.sum() > 1e-15 * np.abs(terms).sum():
            return True
    return False
