"""A long export of ids, dates and amounts, read as one regular series an id."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.kinds import is_blank, is_missing_mark
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats, Labels
from datasmart_xl.tables.reading import as_column, read_together
from datasmart_xl.tables.time.date_parts import date_parts
from datasmart_xl.tables.time.periods import Integers, Step, Timeline
from datasmart_xl.tables.time.series import Times
from datasmart_xl.tables.time.time_columns import as_times
from datasmart_xl.tables.time.unpivot import unpivot, unstack

Gaps = Literal["zero", "interpolate"]

MAX_PERIODS_IN_ALL = 30_000_000
# A gap this long, in spans of the rest of the dates and in usual steps, marks a typing slip.
_EARLY_SPANS, _LATE_SPANS, _LATE_STEPS = 3, 0.25, 8
_STRAY_SHARE = 0.01
_RECENT_PERIODS = 14


@dataclass(frozen=True)
class Demand:
    """Each id's periods lie in `amounts` and `rows` from `offsets[id]`, and run to the last whole period.

    `problems` says why an id cannot be read. `partial` holds each id's amount in a last part period,
    `returns` counts its negative rows, and `blanks` names its first cell with no amount.
    """

    ids: Labels
    times: Times
    timeline: Timeline
    offsets: Integers
    amounts: Floats
    rows: Integers
    partial: Floats | None
    returns: Integers
    blanks: dict[int, str]
    problems: dict[int, str]

    def history(self, position: int) -> tuple[Floats, Integers]:
        """The id's amounts, and how many rows each was summed from."""
        part = slice(self.offsets[position], self.offsets[position + 1])
        return self.amounts[part], self.rows[part]

    def periods(self, first: int, last: int) -> list[Any]:
        return self.times.cells(self.timeline.calendar, np.arange(first, last + 1))


def interpolated(amounts: Floats, rows: Integers) -> Floats:
    """From the first period with a row to the last, with straight lines across those without."""
    seen = np.flatnonzero(rows)
    return np.interp(np.arange(seen[0], seen[-1] + 1), seen, amounts[seen])


def read_demand(ids: Grid | None, dates: Grid, values: Grid, step: Step) -> Demand:
    """A bad cell spoils only its own id, unless it spoils them all."""
    who, when, amount = _read_columns(ids, dates, values)
    labels = who.labels(blanks=True) if who else Labels(np.zeros(len(when), np.intp), ["Total"])
    nameless = np.flatnonzero(labels.codes < 0)
    if len(nameless):
        labels = Labels(labels.codes % (len(labels.levels) + 1), [*labels.levels, "(blank)"])
    problems: dict[int, str] = {}

    def note(observations: NDArray[np.intp], explain: Callable[[NDArray[np.intp]], object]) -> None:
        for at in observations.tolist():
            if (code := int(labels.codes[at])) not in problems:
                try:
                    explain(np.array([at]))
                except InputError as problem:
                    problems[code] = str(problem)

    odd = amount.unlike("number")
    is_gap = np.array([is_blank(cell) or is_missing_mark(cell) for cell in amount.take(odd).values], bool)
    note(odd[~is_gap], lambda one: amount.take(one).numbers())
    undated = np.setdiff1d(when.unlike("number", "date"), odd[is_gap])
    note(undated, lambda one: when.take(one).dates())
    if who and len(nameless):
        problems[len(labels.levels) - 1] = f"{who.where(int(nameless[0]))} is empty, so its row has no id."
    good = np.delete(np.arange(len(when)), np.concatenate([odd, undated]))
    if len(good):
        times = Times.read(when.take(good))
        strays = _strays(times.values)
        note(good[strays], lambda one: _refuse_stray(when, int(one[0])))
        good, times = good[~strays], replace(times, values=times.values[~strays])
    if not len(good) or len(problems) == len(labels.levels):
        raise InputError(next(iter(problems.values()), f"{values.label} holds no numbers."))

    codes, amounts = labels.codes[good], amount.take(good).numbers()
    timeline = times.timeline(codes, step)
    periods = timeline.calendar.period_of(times.values)
    if _ends_thinly(periods, timeline):
        timeline = replace(timeline, last=timeline.last - 1)
    count = len(labels.levels)
    late = periods > timeline.last
    partial = np.bincount(codes[late], amounts[late], count).astype(float) if late.any() else None
    starts = np.full(count, timeline.last + 1)
    np.minimum.at(starts, codes, periods)
    starts = np.maximum(starts, timeline.first)
    offsets = np.concatenate([[0], np.cumsum(timeline.last + 1 - starts)])
    if offsets[-1] > MAX_PERIODS_IN_ALL:
        raise InputError(
            f"{dates.label} spans {offsets[-1]:,} periods over all ids, and the limit is "
            f"{MAX_PERIODS_IN_ALL:,}. Choose a longer step, or fewer ids."
        )
    whole = ~late & (periods >= timeline.first)
    slots = ((offsets[:-1] - starts)[codes] + periods)[whole]
    sums, rows = np.bincount(slots, amounts[whole], offsets[-1]), np.bincount(slots, minlength=offsets[-1])
    blank, first = np.unique(labels.codes[odd[is_gap]], return_index=True)
    blanks = dict(zip(blank.tolist(), map(amount.where, odd[is_gap][first].tolist()), strict=True))
    returns = np.bincount(codes[amounts < 0], minlength=count)
    return Demand(
        labels, times, timeline, offsets, sums.astype(float), rows, partial, returns, blanks, problems
    )


def _read_columns(ids: Grid | None, dates: Grid, values: Grid) -> tuple[Column | None, Column, Column]:
    grids = [dates, values]
    if min(values.height, values.width) > 1:
        if ids is not None and 1 in (ids.height, dates.height):
            ids, *grids = unpivot(ids, dates, values)
        elif ids is None and dates.width == 1 and (calendar := unstack(dates, values)):
            grids = calendar
    grids += [] if ids is None else [ids]
    when, amount, *named = read_together(*map(as_column, grids), errors=True)
    times = as_times(when.columns if date_parts(when.columns) else [when.only_column()])
    return named[0].only_column() if named else None, times, amount.only_column()


def _ends_thinly(periods: Integers, timeline: Timeline) -> bool:
    """Whether the last period has far fewer rows than any recent one, as when more are yet to come."""
    start = max(timeline.first, timeline.last - _RECENT_PERIODS)
    if timeline.last - start < 3 or periods.max() > timeline.last:
        return False
    *before, last = np.bincount(periods[periods >= start] - start).tolist()
    return 3 * last + 1 < min(before)


def _strays(times: Floats) -> NDArray[np.bool_]:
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


def _refuse_stray(column: Column, observation: int) -> None:
    raise InputError(
        f"The date in {column.where(observation)} is far from all the others. Correct or remove it."
    )
