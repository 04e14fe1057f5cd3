"""Blocks of a model's coefficients.

Unlike observations, these often count up along their first row or end in a row that sums the others, so
neither is doubted here. Only text marks a header or a column of names.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np

from datasmart_xl.cells.kinds import cell_text, is_blank, is_blank_row, kind_of, quoted
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats, pack_numbers


@dataclass(frozen=True)
class Coefficients:
    """`rows` and `columns` place the numbers in the grid. A list of names is empty if there are none."""

    grid: Grid
    numbers: Floats
    rows: list[int]
    columns: list[int]
    row_names: list[str]
    column_names: list[str]

    def turned(self) -> "Coefficients":
        return Coefficients(
            self.grid.turned(), self.numbers.T, self.columns, self.rows, self.column_names, self.row_names
        )

    def where(self, index: int) -> str:
        """The cell of a number, counted row by row."""
        row, column = divmod(index, len(self.columns))
        return self.grid.where(self.rows[row], self.columns[column])

    def cell_names(self) -> list[str]:
        """A name for each number, row by row. A caption over a whole list names none of its entries."""
        height, width = self.numbers.shape
        if height > 1 and width > 1:
            named = self.row_names and self.column_names
            return (
                [f"{row}, {column}" for row in self.row_names for column in self.column_names]
                if named
                else []
            )
        if height == width:
            return self.row_names or self.column_names
        return self.row_names if height > 1 else self.column_names


def _is_text(value: object) -> bool:
    return not isinstance(value, float | int | CellError) and kind_of(value) == "text"


def _is_caption(cells: list) -> bool:
    return all(is_blank(cell) or _is_text(cell) for cell in cells)


def read_block(grid: Grid) -> Coefficients:
    """Numbers, under any title and header and beside any names. Empty rows and columns are skipped."""
    filled = [index for index, row in enumerate(grid.rows) if not is_blank_row(row)]
    start = next((at for at, index in enumerate(filled) if not _is_caption(list(grid.rows[index]))), None)
    if start is None:
        raise InputError(f"{grid.label} holds no numbers.")
    rows = filled[start:]
    body = list(map(list, zip(*(grid.rows[index] for index in rows), strict=True)))
    columns = [index for index, cells in enumerate(body) if not is_blank_row(cells)]
    names: list[str] = []
    if _is_caption(body[columns[0]]):
        names = [cell_text(cell).strip() for cell in body[columns.pop(0)]]
    above = grid.rows[filled[start - 1]] if start else [None] * grid.width
    headers = [cell_text(above[index]).strip() for index in columns]
    if (packed := pack_numbers(list(chain.from_iterable(body[index] for index in columns)))) is not None:
        numbers = packed.reshape(len(columns), -1).T.copy()
    else:
        places = np.array(rows)
        read = [Column(grid, index, "", places, pack_numbers(body[index]), body[index]) for index in columns]
        numbers = np.column_stack([column.numbers(blanks=True) for column in read])
    block = Coefficients(grid, numbers, rows, columns, names, headers if all(headers) else [])
    blank = np.isnan(numbers)
    if blank.any() and not (min(numbers.shape) > 1 and np.all(numbers[~blank] == 1)):
        raise InputError(f"{block.where(int(blank.argmax()))} holds no number. If it stands for 0, type 0.")
    numbers[blank] = 0
    return block


def read_list(grid: Grid) -> tuple[Floats, list[str]]:
    """One row or column of numbers, and their names if they have any."""
    block = read_block(grid)
    if min(block.numbers.shape) > 1:
        raise InputError(
            f"{grid.argument} must be one row or one column of numbers, but {grid.label} is a table."
        )
    return block.numbers.ravel(), block.cell_names()


def read_words(grid: Grid, meanings: Mapping[str, str], count: int, each: str) -> np.ndarray:
    """One of some keywords for each of `count` things, or one for all. Captions before them are skipped."""
    cells = [
        (row, column, meanings.get("".join(cell_text(value).split()).casefold()))
        for row, values in enumerate(grid.rows)
        for column, value in enumerate(values)
        if not is_blank(value)
    ]
    while len(cells) > count and cells[0][2] is None and _is_text(grid.rows[cells[0][0]][cells[0][1]]):
        cells.pop(0)
    for row, column, meaning in cells:
        if meaning is None:
            allowed = ", ".join(dict.fromkeys(meanings.values()))
            raise InputError(
                f"{grid.where(row, column)} is {quoted(grid.rows[row][column])}, not one of {allowed}."
            )
    if len(cells) != count and (len(cells), grid.height, grid.width) != (1, 1, 1):
        raise InputError(f"{grid.label} has {len(cells):,} entries. It needs one for each {each}: {count:,}.")
    return np.broadcast_to([meaning for _, _, meaning in cells], count)
