"""Cell values as they cross COM, in both directions."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TypeAlias

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.kept_tables import kept_rows
from datasmart_xl.workbook.styles import is_date_format

Message: TypeAlias = list[Any]

ERROR_CODES = {
    CellError.NULL: 2000,
    CellError.DIV0: 2007,
    CellError.VALUE: 2015,
    CellError.REF: 2023,
    CellError.NAME: 2029,
    CellError.NUM: 2036,
    CellError.NA: 2042,
    CellError.SPILL: 2045,
    CellError.CALC: 2050,
}
# pywin32 hands an error value over as its HRESULT.
ERROR_BASE = -2146828288
OMITTED = -2147352572

_ERRORS = {ERROR_BASE + code: error for error, code in ERROR_CODES.items()}


def listed(items: Iterable[Any]) -> Message:
    """A list that VBA reads from item 1.

    pywin32 folds a list of equally long lists into one 2-D array. A plain value in front prevents that.
    """
    return [0.0, *items]


def shortened(text: str, limit: int = 255) -> str:
    """Excel takes at most 255 characters in many places, and counts an emoji as two."""
    units = text.encode("utf-16-le", "surrogatepass")
    return text if len(units) <= 2 * limit else units[: 2 * limit - 2].decode("utf-16-le", "ignore") + "…"


def read_argument(parcel: Sequence[Any], date1904: bool = False) -> Any:
    """One argument of a cell function, as `Parcel` in Packing.bas packs it.

    An array has the date system of the formula's workbook, and a range that of its own.
    """
    value, *place = parcel
    if not place:
        return Grid(_read_rows(value), date1904=date1904) if isinstance(value, tuple) else _read_cell(value)
    sheet, address, areas, formats, date1904, ticket = place
    rows = kept_rows(ticket, value and _read_rows(value)) if ticket else _read_rows(value)
    area = Area.parse(address, sheet)
    if areas > 1:
        raise InputError(f"The range that starts with {area} has {areas} parts. Give one block of cells.")
    date_codes = {code for code in set(formats) if code and is_date_format(code)}
    dates = frozenset(column for column, code in enumerate(formats) if code in date_codes)
    return Grid(rows, area, dates, date1904)


def _read_rows(value: Any) -> Sequence[Sequence[Any]]:
    if not isinstance(value, tuple):
        value = (value,)
    # Excel passes an array of one row, such as {1,2,3}, with one dimension.
    rows = value if value and isinstance(value[0], tuple) else (value,)
    # Excel's numbers are all floats, so an int is an error value.
    if int in set(map(type, chain.from_iterable(rows))):
        return tuple(tuple(map(_read_cell, row)) for row in rows)
    return rows


def _read_cell(value: Any) -> Any:
    if type(value) is not int:
        return value
    if value == OMITTED:
        return None
    # Errors that we have no name for, such as #BLOCKED!, still count as errors.
    return _ERRORS.get(value, CellError.VALUE) if 2000 <= value - ERROR_BASE < 2100 else float(value)


def write_rows(rows: Sequence[Sequence[Any]]) -> tuple[Sequence[Sequence[Any]], Message]:
    """The values, and the row, column and code of each error among them, for `WithErrors` in Bridge.bas.

    An empty cell becomes "", since Excel shows an Empty result as 0. An int becomes a float, since 32-bit
    VBA has no type for a large one.
    """
    types = set(map(type, chain.from_iterable(rows)))
    places: list[int] = []
    if CellError in types:
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                if type(cell) is CellError:
                    places += [down, across, ERROR_CODES[cell]]
    if not types <= {float, str, bool}:
        rows = [[_write_cell(cell) for cell in row] for row in rows]
    return rows, listed(places)


def _write_cell(cell: Any) -> float | str | bool:
    if cell is None or type(cell) is CellError:
        return ""
    return cell if isinstance(cell, str | bool) else float(cell)
