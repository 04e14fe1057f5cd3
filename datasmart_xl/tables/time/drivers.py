"""Columns such as price, promotion or weather, read as a number for each series and period."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.kinds import cell_text, is_blank
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats, pack_numbers

MOST_LABELS, MOST_TERMS = 12, 40


@dataclass(frozen=True)
class Term:
    """A driver of numbers, or one label of a driver of text. `values` has one a row, and NaN for a blank.

    A flag is 1 or 0. `step` is a round change in any other driver, for which its effect is told.
    """

    column: Column
    label: str
    values: Floats
    is_flag: bool
    step: float

    @property
    def name(self) -> str:
        if self.is_flag:
            return f"{self.column.name}: {self.label}" if self.label else self.column.name
        return f"{self.column.name} up {self.step:,.10g}"


def driver_columns(grid: Grid, beside: Column, rows: NDArray[np.intp]) -> list[Column]:
    """The columns of `grid` in these rows of the grid of `beside`, which it lines up with or runs past.

    Blank rows are no reason to skip anything here, since a promotion is often marked only where there is one.
    """
    first, area, other = int(beside.rows[0]), grid.area, beside.grid.area
    top = grid.rows[0]
    if area and other and area.top == other.top and (beside.header or first):
        start = first
    else:
        repeats = any(cell in (row[at] for row in grid.rows[1:]) for at, cell in enumerate(top) if cell)
        start = int(any(isinstance(cell, str) and not is_blank(cell) for cell in top) and not repeats)
    headers = grid.rows[start - 1] if 0 < start <= grid.height else [None] * grid.width
    own = rows - first + start
    body = list(map([*grid.rows, [None] * grid.width].__getitem__, np.minimum(own, grid.height).tolist()))
    columns = []
    for at, header in enumerate(headers):
        values = list(map(itemgetter(at), body))
        name = "" if is_blank(header) else cell_text(header).strip()
        columns.append(Column(grid, at, name, own, pack_numbers(values), values))
    return columns


def terms_of(columns: Sequence[Column]) -> list[Term]:
    terms = [term for column in columns for term in _terms(column)]
    if not terms:
        raise InputError(f"{columns[0].label} is the same in every row, so it cannot be a driver.")
    if len(terms) > MOST_TERMS:
        raise InputError(f"The drivers make {len(terms)} terms, and the limit is {MOST_TERMS}. Choose fewer.")
    return terms


def _terms(column: Column) -> list[Term]:
    if column.kind == "date":
        raise InputError(f"A driver holds numbers or labels, but {column.label} holds dates.")
    if column.kind != "text":
        values = column.numbers(blanks=True)
        filled = column.filled_numbers
        is_flag = bool(((filled == 0) | (filled == 1)).all())
        spread = 0 if is_flag else filled.std()
        return [Term(column, "", values, is_flag, 10 ** np.floor(np.log10(2 * spread)) if spread else 1)]
    labels = column.labels(blanks=True)
    if len(labels.levels) > MOST_LABELS:
        raise InputError(
            f"{column.label} has more than {MOST_LABELS} different labels, too many for a driver."
        )
    # Each label is compared with the commonest one, which may be the blank.
    usual = int(np.bincount(labels.codes + 1).argmax()) - 1
    return [
        Term(column, name, np.where(labels.codes < 0, np.nan, labels.codes == code), True, 1)
        for code, name in enumerate(labels.names)
        if code != usual
    ]


def by_period(
    term: Term, cells: NDArray[np.intp], shape: tuple[int, int], known: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """The term's mean by series and period, where `cells` holds each row's place in that table, or -1.

    Of the periods after the first `known`, one for which no series has a value is NaN. The second result
    marks the series that lacked a value there which others have.
    """
    is_placed, values = cells >= 0, term.values
    is_ahead = is_placed & (cells % shape[1] >= known)
    is_marked_only = term.is_flag and np.isnan(values[is_placed & ~is_ahead]).mean() > 0.3
    if is_marked_only and not np.isnan(values[is_ahead]).all():
        values = np.nan_to_num(values)
    filled = is_placed & ~np.isnan(values)
    sums, counts = (
        np.bincount(cells[filled], each, shape[0] * shape[1]).reshape(shape)
        for each in (values[filled], None)
    )
    with np.errstate(invalid="ignore"):
        means, shared = sums / counts, sums.sum(axis=0) / counts.sum(axis=0)
    # Weather and the like are the same for all, so one series' rows speak for the others.
    if np.allclose(np.where(counts, means, shared), shared, equal_nan=True):
        means = np.tile(shared, (shape[0], 1))
    steps, is_unplanned = np.arange(known), np.isnan(means[:, known:].sum(axis=1))
    for row in np.flatnonzero(np.isnan(means).any(axis=1)):
        past, ahead = means[row, :known], means[row, known:]
        seen = ~np.isnan(past)
        past[:] = (
            np.nan_to_num(past)
            if term.is_flag or not seen.any()
            else np.interp(steps, steps[seen], past[seen])
        )
        # A series with no plan of its own goes on as it has been.
        ahead[np.isnan(ahead)] = past.mean() if term.is_flag else past[-1]
    means[:, known:][:, np.isnan(shared[known:])] = np.nan
    return means, is_unplanned
