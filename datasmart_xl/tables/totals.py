"""Columns and ids whose numbers are the sums or means of the others, whatever they are called."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.vocabulary import says_total

_FEWEST_ROWS = 3
_MOST_TOTALS = 3
_ROWS_TRIED_FIRST = 20


def total_columns(numeric: Sequence[Column]) -> dict[int, str]:
    """The columns that sum up the others, by index, each with its proof.

    A total at either end may cover only the columns next to it. One in the middle must cover all before it,
    so that a wide table keeps a floor area that is the sum of its floors.
    """
    found: dict[int, str] = {}
    if len(numeric) < 3:
        return found
    tops = np.nan_to_num(_first_numbers(numeric))
    follows_sum = np.asarray(_agree(np.cumsum(tops, axis=0) - tops, tops).all(axis=1) & tops.any(axis=1))
    last = len(numeric) - 1
    for at in dict.fromkeys([*np.flatnonzero(follows_sum)[:_MOST_TOTALS].tolist(), last - 1, last, 0]):
        total, others = numeric[at], [column for column in numeric if column.index not in found]
        # Without a header it could as well be data, and `refuse_unlabelled_total_column` asks.
        for word in ("sum", "mean") if total.header and (at or not found) else ():
            if parts := parts_of(total, others, mean=word == "mean"):
                joined = " and " if len(parts) == 2 else " to "
                found[total.index] = f"it is the {word} of {parts[0].name}{joined}{parts[-1].name}"
                break
    if numeric[last].index not in found and not follows_sum[last - 1]:
        found.pop(numeric[last - 1].index, None)
    return found


def parts_of(total: Column, columns: Sequence[Column], mean: bool = False) -> list[Column]:
    """The two or more of `columns`, next to `total` on one side, whose sum or `mean` it is in every row."""
    numeric = [column for column in columns if column.kind == "number" and column is not total]
    before = [column for column in reversed(numeric) if column.index < total.index]
    after = [column for column in numeric if column.index > total.index]
    for side in (before, after) if total.kind == "number" else ():
        if len(side) < 2:
            continue
        tops = _first_numbers([total, *side])
        stated = np.where(np.isnan(tops[0]), 0, tops[0])
        matches = np.asarray(_agree(_running(tops[1:], mean), stated).all(axis=1))
        for count in (np.flatnonzero(matches[1:]) + 2)[::-1][:_MOST_TOTALS]:
            if _is_total_of(total, side[:count], mean):
                return sorted(side[:count], key=lambda column: column.index)
    return []


def _running(addends: Floats, mean: bool) -> Floats:
    """The sum or mean of the first addend, of the first two, and so on. A blank does not count."""
    sums = np.nancumsum(addends, axis=0)
    return sums / np.maximum(np.cumsum(~np.isnan(addends), axis=0), 1) if mean else sums


def _is_total_of(total: Column, parts: Sequence[Column], mean: bool) -> bool:
    """Unless the header says total, it takes three rows and two parts that vary, to rule out chance."""
    addends = np.array([part.readable_numbers for part in parts])
    if not _agree(_running(addends, mean)[-1], np.nan_to_num(total.readable_numbers)).all():
        return False
    varying = int(np.count_nonzero(np.ptp(np.nan_to_num(addends), axis=1)))
    is_telling = varying >= 2 and len(total.distinct_numbers) >= _FEWEST_ROWS
    return is_telling or says_total(total.header)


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


def _first_numbers(columns: Sequence[Column]) -> Floats:
    return np.array([column.readable_numbers[:_ROWS_TRIED_FIRST] for column in columns])


def _agree(exact: Floats, shown: Floats) -> NDArray[np.bool_]:
    """Whether they are equal but for rounding to cents, which must also be a small share of the number."""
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
