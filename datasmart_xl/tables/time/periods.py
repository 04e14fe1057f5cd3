"""Which period each date falls in, and the dates of the periods to come.

Times are days since 1970, or plain numbers such as 1, 2, 3 or years.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.time.clock import HOUR, OpenHours, open_hours, steady_readings

Integers = NDArray[np.int64]
Step = Literal["auto", "day", "week", "month", "quarter", "year", "hour"]

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_FIRST_MONDAY = 4
# The share of dates that must fall on one day of the period for them to be the period's name.
_USUALLY, _MOSTLY = 0.8, 0.6


class Calendar(Protocol):
    @property
    def unit(self) -> str: ...

    @property
    def seasons(self) -> tuple[int, ...] | None:
        """The cycles to look for, or `None` if the times do not say."""

    def period_of(self, times: Floats) -> Integers: ...

    def time_of(self, periods: Integers) -> Floats: ...


@dataclass(frozen=True)
class Even:
    """Periods of one length. Period 0 is named `origin`, and starts `lead` before it."""

    unit: str
    seasons: tuple[int, ...] | None
    origin: float
    length: float
    lead: float

    def period_of(self, times: Floats) -> Integers:
        return np.floor((times - self.origin + self.lead) / self.length).astype(np.int64)

    def time_of(self, periods: Integers) -> Floats:
        return self.origin + periods * self.length


@dataclass(frozen=True)
class OpenDays:
    """Days, leaving out the days of the week on which nothing is ever recorded."""

    weekmask: tuple[bool, ...]
    unit = "day"

    @property
    def seasons(self) -> tuple[int, ...]:
        return sum(self.weekmask), round(sum(self.weekmask) * 365.2 / 7)

    def period_of(self, times: Floats) -> Integers:
        return np.busday_count("1899-01-02", _days(times), self.weekmask).astype(np.int64)

    def time_of(self, periods: Integers) -> Floats:
        return np.busday_offset("1899-01-02", periods, "forward", self.weekmask).astype(np.float64)


@dataclass(frozen=True)
class Months:
    """Periods of whole months, named by `day` of a month `offset` into the period; 31 is the last day."""

    length: int
    offset: int
    day: int

    @property
    def unit(self) -> str:
        return {months: name for name, months in _MONTHS_IN.items()}.get(self.length, f"{self.length} months")

    @property
    def seasons(self) -> tuple[int, ...]:
        return (12 // self.length,) if self.length in (1, 2, 3, 4, 6) else ()

    def period_of(self, times: Floats) -> Integers:
        return _months(times) // self.length

    def time_of(self, periods: Integers) -> Floats:
        month = periods * self.length + self.offset
        return np.minimum(_month_start(month) + self.day - 1, _month_start(month + 1) - 1)


@dataclass(frozen=True)
class Timeline:
    """Periods `first` to `last` are whole. `last_share` is how much the data covers of the one after."""

    calendar: Calendar
    first: int
    last: int
    last_share: float = 1.0


def count_timeline(times: Floats) -> Timeline:
    """For numbers that count periods."""
    # Rounded, so that 0.1 + 0.2 and 0.3 are one time and no period is vanishingly short.
    distinct = np.unique(times.round(8))
    gaps = np.diff(distinct)
    length = float(np.median(gaps[gaps < 1.5 * gaps.min()])) if len(gaps) else 1.0
    length = (distinct[-1] - distinct[0]) / round((distinct[-1] - distinct[0]) / length) if len(gaps) else 1.0
    is_years = length == 1 and distinct[0] >= 1900 and distinct[-1] <= 2100
    calendar = Even(
        "year" if is_years else "step", () if is_years else None, float(distinct[0]), length, length / 2
    )
    return Timeline(calendar, 0, int(calendar.period_of(distinct[-1:])[0]))


def date_timeline(days: Floats, groups: NDArray[np.intp], step: Step = "auto") -> Timeline:
    """`groups` says which series each date belongs to: the usual gap within a series decides the step."""
    if step == "hour":
        return _whole(open_hours(days, OpenHours(HOUR)), np.unique(days))
    if step == "auto" and (clock := steady_readings(days, groups)):
        return _whole(clock, np.unique(days))
    days = np.floor(days)
    distinct = np.unique(days)
    if step == "auto":
        common = math.gcd(*np.diff(distinct).astype(int).tolist())
        # Quarters can be 13 weeks apart, and months an even number of days.
        if _on_one_day_of_the_month(distinct):
            return _month_timeline(days, distinct, None)
        if common > 1 and len(distinct) > 2 and (common % 7 == 0 or common < 28):
            unit = "week" if common == 7 else f"{common} days"
            seasons = (round(364 / common),) if common % 7 == 0 else None
            return _whole(Even(unit, seasons, float(distinct[0]), common, 0), distinct)
        if timeline := _among_corrections(days, groups):
            return timeline
        step = _usual_step(days, groups, distinct)
        if step == "month":
            return _month_timeline(days, distinct, None)
    if step == "day":
        return _whole(_open_days(distinct), distinct)
    if step != "week":
        return _month_timeline(days, distinct, _MONTHS_IN[step])
    weekday, share = _commonest(days % 7)
    if share >= _USUALLY:
        return _whole(Even("week", (52,), weekday, 7, 3), distinct)
    calendar = Even("week", (52,), _FIRST_MONDAY, 7, 0)
    return _without_part_periods(calendar, distinct)


def _among_corrections(days: Floats, groups: NDArray[np.intp]) -> Timeline | None:
    """Where most dates name periods, they set the calendar. The rest are returns, or a last part period."""
    months = _months(days)
    day_of_month = days - _month_start(months)
    at_edge = (day_of_month == 0) | (_month_start(months + 1) - days == 1)
    quarterly = at_edge & (months % 3 == np.bincount(months % 3).argmax())
    at_edge = quarterly if quarterly.sum() >= 0.9 * at_edge.sum() else at_edge
    on_weekday = days % 7 == _commonest(days % 7)[0]
    # One day of the week is shared by chance more easily than one day of the month.
    patterns = ((at_edge, 3), (day_of_month == _commonest(day_of_month)[0], 3), (on_weekday, 5))
    names = next(
        (on for on, few in patterns if on.mean() >= _MOSTLY and len(np.unique(days[on])) >= few), None
    )
    if names is None or names.all():
        return None
    named = date_timeline(days[names], np.broadcast_to(groups, days.shape)[names])
    calendar = named.calendar
    if isinstance(calendar, Even) and days.min() < calendar.origin:
        calendar = replace(calendar, lead=calendar.length - 1)
    first, last = calendar.period_of(np.array([days.min(), days.max()])).tolist()
    if last > named.last + 1 or calendar.unit not in ("week", *_MONTHS_IN):
        return None
    in_last = calendar.period_of(days.max() + np.arange(-366, 367)) == last
    return Timeline(calendar, first, named.last, in_last[:367].sum() / in_last.sum())


def _month_timeline(days: Floats, distinct: Floats, length: int | None) -> Timeline:
    months = _months(days)
    day, share = _commonest(days - _month_start(months) + 1)
    to_end = _month_start(months + 1) - days
    ends, starts = float(np.mean(to_end <= 4)), float(np.mean(days - _month_start(months) < 4))
    names_periods = max(share, ends + starts) >= _USUALLY
    day = 31 if ends > 0.5 and (share < _USUALLY or np.mean(to_end == 1) >= share) else day
    apart = np.diff(np.unique(months))
    spacing = math.gcd(*apart.tolist()) or 1
    # Rare sales can all fall in even months by chance.
    is_spaced = spacing in (3, 12) or (spacing in (2, 4, 6) and np.mean(apart == spacing) >= _USUALLY)
    length = length or (spacing if names_periods and is_spaced else 1)
    whole_months = Months(length, 0, 1)
    if not names_periods:
        return _without_part_periods(whole_months, distinct)
    if spacing % length:
        # Months rolled up into quarters or years: the data covers each month that it names.
        span = _month_start(np.array([months.min(), months.max() + 1])) - [0, 1]
        return _without_part_periods(whole_months, np.arange(span[0], span[1] + 1))
    return _whole(Months(length, int(months.max() % length), int(day)), distinct)


def _whole(calendar: Calendar, distinct: Floats) -> Timeline:
    first, last = calendar.period_of(distinct[[0, -1]]).tolist()
    return Timeline(calendar, first, last)


def _without_part_periods(calendar: Calendar, distinct: Floats) -> Timeline:
    """For dates of single sales, in periods named by their first day."""
    whole = _whole(calendar, distinct)
    start, last_start, end = calendar.time_of(np.array([whole.first, whole.last, whole.last + 1]))
    # Weekends and quiet spells leave gaps too, so an edge no longer than those is not a cut.
    quiet = np.quantile(np.diff(distinct), 0.9) if len(distinct) > 1 else math.inf
    last = whole.last - int(end - distinct[-1] > quiet and whole.last > whole.first)
    first = whole.first + int(
        distinct[0] - start + 1 > max(quiet, (end - last_start) / 8) and last > whole.first
    )
    return Timeline(calendar, first, last, (distinct[-1] + 1 - last_start) / (end - last_start))


def _on_one_day_of_the_month(distinct: Floats) -> bool:
    months = _months(distinct)
    return not np.ptp(distinct - _month_start(months)) or not np.ptp(_month_start(months + 1) - distinct)


def _usual_step(days: Floats, groups: NDArray[np.intp], distinct: Floats) -> Step:
    # Groups are set so far apart that the gaps between them can be told from those within.
    gaps = np.diff(np.unique(groups * 1e8 + days))
    gaps = gaps[gaps < 1e7] if (gaps < 1e7).any() else np.diff(distinct)
    gap = np.median(gaps)
    if gap < 5:
        return "day"
    a_week = np.mean((gaps >= 5) & (gaps <= 9))
    is_weekly = a_week >= _USUALLY or (a_week >= 0.1 and np.mean(gaps % 7 == 0) >= _USUALLY)
    # Sales a week or so apart leave many weeks empty, so months suit them once there are enough.
    return "week" if is_weekly or (gap < 11 and np.ptp(days) < 300) else "month"


def _open_days(distinct: Floats) -> OpenDays:
    weekdays = set(((distinct - _FIRST_MONDAY) % 7).tolist())
    calendar = OpenDays(tuple(day in weekdays for day in range(7)))
    spanned = np.ptp(calendar.period_of(distinct[[0, -1]])) + 1
    # A few scattered dates miss a day of the week by chance.
    enough = (2 if len(distinct) >= _USUALLY * spanned else 6) * len(weekdays)
    return calendar if len(weekdays) >= 4 and len(distinct) >= enough else OpenDays((True,) * 7)


def _commonest(values: Floats) -> tuple[float, float]:
    counts = np.bincount(values.astype(np.intp))
    return float(counts.argmax()), counts.max() / len(values)


def _days(times: Floats) -> NDArray[np.datetime64]:
    return np.floor(times).astype(np.int64).astype("datetime64[D]")


def _months(times: Floats) -> Integers:
    return _days(times).astype("datetime64[M]").astype(np.int64)


def _month_start(months: Integers) -> Floats:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)
