"""Range arguments as scripts pass them: lists, numpy arrays, and pandas frames and series."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from datasmart_xl.cells.dates import to_serial
from datasmart_xl.cells.results import rows_of
from datasmart_xl.cells.values import Grid

_DAY_ZERO = np.datetime64("1899-12-30")
_NUMBERS = "biuf"


def is_range(value: Any) -> bool:
    """Whether a value holds cells. pandas objects are known by their shape, so that it is never imported."""
    return isinstance(value, Grid | list | tuple) or getattr(value, "ndim", 0) > 0


def as_grid(value: Any, argument: str = "data") -> Grid:
    """A range argument, however it was passed. A flat list is a column."""
    if isinstance(value, Grid):
        return replace(value, argument=argument)
    if not is_range(value):
        return Grid([[plain_cell(value)]], argument=argument)
    if hasattr(value, "to_frame") or hasattr(value, "columns"):
        return _from_columns(_pandas_columns(value), argument)
    if not isinstance(value, list | tuple):
        array = np.asarray(value)
        if np.ma.is_masked(value) and not array.dtype.names:
            array = np.where(value.mask, None, array)  # type: ignore[call-overload]
        if array.dtype.names:
            return _from_columns([(name, array[name]) for name in array.dtype.names], argument)
        if array.dtype.kind in "MO" and array.ndim <= 2 and array.size:
            return _from_columns([(None, column) for column in array.reshape(len(array), -1).T], argument)
        if array.dtype.kind in _NUMBERS and array.ndim <= 2:
            return replace(as_grid(array.tolist(), argument), has_header=False)
        value = array.tolist()
    if value and isinstance(value[0], np.ndarray):
        value = [np.asarray(row).tolist() for row in value]
    if not value or not isinstance(value[0], list | tuple):
        return Grid([[cell] for cell in value] or [[None]], argument=argument)
    widths = set(map(len, value))
    if len(widths) > 1 or 0 in widths:
        width = max(*widths, 1)
        value = [[*row, *[None] * (width - len(row))] for row in value]
    return Grid(value, argument=argument)


def plain_cell(value: Any) -> Any:
    """A numpy scalar as the Python value that it stands for."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    return value.item() if isinstance(value, np.generic | np.ndarray) else value


def _pandas_columns(data: Any) -> list[tuple[str | None, np.ndarray]]:
    """Each column's header and values. An index comes first, unless it only numbers the rows."""
    if hasattr(data, "to_frame"):
        series = [data.to_series() if not hasattr(data, "iloc") else data]
    else:
        series = [data.iloc[:, at] for at in range(data.shape[1])]
    names = [column.name for column in series]
    is_unnamed = names in ([None], list(range(len(names))))
    columns = [(None if is_unnamed else _header(column.name), _values(column)) for column in series]
    index = getattr(data, "index", None)
    levels = [index.get_level_values(at) for at in range(index.nlevels)] if index is not None else []
    labels = [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]
    return [(None if is_unnamed else str(level.name or ""), _values(level)) for level in labels] + columns


def _header(name: Any) -> str:
    """A column under several levels of headers is named by all of them, as in "Sales mean"."""
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _values(column: Any) -> np.ndarray:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    if str(column.dtype).startswith("period"):
        return column.array.to_timestamp().to_numpy()
    values = column.to_numpy(dtype=object, copy=True)
    values[np.asarray(column.isna())] = None
    return values


def _from_columns(columns: list[tuple[str | None, np.ndarray]], argument: str) -> Grid:
    converted = [_cells(values) for _, values in columns]
    rows = rows_of(*(cells for cells, _ in converted))
    # Texts with no name may still have their header in the first row.
    has_header = False if all(values.dtype.kind in _NUMBERS for _, values in columns) else None
    if any(header is not None for header, _ in columns):
        has_header = True
        rows.insert(0, [header for header, _ in columns])
    dates = frozenset(at for at, (_, is_date) in enumerate(converted) if is_date)
    return Grid(rows or [[None]], date_columns=dates, argument=argument, has_header=has_header)


def _cells(values: np.ndarray) -> tuple[list[Any], bool]:
    """The values as a sheet would hold them, and whether they are dates."""
    is_date = values.dtype.kind == "M"
    if values.dtype.kind in "Mm":
        values = (values - _DAY_ZERO if is_date else values) / np.timedelta64(1, "D")
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        return np.where(missing, None, values).tolist(), is_date  # type: ignore[call-overload]
    cells = values.tolist()
    if values.dtype.kind != "O" or set(map(type, cells)) <= {str, type(None)}:
        return cells, is_date
    cells = list(map(plain_cell, cells))
    is_date = any(isinstance(cell, date) for cell in cells)
    return [to_serial(cell, False) if isinstance(cell, date) else cell for cell in cells], is_date
