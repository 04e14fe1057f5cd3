"""A range read as one series: values in order, or dates beside values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from datasmart_xl.cells.dates import date_text, days_to_serials
from datasmart_xl.cells.kinds import is_blank_row
from datasmart_xl.cells.numbers import number_text
from datasmart_xl.cells.values import DateSerial, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.time.date_parts import date_parts, joined_dates
from datasmart_xl.tables.time.periods import Calendar, Integers, Step, Timeline, count_timeline, date_timeline

# A larger number with no date format is a date after 1927, not a count of periods or a year.
_LARGEST_COUNT = 10_000


@dataclass(frozen=True)
class Times:
    """A column of dates or period numbers. `values` are days since 1970 if `zero`, the serial of that day."""

    values: Floats
    zero: float | None

    @classmethod
    def read(cls, column: Column) -> "Times":
        if column.kind == "number" and np.abs(column.numbers()).max() < _LARGEST_COUNT:
            return cls(column.numbers(), None)
        zero = float(days_to_serials(np.zeros(1, "datetime64[D]"), column.grid.date1904)[0])
        return cls(column.dates() - zero, zero)

    def timeline(self, groups: Any = 0, step: Step = "auto") -> Timeline:
        return count_timeline(self.values) if self.zero is None else date_timeline(self.values, groups, step)

    def cells(self, calendar: Calendar, periods: Integers) -> list[Any]:
        """The names of these periods."""
        times = calendar.time_of(periods)
        return times.tolist() if self.zero is None else list(map(DateSerial, (times + self.zero).tolist()))


@dataclass(frozen=True)
class Series:
    """`values` run oldest first, and `order` holds the table's observation for each."""

    values: Floats
    table: Table
    column: Column
    order: Integers
    times: Times | None = None
    timeline: Timeline | None = None

    @property
    def seasons(self) -> tuple[int, ...] | None:
        """The cycles that the dates suggest, or `None` without dates."""
        return self.timeline.calendar.seasons if self.timeline else None

    def where(self, step: int) -> str:
        return self.column.where(int(self.order[step]))

    def steps_ahead(self, horizon: int) -> list[Any]:
        if self.times is None or self.timeline is None:
            return list(range(1, horizon + 1))
        return self.times.cells(self.timeline.calendar, self.timeline.last + np.arange(1, horizon + 1))

    def per_row(self, values: Floats, header: list[str]) -> Rows:
        """A row of `values` a step, put back in the order and direction of the range."""
        rows = self.table.per_row(values[np.argsort(self.order)], header)
        return list(map(list, zip(*rows, strict=True))) if self.table.grid.is_turned else rows

    def require(self, count: int, purpose: str) -> None:
        if len(self.values) < count:
            raise InputError(
                f"{purpose} needs at least {count} values, "
                f"but {self.table.grid.label} has {len(self.values)}."
            )


def read_series(grid: Grid) -> Series:
    table = read_table(grid.turned() if runs_across(grid) else grid)
    time_column, value_column = split_series(table)
    filled = np.flatnonzero(~np.isnan(value_column.numbers(blanks=True)))
    # Dates are often filled in ahead of the values.
    count = int(filled[-1]) + 1 if time_column and len(filled) else len(table)
    if count < len(table):
        kept = np.arange(count)
        time_column, value_column = time_column and time_column.take(kept), value_column.take(kept)
        table = Table(table.grid, table.grid_columns, table.rows[:count], table.header_row, table.height)
    values = value_column.numbers()
    if time_column is None:
        if (gaps := np.flatnonzero(np.diff(table.rows) > 1)).size:
            empty = table.grid.where(int(table.rows[gaps[0]]) + 1, value_column.index)
            raise InputError(f"{empty} is empty, which leaves a gap in the series. Fill it in first.")
        return Series(values, table, value_column, np.arange(count))
    times = Times.read(time_column)
    order = np.argsort(times.values, kind="stable")
    timeline = _timeline_of(times)
    _refuse_repeats_and_gaps(time_column, times, timeline, order)
    return Series(values[order], table, value_column, order, times, timeline)


def split_series(table: Table) -> tuple[Column | None, Column]:
    """The column of times, if there is one, and the column of values."""
    *times, last = table.columns
    if len(times) in (2, 3) and len(date_parts(times)) == len(times):
        return joined_dates(times), last
    numeric = [column for column in table.columns if column.kind == "number"]
    dated = [column for column in table.columns if column.kind == "date"]
    if not numeric:
        first = table.columns[-1]
        raise InputError(f"A series needs numbers, but {first.label} holds none, from {first.where(0)}.")
    if len(numeric) + len(dated) > 2 or len(dated) > 1:
        raise InputError(
            f"{table.grid.label} has {len(table.columns)} columns, but a series is one column of values, or "
            "dates beside values. For several series use FORECAST_MANY."
        )
    if len(numeric) == 1:
        return (dated[0] if dated else None), numeric[0]
    first, second = numeric
    if _unevenness(second) < _unevenness(first) and second.numbers().min() >= _LARGEST_COUNT:
        return second, first
    return first, second


def _unevenness(column: Column) -> float:
    gaps = np.diff(np.sort(column.numbers(blanks=True)))
    return float(np.ptp(gaps) / np.median(gaps)) if len(gaps) and np.median(gaps) > 0 else np.inf


def runs_across(grid: Grid) -> bool:
    if grid.width < 2:
        return False
    filled = []
    for row in grid.rows:
        if not is_blank_row(row):
            filled.append(row)
        if len(filled) > 3:
            return False
    width = sum(not is_blank_row(column) for column in zip(*filled, strict=True))
    return width > max(len(filled), 1) and (width > 3 or len(filled) == 1)


def _timeline_of(times: Times) -> Timeline:
    distinct = np.unique(times.values)
    gap = np.median(np.diff(distinct)) if len(distinct) > 1 else 1
    if times.zero is not None and 1e-5 < gap < 0.75:
        a_day = round(1 / gap)
        return count_timeline(times.values, "step", (a_day, 7 * a_day))
    return times.timeline()


def _refuse_repeats_and_gaps(column: Column, times: Times, timeline: Timeline, order: Integers) -> None:
    calendar = timeline.calendar
    periods = calendar.period_of(times.values[order])
    steps = np.diff(periods)
    if not (steps == 1).all():
        at = int((steps != 1).argmax())
        before, after = column.where(int(order[at])), column.where(int(order[at + 1]))
        advice = "DEMAND_SERIES sums rows into periods and fills gaps."
        if times.zero is None:
            advice = "The first column must be dates or evenly spaced numbers, and the second the values."
        if steps[at] == 0:
            raise InputError(f"{before} and {after} fall in the same {calendar.unit}. {advice}")
        missing = times.cells(calendar, periods[at : at + 1] + 1)[0]
        name = number_text(missing) if times.zero is None else date_text(missing, column.grid.date1904)
        raise InputError(f"There is no row for {name}, between {before} and {after}. {advice}")
