"""Rows that are not what they seem: a code for no reading, a mistyped date, an unfinished last period."""

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.time.periods import Integers, Timeline

# A gap this long, in spans of the rest of the dates and in usual steps, marks a typing slip.
_EARLY_SPANS, _LATE_SPANS, _LATE_STEPS = 3, 0.25, 8
_STRAY_SHARE = 0.01
_RECENT_PERIODS = 14
_LEAST_MISSING_CODE = 99


def missing_code_of(amount: Column) -> float | None:
    """A number such as -200 or -9999 that an instrument writes, row after row, where it has no reading."""
    numbers = amount.readable_numbers
    lowest = float(np.fmin.reduce(numbers))
    if not lowest <= -_LEAST_MISSING_CODE or lowest % 1:
        return None
    marked, rest = numbers == lowest, numbers[numbers > lowest]
    in_runs = np.count_nonzero(marked[1:] & marked[:-1])
    if len(np.unique(rest)) < 10 or 2 * in_runs < max(marked.sum(), 6):
        return None
    return lowest if rest.min() > lowest / 2 else None


def ends_thinly(periods: Integers, timeline: Timeline) -> bool:
    """Whether the last period has far fewer rows than any recent one, as when more are yet to come."""
    start = max(timeline.first, timeline.last - _RECENT_PERIODS)
    if timeline.last - start < 3 or periods.max() > timeline.last:
        return False
    *before, last = np.bincount(periods[periods >= start] - start).tolist()
    return 3 * last + 1 < min(before)


def stray_dates(times: Floats) -> NDArray[np.bool_]:
    """A few dates far beyond all the others, such as 2204 for 2024, which would add years of zeros."""
    few = max(1, int(_STRAY_SHARE * len(times)))
    if len(times) < 8:
        return np.zeros(len(times), bool)
    low, high = np.partition(times, [few, len(times) - 1 - few])[[few, -1 - few]]
    distinct, rows = np.unique(times, return_counts=True)
    if low == high:
        return np.zeros(len(times), bool)
    gaps = np.diff(distinct)
    # A late slip moves the start of every forecast, so less of a gap is borne there.
    early = (gaps > _EARLY_SPANS * (high - low)) & (distinct[:-1] < low)
    borne = max(_LATE_SPANS * (high - low), _LATE_STEPS * np.median(gaps))
    # After a true pause, several series would all resume.
    is_lone = (len(times) - np.cumsum(rows[:-1])) * 2 <= np.median(rows)
    borne = np.where(is_lone, min(borne, 2.5 * gaps[distinct[1:] <= high].max()), borne)
    late = (gaps > borne) & (distinct[:-1] >= high)
    earliest, latest = distinct[1:][early].max(initial=-np.inf), distinct[:-1][late].min(initial=np.inf)
    return (times < earliest) | (times > latest)
