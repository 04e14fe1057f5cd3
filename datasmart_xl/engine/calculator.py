"""A workbook that recalculates: set cells, then read cells.

Only what a read needs is calculated, and of that only what depends on a change or has no saved value.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.cells.values import Cell, CellError, Rows
from datasmart_xl.engine.circles import settle
from datasmart_xl.engine.data_tables import table_values
from datasmart_xl.engine.dependencies import LARGE, Circle, Dependencies, Vertex
from datasmart_xl.engine.ironcalc.hazards import HazardMap
from datasmart_xl.engine.ironcalc.mirror import BEYOND, Key, Mirror
from datasmart_xl.engine.ironcalc.steps import FailedCall, Steps, Task
from datasmart_xl.engine.program import Program, Programs
from datasmart_xl.engine.schedule import Schedule
from datasmart_xl.engine.spills import fitted, obstacle, positions
from datasmart_xl.engine.syntax.tree import Unsupported
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.draft import Draft
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.sheet import Formula, Position
from datasmart_xl.workbook.snapshot import Snapshot


class Calculator:
    """`book` holds the present values; the snapshot given is never changed.

    With `refresh`, DataSmart formulas are calculated even if they have saved values. A formula that the
    engine cannot calculate keeps its saved value, as do those that depend on it, and is in `causes`.
    """

    def __init__(self, snapshot: Snapshot, refresh: bool = False) -> None:
        self.book = Draft(snapshot)
        self.causes: dict[Key, Key] = {}
        self._failed_calls: dict[Key, list[FailedCall]] = {}
        self._obstacles: dict[Key, str] = {}
        self._problems: dict[Key, str] = {}
        self._refresh = refresh
        self._programs = Programs(self.book)
        self._hazards = HazardMap(self.book)
        self._schedule = Schedule(self._is_new)
        self._stamps = self._schedule.stamps
        self._blocks: defaultdict[str, dict[Position, Area]] = defaultdict(dict)
        self._entered: set[Formula] = set()
        self._graph: Dependencies | None = None
        self._settled = self._is_scenario = False

    def set(self, sheet: str, row: int, column: int, value: Cell) -> None:
        """Puts a constant in a cell, in place of any formula."""
        target = self.book.sheet(sheet)
        if (
            (row, column) in target.formulas
            or (row, column) not in self._stamps[target.name]
            or target.arrays
        ):
            self._vacate(Area.at(target.name, row, column))
        self._put((target.name, row, column), value)

    @collection_paused()
    def set_rows(self, area: Area, rows: Sequence[Sequence[Cell]]) -> None:
        area = replace(area, sheet=self.book.sheet_name(area.sheet))
        if area.size > LARGE:
            self.clear(area)
            self._fill(area, rows, None)
            # The cells share one stamp, at a position that no sheet has.
            blocks = self._blocks[area.sheet]
            position = (len(blocks), 0)
            blocks[position] = area
            self._schedule.stamp((area.sheet, *position))
            return
        self._vacate(area)
        for row, cells in enumerate(rows, area.top):
            for column, value in enumerate(cells, area.left):
                self._put((area.sheet, row, column), value)

    def clear(self, area: Area) -> None:
        area = replace(area, sheet=self.book.sheet_name(area.sheet))
        self._vacate(area)
        for row, column in list(self.book.sheet(area.sheet).filled(area)):
            self._put((area.sheet, row, column), None)

    @collection_paused()
    def set_formula(
        self,
        area: Area,
        text: str,
        kind: Literal["fill", "spill", "array"] = "fill",
        values: Sequence[Sequence[Cell]] | None = None,
    ) -> None:
        """`values`, in the area's shape, are the formula's present result, which is then not calculated."""
        self.clear(area)
        sheet = self.book.sheet(area.sheet)
        formula = Formula(
            text, area.top, area.left, kind, None if kind == "fill" else replace(area, sheet=sheet.name)
        )
        self._entered.add(formula)
        for position in positions(area if kind == "fill" else area.cell()):
            self.book.set_formula(sheet, *position, formula)
            if values is None:
                sheet.unsaved.add(position)
                self._stamps[sheet.name].pop(position, None)
            else:
                self._schedule.stamp((sheet.name, *position))
        if values is not None:
            self._fill(replace(area, sheet=sheet.name), values, "")
        self._graph = None

    def redefine(self, names: Collection[str]) -> None:
        """Follows a change in what these names mean. They are given in lower case."""
        self._programs, self._graph = Programs(self.book), None
        self._mirror.freeze()
        for sheet in map(self.book.sheet, self.book.sheet_names):
            for position, formula in sheet.formulas.items():
                if any(token.body.casefold() in names for token in tokens(formula.text)):
                    self._stamps[sheet.name][position] = -1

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

    def program(self, key: Key) -> Program:
        return self._usual_program(key).suited(self._hazards, key[1], key[2])

    def _usual_program(self, key: Key) -> Program:
        sheet = self.book.sheet(key[0])
        formula = sheet.formulas[key[1:]]
        program = self._programs.get(sheet.name, formula)
        # A library saves a formula as plain whatever it returns, so it is taken as a user would type it.
        is_typed = formula.kind == "fill" and key[1:] in sheet.unsaved and formula not in self._entered
        if is_typed and program.uses_results:
            typed = self._programs.get(sheet.name, formula, may_spill=True)
            return typed if typed.tree.many else program
        return program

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

    @cached_property
    def _mirror(self) -> Mirror:
        return Mirror(self.book)

    def _fill(self, area: Area, rows: Sequence[Sequence[Cell]], blank: Cell) -> None:
        """Stores values in an empty area at once, with `blank` in place of `None`."""
        sheet = self.book.sheet(area.sheet)
        sheet.fill(area, ([blank if cell is None else _stored(cell) for cell in cells] for cells in rows))
        self.book.touch(sheet, positions(area))
        self._schedule.sheet_stamps[area.sheet] = self._schedule.now
        self._hazards.forget(area)
        if "_mirror" in vars(self):
            self._mirror.reload(area)
        self._graph = None

    def _put(self, key: Key, value: Cell) -> None:
        sheet, row, column = key
        if (row, column) not in self._stamps[sheet]:
            self._graph = None
        self._schedule.stamp(key)
        self._settled = False
        self._store(key, _stored(value))

    def _store(self, key: Key, value: Cell, is_live: bool = False) -> bool:
        """Tells whether the value is a different one."""
        differs = self.book.set_value(self.book.sheet(key[0]), key[1], key[2], value)
        if differs:
            self._schedule.sheet_stamps[key[0]] = self._schedule.now
            if self._hazards.note(*key, value):
                # The formulas that read it need other programs, and another turn.
                self._graph = None
            if not is_live:
                self._mirror.put(*key, value)
        return differs

    def _vacate(self, area: Area) -> None:
        """Removes the formulas in an area. An array that it cuts into is left as constants."""
        sheet = self.book.sheet(area.sheet)
        candidates = positions(area) if area.size < len(sheet.formulas) else sheet.formulas
        found = {at for at in candidates if at in sheet.formulas and area.contains(*at)}
        found.update(at for at, array in sheet.arrays.items() if array.area and array.area.overlap(area))
        for position in found:
            self._mirror.freeze()
            self.book.set_formula(sheet, *position, None)
            self.causes.pop((sheet.name, *position), None)
            self._graph = None

    def _spills(self, name: str) -> list[Position]:
        sheet = self.book.sheet(name)
        typed = [position for position in sheet.unsaved if self._spills_when_calculated((name, *position))]
        return [*typed, *(position for position, array in sheet.arrays.items() if array.kind == "spill")]

    def _spills_when_calculated(self, key: Key) -> bool:
        formula = self.book.sheet(key[0]).formulas[key[1:]]
        if formula.kind != "fill":
            return formula.kind == "spill"
        return self._usual_program(key) is not self._programs.get(key[0], formula)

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

    def _is_new(self, key: Key, program: Program) -> bool:
        return (self._refresh and program.calls_ours) or key[1:] in self.book.sheet(key[0]).unsaved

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

    def _mark_saved(self, key: Key) -> None:
        self.book.sheet(key[0]).unsaved.discard(key[1:])

    @collection_paused()
    def _place(self, key: Key, rows: Rows) -> None:
        sheet = self.book.sheet(key[0])
        formula = sheet.formulas[key[1:]]
        area = own = formula.area or Area.at(*key)
        if self._spills_when_calculated(key):
            area = Area.at(*key, len(rows), len(rows[0]))
            self._obstacles[key] = obstacle(self.book, area, own)
            if self._obstacles[key]:
                area, rows = area.cell(), [[CellError.SPILL]]
            if area != own or (self._obstacles[key] and formula.kind == "fill"):
                self._resize(key, formula, own, area)
        differs = False
        for row, cells in enumerate(fitted(rows, area), area.top):
            for column, value in enumerate(cells, area.left):
                differs |= self._store((sheet.name, row, column), _stored(value))
        if differs or area != own:
            self._schedule.note_change(key, again=self._graph is None)

    def _resize(self, key: Key, formula: Formula, old: Area, new: Area) -> None:
        name, row, column = key
        self._mirror.freeze()
        resized = Formula(formula.at(row, column), row, column, "spill", new)
        self.book.set_formula(self.book.sheet(name), row, column, resized)
        for position in positions(old):
            if not new.contains(*position):
                self._put((name, *position), None)
        self._graph = None


def _stored(value: Cell) -> Cell:
    """A sheet has one kind of number, and it is finite."""
    if type(value) is not float and (value is None or isinstance(value, str | bool)):
        return value
    return float(value) if math.isfinite(value) else CellError.NUM
