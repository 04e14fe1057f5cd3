"""Works out a result's formulas while its sheets are being laid out, each of them once."""

from collections.abc import Sequence
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial, Grid, Rows
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.functions.core.dispatch import evaluate
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression
from datasmart_xl.workbook.edits import SetFormula
from datasmart_xl.workbook.formula_text import reference, tokens
from datasmart_xl.workbook.styles import is_date_format


class Evaluator:
    """Our functions are called directly. Ordinary formulas go to a calculator over a copy of the workbook.

    A column of results is handed to that calculator only when a formula reads it, since most never are read.
    `formats` holds the number format of each column of a table, by sheet and column.
    """

    def __init__(self, context: Context) -> None:
        self.formats: dict[tuple[str, int], str] = {}
        self._context = context
        self._calculator = Calculator(context.book)
        self._results: dict[str, Rows] = {}
        self._grids: dict[Area, Grid] = {}
        self._known: list[tuple[Area, Sequence[Sequence[Any]], str | None]] = []
        self._loaded: set[Area] = set()

    def add_sheet(self, name: str) -> None:
        """An empty sheet, which takes the place of the one that is being refreshed."""
        book = self._calculator.book
        if book.has_sheet(name):
            book.delete_sheet(name)
        book.add_sheet(name)

    def know(self, area: Area, rows: Sequence[Sequence[Any]], blank: str | None = None) -> None:
        """Notes the values of cells for later formulas, which read an empty one as `blank`."""
        self._known.append((area, rows, blank))

    def call(self, call: Call) -> Rows:
        if str(call) not in self._results:
            arguments = list(map(self._argument, call.arguments))
            self._context.progress.step(f"Working out {call.name}")
            self._results[str(call)] = evaluate(call.name, *arguments)
        return self._results[str(call)]

    def formula(self, text: str) -> Rows:
        """The whole result of an ordinary formula, given without its `=`."""
        self._load(text)
        return self._calculator.evaluate(f"={text}", self._context.selection.sheet)

    def enter(self, edits: Sequence[SetFormula]) -> list[Rows]:
        """Each edit's values. The formulas may read each other."""
        for edit in edits:
            self._load(edit.formula)
            self._calculator.set_formula(edit.area, edit.formula, edit.kind)
        return [self._calculator.rows(edit.area) for edit in edits]

    def values(self, area: Area) -> list[Any]:
        """The cells of an area, row by row."""
        for known, rows, blank in self._known:
            if known.overlap(area) == area:
                top, left = area.top - known.top, area.left - known.left
                cells = (
                    cell for row in rows[top : top + area.height] for cell in row[left : left + area.width]
                )
                return [blank if cell is None else cell for cell in cells]
        self._load(area.reference())
        return [cell for row in self._calculator.rows(area) for cell in row]

    def _argument(self, argument: Any) -> Any:
        book = self._context.book
        if isinstance(argument, Area):
            if argument not in self._grids:
                self._grids[argument] = book.grid(argument)
            return self._grids[argument]
        if isinstance(argument, Call):
            return Grid(self.call(argument), date1904=book.date1904)
        if isinstance(argument, Cells):
            area, rows = argument.area, argument.rows or self.formula(str(argument))
            dates = frozenset(
                at
                for at, cell in enumerate(rows[-1])
                if isinstance(cell, DateSerial) or self._shows_dates(area.sheet, area.left + at)
            )
            return Grid(rows, None, dates, book.date1904)
        if isinstance(argument, Expression) and argument.value is None:
            return Grid(self.formula(argument.text), date1904=book.date1904)
        return argument.value if isinstance(argument, Expression) else argument

    def _shows_dates(self, sheet: str, column: int) -> bool:
        return is_date_format(self.formats.get((sheet, column), ""))

    def _load(self, formula: str) -> None:
        read = [reference(each.body).area(each.sheet) for each in tokens(formula) if each.kind == "reference"]
        for known, rows, blank in self._known:
            for area in (area for area in read if area.sheet == known.sheet):
                for column in range(max(area.left, known.left), min(area.right, known.right) + 1):
                    at = column - known.left
                    if (strip := known.part(0, at, None, 1)) not in self._loaded:
                        self._loaded.add(strip)
                        self._calculator.set_rows(
                            strip, [[blank if row[at] is None else row[at]] for row in rows]
                        )
