"""Why a program is infeasible: the rows that conflict."""

from collections.abc import Callable

import numpy as np

from datasmart_xl.analytics.linear.highs import Budget, Highs, ModelStatus
from datasmart_xl.analytics.linear.optimize import optimize
from datasmart_xl.analytics.linear.program import LinearProgram

_WORTH_SHRINKING = 50


def shrink_conflict(rows: np.ndarray, conflicts: Callable[[np.ndarray], bool], budget: Budget) -> np.ndarray:
    """Drop blocks of rows, halving the block each round, while the rest still conflict.

    Given the time, no row of the result can be spared. Cut short, it is still a conflict.
    """
    block = len(rows)
    while block:
        first = 0
        while first < len(rows) and not budget.spent:
            rest = np.delete(rows, np.s_[first : first + block])
            if conflicts(rest):
                rows = rest
            else:
                first += block
        block = min(block, len(rows) + 1) // 2 if block > 1 else 0
    return rows


def conflict(program: LinearProgram, budget: Budget, candidates: int | None = None) -> np.ndarray:
    """Rows of an infeasible program that cannot all hold, given its bounds and its integers.

    Only the first `candidates` rows can be blamed; later ones always hold.
    """
    height = program.matrix.shape[0]
    rows = np.arange(height if candidates is None else candidates)
    always = np.arange(len(rows), height)
    program = program.without_objective()
    highs = Highs(program.relaxed(), budget)
    highs.set(presolve="off")

    def relaxation_conflicts(chosen: np.ndarray) -> bool:
        highs.enforce(rows, False)
        highs.enforce(chosen, True)
        return highs.run() == ModelStatus.kInfeasible

    def integers_conflict(chosen: np.ndarray) -> bool:
        part = program.with_rows(np.concatenate([chosen, always]))
        return optimize(part, budget.part(budget.left / 4)).status == "infeasible"

    if not relaxation_conflicts(rows):
        return shrink_conflict(rows, integers_conflict, budget)
    # The certificate of infeasibility weighs only the rows that matter.
    _, certified, ray = highs.core.getDualRay()
    weighed = rows[np.abs(ray[: len(rows)]) > 1e-9] if certified else rows
    if not (certified and relaxation_conflicts(weighed)):
        return shrink_conflict(rows, relaxation_conflicts, budget)
    # A simplex certificate seldom has a row to spare, so a long one is not worth going through.
    return (
        weighed if len(weighed) > _WORTH_SHRINKING else shrink_conflict(weighed, relaxation_conflicts, budget)
    )
