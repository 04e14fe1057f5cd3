"""From a model of ranges to a problem of numbers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.compiler.compiling import Compiled, Compiler, NeedsEngine
from datasmart_xl.compiler.constants import Constants, Expression, Output, as_numbers
from datasmart_xl.compiler.graph import Flags, Floats, Integers, Op
from datasmart_xl.errors import InputError
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import Constraint, Model, Relation
from datasmart_xl.solver.problem import Problem, Rows
from datasmart_xl.workbook.snapshot import Snapshot


@dataclass(frozen=True)
class Formulation:
    """Compiles one model, whole or only from the cells that the engine recalculates."""

    source: Constants
    model: Model
    progress: Progress

    @property
    def outputs(self) -> list[Output]:
        """Each constraint's left side and any right side, any value to reach, and the objective."""
        outputs: list[Output] = []
        for rule in self.model.constraints:
            outputs.append(rule.left)
            if isinstance(rule.right, Area):
                outputs.append(rule.right)
            elif rule.right is not None:
                outputs.append(Expression(f"={rule.right}", self.model.sheet))
        if self.model.goal == "value":
            outputs.append(Expression(f"={self.model.target}", self.model.sheet))
        return [*outputs, self.model.objective] if self.model.objective else outputs

    def compiler(self, recalculated: tuple[Area, ...] = ()) -> Compiler:
        """The `recalculated` cells become further inputs, after the decisions."""
        inputs = (*self.model.decisions, *recalculated)
        return Compiler(self.source, inputs, self.outputs, progress=self.progress)

    def start(self) -> Floats:
        """What the decision cells hold. Refuses those that an answer must not overwrite."""
        book, labels = self.source.book, Labels(self.source.book, self.model.sheet)
        cells = []
        for area in self.model.decisions:
            sheet = book.sheet(area.sheet)
            taken = [Area.at(area.sheet, *spot) for spot in sheet.formulas if area.contains(*spot)]
            taken += [
                part for array in sheet.arrays.values() if array.area and (part := area.overlap(array.area))
            ]
            if taken:
                raise InputError(
                    f"The decision cell {labels.cell(min(taken).cell())} holds a formula, which an "
                    "answer would overwrite. Clear it, or leave it out of the decision cells."
                )
            values = [value for row in book.rows(area) for value in row]
            for index, value in enumerate(values):
                if isinstance(value, str) and value.strip():
                    held = (
                        f"the error {value}" if isinstance(value, CellError) else f'the text "{value[:40]}"'
                    )
                    cell = labels.cell(area.cell(*divmod(index, area.width)))
                    raise InputError(
                        f"The decision cell {cell} holds {held}. "
                        "Clear it, or leave it out of the decision cells."
                    )
            cells += values
        return np.nan_to_num(as_numbers(cells))

    def problem(self, compiled: Compiled, start: Floats) -> Problem:
        model, graph, count = self.model, compiled.graph, len(start)
        lower, upper = np.full(count, -np.inf), np.full(count, np.inf)
        integer, orders = np.zeros(count, bool), list[Integers]()
        sides, parts = iter(compiled.outputs), [np.zeros((5, 0), np.int64)]
        own_bounds = [np.zeros(0, bool)]
        for index, rule in enumerate(model.constraints):
            left = next(sides)
            if rule.relation.compares:
                right = next(sides)
                if len(right) not in (1, len(left)):
                    raise InputError(f"The two sides of {rule.text(model.sheet)} differ in size.")
                parts.append(
                    np.stack(np.broadcast_arrays(left, rule.relation, right, index, np.arange(len(left))))
                )
                own_bounds.append(self._are_decisions(rule.left) & rule.lifts_non_negative)
                continue
            decisions = self._decisions(rule, left, count)
            if rule.relation == Relation.ALL_DIFFERENT:
                orders = [order for order in orders if set(order) != set(decisions)]
                orders.append(decisions)
                if len(np.unique(np.concatenate(orders))) < sum(map(len, orders)):
                    raise InputError(
                        f"{rule.text(model.sheet)} shares cells with another all-different constraint, which "
                        "Solver does not allow. Keep one, and write the other with COUNTIF."
                    )
            integer[decisions] |= rule.relation == Relation.ALL_DIFFERENT or not model.ignore_integers
            if rule.relation != Relation.INTEGER:
                low, high = (0, 1) if rule.relation == Relation.BINARY else (1, len(decisions))
                lower[decisions] = np.maximum(lower[decisions], low)
                upper[decisions] = np.minimum(upper[decisions], high)

        left, relation, right, constraint, position = np.concatenate(parts, axis=1)
        fixed = (graph.nodes.op == Op.CONSTANT) & ~np.isnan(graph.nodes.offset)
        plain, mirrored = (left < count) & fixed[right], (right < count) & fixed[left]
        is_bound = plain | mirrored
        decision = np.where(plain, left, right)[is_bound]
        limit = graph.nodes.offset[np.where(plain, right, left)[is_bound]]
        side = np.where(plain, relation, Relation.AT_MOST + Relation.AT_LEAST - relation)[is_bound]
        least, most = np.full(count, -np.inf), np.full(count, np.inf)
        np.maximum.at(least, decision[side != Relation.AT_MOST], limit[side != Relation.AT_MOST])
        np.minimum.at(most, decision[side != Relation.AT_LEAST], limit[side != Relation.AT_LEAST])
        if model.non_negative:
            # A bound on a formula that only repeats a decision does not lift this setting.
            lifted = left[plain & np.concatenate(own_bounds)]
            lower[np.setdiff1d(np.flatnonzero(np.isinf(lower)), lifted)] = 0
        return Problem(
            model,
            graph,
            int(compiled.outputs[-1][0]) if model.objective else None,
            Rows(left, relation, right, constraint, position, is_bound),
            lower,
            upper,
            np.maximum(lower, least),
            np.minimum(upper, most),
            integer,
            tuple(orders),
            start,
            int(next(sides)[0]) if model.goal == "value" else None,
        )

    def _are_decisions(self, area: Area) -> Flags:
        """For each cell of the area, whether it is itself a decision cell."""
        inside = np.zeros((area.height, area.width), bool)
        for part in filter(None, map(area.overlap, self.model.decisions)):
            inside[part.top - area.top :, part.left - area.left :][: part.height, : part.width] = True
        return inside.ravel()

    def _decisions(self, rule: Constraint, nodes: Integers, count: int) -> Integers:
        """A cell that only repeats a decision cell will do as well."""
        if (nodes >= count).any():
            cell = rule.pair(int(np.argmax(nodes >= count))).left
            raise InputError(
                f"{Labels(self.source.book, self.model.sheet).cell(cell)} is not a decision cell, so it "
                f"cannot have the constraint {rule.text(self.model.sheet)}."
            )
        return nodes


def is_random(compiler: Compiler) -> bool:
    """Whether RAND feeds the objective or a constraint."""
    precedents = compiler.precedents
    return bool(precedents.frozen_draws) or any(pattern.is_random for pattern in precedents.patterns)


def compile_problem(
    book: Snapshot,
    model: Model,
    overrides: Mapping[Area, float] | None = None,
    progress: Progress | None = None,
) -> Problem:
    """The whole model as a graph, unchecked. Refuses one that only recalculation can follow."""
    formulation = Formulation(Constants(book, overrides), model, progress or Progress())
    start = formulation.start()
    try:
        return formulation.problem(formulation.compiler().compile(), start)
    except NeedsEngine as need:
        cell = Labels(book, model.sheet).cell(need.cell)
        raise InputError(f"{cell} {need.fault}, so the model is not linear.") from None
