"""Tables in which time runs across the sheet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.dates import spells_date
from datasmart_xl.cells.values import Grid
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.time.date_parts import first_month, is_year
from datasmart_xl.tables.time.grid_roles import margin_role
from datasmart_xl.tables.time.series import read_series, runs_across
from datasmart_xl.tables.vocabulary import says_total, suggests

_TOP_ROWS, _ROWS_TO_JUDGE = 4, 300


@dataclass(frozen=True)
class DemandRanges:
    """The ranges that FORECAST_MANY takes. `name` and `time_name` are the headers of amounts and dates.

    `caption` is any text above or in the corner of a grid, which may tell what its numbers are. So may
    `margin`, the role that the grid's own totals or means imply.
    """

    name: str
    values: Area
    dates: Area | None = None
    ids: Area | None = None
    time_name: str = ""
    caption: str = ""
    margin: Role | None = None


def across(area: Area, cells_of: Callable[[Area], Grid]) -> DemandRanges | None:
    """Where the area keeps its series, or `None` if time runs down it."""
    grid = cells_of(area.part(height=min(area.height, _ROWS_TO_JUDGE)))
    ranges = _calendar(area, grid) or _a_row_an_id(area, grid)
    if ranges is None:
        return _one_series(area, grid)
    bottom = min(ranges.values.top, ranges.dates.top if ranges.dates else ranges.values.top)
    edge = cells_of(replace(area, top=max(1, bottom - _TOP_ROWS), bottom=bottom, right=area.left)).rows
    texts = [cell for (cell,) in edge if isinstance(cell, str) and not suggests(cell, "time")]
    return replace(ranges, caption=next(iter(texts), ""))


def _calendar(area: Area, grid: Grid) -> DemandRanges | None:
    """One series, with years along one edge and months or quarters along the other."""

    def is_part(cell: Any) -> bool:
        return isinstance(cell, str) and not cell.strip().isdigit() and first_month(cell) > 0

    for top, row in enumerate(grid.rows[:_TOP_ROWS]):
        for in_header, in_edge in ((is_part, is_year), (is_year, is_part)):
            header = list(takewhile(in_header, row[1:]))
            edge = list(takewhile(in_edge, (below[0] for below in grid.rows[top + 1 :])))
            parts, years = (header, edge) if in_header is is_part else (edge, header)
            if len(parts) == len(set(parts)) in (4, 12) and len(years) == len(set(years)) > 1:
                block = area.part(top, 0, len(edge) + 1, len(header) + 1)
                body = [below[1:] for below in grid.rows[top + 1 :]]
                by_year = body if in_header is is_part else list(zip(*body, strict=True))
                margin = margin_role(by_year[: len(years)], len(parts))
                return DemandRanges("", block.part(0, 1), block.part(width=1), margin=margin)
    return None


def _a_row_an_id(area: Area, grid: Grid) -> DemandRanges | None:
    for top, row in enumerate(grid.rows[: min(_TOP_ROWS, grid.height - 2)]):
        cells = row[:-1] if says_total(row[-1]) else row
        start = next((at for at in range(1, len(cells) - 3) if _are_dates(cells[at:])), 0)
        if start and not _are_dates(grid.rows[top + 1][start : len(cells)]):
            block = area.part(top, start, area.height - top, len(cells) - start)
            column = next((at for at in range(start) if suggests(str(row[at]), "item")), 0)
            ids = area.part(top + 1, column, block.height - 1, 1)
            return DemandRanges("", block.part(1), block.part(height=1), ids)
    return None


def _one_series(area: Area, grid: Grid) -> DemandRanges | None:
    if not runs_across(grid):
        return None
    series = read_series(grid)

    def line(column: Column) -> Area:
        return area.part(column.index, int(series.table.rows[0]), 1, len(series.values))

    dates = next((column for column in series.table.columns if column.index != series.column.index), None)
    if dates is None or series.times is None:
        return DemandRanges(series.column.header, line(series.column))
    return DemandRanges(series.column.header, line(series.column), line(dates), time_name=dates.header)


def _are_dates(cells: Sequence[Any]) -> bool:
    if all(isinstance(cell, str) and (spells_date(cell) or is_year(cell)) for cell in cells):
        return True
    if not all(isinstance(cell, float) for cell in cells):
        return False
    steps = np.diff(cells)
    is_time = 20_000 < cells[0] < 80_000 or (is_year(cells[0]) and steps.max() == 1)
    return bool(is_time and 0 < steps.max() <= 1.15 * steps.min() and steps.max() <= 366)
