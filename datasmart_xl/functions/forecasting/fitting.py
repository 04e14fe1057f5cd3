"""From what was read to the automatic forecast: its cycles, its drivers and holidays, and the cached fit."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from datasmart_xl.cells.kinds import is_blank_row
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.time.drivers import Term
from datasmart_xl.tables.time.holidays import read_holidays
from datasmart_xl.tables.time.periods import Timeline
from datasmart_xl.tables.time.series import Times

if TYPE_CHECKING:
    from datasmart_xl.analytics.forecasting.cycles import Cycles
    from datasmart_xl.analytics.forecasting.plan import Plan, Problem

_VOTERS = 50
_FRIDAY, _SATURDAY = 1, 2  # As days since 1970, modulo 7.


def cycles_for(values: Floats, seasons: Sequence[int] | None, period: int | None) -> "Cycles":
    """The typed period, or else the calendar's cycles, or else the one that the longest series show.

    `values` has a row a series, and NaN where a series has none.
    """
    from datasmart_xl.analytics.forecasting.cycles import Cycles, fewest_values
    from datasmart_xl.analytics.forecasting.seasons import detect_period

    lengths = (~np.isnan(values)).sum(axis=1)
    if period is not None:
        if period > 1 and lengths.max() < fewest_values(period):
            raise InputError(
                f"A period of {period} needs at least {fewest_values(period)} values, a little over one "
                f"cycle, but there are {lengths.max()}. Give a shorter period, or leave it out."
            )
        is_a_week = seasons is not None and len(seasons) > 1 and period == seasons[1]
        given = Cycles.of(seasons if seasons and is_a_week else [period], are_given=True)
        return replace(given, is_assumed=bool(lengths.max() < 2 * period))
    if seasons is not None:
        return Cycles.of(seasons)
    longest = values[np.argsort(-lengths, kind="stable")[:_VOTERS]]
    votes = Counter(detect_period(row[~np.isnan(row)]) for row in longest)
    del votes[1]
    return Cycles.of([found for found, _ in votes.most_common(1)])


def daily_dates(times: Times | None, timeline: Timeline | None, count: int) -> Floats | None:
    """The dates of `count` periods from the timeline's first, if these are days of the calendar."""
    if times is None or timeline is None or times.zero is None or timeline.calendar.unit != "day":
        return None
    return timeline.calendar.time_of(timeline.first + np.arange(count))


def refuse_unplanned(terms: Sequence[Term], ahead: Floats, name_of: Callable[[int], str]) -> None:
    """`ahead` is by series, term and period to come, and `name_of` names such a period."""
    for at, term in enumerate(terms):
        if (missing := np.isnan(ahead[:, at].sum(axis=0))).any():
            step = int(missing.argmax())
            shorter = f", shorten the horizon to {step}," if step else ""
            raise InputError(
                f"The driver {term.column.label} has no value for {name_of(step)}. Fill in its planned "
                f"values on rows below the last amount{shorter} or leave it out."
            )


def holiday_columns(
    holidays: Grid | None, times: Times | None, timeline: Timeline | None, count: int
) -> tuple[list[str], Floats]:
    """The holidays' terms, and their values in `count` periods from the timeline's first."""
    from datasmart_xl.analytics.forecasting.holiday_terms import holiday_terms

    if holidays is None or all(map(is_blank_row, holidays.rows)):
        return [], np.zeros((0, count))
    if times is None or timeline is None or times.zero is None or times.first_fiscal_month != 1:
        raise InputError("holidays needs a series with calendar dates, to know when they fall.")
    names = timeline.calendar.time_of(timeline.first + np.arange(count))
    length = float(np.median(np.diff(names)))
    starts = names
    if length > 27:
        starts = names.astype("datetime64[D]").astype("datetime64[M]").astype("datetime64[D]").astype(float)
    elif length == 7 and names[0] % 7 in (_FRIDAY, _SATURDAY):
        # A week that is named by a Friday or a Saturday ends on it.
        starts = names - 6
    return holiday_terms(read_holidays(holidays, starts[0], starts[-1] + length), starts, length)


@cached
def planned(problem: "Problem", shows_backtest: bool = True) -> "Plan":
    from datasmart_xl.analytics.forecasting.plan import make_plan

    return make_plan(problem, shows_backtest)
