"""Where a model's constants come from: the saved values if they can be trusted, else the embedded engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell
from datasmart_xl.compiler.graph import Floats
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.coercion import text_value
from datasmart_xl.workbook.snapshot import Snapshot

if TYPE_CHECKING:
    from datasmart_xl.engine.calculator import Calculator


@dataclass(frozen=True)
class Expression:
    """A formula that is in no cell, such as the right side of a constraint."""

    text: str
    sheet: str


Output: TypeAlias = Area | Expression


def text_number(text: str) -> float:
    """What text is worth in arithmetic, with NaN for an error."""
    value = text_value(text)
    return np.nan if value is None else value


def as_numbers(cells: Sequence[Cell]) -> Floats:
    """The cells as numbers, in which a blank is 0. Errors are NaN."""
    return np.array(
        [text_number(cell) if isinstance(cell, str) else cell or 0.0 for cell in cells], np.float64
    )


class Constants:
    """`overrides` puts other numbers into some cells, as Sweep does."""

    def __init__(self, book: Snapshot, overrides: Mapping[Area, float] | None = None) -> None:
        self.book, self.overrides = book, dict(overrides or {})
        self._calculated: set[str] = set()

    @cached_property
    def calculator(self) -> "Calculator":
        from datasmart_xl.engine.calculator import Calculator

        calculator = Calculator(self.book)
        for cell, value in self.overrides.items():
            calculator.set(cell.sheet, cell.top, cell.left, value)
        return calculator

    def values(self, sheet: str, rows: Sequence[int], columns: Sequence[int]) -> list[Cell]:
        page = self.book.sheet(sheet)
        if self.overrides or page.unsaved:
            if sheet not in self._calculated:
                self._calculated.add(sheet)
                self.calculator.calculate([sheet])
            page, causes = self.calculator.book.sheet(sheet), self.calculator.causes
            for row, column in zip(rows, columns, strict=True) if causes else ():
                array = page.array_at(row, column)
                key = (sheet, array.row, array.column) if array else (sheet, row, column)
                if key in causes:
                    raise InputError(self.calculator.problem(key))
        return list(map(page.value, rows, columns))

    def cells(self, area: Area) -> list[Cell]:
        """The values of an area, row by row."""
        rows, columns = np.divmod(np.arange(area.size), area.width)
        return self.values(area.sheet, (rows + area.top).tolist(), (columns + area.left).tolist())
