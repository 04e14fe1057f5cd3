"""Which columns of a table say when each row happened."""

import re
from collections.abc import Sequence

import numpy as np

from datasmart_xl.cells.calendar_words import month_number
from datasmart_xl.cells.kinds import cell_text, spread_sample
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.time.date_parts import date_parts, joined_dates, years_of
from datasmart_xl.tables.time.period_labels import labelled_periods
from datasmart_xl.tables.vocabulary import names_period, suggests, time_unit

_LIKE_A_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\D(19|20)\d\d$|^(19|20)\d\d\D")


def time_columns(table: Table) -> list[Column]:
    """One column, or the parts of a date from the coarsest to the finest, or none if nothing gives a time.

    Text that looks like dates counts even if it cannot be read, so that reading it names the cell.
    """
    columns = table.columns
    if len(columns) < 2:
        return []
    if parts := date_parts(columns if len(columns) > 2 else []):
        return parts
    dated = [column for column in columns if column.kind == "date" and not _is_clock(column)]
    # Of an order's date and its delivery's, the one that is always there is the event.
    dated.sort(key=lambda column: len(column.unlike("number", "date")) > 0)
    for candidates in (dated, filter(written_times, columns), filter(_counts_periods, columns)):
        if found := next(iter(candidates), None):
            return [found]
    first = columns[0]
    return [first] if first.is_whole and (np.diff(first.readable_numbers) == 1).all() else []


def as_times(columns: Sequence[Column]) -> Column:
    """What `time_columns` gave, as one column of dates or period numbers for `Times.read`."""
    return joined_dates(columns) or labelled_periods(columns[0]) or columns[0]


def written_times(column: Column) -> bool:
    """Whether a column of text names times, or seems meant to."""
    if column.kind not in ("text", "date"):
        return False
    if labelled_periods(column):
        return True
    sample = [text for cell in spread_sample(column.values) if (text := cell_text(cell).strip())]
    is_named = bool(time_unit(column.header)) or suggests(column.header, "time")

    def looks_like_a_date(text: str) -> bool:
        has_digit = any(map(str.isdigit, text))
        return has_digit and (is_named or bool(_LIKE_A_DATE.search(text)) or _names_a_month(text))

    return 2 * sum(map(looks_like_a_date, sample)) > len(sample)


def _names_a_month(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", text)
    return len(words) <= 2 and any(month_number(word, english_only=True) for word in words)


def _is_clock(column: Column) -> bool:
    return bool(len(column.filled_numbers) and column.filled_numbers.max() < 1)


def _counts_periods(column: Column) -> bool:
    """Whether it holds years, months such as 202401, or period numbers, with few left out between them."""
    if not column.is_whole or len(column.filled_numbers) < len(column) / 2:
        return False
    distinct, is_named = column.distinct_numbers, names_period(column.header)
    is_even = len(distinct) > 2 and np.mean(np.diff(distinct) == np.diff(distinct).min()) >= 0.8
    if distinct[0] >= 190_001:
        return bool(is_even and (labelled_periods(column) or _are_months_or_days(distinct)))
    if distinct[0] >= 20_000:
        return bool(suggests(column.header, "time") and distinct[-1] < 80_000)
    if years_of(column) is not None:
        return bool(is_named or is_even)
    # Weeks that start again each season do not put a series in order, but those of several series do.
    rows = np.bincount(np.searchsorted(distinct, column.filled_numbers))
    return bool(
        is_named
        and is_even
        and (
            rows.max() == 1 or time_unit(column.header) in (None, "period") or len(distinct) not in (4, 7, 12)
        )
    )


def _are_months_or_days(numbers: np.ndarray) -> bool:
    months = numbers // 100 if numbers[0] > 19_000_000 else numbers
    return bool(
        months.min() >= 190_001 and months.max() <= 210_012 and np.isin(months % 100, range(1, 13)).all()
    )
