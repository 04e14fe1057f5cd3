"""Columns and ids whose numbers are the sums or means of the others, whatever they are called."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.vocabulary import says_total

_FEWEST_ROWS = 3
_ROWS_TRIED_FIRST = 20


def parts_of(total: Column, columns: Sequence[Column]) -> list[Column]:
    """The two or more of `columns`, next to `total` on one side, that add up to it in every row."""
    numeric = [column for column in columns if column.kind == "number" and column is not total]
    before = [column for column in reversed(numeric) if column.index < total.index]
    after = [column for column in numeric if column.index > total.index]
    for side in (before, after) if total.kind == "number" else ():
        if len(side) < 2:
            continue
        sums = np.cumsum([_top(column) for column in side], axis=0)
        for count in (
            np.flatnonzero(np.isclose(sums, _top(total), rtol=1e-3, atol=0.011).all(axis=1))[::-1] + 1
        ):
            if is_total_of(total, side[:count]):
                return sorted(side[:count], key=lambda column: column.index)
    return []


def is_total_of(total: Column, parts: Sequence[Column], mean: bool = False) -> bool:
    """Whether it is the sum, or the `mean`, of `parts` in every row.

    Unless its header says total, that takes three rows and two parts that vary, which rules out chance.
    """
    for rows in (slice(_ROWS_TRIED_FIRST), slice(None)):
        addends = np.array([part.readable_numbers[rows] for part in parts])
        exact = np.nansum(addends, axis=0)
        if mean:
            exact /= np.maximum(np.count_nonzero(~np.isnan(addends), axis=0), 1)
        if not _agree(exact, np.nan_to_num(total.readable_numbers[rows])).all():
            return False
    varying = int(np.count_nonzero(np.ptp(np.nan_to_num(addends), axis=1)))
    return says_total(total.header) or (varying >= 2 and len(total.filled_numbers) >= _FEWEST_ROWS)


def total_ids(ids: NDArray[np.intp], periods: NDArray[np.intp], values: Floats) -> list[int]:
    """The ids whose values are, in each period that they have, the sum or the mean of all the other ids'.

    `ids` and `periods` are codes from 0, one of each for every value.
    """
    filled = ~np.isnan(values) & (ids >= 0) & (periods >= 0)
    ids, periods, values = ids[filled], periods[filled], values[filled]
    if len(np.unique(ids)) < 3:
        return []
    width = int(periods.max()) + 1
    cells, at = np.unique(ids * width + periods, return_inverse=True)
    ids, periods = np.divmod(cells, width)
    own = np.bincount(at, values).astype(float)
    others = np.bincount(periods, own).astype(float)[periods] - own
    other_count = np.bincount(periods)[periods] - 1

    def proven(expected: Floats) -> list[int]:
        wrong = np.bincount(ids, ~_agree(expected, own))
        evidence = np.bincount(ids, (other_count >= 2) & (own != 0))
        return np.flatnonzero((wrong == 0) & (evidence >= _FEWEST_ROWS)).tolist()

    # Series of a steady 100, 200 and 300 are data, though one is the mean of the others.
    means = [code for code in proven(others / np.maximum(other_count, 1)) if np.ptp(own[ids == code])]
    return proven(others) or (means if len(means) == 1 else [])


def _top(column: Column) -> Floats:
    return np.nan_to_num(column.readable_numbers[:_ROWS_TRIED_FIRST])


def _agree(exact: Floats, shown: Floats) -> NDArray[np.bool_]:
    """Equal but for rounding to cents, which must also be a small share of the number."""
    return np.abs(exact - shown) <= np.maximum(1e-9 * np.abs(shown), np.minimum(0.011, 2e-3 * np.abs(shown)))


def refuse_unlabelled_total_column(columns: Sequence[Column], matrix: Floats) -> None:
    """A last column with no header that is the sum of the others could be a total or data."""
    if len(columns) < 3 or len(matrix) < _FEWEST_ROWS or columns[-1].header:
        return
    for rows in (matrix[:_FEWEST_ROWS], matrix):
        if not np.allclose(rows[:, :-1].sum(axis=1), rows[:, -1], rtol=1e-9, atol=0):
            return
    if np.count_nonzero(np.ptp(matrix[:, :-1], axis=0)) > 1:
        raise InputError(
            f"The last column, from {columns[-1].where(0)}, is the sum of the others. If it is a total, "
            "leave it out; if it is data, give the columns headers."
        )
