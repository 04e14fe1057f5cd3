"""Labels that name periods and are no dates: 2024-W05, 202405, FY24, FY24 Mar, Week 7 or March."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from datasmart_xl.cells.calendar_words import weekday_number
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.time.date_parts import (
    first_month,
    fiscal_months,
    fiscal_year,
    month_starts,
    week_starts,
    with_days,
    with_numbers,
)
from datasmart_xl.tables.time.periods import Integers
from datasmart_xl.tables.vocabulary import time_unit

_YEAR, _WEEK, _WORD = r"(?P<year>(?:19|20)\d\d)", r"(?P<week>\d\d?)", r"(?P<word>[^\W\d]+)\.? ?"
_WEEK_FORMS = [
    re.compile(form)
    for form in (
        rf"{_YEAR}[-/. ]?(?:{_WORD})?{_WEEK}",
        rf"(?:{_WORD})?{_WEEK}[-/., ]+{_YEAR}",
    )
]
_FISCAL_PART = re.compile(r"(fy ?'?\d+)[- ]?(\D.*)|(\D\w*)[- ](fy ?'?\d+)", re.IGNORECASE)
_COUNTED = re.compile(r"([^\W\d]+)\.?[ #-]?(\d{1,6})")
_MOST_LABELS = 10_000


def labelled_periods(column: Column) -> Column | None:
    """The column as dates or as period numbers, if every cell is a label of one such kind."""
    if column.index in column.grid.date_columns or len(column.distinct) > _MOST_LABELS:
        return None
    if isinstance(column.cell(0), DateSerial) or len(column.unlike("text", "date", "number")):
        return None
    labels = column.labels()
    for read in (_weeks, _fiscal_years, _fiscal_parts, _cycle, _counted):
        if periods := read(column, labels.names, labels.codes):
            return periods
    return None


def _weeks(column: Column, names: Sequence[str], codes: Integers) -> Column | None:
    """2023-05 is a month, unless its neighbours run past 12 or a word says that it is a week."""
    form = next((form for form in _WEEK_FORMS if form.fullmatch(names[0])), None)
    found = [match for name in names if form and (match := form.fullmatch(name))]
    if len(found) < len(names) or (column.kind == "number" and not all(len(name) == 6 for name in names)):
        return None
    years, weeks = np.array([(match["year"], match["week"]) for match in found], int)[codes].T
    runs_past_december = weeks.max() > 13 and len(np.unique(weeks)) > 0.5 * np.ptp(weeks)
    # A hyphen between years, as in 2013-14, also counts up.
    if all(len(name) > 6 and fiscal_year(name) for name in names) or weeks.min() < 1 or weeks.max() > 53:
        return None
    is_named = time_unit(found[0]["word"] or column.header) == "week"
    return with_days(column, week_starts(years, weeks)) if is_named or runs_past_december else None


def _fiscal_years(column: Column, names: Sequence[str], codes: Integers) -> Column | None:
    """FY24 and 2024/25 are both the year 2024. 2005/06 alone is a month."""
    if len(names) < 3 or names[0].isdigit() or not all(map(fiscal_year, names)):
        return None
    return with_numbers(column, np.array(list(map(fiscal_year, names)), float)[codes])


def _fiscal_parts(column: Column, names: Sequence[str], codes: Integers) -> Column | None:
    """FY24 Mar or Q3 FY24. A year's quarters are numbered from its own start, so they keep their order."""
    found = [match for name in names if (match := _FISCAL_PART.fullmatch(name))]
    pairs = [(fiscal_year(match[1] or match[4]), first_month(match[2] or match[3])) for match in found]
    if len(found) < len(names) or not np.all(pairs):
        return None
    years, months = np.array(pairs)[codes].T
    if (found[0][2] or found[0][3])[-1].isdigit():
        return with_days(column, month_starts(years, months))
    # The true first month is the one that leaves no gap between the years.
    first = min(range(1, 13), key=lambda first: np.ptp(12 * (years + (months < first)) + months))
    return fiscal_months(with_days(column, month_starts(years + (months < first), months)), first)


def _counted(column: Column, names: Sequence[str], codes: Integers) -> Column | None:
    """Week 1, Week 2 and so on, or P01 and t7."""
    found = [match for name in names if (match := _COUNTED.fullmatch(name))]
    if len(found) < len(names) or len({match[1].casefold() for match in found}) > 1 or column.kind == "date":
        return None
    is_named = time_unit(found[0][1]) or time_unit(column.header) or found[0][1].casefold() in ("p", "t")
    return with_numbers(column, np.array([match[2] for match in found], float)[codes]) if is_named else None


def _cycle(column: Column, names: Sequence[str], codes: Integers) -> Column | None:
    """Months, quarters or weekdays with no year, which follow one another down the rows or up them."""
    if column.kind != "text" or len(names) < 3 or names[0].isdigit():
        return None
    readers: tuple[Callable[[str], int], ...] = (first_month, weekday_number)
    for number in readers:
        if all(places := list(map(number, names))):
            steps = np.diff(np.argsort(np.argsort(places))[codes]) % len(names)
            for way in (1, -1):
                if (steps == way % len(names)).all():
                    return with_numbers(column, np.arange(1.0, len(codes) + 1)[::way])
    return None
