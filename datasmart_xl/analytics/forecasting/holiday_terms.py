"""Holidays as drivers: how much of each period lies on, just before or just after each holiday."""

from collections.abc import Mapping, Sequence

import numpy as np

from datasmart_xl.analytics.forecasting.seasons import Floats

# Each window runs from its first day to the day after its last, counted from the holiday.
_AROUND_A_DAY = {"{}": (0, 1), "The day before {}": (-1, 0), "The day after {}": (1, 2)}
_AROUND_A_WEEK = {"{}": (0, 1), "The week before {}": (-7, 0)}
_SHORTER_THAN_A_MONTH = 27


def holiday_terms(
    holidays: Mapping[str, Sequence[float]], starts: Floats, length: float
) -> tuple[list[str], Floats]:
    """The name of each term, and its value in each period: the share of its window that the period holds.

    Periods start at `starts` and last about `length` days. A period shorter than a window counts as 1.
    The empty name stands for any holiday. Of months or longer periods, the yearly pattern already holds a
    holiday that is always in the same one, so a term is only the departure from that period's usual share.
    """
    windows = _AROUND_A_WEEK if length > 1.5 else _AROUND_A_DAY
    first = np.floor(starts + 1e-6)
    after = first + 1 if length <= 1.5 else np.append(first[1:], first[-1] + round(length))
    names, terms = [], []
    # Of two terms that are the same, the first is chosen, so the days themselves come first.
    for wording, (start, stop) in windows.items():
        for name, dates in holidays.items():
            days = np.unique(np.add.outer(dates, np.arange(start, stop)))
            term = (np.searchsorted(days, after) - np.searchsorted(days, first)) / (stop - start)
            if length > _SHORTER_THAN_A_MONTH:
                places = np.arange(len(term)) % max(1, round(365 / length))
                term -= (np.bincount(places, term) / np.bincount(places))[places]
                # A month's count of days off varies mostly with the weekdays that they fall on.
                term *= bool(name)
            if np.ptp(term) > 1e-9:
                worded = wording.format(name or "a holiday")
                names.append(worded[0].upper() + worded[1:])
                terms.append(term)
    return names, np.array(terms).reshape(len(names), len(starts))
