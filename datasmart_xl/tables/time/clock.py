"""Periods shorter than a day, with the hours at which nothing is ever recorded left out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.tables.columns import Floats

Integers = NDArray[np.int64]

DAY, HOUR = 86_400, 3600
_STEPS = np.array([seconds for seconds in range(1, DAY) if DAY % seconds == 0])
# Slot 0 starts on this Monday, the first of 1970.
_MONDAY = 4
_NEARLY_ALL, _MOST = 0.95, 0.7


@dataclass(frozen=True)
class OpenHours:
    """Slots of `seconds` each. `closed` lists those of the week, from Monday 0:00, that are no period.

    A slot is named `offset` seconds after its place on the clock, and starts `lead` seconds before its name.
    """

    seconds: int
    offset: int = 0
    lead: float = 0.5
    closed: tuple[int, ...] = ()

    @property
    def unit(self) -> str:
        size, name = next(
            pair for pair in ((HOUR, "hour"), (60, "minute"), (1, "second")) if self.seconds % pair[0] == 0
        )
        return name if size == self.seconds else f"{self.seconds // size} {name}s"

    @property
    def seasons(self) -> tuple[int, ...]:
        """A day and a week. If the open days differ in length, the week stands for both."""
        lengths = set(np.bincount(self._open // (DAY // self.seconds)).tolist()) - {0}
        return min(lengths) if len(lengths) == 1 else len(self._open), len(self._open)

    @cached_property
    def _open(self) -> Integers:
        return np.delete(np.arange(7 * DAY // self.seconds), self.closed)

    def period_of(self, times: Floats) -> Integers:
        seconds = (times - _MONDAY) * DAY - self.offset + self.lead
        weeks, slots = np.divmod((seconds // self.seconds).astype(np.int64), 7 * DAY // self.seconds)
        return weeks * len(self._open) + np.searchsorted(self._open, slots)

    def time_of(self, periods: Integers) -> Floats:
        weeks, places = np.divmod(periods, len(self._open))
        return _MONDAY + 7 * weeks + (self._open[places] * self.seconds + self.offset) / DAY


def steady_readings(days: Floats, groups: Integers | int) -> OpenHours | None:
    """The calendar of readings taken several times a day at a steady pace. Single sales have none."""
    seconds = np.unique(np.round(days * DAY))
    gaps = np.diff(seconds)
    if len(gaps) < 2 or (usual := np.quantile(gaps, 0.4, method="lower")) > 0.75 * DAY:
        return None
    step = int(_STEPS[np.abs(_STEPS - usual).argmin()])
    drift = (seconds - seconds[0] + step / 2) % step - step / 2
    if np.mean(np.abs(drift - np.median(drift)) <= 0.1 * step) < _NEARLY_ALL:
        return None
    calendar = open_hours(days, OpenHours(step, int(seconds[0] + np.median(drift)) % step, step / 2))
    periods = calendar.period_of(days)
    span = int(np.ptp(periods)) + 1
    is_a_row_a_slot = len(np.unique(groups * span + periods)) >= _NEARLY_ALL * len(days)
    return calendar if is_a_row_a_slot and len(np.unique(periods)) >= _MOST * span else None


def open_hours(days: Floats, clock: OpenHours) -> OpenHours:
    """`clock`, closed at the times of day, on the weekdays and in the slots that pass with never a row."""
    slots, a_day = np.unique(clock.period_of(days)), DAY // clock.seconds
    week = np.arange(7 * a_day)

    def never_seen(places: Integers, cycle: int, passes: int) -> NDArray[np.bool_]:
        each = np.arange(cycle)
        passed = (places[-1] - each) // cycle - (places[0] - 1 - each) // cycle
        return (passed >= passes) & (np.bincount(places % cycle, minlength=cycle) == 0)

    closed = never_seen(slots, 7 * a_day, 2) | never_seen(slots, a_day, 2)[week % a_day]
    if closed.any():
        closed |= never_seen(slots // a_day, 7, 1)[week // a_day]
    return OpenHours(clock.seconds, clock.offset, clock.lead, tuple(np.flatnonzero(closed).tolist()))


def repeated_by_clocks(days: Floats, groups: Integers) -> NDArray[np.bool_]:
    """The two readings at each time of the hour that comes twice, if few other times have two in a group."""
    if not (at_change := is_clock_change(days)).any():
        return at_change
    seconds = np.round((days - days.min()) * DAY).astype(np.int64)
    _, places, counts = np.unique(groups * (seconds.max() + 1) + seconds, False, True, True)
    repeated = at_change & (counts[places] == 2)
    return repeated & (2 * repeated.sum() > np.count_nonzero(counts[places] > 1))


def is_clock_change(days: Floats) -> NDArray[np.bool_]:
    """Whether each time is in the small hours of a Sunday in spring or autumn, when clocks change."""
    month = np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1
    hour_of_week = (days - _MONDAY) % 7 * 24
    return (hour_of_week > 6 * 24 - 1.1) & (hour_of_week < 6 * 24 + 4.1) & np.isin(month, (3, 4, 9, 10, 11))
