"""Which columns of numbers measure something, and which only name, count or date the rows."""

import re

import numpy as np

from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.table import ID_HEADER, Table, is_identifier
from datasmart_xl.tables.totals import says_total

_NAMES = re.compile(
    r"\b(id|code|no|nr|ref|sku|zip|zipcode|postcode|postal|plz|pincode|phone|telephone|tel|fax|ssn|isbn|ean"
    r"|upc|barcode|individual|subject|participant|respondent)$|^mobile$"
    r"|\b(order|invoice|customer|account|serial|phone|mobile|part|item|ticket|policy|card|employee|member"
    r"|receipt|batch|lot|line|row|store) (number|num)$"
)
_CATEGORIES = re.compile(
    r"\b(region|channel|type|category|class|group|segment|cluster|branch|store|department|dept|country"
    r"|state|district|territory|label|target|species|occupation)$"
)
_QUANTITY = re.compile(r"\b(per|in|of|at|by|from|since|yes|sales|revenue)\b")
_TIME = re.compile(
    r"((fiscal|calendar|iso) )?(t|time|date|day|week|wk|month|quarter|qtr|year|yr|fy|period|step|trend)"
    r"( (no|nr|number|num|index))?"
)
_FEWEST_TO_COUNT, _FEWEST_OUT_OF_ORDER = 5, 12
_MOST_CATEGORIES = 60


def measurements(table: Table) -> list[Column]:
    """The columns of numbers, without codes, counters and periods, unless there is nothing else."""
    numeric = [column for column in table.features if column.kind in ("number", "empty")]
    measured = [c for c in numeric if not (is_code(c) or is_counter(c) or is_period(c))]
    last = table.columns[-1]
    if last not in numeric and says_total(last.header) and last.kind == "number" and len(measured) < 2:
        # With nothing to add up, as in a list of invoices, Total is the measurement.
        measured.append(last)
    return measured or numeric


def header_words(column: Column) -> str:
    """The header in small letters, with StoreID and store_id both as "store id"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.?]", " ", column.header).casefold().split())


def is_code(column: Column) -> bool:
    """Whole numbers that stand for a name, such as a postcode or a region's number."""
    words = header_words(column)
    if _QUANTITY.search(words):
        return False
    if is_identifier(column):
        return True
    is_name = _NAMES.search(words) or words.endswith("#") or (words.isalpha() and _is_bare_id(words))
    if not (is_name or _CATEGORIES.search(words)) or (numbers := _whole_numbers(column)) is None:
        return False
    levels = np.unique(numbers)
    # A 0/1 column is already a dummy, whatever it is called.
    if set(levels[:3].tolist()) <= {0, 1}:
        return False
    most = _MOST_CATEGORIES if words.endswith("target") else len(numbers)
    return bool(is_name) or len(levels) <= min(most, max(len(numbers) // 2, 5))


def is_counter(column: Column) -> bool:
    """Whether it numbers the rows: one after another, even if a few were deleted or all were sorted."""
    numbers = _whole_numbers(column)
    if numbers is None or len(numbers) < _FEWEST_TO_COUNT:
        return False
    steps = np.diff(numbers)
    if len(numbers) >= _FEWEST_OUT_OF_ORDER:
        steps = np.diff(np.sort(numbers))
    steps = -steps if steps[0] < 0 else steps
    return bool(steps.min() > 0 and np.mean(steps == 1) >= 0.9)


def is_period(column: Column) -> bool:
    """Whether it is headed as a year, month or the like, and runs through them in order."""
    if not _TIME.fullmatch(header_words(column)) or (numbers := _whole_numbers(column)) is None:
        return False
    steps = np.diff(numbers)
    if not len(steps) or (steps >= 0).all() or (steps <= 0).all():
        return True
    return max(float(np.mean((steps == 0) | (steps == way))) for way in (1, -1)) >= 0.7


def is_time_series(table: Table) -> bool:
    """Whether each row is the next period, so that a value is most like those above and below it."""
    if len(table) < _FEWEST_TO_COUNT or any(
        column.kind == "text" and 2 * len(column.gaps()) < len(table) for column in table.columns
    ):
        return False
    return any(
        _steps_evenly(c) if c.kind == "date" else is_period(c) and is_counter(c) for c in table.columns
    )


def _steps_evenly(dates: Column) -> bool:
    if len(dates.unlike("number")):
        return False
    steps = np.diff(dates.numbers())
    steps = -steps if steps[0] < 0 else steps
    # Months differ in length, and working days have weekends between them.
    return bool(steps.min() > 0 and np.quantile(steps, 0.7) <= 1.15 * steps.min())


def _is_bare_id(word: str) -> bool:
    """Such as Customer. Index and Number may well measure something."""
    return bool(ID_HEADER.search(word)) and word not in ("index", "number", "num", "key")


def _whole_numbers(column: Column) -> Floats | None:
    if column.kind != "number" or len(column.unlike("number", "empty")):
        return None
    numbers = column.numbers(blanks=True)
    numbers = numbers[~np.isnan(numbers)]
    return None if (numbers % 1).any() else numbers
