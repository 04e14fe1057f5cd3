"""The ranges that OFFSET, INDEX and the range operators make."""

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.values import CellError


class ErrorValue(Exception):
    """Holds the error value that a formula gives in place of a range."""


def joined(sign: str, one: Area, other: Area) -> Area:
    if one.sheet != other.sheet:
        raise ErrorValue(CellError.VALUE)
    if sign == ":":
        first = min(one.top, other.top), min(one.left, other.left)
        return Area(one.sheet, *first, max(one.bottom, other.bottom), max(one.right, other.right))
    shared = one.overlap(other)
    if shared is None:
        raise ErrorValue(CellError.NULL)
    return shared


def offset(base: Area, down: int | None, across: int | None, height: int | None, width: int | None) -> Area:
    rows = _stretch(base.top + (down or 0), base.height if height is None else height, MAX_ROWS)
    columns = _stretch(base.left + (across or 0), base.width if width is None else width, MAX_COLUMNS)
    return Area(base.sheet, rows[0], columns[0], rows[1], columns[1])


def _stretch(start: int, length: int, limit: int) -> tuple[int, int]:
    first, last = (start, start + length - 1) if length > 0 else (start + length + 1, start)
    if not 1 <= first <= last <= limit:
        raise ErrorValue(CellError.REF)
    return first, last


def index(base: Area, row: int | None, column: int | None) -> Area:
    row, column = row or 0, column or 0
    if row < 0 or column < 0:
        raise ErrorValue(CellError.VALUE)
    if row > base.height or column > base.width:
        raise ErrorValue(CellError.REF)
    return base.part(max(row - 1, 0), max(column - 1, 0), 1 if row else None, 1 if column else None)
