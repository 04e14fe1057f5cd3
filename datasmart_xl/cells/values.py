"""What a cell can hold, and a range of cells as a host hands it over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, TypeAlias

from datasmart_xl.cells.addresses import Area


class CellError(StrEnum):
    """An error value. It is a `str`, so test for it before testing for text."""

    NULL = "#NULL!"
    DIV0 = "#DIV/0!"
    VALUE = "#VALUE!"
    REF = "#REF!"
    NAME = "#NAME?"
    NUM = "#NUM!"
    NA = "#N/A"
    SPILL = "#SPILL!"
    CALC = "#CALC!"


class DateSerial(float):
    """A result that is a date, as a day number in the calling workbook's date system."""


Cell: TypeAlias = bool | int | float | str | CellError | None
Rows: TypeAlias = list[list[Any]]


@dataclass(frozen=True)
class Grid:
    """A range argument: rows of equal length, with `None` or `""` for an empty cell.

    `area` is where the rows came from, if the host knows; only its sheet and top left corner are used
    to name cells. `date_columns` counts from 0. `has_header` is known only for a script's frames and arrays.
    """

    rows: Sequence[Sequence[Any]]
    area: Area | None = None
    date_columns: frozenset[int] = frozenset()
    date1904: bool = False
    argument: str = "data"
    is_turned: bool = False
    has_header: bool | None = None

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0]) if self.rows else 0

    @property
    def label(self) -> str:
        """The range as a message names it."""
        return str(self.area) if self.area else self.argument

    def where(self, row: int, column: int) -> str:
        """A cell as a message names it. Both positions count from 0."""
        if self.is_turned:
            row, column = column, row
        if self.area:
            return str(self.area.cell(row, column))
        if self.width == 1 and not self.is_turned:
            return f"row {row + 1} of {self.argument}"
        return f"row {row + 1} of {self.argument}, column {column + 1}"

    def turned(self) -> "Grid":
        """Rows for columns. Messages still name the cells where they stand on the sheet."""
        rows = list(zip(*self.rows, strict=True))
        return replace(
            self, rows=rows, date_columns=frozenset(), is_turned=not self.is_turned, has_header=None
        )
