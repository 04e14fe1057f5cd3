"""What Solve hands back."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.model import Model
from datasmart_xl.solver.problem import Problem
from datasmart_xl.workbook.edits import SetValues

Status: TypeAlias = Literal[
    "optimal", "best_found", "closest", "infeasible", "unbounded", "not_found", "error"
]


@dataclass(frozen=True)
class Result:
    """`message` is complete sentences for the user, and `method` names the engine that ran.

    Without an answer, `decisions` is `None` and the sheet stays as it is. `decisions` and `start` follow
    `Model.decision_cells()`. `left` and `right` hold both sides of each of `problem.rows` at the answer.
    `gap` is the share of the objective by which a better answer might exist, where that is known.
    `risk` says how an answer under uncertainty did on fresh trials; `left` and `right` are then means.
    """

    model: Model
    status: Status
    message: str
    seconds: float = 0.0
    method: str = ""
    objective: float | None = None
    gap: float | None = None
    decisions: Floats | None = None
    start: Floats | None = None
    start_objective: float | None = None
    left: Floats | None = None
    right: Floats | None = None
    problem: Problem | None = None
    risk: dict[str, Any] | None = None

    def edits(self) -> list[SetValues]:
        """What puts the answer into the decision cells."""
        if self.decisions is None:
            return []
        edits, first = [], 0
        for area in self.model.decisions:
            block = self.decisions[first : first + area.size].reshape(area.height, area.width)
            edits.append(SetValues(area, block.tolist()))
            first += area.size
        return edits
