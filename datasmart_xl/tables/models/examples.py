"""A table as it comes, with its blanks, labels and dates, as the examples that AUTOPREDICT learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from datasmart_xl.analytics.predict.automatic.examples import Examples, Kind
from datasmart_xl.cells.dates import days_to_serials
from datasmart_xl.cells.kinds import cell_text, quoted
from datasmart_xl.cells.values import Cell, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.memory import read_once
from datasmart_xl.tables.models.target import read_quantity, read_two_labels
from datasmart_xl.tables.models.terms import read_terms, split_labels
from datasmart_xl.tables.models.training import read_lined_up
from datasmart_xl.tables.reading import read_new
from datasmart_xl.tables.table import Table

TreatAs = Literal["auto", "labels", "quantity"]

FEWEST_ROWS, MOST_LABELS, MOST_COLUMNS = 8, 100, 1_000
# Rows times labels, each of which has an estimate from every learner.
_MOST_ESTIMATES = 5_000_000
_FEWEST_TIMES, _SHARE_IN_ORDER = 20, 0.97


@dataclass(frozen=True)
class Outcome:
    """The column to predict. `labels` is empty for a quantity, and of two labels the positive one is last."""

    column: Column
    labels: Sequence[Cell]

    @property
    def name(self) -> str:
        return self.column.header or "the outcome"

    @property
    def positive(self) -> Cell:
        return self.labels[1] if len(self.labels) == 2 else None

    def values(self, column: Column) -> Floats:
        """Its own or test rows' outcomes as `Examples.y` has them, with NaN for blanks."""
        if not self.labels:
            return _numbers(column, is_date=self.column.kind == "date")
        own = column.labels(blanks=True)
        places = self.column.labels(blanks=True).positions_of(own.levels)
        if (places < 0).any():
            at = int((own.codes == places.argmin()).argmax())
            raise InputError(
                f"{column.where(at)} holds {quoted(column.values[at])}, which {self.column.label} never has "
                "in the known rows."
            )
        if len(self.labels) == 2:
            places = places == self.column.labels(blanks=True).positions_of([self.positive])[0]
        return np.append(places, np.nan)[own.codes]


@dataclass(frozen=True)
class KnownRows:
    """The `columns` of `table` predict `outcome`. `known` lists the observations that have an outcome."""

    table: Table
    columns: Sequence[Column]
    kinds: tuple[Kind, ...]
    outcome: Outcome
    known: np.ndarray

    @cached_property
    def waiting(self) -> np.ndarray:
        """The observations whose outcome is empty."""
        return np.delete(np.arange(len(self.table)), self.known)

    @cached_property
    def x(self) -> Floats:
        """Every observation, with or without an outcome."""
        return self._matrix(self.columns)

    @cached_property
    def examples(self) -> Examples:
        y = self.outcome.values(self.outcome.column)[self.known]
        times = self._timeline and self._timeline[1]
        x = self.x if len(self.known) == len(self.x) else self.x[self.known]
        return Examples(x, self.kinds, y, len(self.outcome.labels), times)

    @property
    def time_column(self) -> Column | None:
        """The dates through which the known rows run, if they do."""
        return self._timeline and self._timeline[0]

    @cached_property
    def _timeline(self) -> tuple[Column, Floats] | None:
        for column in self.table.columns:
            if column.kind == "date" and (column in self.columns or not len(column.unlike("number", "date"))):
                times = _numbers(column, is_date=True)[self.known]
                if _run_in_order(times):
                    return column, times
        return None

    def read_new(self, grid: Grid) -> tuple[Table, Floats]:
        """Rows to score, and their matrix. A label that the known rows lack has a code past all of theirs."""
        # Values of the only column may be typed across, and the values of one row down.
        is_list = grid.height == 1 == self.table.grid.width < grid.width
        is_record = grid.width == 1 < len(self.columns) == grid.height
        new = read_new(grid.turned() if is_list or is_record else grid, self.table, self.columns)
        return new, self._matrix(new.features)

    def serial(self, days: float) -> float:
        """A date of `x` as the workbook counts it."""
        return days + _first_day_of_1970(self.table.grid)

    def _matrix(self, given: Sequence[Column]) -> Floats:
        x = np.empty((len(given[0]), len(given)), order="F")
        for at, (column, own, kind) in enumerate(zip(given, self.columns, self.kinds, strict=True)):
            if kind == "label":
                labels, known = column.labels(blanks=True), own.labels(blanks=True)
                places = np.arange(len(known.levels)) if column is own else known.positions_of(labels.levels)
                x[:, at] = np.append(np.where(places < 0, len(known.levels), places), np.nan)[labels.codes]
            elif kind == "date":
                x[:, at] = _numbers(column, is_date=True) - _first_day_of_1970(column.grid)
            else:
                x[:, at] = column.numbers(blanks=True)
        return np.nan_to_num(x) if self.table.blanks_are_zero else x


def read_known_rows(
    known_y: Grid, known_x: Grid, positive: Cell, terms: str | None, treat_as: TreatAs
) -> KnownRows:
    """`known_x` may be the whole table. Rows with an empty outcome are not learnt from."""
    return read_once(_known_rows, known_y, known_x, positive, terms, treat_as)


def _known_rows(
    known_y: Grid, known_x: Grid, positive: Cell, terms: str | None, treat_as: TreatAs
) -> KnownRows:
    outcomes, table = read_lined_up(known_y, known_x)
    y = outcomes.only_column()
    known = np.delete(np.arange(len(y)), y.gaps())
    if len(known) < FEWEST_ROWS:
        raise InputError(
            f"{y.label} has an outcome in only {len(known)} rows. It takes at least {FEWEST_ROWS}."
        )
    outcome = Outcome(y, _labels_of(y if len(known) == len(y) else y.take(known), positive, treat_as))
    copy = next(
        (c for c in table.columns if y.header and c.header == y.header and c.values == y.values), None
    )
    columns, as_labels = _chosen_columns(table, terms, copy)
    kinds: list[Kind] = [
        "label"
        if column.kind == "text" or column.index in as_labels
        else "date"
        if column.kind == "date"
        else "number"
        for column in columns
    ]
    return KnownRows(table, columns, tuple(kinds), outcome, known)


def _labels_of(y: Column, positive: Cell, treat_as: TreatAs) -> list[Cell]:
    if treat_as == "quantity" and positive is None:
        if y.kind == "text":
            y.numbers()
        read_quantity(y)
        return []
    labels = y.labels()
    if positive is not None or len(labels.levels) <= 2:
        target = read_two_labels(y, positive)
        others = [level for level in labels.levels if level != target.positive]
        return [others[0] if len(others) == 1 else f"not {cell_text(target.positive)}", target.positive]
    if y.kind != "text" and treat_as == "auto":
        return []
    count = len(labels.levels)
    if count > min(MOST_LABELS, 0.8 * len(y), _MOST_ESTIMATES / len(y)):
        raise InputError(
            f"{y.label} has {count:,} different labels in {len(y):,} rows, which is too many to predict. "
            "Group them, or give one as positive to set it against the rest."
        )
    return labels.levels


def _chosen_columns(table: Table, terms: str | None, outcome: Column | None) -> tuple[list[Column], set[int]]:
    """The columns to predict from, and the indices of those whose numbers are labels."""
    indices = [column.index for column in table.features if column is not outcome]
    as_labels: set[int] = set()
    if terms is not None:
        names = [column.name for column in table.grid_columns]
        terms, as_labels = split_labels(terms, names)
        # The trees find products by themselves, so a term counts only for its columns.
        indices = sorted({index for term in read_terms(terms, names, indices) for index in term})
    if outcome is not None and outcome.index in indices:
        raise InputError(f"terms names {outcome.label}, which is the column to predict.")
    if not indices:
        raise InputError(f"{table.grid.label} has no column to predict from.")
    if len(indices) > MOST_COLUMNS:
        raise InputError(f"{table.grid.label} has {len(indices):,} columns. The limit is {MOST_COLUMNS:,}.")
    return [table.grid_columns[index] for index in indices], as_labels


def _numbers(column: Column, is_date: bool) -> Floats:
    """With NaN for blanks."""
    if not is_date:
        return column.numbers(blanks=True)
    if not len(gaps := column.gaps()):
        return column.dates()
    filled, serials = np.delete(np.arange(len(column)), gaps), np.full(len(column), np.nan)
    if len(filled):
        serials[filled] = column.take(filled).dates()
    return serials


def _first_day_of_1970(grid: Grid) -> float:
    return float(days_to_serials(np.zeros(1, "datetime64[D]"), grid.date1904)[0])


def _run_in_order(times: Floats) -> bool:
    """Whether dates run forwards or backwards, even if they start again for each store or product."""
    steps = np.diff(times)
    if np.isnan(steps).any() or len(np.unique(times)) < _FEWEST_TIMES or np.median(times) == times.min():
        return False
    forwards = np.mean(steps[steps != 0] > 0)
    return bool(max(forwards, 1 - forwards) >= _SHARE_IN_ORDER)
