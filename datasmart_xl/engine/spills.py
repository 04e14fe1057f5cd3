"""Where a formula's result goes on its sheet."""

from itertools import product

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.values import CellError, Rows
from datasmart_xl.workbook.sheet import Position
from datasmart_xl.workbook.snapshot import Snapshot


def positions(area: Area) -> "product[Position]":
    return product(range(area.top, area.bottom + 1), range(area.left, area.right + 1))


def fitted(rows: Rows, area: Area) -> Rows:
    """As an array formula shows a result: one row or column is repeated, and cells past the end are #N/A."""
    lines = [row * area.width if len(row) == 1 else row for row in rows[: area.height]]
    lines = [[*row[: area.width], *[CellError.NA] * (area.width - len(row))] for row in lines]
    filler = lines[0] if len(rows) == 1 else [CellError.NA] * area.width
    return lines + [filler] * (area.height - len(lines))


def obstacle(book: Snapshot, wanted: Area, own: Area) -> str:
    """Why a result cannot spill over `wanted`, when it now fills `own`. Empty if it can."""
    if wanted.size == 1:
        return ""
    if wanted.bottom > MAX_ROWS or wanted.right > MAX_COLUMNS:
        return f"Its {wanted.height:,} rows and {wanted.width:,} columns would run off the sheet."
    sheet, needs = book.sheet(wanted.sheet), f"The result needs {wanted.local()}, but"
    for row, column in positions(wanted):
        is_taken = sheet.value(row, column) is not None or (row, column) in sheet.formulas
        if is_taken and not own.contains(row, column):
            return f"{needs} {Area.at('', row, column)} is not empty."
    for merged in sheet.merged:
        if merged.overlap(wanted):
            return f"{needs} {merged.local()} is merged."
    for table in book.tables:
        if table.area.overlap(wanted):
            return f"{needs} nothing can spill in the table {table.name}."
    return ""
