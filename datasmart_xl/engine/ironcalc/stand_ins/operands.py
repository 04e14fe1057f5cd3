"""What a stand-in is given, and how Excel compares and converts single values."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

from datasmart_xl.cells.values import Cell, CellError, Rows
from datasmart_xl.engine.collation import text_order
from datasmart_xl.workbook.coercion import date_value, text_value

# The kind of value comes first: numbers sort before text, text before truth values, and empty cells last.
Order: TypeAlias = tuple[int, Any]
NUMBER, TEXT, LOGICAL, ERROR, BLANK = range(5)

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}


@dataclass(frozen=True, eq=False)
class Operand:
    """A range or an array. `left_off` counts the empty cells at the end of a whole column or row."""

    rows: Rows
    left_off: int = 0

    @cached_property
    def cells(self) -> list[Cell]:
        return list(chain.from_iterable(self.rows))

    @cached_property
    def orders(self) -> list[Order]:
        return list(map(order_of, self.cells))

    @cached_property
    def places(self) -> dict[Order, list[int]]:
        """Where each distinct value is among the cells."""
        places: dict[Order, list[int]] = {}
        for place, order in enumerate(self.orders):
            places.setdefault(order, []).append(place)
        return places

    @property
    def first(self) -> Cell:
        return self.rows[0][0]


def order_of(cell: Cell) -> Order:
    """Excel compares numbers to 15 digits, and text whatever its case."""
    if cell is None:
        return BLANK, 0
    if isinstance(cell, bool):
        return LOGICAL, cell
    if isinstance(cell, str):
        return (ERROR, cell) if isinstance(cell, CellError) else (TEXT, text_order(cell))
    return NUMBER, float(f"{cell:.15g}")


def for_each(function: Callable[..., Cell], *operands: Operand) -> Rows:
    """Applies a function cell by cell, stretching any single row or column. Errors are handed on."""

    def cell_at(rows: Rows, row: int, column: int) -> Cell:
        row, column = row * (len(rows) > 1), column * (len(rows[0]) > 1)
        return rows[row][column] if row < len(rows) and column < len(rows[0]) else CellError.NA

    def result_at(row: int, column: int) -> Cell:
        cells = [cell_at(operand.rows, row, column) for operand in operands]
        return next((cell for cell in cells if isinstance(cell, CellError)), None) or function(*cells)

    height, width = max(len(each.rows) for each in operands), max(len(each.rows[0]) for each in operands)
    return [[result_at(row, column) for column in range(width)] for row in range(height)]


def compare(sign: str, one: Operand, other: Operand) -> Rows:
    def beside(cell: Cell, partner: Cell) -> Order:
        """An empty cell is "", FALSE or 0, according to what it is compared with."""
        return order_of(cell if cell is not None else 0.0 if partner is None else type(partner)())

    return for_each(lambda a, b: COMPARISONS[sign](beside(a, b), beside(b, a)), one, other)


def as_number(date1904: bool, operand: Operand) -> Rows:
    """Text that spells a number, a date or a time becomes one, and all else stays."""

    def converted(cell: Cell) -> Cell:
        number = text_value(cell, date1904) if isinstance(cell, str) else None
        return cell if number is None else number

    return for_each(converted, operand)


def date_part(name: str, date1904: bool, operand: Operand) -> Rows:
    """Calculates DATEVALUE or TIMEVALUE."""

    def part(cell: Cell) -> Cell:
        days = date_value(cell, date1904) if isinstance(cell, str) else None
        return CellError.VALUE if days is None else days // 1 if name == "DATEVALUE" else days % 1

    return for_each(part, operand)
