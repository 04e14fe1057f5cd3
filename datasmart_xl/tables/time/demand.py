"""A long export of ids, dates and amounts, read as one regular series an id."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.kinds import cell_text, is_blank, is_missing_mark, label_key
from datasmart_xl.cells.values import Cell, DateSerial, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.reading import as_column, read_together
from datasmart_xl.tables.roles import Role, amount_or_level
from datasmart_xl.tables.time.clock import OpenHours, repeated_by_clocks
from datasmart_xl.tables.time.date_parts import date_parts
from datasmart_xl.tables.time.drivers import driver_columns
from datasmart_xl.tables.time.gaps import Flags, skipped_by_clocks, unknown_periods
from datasmart_xl.tables.time.ids import SeriesIds, read_ids
from datasmart_xl.tables.time.periods import Integers, Step, Timeline
from datasmart_xl.tables.time.series import Times, read_series
from datasmart_xl.tables.time.suspect_rows import ends_thinly, missing_code_of, stray_dates
from datasmart_xl.tables.time.time_columns import as_times
from datasmart_xl.tables.time.unpivot import unpivot, unstack

Gaps = Literal["zero", "interpolate"]
Combine = Literal["auto", "sum", "mean"]
Places = NDArray[np.intp]

MAX_PERIODS_IN_ALL = 30_000_000
_SERIAL_OF_1970 = 25_569


@dataclass(frozen=True)
class Demand:
    """Each id's periods lie in `amounts` and `rows` from `offsets[id]`, and run to the last whole period.

    `problems` says why an id cannot be read. `partial` holds each id's amount in a last part period,
    `returns` counts its negative rows, and `blanks` names its first cell with no amount. Rows that do not
    add up are averaged. `row_periods` has the period of each row of `ids` and `drivers`, planned rows too.
    `unknown` marks the periods with no amount, where that does not stand for 0.
    """

    ids: SeriesIds
    times: Times
    timeline: Timeline
    offsets: Integers
    amounts: Floats
    rows: Integers
    partial: Floats | None
    returns: Integers
    blanks: dict[int, str]
    problems: dict[int, str]
    adds_up: bool
    missing_code: float | None
    drivers: Sequence[Column]
    row_periods: Floats
    unknown: Flags

    def history(self, position: int, gaps: Gaps) -> tuple[Floats, Integers, Flags]:
        """The id's amounts, how many rows each was made from, and whether it needs no interpolating."""
        part = slice(self.offsets[position], self.offsets[position + 1])
        is_known = ~self.unknown[part] if gaps == "zero" and self.adds_up else self.rows[part] > 0
        return self.amounts[part], self.rows[part], is_known

    def periods(self, first: int, last: int) -> list[Any]:
        return self.times.cells(self.timeline.calendar, np.arange(first, last + 1))

    def period_text(self, period: int) -> str:
        """Such as 2024-03-01, or 2024-03-01 0:00 where periods are shorter than a day."""
        if not isinstance(cell := self.periods(period, period)[0], DateSerial):
            return cell_text(cell)
        text = date_text(cell - (self.times.zero or 0) + _SERIAL_OF_1970, False)
        return f"{text} 0:00" if isinstance(self.timeline.calendar, OpenHours) and ":" not in text else text


def read_demand(
    ids: Grid | None,
    dates: Grid | None,
    values: Grid,
    step: Step,
    combine: Combine = "auto",
    drivers: Grid | None = None,
    names: Sequence[Cell] | None = None,
    *,
    blank_is_an_id: bool = False,
) -> Demand:
    """A bad cell spoils only its own id, unless it spoils them all.

    `names` are the headers of the columns to use in `ids`, `dates` and `drivers`, if not all.
    """
    if dates is not None:
        values = _with_planned_rows(values, dates, drivers is not None)
    who, when, amount = _read_columns(ids, dates, values, names)
    series_ids = read_ids(who, when, amount)
    codes, count = series_ids.codes, len(series_ids.keys)
    problems = {} if blank_is_an_id else dict(series_ids.nameless)

    def note(observations: Places, explain: Callable[[Places], object]) -> None:
        for at in observations[codes[observations] >= 0].tolist():
            if (code := int(codes[at])) not in problems:
                try:
                    explain(np.array([at]))
                except InputError as problem:
                    problems[code] = str(problem)

    odd = amount.unlike("number")
    is_gap = np.array([is_blank(cell) or is_missing_mark(cell) for cell in amount.take(odd).values], bool)
    note(odd[~is_gap], lambda one: amount.take(one).numbers())
    gaps, missing_code = odd[is_gap], missing_code_of(amount)
    if missing_code is not None:
        gaps = np.union1d(gaps, np.flatnonzero(amount.readable_numbers == missing_code))
    undated = when.unlike("number", "date") if when else odd[:0]
    good = np.delete(np.arange(len(amount)), np.concatenate([odd, gaps, undated, np.flatnonzero(codes < 0)]))
    times = Times(np.arange(1.0, len(good) + 1), None)
    if when:
        note(np.setdiff1d(undated, gaps), lambda one: when.take(one).dates())
    if when and len(good):
        times = Times.read(when.take(good))
        strays = stray_dates(times.values)
        note(good[strays], lambda one: _refuse_stray(when, int(one[0])))
        good, times = good[~strays], replace(times, values=times.values[~strays])
    if not len(good) or len(problems) == count:
        raise InputError(next(iter(problems.values()), f"{values.label} holds no numbers."))

    amounts = amount.take(good).numbers()
    timeline = times.timeline(codes[good], step)
    periods = timeline.calendar.period_of(times.values)
    if ends_thinly(periods, timeline):
        timeline = replace(timeline, last=timeline.last - 1)
    if (size := count * (timeline.last + 1 - timeline.first)) > MAX_PERIODS_IN_ALL:
        raise InputError(
            f"{(dates or values).label} spans {size:,} periods over all ids, and the limit is "
            f"{MAX_PERIODS_IN_ALL:,}. Choose a longer step, or fewer ids."
        )
    verdict = amount_or_level(amount.header, amounts)
    adds_up = combine == "sum" or (combine == "auto" and not (verdict.role is Role.LEVEL and verdict.is_sure))
    shares = np.ones(len(good))
    if isinstance(timeline.calendar, OpenHours):
        shares[repeated_by_clocks(times.values, codes[good].astype(np.int64))] = 0.5
    offsets, sums, rows, partial = _by_period(codes[good], periods, amounts, shares, timeline, count, adds_up)

    row_periods, columns = np.full(len(amount), np.nan), []
    row_periods[good] = periods
    if when and len(planned := np.setdiff1d(gaps, undated)):
        row_periods[planned] = timeline.calendar.period_of(Times.read(when.take(planned)).values)
    if drivers is not None:
        if not when or values.width > 1:
            raise InputError("drivers needs dates and values in columns, with a row for each id and date.")
        columns = _listed(driver_columns(drivers, amount, amount.rows), names)
    gaps = gaps[(codes[gaps] >= 0) & ~(row_periods[gaps] > periods.max())]
    blank, first = np.unique(codes[gaps], return_index=True)
    blanks = dict(zip(blank.tolist(), map(amount.where, gaps[first].tolist()), strict=True))
    returns = np.bincount(codes[good][amounts < 0], minlength=count)
    facts = returns, blanks, problems, adds_up, missing_code
    slots = offsets[codes[gaps] + 1] - (timeline.last + 1 - row_periods[gaps])
    slots = slots[(slots >= offsets[codes[gaps]]) & (slots < offsets[codes[gaps] + 1])].astype(np.intp)
    unknown = unknown_periods(sums, rows, offsets, np.bincount(slots, minlength=len(sums)) > 0)
    unknown |= skipped_by_clocks(rows, offsets, timeline)
    return Demand(
        series_ids, times, timeline, offsets, sums, rows, partial, *facts, columns, row_periods, unknown
    )


def _by_period(
    codes: Places,
    periods: Integers,
    amounts: Floats,
    shares: Floats,
    timeline: Timeline,
    count: int,
    adds_up: bool,
) -> tuple[Integers, Floats, Integers, Floats | None]:
    """The `offsets`, `amounts`, `rows` and `partial` of a `Demand`. Each row counts for its share."""

    def combined(slots: Places, chosen: NDArray[np.bool_], size: int) -> tuple[Floats, Integers]:
        rows, sums = (np.bincount(slots[chosen], each[chosen], size) for each in (shares, shares * amounts))
        return sums / (1.0 if adds_up else np.maximum(rows, 1)), rows.astype(np.int64)

    late = periods > timeline.last
    starts = np.full(count, timeline.last + 1)
    np.minimum.at(starts, codes, periods)
    starts = np.maximum(starts, timeline.first)
    offsets = np.concatenate([[0], np.cumsum(timeline.last + 1 - starts)])
    slots = (offsets[:-1] - starts)[codes] + periods
    partial = combined(codes, late, count)[0] if late.any() else None
    return offsets, *combined(slots, ~late & (periods >= timeline.first), offsets[-1]), partial


def _with_planned_rows(values: Grid, dates: Grid, has_drivers: bool) -> Grid:
    """A host may cut the empty cells off the end of a range, and planned rows have no amount."""
    missing = dates.height - values.height
    if missing <= 0 or values.width > 1 or not values.area or not dates.area:
        return values
    known = [day[0] for day, row in zip(dates.rows, values.rows, strict=False) if not is_blank(row[0])]
    extra = [row[0] for row in dates.rows[values.height :] if not is_blank(row[0])]
    last = max((day for day in known if isinstance(day, float)), default=None)
    are_planned = has_drivers
    if last is not None and dates.width == 1:
        are_planned = all(isinstance(day, float) and day > last for day in extra)
    is_cut = are_planned and values.area.top == dates.area.top
    return replace(values, rows=[*values.rows, *[[None]] * missing]) if is_cut else values


def _read_columns(
    ids: Grid | None, dates: Grid | None, values: Grid, names: Sequence[Cell] | None
) -> tuple[list[Column], Column | None, Column]:
    if dates is None:
        if ids is not None:
            raise InputError("Many series need dates, to line their periods up.")
        return [], None, read_series(values).column
    grids = [dates, values]
    if min(values.height, values.width) > 1:
        if ids is not None and 1 in (ids.height, dates.height):
            ids, *grids = unpivot(ids, dates, values)
        elif ids is None and dates.width == 1 and (calendar := unstack(dates, values)):
            grids = calendar
    grids += [] if ids is None else [ids]
    when, amount, *named = read_together(*map(as_column, grids), errors=True)
    parts = _listed(when.columns, names)
    times = as_times(parts if len(parts) == 1 or date_parts(parts) else [when.only_column()])
    return _listed(named[0].columns, names) if named else [], times, amount.only_column()


def _listed(columns: Sequence[Column], names: Sequence[Cell] | None) -> list[Column]:
    """The columns that are named, in that order. If none is, all of them."""
    by_name = {label_key(column.name): column for column in reversed(columns)}
    return [by_name[key] for key in map(label_key, names or ()) if key in by_name] or list(columns)


def _refuse_stray(column: Column, observation: int) -> None:
    raise InputError(
        f"The date in {column.where(observation)} is far from all the others. Correct or remove it."
    )
