"""One program loaded into HiGHS, scaled so that its absolute tolerances suit the user's units."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

import highspy
import numpy as np
from scipy.sparse import csr_array

from datasmart_xl.analytics.linear.program import LinearProgram
from datasmart_xl.analytics.linear.scaling import column_units, cost_factor, row_factors
from datasmart_xl.analytics.progress import Progress
from datasmart_xl.errors import InputError

ModelStatus = highspy.HighsModelStatus

_WORTH_PRESOLVING = 100_000
_OPTIONS = {
    "output_flag": False,
    "parallel": "off",
    "mip_rel_gap": 1e-9,
    "mip_abs_gap": 1e-9,
    "small_matrix_value": 1e-12,
}


@dataclass(frozen=True)
class Budget:
    """How long work may go on, and who may stop it sooner."""

    seconds: float = math.inf
    progress: Progress = field(default_factory=Progress)
    started: float = field(default_factory=time.monotonic)

    @property
    def left(self) -> float:
        return max(self.seconds - (time.monotonic() - self.started), 0.0)

    @property
    def spent(self) -> bool:
        return self.progress.cancelled or not self.left

    def part(self, seconds: float) -> "Budget":
        return Budget(min(seconds, self.left), self.progress)


class Highs:
    """HiGHS sees each column in its `units` and each row times `row_scale`.

    It minimises the cost times `cost_scale`, with no offset.
    """

    def __init__(self, program: LinearProgram, budget: Budget) -> None:
        self.program, self.budget = program, budget
        self.units, given = column_units(program), program.matrix
        matrix = csr_array(
            (given.data * self.units[given.indices], given.indices, given.indptr), given.shape, copy=True
        )
        self.row_scale = row_factors(matrix, program.integer)
        self.cost_scale = program.sign * cost_factor(program.cost * self.units)
        self.core: Any = highspy.Highs()  # Its type stubs lack several methods.
        self.set(**_OPTIONS)
        self.presolves = bool(program.integer.any()) or matrix.nnz > _WORTH_PRESOLVING
        self.set(presolve="on" if self.presolves else "off")
        loaded = self.core.passModel(
            matrix.shape[1],
            matrix.shape[0],
            matrix.nnz,
            int(highspy.MatrixFormat.kRowwise),
            int(highspy.ObjSense.kMinimize),
            0.0,
            program.cost * self.units * self.cost_scale,
            program.lower / self.units,
            program.upper / self.units,
            program.row_lower * self.row_scale,
            program.row_upper * self.row_scale,
            matrix.indptr.astype(np.int32),
            matrix.indices.astype(np.int32),
            matrix.data * np.repeat(self.row_scale, np.diff(matrix.indptr)),
            program.integer.astype(np.int32),
        )
        if loaded == highspy.HighsStatus.kError:
            raise InputError(
                "The model holds a limit of 1E+20 or more that must be reached. Use larger units."
            )
        for interrupts in (self.core.cbSimplexInterrupt, self.core.cbMipInterrupt):
            interrupts.subscribe(lambda event: event.interrupt(budget.progress.cancelled))

    def set(self, **options: object) -> None:
        for name, value in options.items():
            self.core.setOptionValue(name, value)

    def run(self) -> ModelStatus:
        # The simplex clock runs on from one run to the next, while branch and bound starts its own.
        elapsed = 0.0 if self.program.integer.any() else self.core.getRunTime()
        self.set(time_limit=elapsed + self.budget.left)
        self.core.run()
        return self.core.getModelStatus()

    def start_from(self, x: np.ndarray) -> None:
        """The values of the first columns. HiGHS completes the rest, or ignores an infeasible start."""
        self.core.setSolution(len(x), np.arange(len(x), dtype=np.int32), x / self.units[: len(x)])

    def enforce(self, rows: np.ndarray, enforced: bool) -> None:
        """Switch rows on or off."""
        lower, upper = self.program.row_lower[rows], self.program.row_upper[rows]
        scale = self.row_scale[rows]
        free = np.full(len(rows), np.inf)
        limits = (lower * scale, upper * scale) if enforced else (-free, free)
        self.core.changeRowsBounds(len(rows), rows.astype(np.int32), *limits)

    def objective(self, scaled: float) -> float:
        """One of HiGHS's objective values in the program's own terms."""
        return scaled / self.cost_scale + self.program.offset

    def answer(self) -> np.ndarray | None:
        if self.core.getInfo().primal_solution_status != highspy.kSolutionStatusFeasible:
            return None
        x = self.units * self.core.getSolution().col_value
        return np.clip(x, self.program.lower, self.program.upper) + 0.0
