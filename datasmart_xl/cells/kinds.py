"""What sort of thing a cell, or a column of cells, holds."""

import unicodedata
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Any, Literal

from datasmart_xl.cells.dates import spells_date
from datasmart_xl.cells.numbers import MISSING_MARKS, number_text, spells_number
from datasmart_xl.cells.values import CellError

Kind = Literal["number", "date", "text", "empty"]

_SAMPLE = 100
_LONGEST_NUMBER_OR_DATE = 100
_TRUTH = {"true": 1.0, "false": 0.0}


def is_blank(value: Any) -> bool:
    # NaN is how a script's data frame spells an empty cell.
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def is_blank_row(row: Sequence[Any]) -> bool:
    # Most rows are settled by their first cell, and counting would compare every one.
    return not row or (is_blank(row[0]) and (row.count(None) == len(row) or all(map(is_blank, row))))


def is_missing_mark(value: Any) -> bool:
    return type(value) is str and value.strip().lower() in MISSING_MARKS


def kind_of(value: Any) -> Kind:
    """The kind of a cell. An error or a mark such as n/a says nothing about its column, and is `empty`."""
    if type(value) is str:
        if len(value) <= _LONGEST_NUMBER_OR_DATE:
            return _kind_of_text(value)
        return "empty" if value.isspace() else "text"
    if is_blank(value) or isinstance(value, CellError):
        return "empty"
    if isinstance(value, str):
        return _kind_of_text(value) if len(value) <= _LONGEST_NUMBER_OR_DATE else "text"
    return "date" if isinstance(value, date) else "number"


@lru_cache(maxsize=4096)
def _kind_of_text(text: str) -> Kind:
    if is_blank(text) or is_missing_mark(text):
        return "empty"
    return "number" if spells_number(text) else "date" if spells_date(text) else "text"


def spread_sample(values: Sequence[Any]) -> Sequence[Any]:
    # An odd step does not fall in with data that alternates.
    return values[:: len(values) // _SAMPLE | 1]


def common_kind(values: Sequence[Any]) -> Kind:
    """The kind of most of the filled cells. A tie goes to numbers, so that stray text gets named."""
    counts: dict[Kind, int] = {"number": 0, "date": 0, "text": 0, "empty": 0}
    majority = len(values) // 2 + 1
    for value in values:
        kind = "number" if type(value) is float and value == value else kind_of(value)
        counts[kind] += 1
        if counts[kind] == majority and kind != "empty":
            return kind
    kinds: tuple[Kind, ...] = ("number", "date", "text")
    best = max(kinds, key=counts.__getitem__)
    return best if counts[best] else "empty"


def label_key(value: Any) -> float | str:
    """A key that is equal for labels that differ only in case, outer spaces, or being stored as text."""
    if not isinstance(value, str):
        return str(value) if isinstance(value, date) else float(value)
    text = value.strip().casefold()
    if not text.isascii():
        return unicodedata.normalize("NFC", text)
    if text[-1:].isdigit() and len(text) < 17 and text.removeprefix("-").replace(".", "", 1).isdigit():
        # 007 and 1.10 are codes that a number would lose.
        return float(text) if number_text(float(text)) == text else text
    return _TRUTH.get(text, text)


def cell_text(value: Any) -> str:
    """A value as the user would type it."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return number_text(value)
    return "" if value is None else str(value)


def quoted(value: Any) -> str:
    """A value, short enough for a message."""
    text = cell_text(value).strip()
    return f'"{text}"' if len(text) <= 40 else f'"{text[:39]}…"'
