"""The proof that a program is unbounded: a direction in which it improves for ever."""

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
