"""Periods with no amount: which of them cannot be 0, and what stands in for those."""

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.time.clock import HOUR, OpenHours, is_clock_change
from datasmart_xl.tables.time.periods import Calendar, Integers, Timeline

Flags = NDArray[np.bool_]

_WEEKS_FOR_A_SHAPE, _LONGEST_STRAIGHT_GAP = 3, 2
# A count of 5 or more seldom falls to 0 by chance, nor does an amount of three times its usual change.
_LEAST_STEADY_AMOUNT, _CHANGES_ABOVE_ZERO, _MOST_MISSING_SHARE = 5, 3, 0.25
# Most holidays move, and those of the first year have no year before.
_MOST_CLOSED_SHARE, _LEAST_RETURNING_SHARE = 0.05, 0.08


def unknown_periods(amounts: Floats, rows: Integers, offsets: Integers, blank: Flags) -> Flags:
    """The periods whose rows all have a `blank` amount, where that does not stand for 0.

    A pivot table or a database join leaves a blank, a dash or NULL where nothing was sold. So it is unknown
    only where the table mostly writes its zeros out, or where it breaks a series that stays far above 0.
    """
    blank, unknown = blank & (rows == 0), np.zeros_like(blank)
    if np.count_nonzero((rows > 0) & (amounts == 0)) > np.count_nonzero(blank):
        return blank
    for position in np.unique(np.searchsorted(offsets, np.flatnonzero(blank), side="right") - 1).tolist():
        seen = offsets[position] + np.flatnonzero(rows[offsets[position] : offsets[position + 1]])
        if len(seen) < 2 or len(seen) < (1 - _MOST_MISSING_SHARE) * (seen[-1] + 1 - seen[0]):
            continue
        # A long run of blanks at the end is a product that has been withdrawn.
        end = offsets[position + 1] if offsets[position + 1] - seen[-1] == 2 else seen[-1]
        holes = seen[0] + np.flatnonzero(blank[seen[0] : end])
        floor = max(_LEAST_STEADY_AMOUNT, _CHANGES_ABOVE_ZERO * np.median(np.abs(np.diff(amounts[seen]))))
        if len(holes) and np.median(amounts[seen]) >= floor:
            unknown[holes] = True
    return unknown


def skipped_by_clocks(rows: Integers, offsets: Integers, timeline: Timeline) -> Flags:
    """The hour with no rows when clocks go forward, in a table that has rows for nearly every other."""
    skipped, calendar, missing = np.zeros(len(rows), bool), timeline.calendar, np.flatnonzero(rows == 0)
    if isinstance(calendar, OpenHours) and calendar.seconds <= HOUR:
        ends = offsets[np.searchsorted(offsets, missing, side="right")]
        at_change = is_clock_change(calendar.time_of(timeline.last + 1 - (ends - missing)))
        skipped[missing] = at_change & (2 * at_change.sum() > len(missing))
    return skipped


def closes_on_dates(days: Floats, calendar: Calendar) -> bool:
    """Whether the few days with no row come back on the same dates, as when a shop shuts on holidays."""
    if calendar.unit != "day":
        return False
    periods = calendar.period_of(days)
    missing = np.setdiff1d(np.arange(periods.min(), periods.max()), periods)
    dates = calendar.time_of(missing).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    again = np.isin((months - 12).astype("datetime64[D]") + (dates - months), dates).sum()
    is_few = len(missing) < _MOST_CLOSED_SHARE * np.ptp(periods)
    # Among several gaps, one can come back by chance.
    return bool(is_few and again > max(_LEAST_RETURNING_SHARE * len(missing), len(missing) > 3))


def interpolated(amounts: Floats, is_known: Flags, calendar: Calendar) -> Floats:
    """From the first known period to the last, with straight lines across the others.

    A gap in days, or a longer one in hours or minutes, follows the shape of the week, since a line would cut
    through the weekends and nights. A shape that does not explain the changes is not used.
    """
    seen = np.flatnonzero(is_known)
    steps = np.arange(seen[0], seen[-1] + 1)
    straight = np.interp(steps, seen, amounts[seen])
    if isinstance(calendar, OpenHours):
        week, longest_straight = calendar.seasons[-1], _LONGEST_STRAIGHT_GAP
    elif calendar.unit == "day" and calendar.seasons:
        week, longest_straight = calendar.seasons[0], 0
    else:
        return straight
    if len(seen) < _WEEKS_FOR_A_SHAPE * week:
        return straight
    counts = np.bincount(seen % week, minlength=week)
    slots = np.flatnonzero(counts)
    shape = np.interp(steps % week, slots, np.bincount(seen % week, amounts[seen])[slots] / counts[slots])
    rest = amounts[seen] - shape[seen - seen[0]]
    if np.abs(np.diff(rest)).sum() >= np.abs(np.diff(amounts[seen])).sum():
        return straight
    shaped = shape + np.interp(steps, seen, rest)
    is_long = np.append(np.repeat(np.diff(seen) > longest_straight + 1, np.diff(seen)), False)
    return np.where(is_long & ~is_known[steps], np.clip(shaped, straight.min(), straight.max()), straight)
