"""A range read as one series: values in order, or dates beside values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from datasmart_xl.cells.dates import date_text, days_to_serials
from datasmart_xl.cells.kinds import cell_text, is_blank_row
from datasmart_xl.cells.values import DateSerial, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.time.clock import HOUR, OpenHours, is_clock_change
from datasmart_xl.tables.time.date_parts import FiscalMonths, date_parts
from datasmart_xl.tables.time.periods import Calendar, Integers, Step, Timeline, count_timeline, date_timeline
from datasmart_xl.tables.time.time_columns import as_times, written_times

# A larger number with no date format is a date after 1927, not a count of periods or a year.
_LARGEST_COUNT = 10_000


@dataclass(frozen=True)
class Times:
    """A column of dates or period numbers.

    For dates, `values` are days since 1970 and `zero` is the workbook's number for that day. A
    `first_fiscal_month` other than 1 means that only the months are known, and not their calendar years.
    """

    values: Floats
    zero: float | None
    first_fiscal_month: int = 1

    @classmethod
    def read(cls, column: Column) -> "Times":
        if column.kind == "number" and np.abs(column.numbers()).max() < _LARGEST_COUNT:
            return cls(column.numbers(), None)
        zero = float(days_to_serials(np.zeros(1, "datetime64[D]"), column.grid.date1904)[0])
        return cls(column.dates() - zero, zero, column.first_month if isinstance(column, FiscalMonths) else 1)

    def timeline(self, groups: Any = 0, step: Step = "auto") -> Timeline:
        return count_timeline(self.values) if self.zero is None else date_timeline(self.values, groups, step)

    def cells(self, calendar: Calendar, periods: Integers) -> list[Any]:
        """The names of these periods."""
        times = calendar.time_of(periods)
        if self.first_fiscal_month != 1:
            days = np.floor(times).astype("datetime64[D]").tolist()
            return [f"FY{day.year - (day.month < self.first_fiscal_month)} {day:%b}" for day in days]
        return times.tolist() if self.zero is None else list(map(DateSerial, (times + self.zero).tolist()))


@dataclass(frozen=True)
class Series:
    """`values` run oldest first, and `steps` holds the place among them of each of the table's rows."""

    values: Floats
    table: Table
    column: Column
    steps: Integers
    times: Times | None = None
    timeline: Timeline | None = None

    @property
    def seasons(self) -> tuple[int, ...] | None:
        """The cycles that the dates suggest, or `None` without dates."""
        return self.timeline.calendar.seasons if self.timeline else None

    def where(self, step: int) -> str:
        return self.column.where(int(np.abs(self.steps - step % len(self.values)).argmin()))

    def steps_ahead(self, horizon: int) -> list[Any]:
        if self.times is None or self.timeline is None:
            return list(range(1, horizon + 1))
        return self.times.cells(self.timeline.calendar, self.timeline.last + np.arange(1, horizon + 1))

    def per_row(self, values: Floats, header: list[str]) -> Rows:
        """A row of `values` a step, put back in the order and direction of the range."""
        rows = self.table.per_row(values[self.steps], header)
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
    timeline = times.timeline()
    steps = timeline.calendar.period_of(times.values)
    _refuse_repeats_and_gaps(time_column, times, timeline.calendar, steps)
    steps -= steps.min()
    # Where the clocks change, one hour has two rows and one has none.
    rows, sums = np.bincount(steps), np.bincount(steps, values)
    seen = np.flatnonzero(rows)
    values = np.interp(np.arange(len(rows)), seen, sums[seen] / rows[seen])
    return Series(values, table, value_column, steps, times, timeline)


def split_series(table: Table) -> tuple[Column | None, Column]:
    """The column of times, if there is one, and the column of values."""
    *times, last = table.columns
    if len(times) > 1 and len(date_parts(times)) == len(times):
        return as_times(times), last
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
        written = next(filter(written_times, dated or table.columns), dated[0] if dated else None)
        return written and as_times([written]), numeric[0]
    first, second = numeric
    if _unevenness(second) < _unevenness(first) and second.numbers().min() >= _LARGEST_COUNT:
        first, second = second, first
    return as_times([first]), second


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


def _refuse_repeats_and_gaps(column: Column, times: Times, calendar: Calendar, periods: Integers) -> None:
    order = np.argsort(times.values, kind="stable")
    steps = np.diff(periods[order])
    wrong = steps != 1
    if isinstance(calendar, OpenHours):
        within_an_hour = (steps - 1) * calendar.seconds <= HOUR
        wrong &= ~(is_clock_change(times.values[order][:-1]) & within_an_hour)
    if not wrong.any():
        return
    at = int(wrong.argmax())
    before, after = column.where(int(order[at])), column.where(int(order[at + 1]))
    advice = "DEMAND_SERIES sums rows into periods and fills gaps."
    if times.zero is None:
        advice = "The first column must be dates or evenly spaced numbers, and the second the values."
    if steps[at] == 0:
        raise InputError(f"{before} and {after} fall in the same {calendar.unit}. {advice}")
    missing = times.cells(calendar, periods[order[at : at + 1]] + 1)[0]
    name = date_text(missing, column.grid.date1904) if isinstance(missing, DateSerial) else cell_text(missing)
    raise InputError(f"There is no row for {name}, between {before} and {after}. {advice}")
