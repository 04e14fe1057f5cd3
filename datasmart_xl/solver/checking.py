"""Holding the graph to the sheet: to its saved values before solving, and to a recalculation after."""

from collections.abc import Sequence

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell
from datasmart_xl.compiler.compiling import Compiled
from datasmart_xl.compiler.constants import Constants, Output, as_numbers
from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.model import Model
from datasmart_xl.solver.problem import Problem

MISREAD = "does not calculate as its formula was read"

_AGREEMENT = 1e-8


class Recalculation:
    """The embedded engine, with the decisions set. Cells that draw random numbers keep their values."""

    def __init__(self, source: Constants, model: Model, draws: Sequence[Area]) -> None:
        self.calculator = source.calculator
        self._cells = [(cell.sheet, cell.top, cell.left) for cell in model.decision_cells()]
        self._now = np.full(len(self._cells), np.nan)
        for cell, value in [(cell, source.cells(cell)[0]) for cell in draws]:
            self.calculator.set(cell.sheet, cell.top, cell.left, value)

    def read(self, x: Floats, areas: Sequence[Area]) -> list[Floats]:
        for index in np.flatnonzero(x != self._now).tolist():
            self.calculator.set(*self._cells[index], float(x[index]))
        self._now = x.copy()
        return [as_numbers(self.cells(area)) for area in areas]

    def cells(self, area: Area) -> list[Cell]:
        return [cell for row in self.calculator.rows(area) for cell in row]


def areas_of(outputs: Sequence[Output]) -> list[Area]:
    return [output for output in outputs if isinstance(output, Area)]


def rounding_noise(problem: Problem, x: Floats) -> Floats:
    """How far each node moves with the last digits of the real decisions, as where huge terms cancel."""
    here, random = evaluate(problem.graph, x), np.random.default_rng(0)
    moves = []
    for nudge in 1e-15 * random.standard_normal((4, len(x))) * x * ~problem.integer:
        # A jump shows on one side only, and is no rounding.
        moves.append(
            np.minimum(*(np.abs(evaluate(problem.graph, x + step) - here) for step in (nudge, -nudge)))
        )
    return 10 * np.nan_to_num(np.max(moves, axis=0))


def first_difference(
    compiled: Compiled,
    outputs: Sequence[Output],
    values: Floats,
    sheet: Sequence[Floats],
    errors_count: bool = True,
    noise: Floats | float = 0.0,
) -> Area | None:
    """The first output cell on which the graph and the sheet disagree. `sheet` goes by `areas_of`.

    `noise` is how far rounding alone may move each node.
    """
    nodes = compiled.graph.nodes
    # A sum that cancels is only as exact as its largest terms.
    terms = np.abs(nodes.weights * np.nan_to_num(values[nodes.arguments]))
    bulk = np.bincount(np.repeat(np.arange(len(values)), np.diff(nodes.start)), terms, len(values))
    slack = 1e-12 * bulk + noise
    areas = [pair for pair in zip(outputs, compiled.outputs, strict=True) if isinstance(pair[0], Area)]
    for (area, places), theirs in zip(areas, sheet, strict=True):
        ours = values[places]
        allowed = _AGREEMENT * (np.abs(theirs) + 0.1) + slack[places]
        differs = ~(np.abs(ours - theirs) <= allowed) & ~(
            np.isnan(theirs) & (np.isnan(ours) | (not errors_count))
        )
        if differs.any() and isinstance(area, Area):
            return area.cell(*divmod(int(np.argmax(differs)), area.width))
    return None
