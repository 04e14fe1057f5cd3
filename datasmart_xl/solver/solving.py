"""Solve: compile a model, check it against the sheet, pick the engine, and check the answer."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from datasmart_xl.analytics.linear.program import gap as gap_between
from datasmart_xl.analytics.linear.program import whole_bounds
from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.compiling import WHOLE_RANGE, NeedsEngine
from datasmart_xl.compiler.constants import Constants, as_numbers
from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.compiler.graph import Flags, Floats, Op
from datasmart_xl.compiler.intervals import intervals
from datasmart_xl.engine.syntax.tree import Call
from datasmart_xl.errors import Cancelled, InputError
from datasmart_xl.solver.answer import AlwaysAnError, Answer, Brief
from datasmart_xl.solver.checking import MISREAD, Recalculation, areas_of, first_difference, rounding_noise
from datasmart_xl.solver.engines import find_answer
from datasmart_xl.solver.error_tracing import explain_error
from datasmart_xl.solver.formulation import Formulation, is_random
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import Model
from datasmart_xl.solver.problem import ROUNDING, TOLERANCE
from datasmart_xl.solver.result import Result
from datasmart_xl.workbook.snapshot import Snapshot

DEFAULT_TIME_LIMIT = 30.0

_LOOKUPS = ("HLOOKUP", "LOOKUP", "MATCH", "VLOOKUP", "XLOOKUP", "XMATCH")
_NONE_FOUND = "No values were found that meet every constraint, though some may exist."


def solve(
    book: Snapshot,
    model: Model,
    *,
    time_limit: float = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
    seed: int = 0,
    engine: str | None = None,
    overrides: Mapping[Area, float] | None = None,
) -> Result:
    """A broken model gives the status `error`. Raises only `Cancelled`, if stopped before it has any answer.

    `engine` names another installed engine for a linear model. `overrides` puts numbers into input cells.
    """
    began, progress = time.monotonic(), progress or Progress()
    brief = Brief(Labels(book, model.sheet), began + time_limit, progress, seed, engine or "auto")
    try:
        result = _Solving(Formulation(Constants(book, overrides), model, progress), brief).result()
    except InputError as error:
        result = Result(model, "error", str(error))
    if result.decisions is None and progress.cancelled:
        raise Cancelled
    return replace(result, seconds=time.monotonic() - began)


class _Solving:
    def __init__(self, formulation: Formulation, brief: Brief) -> None:
        self.formulation, self.brief = formulation, brief
        self.model, self.labels = formulation.model, brief.labels
        self.outputs, self.start = formulation.outputs, formulation.start()
        self.areas = areas_of(self.outputs)
        self.compiler = formulation.compiler()
        self.recalculated: list[Area] = []
        self.notes: list[str] = []
        self._matches_saved = self._is_unchecked = self._lost_a_trial = False

    def result(self) -> Result:
        if is_random(self.compiler):
            if self.model.uncertainty != "shown":
                from datasmart_xl.solver.uncertainty.solving import solve_under_uncertainty

                return solve_under_uncertainty(self.formulation, self.brief)
            self.notes.append(
                "This holds only for the random numbers shown, which change at each recalculation."
            )
        self._prepare()
        answer = self._answer()
        if answer.x is not None and (cell := self._disputed(answer.x)):
            self._fall_back(cell, MISREAD)
            answer = self._answer()
        has_doubts = self._is_unchecked or (self._lost_a_trial and self.model.goal != "value")
        if has_doubts and answer.status == "optimal":
            answer = replace(answer, status="best_found", bound=None)
        return self._worded(self._doubting_the_graph(answer))

    def _doubting_the_graph(self, answer: Answer) -> Answer:
        """A proof, or a bound, holds only if the graph follows the sheet at every point within the bounds."""
        is_reached = answer.status == "optimal" and (self.model.goal == "value" or not self.model.objective)
        claims = answer.status in ("optimal", "infeasible", "unbounded") or answer.bound is not None
        if self.recalculated or is_reached or not claims:
            return answer
        if not (doubt := self._error_test() or self._whole_range()):
            return answer
        self.notes.append(f"Nothing is proven, as {doubt}.")
        if answer.x is None:
            return Answer("not_found", None, answer.method, "No best values were found.")
        return replace(
            answer, status="best_found" if answer.status == "optimal" else answer.status, bound=None
        )

    def _error_test(self) -> str | None:
        """The graph has one kind of error."""
        for call, cell in self.compiler.error_tests():
            tested = call.arguments[0] if call.arguments else None
            if call.name == "ISERR" or not (isinstance(tested, Call) and tested.name in _LOOKUPS):
                return f"{self.labels.cell(cell)} tells errors apart"
        return None

    def _whole_range(self) -> str | None:
        positions, problem = self.compiled.positions, self.problem
        if positions is None:
            return None
        bounds = whole_bounds(problem.lower, problem.upper, problem.integer)
        least, most = intervals(positions.graph, *bounds)[positions.nodes].T
        if not (may_be_zero := (least < 1) & (most > -1)).any():
            return None
        return (
            f"{self.labels.cell(positions.cell(int(may_be_zero.argmax())))} {WHOLE_RANGE} and was not tried. "
            "Give its decision cell a lower limit of 1, or write the position as MAX(1, …)"
        )

    @cached_property
    def _recalculation(self) -> Recalculation:
        return Recalculation(self.compiler.source, self.model, self.compiler.precedents.frozen_draws)

    def _prepare(self) -> None:
        try:
            self.compiled = self.compiler.compile()
        except NeedsEngine as need:
            self._fall_back(need.cell, need.fault)
            return
        self.problem = self.formulation.problem(self.compiled, self.start)
        if self.compiled.drew:
            self.notes.append(
                f"{self.labels.cell(self.compiled.drew)} draws a new random number at every change, so one "
                "draw was held fixed and the sheet will show other values."
            )
            return
        # A formula that the engine lacks is reported with the answer, which it then cannot check either.
        cell = None
        with suppress(InputError):
            cell = self._misread_at_start()
        if cell:
            self._fall_back(cell, MISREAD)

    def _misread_at_start(self) -> Area | None:
        saved = [as_numbers(self.formulation.source.cells(area)) for area in self.areas]
        self._matches_saved = not first_difference(
            self.compiled, self.outputs, self._values(self.start), saved
        )
        # Saved values that disagree may only be older than the decision cells. What the sheet does outside
        # the bounds is no matter, such as INDEX taking a cleared cell to mean a whole row. Nor is an error
        # that only the sheet has, unless it is still there at the answer.
        within = np.clip(self.start, self.problem.lower, self.problem.upper)
        return None if self._matches_saved else self._difference(within, errors_count=False)

    def _difference(self, x: Floats, errors_count: bool = True) -> Area | None:
        sheet = self._recalculation.read(x, self.areas)
        compare = partial(first_difference, self.compiled, self.outputs, self._values(x), sheet, errors_count)
        return compare() and compare(rounding_noise(self.problem, x))

    def _fall_back(self, cell: Area, fault: str) -> None:
        self.recalculated = self.compiler.live_cells()
        try:
            self.compiled = self.formulation.compiler(tuple(self.recalculated)).compile()
        except NeedsEngine as need:
            raise InputError(f"The right side of a constraint {need.fault}. Move it into a cell.") from None
        self.problem = self.formulation.problem(self.compiled, self.start)
        self.notes.append(
            f"{self.labels.cell(cell)} {fault}, so every trial recalculated the sheet, which is slow."
        )

    def _recalculate(self, x: Floats) -> Floats:
        return np.concatenate([*self._recalculation.read(x, self.recalculated), np.zeros(0)])

    def _trial(self, x: Floats) -> Floats:
        """The start has been calculated, so a failure here is a huge number or an unsettled circle."""
        try:
            return self._recalculate(x)
        except InputError:
            self._lost_a_trial = True
            return np.full(len(self.recalculated), np.nan)

    def _values(self, x: Floats) -> Floats:
        return evaluate(
            self.problem.graph, np.concatenate([x, self._recalculate(x)]) if self.recalculated else x
        )

    def _answer(self) -> Answer:
        problem = self.problem
        before = self._values(self.start)
        self._refuse_errors(np.isnan(before) & (problem.graph.nodes.op == Op.CONSTANT))
        try:
            answer = find_answer(problem, self.brief, self._trial if self.recalculated else None)
        except AlwaysAnError:
            self._refuse_errors(np.isnan(before))
            raise InputError(
                "The objective or a constraint is an error for all values within the bounds."
            ) from None
        judged = replace(problem, target=None) if answer.status == "closest" else problem
        if answer.x is not None and not judged.accepts(answer.x, self._values(answer.x)):
            answer = Answer("not_found", None, answer.method, _NONE_FOUND)
        if answer.status == "infeasible" and self._lost_a_trial:
            answer = Answer("not_found", None, answer.method, _NONE_FOUND)
        if answer.runs_away or not problem.accepts(self.start, before, strictly=True):
            return answer
        return self._or_the_start(answer, before)

    def _or_the_start(self, answer: Answer, before: Floats) -> Answer:
        """The sheet's own values meet the constraints, so they stay unless the answer is better."""
        problem, rows = self.problem, self.problem.rows
        if answer.x is None or answer.status == "closest":
            words = "Nothing better than the sheet's own values turned up."
            return Answer("best_found", self.start, answer.method, words)
        after = self._values(answer.x)
        lead = problem.shortfall(after) - problem.shortfall(before)
        # A lead that comes from using up a constraint's tolerance does not count.
        if lead < 0 or (rows.breaches(before) > rows.breaches(after) + ROUNDING * rows.sizes(before)).any():
            return answer
        is_clear_lead = lead > 10 * TOLERANCE * max(abs(problem.shortfall(after)), 1e-3)
        if is_clear_lead and answer.status == "optimal" and problem.target is None:
            return Answer("best_found", self.start, answer.method)
        return replace(answer, x=self.start)

    def _refuse_errors(self, broken: Flags) -> None:
        for output, nodes in zip(self.outputs[::-1], self.compiled.outputs[::-1], strict=True):
            if not broken[nodes].any():
                continue
            if not isinstance(output, Area):
                raise InputError(f"The right side of a constraint, {output.text[1:]}, is not a number.")
            cell = output.cell(*divmod(int(np.argmax(broken[nodes])), output.width))
            role = "the objective" if cell == self.model.objective else "a constraint's cell"
            self._recalculation.read(self.start, ())
            raise InputError(explain_error(self.compiler, self._recalculation, self.labels, cell, role))

    def _disputed(self, x: Floats) -> Area | None:
        """A cell that the engine works out differently at the answer, though it agreed at the start."""
        if self.recalculated or self.compiled.drew:
            return None
        self.brief.progress.report("Checking the answer by recalculating")
        try:
            cell = self._difference(x)
            if cell and self._matches_saved and self._difference(self.start):
                raise InputError(f"{self.labels.cell(cell)} is calculated differently here.")
        except InputError as error:
            self.notes.append(f"The answer could not be checked by recalculating. {error}")
            self._is_unchecked = True
            return None
        return cell

    def _worded(self, answer: Answer) -> Result:
        model, problem = self.model, self.problem
        if model.drops_integers:
            self.notes.append(
                "The model is saved to ignore its integer constraints, so fractions are allowed."
            )
        if answer.x is None:
            message = " ".join([answer.words, *self.notes])
            return Result(model, answer.status, message, method=answer.method, problem=problem)
        values, objective, before, gap = self._values(answer.x), None, None, None
        opening = "Every constraint is met."
        if model.objective and problem.objective is not None:
            objective, before = (
                float(values[problem.objective]),
                float(self._values(self.start)[problem.objective]),
            )
            is_close = answer.status == "closest" and abs(objective - model.target) < 1e-7 * abs(objective)
            digits = 15 if is_close else min(max(len(f"{abs(objective):.0f}"), 9), 15)
            reached = f"{self.labels.cell(model.objective)} is {objective:,.{digits}g}"
            if answer.status == "closest":
                opening = f"{reached}: the value {model.target:,.15g} was not reached."
            elif answer.status == "optimal":
                gap = 0.0
                opening = (
                    f"{reached}, as asked."
                    if model.goal == "value"
                    else f"{reached}, which is proven optimal."
                )
            else:
                opening = f"{reached}: the best found, but not proven optimal."
                gap = None if answer.bound is None else gap_between(objective, answer.bound)
                if gap is not None:
                    opening += f" No answer is more than {100 * gap:.3g}% better."
            if problem.graph.nodes.op[problem.objective] == Op.CONSTANT:
                self.notes.append(
                    "No decision cell changes the objective, so check that it is the right cell."
                )
        kept = "The sheet already held these values." if (answer.x == self.start).all() else ""
        return Result(
            model,
            answer.status,
            " ".join(filter(None, [opening, answer.words, kept, *self.notes])),
            method=answer.method,
            objective=objective,
            gap=gap,
            decisions=answer.x,
            start=self.start,
            start_objective=None if before is None or np.isnan(before) else before,
            left=values[problem.rows.left],
            right=values[problem.rows.right],
            problem=problem,
        )
