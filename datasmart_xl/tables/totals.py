"""Total rows and columns, which are not observations."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats

_TOTAL = re.compile(r"\s*(grand\s+)?totals?\s*:?\s*", re.IGNORECASE)
_FEWEST_ADDENDS = 3
# A PivotTable made from whole columns ends in an empty row and column with this label.
PIVOT_BLANK = "(blank)"


def says_total(value: Any) -> bool:
    return isinstance(value, str) and bool(_TOTAL.fullmatch(value))


def refuse_unlabelled_total_row(columns: Sequence[Column]) -> None:
    """In doubt: a last row whose every number is the sum of those above it."""
    summed = []
    for column in columns:
        if column.kind == "date" and not is_blank(column.values[-1]):
            return
        if column.kind != "number" or len(column) <= _FEWEST_ADDENDS:
            continue
        try:
            numbers = column.numbers(blanks=True)
        except InputError:
            return
        if np.isnan(numbers[-1]):
            continue
        if not abs(np.nansum(numbers[:-1]) - numbers[-1]) <= 1e-9 * abs(numbers[-1]):
            return
        addends = np.nan_to_num(numbers[:-1])
        # Ten 1s and a 10 are duplicates and an outlier: nobody totals a constant.
        if numbers[-1] and np.count_nonzero(addends) >= _FEWEST_ADDENDS and np.ptp(addends):
            summed.append(column)
    if summed:
        raise InputError(
            f"The last row, at {summed[0].where(-1)}, is the sum of the rows above it. If it is a total, "
            "leave it out or label it Total; if it is data, move it up."
        )


def refuse_unlabelled_total_column(columns: Sequence[Column], matrix: Floats) -> None:
    """In doubt: a last column with no header that is the sum of the others."""
    if len(columns) < 3 or len(matrix) < _FEWEST_ADDENDS or columns[-1].header:
        return
    for rows in (matrix[:_FEWEST_ADDENDS], matrix):
        if not np.allclose(rows[:, :-1].sum(axis=1), rows[:, -1], rtol=1e-9, atol=0):
            return
    if np.count_nonzero(np.ptp(matrix[:, :-1], axis=0)) > 1:
        raise InputError(
            f"The last column, from {columns[-1].where(0)}, is the sum of the others. If it is a total, "
            "leave it out; if it is data, give the columns headers."
        )
