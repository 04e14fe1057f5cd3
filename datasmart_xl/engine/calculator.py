"""A workbook that recalculates: set cells, then read cells.

Only what a read needs is calculated, and of that only what depends on a change or has no saved value.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.cells.values import Cell, CellError, Rows
from datasmart_xl.engine.circles import settle
from datasmart_xl.engine.data_tables import table_values
from datasmart_xl.engine.dependencies import Circle, Dependencies, Vertex
from datasmart_xl.engine.ironcalc.mirror import BEYOND, Key
from datasmart_xl.engine.ironcalc.steps import FailedCall, Steps, Task
from datasmart_xl.engine.syntax.tree import Unsupported
from datasmart_xl.engine.working_copy import WorkingCopy
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.sheet import Formula
from datasmart_xl.workbook.snapshot import Snapshot


class Calculator(WorkingCopy):
    """`book` holds the present values; the snapshot given is never changed.

    With `refresh`, DataSmart formulas are calculated even if they have saved values. A formula that the
    engine cannot calculate keeps its saved value, as do those that depend on it, and is in `causes`.
    """

    def __init__(self, snapshot: Snapshot, refresh: bool = False) -> None:
        super().__init__(snapshot, refresh)
        self._failed_calls: dict[Key, list[FailedCall]] = {}
        self._problems: dict[Key, str] = {}
        self._is_scenario = False

    def value(self, sheet: str, row: int, column: int) -> Cell:
        return self.rows(Area.at(sheet, row, column))[0][0]

    def rows(self, area: Area) -> Rows:
        """Raises `InputError` rather than give a value that is out of date."""
        bounds = area.top, area.left, area.bottom, area.right
        self._bring_up_to_date([(self.book.sheet_name(area.sheet), bounds)], ())
        return self.book.rows(area)

    def redrawn(self, area: Area) -> Rows:
        """The values of an area after drawing again all the random numbers that feed it."""
        if self._graph is None:
            self.rows(area)
        for vertex in self._graph.order if self._graph else ():
            if vertex.key and vertex.program and vertex.program.is_random:
                self._schedule.stamp(vertex.key, -1)
                self._settled = False
        return self.rows(area)

    def evaluate(self, formula: str, sheet: str = "") -> Rows:
        """The whole result of a formula that is in no cell."""
        return self.work_out(Formula(formula, 1, 1, "spill"), sheet or self.book.active_sheet, 1, 1).rows

    def work_out(self, formula: Formula, sheet: str, row: int, column: int) -> Task:
        """Calculates a formula as if it stood in this cell, and leaves the cell as it is."""
        sheet = self.book.sheet_name(sheet)
        program = self._programs.get(sheet, formula).suited(self._hazards, row, column)
        task = Task(program.tree, sheet, row, column, problem=program.problem)
        if not task.problem:
            self._bring_up_to_date(
                [(ref.sheet, ref.bounds(row, column)) for ref in program.reads], program.roams
            )
            # Calculating its inputs may have brought hazards to light.
            program = self._programs.get(sheet, formula).suited(self._hazards, row, column)
            task = Task(program.tree, sheet, row, column, problem=program.problem)
        if not task.problem:
            self._steps().run([task])
        if task.problem:
            raise InputError(f"The formula {task.problem}.")
        return task

    def calculate(self, sheets: Iterable[str] | None = None) -> None:
        """Brings every formula on these sheets up to date; by default, on all."""
        self._bring_up_to_date(
            [], list(map(self.book.sheet_name, self.book.sheet_names if sheets is None else sheets))
        )

    def problem(self, key: Key) -> str:
        """Why a formula in `causes` was not calculated."""
        cause = self.causes[key]
        own = f"the formula in {Area.at(*cause)} {self._problems[cause]}"
        return f"{Area.at(*key)} cannot be calculated here, because {own}."

    def uncalculated(self, area: Area) -> Key | None:
        """A formula in `causes` that fills a cell of the area, if there is one."""
        for key in self.causes:
            formula = self.book.sheet(key[0]).formulas.get(key[1:]) if key[0] == area.sheet else None
            if formula and area.overlap(formula.area or Area.at(*key)):
                return key
        return None

    def errors(self) -> list[Key]:
        """The calculated cells that show an error because a DataSmart call failed or could not spill."""
        return [
            key
            for key, calls in self._failed_calls.items()
            if (calls or self._obstacles.get(key)) and isinstance(self.book.value(*key), CellError)
        ]

    def reason(self, key: Key) -> str:
        """Why a cell that `errors` lists shows an error."""
        return self._obstacles.get(key) or self._failed_calls[key][0].reason

    def _bring_up_to_date(
        self, ranges: Sequence[tuple[str, tuple[int, int, int, int]]], sheets: Iterable[str]
    ) -> None:
        self._schedule.begin()
        while True:
            if self._graph is None:
                self._graph = Dependencies(self.book, self._stamps, self._blocks, self.program, self._spills)
                self._settled = False
            with collection_paused():
                needed = [self._graph.need_range(*each) for each in ranges]
                for sheet in sheets:
                    self._graph.need_sheet(sheet)
                if not self._graph.explore() and self._settled and not self._fail_roamers(self._graph):
                    break
            self._pass(self._graph)
        for vertex in needed:
            if vertex and vertex.cause:
                raise InputError(self.problem(vertex.key or vertex.cause))

    def _pass(self, graph: Dependencies) -> None:
        """Calculates what is stale, in waves. It stops early if a spill or a new hazard changes the graph."""
        waves = self._schedule.plan(graph.order, self.causes)
        roams = any(vertex.program and vertex.program.roams for vertex in graph.order)
        self._settled = not (waves and roams)
        for wave in waves:
            self._run_at_once(wave.at_once)
            self._schedule.now += 1
            if self._graph is not None:
                self._run_in_steps(wave.in_steps)
            self._schedule.now += 1
            if self._graph is None:
                break
        self._schedule.now += 1

    def _is_blocked(self, vertex: Vertex) -> bool:
        """Stamps a formula whose turn has come, and notes it if it cannot be calculated."""
        is_troubled = self.causes or vertex.circular
        vertex.cause = (
            next((each.cause for each in vertex.inputs or () if each.cause), None) if is_troubled else None
        )
        key = vertex.key
        if key is None or vertex.program is None:
            return True
        self._schedule.take_turn(key, vertex.program)
        is_circular = vertex.circular or self._schedule.is_restless(key)
        if problem := "depends on itself" if is_circular else vertex.program.problem:
            self._fail(vertex, problem)
        elif vertex.cause:
            self.causes[key] = vertex.cause
        elif self.causes:
            self.causes.pop(key, None)
        return vertex.cause is not None

    def _fail(self, vertex: Vertex, problem: str) -> None:
        assert vertex.key
        self._schedule.stamp(vertex.key)
        vertex.cause = self.causes[vertex.key] = vertex.key
        self._problems[vertex.key] = problem

    @collection_paused()
    def _run_at_once(self, vertices: list[Vertex]) -> None:
        formulas = {
            vertex.key: vertex.program.template
            for vertex in vertices
            if vertex.key and vertex.program and vertex.program.template and not vertex.circular
        }
        finished = not formulas or self._mirror.calculate(formulas)
        if not finished:
            self._mirror.freeze()
        if not finished and len(vertices) > 1:
            # Halving finds the formula that broke IronCalc.
            self._run_at_once(vertices[: len(vertices) // 2])
            self._run_at_once(vertices[len(vertices) // 2 :])
            return
        for vertex in vertices:
            if not self._is_blocked(vertex) and vertex.key:
                try:
                    if not finished:
                        raise Unsupported(BEYOND)
                    known = self._hazards.additions
                    if self._store(vertex.key, self._mirror.result(*vertex.key), is_live=True):
                        self._schedule.note_change(vertex.key, again=self._hazards.additions > known)
                    self._mark_saved(vertex.key)
                except Unsupported as problem:
                    self._fail(vertex, str(problem))

    def _run_in_steps(self, vertices: list[Vertex]) -> None:
        tasks = {
            vertex: Task(vertex.program.tree, *vertex.key)
            for vertex in vertices
            if not self._is_blocked(vertex) and vertex.program and vertex.key and not vertex.circle
        }
        for circle in dict.fromkeys(
            vertex.circle for vertex in vertices if vertex.circle and not vertex.cause
        ):
            self._iterate(circle)
        if tasks:
            self._steps().run(list(tasks.values()))
        # A task that roams may have read another's cells too early, so their changes count as later.
        self._schedule.now += len(tasks) > 1
        for vertex, task in tasks.items():
            key = task.sheet, task.row, task.column
            self._failed_calls[key] = task.failed_calls
            if task.problem:
                self._fail(vertex, task.problem)
            else:
                self._place(key, task.rows)
                self._mark_saved(key)

    def _iterate(self, circle: Circle) -> None:
        for key in circle.programs:
            saved = self.book.base.value(*key) if self.book.base.has_sheet(key[0]) else None
            self._store(key, None if isinstance(saved, CellError) else saved)
            self._schedule.stamp(key)
            self._mark_saved(key)
        # Formulas that read the circle may not have been planned, if only a part of it was stale.
        self._settled = False
        try:
            settle(partial(self._next_round, circle))
        except Unsupported as problem:
            for vertex in circle.formulas:
                self._fail(vertex, str(problem))

    def _next_round(self, circle: Circle) -> list[Cell]:
        inner, closing = circle.templates(closing=False), circle.templates(closing=True)
        values = self._mirror.calculate_round(inner, closing)
        for key, value in zip((*inner, *closing), values, strict=True):
            self._store(key, value, is_live=key in inner)
        tasks = (Task(program.tree, *key) for key, program in circle.programs.items() if not program.template)
        for task in tasks:
            self._steps().run([task])
            if task.problem:
                raise Unsupported(task.problem)
            self._place((task.sheet, task.row, task.column), task.rows)
            values += chain.from_iterable(task.rows)
        return values

    def _steps(self) -> Steps:
        return Steps(self.book, self._mirror, self._what_if)

    def _what_if(self, ranges: Sequence[Area]) -> Rows:
        """Calculates a data table on a copy of the workbook, whose formulas are up to date at the start."""
        if self._is_scenario:
            raise Unsupported("is a what-if table that another one depends on")
        copy = Calculator(self.book)
        copy._is_scenario, copy._programs = True, self._programs
        return table_values(self.book, copy, ranges)

    def _fail_roamers(self, graph: Dependencies) -> bool:
        """Finds the formulas whose OFFSET or INDIRECT reads a cell that was not calculated. True if any."""
        troubled, found = {key[0] for key in self.causes}, False
        for vertex in graph.order if troubled else ():
            if vertex.key and vertex.program and vertex.program.roams & troubled and not vertex.cause:
                areas = self._steps().locate(Task(vertex.program.tree, *vertex.key))
                if key := next(filter(None, map(self.uncalculated, areas)), None):
                    vertex.cause = self.causes[vertex.key] = self.causes[key]
                    self._schedule.stamp(vertex.key)
                    self._settled, found = False, True
        return found
