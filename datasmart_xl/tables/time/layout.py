"""How a dated table is laid out: one series, a row for each id and period, or a list of single sales."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.keys import groupings, level_count, name_of
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.time.drivers import MOST_LABELS
from datasmart_xl.tables.time.gaps import closes_on_dates
from datasmart_xl.tables.time.periods import Calendar, Step
from datasmart_xl.tables.time.series import Times
from datasmart_xl.tables.transactions import transactions_of
from datasmart_xl.tables.vocabulary import suggests, time_unit

Codes = NDArray[np.intp]

_MOST_ID_COLUMNS, _MOST_GROUPS = 3, 20
# Shares: of rows that are alone in their series and period, and of such cells that have a row.
_NEARLY_ALL, _DENSE, _NOT_SCATTERED = 0.95, 0.85, 0.15
_DAYS_FOR_MONTHS, _DAYS_FOR_WEEKS = 500, 120
_LABELS = (Role.CATEGORY, Role.SCALE, Role.NAME, Role.ID)


@dataclass(frozen=True)
class Layout:
    """`is_complete` if nearly every series has one row in every period, so that a missing one is no zero.

    A table that lacks the same dates each year is not, since those are days on which it was shut.
    """

    ids: list[Column]
    calendar: Calendar | None = None
    step: Step = "auto"
    is_complete: bool = False


def layout_of(table: Table, when: Column, used: Sequence[Column]) -> Layout:
    """`used` are the columns of dates and values, which cannot be ids."""
    dated = _dated_rows(when)
    times = Times.read(when.take(dated))
    moments = np.unique(times.values, return_inverse=True)[1]
    labels = [column for column in table.having(*_LABELS) if column not in used]
    # A mostly empty column holds remarks, and one that never repeats names rows.
    labels = [c for c in labels if 1 < level_count(c) <= len(c) / 2 and len(c.gaps()) < 0.2 * len(c)]
    labels = [column for column in labels if name_of(table, column) not in labels]
    codes = {column: column.labels(blanks=True).codes[dated] + 1 for column in labels}

    ids: list[Column] = []
    series = np.zeros(len(dated), np.intp)
    while _distinct(series, moments) < _NEARLY_ALL * len(dated) and labels and len(ids) < _MOST_ID_COLUMNS:
        best = max(labels, key=lambda c: (_distinct(_joint(series, codes[c]), moments), -level_count(c)))
        if _distinct(_joint(series, codes[best]), moments) == _distinct(series, moments):
            break
        ids.append(best)
        series = _joint(series, codes[best])

    calendar = times.timeline(series).calendar
    periods = calendar.period_of(times.values)
    periods -= periods.min()
    cells, room = _distinct(series, periods), (series.max() + 1) * (periods.max() + 1)
    names_periods = calendar.unit != "day" and moments.max() < 1.5 * (periods.max() + 1)
    is_a_row_a_cell = cells >= _NEARLY_ALL * len(dated)
    if times.zero is None or names_periods or (is_a_row_a_cell and cells > _NOT_SCATTERED * room):
        is_complete = is_a_row_a_cell and cells > _DENSE * room
        closes = times.zero is not None and closes_on_dates(times.values, calendar)
        return Layout(sorted(ids, key=level_count), calendar, "auto", is_complete and not closes)
    return _single_sales(table, times, codes)


def _single_sales(table: Table, times: Times, codes: dict[Column, Codes]) -> Layout:
    """Periods long enough to show a pattern, and the likeliest grouping that sells in nearly all of them."""
    days = np.ptp(times.values)
    step: Step = "month" if days > _DAYS_FOR_MONTHS else "week" if days > _DAYS_FOR_WEEKS else "day"
    calendar = times.timeline(0, step).calendar
    periods = calendar.period_of(times.values)
    periods -= periods.min()
    # Groups of products come first, from the widest down.
    for column in [*reversed(transactions_of(table).item_levels), *groupings(table, _MOST_GROUPS)]:
        room = level_count(column) * len(np.unique(periods))
        if (
            column in codes
            and level_count(column) <= _MOST_GROUPS
            and _distinct(codes[column], periods) >= _DENSE * room
        ):
            return Layout([column], calendar, step)
    return Layout([], calendar, step)


def has_short_years(table: Table, timing: Sequence[Column]) -> bool:
    """Whether years come with periods that start again early, as a season's weeks do, and run in order.

    Such rows have no place on a calendar, and summing them by year would lose the periods.
    """
    if len(timing) != 1 or not timing[0].is_whole:
        return False
    years = np.diff(timing[0].readable_numbers)
    steps = [
        np.diff(column.readable_numbers) for column in table.having(Role.PERIOD) if column is not timing[0]
    ]
    return any(np.where(years == 0, step == 1, (years == 1) & (step < 0)).all() for step in steps)


def has_a_column_a_series(table: Table, timing: Sequence[Column]) -> bool:
    """Whether the dates are followed by nothing but three or more series, none of them plainly the amount."""
    rest = [column for column in table.columns[len(timing) :] if table.role(column) is not Role.TOTAL]
    are_measured = all(column in table.measurements and column not in timing for column in rest)
    is_one_named = sum(suggests(column.header, "amount") for column in rest) in range(1, len(rest))
    has_flags = any(table.role(column) is Role.FLAG for column in rest)
    is_planned = len({column.readable_numbers[-1] >= -np.inf for column in rest}) > 1
    return (
        table.has_header and len(rest) > 2 and are_measured and not (is_one_named or has_flags or is_planned)
    )


def planned_columns(
    table: Table, when: Column, values: Column, used: Sequence[Column]
) -> tuple[list[Column], Floats]:
    """The possible drivers that are filled in on rows after the last value, and the times of those rows."""
    dated = _dated_rows(when)
    times, is_known = Times.read(when.take(dated)), ~np.isnan(values.readable_numbers[dated])
    is_ahead = times.values > times.values[is_known].max(initial=-np.inf)
    if not is_ahead.any():
        return [], times.values[is_ahead]
    columns = [c for c in could_drive(table, used) if len(np.setdiff1d(dated[is_ahead], c.gaps()))]
    if times.zero is not None:
        days = np.floor(times.values).astype(np.intp)
        months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.intp)
        parts = (days % 7, months % 12, months // 12)
        columns = [
            c
            for c in columns
            if not any(_follows(c.labels(blanks=True).codes[dated], part) for part in parts)
        ]
    return columns, times.values[is_ahead]


def counted_unit(header: str) -> str:
    """What a column of period numbers counts, going by its header."""
    return time_unit(header) or "period"


def could_drive(table: Table, used: Sequence[Column]) -> list[Column]:
    columns = table.having(Role.AMOUNT, Role.LEVEL, Role.FLAG, Role.CATEGORY, Role.SCALE)
    return [c for c in columns if c not in used and (c.kind != "text" or level_count(c) <= MOST_LABELS)]


def _dated_rows(when: Column) -> Codes:
    dated = np.delete(np.arange(len(when)), when.unlike("number", "date"))
    if not len(dated):
        when.dates()  # Raises an error that names the first cell.
    return dated


def _follows(codes: Codes, part: Codes) -> bool:
    """Whether a column only restates a part of the date, such as the month, which seasons hold."""
    parts = len(np.unique(part))
    return 1 < parts <= len(part) / 3 and _distinct(codes + 1, part - part.min()) == parts


def _joint(first: Codes, second: Codes) -> Codes:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _distinct(first: Codes, second: Codes) -> int:
    """How many different pairs there are."""
    # On hundreds of thousands of different values, sorting is many times faster than np.unique.
    return 1 + int(np.count_nonzero(np.diff(np.sort(first * (second.max() + 1) + second))))
