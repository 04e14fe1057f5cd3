"""The IronCalc model in which ordinary formulas are calculated.

It is filled cell by cell and never reads the file, so nothing in a file can trip it up or make it print.
It holds only the columns that are read, on sheets of its own, and only the formulas now being calculated.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import ironcalc

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area, column_letters
from datasmart_xl.cells.values import Cell, CellError, Rows
from datasmart_xl.engine.ironcalc.signatures import NUMBER_CELLS
from datasmart_xl.engine.ironcalc.template import Slot, Template
from datasmart_xl.engine.syntax.tree import Beforehand, Ref, Unsupported
from datasmart_xl.workbook.sheet_reader import MAX_CELLS
from datasmart_xl.workbook.snapshot import Snapshot

Key: TypeAlias = tuple[str, int, int]
# How many of the empty cells at the end of a whole column to take in. "many" outnumbers the used ones.
# "none" differs from None, for a formula to which they cannot matter, in also cutting ROW(A:A) short.
Blanks: TypeAlias = Literal["none", "one", "many", "all"] | None

# No workbook's sheet can have these names.
SHELF, _ASIDE = "[shelf]", "[aside]"
BEYOND = "is beyond the formula engine, or has a number that is too large for it"
_SHELF_INDEX, _SINGLES_INDEX = 0, 1
# The size of an array is known only from a sheet that holds nothing else.
_ARRAY_INDEXES = range(2, 50)
_MOST_WITH_ALL_BLANKS = 4 * MAX_ROWS
_ERRORS = {error.value: error for error in CellError}


class Question(NamedTuple):
    formula: str
    many: bool
    draw: object = None


class Mirror:
    def __init__(self, book: Snapshot) -> None:
        self._book = book
        self._model = ironcalc.create("mirror")
        self._model.rename_sheet(0, "Page_0")
        for index in range(1, _ARRAY_INDEXES.stop):
            self._model.add_sheet(f"Page_{index}")
        self._indexes = {SHELF: _SHELF_INDEX, _ASIDE: _SINGLES_INDEX}
        self._homes: dict[Key, Key] | None = None
        self._waiting: dict[str, list[int]] = {}
        self._live: dict[Key, Template] = {}
        self._shelved: list[Area] = []
        self._shelf_width = 0
        self._depth = self._breadth = 1

    def put(self, sheet: str, row: int, column: int, value: Cell) -> None:
        """Follows a change of a cell that is not one of the live formulas."""
        if sheet in self._indexes:
            self._live.pop((sheet, row, column), None)
            self._write(self._indexes[sheet], row, column, value)
            if row > self._depth or column > self._breadth:
                self._depth, self._breadth = max(row, self._depth), max(column, self._breadth)
                self.freeze()

    def reload(self, area: Area) -> None:
        """Follows a change of many cells, which were empty."""
        if area.sheet in self._indexes:
            self.freeze()
            columns = {*self._waiting[area.sheet], *range(area.left, area.right + 1)}
            self._waiting[area.sheet] = sorted(columns)
            self._depth, self._breadth = max(self._depth, area.bottom), max(self._breadth, area.right)

    def freeze(self, keep: dict[Key, Template] | None = None) -> None:
        """Replaces live formulas by the workbook's values, so that they are not calculated again."""
        for key in [key for key, template in self._live.items() if not keep or keep.get(key) is not template]:
            del self._live[key]
            self._write(
                self._indexes[key[0]], key[1], key[2], None if key[0] == _ASIDE else self._book.value(*key)
            )

    def calculate(self, formulas: dict[Key, Template], homes: dict[Key, Key] | None = None) -> bool:
        """Calculates formulas in their own cells. They stay live, so the same batch is quick to repeat.

        `homes` gives the own cell of one that stands elsewhere. False if one of them breaks IronCalc.
        """
        self.freeze(keep=formulas if homes == self._homes else None)
        self._homes = homes
        fresh = {key: template for key, template in formulas.items() if key not in self._live}
        for template in {id(template): template for template in fresh.values()}.values():
            self._load_sheets_of(template)
        for sheet, column in {(key[0], key[2]) for key in fresh}:
            self._index(sheet)
            self._load(sheet, column, column)
        for (sheet, row, column), template in fresh.items():
            _, *home = (homes or {}).get((sheet, row, column), (sheet, row, column))
            text = self._render(template, home[0], home[1], None)
            self._model.set_user_array_formula(self._indexes[sheet], row, column, 1, 1, text)
        self._live.update(fresh)
        return self._evaluate()

    def calculate_round(self, formulas: dict[Key, Template], aside: dict[Key, Template]) -> list[Cell]:
        """One round of a circle. The formulas `aside` stand in spare cells, while their own hold values."""
        spare = {(_ASIDE, row, 1): key for row, key in enumerate(aside, 1)}
        if not self.calculate(formulas | {cell: aside[key] for cell, key in spare.items()}, spare):
            self.freeze()
            raise Unsupported(BEYOND)
        return [self.result(*key) for key in (*formulas, *spare)]

    def result(self, sheet: str, row: int, column: int) -> Cell:
        return self._read(self._indexes[sheet], row, column)

    def formula(
        self, template: Template, row: int, column: int, find: Callable[[Beforehand], Area], blanks: Blanks
    ) -> str:
        self._load_sheets_of(template, find)
        return self._render(template, row, column, find, blanks)

    def answer(self, questions: Sequence[Question]) -> list[Rows | Unsupported]:
        """Calculates formulas that belong to no cell and do not depend on each other."""
        self.freeze()
        answers: dict[Question, Rows | Unsupported] = {}
        singles = [question for question in dict.fromkeys(questions) if not question.many]
        arrays = [question for question in dict.fromkeys(questions) if question.many]
        while singles or arrays:
            answers |= self._answer_together(singles[:MAX_ROWS], arrays[: len(_ARRAY_INDEXES)])
            del singles[:MAX_ROWS], arrays[: len(_ARRAY_INDEXES)]
        return [answers[question] for question in questions]

    def _answer_together(
        self, singles: list[Question], arrays: list[Question]
    ) -> dict[Question, Rows | Unsupported]:
        rows, sheets = list(enumerate(singles, 1)), list(zip(_ARRAY_INDEXES, arrays, strict=False))
        for row, question in rows:
            self._model.set_user_array_formula(_SINGLES_INDEX, row, 1, 1, 1, question.formula)
        for index, question in sheets:
            self._model.update_cell_with_formula(index, 1, 1, question.formula)
        finished = self._evaluate()
        answers = {question: self._take(_SINGLES_INDEX, Area.at("", row, 1)) for row, question in rows}
        for index, question in sheets:
            _, bottom, _, right = self._model.get_sheet_dimensions(index)
            answers[question] = self._take(index, Area("", 1, 1, bottom, right))
        if finished:
            return answers
        if len(answers) == 1:
            return dict.fromkeys(answers, Unsupported(BEYOND))
        # Halving finds the question that broke IronCalc.
        return self._answer_together(singles[::2], arrays[1::2]) | self._answer_together(
            singles[1::2], arrays[::2]
        )

    def _evaluate(self) -> bool:
        try:
            self._model.evaluate()
        except BaseException as failure:
            # A panic in Rust arrives as a class that no module exports.
            if type(failure).__name__ != "PanicException":
                raise
            return False
        return True

    def shelve(self, rows: Rows) -> Area:
        """Puts values where formulas can refer to them, until the shelf is cleared."""
        top, left = (self._shelved[-1].bottom + 1, self._shelved[-1].left) if self._shelved else (1, 1)
        if top + len(rows) - 1 > MAX_ROWS:
            top, left = 1, self._shelf_width + 1
        area = Area.at(SHELF, top, left, len(rows), len(rows[0]))
        if area.right > MAX_COLUMNS:
            raise Unsupported("needs more room for its intermediate results than a sheet has")
        self._shelved.append(area)
        self._shelf_width = max(self._shelf_width, area.right)
        for row, cells in enumerate(rows, top):
            for column, value in enumerate(cells, left):
                self._write(_SHELF_INDEX, row, column, value)
        return area

    def clear_shelf(self) -> None:
        for area in self._shelved:
            self._model.range_clear_all(_SHELF_INDEX, area.top, area.left, area.bottom, area.right)
        self._shelved.clear()
        self._shelf_width = 0

    def _take(self, index: int, area: Area) -> Rows | Unsupported:
        columns = range(area.left, area.right + 1)
        try:
            return [
                [self._read(index, row, at) for at in columns] for row in range(area.top, area.bottom + 1)
            ]
        except Unsupported as problem:
            return problem
        finally:
            # Clearing a spill leaves empty cells that count towards the next one's size, until cleared too.
            for _ in range(2):
                self._model.range_clear_all(index, area.top, area.left, area.bottom, area.right)

    def _load_sheets_of(self, template: Template, find: Callable[[Beforehand], Area] | None = None) -> None:
        """OFFSET may read any column. The others are loaded as their addresses are written."""
        roams = any(isinstance(piece, str) and "OFFSET(" in piece for piece in template)
        for piece in template:
            if isinstance(piece, Slot):
                node = piece.node
                sheet = node.sheet if isinstance(node, Ref) else find(node).sheet if find else SHELF
                self._index(sheet)
                if roams:
                    self._load(sheet, 1, MAX_COLUMNS)

    def _index(self, sheet: str) -> int:
        if sheet not in self._indexes:
            index = self._indexes[sheet] = _ARRAY_INDEXES.stop + len(self._indexes) - 2
            self._model.add_sheet(f"Page_{index}")
            used = self._book.sheet(sheet).used
            self._waiting[sheet] = list(range(used.left, used.right + 1))
            self._depth, self._breadth = max(self._depth, used.bottom), max(self._breadth, used.right)
        return self._indexes[sheet]

    def _load(self, sheet: str, left: int, right: int) -> None:
        """Copies in those of these columns that no formula has read before."""
        waiting = self._waiting.get(sheet, [])
        span = slice(bisect_left(waiting, left), bisect_right(waiting, right))
        if not (columns := waiting[span]):
            return
        del waiting[span]
        index, number = self._indexes[sheet], self._model.update_cell_with_number
        for row, cells in self._book.sheet(sheet).values.items():
            for column in columns:
                if type(value := cells.get(column)) is float:
                    number(index, row, column, value)
                elif value is not None:
                    self._write(index, row, column, value)

    def _render(
        self,
        template: Template,
        row: int,
        column: int,
        find: Callable[[Beforehand], Area] | None,
        blanks: Blanks = None,
    ) -> str:
        text = []
        for piece in template:
            if isinstance(piece, str):
                text.append(piece)
                continue
            if isinstance(node := piece.node, Ref) and not (node.narrowed or node.spilled):
                text.append(self._address(node.sheet, *node.bounds(row, column), piece, blanks))
                continue
            if isinstance(node, Ref):
                area = node.locate(self._book, row, column)
            else:
                assert find
                area = find(node)
            text.append(
                self._address(area.sheet, area.top, area.left, area.bottom, area.right, piece, blanks)
                if isinstance(area, Area)
                else area
            )
        return "".join(text)

    def clipped(self, area: Area, blanks: Blanks) -> Area:
        """A range without the empty end that IronCalc is not shown either."""
        self._index(area.sheet)
        bottom, right = self._ends(area.top, area.left, area.bottom, area.right, blanks)
        return replace(area, bottom=bottom, right=right)

    def _ends(self, top: int, left: int, bottom: int, right: int, blanks: Blanks) -> tuple[int, int]:
        is_vast = (bottom - top + 1) * (right - left + 1) > MAX_CELLS
        if bottom == MAX_ROWS or is_vast:
            bottom = max(top, min(bottom, _with_blanks(self._depth, blanks)))
        if right == MAX_COLUMNS or is_vast:
            right = max(left, min(right, _with_blanks(self._breadth, blanks)))
        if blanks == "all" and (bottom - top + 1) * (right - left + 1) > _MOST_WITH_ALL_BLANKS:
            raise Unsupported("counts the empty cells of too many whole columns or rows")
        return bottom, right

    def _address(
        self, sheet: str, top: int, left: int, bottom: int, right: int, slot: Slot, blanks: Blanks
    ) -> str:
        first = f"Page_{self._index(sheet)}!{column_letters(left)}{top}"
        if self._waiting.get(sheet):
            self._load(sheet, left, right)
        if top == bottom and left == right and not slot.as_range:
            return first
        # IronCalc would make an array of a million empty cells for each whole column.
        if sheet != SHELF and (not slot.sized_for or (blanks and slot.sized_for in NUMBER_CELLS)):
            bottom, right = self._ends(top, left, bottom, right, blanks)
        return f"{first}:{column_letters(right)}{bottom}"

    def _write(self, index: int, row: int, column: int, value: Cell) -> None:
        if value is None:
            self._model.range_clear_all(index, row, column, row, column)
        elif isinstance(value, bool):
            self._model.update_cell_with_bool(index, row, column, value)
        elif isinstance(value, CellError):
            self._model.set_user_input(index, row, column, value.value)
        elif isinstance(value, str):
            self._model.update_cell_with_text(index, row, column, value)
        else:
            self._model.update_cell_with_number(index, row, column, value)

    def _read(self, index: int, row: int, column: int) -> Cell:
        value = self._model.get_cell_value(index, row, column)
        if not isinstance(value, str):
            return 0.0 if value is None else value
        if value[:1] != "#" or self._model.get_cell_type(index, row, column) != ironcalc.CellType.ErrorValue:
            return value
        if value not in _ERRORS:
            raise Unsupported("depends on itself" if value == "#CIRC!" else BEYOND)
        return _ERRORS[value]


def _with_blanks(used: int, blanks: Blanks) -> int:
    return {"one": used + 1, "many": 2 * used + 2, "all": MAX_ROWS}.get(blanks or "", used)
