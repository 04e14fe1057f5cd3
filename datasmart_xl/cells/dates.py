"""Dates: day numbers in a workbook's date system, and dates that were stored as text."""

import calendar
import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.calendar_words import month_number, weekday_number

LAST_SERIAL = 2_958_465

_TIME = (
    r"(?:(?:,? |t)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d))?[-+.,:\dz]*"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: [a-z]{3,4})?)?"
)
_WORD = r"[^\W\d_]"
_NAME = rf"(?P<name>{_WORD}{{3,12}})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_YEAR = r"'?(?P<year>\d{4}|\d\d)"
_QUARTER = r"(?:qtr|quarter|quartal|[qtk]) ?(?P<quarter>[1-4])"
_MONTH_AND_YEAR = rf"{_NAME},?(?:[-/ ]|(?=')|(?=\d{{4}})){_YEAR}"
_FORMS = [
    re.compile(form + _TIME)
    for form in (
        r"(?P<year>\d{4})(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)\.?",
        r"(?P<year>\d{4})[-/m](?P<month>\d\d?)",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        r"(?P<first>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
        rf"(?P<quarter>[1-4])(?:\.|{_WORD}{{1,2}})? (?:qtr|quarter|quartal|trimestre) {_YEAR}",
        rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
        rf"(?P<year>\d{{4}})\.?[- ]{_NAME}(?:[- ]{_DAY})?",
        rf"(?P<year>\d{{4}})[-/ ]?{_QUARTER}",
        rf"{_QUARTER}[-/ ]?(?P<year>\d{{4}})",
        r"q(?P<quarter>[1-4])(?:[-/ ]'?|')(?P<year>\d\d)",
        rf"(?P<quarter>[1-4])q[-/ ]?{_YEAR}",
        _MONTH_AND_YEAR,
    )
]
_FILLERS = re.compile(r" (?:de|del|of|at)(?= )| [гr]\.$")
_WEEKDAY_FIRST = re.compile(rf"({_WORD}+(?:-feira)?)\.?,? (.*\d.*)")
_NAME_AND_SMALL_NUMBER = re.compile(rf"{_NAME}[-/ ](?P<number>0[1-9]|[12]\d|3[01])")
_THREE_PAIRS = re.compile(r"\d\d([-/.])\d\d\1\d\d")
_LONGEST = 60
_FEW_DATES = 12


class DoubtfulDate(Exception):
    """A text that could be either of two dates. `doubt` completes a sentence that quotes it."""

    def __init__(self, text: str, doubt: str) -> None:
        self.text, self.doubt = text, doubt


def epoch(date1904: bool) -> datetime:
    # Day 0 is taken a day early in the 1900 system, which counts a 29 February 1900 that never was.
    return datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)


def to_serial(moment: date, date1904: bool) -> float:
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return (moment.replace(tzinfo=None) - epoch(date1904)) / timedelta(days=1)


def days_to_serials(days: NDArray[np.datetime64], date1904: bool) -> NDArray[np.float64]:
    return (days.astype("datetime64[D]") - np.datetime64(epoch(date1904), "D")).astype(np.float64)


def date_text(serial: float, date1904: bool) -> str:
    """As 2024-01-31 or 2024-01-31 9:30, which read the same in every country."""
    moment = epoch(date1904) + timedelta(minutes=round(serial * 1440))
    return f"{moment:%Y-%m-%d}" + (f" {moment.hour}:{moment:%M}" if moment.hour or moment.minute else "")


def date_readings(text: str, among_dates: bool = False) -> tuple[datetime | None, datetime | None]:
    """`text` read with the day first and with the month first; the same if the order is not in question.

    Set 12 and Pro 16 are months in some language, so they count only `among_dates`.
    """
    found = _match(_FILLERS.sub("", " ".join(text.lower().split()))) if len(text) <= _LONGEST else None
    if not found:
        return None, None
    parts = {name: part for name, part in found.groupdict().items() if part}
    if "first" in parts:
        first, other = int(parts["first"]), int(parts["other"])
        return _moment(parts, other, first), _moment(parts, first, other)
    if "quarter" in parts:
        month = 3 * int(parts["quarter"]) - 2
    elif "name" in parts:
        is_plain = among_dates or "day" in parts or len(parts["year"]) == 4
        month = month_number(parts["name"], english_only=not is_plain)
    else:
        month = int(parts["month"])
    moment = _moment(parts, month, int(parts.get("day", 1)))
    return moment, moment


def spells_date(text: str) -> bool:
    return any(date_readings(text))


def time_of_day(text: str) -> float | None:
    """A text such as 18:30 or 6:30 PM as a share of a day."""
    moment = date_readings(f"2000-01-01 {text}")[0] if ":" in text else None
    return None if moment is None else (moment - datetime(2000, 1, 1)) / timedelta(days=1)


def read_dates(texts: Sequence[str]) -> dict[str, datetime]:
    """The dates among a column's distinct texts, which come in the order of its rows.

    The whole column settles which number is the day, the month or the year, or `DoubtfulDate` is raised.
    """
    readings = {text: date_readings(_with_dashes(text.strip()), among_dates=True) for text in texts}
    dated = {text: pair for text, pair in readings.items() if any(pair)}
    _refuse_days_without_a_year(list(dated))
    whole = [
        {text: moment for text, pair in dated.items() if (moment := pair[order])}
        for order in (0, 1)
        if all(pair[order] for pair in dated.values())
    ]
    if year_first := _year_first(texts, whole):
        return year_first
    if len(whole) == 2 and len(dated) > _FEW_DATES:
        # 01/02, 01/03 and on through the years are months, not the first days of each January.
        whole = [dates for dates in whole if len({moment.day for moment in dates.values()}) == 1] or whole
    if len(whole) != 1:
        for text, (day_first, month_first) in dated.items():
            if day_first != month_first:
                raise DoubtfulDate(text, "where day and month could be either way round. Enter it as a date")
    return whole[0]


def _match(text: str) -> re.Match[str] | None:
    if not any(map(str.isdigit, text)):
        return None
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not found and (split := _WEEKDAY_FIRST.fullmatch(text)):
        found = next(filter(None, (form.fullmatch(split[2]) for form in _FORMS)), None)
        return found if found and weekday_number(split[1]) else None
    return found


def _with_dashes(text: str) -> str:
    """Spells out 202401 and 20240131."""
    return f"{text[:4]}-{text[4:6]}-{text[6:] or 1}" if len(text) in (6, 8) and text.isdigit() else text


def _refuse_days_without_a_year(texts: Sequence[str]) -> None:
    """Jan 23, Feb 23 are months. Mar 01, Mar 02 could be days, or the Marches of two years."""
    found = [_NAME_AND_SMALL_NUMBER.fullmatch(text.strip().lower()) for text in texts]
    names = [match["name"] for match in found if match]
    is_same_month = [name == following for name, following in pairwise(names)]
    if len(names) == len(texts) and 2 * sum(is_same_month) > len(is_same_month):
        raise DoubtfulDate(texts[0], "where the number could be a day or a year. Enter it as a whole date")


def _year_first(texts: Sequence[str], others: Sequence[dict[str, datetime]]) -> dict[str, datetime] | None:
    """Dates such as 23.04.29 start with the year if only that reading puts the rows in order."""

    def is_in_order(dates: dict[str, datetime]) -> bool:
        moments = list(dates.values())
        return len(moments) == len(texts) and sorted(moments) in (moments, moments[::-1])

    if len(texts) < _FEW_DATES or not all(_THREE_PAIRS.match(text) for text in texts):
        return None
    dates = {text: moment for text in texts if (moment := date_readings("20" + text)[0])}
    return dates if is_in_order(dates) and not any(map(is_in_order, others)) else None


def _moment(parts: dict[str, str], month: int, day: int) -> datetime | None:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 50 else 1900
    if not (1900 <= year <= 2200 and 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]):
        return None
    hour = int(parts.get("hour", 0))
    if "half" in parts:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    clock = timedelta(hours=hour, minutes=int(parts.get("minute", 0)), seconds=int(parts.get("second", 0)))
    return datetime(year, month, day) + clock
