"""What text is worth where a formula needs a number, as in `="$5"+1`. The rules are Excel's in US English."""

import math
import re
from datetime import date
from functools import lru_cache

from datasmart_xl.cells.dates import to_serial

NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+])?(?P<before>[$€£¥] ?)?(?P<inner>-)?"
    r"(?P<digits>(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
    r"(?P<after> ?[%€])?(?(open)\))",
    re.ASCII | re.IGNORECASE,
)
_FRACTION = re.compile(r"(-?)(\d+) (\d+)/([1-9]\d*)", re.ASCII)
_TIME = re.compile(
    r"(?:^|(?<= ))(?P<hour>\d{1,4})(?=:| [ap]m?$)"
    r"(?::(?P<minute>[0-5]?\d)(?::(?P<second>[0-5]?\d(?:\.\d+)?))?)?"
    r"(?: ?(?P<half>[ap])m?)?$",
    re.ASCII,
)
MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {
    name[:length]: str(number)
    for number, name in enumerate(MONTH_NAMES, 1)
    for length in range(3, len(name) + 1)
}
_DAY, _YEAR = r"(?P<day>[0-2]?\d|3[01])", r"(?P<year>\d{4}|\d\d)"
_DATES = [
    re.compile(form, re.ASCII)
    for form in (
        rf"(?P<year>\d{{4}})[-/](?P<month>\d\d?)(?:[-/]{_DAY})?",
        rf"(?P<month>\d\d?)[-/]{_DAY}(?:[-/]{_YEAR})?",
        rf"{_DAY}[-/ ]?(?P<month>[a-z]+)(?:[-/ ]?{_YEAR})?",
        rf"(?P<month>[a-z]+)[-/ ]?{_DAY}(?:, {_YEAR})?",
        rf"(?P<month>[a-z]+|\d\d?)(?:[-/ ]|, ){_YEAR}",
    )
]
_LONGEST = 60
_FIRST_YEAR_OF_1900S = 30
_PHANTOM_LEAP_DAY = 60


@lru_cache(maxsize=4096)
def text_value(text: str, date1904: bool = False) -> float | None:
    """The number, amount, fraction, date or time that the text spells, or `None` if it spells none."""
    text = text.strip(" ")
    if len(text) > _LONGEST:
        return None
    if found := NUMBER.fullmatch(text):
        return number_value(found)
    if found := _FRACTION.fullmatch(text):
        return (int(found[2]) + int(found[3]) / int(found[4])) * (-1 if found[1] else 1)
    return date_value(text, date1904)


def number_value(found: re.Match[str]) -> float | None:
    """The value of a match of `NUMBER`, or `None` if it is too large for a cell."""
    number = float(found["digits"].replace(",", ""))
    if "%" in (found["after"] or ""):
        number /= 100
    is_negative = found["open"] or found["inner"] or found["sign"] == "-"
    return (-number if is_negative else number) if math.isfinite(number) else None


def date_value(text: str, date1904: bool) -> float | None:
    """The day number of a date, a time or both. A date with no year is in this year."""
    text, days = text.strip(" ").lower(), 0.0
    if time := _TIME.search(text):
        hour = int(time["hour"])
        if time["half"]:
            if hour > 12:
                return None
            hour = hour % 12 + (12 if time["half"] == "p" else 0)
        days = (hour * 3600 + int(time["minute"] or 0) * 60 + float(time["second"] or 0)) / 86400
        text = text[: time.start()].rstrip()
        if not text:
            return days
    day = next(filter(None, (_date(found) for form in _DATES if (found := form.fullmatch(text)))), None)
    if day is None or day.year < (1904 if date1904 else 1900):
        return None
    serial = to_serial(day, date1904)
    return serial + days - (not date1904 and serial <= _PHANTOM_LEAP_DAY)


def _date(found: re.Match[str]) -> date | None:
    parts = found.groupdict()
    year = int(parts["year"] or date.today().year)
    if year < 100:
        year += 2000 if year < _FIRST_YEAR_OF_1900S else 1900
    try:
        return date(year, int(_MONTHS.get(parts["month"], parts["month"])), int(parts.get("day") or 1))
    except ValueError:
        return None
