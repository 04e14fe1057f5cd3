"""Numbers that were stored as text."""

import math
import re
import statistics
from collections.abc import Collection, Iterable
from typing import Any, Literal

from datasmart_xl.cells.calendar_words import month_number

# What a column's numbers have before their decimals. "?" is a column that does not show which.
DecimalMark = Literal[".", ",", "?"]

# What people and exports write in place of a value.
MISSING_MARKS = frozenset(
    {"n/a", "na", "n.a.", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "?", ".", "..", "…"}
)

_PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_SIGNS = r"[$£¥\u20a0-\u20bf]|(?:US|CA|AU|NZ|HK|[ACRS])\$"
# Letters count only with a space, since EUR12 may well be a code.
_CODES = r"USD|EUR|GBP|CHF|JPY|CNY|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|MXN|ZAR|SGD|HKD|kr\.?|zł|Kč"
_CURRENCY = re.compile(f"{_SIGNS}|{_CODES}")
_DRESSED = re.compile(
    rf"(?P<open>(?:{_SIGNS})?\s*\()?(?P<sign>[+-])?\s*(?:{_SIGNS}|(?:{_CODES})\s)?\s*(?P<inner>-)?"
    rf"(?P<digits>[0-9][0-9.,'\s]*?)(?:[.,]-)?\s*(?P<unit>%|{_SIGNS}|(?<=\s)(?:{_CODES}))?(?P<after>-)?"
    r"(?(open)\))"
)
# Typographers' signs, and the marks of direction and spacing that web pages leave in copied text.
_AS_TYPED = str.maketrans(
    "−–－’．，％０１２３４５６７８９", "---'.,%0123456789", "\u200b\u200e\u200f\u202a\u202c\ufeff"
)
_ONE_GROUP = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_POINT_DECIMAL = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{2})*(?:[,'\s][0-9]{3})+)(?:\.[0-9]*)?")
_COMMA_DECIMAL = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[.'\s][0-9]{3})+)(?:,[0-9]+)?")
# One letter straight after the digits makes a code, such as 12B, unless it is a small one, as in 12g.
_MEASURE = re.compile(
    r"\s*([+−-]?[0-9](?:[0-9.,'\s]*[0-9])?)(?:\s+|(?![A-Z]\s*$))"
    r"((?:°|sq\.? )?[^\W\d_]{1,12}(?:/[^\W\d_]{1,4})?[23]?)\.?\s*"
)
# These change the number that they follow, so they cannot be dropped.
_NO_UNIT = re.compile(r"(?i)k|mn|bn|tsd|mio|mrd|(?:thousand|lakh|crore|[mb]illion)s?|[ap]m")
_SIGN_OF_CODE = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_LONGEST = 60


class AmbiguousNumber(ValueError):
    """The text is one number in some countries and another elsewhere."""


def parse_number(text: str, mark: DecimalMark | None = None) -> float | None:
    """The number that `text` spells, or `None` if it spells none.

    `mark` settles 1.200 and 1,200. For a text that stands alone, 1.200 is a decimal and 1,200 is in doubt.
    """
    text = _as_typed(text)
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


def _as_typed(text: str) -> str:
    return (text if text.isascii() else text.translate(_AS_TYPED)).strip()


def currency_of(text: str) -> str | None:
    """The sign or code of the currency in a text that spells a number."""
    found = _CURRENCY.search(text)
    return found and _SIGN_OF_CODE.get(found[0], found[0].rstrip("."))


def without_unit(cell: Any) -> Any:
    """12 kg as the text 12. Any other cell stays as it is."""
    found = isinstance(cell, str) and len(cell) <= _LONGEST and _MEASURE.fullmatch(cell)
    return found[1] if found else cell


def common_unit(cells: Iterable[Any]) -> str | None:
    """The one unit, such as kg, that follows every number but 0. A plain number may be in another."""
    unit = None
    for cell in cells:
        if isinstance(cell, int | float) and cell:
            return None
        if type(cell) is not str or (text := cell.strip()) in ("", "0") or text.lower() in MISSING_MARKS:
            continue
        found = len(text) <= _LONGEST and _MEASURE.fullmatch(text)
        if not found or spells_number(text) or not spells_number(found[1]):
            return None
        if unit and not is_same_unit(unit, found[2]):
            return None
        unit = max(unit or "", found[2], key=len)
    return None if not unit or _NO_UNIT.fullmatch(unit) or month_number(unit) else unit


def is_same_unit(one: str, other: str) -> bool:
    """Kg is kg, and days are of a kind with 1 day, but ms are not m, and mW are not MW."""
    one, other = (unit.removesuffix("s") if len(unit) > 2 else unit for unit in (one, other))
    return one.lower() == other.lower() and {one[0], other[0]} != {"m", "M"}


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
    texts = [_as_typed(cell) for cell in cells if isinstance(cell, str) and len(cell) <= _LONGEST]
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
    if len(doubtful) > 1 or has_point or not numbers or (usual := statistics.median(numbers)) < 100:
        return "?"
    # Beside 870 and 950, 1.200 is twelve hundred, but beside 99 and 102, 101.325 is hardly thousands.
    wholes = [int(digits[:-4]) for digits in spelled if _ONE_GROUP.fullmatch(digits)]
    if wholes and 5 * statistics.median(wholes) > usual:
        return "?"
    return "," if doubtful == {"."} else "."


def number_text(number: float) -> str:
    """A number as a label or a message shows it."""
    return f"{number:.0f}" if float(number).is_integer() and abs(number) < 1e18 else f"{number:.15g}"
