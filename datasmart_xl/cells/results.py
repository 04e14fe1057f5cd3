"""Results as rows of plain cell values."""

import math
import operator
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS
from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.cells.values import Cell, CellError, DateSerial, Rows
from datasmart_xl.errors import InputError

MAX_RESULT_CELLS = 25_000_000
_PLAIN_TYPES = {float, int, str, bool, type(None), CellError, DateSerial}


def check_size(height: int, width: int, advice: str = "Select less data.") -> None:
    """Refuse a result that no sheet should hold. Call it before doing the work."""
    if height > MAX_ROWS or width > MAX_COLUMNS or height * width > MAX_RESULT_CELLS:
        raise InputError(
            f"The result would have {height:,} rows and {width:,} columns. The limits are {MAX_ROWS:,} rows, "
            f"{MAX_COLUMNS:,} columns and {MAX_RESULT_CELLS:,} cells. {advice}"
        )


def rows_of(*columns: Iterable[Any]) -> Rows:
    """Equally long columns, arrays or lists, side by side."""
    listed = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns]
    with collection_paused():
        return list(map(list, zip(*listed, strict=True)))


def table(header: Sequence[str], *columns: Iterable[Any]) -> Rows:
    """A header row above its columns."""
    return [list(header), *rows_of(*columns)]


def finish(result: Any) -> Rows:
    """A value, a 2-D array or rows, as a rectangle of plain values.

    NaN, which stands for "does not apply", becomes an empty cell, and infinity becomes #NUM!.
    """
    rows = result.tolist() if isinstance(result, np.ndarray) else result
    if not isinstance(rows, list):
        return [[_plain(rows)]]
    widths = set(map(len, rows))
    width = max(widths, default=0)
    if not width:
        return [[None]]
    check_size(len(rows), width)
    cells = list(chain.from_iterable(rows))
    if len(widths) == 1 and _all_plain(cells):
        return rows
    return [[*map(_plain, row), *[None] * (width - len(row))] for row in rows]


def _all_plain(cells: list[Any]) -> bool:
    types = set(map(type, cells))
    if not types <= _PLAIN_TYPES:
        return False
    if float not in types:
        return True
    return not (any(map(operator.ne, cells, cells)) or math.inf in cells or -math.inf in cells)


def _plain(value: Any) -> Cell:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else CellError.NUM
    return value
