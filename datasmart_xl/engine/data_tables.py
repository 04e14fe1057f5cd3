"""Calculates a what-if data table, by trying each of its values on a copy of the workbook."""

from collections.abc import Sequence
from itertools import chain
from typing import Protocol

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell, Rows
from datasmart_xl.engine.syntax.tree import Unsupported
from datasmart_xl.engine.syntax.what_if import scenarios, table_order
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.snapshot import Snapshot


class Model(Protocol):
    def set(self, sheet: str, row: int, column: int, value: Cell) -> None: ...

    def redrawn(self, area: Area) -> Rows: ...


def table_values(book: Snapshot, model: Model, ranges: Sequence[Area]) -> Rows:
    """Each scenario has random numbers of its own, which is how people run a simulation in a table."""
    results, inputs, values = ranges[0], ranges[1::2], ranges[2::2]
    found: list[Cell] = []
    for cells in scenarios(values):
        for target, cell in zip(inputs, cells, strict=True):
            model.set(target.sheet, target.top, target.left, book.value(cell.sheet, cell.top, cell.left))
        try:
            found += chain.from_iterable(model.redrawn(results))
        except InputError as problem:
            raise Unsupported(f"is a what-if table for which {str(problem).rstrip('.')}") from None
    return [[0.0 if found[at] is None else found[at] for at in row] for row in table_order(results, values)]
