"""Ranges as people select them, read as tables. Every function reads its ranges through here."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.kinds import cell_text, is_blank, is_blank_row, label_key, quoted
from datasmart_xl.cells.numbers import is_same_unit
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables import text_rows
from datasmart_xl.tables.columns import Column, Floats, pack_numbers
from datasmart_xl.tables.header import Top
from datasmart_xl.tables.header_lines import two_lines
from datasmart_xl.tables.left_out import rows_left_out
from datasmart_xl.tables.memory import Reading, read_once, recall, remember
from datasmart_xl.tables.summary_rows import summary_rows
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.text_rows import Body

MAX_INPUT_CELLS = 50_000_000
# Few enough that a piece stays in the processor's cache between flattening and packing.
_CELLS_A_PIECE = 16_384


def read_table(grid: Grid, header: bool | None = None) -> Table:
    """Read a range. `header` says whether it has one, if the caller knows; `False` also rules out a title."""
    return read_together(grid, header=header)[0]


def read_together(*grids: Grid, header: bool | None = None, errors: bool = False) -> list[Table]:
    """Read ranges that line up row for row. They share one header decision and skip the same rows.

    With `errors`, an error cell is refused only when its column is read.
    """
    tables = recall(grids, header) or read_once(_read_lined_up, grids, header)
    if not errors:
        _refuse_errors(column for table in tables for column in table.grid_columns)
    return tables


def _read_lined_up(grids: Sequence[Grid], header: bool | None) -> list[Table]:
    heights = [_filled_height(grid) for grid in grids]
    if len(set(heights)) == 1 or len({grid.height for grid in grids}) == 1:
        tables = _read(grids, max(heights), header, None)
    else:
        # One may have been selected without its header or total.
        tables = [_read([grid], height, header, None)[0] for grid, height in zip(grids, heights, strict=True)]
        _refuse_misaligned(tables)
    remember(Reading(tables, header))
    return tables


def read_new(grid: Grid, known: Table, wanted: Sequence[Column] | None = None) -> Table:
    """Read rows to score. Their `features` match `wanted`, by default the known table's, one for one."""
    wanted = known.features if wanted is None else wanted
    headers = [column.header for column in known.grid_columns]
    nothing_bought = grid.width > 1 and known.blanks_are_zero and all(map(is_blank_row, grid.rows))
    if nothing_bought and grid.height == 1:
        grid = replace(grid, rows=[[0.0] * grid.width])
    new = _read([grid], _filled_height(grid), None, headers)[0]
    new = replace(new, matched=_match(new, known, wanted))
    remember(Reading([new], is_new_data=True))
    _refuse_errors(new.features)
    for column, learnt in zip(new.features, wanted, strict=True):
        if learnt.kind == "number" and column.unit:
            _refuse_other_unit(column.label, column.unit, learnt.unit)
    if new.blanks_are_zero and not known.blanks_are_zero:
        for column in new.features:
            if column.kind == "empty" or column.kind == "number":
                column.numbers()
    return new


def as_column(grid: Grid) -> Grid:
    """A list may be typed across as well as down. One row is turned; anything else is left as it is."""
    return grid.turned() if grid.width > 1 and _filled_height(grid) == 1 else grid


def _refuse_errors(columns: Iterable[Column]) -> None:
    for column in columns:
        column.check_errors()


def _refuse_other_unit(label: str, unit: str, known: str | None) -> None:
    if not known:
        raise InputError(f"{label} is in {unit}, but the known data has no unit. Enter plain numbers.")
    if not is_same_unit(unit, known):
        raise InputError(f"{label} is in {unit}, but the known data is in {known}. Convert it.")


def _filled_height(grid: Grid) -> int:
    height = grid.height
    while height and is_blank_row(grid.rows[height - 1]):
        height -= 1
    if not height:
        raise InputError(f"{grid.label} is empty.")
    if height * grid.width > MAX_INPUT_CELLS:
        raise InputError(f"{grid.label} has more than {MAX_INPUT_CELLS:,} cells. Select fewer.")
    return height


def _read(
    grids: Sequence[Grid], height: int, header: bool | None, known_headers: Collection[str] | None
) -> list[Table]:
    if {grid.has_header for grid in grids} in ({True}, {False}):
        header = grids[0].has_header
    start = Top(grids, height, known_headers).find_start(header)
    header_row, first_row, lines = start.header_row, start.first_row, None
    if header_row is not None and not grids[0].has_header:
        lines = two_lines(grids, header_row, height, known_headers)
    if lines:
        header_row, first_row = lines.row, lines.row + 2
    headers = lines.names if lines else [_headers(grid, header_row) for grid in grids]
    rows, above = np.arange(first_row, height), range(first_row if header_row is None else header_row)
    titles = (row for row in above if not all(is_blank_row(grid.rows[row]) for grid in grids))
    reasons = dict.fromkeys(titles, "it is a title above the table")
    if lines:
        reasons[lines.row + 1] = text_rows.SECOND_LINE

    def leave_out(found: dict[int, str]) -> NDArray[np.intp]:
        reasons.update({int(rows[at]): why for at, why in found.items()})
        return np.delete(rows, list(found))

    bodies = [grid.rows[first_row:height] for grid in grids]
    blocks = list(map(_numeric_block, bodies))
    if len(rows) and all(block is None for block in blocks):
        found = text_rows.empty_rows(bodies)
        found |= text_rows.headings(bodies, found) | text_rows.notes(bodies)
        if header_row is not None:
            found |= text_rows.units_row(bodies)
            found |= text_rows.repeated_headers([grid.rows[header_row] for grid in grids], bodies)
        if found:
            rows = leave_out(found)
            bodies, blocks = _bodies(grids, rows)
    if not len(rows):
        raise InputError(f"{grids[0].label} has a header but no data.")
    tables = _tables(grids, header_row, headers, rows, height, bodies, blocks)
    columns = [column for table in tables for column in table.grid_columns]
    if found := summary_rows(columns, ask=known_headers is None):
        rows = leave_out(found)
        tables = _tables(grids, header_row, headers, rows, height, *_bodies(grids, rows))
    # An empty row is only worth a mention where it splits the data.
    reasons = {row: why for row, why in reasons.items() if why != text_rows.EMPTY or rows[0] < row < rows[-1]}
    tables = [
        replace(
            table,
            left_out=rows_left_out(table.grid, reasons),
            beside=[column for other in tables if other is not table for column in other.grid_columns],
        )
        for table in tables
    ]
    for table in tables:
        if not table.columns and known_headers is None:
            _refuse_errors(table.grid_columns)
            raise InputError(f"{table.grid.label} has a header but no data.")
    return tables


def _bodies(grids: Sequence[Grid], rows: NDArray[np.intp]) -> tuple[list[Body], list[Floats | None]]:
    bodies: list[Body] = [list(map(grid.rows.__getitem__, rows.tolist())) for grid in grids]
    return bodies, list(map(_numeric_block, bodies))


def _tables(
    grids: Sequence[Grid],
    header_row: int | None,
    headers: Sequence[Sequence[str]],
    rows: NDArray[np.intp],
    height: int,
    bodies: Sequence[Body],
    blocks: Sequence[Floats | None],
) -> list[Table]:
    return [
        Table(grid, _columns(grid, names, rows, body, block), rows, header_row, height, block)
        for grid, names, body, block in zip(grids, headers, bodies, blocks, strict=True)
    ]


def _flatten(rows: Body) -> list[Any]:
    cells: list[Any] = []
    for row in rows:
        cells += row
    return cells


def _numeric_block(body: Body) -> Floats | None:
    if not body or pack_numbers([*body[0], *body[-1]]) is None:
        return None
    block = np.empty((len(body), len(body[0])))
    step = _CELLS_A_PIECE // block.shape[1] + 1
    for start in range(0, len(body), step):
        piece = pack_numbers(_flatten(body[start : start + step]))
        if piece is None:
            return None
        block[start : start + step] = piece.reshape(-1, block.shape[1])
    return block


def _columns(
    grid: Grid,
    headers: Sequence[str],
    rows: NDArray[np.intp],
    body: Body,
    block: Floats | None,
) -> list[Column]:
    if block is not None:
        return [Column(grid, index, text, rows, block[:, index], None) for index, text in enumerate(headers)]
    cells = _flatten(body)
    columns = []
    for index, text in enumerate(headers):
        values = cells[index :: grid.width]
        packed = None if values[0] is None or isinstance(values[0], str) else pack_numbers(values)
        columns.append(Column(grid, index, text, rows, packed, values))
    return columns


def _headers(grid: Grid, row: int | None) -> list[str]:
    if row is None:
        return [""] * grid.width
    headers = []
    for index, cell in enumerate(grid.rows[row]):
        if isinstance(cell, CellError):
            raise InputError(f"{grid.where(row, index)} holds the error {cell}. Fix that cell first.")
        is_date = isinstance(cell, float) and index in grid.date_columns and 0 < cell < 1e6
        text = date_text(cell, grid.date1904) if is_date else cell_text(cell)
        headers.append("" if is_blank(cell) else text.strip())
    return headers


def _refuse_misaligned(tables: Sequence[Table]) -> None:
    first = tables[0]
    for other in tables[1:]:
        if len(other) != len(first):
            raise InputError(
                f"{first.grid.label} has {len(first):,} rows of data but {other.grid.label} has "
                f"{len(other):,}. They must line up row for row."
            )
        if (differs := np.diff(first.rows) != np.diff(other.rows)).any():
            at = int(differs.argmax())
            gapped = first if first.rows[at + 1] - first.rows[at] > 1 else other
            raise InputError(
                f"{gapped.grid.where(int(gapped.rows[at]) + 1, 0)} is empty, so {first.grid.label} and "
                f"{other.grid.label} do not line up row for row."
            )


def _match(new: Table, known: Table, wanted: Sequence[Column]) -> list[Column]:
    keys = [label_key(column.header) for column in wanted]
    named = new.has_header and all(column.header for column in wanted) and len(set(keys)) == len(keys)
    if named and not len(wanted) == len(new.columns) == 1:
        return [_column_named(new, column.header) for column in wanted]
    if new.grid.width == known.grid.width:
        return [new.grid_columns[column.index] for column in wanted]
    layouts = [(new.grid_columns, wanted), (new.grid_columns, known.features), (new.columns, known.columns)]
    layouts += [(new.columns, wanted), (new.features, known.features), (new.features, wanted)]
    for offered, model in layouts:
        if len(offered) == len(model) and all(column in model for column in wanted):
            return [offered[list(model).index(column)] for column in wanted]
    raise InputError(
        f"{new.grid.label} has {len(new.features)} columns of data but {known.grid.label} has {len(wanted)}. "
        "Select the same columns, or give both the same headers."
    )


def _column_named(new: Table, header: str) -> Column:
    found = [column for column in new.grid_columns if label_key(column.header) == label_key(header)]
    if len(found) != 1:
        count = "more than one column" if found else "no column"
        raise InputError(f"{new.grid.label} has {count} headed {quoted(header)}, which the known data has.")
    return found[0]
