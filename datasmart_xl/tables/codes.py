"""Whole numbers that measure nothing: IDs, codes, row counters and periods."""

from collections.abc import Sequence

import numpy as np

from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.vocabulary import (
    ends_with,
    is_key_of,
    is_only,
    names_period,
    names_quantity,
    plain_words,
    suggests,
)

_FEWEST_TO_COUNT, _FEWEST_OUT_OF_ORDER = 5, 12
_MOST_GROUPS = 60
_FIRST_YEAR, _LAST_YEAR = 1900, 2100
_SMALLEST_LONG_CODE = 10**7


def is_identifier(column: Column, columns: Sequence[Column] = ()) -> bool:
    """Whether it is plainly an ID. A few repeats, as real lists have, do not matter."""
    if column.kind != "number" or not (_is_long_code(column) or has_id_header(column)) or not column.is_whole:
        return False
    is_distinct = len(column.distinct_numbers) >= 0.9 * len(column.filled_numbers)
    return is_distinct and is_code(column, columns)


def has_id_header(column: Column) -> bool:
    """Whether the header could be that of an ID, which the values have yet to confirm."""
    header = column.header
    return says_id(header) or ends_with(header, "number") or is_only(header, "entity", "counter")


def says_id(header: str) -> bool:
    """Whether the header can hardly be anything but an ID's, as Customer ID and Order No are."""
    if names_quantity(header):
        return False
    return ends_with(header, "id") or plain_words(header).startswith("id ") or is_key_of(header, "entity")


def is_code(column: Column, columns: Sequence[Column]) -> bool:
    """Whether its numbers stand for names, as a postcode or a region's number does."""
    header = column.header
    if not column.is_whole or names_quantity(header):
        return False
    if says_id(header) or _is_long_code(column):
        return True
    levels, count = column.distinct_numbers, len(column.filled_numbers)
    if levels[0] < 0:
        return False
    is_dense = levels[-1] - levels[0] < 2 * len(levels)
    if ends_with(header, "address_code"):
        # A postcode has at least four digits and a telephone number more, unlike sales by phone.
        fewest = 10**6 if suggests(header, "entity") else 10**3
        return bool(np.median(levels) >= fewest) and not _is_measure(column, columns)
    if ends_with(header, "number") or is_only(header, "counter"):
        # An order number leaves few gaps, and a Reynolds number many.
        is_serial = is_dense and len(levels) >= 0.9 * count
        is_bare = is_only(header, "number", "counter")
        return (is_serial and (is_bare or not _is_followed(column, columns))) or (
            header.endswith("#") and len(header) > 1
        )
    is_few = len(levels) <= min(_MOST_GROUPS, max(count // 2, 5))
    if is_only(header, "entity") or (is_few and ends_with(header, "category")):
        counts_on = is_dense and (levels[0] <= 1 or len(levels) == count)
        return counts_on or not (suggests(header, "level") or _is_measure(column, columns))
    return is_dense and is_few and _tells_series_apart(column, columns)


def is_counter(column: Column, columns: Sequence[Column]) -> bool:
    """Whether it numbers the rows: one after another, even if a few were deleted or all were sorted."""
    if not runs_on(column):
        return False
    if not column.header or is_identifier(column, columns):
        return True
    # Ages from 20 to 64 run on too, and so do doses from 1 to 20, which the response then follows.
    starts_as_a_count = not 2 < column.distinct_numbers[0] < 100
    is_measure = suggests(column.header, "level", "amount", "size")
    return starts_as_a_count and not is_measure and not _is_followed(column, columns)


def runs_on(column: Column) -> bool:
    """Whether no number comes twice, and nearly each is one more than another."""
    numbers = column.filled_numbers
    if not column.is_whole or len(numbers) < _FEWEST_TO_COUNT or len(column.distinct_numbers) < len(numbers):
        return False
    steps = np.diff(column.distinct_numbers if len(numbers) >= _FEWEST_OUT_OF_ORDER else numbers)
    steps = -steps if steps[0] < 0 else steps
    return bool(steps.min() > 0 and np.mean(steps == 1) >= 0.9)


def is_period(column: Column) -> bool:
    """Whether it runs in order through years, or through the periods that its header names."""
    if not column.is_whole:
        return False
    levels = column.distinct_numbers
    if not names_period(column.header):
        are_years = levels[0] >= _FIRST_YEAR and levels[-1] <= _LAST_YEAR
        return are_years and runs_on(column) and not has_id_header(column)
    steps = np.diff(column.filled_numbers)
    if not len(steps) or (steps >= 0).all() or (steps <= 0).all():
        return True
    return max(float(np.mean((steps == 0) | (steps == way))) for way in (1, -1)) >= 0.7


def _is_long_code(column: Column) -> bool:
    """Numbers of eight digits or more that all start alike are serial numbers, whatever the header."""
    numbers = column.filled_numbers
    if not len(numbers) or numbers[0] < _SMALLEST_LONG_CODE:
        return False
    levels = column.distinct_numbers
    if len(levels) < _FEWEST_OUT_OF_ORDER or levels[0] < _SMALLEST_LONG_CODE:
        return False
    return levels[-1] - levels[0] < 0.002 * levels[0] and not suggests(
        column.header, "level", "amount", "time"
    )


def _is_measure(column: Column, columns: Sequence[Column]) -> bool:
    """Whether its values speak against a header such as Bill or Mobile, which could be a code's."""
    numbers = column.filled_numbers
    # Sorted codes go with whatever changes over time, and repeated ones with what they stand for.
    is_scattered = len(column.distinct_numbers) >= 0.9 * len(numbers) and (np.diff(numbers) < 0).any()
    return _resembles_neighbour(column, columns) or bool(is_scattered and _is_followed(column, columns, 0.3))


def _resembles_neighbour(column: Column, columns: Sequence[Column]) -> bool:
    """Whether a column beside it has much the same values, as Store has beside Online."""
    low, middle, high = _quartiles(column)
    for other in columns:
        is_next = other.grid is column.grid and abs(other.index - column.index) == 1
        if is_next and other.kind == "number" and not says_id(other.header):
            other_low, other_middle, other_high = _quartiles(other)
            narrow, wide = sorted((high - low, other_high - other_low))
            if wide < 2 * narrow and abs(middle - other_middle) < wide:
                return True
    return False


def _quartiles(column: Column) -> Floats:
    return np.quantile(column.filled_numbers, (0.25, 0.5, 0.75))


def _tells_series_apart(column: Column, columns: Sequence[Column]) -> bool:
    """Whether nearly every date comes once with each of its numbers, as with the stores of a chain."""
    dates = next((other for other in columns if other.kind == "date"), None)
    if dates is None or not len(dates.filled_numbers) == len(column.filled_numbers) == len(column):
        return False
    levels, days = column.distinct_numbers, dates.distinct_numbers
    if len(days) < _FEWEST_TO_COUNT or not len(column) <= len(levels) * len(days) <= 1.25 * len(column):
        return False
    pairs = np.searchsorted(days, dates.filled_numbers) * len(levels)
    return len(np.unique(pairs + np.searchsorted(levels, column.filled_numbers))) == len(column)


def _is_followed(column: Column, columns: Sequence[Column], least: float = 0.6) -> bool:
    """Whether another column rises or falls with it, in a table that has no dates to explain that."""
    if any(other.kind == "date" for other in columns) or len(column.filled_numbers) < len(column):
        return False
    for other in columns:
        is_full = other is not column and other.kind == "number" and len(other.filled_numbers) == len(column)
        if not is_full or len(other.distinct_numbers) < 3 or has_id_header(other) or runs_on(other):
            continue
        correlation = abs(np.corrcoef(column.filled_numbers, other.filled_numbers)[0, 1])
        # Ranges that are read together may overlap, and a column says nothing by following itself.
        is_itself = np.array_equal(other.filled_numbers, column.filled_numbers)
        if not is_itself and correlation > min(0.9, max(least, 3 / np.sqrt(len(column)))):
            return True
    return False
