"""Dates that come in parts: a year beside a quarter, month or week, or a day beside a time of day."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from datasmart_xl.cells.calendar_words import month_number
from datasmart_xl.cells.dates import date_readings, days_to_serials, time_of_day
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.time.periods import Integers
from datasmart_xl.tables.vocabulary import time_unit

_WEEK_LABEL = re.compile(r"[^\W\d]*\.? ?([0-9]{1,2})")
_FISCAL_YEAR = re.compile(r"(?:fy ?'?(\d\d)|(?:fy ?)?(\d{4}))(?:[-/–](\d\d|\d{4}))?", re.IGNORECASE)
_LATE_WEEK = 50


class FiscalMonths(Column):
    """Months of years that start in `first_month`, and may be named by their start or by their end.

    The dates take a year's name for that of its start. They keep the months in order, but are not shown.
    """

    first_month = 1

    def take(self, observations: Any) -> "FiscalMonths":
        return fiscal_months(super().take(observations), self.first_month)


def fiscal_months(dates: Column, first: int) -> FiscalMonths:
    months = FiscalMonths(dates.grid, dates.index, dates.header, dates.rows, dates.numbers(), None)
    months.first_month = first
    return months


def date_parts(columns: Sequence[Column]) -> list[Column]:
    """The columns that together give the finest dates, from the coarsest to the finest. Or none."""
    for day in (column for column in columns if column.kind == "date"):
        if clock := next((column for column in columns if _times_of_day(day, column) is not None), None):
            return [day, clock]
    if any(column.kind == "date" for column in columns):
        return []
    for year in (column for column in columns if years_of(column) is not None):
        others = [column for column in columns if column is not year and _may_be_part(column, len(columns))]
        months = [column for column in others if _first_months(column) is not None]
        month = max(months, key=lambda column: len(column.labels().levels), default=None)
        day_of_month = next(filter(_is_day, others), None)
        if month and day_of_month and not _is_quarter(month):
            dated = [year, month, day_of_month]
            days = _calendar_days(*dated)
            return dated + [column for column in others if _times_of_day(days, column) is not None][:1]
        if part := next((column for column in others if _weeks(year, column) is not None), month):
            return [year, part]
    return []


def joined_dates(columns: Sequence[Column]) -> Column | None:
    """`date_parts` as one column of dates, each the start of its period."""
    if not (parts := date_parts(columns)):
        return None
    if parts[0].kind == "date" or len(parts) > 2:
        days = parts[0] if parts[0].kind == "date" else _calendar_days(*parts[:3])
        clock = _times_of_day(days, parts[-1])
        return days if clock is None else with_numbers(days, np.floor(days.dates()) + clock, are_dates=True)
    years, weeks, months = years_of(parts[0]), _weeks(*parts), _first_months(parts[1])
    assert years is not None
    if weeks is not None:
        return with_days(parts[1], week_starts(years, weeks))
    assert months is not None
    first = _first_fiscal_month(years, months)
    dates = with_days(parts[1], month_starts(years + (months < first), months))
    names_both_ends = any(re.search("[-/–]", cell_text(label)) for label in parts[0].distinct)
    return dates if first == 1 or names_both_ends else fiscal_months(dates, first)


def is_year(cell: Any) -> bool:
    text = cell_text(cell).strip()
    return len(text) == 4 and text.isascii() and text.isdigit() and 1900 <= int(text) <= 2100


def first_month(label: Any) -> int:
    """The month that a label such as March, 3 or Q2 starts in, or 0."""
    text = cell_text(label).strip()
    moment = date_readings(f"2000-{text}")[0]
    return moment.month if moment else month_number(text) if text[:1].isalpha() else 0


def fiscal_year(label: str) -> int:
    """The first year in a label such as FY24, 2024 or 2024/25, or 0."""
    if not (found := _FISCAL_YEAR.fullmatch(label)):
        return 0
    year = int(found[2] or 0) or 2000 + int(found[1] or 0) - 100 * (int(found[1] or 0) >= 50)
    return year if not found[3] or int(found[3]) % 100 == (year + 1) % 100 else 0


def years_of(column: Column) -> Integers | None:
    """The year of each row, if the column holds years. A pivot table gives one only on its first row."""
    first = fiscal_year(cell_text(column.cell(0)).strip())
    if (
        not 1900 <= first <= 2100
        or len(column.distinct) > 202
        or len(column.unlike("number", "text", "date", "empty"))
    ):
        return None
    labels = column.labels(blanks=True)
    years, filled = np.array(list(map(fiscal_year, labels.names))), labels.codes >= 0
    if years.min() < 1900 or years.max() > 2100 or 0.5 < filled.mean() < 1:
        return None
    return years[labels.codes[filled]][np.cumsum(filled) - 1]


def with_numbers(like: Column, numbers: Floats, are_dates: bool = False) -> Column:
    """Other values in a column's place, so that messages still name its cells."""
    grid = replace(like.grid, date_columns=frozenset({like.index} if are_dates else ()))
    return Column(grid, like.index, like.header, like.rows, numbers, None)


def with_days(like: Column, days: np.ndarray) -> Column:
    return with_numbers(like, days_to_serials(days, like.grid.date1904), are_dates=True)


def month_starts(years: Integers, months: Integers) -> np.ndarray:
    return (12 * (years - 1970) + months - 1).astype("datetime64[M]")


def _calendar_days(year: Column, month: Column, day: Column) -> Column:
    years, months = years_of(year), _first_months(month)
    assert years is not None and months is not None
    starts = month_starts(years + (months < _first_fiscal_month(years, months)), months)
    days = starts.astype("datetime64[D]") + day.numbers().astype(int) - 1
    if (wrong := days.astype("datetime64[M]") != starts).any():
        raise InputError(f"{day.where(int(wrong.argmax()))} is not a day of its month.")
    return with_days(day, days)


def _times_of_day(days: Column, column: Column) -> Floats | None:
    """Each row's time as a share of a day, if the column holds hours or times that divide the days."""
    if column.index == days.index or len(column.distinct) < 2:
        return None
    if time_of_day(cell_text(column.cell(0))) is not None:
        times = {cell: time_of_day(cell_text(cell)) for cell in column.distinct}
        return None if None in times.values() else np.array([times[cell] for cell in column.values])
    if column.kind == "text" or len(column.unlike("number")):
        return None
    numbers, is_named = column.numbers(), time_unit(column.header) == "hour"
    if numbers.min() < 0 or numbers.max() > 24 or len(days.distinct) == len(days):
        return None
    if column.is_whole:
        # Hours worked are no time of day, and they come in no order.
        takes_turns = np.mean(np.abs(np.diff(numbers)) <= 1) > 0.5
        is_whole_day = column.distinct_numbers.tolist() == list(range(24))
        return numbers / 24 if takes_turns and (is_named or is_whole_day) else None
    return numbers if numbers.max() < 1 and (is_named or column.kind == "date") else None


def _may_be_part(column: Column, among: int) -> bool:
    """Among other columns, only one with a header or names can be told from an amount."""
    is_told = among == 2 or bool(column.header) or column.kind == "text"
    return is_told and len(column.distinct) <= 120 and not len(column.unlike("number", "text"))


def _is_quarter(column: Column) -> bool:
    names, unit = column.labels().names, time_unit(column.header)
    is_vague = not column.header or unit == "period"
    return unit == "quarter" or (is_vague and names == list("1234")) or names[0].casefold().startswith("q")


def _first_months(column: Column) -> Integers | None:
    is_named = time_unit(column.header) in ("quarter", "month", "period")
    if (column.kind == "number" and column.header and not is_named) or len(column.labels().levels) > 24:
        return None
    labels, mark = column.labels(), "q" * _is_quarter(column)
    months = np.array([first_month(mark * name.isdigit() + name) for name in labels.names])
    return months[labels.codes] if months.all() else None


def _is_day(column: Column) -> bool:
    if not column.is_whole or time_unit(column.header) != "day":
        return False
    # Days of the week stop at 7.
    return bool(column.numbers().min() >= 1 and 7 < column.numbers().max() <= 31)


def _weeks(year: Column, column: Column) -> Integers | None:
    if time_unit(column.header) != "week":
        return None
    labels = column.labels()
    numbers = [int(found[1]) if (found := _WEEK_LABEL.fullmatch(name)) else 0 for name in labels.names]
    weeks = np.array(numbers)[labels.codes]
    # Weeks that never reach the year's end count through a month or a season.
    restarts = weeks.max() <= 6 or (weeks.max() < _LATE_WEEK and len(year.labels(blanks=True).levels) > 1)
    return weeks if weeks.min() >= 1 and weeks.max() <= 53 and not restarts else None


def _first_fiscal_month(years: Integers, months: Integers) -> int:
    """The month in which the year always changes, as the rows run on or back."""
    for way in (1, -1):
        year_steps, month_steps = np.diff(years[::way]), np.diff(months[::way])
        changes = year_steps == 1
        first = set(months[::way][1:][changes].tolist())
        wraps = (year_steps == 0) & (month_steps == -11)
        if len(first) == 1 and (month_steps[changes] == 1).all() and wraps.any():
            return int(first.pop())
    return 1


def week_starts(years: Integers, weeks: Integers) -> np.ndarray:
    """ISO weeks in the last year. Earlier years are as long as their rows say, so no week is invented."""
    span = np.arange(years.min(), years.max() + 1)
    is_long = np.isin(span, years[weeks == 53])
    new_year = (span - 1970).astype("datetime64[Y]").astype("datetime64[D]")
    if len(span) > 2 and is_long[:-1].all():
        # As WEEKNUM counts: week 53 and the next week 1 are two parts of one week.
        firsts = np.busday_offset(new_year, 0, "backward", "Sun")
    else:
        ends = np.cumsum(7 * (52 + is_long))
        starts = ends - 7 * (52 + is_long)
        firsts = np.busday_offset(new_year[-1] + 3, 0, "backward", "Mon") + (starts - starts[-1])
    return firsts[years - span[0]] + 7 * (weeks - 1)
