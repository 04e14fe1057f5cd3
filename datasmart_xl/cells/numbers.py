"""Numbers that were stored as text."""

import math
import re
import statistics
from collections.abc import Collection
from typing import Any, Literal

# What a column's numbers have before their decimals. "?" is a column that does not show which.
DecimalMark = Literal[".", ",", "?"]

# What people and exports write in place of a value.
MISSING_MARKS = frozenset(
    {"n/a", "na", "n.a.", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "?", ".", "..", "…"}
)

_PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[+-])?\s*[$€£¥₹]?\s*(?P<inner>-)?(?P<digits>[0-9][0-9.,'\s]*?)"
    r"\s*(?P<unit>[%$€£¥₹])?(?P<after>-)?(?(open)\))"
)
_ONE_GROUP = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_POINT_DECIMAL = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[,'\s][0-9]{3})+)(?:\.[0-9]*)?")
_COMMA_DECIMAL = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[.'\s][0-9]{3})+)(?:,[0-9]+)?")
_LONGEST = 60


class AmbiguousNumber(ValueError):
    """The text is one number in some countries and another elsewhere."""


def parse_number(text: str, mark: DecimalMark | None = None) -> float | None:
    """The number that `text` spells, or `None` if it spells none.

    `mark` settles 1.200 and 1,200. For a text that stands alone, 1.200 is a decimal and 1,200 is in doubt.
    """
    text = text.strip().replace("−", "-")
    if len(text) > _LONGEST:
        return None
    if _PLAIN.fullmatch(text) and (mark in (".", None) or not _ONE_GROUP.fullmatch(text.lstrip("+-"))):
        return number if math.isfinite(number := float(text)) else None
    found = _DRESSED.fullmatch(text)
    if not found:
        return None
    digits = found["digits"]
    if _ONE_GROUP.fullmatch(digits):
        if mark == "?" or (mark is None and ("," in digits or found["unit"] == "€")):
            raise AmbiguousNumber(text)
        number = int(digits[:-4] + digits[-3:]) / (1000 if digits[-4] == (mark or ".") else 1)
    elif _POINT_DECIMAL.fullmatch(digits):
        number = float(re.sub(r"[,'\s]", "", digits))
    elif _COMMA_DECIMAL.fullmatch(digits):
        number = float(re.sub(r"[.'\s]", "", digits).replace(",", "."))
    else:
        return None
    negative = found["open"] or found["sign"] == "-" or found["inner"] or found["after"]
    return (-number if negative else number) / (100 if found["unit"] == "%" else 1)


def spells_number(text: str) -> bool:
    """Whether `text` is meant as a number, even if it is in doubt which."""
    try:
        return parse_number(text) is not None
    except AmbiguousNumber:
        return True


def is_ambiguous(value: object, mark: DecimalMark | None = None) -> bool:
    try:
        if isinstance(value, str):
            parse_number(value, mark)
    except AmbiguousNumber:
        return True
    return False


def decimal_mark(cells: Collection[Any]) -> DecimalMark | None:
    """The mark that a column's other cells show, where some are texts such as 1.200 or 1,200."""
    texts = [cell.strip() for cell in cells if isinstance(cell, str) and len(cell) <= _LONGEST]
    if not any(map(_ONE_GROUP.search, texts)):
        return None
    spelled = [found["digits"] for found in map(_DRESSED.fullmatch, texts) if found]
    doubtful = {digits[-4] for digits in spelled if _ONE_GROUP.fullmatch(digits)}
    clear = [digits for digits in spelled if not _ONE_GROUP.fullmatch(digits)]
    has_point = any(not _COMMA_DECIMAL.fullmatch(digits) for digits in clear)
    has_comma = any(not _POINT_DECIMAL.fullmatch(digits) for digits in clear)
    if has_point != has_comma:
        return "." if has_point else ","
    numbers = [abs(cell) for cell in cells if type(cell) in (int, float) and cell == cell]
    if any(number % 1 for number in numbers):
        return None
    numbers += [int(digits) for digits in clear if digits.isdigit()]
    # Beside 870 and 950, 1.200 is twelve hundred.
    if len(doubtful) == 1 and not has_point and numbers and statistics.median(numbers) >= 100:
        return "," if doubtful == {"."} else "."
    return "?"


def number_text(number: float) -> str:
    """A number as a label or a message shows it."""
    return f"{number:.0f}" if float(number).is_integer() and abs(number) < 1e18 else f"{number:.15g}"
