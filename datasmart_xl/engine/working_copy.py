"""A workbook that takes changes, and keeps track of what each one puts out of date."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.cells.values import Cell, CellError, Rows
from datasmart_xl.engine.dependencies import LARGE, Dependencies
from datasmart_xl.engine.ironcalc.hazards import HazardMap
from datasmart_xl.engine.ironcalc.mirror import Key, Mirror
from datasmart_xl.engine.program import Program, Programs
from datasmart_xl.engine.schedule import Schedule
from datasmart_xl.engine.spills import fitted, obstacle, positions
from datasmart_xl.workbook.draft import Draft
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.sheet import Formula, Position
from datasmart_xl.workbook.snapshot import Snapshot


class WorkingCopy:
    """Every write goes to `book`, to IronCalc's mirror of it and to the schedule.

    One that changes what depends on what drops `_graph`, for `Calculator` to build again.
    """

    def __init__(self, snapshot: Snapshot, refresh: bool = False) -> None:
        self.book = Draft(snapshot)
        self.causes: dict[Key, Key] = {}
        self._obstacles: dict[Key, str] = {}
        self._refresh = refresh
        self._programs = Programs(self.book)
        self._hazards = HazardMap(self.book)
        self._schedule = Schedule(self._is_new)
        self._stamps = self._schedule.stamps
        self._blocks: defaultdict[str, dict[Position, Area]] = defaultdict(dict)
        self._entered: set[Formula] = set()
        self._graph: Dependencies | None = None
        self._settled = False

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

    def _is_new(self, key: Key, program: Program) -> bool:
        return (self._refresh and program.calls_ours) or key[1:] in self.book.sheet(key[0]).unsaved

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
