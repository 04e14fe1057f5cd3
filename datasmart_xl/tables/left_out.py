"""Rows and columns that were not used, in words for the user."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from datasmart_xl.cells.kinds import kind_of, quoted
from datasmart_xl.cells.values import Grid

_MOST_LISTED = 5


@dataclass(frozen=True)
class LeftOut:
    """`what` names rows or a column, and `why` is a clause that can follow "because"."""

    what: str
    why: str


def rows_left_out(grid: Grid, reasons: Mapping[int, str]) -> list[LeftOut]:
    """One entry for each reason. `reasons` is by grid row, and the entries give the sheet's own numbers."""
    by_reason = defaultdict(list)
    for row in sorted(reasons):
        by_reason[reasons[row]].append(row)
    return [
        LeftOut(_rows_named(grid, rows), why if len(rows) == 1 else why.replace("it ", "each ", 1))
        for why, rows in by_reason.items()
    ]


def _rows_named(grid: Grid, rows: list[int]) -> str:
    if grid.is_turned:
        return ", ".join(grid.where(row, 0) for row in rows[:_MOST_LISTED])
    numbers = [str(row + (grid.area.top if grid.area else 1)) for row in rows[:_MOST_LISTED]]
    if len(rows) == 1:
        label = next((cell for cell in grid.rows[rows[0]] if kind_of(cell) == "text"), None)
        return f"Row {numbers[0]}" + (f" ({quoted(label)})" if label else "")
    last = f"{len(rows) - _MOST_LISTED:,} more" if len(rows) > _MOST_LISTED else numbers.pop()
    return f"Rows {', '.join(numbers)} and {last}"
