"""Dates that come in parts: a year beside a quarter, month or week, or both in one label."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from datasmart_xl.cells.dates import date_readings, days_to_serials
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.time.periods import Integers

_YEARS, _QUARTERS, _MONTHS, _WEEKS, _DAYS = (
    re.compile(rf"(?<![a-z])({words})(no|num|number|name)?(?![a-z])", re.IGNORECASE)
    for words in ("year|yr|fy", "quarter|qtr|q", "month|mon?|m|period", "(iso)?(week|wk|w|kw)", "day|d")
)
_WEEK_LABEL = re.compile(r"(?:week|wk|w|kw)?\.? ?([0-9]{1,2})", re.IGNORECASE)
_YEAR_AND_WEEK = re.compile(r"([0-9]{4})[-/ ]?(?:week|wk|w) ?([0-9]{1,2})", re.IGNORECASE)
_FISCAL_YEAR = re.compile(
    r"(?:fy ?([0-9]{2})|(?:fy ?)?([0-9]{4}))(?:[-/–]([0-9]{2}|[0-9]{4}))?", re.IGNORECASE
)
_RATE = re.compile(r"\b(per|a|each)\b", re.IGNORECASE)
_LATE_WEEK = 50


def date_parts(columns: Sequence[Column]) -> list[Column]:
    """The columns that together give the finest dates: the year, then its part, then any day. Or none."""
    years = [c for c in columns if len(columns) == 2 or _YEARS.search(c.header)]
    for year in (column for column in years if _years(column) is not None):
        others = [column for column in columns if column is not year and _may_be_part(column, len(columns))]
        months = [column for column in others if _first_months(column) is not None]
        month = max(months, key=lambda column: len(column.labels().levels), default=None)
        day = next((column for column in others if _is_day(column)), None)
        if month and day and not _is_quarter(month):
            return [year, month, day]
        if part := next((column for column in others if _weeks(year, column) is not None), month):
            return [year, part]
    return []


def joined_dates(columns: Sequence[Column]) -> Column | None:
    """`date_parts` as one column of dates, each the first day of its period."""
    if not (parts := date_parts(columns)):
        return None
    years, weeks, months = _years(parts[0]), _weeks(*parts[:2]), _first_months(parts[1])
    assert years is not None
    if weeks is not None and len(parts) == 2:
        return _dated(parts[1], _week_starts(years, weeks))
    assert months is not None
    starts = (12 * (_calendar_years(years, months) - 1970) + months - 1).astype("datetime64[M]")
    if len(parts) == 2:
        return _dated(parts[1], starts)
    days = starts.astype("datetime64[D]") + parts[2].numbers().astype(int) - 1
    if (wrong := days.astype("datetime64[M]") != starts).any():
        raise InputError(f"{parts[2].where(int(wrong.argmax()))} is not a day of its month.")
    return _dated(parts[2], days)


def labelled_periods(column: Column) -> Column | None:
    """Labels such as 2024-W05 as dates, and fiscal years such as FY24 or 2023/24 as their first number."""
    first = cell_text(column.grid.rows[column.rows[0]][column.index]).strip()
    if first.isdigit() or not (_YEAR_AND_WEEK.fullmatch(first) or _fiscal_year(first)):
        return None
    if len(column.unlike("text", "date", "number")):
        return None
    labels = column.labels()
    if all(map(_YEAR_AND_WEEK.fullmatch, labels.names)):
        pairs = np.array([_YEAR_AND_WEEK.findall(name)[0] for name in labels.names], int)[labels.codes]
        return _dated(column, _week_starts(*pairs.T))
    # 2005/06 alone is a month.
    if len(labels.names) < 3 or not all(map(_fiscal_year, labels.names)):
        return None
    years = np.array(list(map(_fiscal_year, labels.names)), float)[labels.codes]
    grid = replace(column.grid, date_columns=frozenset())
    return Column(grid, column.index, column.header, column.rows, years, None)


def is_year(cell: Any) -> bool:
    text = cell_text(cell).strip()
    return len(text) == 4 and text.isascii() and text.isdigit() and 1900 <= int(text) <= 2100


def first_month(label: Any) -> int:
    """The month that a label such as March, 3 or Q2 starts in, or 0."""
    moment = date_readings(f"2000-{re.sub(r'(?i)(quarter|qtr) ?', 'q', cell_text(label).strip())}")[0]
    return moment.month if moment else 0


def _dated(like: Column, days: np.ndarray) -> Column:
    grid = replace(like.grid, date_columns=frozenset({like.index}))
    return Column(grid, like.index, like.header, like.rows, days_to_serials(days, grid.date1904), None)


def _fiscal_year(label: str) -> int:
    if not (found := _FISCAL_YEAR.fullmatch(label)):
        return 0
    year = int(found[2] or 0) or 2000 + int(found[1] or 0) - 100 * (int(found[1] or 0) >= 50)
    return year if not found[3] or int(found[3]) % 100 == (year + 1) % 100 else 0


def _years(column: Column) -> Integers | None:
    """As in a pivot table, a year may be typed only on its first row."""
    if column.kind != "number" or len(column.unlike("number", "empty")):
        return None
    numbers: Floats = column.numbers(blanks=True)
    filled = ~np.isnan(numbers)
    if not filled.all() and (not filled[0] or filled.mean() > 0.5):
        return None
    numbers = numbers[filled][np.cumsum(filled) - 1]
    is_years = numbers.min() >= 1900 and numbers.max() <= 2100 and not (numbers % 1).any()
    return numbers.astype(np.int64) if is_years else None


def _may_be_part(column: Column, among: int) -> bool:
    """Among other columns, only one with a header or names can be told from an amount."""
    is_told = among == 2 or bool(column.header) or column.kind == "text"
    if not is_told or _RATE.search(column.header):
        return False
    return column.kind != "date" and not len(column.unlike("number", "text"))


def _is_quarter(column: Column) -> bool:
    names = column.labels().names
    is_vague = not column.header or column.header.casefold() == "period"
    by_header = _QUARTERS.search(column.header) or (is_vague and names == list("1234"))
    return bool(by_header) or names[0].casefold().startswith("q")


def _first_months(column: Column) -> Integers | None:
    is_named = _QUARTERS.search(column.header) or _MONTHS.search(column.header)
    if (column.kind == "number" and column.header and not is_named) or len(column.labels().levels) > 24:
        return None
    labels, mark = column.labels(), "q" * _is_quarter(column)
    months = np.array([first_month(mark * name.isdigit() + name) for name in labels.names])
    return months[labels.codes] if months.all() else None


def _is_day(column: Column) -> bool:
    if column.kind != "number" or not _DAYS.fullmatch(column.header):
        return False
    days = column.numbers()
    # Days of the week stop at 7.
    return bool(days.min() >= 1 and 7 < days.max() <= 31 and not (days % 1).any())


def _weeks(year: Column, column: Column) -> Integers | None:
    if not _WEEKS.search(column.header) or len(column.labels().levels) > 60:
        return None
    labels = column.labels()
    weeks = np.array(
        [int(found[1]) if (found := _WEEK_LABEL.fullmatch(name)) else 0 for name in labels.names]
    )
    weeks = weeks[labels.codes]
    # Weeks that never reach the year's end count through a month or a season.
    restarts = weeks.max() <= 6 or (weeks.max() < _LATE_WEEK and len(year.labels(blanks=True).levels) > 1)
    return weeks if weeks.min() >= 1 and weeks.max() <= 53 and not restarts else None


def _calendar_years(years: Integers, months: Integers) -> Integers:
    """Where the year always changes in another month than January, it is fiscal and named by its start."""
    changes = np.flatnonzero(np.diff(years) == 1)
    first = set(months[changes + 1].tolist())
    if len(first) != 1 or (months[changes + 1] - months[changes] != 1).any():
        return years
    wraps = (np.diff(years) == 0) & (np.diff(months) == -11)
    return years + (months < first.pop()) if wraps.any() else years


def _week_starts(years: Integers, weeks: Integers) -> np.ndarray:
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
