"""The cycles that a series may have, by the part that each plays."""

from collections.abc import Sequence
from dataclasses import dataclass

# Steps in a day of hours, half hours, and fifteen, ten and five minutes.
_DAYS = (24, 48, 96, 144, 288)
_WEEKS = (5, 6, 7)


@dataclass(frozen=True)
class Cycles:
    """The steps in each cycle, or 1 where there is none.

    `year` also stands for any other cycle of which a series holds only a few. Cycles that `are_given` were
    typed by the user. One that `is_assumed` is too long for the series to bear out, and is believed anyway.
    """

    day: int = 1
    week: int = 1
    year: int = 1
    are_given: bool = False
    is_assumed: bool = False

    @classmethod
    def of(cls, periods: Sequence[int], are_given: bool = False) -> "Cycles":
        """From the lengths that a calendar, a search or the user gives, shortest first."""
        periods = [period for period in periods if period > 1]
        if not periods:
            return cls()
        first, *longer = periods
        if longer and longer[0] % first == 0 and longer[0] <= 7 * first:
            return cls(first, longer[0], 1, are_given)
        if first in _DAYS:
            return cls(first, first if are_given else 7 * first, 1, are_given)
        if first / 7 in _DAYS:
            return cls(first // 7, first, 1, are_given)
        if longer or first in _WEEKS:
            return cls(1, first, longer[0] if longer else 1, are_given)
        return cls(1, 1, first, are_given)

    def repeated(self, length: int) -> int:
        """The cycle that the simple rule repeats, for a series of this length. 1 repeats the last value."""
        return next((period for period in (self.week, self.day, self.year) if 1 < period <= length), 1)


def fewest_values(period: int) -> int:
    """A pattern needs one whole cycle, and enough of the next to tell it from growth."""
    return period + max(2, period // 13)
